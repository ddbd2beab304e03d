"""A learnt model, and how it is stored: nested records of arrays as one `.npz`, which holds no code."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any, get_origin, get_type_hints
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from dcmrm.arrays import Bools, Floats, Ints
from dcmrm.errors import ModelError
from dcmrm.model.evidence import Photo, batches
from dcmrm.model.relations import Relation
from dcmrm.model.scoring import Scorer
from dcmrm.model.selection import Selection

FORMAT = 5
"""Goes up whenever a stored field changes its name or its meaning."""

# 0 and 1 are kept for what the owner said.
_LEAST, _MOST = 1e-30, 0.9999


class UnreadableModel(ModelError):
    """A stored model is damaged, or of another format. Learning again replaces it."""


@dataclass(frozen=True)
class Accuracy:
    """How a taught word did on photos whose keywords were held out."""

    examples: int
    average_precision: float


@dataclass(frozen=True, eq=False)
class Memory:
    """The n lessons behind a model, so that one can be replaced without reading the others again."""

    ids: NDArray[np.bytes_]
    places: Ints
    """The landmark at which each is counted."""
    is_corrected: Bools
    keywords: csr_array
    """(n, V), as are the rest."""
    rejections: csr_array
    captioned: csr_array
    given: csr_array
    regions: NDArray[np.uint8]
    """The packed regions of the names' exemplars, one after another."""
    region_starts: Ints
    are_frames: Bools


@dataclass(frozen=True, eq=False)
class Model:
    """Scores every word of a vocabulary for any photo. A photo's result does not depend on its batch."""

    scorer: Scorer
    selection: Selection
    average_precision: Floats
    """Of each taught word on held-out keywords, or NaN."""
    memory: Memory

    @property
    def size(self) -> int:
        """V, the number of words."""
        return len(self.selection.frequency)

    @cached_property
    def accuracy(self) -> Mapping[int, Accuracy]:
        """For the words with at least two exemplars, one to hold out and one to find it by."""
        exemplars = self.scorer.exemplars
        return {
            int(row): Accuracy(int(count), float(precision))
            for row, count, precision in zip(
                exemplars.rows, exemplars.counts, self.average_precision, strict=True
            )
            if not np.isnan(precision)
        }

    def probabilities(self, photos: Sequence[Photo]) -> Floats:
        """(n, V). A photo's keywords and their ancestors get 1, and its rejections and their kinds 0."""
        size, hierarchy = self.size, self.scorer.hierarchy
        parts = [self.scorer.score(batch).popitem()[1] for batch in batches(photos, size)]
        result: Floats = np.clip(np.concatenate([np.zeros((0, size), np.float32), *parts]), _LEAST, _MOST)
        for scores, photo in zip(result, photos, strict=True):
            if photo.keywords or photo.rejections:
                scores[list(hierarchy.with_ancestors({*photo.keywords} - {*photo.rejections}))] = 1
                scores[list(hierarchy.ruled_out(photo))] = 0
        return result

    def choose(self, probabilities: Floats, top: int | None = None) -> list[int]:
        """One photo's tags from its probabilities (V,), best first: `top` of them, or those it deserves."""
        if top:
            return self.selection.best(probabilities, top, self.scorer.hierarchy)
        return self.selection.deserved(probabilities, self.scorer.zero_shot, self.scorer.hierarchy)[0]

    def tag(self, photos: Sequence[Photo], top: int | None = None) -> list[list[tuple[int, float]]]:
        """Each photo's tags as (row, score), best first. A score is above zero, as ranking needs."""
        return [
            [(row, max(round(float(scores[row]), 4), 1e-4)) for row in self.choose(scores, top)]
            for batch in batches(photos, self.size)
            for scores in self.probabilities(batch)
        ]

    def best_part(self, photo: Photo, row: int) -> int | None:
        """The place of the region or frame that shows a word, or a kind of it, best.

        None if the photo has none, or if the word is known only from whole photos.
        """
        zero_shot, kinds = self.scorer.zero_shot, sorted(self.scorer.hierarchy.with_descendants([row]))
        log_odds, places = self.scorer.exemplars.subjects.read([photo], np.array([row]))
        if not np.isnan(log_odds.item()):
            return int(places.item())
        return (
            zero_shot.best_part(photo, kinds)
            if photo.regions.packed and zero_shot.known[kinds].any()
            else None
        )

    def related(self, row: int, limit: int = 10) -> list[Relation]:
        """The words closest to this one, strongest first."""
        return self.scorer.relations.of_word(row)[:limit]

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, format=FORMAT, **dict(_flatten(self, "")))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        try:
            with np.load(io.BytesIO(data)) as arrays:
                if arrays.get("format") != FORMAT:
                    raise UnreadableModel("The model was stored by another version. Learn it again.")
                model: Model = _restore(cls, arrays, "")
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise UnreadableModel("The stored model is damaged. Learn it again.") from error
        return model


def _flatten(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if is_dataclass(value):
        for field in fields(value):
            yield from _flatten(getattr(value, field.name), f"{name}.{field.name}")
    elif isinstance(value, csr_array):
        yield from (
            (f"{name}.{part}", getattr(value, part)) for part in ("data", "indices", "indptr", "shape")
        )
    else:
        yield name, value


def _restore(kind: Any, arrays: Mapping[str, Any], name: str) -> Any:
    if kind is csr_array:
        parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
        return csr_array(parts, shape=arrays[f"{name}.shape"])
    if get_origin(kind) is tuple:
        return tuple(arrays[name].tolist())
    if name in arrays:
        return value.item() if (value := arrays[name]).ndim == 0 else value
    return kind(
        **{key: _restore(hint, arrays, f"{name}.{key}") for key, hint in get_type_hints(kind).items()}
    )
