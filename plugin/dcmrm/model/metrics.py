"""The measures of the paper's section 4.2. Scores and truth are (photos, words)."""

import itertools
from collections import Counter
from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Bools, Doubles, Floats, Ints

DEPTHS = (1, 3, 5, 10, 15, 20, 25)
"""The values of m in the paper's Figure 5."""


@dataclass(frozen=True)
class WordQuality:
    """How one word did."""

    relevant: int
    tagged: int
    correct: int
    precision: float
    recall: float
    f1: float
    average_precision: float
    precision_at: dict[int, float]


@dataclass(frozen=True)
class Quality:
    """Means over the words that some test photo carries. F1 is taken of the means, as in the literature."""

    precision: float
    recall: float
    f1: float
    words_found: int
    """N+, the paper's NumWord: the words with recall above zero."""
    mean_average_precision: float
    precision_at: dict[int, float]
    words: dict[int, WordQuality]


@dataclass(frozen=True)
class Reliability:
    """How far the tags that cleared their thresholds can be trusted. Every tag counts once."""

    tags_a_photo: float
    precision: float
    recall: float
    calibration_error: float


def harmonic_mean(precision: float, recall: float) -> float:
    """F1."""
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def best_columns(scores: Floats, count: int) -> Bools:
    """Marks each row's `count` highest scores. A tie goes to the earlier column."""
    chosen = np.zeros(scores.shape, bool)
    np.put_along_axis(chosen, np.argsort(-scores, axis=1, kind="stable")[:, :count], True, axis=1)
    return chosen


def average_precision(scores: Floats, truth: Bools) -> float:
    """The mean precision at each relevant photo (n,). Tied photos all take the last of their ranks."""
    ranked, relevant = np.sort(-scores), np.sort(-scores[truth])
    if not len(relevant):
        return 0.0
    found = np.searchsorted(relevant, relevant, side="right")
    return float(np.mean(found / np.searchsorted(ranked, relevant, side="right")))


def precision_at(scores: Floats, truth: Bools, depth: int) -> float:
    """P@m for one query (n,). Photos tied at the cut share its places, so their order cannot matter."""
    places = min(depth, len(scores))
    cut = np.partition(scores, -places)[-places]
    above = scores > cut
    return float(truth[above].sum() + (places - above.sum()) * truth[scores == cut].mean()) / depth


def measure(scores: Floats, tagged: Bools, truth: Bools) -> Quality:
    """Precision and recall (Eq. 15) of the tags, and the quality of the ranking by the scores."""
    words = {
        int(row): _measure_word(scores[:, row], tagged[:, row], truth[:, row])
        for row in np.flatnonzero(truth.any(axis=0))
    }
    each = words.values()
    precision, recall = _mean([word.precision for word in each]), _mean([word.recall for word in each])
    return Quality(
        precision,
        recall,
        harmonic_mean(precision, recall),
        sum(word.correct > 0 for word in each),
        _mean([word.average_precision for word in each]),
        {depth: _mean([word.precision_at[depth] for word in each]) for depth in DEPTHS},
        words,
    )


def reliability(probabilities: Floats, tagged: Bools, truth: Bools) -> Reliability:
    """Precision, recall and calibration error over all the tags given."""
    correct = int((tagged & truth).sum())
    return Reliability(
        float(tagged.sum() / max(len(tagged), 1)),
        correct / max(int(tagged.sum()), 1),
        correct / max(int(truth.sum()), 1),
        calibration_error(probabilities[tagged], truth[tagged]),
    )


def calibration_error(probabilities: Floats, truth: Bools, bins: int = 10) -> float:
    """The expected gap between a score (n,) and the share of such scores that are right."""
    which = np.minimum((probabilities * bins).astype(int), bins - 1)
    gaps = np.bincount(which, probabilities.astype(float) - truth)
    return float(np.abs(gaps).sum() / max(len(truth), 1))


def queries(truth: Bools, length: int) -> Ints:
    """The sets of `length` words that at least two photos carry together (q, length), as in Table 1."""
    counts = Counter(
        query for photo in truth for query in itertools.combinations(np.flatnonzero(photo).tolist(), length)
    )
    return np.array(sorted(query for query, count in counts.items() if count > 1), int).reshape(-1, length)


def query_precision(probabilities: Floats | Doubles, truth: Bools, length: int, depth: int = 5) -> float:
    """Mean P@m over `queries`. Photos rank by the product of the words' scores and must carry every word."""
    return _mean(
        [
            precision_at(
                probabilities[:, query].prod(axis=1, dtype=float),
                np.asarray(truth[:, query].all(axis=1)),
                depth,
            )
            for query in queries(truth, length)
        ]
    )


def _measure_word(scores: Floats, tagged: Bools, truth: Bools) -> WordQuality:
    relevant, given, correct = int(truth.sum()), int(tagged.sum()), int((tagged & truth).sum())
    precision, recall = correct / max(given, 1), correct / relevant
    return WordQuality(
        relevant,
        given,
        correct,
        precision,
        recall,
        harmonic_mean(precision, recall),
        average_precision(scores, truth),
        {depth: precision_at(scores, truth, depth) for depth in DEPTHS},
    )


def _mean(values: list[float]) -> float:
    return float(np.mean(values)) if values else 0.0
