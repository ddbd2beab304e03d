"""Turns the exemplars' readings into probabilities that mean the same for every word.

Keywords say what is in a photo, but their absence says little. So a taught word has two estimates. `typed` is
the chance that the owner would type it, fitted to their keywords. `shown` is the chance that the photo shows
it, judged from the word's vector and its exemplars without counting any photo against it. The more often the
owner leaves out a word where it plainly shows, the more `shown` counts.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from dcmrm.arrays import Bools, Doubles, Floats
from dcmrm.model.exemplars import Readings

# Log-odds from 1, 3 and 8 exemplars, by logistic regression on Corel5k's training photos. A word without a
# vector was fitted on the 24 words that name one kind of thing, as a name does.
_NAME_OFFSET, _NAME_DISTANCE, _NAME_SPREAD = 6.5, 18.0, 7.0
_WORD_OFFSET, _WORD_DISTANCE, _WORD_SPELLING = 0.3, 5.0, 0.8
_USUAL_SPREAD = 0.55
# The weights of `_features` where the owner has few keywords: those that Corel5k's training photos give.
DEFAULT_WEIGHTS = (1.5, 2.3, 0.35, 0.6)
# How many typical examples it takes to move the weights as much as their defaults hold them.
_INERTIA = 20.0


@dataclass(frozen=True, eq=False)
class Calibration:
    """Arrays run over the T taught words."""

    has_vector: Bools
    is_fitted: Bools
    spread: Floats
    """The usual distance from one exemplar to the others."""
    remoteness: Floats
    """The usual distance from any photo to the exemplars."""
    weights: Floats
    completeness: Floats
    """The share of the photos that show the word on which the owner types it."""

    @classmethod
    def fit(
        cls,
        spelled: Floats,
        readings: Readings,
        given: Bools,
        judged: Bools,
        kinds: tuple[Bools, Bools, Bools],
    ) -> "Calibration":
        """From held-out readings (n, T) of a sample of the collection.

        `judged` marks the cases in which the owner's choice is known. `kinds` marks the words that have a
        vector, that have a fitted α, and that are names.
        """
        has_vector, is_fitted, is_name = kinds
        known = np.isfinite(readings.distance)
        distance = np.where(known, readings.distance, 0)
        remoteness = _shrunk_mean(distance, known & ~given, 1.0, 10)
        spread = _shrunk_mean(distance, known & given, _USUAL_SPREAD * remoteness, 1)
        weights = np.array(DEFAULT_WEIGHTS, np.float32)
        draft = cls(has_vector, is_fitted, spread, remoteness, weights, np.zeros_like(spread))

        shown = draft._shown(spelled, readings)
        # A word's only exemplar cannot be foretold, and unpromising cases are so many that a tenth will do.
        likely = given | (readings.fitted > 0.05)
        tenth = np.add.outer(np.arange(len(given)), np.arange(given.shape[1])) % 10 == 0
        cases = judged & known & is_fitted & (likely | tenth)
        features = np.column_stack(_features(readings.fitted[cases], shown[cases]))
        weights = logistic_regression(features, given[cases], np.where(likely[cases], 1.0, 10.0), weights)
        draft = replace(draft, weights=weights)

        plain = expit(shown) ** 2
        typed, total = (plain * draft._typed(shown, readings)).sum(axis=0), (plain * expit(shown)).sum(axis=0)
        overall = min(1.0, typed[~is_name].sum() / (total[~is_name].sum() + 5))
        completeness = (typed + 2 * overall * ~is_name * is_fitted) / (total + 2)
        return replace(draft, completeness=np.minimum(completeness, 1).astype(np.float32))

    def probabilities(self, spelled: Floats, readings: Readings) -> Floats:
        """(n, T), from the words' log-odds by their vectors alone."""
        shown = self._shown(spelled, readings)
        typed = self._typed(shown, readings)
        return np.asarray(typed + (1 - typed) * (1 - self.completeness) * expit(shown), np.float32)

    def _shown(self, spelled: Floats, readings: Readings) -> Floats:
        distance = np.minimum(readings.distance, 9)
        alone = _NAME_OFFSET + (_NAME_SPREAD * self.spread - _NAME_DISTANCE * distance) / self.remoteness
        helped = _WORD_OFFSET + _WORD_SPELLING * spelled - _WORD_DISTANCE * (distance - self.spread)
        # Exemplars of beagles are no reason to doubt that a husky is a dog.
        return np.asarray(np.maximum(spelled, np.where(self.has_vector, helped, alone)), np.float32)

    def _typed(self, shown: Floats, readings: Readings) -> Floats:
        parts = zip(self.weights, _features(readings.fitted, shown), strict=True)
        return np.asarray(expit(sum(weight * feature for weight, feature in parts)) * self.is_fitted)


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
