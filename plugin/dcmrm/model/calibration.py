"""Turns the exemplars' readings into probabilities that mean the same for every word.

Keywords say what is in a photo, but their absence says little. So a taught word has two estimates. `typed` is
the chance that the owner would type it, fitted to their keywords. `shown` is the chance that the photo shows
it, judged from the word's vector and its exemplars without counting any photo against it. The more often the
owner leaves out a word where it plainly shows, the more `shown` counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from dcmrm.arrays import Bools, Doubles, Floats
from dcmrm.model.evidence import Photo, batches
from dcmrm.model.exemplars import Exemplars, Lesson, Readings
from dcmrm.model.hierarchy import Hierarchy, indicator
from dcmrm.model.zero_shot import ZeroShot
from dcmrm.profile import TeachingConstants

FITTED = ("offset", "trust", "spread", "remoteness", "completeness")
"""What a `Calibration` has fitted for each word."""
PROMINENCE = 2.5
"""The log-odds between a word that shows and one that a person would pick for the photo, on Corel5k."""

_USUAL_SPREAD, _VARIED = 0.5, 0.8
# The shares of a word's plain cases at which completeness is 0 and 1: not even Corel5k's keywords have them all.
_TYPED_SHARES = (0.2, 0.65)
# A word's own share outweighs the owner's habit from this many photos that plainly show it.
_HABIT = 15
_HALF_TRUST = 30
# How many typical examples it takes to move the weights as much as their defaults hold them.
_INERTIA = 20.0
# Bounds each table of photos by words to 48 MB.
_CELLS = 12_000_000


@dataclass(frozen=True, eq=False)
class Sample:
    """The landmarks that people spoke of, then some other photos, with the costly part of their scores."""

    photos: list[Photo]
    zero_shot_odds: Floats
    readings: Readings
    given: Bools
    """(n, T)."""
    judged: Bools
    """(n, T): the photo has keywords, and the word is one of them or is not in its caption either."""

    @classmethod
    def of(
        cls,
        lessons: Sequence[Lesson],
        background: Sequence[Photo],
        zero_shot: ZeroShot,
        hierarchy: Hierarchy,
        exemplars: Exemplars,
    ) -> "Sample":
        size, taught, landmarks = len(zero_shot.known), exemplars.rows, set(exemplars.ids.tolist())
        spoken = {lesson.photo.id for lesson in lessons}
        chosen = [lesson for lesson in lessons if lesson.photo.id in landmarks]
        chosen.sort(key=lambda lesson: not lesson.photo.is_corrected)
        chosen += [Lesson(photo, set(), set()) for photo in background if photo.id not in spoken]
        chosen = chosen[: _CELLS // max(size, 4 * len(taught), 1)]
        photos = [lesson.photo for lesson in chosen]

        zero_shot_odds = np.empty((len(photos), size), np.float32)
        readings = np.empty((4, len(photos), len(taught)), np.float32)
        start, exemplars = 0, exemplars.quick()
        for batch in batches(photos, size):
            part, read = slice(start, start := start + len(batch)), exemplars.read(batch)
            zero_shot_odds[part] = zero_shot.log_odds(batch, hierarchy)
            readings[:, part] = read.distance, read.fitted, read.spared, read.by_subject

        given, typed = (
            indicator(sets, size)[:, taught].toarray() > 0
            for sets in (
                [lesson.given for lesson in chosen],
                [hierarchy.with_ancestors(photo.keywords) for photo in photos],
            )
        )
        judged = typed.any(axis=1, keepdims=True) & (typed | ~given)
        return cls(photos, zero_shot_odds, Readings(*readings), given, judged)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Arrays run over the T taught words."""

    offset: Floats
    """Of the log-odds from exemplars alone, which are lower for a word with few."""
    has_vector: Bools
    is_name: Bools
    together: csr_array
    """(T, T): the names that share a photo."""
    trust: Floats
    """From 0 to 1. A fitted α means little until there are photos with keywords that lack the word."""
    spread: Floats
    """The usual distance from one exemplar to the others."""
    remoteness: Floats
    """The usual distance from any photo to the exemplars."""
    weights: Floats
    completeness: Floats
    """From 0 to 1: how surely the owner types the word where it shows."""
    constants: TeachingConstants

    @classmethod
    def fit(
        cls,
        exemplars: Exemplars,
        sample: Sample,
        has_vector: Bools,
        is_name: Bools,
        constants: TeachingConstants,
        weights: Floats | None = None,
    ) -> "Calibration":
        """From the held-out readings of a sample of the collection. `weights` are fitted unless they are given."""
        readings, given = sample.readings, sample.given
        is_fitted = np.arange(len(exemplars.rows)) < exemplars.alpha.shape[1]
        lacking = (given.any(axis=1, keepdims=True) & ~given).sum(axis=0)
        trust = (is_fitted * lacking**2 / (lacking**2 + _HALF_TRUST**2)).astype(np.float32)
        named = csr_array(exemplars.given * is_name[:, None])
        together = csr_array(named @ named.T)
        known = np.isfinite(readings.distance)
        distance = np.where(known, readings.distance, 0)
        remoteness = _shrunk_mean(distance, known & ~given, 1.0, 10)
        spread = _shrunk_mean(distance, known & given, _USUAL_SPREAD * remoteness, 1)
        offset = np.asarray(
            constants.name_offset - constants.name_scarcity / np.maximum(exemplars.counts, 1), "f"
        )
        usual, none = np.array(constants.typed_weights, np.float32), np.zeros_like(spread)
        draft = cls(offset, has_vector, is_name, together, trust, spread, remoteness, usual, none, constants)

        shown = draft._shown(sample.zero_shot_odds[:, exemplars.rows], readings)
        if weights is None:
            # A word's only exemplar cannot be foretold, and unpromising cases are so many that a tenth will do.
            # It is drawn by id, so that one more correction does not draw another and move every word.
            likely = given | (readings.fitted > 0.05) | (shown > 0)
            tenth = np.array([crc32(photo.id.encode()) % 10 == 0 for photo in sample.photos], bool)[:, None]
            cases = sample.judged & known & (trust > 0.5) & (likely | tenth)
            features = np.column_stack(_features(readings.fitted[cases], shown[cases]))
            weights = logistic_regression(features, given[cases], np.where(likely[cases], 1.0, 10.0), usual)
        draft = replace(draft, weights=weights)

        striking = expit(shown - PROMINENCE)
        plain = striking**4
        typed, total = (plain * draft._typed(shown, readings)).sum(axis=0), (plain * striking).sum(axis=0)
        overall = min(1.0, typed[~is_name].sum() / (total[~is_name].sum() + 5))
        # A word typed once or twice is no habit yet, and a name is never expected on every photo.
        habit = overall * trust * ~is_name * np.interp(exemplars.counts, (1, 6), (0.3, 1))
        share = (typed + _HABIT * habit) / (total + _HABIT)
        return replace(draft, completeness=np.interp(share, _TYPED_SHARES, (0, 1)).astype(np.float32))

    def only(self, words: Bools) -> "Calibration":
        """For some of the T words."""
        arrays = {name: getattr(self, name)[words] for name in ("has_vector", "is_name", *FITTED)}
        return replace(self, together=self.together[words][:, words], **arrays)

    def probabilities(self, zero_shot_odds: Floats, readings: Readings) -> Floats:
        """(n, T), from the words' log-odds by their vectors alone."""
        shown = self._shown(zero_shot_odds, readings)
        typed = self._typed(shown, readings)
        # Even sparse keywords say where a word is more and less likely, by a factor of about two either way.
        shown += self.trust * (1 + np.log(np.maximum(readings.fitted, 0) + 0.02) / 2)
        return np.asarray(typed + (1 - typed) * (1 - self.completeness) * expit(shown), np.float32)

    def _shown(self, zero_shot_odds: Floats, readings: Readings) -> Floats:
        distance, fit = np.minimum(readings.distance, 9), self.constants
        # Varied exemplars widen a name, up to the point where they have nothing in common, as `Favourite`.
        variety = np.interp(self.spread / self.remoteness, (0, _VARIED, 1), (0, _VARIED, _USUAL_SPREAD))
        alone = self.offset + fit.name_spread * variety - fit.name_distance * distance / self.remoteness
        # A subject's log-odds take the place of the whole photo's, also between rivals.
        gain = np.nan_to_num(readings.by_subject - alone)
        alone += gain - self._rivalry(distance - gain * self.remoteness / fit.name_distance)
        helped = (
            fit.word_offset
            + fit.word_zero_shot * zero_shot_odds
            - fit.word_distance * (distance - self.spread)
        )
        # Exemplars of beagles are no reason to doubt that a husky is a dog.
        return np.asarray(np.maximum(zero_shot_odds, np.where(self.has_vector, helped, alone)), np.float32)

    def _rivalry(self, distance: Floats) -> Floats | int:
        """Tells two pets apart: a name loses where one that it never meets has clearly nearer exemplars."""
        if self.is_name.sum() < 2:
            return 0
        of_names = np.where(self.is_name, distance, np.inf)
        lead = distance - of_names.min(axis=1, keepdims=True)
        rivals = self.is_name & (self.together[of_names.argmin(axis=1)].toarray() == 0)
        return np.asarray(
            np.interp(lead, self.constants.rival_leads, (0, self.constants.rival_loss)) * rivals, np.float32
        )

    def _typed(self, shown: Floats, readings: Readings) -> Floats:
        parts = zip(self.weights, _features(readings.fitted, shown), strict=True)
        return np.asarray(expit(sum(weight * feature for weight, feature in parts)) * self.trust)


