"""Made-up text for corpus extension, and spaCy's pipelines, loaded once."""

import functools
import random

from dcmrm.extension.lemmas import Lemmatiser
from dcmrm.extension.passages import Item, Paragraph
from pictag.corpora.pipelines import load_pipeline

_CAPTION = (
    ("A small", "A brown", "The white", "One young", "A wet", "The big"),
    ("dog", "horse", "cat", "goose", "boy", "girl"),
    ("runs", "stands", "plays", "sits", "jumps", "walks"),
    ("on the", "near the", "in front of a", "beside a"),
    ("beach", "grass", "river", "fence", "sofa", "bicycle", "tree"),
)
_REPORT = (
    ("Quarterly", "Projected", "Net", "Deferred", "Consolidated", "Taxable"),
    ("revenue", "income", "expenditure", "liability", "interest"),
    ("exceeded", "offset", "reduced", "determined"),
    ("our", "their", "these", "such"),
    ("statutory obligations", "earlier estimates", "pension contributions", "audited forecasts"),
    ("because demand weakened", "although inflation persisted", "when regulators intervened"),
)


@functools.cache
def lemmatiser(language, home):
    return Lemmatiser(load_pipeline(language, home))


def _sentences(slots, count, seed):
    chooser, found = random.Random(seed), {}
    while len(found) < count:
        found[" ".join(map(chooser.choice, slots)) + "."] = None
    return list(found)


def captions(count, seed=0):
    return _sentences(_CAPTION, count, seed)


def reports(count, seed=0):
    return _sentences(_REPORT, count, seed)


def item(lines, **fields):
    return Item(
        "made-up", "key", tuple(Paragraph(text, line) for line, text in enumerate(lines, start=1)), **fields
    )


def write(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
