"""From keywords, captions and rejections to exemplars."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from dcmrm.arrays import Floats
from dcmrm.model.evidence import Photo, Settings
from dcmrm.model.exemplars import FITTED_SIGMA, Exemplars
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.sparse import indicator
from dcmrm.model.word_to_image import distances, fit_alpha, image_similarity, unit
from dcmrm.model.zero_shot import ZeroShot
from dcmrm.profile import Profile

BATCH = 256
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


def batches(photos: Sequence[Photo], words: int = 0) -> Iterator[Sequence[Photo]]:
    """Runs of photos, shorter for a vast lexicon."""
    size = max(1, min(BATCH, 2_000_000 // max(words, 1)))
    return (photos[start : start + size] for start in range(0, len(photos), size))


def stack(photos: Sequence[Photo]) -> Floats:
    return np.stack([photo.vector for photo in photos]).astype(np.float32)


def lessons_from(photos: Sequence[Photo], zero_shot: ZeroShot, hierarchy: Hierarchy) -> list[Lesson]:
    """A lesson for each photo that has something to teach."""
    lessons = []
    for batch in batches(photos, len(zero_shot.known)):
        captioned = [photo for photo in batch if photo.captioned]
        log_odds = iter(zero_shot.log_odds(stack(captioned), hierarchy) if captioned else ())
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
    lessons: Sequence[Lesson], background: Sequence[Photo], profile: Profile, words: int, settings: Settings
) -> Exemplars:
    """Keeps at most `settings.landmarks` lessons. Each of the others is counted at the landmark nearest to it.

    Some photos that nobody spoke of join in with little weight. They show the fit what else there is.
    """
    kept, others = _choose_landmarks(lessons, settings.landmarks)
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
        _usual_distance(background or landmarks, profile) if kept else 1.0,
        np.array([photo.id for photo in landmarks], np.str_),
        np.array([photo.vector for photo in landmarks], np.float16),
        np.array(rows, np.int64),
        none,
        none,
        np.zeros((0, 0), np.float16),
        np.zeros(0, np.float32),
    )
    if not kept:
        return exemplars

    places = list(range(len(kept)))
    for batch in batches([lesson.photo for lesson in others]):
        places += exemplars.distances(batch)[:, : len(kept)].argmin(axis=1).tolist()
    placed = indicator([[place] for place in places], len(landmarks))
    ordered = [*kept, *others]
    given = csr_array(indicator([each.given for each in ordered], words)[:, rows].T @ placed)
    rejected = csr_array(indicator([each.rejected for each in ordered], words)[:, rows].T @ placed)

    # A photo with nothing but a rejection says as little of other words as one that nobody spoke of.
    speakers = np.array([bool(each.given) for each in ordered], np.float32) @ placed
    noise = np.where(speakers > 0, _NOISE / np.sqrt(np.maximum(speakers, 1)), _UNSPOKEN_NOISE)
    fitted = given[: min(FITTED_WORDS, len(uses)) if settings.fitted_weights else 0]
    alpha, own = _fit(exemplars, landmarks, fitted.T.toarray() / np.maximum(speakers, 1)[:, None], noise)
    return replace(
        exemplars, given=given, rejected=rejected, alpha=alpha.astype(np.float16), own_similarity=own
    )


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
    """Half the places go to rejections and each word's first few photos, so that rare words keep their own."""
    seen: Counter[int] = Counter()
    turns = []
    for lesson in lessons:
        turns.append(0 if lesson.rejected else min(seen[row] for row in lesson.given))
        seen.update(lesson.given)
    first = {at for at in sorted(range(len(lessons)), key=turns.__getitem__)[: limit // 2] if turns[at] < 5}
    ordered = [lessons[at] for at in sorted(range(len(lessons)), key=lambda at: at not in first)]
    return ordered[:limit], ordered[limit:]


def _usual_distance(photos: Sequence[Photo], profile: Profile) -> float:
    """The mean over a sample. A tiny collection leans on the encoder's profile."""
    vectors = stack(photos[:300]).astype(np.float64)
    metric, usual = profile.metric, profile.teaching.usual_distance
    if metric == "cosine":
        vectors = unit(vectors)
    else:
        usual = usual * float(np.abs(vectors).sum(axis=1).mean()) or 1.0
    total = float(distances(vectors, vectors, metric).sum()) / len(vectors)
    return (total + 20 * usual) / (len(vectors) - 1 + 20)
