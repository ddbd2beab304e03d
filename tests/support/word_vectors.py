"""Rewrites the text vectors that come with the package. Only the texts that it lacks are encoded."""

import os

import numpy as np

from dcmrm.model.evidence import make_vocabulary
from pictag.collection import Collection
from pictag.encoders.text_vectors import read_shipped, write_shipped
from pictag.vocabulary.lexicon import default_lexicon

SHIPPED = ("siglip", "siglip2")


def default_texts(profile):
    """All that the default lexicon asks an encoder for."""
    asked = []

    def note(texts):
        asked.extend(texts)
        return np.ones((len(texts), 2), np.float32)

    make_vocabulary(default_lexicon(), profile, note)
    return sorted(set(asked))


if __name__ == "__main__":
    for encoder in map(Collection(home=os.environ.get("PICTAG_HOME")).open_encoder, SHIPPED):
        texts = default_texts(encoder.profile)
        vectors = read_shipped(encoder.text_recipe, set(texts))
        if missing := [text for text in texts if text not in vectors]:
            vectors |= dict(zip(missing, encoder.encode_texts(missing, cache=False), strict=True))
            write_shipped(encoder.text_recipe, {text: vectors[text] for text in texts})
