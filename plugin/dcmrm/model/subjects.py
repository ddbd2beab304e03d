"""A name that stands for one pet or thing, learnt from the region that its photos share.

Whole photos of one dog are mostly alike in their grass and their poses, and so are those of any dog. So a region is
asked two things: whether it shows the same kind of subject, and for a pet, whether that has the same looks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, softmax

from dcmrm.arrays import Bools, Doubles, Floats, Halves, Ints, unit
from dcmrm.model.evidence import Photo, Vocabulary
from dcmrm.model.text_space import TextSpace, principal_axes
from dcmrm.profile import TeachingConstants

MAX_EXEMPLARS = 24
# The number of axes, and the variance at which an axis counts half. These and the rest were chosen on dogs of four
# colours, COCO's things and Corel5k's subjects, among the photos for tuning.
_KIND_AXES, _LOOK_AXES = (256, 0.0005), (32, 0.004)
# How sharply an exemplar's regions are weighed by their fit to the subject.
_FOCUS = 40.0
# The likeness of two exemplars that is assumed until there are some.
_USUAL_LIKENESS = 0.8


@dataclass(frozen=True, eq=False)
class Subjects:
    """The shared regions of m exemplars. A photo is never evidence about itself."""

    kind_axes: Halves
    look_axes: Halves
    rows: Ints
    """(m,): the name of each."""
    ids: NDArray[np.str_]
    kinds: Halves
    looks: Halves
    """(m, axes), and zero unless the subject is a pet."""
    constants: TeachingConstants

    @classmethod
    def of(cls, vocabulary: Vocabulary, exemplars: Mapping[int, Sequence[Photo]]) -> "Subjects":
        """From each name's photos. A name whose photos have no regions, or share no pet or thing, is left out."""
        space, fit = vocabulary.space, vocabulary.profile.teaching
        none = np.zeros((0, 0), np.float16)
        nothing = cls(none, none, np.zeros(0, np.int64), np.zeros(0, np.str_), none, none, fit)
        usable = {row: [own for own in photos if own.regions.packed] for row, photos in exemplars.items()}
        if space is None or not len(space.probe("looks")) or not any(usable.values()):
            return nothing
        subjects = space.directions(np.vstack([space.probe("pets"), space.probe("things")]))
        found: list[tuple[int, str, Doubles, Doubles]] = []
        for row, photos in usable.items():
            views = [unit(photo.views()) for photo in photos[:MAX_EXEMPLARS]]
            fits = [own @ subjects.T for own in views]
            shared = np.mean([own.max(axis=0) for own in fits], axis=0) if fits else np.zeros(1)
            if shared.max() >= fit.subject_from:
                is_pet = shared.argmax() < len(space.probe("pets"))
                for photo, own, fitting in zip(photos, views, fits, strict=False):
                    region = unit(softmax(_FOCUS * fitting[:, shared.argmax()]) @ own)
                    found.append((row, photo.id, region, (region + own[0]) * is_pet))
        if not found:
            return nothing
        rows, ids, regions, looks = map(np.array, zip(*found, strict=True))
        kind_axes, look_axes = _weighted(*space.spread, *_KIND_AXES), _look_axes(space)
        kinds, looks = unit(regions @ kind_axes.T), unit(looks @ look_axes.T)
        return cls(kind_axes, look_axes, rows, ids, kinds.astype(np.float16), looks.astype(np.float16), fit)

    def only(self, rows: Ints) -> "Subjects":
        kept = np.isin(self.rows, rows)
        return replace(
            self, rows=self.rows[kept], ids=self.ids[kept], kinds=self.kinds[kept], looks=self.looks[kept]
        )

    def read(self, photos: Sequence[Photo], rows: Ints) -> tuple[Floats, Ints]:
        """The log-odds (n, words) of these words, and the place of the region or frame that shows each best.

        The log-odds are NaN for a word that has no subject, and for a photo that has no regions.
        """
        log_odds = np.full((len(photos), len(rows)), np.nan, np.float32)
        places = np.zeros(log_odds.shape, np.int64)
        names = np.flatnonzero(np.isin(rows, self.rows))
        if not len(names):
            return log_odds, places
        members: Bools = rows[names, None] == self.rows
        kind_axes, look_axes = self.kind_axes.astype(np.float32), self.look_axes.astype(np.float32)
        everyone, exemplars = self._summary(members), set(self.ids.tolist())
        for at, photo in enumerate(photos):
            if photo.regions.packed:
                others = members & (self.ids != photo.id) if photo.id in exemplars else members
                (kinds, alike), (looks, lookalike) = everyone if others is members else self._summary(others)
                views = unit(photo.views()).astype(np.float32)
                fits = unit(views @ kind_axes.T) @ kinds.T
                places[at, names], best = fits[1:].argmax(axis=0), fits.argmax(axis=0)
                resembles = (unit((views + views[0]) @ look_axes.T)[best] * looks).sum(axis=1)
                fit, likeness = self.constants, fits.max(axis=0)
                log = np.where(
                    looks.any(axis=1),
                    _log_chance(fit.same_kind, likeness, alike)
                    + _log_chance(fit.same_looks, resembles, lookalike),
                    _log_chance(fit.same_thing, likeness, alike),
                )
                log_odds[at, names] = np.where(others.any(axis=1), log - np.log1p(1e-6 - np.exp(log)), np.nan)
        return log_odds, places

    def _summary(self, members: Bools) -> list[tuple[Doubles, Doubles]]:
        """For kinds and for looks: each name's mean exemplar, and the mean likeness of two of its exemplars."""
        counts, summary = members.sum(axis=1), []
        for vectors in (self.kinds, self.looks):
            sums = members @ vectors.astype(np.float64)
            pairs = np.square(sums).sum(axis=1) - counts + 2 * _USUAL_LIKENESS
            summary.append((sums / np.maximum(counts, 1)[:, None], pairs / (counts * (counts - 1) + 2)))
        return summary


def _log_chance(weights: tuple[float, float, float], likeness: Doubles, usual: Doubles) -> Doubles:
    return np.asarray(log_expit(weights[0] * likeness + weights[1] * usual + weights[2]))


def _look_axes(space: TextSpace) -> Halves:
    """Those along which `a black dog` differs from `a white dog`, whatever the animal."""
    texts = space.probe("looks").reshape(len(space.profile.prompts.looks), -1, len(space.centre))
    differences = (texts - texts.mean(axis=0)).reshape(-1, len(space.centre))
    return _weighted(*principal_axes(differences, len(differences)), *_LOOK_AXES)


def _weighted(axes: Floats, variances: Floats, count: int, half: float) -> Halves:
    return np.asarray((axes * np.sqrt(variances / (variances + half))[:, None])[:count], np.float16)
