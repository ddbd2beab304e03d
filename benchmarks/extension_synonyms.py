"""The precision of level 3's synonyms, against labels that a language model gave (extension_synonyms.tsv).

python -m benchmarks.extension_synonyms DATA

Corel5k's words are extended by the captions that no setting was chosen on, and by the rural news.
"""

import argparse
import os
import random
from pathlib import Path

from dcmrm.extension.blocks import judge_blocks
from dcmrm.extension.growth import Knowledge
from dcmrm.extension.lemmas import Lemmatiser
from dcmrm.extension.levels import extend_reference
from dcmrm.extension.meaning import Dictionary
from dcmrm.extension.passages import Passage
from dcmrm.extension.reference import Reference
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.profile import SIGLIP
from dcmrm.words import Word
from pictag.collection import Collection
from pictag.corpora.pipelines import load_pipeline
from pictag.vocabulary.lexicon import default_lexicon

LABELS = Path(__file__).with_suffix(".tsv")
HELD_OUT_LINES = {"en_photo_captions": slice(10_000, None), "en_news_rural": slice(3_000, 11_000)}
SAMPLE = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path, default=os.environ.get("PICTAG_HOME"))
    arguments = parser.parse_args()
    collection, settings = Collection(home=arguments.home), ExtensionSettings(limit=0)
    lemmatiser = Lemmatiser(load_pipeline("en", collection.home))
    words = (arguments.data / "corel5k" / "words.txt").read_text(encoding="utf-8").split()
    reference = Reference([], lemmatiser, settings, lexicon=words)
    dictionary = Dictionary(default_lexicon())
    knowledge = Knowledge(
        SIGLIP, list(map(Word, words)), dictionary, collection.open_encoder("siglip").encode_texts
    )
    pairs = {}
    for name, held_out in HELD_OUT_LINES.items():
        lines = (arguments.data / "text" / "corpora" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
        blocks = judge_blocks(map(Passage, filter(None, lines[held_out])), reference)
        accepted = [tagged for block in blocks for tagged in block.passages]
        links = extend_reference(reference, accepted.copy, knowledge, settings).growth.links
        pairs |= {(link.term, link.target): link.route for link in links if link.is_synonym}

    rows = (
        line.split("\t")
        for line in LABELS.read_text(encoding="utf-8").splitlines()
        if not line.startswith("#")
    )
    labels = {(term, word): label for term, word, label in rows}
    sample = random.Random(0).sample(sorted(pairs), min(SAMPLE, len(pairs)))
    unlisted = [pair for pair in sorted(pairs) if not dictionary.same(*pair)]
    print(f"{len(pairs)} pairs, {list(pairs.values()).count('direct')} of them direct")
    for title, own in (("A random sample", sample), ("All that the default lexicon does not list", unlisted)):
        given = [labels.get(pair, "unlabelled") for pair in own]
        print(
            f"{title}: {len(own)} pairs;",
            ", ".join(f"{given.count(one)} {one}" for one in sorted(set(given))),
        )
    for pair in sorted({*sample, *unlisted} - labels.keys()):
        print(*pair, "?", sep="\t")


if __name__ == "__main__":
    main()