def logistic_regression(features: Floats, truth: Bools, counts: Doubles, defaults: Floats) -> Floats:
    """The weights for cases (n, k) that each stand for `counts` cases, drawn towards `defaults`."""
    cases, weights = features.astype(np.float64), defaults.astype(np.float64)
    for _ in range(50):
        predicted = expit(cases @ weights)
        gradient = cases.T @ (counts * (predicted - truth)) + _INERTIA * (weights - defaults)
        curvature = (cases.T * counts * predicted * (1 - predicted)) @ cases + _INERTIA * np.eye(len(weights))
        step = np.linalg.solve(curvature, gradient)
        # Far from the optimum a full Newton step overshoots.
        weights -= step / max(1, 2 * np.abs(step).max())
        if np.abs(step).max() < 1e-4:
            break
    return weights.astype(np.float32)


def _features(fitted: Floats, shown: Floats) -> list[Floats]:
    return [np.log(np.maximum(fitted, 0) + 0.01), fitted, np.clip(shown, -9, 3), np.ones_like(fitted)]


def _shrunk_mean(values: Floats, chosen: Bools, default: float | Floats, weight: int) -> Floats:
    return np.asarray(((values * chosen).sum(axis=0) + weight * default) / (chosen.sum(axis=0) + weight), "f")
