"""Takes one word's probability for one photo apart."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.model.evidence import Photo
from dcmrm.model.exemplars import FITTED_SIGMA, FIXED_SIGMA, Exemplars
from dcmrm.model.hierarchy import columns
from dcmrm.model.relations import Relation
from dcmrm.model.scoring import Scorer
from dcmrm.model.selection import TAG_FROM
from dcmrm.model.tagger import Model
from dcmrm.model.word_to_image import image_similarity

SHOWN = 5
"""How many exemplars, rejections and related words are listed."""


@dataclass(frozen=True)
class Step:
    """One source of evidence."""

    source: str
    probability: float
    """With this source and all before it."""
    added: float


@dataclass(frozen=True)
class Neighbour:
    """A photo that carries the word, or on which it was rejected."""

    id: str
    rejected: bool
    similarity: float
    """S_IIR of Eq. 7."""
    share: float
    """Its part of the sum in Eq. 7 under fixed α. Zero for a rejection."""
    fitted: float
    """Its term of that sum under fitted α."""


@dataclass(frozen=True)
class Term:
    """A word of the photo's text."""

    row: int
    weight: float
    """β of Eq. 8."""
    correlation: float
    added: float


@dataclass(frozen=True)
class Support:
    """What a related word passed on through Eq. 6."""

    relation: Relation
    probability: float
    added: float


Verdict = Literal[
    "heading", "keyword", "given", "rejected", "unknown", "below threshold", "redundant", "outranked"
]


@dataclass(frozen=True)
class Explanation:
    """Why a photo did or did not get a word."""

    row: int
    tagged: bool
    verdict: Verdict
    """`unknown` is a word with neither a vector nor an exemplar."""
    because_of: int | None
    """The word that took its place, or the kind of it that raised it."""
    probability: float
    threshold: float
    steps: tuple[Step, ...]
    exemplars: tuple[Neighbour, ...]
    text: tuple[Term, ...]
    related: tuple[Support, ...]
    part: int | None
    """The place of the region or frame that shows it best."""


def explain(model: Model, photo: Photo, row: int, top: int | None = None) -> Explanation:
    """The steps add up to the probability. So do a step's parts to the step, where none is left off the list."""
    scorer, final = model.scorer, model.probabilities([photo])[0]
    scores = {source: values[0] for source, values in scorer.score([photo]).items()}
    levels = {source: float(values[row]) for source, values in scores.items()}
    levels["its own keywords"] = float(final[row])
    added = dict(zip(levels, np.diff([0, *levels.values()]).tolist(), strict=True))
    tagged = row in model.choose(final, top)
    displaced = {} if top else model.selection.deserved(final, scorer.zero_shot, scorer.hierarchy)[1]

    because_of = displaced.get(row)
    if because_of is None and added["kinds of it"] > 0:
        kinds = columns(scorer.hierarchy.below, row)
        because_of = int(kinds[scores["related words"][kinds].argmax()])
    exemplars = _neighbours(scorer.exemplars, photo, row)
    is_known = scorer.zero_shot.known[row] or any(not each.rejected for each in exemplars)
    verdicts: dict[Verdict, bool] = {
        "heading": bool(scorer.hierarchy.is_heading[row]),
        "rejected": final[row] == 0,
        "keyword": final[row] == 1,
        "given": tagged,
        "redundant": row in displaced,
        "unknown": not is_known,
        "below threshold": not top and final[row] < TAG_FROM,
        "outranked": True,
    }
    return Explanation(
        row,
        tagged,
        next(verdict for verdict, applies in verdicts.items() if applies),
        because_of,
        float(final[row]),
        TAG_FROM,
        tuple(Step(source, level, added[source]) for source, level in levels.items()),
        exemplars,
        _terms(scorer, photo, row, added["text"]),
        _supports(scorer, scores["rejections"], row, added["related words"]),
        model.best_part(photo, row),
    )


def _neighbours(exemplars: Exemplars, photo: Photo, row: int) -> tuple[Neighbour, ...]:
    if row not in exemplars.rows:
        return ()
    word = exemplars.rows.tolist().index(row)
    apart, others = exemplars.distances([photo])[0], ~exemplars.is_self([photo])[0]
    similarity = image_similarity(apart, FIXED_SIGMA)
    terms = similarity * exemplars.given[[word]].toarray()[0] * others
    alpha = exemplars.alpha[:, word] if word < exemplars.alpha.shape[1] else 0
    fitted = alpha * image_similarity(apart, FITTED_SIGMA)
    found = []
    for rejected, members in ((False, exemplars.given), (True, exemplars.rejected)):
        places = [place for place in columns(members, word) if others[place]]
        for place in sorted(places, key=apart.__getitem__)[:SHOWN]:
            share = 0.0 if rejected else float(terms[place] / terms.sum())
            id = str(exemplars.ids[place])
            found.append(Neighbour(id, rejected, float(similarity[place]), share, float(fitted[place])))
    return tuple(found)


def _terms(scorer: Scorer, photo: Photo, row: int, added: float) -> tuple[Term, ...]:
    beta = scorer.beta([photo])
    correlation = {row: 1.0} | {each.row: each.strength for each in scorer.relations.to_word(row)}
    parts = [
        (word, weight, correlation[word])
        for word, weight in zip(beta.indices.tolist(), beta.data.tolist(), strict=True)
        if word in correlation
    ]
    total = sum(weight * strength for _, weight, strength in parts) or 1
    terms = [
        Term(word, weight, strength, added * weight * strength / total) for word, weight, strength in parts
    ]
    return tuple(sorted(terms, key=lambda term: -term.added))


def _supports(scorer: Scorer, probabilities: Floats, row: int, added: float) -> tuple[Support, ...]:
    passed = probabilities * scorer.relations.transition[:, [row]].toarray()[:, 0]
    total = float(passed.sum()) or 1
    said = (each for each in scorer.relations.to_word(row) if each.source == "said")
    relations = sorted(said, key=lambda each: -passed[each.row])[:SHOWN]
    return tuple(
        Support(each, float(probabilities[each.row]), added * float(passed[each.row]) / total)
        for each in relations
    )
