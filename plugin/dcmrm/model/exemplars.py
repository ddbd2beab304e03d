"""The photos that people spoke of, and what they say of another photo (Eq. 7)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from dcmrm.arrays import Bools, Doubles, Floats, Halves, Ints
from dcmrm.model.evidence import Photo
from dcmrm.model.sparse import columns
from dcmrm.model.word_to_image import distances, exemplar_similarity, image_similarity, unit
from dcmrm.profile import Metric

# σ of Eq. 7 under fixed and under fitted α, in units of the usual distance between two photos.
# Both were chosen on held-out folds of Corel5k's training photos, and suit both encoders.
FIXED_SIGMA = 0.2
FITTED_SIGMA = 0.5
# A rejection halves a word at this distance, which is that between photos of one subject in one setting.
_REJECTION_REACH = 0.4
_REJECTION_SLOPE = 14.0


@dataclass(frozen=True, eq=False)
class Readings:
    """What the exemplars say of some photos, as (n, taught words)."""

    distance: Floats
    """Eq. 7 under fixed α, turned back into a distance. Infinite for a word with no other exemplar."""
    fitted: Floats
    """Eq. 7 under fitted α: about the chance that the owner would type the word."""
    spared: Floats
    """The factor, from 0 to 1, by which rejections on similar photos lower the word."""


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Landmarks are the m photos that the model keeps. A photo is never evidence about itself."""

    metric: Metric
    scale: float
    """The usual distance between two photos."""
    ids: NDArray[np.str_]
    vectors: Halves
    rows: Ints
    """The T words that were given to or rejected on some photo, the most used first."""
    given: csr_array
    """(T, m): how many photos at each landmark carry the word."""
    rejected: csr_array
    alpha: Halves
    """(m, F): the fitted weights of the first F words."""
    own_similarity: Floats
    """(m,), from `fit_alpha`."""

    @cached_property
    def counts(self) -> Floats:
        """Each word's number of exemplars."""
        return np.asarray(self.given.sum(axis=1), np.float32)

    @cached_property
    def _landmarks(self) -> Doubles:
        return unit(self.vectors) if self.metric == "cosine" else self.vectors.astype(np.float64)

    @cached_property
    def _alpha(self) -> Doubles:
        return self.alpha.astype(np.float64)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {id: place for place, id in enumerate(self.ids.tolist())}

    def distances(self, photos: Sequence[Photo]) -> Floats:
        """From each photo to each landmark (n, m), in units of `scale`."""
        if not len(self.ids):
            return np.zeros((len(photos), 0), np.float32)
        vectors = np.stack([photo.vector for photo in photos]).astype(np.float64)
        found = distances(unit(vectors) if self.metric == "cosine" else vectors, self._landmarks, self.metric)
        return found / np.float32(self.scale)

    def is_self(self, photos: Sequence[Photo]) -> Bools:
        """(n, m)."""
        places = np.array([self._places.get(photo.id, -1) for photo in photos])
        return np.asarray(places[:, None] == np.arange(len(self.ids)))

    def read(self, photos: Sequence[Photo]) -> Readings:
        apart, own = self.distances(photos), self.is_self(photos)
        wide = np.where(own, self.own_similarity, image_similarity(apart, FITTED_SIGMA))
        fitted = np.zeros((len(photos), len(self.rows)), np.float32)
        fitted[:, : self.alpha.shape[1]] = exemplar_similarity(wide, self._alpha)

        apart[own] = np.inf
        others = self.counts - csr_array(own.astype(np.float32)) @ self.given.T
        total = exemplar_similarity(image_similarity(apart, FIXED_SIGMA), self.given.T)
        with np.errstate(divide="ignore", invalid="ignore"):
            distance = np.where(others > 0, -FIXED_SIGMA * np.log(total / others), np.inf)
        return Readings(distance.astype(np.float32), fitted, self._spared(apart))

    def _spared(self, apart: Floats) -> Floats:
        """A rejection counts where it is near, and nearer than any exemplar of the word."""
        spared = np.ones((len(apart), len(self.rows)), np.float32)
        for word in np.flatnonzero(np.diff(self.rejected.indptr)).tolist():
            against = apart[:, columns(self.rejected, word)].min(axis=1)
            reach = apart[:, columns(self.given, word)].min(axis=1, initial=_REJECTION_REACH)
            spared[:, word] = expit(_REJECTION_SLOPE * (against - reach))
        return spared
