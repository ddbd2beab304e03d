"""The photos on which a model is tried, each held out of what judges it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Bools, Floats
from dcmrm.model.evidence import Photo
from dcmrm.model.exemplars import Exemplars, Readings
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.sparse import indicator
from dcmrm.model.teaching import Lesson, batches, stack
from dcmrm.model.zero_shot import ZeroShot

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
        chosen += [Lesson(photo, set(), set()) for photo in background if photo.id not in spoken]
        chosen = chosen[: _CELLS // max(size, 3 * len(taught), 1)]
        photos = [lesson.photo for lesson in chosen]

        zero_shot_odds = np.empty((len(photos), size), np.float32)
        readings = np.empty((3, len(photos), len(taught)), np.float32)
        start = 0
        for batch in batches(photos, size):
            part, read = slice(start, start := start + len(batch)), exemplars.read(batch)
            zero_shot_odds[part] = zero_shot.log_odds(stack(batch), hierarchy)
            readings[:, part] = read.distance, read.fitted, read.spared

        given, typed = (
            indicator(sets, size)[:, taught].toarray() > 0
            for sets in (
                [lesson.given for lesson in chosen],
                [hierarchy.with_ancestors(photo.keywords) for photo in photos],
            )
        )
        judged = typed.any(axis=1, keepdims=True) & (typed | ~given)
        return cls(photos, zero_shot_odds, Readings(*readings), given, judged)
