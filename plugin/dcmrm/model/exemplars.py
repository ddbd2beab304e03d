"""The photos that people spoke of, and what they say of another photo (Eq. 7)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from dcmrm.arrays import Bools, Doubles, Floats, Halves, Ints, unit
from dcmrm.model.evidence import BATCH, Photo, Settings, Vocabulary, batches, stack
from dcmrm.model.hierarchy import Hierarchy, columns, indicator
from dcmrm.model.subjects import Subjects
from dcmrm.model.word_to_image import distances, exemplar_similarity, fit_alpha, image_similarity
from dcmrm.model.zero_shot import ZeroShot
from dcmrm.profile import Metric, Profile

# σ of Eq. 7 under fixed and under fitted α, in units of the usual distance between two photos.
# Both were chosen on held-out folds of Corel5k's training photos, and suit both encoders.
FIXED_SIGMA = 0.2
FITTED_SIGMA = 0.5
# A rejection halves a word at this distance, which is that between photos of one subject in one setting.
_REJECTION_REACH = 0.4
_REJECTION_SLOPE = 14.0
# More voters would let a much-used word drown out any rejection.
_VOTERS = 4
# Only the most used words get a fitted α, which bounds the stored model. The others keep a fixed one.
FITTED_WORDS = 1000
# The ridge of the fit: for a photo with keywords (chosen on Corel5k's training photos), and for one without.
_NOISE = 0.1
_UNSPOKEN_NOISE = 2.0
_UNSPOKEN_LANDMARKS = 400


@dataclass(frozen=True)
class Lesson:
    """What people said of one photo, with all that follows through the hierarchy."""

    photo: Photo
    given: set[int]
    rejected: set[int]
    landmark: str | None = None
    """Where a photo is counted whose own vector the model has not kept."""


@dataclass(frozen=True, eq=False)
class Readings:
    """What the exemplars say of some photos, as (n, taught words)."""

    distance: Floats
    """Eq. 7 under fixed α, turned back into a distance. Infinite for a word with no other exemplar."""
    fitted: Floats
    """Eq. 7 under fitted α: about the chance that the owner would type the word."""
    spared: Floats
    """The factor, from 0 to 1, by which rejections on similar photos lower the word."""
    by_subject: Floats
    """The log-odds that `Subjects` gives a name, or NaN."""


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
    subjects: Subjects
    precision: str = "float64"
    """Of the products. Single precision is twice as quick, but its last digit depends on a photo's batch."""

    @cached_property
    def counts(self) -> Floats:
        """Each word's number of exemplars."""
        return np.asarray(self.given.sum(axis=1), np.float32)

    @cached_property
    def _landmarks(self) -> Doubles:
        return self._prepared(self.vectors)

    @cached_property
    def _alpha(self) -> Doubles:
        return self.alpha.astype(self.precision)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {id: place for place, id in enumerate(self.ids.tolist())}

    def quick(self, words: Bools | None = None) -> "Exemplars":
        """In single precision, and perhaps for some of the T words only."""
        if words is None:
            return replace(self, precision="float32")
        given, rejected, alpha = (
            self.given[words],
            self.rejected[words],
            self.alpha[:, words[: self.alpha.shape[1]]],
        )
        rows, subjects = self.rows[words], self.subjects.only(self.rows[words])
        return replace(
            self.quick(), rows=rows, given=given, rejected=rejected, alpha=alpha, subjects=subjects
        )

    def distances(self, photos: Sequence[Photo]) -> Floats:
        """From each photo to each landmark (n, m), in units of `scale`."""
        if not len(self.ids):
            return np.zeros((len(photos), 0), np.float32)
        return distances(self._prepared(stack(photos)), self._landmarks, self.metric) / np.float32(self.scale)

    def _prepared(self, vectors: Floats | Halves) -> Doubles:
        return (unit(vectors) if self.metric == "cosine" else vectors).astype(self.precision)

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
        by_subject, _ = self.subjects.read(photos, self.rows)
        return Readings(distance.astype(np.float32), fitted, self._spared(apart), by_subject)

    def _spared(self, apart: Floats) -> Floats:
        """Near rejections vote against the word's exemplars, so that one does not undo several that are as near."""
        spared = np.ones((len(apart), len(self.rows)), np.float32)
        for word in np.flatnonzero(np.diff(self.rejected.indptr)).tolist():
            against, given = (_vote(apart[:, columns(own, word)]) for own in (self.rejected, self.given))
            spared[:, word] = expit(np.maximum(given, -_REJECTION_SLOPE * _REJECTION_REACH) - against)
        return spared


def _vote(apart: Floats) -> Floats:
    """The logarithm (n,) of the weight of the few nearest among some landmarks (n, k)."""
    nearest = np.sort(apart, axis=1)[:, :_VOTERS]
    return np.asarray(np.logaddexp.reduce(-_REJECTION_SLOPE * nearest, axis=1, initial=-np.inf), np.float32)


def lessons_from(photos: Sequence[Photo], zero_shot: ZeroShot, hierarchy: Hierarchy) -> list[Lesson]:
    """A lesson for each photo that has something to teach."""
    lessons = []
    for batch in batches(photos, len(zero_shot.known)):
        captioned = [photo for photo in batch if photo.captioned]
        log_odds = iter(zero_shot.log_odds(captioned, hierarchy) if captioned else ())
        for photo in batch:
            said = {*photo.keywords}
            if photo.captioned:
                shown = (next(log_odds) > zero_shot.constants.plausible) | ~zero_shot.known
                said |= {row for row in photo.captioned if shown[row]}
            rejected = hierarchy.ruled_out(photo)
            if said or rejected:
                lessons.append(Lesson(photo, hierarchy.with_ancestors(said - rejected) - rejected, rejected))
    return lessons


