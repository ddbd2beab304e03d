"""Rewrites the text vectors that come with the package."""

import os

import numpy as np

from dcmrm.model.evidence import make_vocabulary
from dcmrm.profile import SIGLIP
from pictag.collection import Collection
from pictag.encoders.shipped import write_shipped
from pictag.encoders.variants import VARIANTS
from pictag.vocabulary.lexicon import default_lexicon

RECIPE = VARIANTS["siglip"].text_recipe


def default_texts():
    """All that the default lexicon asks an encoder for."""
    asked = []

    def note(texts):
        asked.extend(texts)
        return np.ones((len(texts), 2), np.float32)

    make_vocabulary(default_lexicon(), SIGLIP, note)
    return sorted(set(asked))


if __name__ == "__main__":
    texts, encoder = default_texts(), Collection(home=os.environ.get("PICTAG_HOME")).open_encoder("siglip")
    write_shipped(RECIPE, dict(zip(texts, encoder.encode_texts(texts, cache=False), strict=True)))
