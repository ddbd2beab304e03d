"""Groups of near-identical photos, from what is stored of them. Nothing is written or deleted."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from dcmrm.arrays import Floats, Ints
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.profile import Profile
from pictag.admin.neighbours import close_pairs, leaves
from pictag.collection import Collection
from pictag.extractors.sketch import CELLS, are_graphics, details, layouts
from pictag.photo import StoredFile, StoredPhoto
from pictag.store.outlines import Outline, outlines
from pictag.store.vector_cache import VectorCache

# On 42 everyday photos, the details of a smaller, brighter or recompressed copy agreed by 0.98 or more, and those
# of different photos and pages by 0.52 at most. The layouts of a 5 to 10% crop agreed by 0.69 or more.
_SAME_DETAILS, _SAME_LAYOUT = 0.7, 0.68
# A video that was converted keeps its length to within a few frames.
_SAME_SECONDS = 0.3


@dataclass(frozen=True)
class Duplicate:
    """One file of a group."""

    path: str
    width: int
    height: int
    bytes: int | None
    """None if the file cannot be reached now."""
    is_exact: bool
    """Whether it is a copy of the group's first file. That one's is False."""
    id: str
    """The photo's."""


@dataclass(frozen=True)
class _File:
    rank: tuple[object, ...]
    """The least is the best."""
    path: str
    size: tuple[int, int]
    bytes: int | None


def duplicates(collection: Collection) -> list[tuple[Duplicate, ...]]:
    """Each group has its best file first, and every other is near-identical to that one. Large groups come first."""
    store, progress = collection.store, collection.progress
    store.reload()
    cached = VectorCache.of(store, collection.home, progress).current()
    with progress.task("Comparing photos"):
        known = [own for own in outlines(store) if own.id in cached.rows]
        rows = np.array([cached.rows[own.id] for own in known], np.int64)
        photos = Likeness(
            known, cached.vectors, rows, collection.open_encoder(store.settings.encoder).profile
        )
        graph = photos.graph()
    files: dict[int, list[_File]] = {}
    wanted = [
        row for row, own in enumerate(known) if own.paths > 1 or graph.indptr[row] < graph.indptr[row + 1]
    ]
    with progress.task("Ranking", len(wanted), "photos") as advance:
        for page in batches(wanted, PAGE_SIZE):
            found = store.photos.get(known[row].id for row in page)
            files |= {row: _files(found[known[row].id].photo) for row in page if known[row].id in found}
            advance(len(page))
    order = sorted((row for row in files if files[row]), key=lambda row: files[row][0].rank)
    groups = [
        tuple(
            Duplicate(file.path, *file.size, file.bytes, row == members[0] and number > 0, known[row].id)
            for row in members
            for number, file in enumerate(files[row])
        )
        for members in photos.groups(graph, order)
    ]
    return sorted((own for own in groups if len(own) > 1), key=lambda own: (-len(own), own[0].path))


class Likeness:
    """Compares photos, which are known by their place in `known`. `rows` has each one's row of `vectors`."""

    def __init__(self, known: Sequence[Outline], vectors: Floats, rows: Ints, profile: Profile) -> None:
        self._vectors, self._rows, self._profile = vectors, rows, profile
        packed = b"".join(own.sketch or bytes(CELLS**2) for own in known)
        self._sketches = np.frombuffer(packed, np.uint8).reshape(-1, CELLS**2)
        self._is_sketched = np.array([bool(own.sketch) for own in known], bool)
        # A RAW file is no spare copy of its JPEG, so a shot is compared by its still alone.
        self._is_listed = np.array([own.is_listed for own in known], bool)
        # A still's is far from any video's.
        self._seconds = np.array([-1 if own.duration is None else own.duration for own in known], np.float32)

    def closeness(self, these: Ints, those: Ints) -> Floats:
        """The cosines (n, m) of the pairs that are near-identical, and zero for the others."""
        cosines = self._unit(these) @ self._unit(those).T
        with_layout, alone = self._profile.duplicate_cosines
        ours, theirs = self._sketches[these], self._sketches[those]
        by_sketch = (details(ours) @ details(theirs).T >= _SAME_DETAILS) & (
            cosines >= self._profile.edit_cosines[0]
        )
        is_retake = (layouts(ours) @ layouts(theirs).T >= _SAME_LAYOUT) & (cosines >= with_layout)
        # All the pages of a document are alike in both.
        by_sketch |= is_retake & ~(are_graphics(ours)[:, None] & are_graphics(theirs))
        by_vector = cosines >= np.where(self._seconds[these, None] < 0, alone, with_layout)
        is_close = np.where(self._is_sketched[these, None] & self._is_sketched[those], by_sketch, by_vector)
        is_close &= np.abs(self._seconds[these, None] - self._seconds[those]) <= _SAME_SECONDS
        is_close &= self._is_listed[these, None] & self._is_listed[those]
        return np.asarray(cosines * is_close, np.float32)

    def graph(self) -> csr_array:
        """Links near-identical photos. Retakes are close in their vectors, and copies closer in their sketches."""
        count = len(self._rows)
        forests = (
            leaves(self._unit, np.arange(count), trees=12),
            leaves(lambda rows: layouts(self._sketches[rows]), np.flatnonzero(self._is_sketched), trees=3),
        )
        # The products are small, so more threads would only wait for each other.
        with threadpool_limits(1):
            found = [close_pairs(own, self.closeness(own, own)) for forest in forests for own in forest]
        pairs = np.concatenate(found)
        ends = np.concatenate([pairs, pairs[:, ::-1]]).T
        return csr_array((np.ones(2 * len(pairs), bool), (ends[0], ends[1])), shape=(count, count))

    def groups(self, graph: csr_array, order: Sequence[int]) -> Iterator[list[int]]:
        """Each photo in `order` takes the free ones that are like itself, so that a slow pan is not one group."""
        places = {row: place for place, row in enumerate(order)}
        free = set(order)
        for first in order:
            if first not in free:
                continue
            members, reached, tried = [], [first], {first}
            while reached:
                members += reached
                linked = {
                    own for row in reached for own in graph.indices[graph.indptr[row] : graph.indptr[row + 1]]
                }
                new = np.array(sorted((linked & free) - tried), np.int64)
                tried.update(new.tolist())
                reached = new[self.closeness(np.array([first]), new)[0] > 0].tolist() if len(new) else []
            free.difference_update(members)
            yield sorted(members, key=places.__getitem__)

    def _unit(self, rows: Ints) -> Floats:
        vectors = self._vectors[self._rows[rows]]
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))


def _files(photo: StoredPhoto) -> list[_File]:
    """The best first. A link is no copy: to delete what it leads to would lose the photo."""
    distinct: dict[object, _File] = {}
    for file in sorted(photo.present_files, key=lambda own: (os.path.islink(own.path), own.path)):
        identity, size = object(), None
        with suppress(OSError):
            size = os.stat(file.path).st_size
            identity = os.path.realpath(file.path)
        distinct.setdefault(
            identity, _File(_rank(photo, file, size), file.path, (photo.width, photo.height), size)
        )
    return sorted(distinct.values(), key=lambda own: own.rank)


def _rank(photo: StoredPhoto, file: StoredFile, size: int | None) -> tuple[object, ...]:
    """Messengers and exports strip the camera's metadata, and a copy's name is longer than the original's."""
    return (
        size is None,
        -(file.rating or 0),
        -photo.width * photo.height,
        not file.camera,
        -len(photo.keywords(file)),
        -(size or 0),
        len(os.path.basename(file.path)),
        file.path,
    )