def teach(
    lessons: Sequence[Lesson], background: Sequence[Photo], vocabulary: Vocabulary, settings: Settings
) -> tuple[Exemplars, dict[str, int]]:
    """Keeps at most `settings.landmarks` lessons, and says at which landmark each is counted: the nearest.

    Some photos that nobody spoke of join in with little weight. They show the fit what else there is.
    """
    profile, words = vocabulary.profile, len(vocabulary.words)
    kept, others = _choose_landmarks(lessons, settings.landmarks)
    named: dict[int, list[Photo]] = {}
    for lesson in kept:
        for row in sorted(lesson.given):
            if vocabulary.words[row].is_name:
                named.setdefault(row, []).append(lesson.photo)
    spoken = {lesson.photo.id for lesson in lessons}
    unspoken = [photo for photo in background if photo.id not in spoken][: _UNSPOKEN_LANDMARKS * bool(kept)]
    landmarks = [lesson.photo for lesson in kept] + unspoken
    uses = Counter(row for lesson in lessons for row in lesson.given)
    rows = sorted(
        {*uses, *(row for lesson in lessons for row in lesson.rejected)}, key=lambda row: (-uses[row], row)
    )
    none = csr_array((0, 0), dtype=np.float32)
    exemplars = Exemplars(
        profile.metric,
        usual_distance(background or landmarks, profile) if kept else 1.0,
        np.array([photo.id for photo in landmarks], np.str_),
        np.array([photo.vector for photo in landmarks], np.float16),
        np.array(rows, np.int64),
        none,
        none,
        np.zeros((0, 0), np.float16),
        np.zeros(0, np.float32),
        Subjects.of(vocabulary, named),
    )
    if not kept:
        return exemplars, {}

    quick, ordered = exemplars.quick(), [*kept, *others]
    places = {lesson.photo.id: place for place, lesson in enumerate(kept)}
    # An exemplar that was counted at a rejected photo would cancel the rejection there.
    is_rejected = np.array([bool(lesson.rejected) for lesson in kept])
    places |= {
        each.photo.id: places[each.landmark]
        for each in others
        if each.landmark
        and each.landmark in places
        and (each.rejected or not is_rejected[places[each.landmark]])
    }
    rejecting = {each.photo.id for each in others if each.rejected}
    for batch in batches([each.photo for each in others if each.photo.id not in places]):
        barred = np.outer([photo.id not in rejecting for photo in batch], is_rejected & ~is_rejected.all())
        nearest = np.where(barred, np.inf, quick.distances(batch)[:, : len(kept)]).argmin(axis=1).tolist()
        places.update(zip((photo.id for photo in batch), nearest, strict=True))
    placed = indicator([[places[each.photo.id]] for each in ordered], len(landmarks))
    given = csr_array(indicator([each.given for each in ordered], words)[:, rows].T @ placed)
    rejected = csr_array(indicator([each.rejected for each in ordered], words)[:, rows].T @ placed)

    # A photo with nothing but a rejection says as little of other words as one that nobody spoke of.
    speakers = np.array([bool(each.given) for each in ordered], np.float32) @ placed
    noise = np.where(speakers > 0, _NOISE / np.sqrt(np.maximum(speakers, 1)), _UNSPOKEN_NOISE)
    fitted = given[: min(FITTED_WORDS, len(uses)) if settings.fitted_weights else 0]
    alpha, own = _fit(quick, landmarks, fitted.T.toarray() / np.maximum(speakers, 1)[:, None], noise)
    return replace(
        exemplars, given=given, rejected=rejected, alpha=alpha.astype(np.float16), own_similarity=own
    ), places


def _fit(
    exemplars: Exemplars, landmarks: list[Photo], targets: Floats, noise: Floats
) -> tuple[Floats, Floats]:
    if not targets.size:
        return targets, np.ones(len(landmarks), np.float32)
    similarity = np.empty((len(landmarks), len(landmarks)), np.float32)
    rounded = [replace(photo, vector=photo.vector.astype(np.float16)) for photo in landmarks]
    for number, batch in enumerate(batches(rounded)):
        similarity[number * BATCH :][:BATCH] = image_similarity(exemplars.distances(batch), FITTED_SIGMA)
    return fit_alpha(similarity, targets, noise)


def _choose_landmarks(lessons: Sequence[Lesson], limit: int) -> tuple[list[Lesson], list[Lesson]]:
    """Half the places go to corrections and each word's first few photos, so that rare words keep their own."""
    seen: Counter[int] = Counter()
    turns = {}
    for at, lesson in enumerate(lessons):
        if lesson.landmark is None:
            turns[at] = (
                -1 if lesson.rejected or lesson.photo.is_corrected else min(seen[row] for row in lesson.given)
            )
        seen.update(lesson.given)
    first = {at for at in sorted(turns, key=turns.__getitem__)[: limit // 2] if turns[at] < 5}
    kept = dict.fromkeys(sorted(turns, key=lambda at: at not in first)[:limit])
    return [lessons[at] for at in kept], [lesson for at, lesson in enumerate(lessons) if at not in kept]


def usual_distance(photos: Sequence[Photo], profile: Profile) -> float:
    """The mean over a sample. A tiny collection leans on the encoder's profile."""
    vectors = stack(photos[:300]).astype(np.float64)
    metric, usual = profile.metric, profile.teaching.usual_distance
    if metric == "cosine":
        vectors = unit(vectors)
    else:
        usual = usual * float(np.abs(vectors).sum(axis=1).mean()) or 1.0
    total = float(distances(vectors, vectors, metric).sum()) / len(vectors)
    return (total + 20 * usual) / (len(vectors) - 1 + 20)
