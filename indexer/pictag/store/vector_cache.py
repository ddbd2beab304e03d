"""The photos' vectors and regions on the local disk, for engines that cannot search them.

Its files only grow, but for `marks.npy`. That is replaced at once, and says how many of their rows count and which
of those are present photos. So a reader needs no lock, and a writer that dies leaves nothing half done.
"""

import hashlib
import os
import shutil
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from dcmrm.arrays import Floats, Ints
from dcmrm.engine.client import Json
from dcmrm.engine.documents import Documents, batches
from dcmrm.errors import FileError
from dcmrm.progress import SILENT, Progress
from dcmrm.regions import Regions
from pictag.store.photo_source import VIEWS, views_of
from pictag.store.photos import PRESENT
from pictag.store.schema import IndexSettings
from pictag.store.store import Store

ID = np.dtype("S64")
# Where a photo's regions lie in their file.
_SPAN = np.dtype([("start", "<i8"), ("end", "<i8"), ("are_frames", "?")])
_GONE = -1
# Enough for what an indexer writes between two searches. After more changes all ids are listed.
_RECENT = 1_000
_PAGE = 2_000
_UNUSED_SECONDS = 30 * 24 * 3600
_BARE: Json = {"stored_fields": "_none_", "docvalue_fields": ["id", "evidence", "missing"]}
_SUMS: Json = {"present": {"filter": PRESENT, "aggs": {"sum": {"sum": {"field": "evidence"}}}}}


@dataclass(frozen=True, eq=False)
class Vectors:
    """The cache at one moment."""

    ids: NDArray[np.bytes_]
    vectors: Floats
    marks: Ints
    """A present photo's `evidence`, a hash that includes its id. Negative for any other."""
    spans: NDArray[np.void]
    packed: NDArray[np.uint8]

    def regions(self, row: int) -> Regions:
        start, end, are_frames = self.spans[row].tolist()
        return Regions(self.packed[start:end].tobytes(), are_frames)

    @cached_property
    def sums(self) -> tuple[int, int]:
        """Equal to the engine's count and sum just when both have the same photos."""
        present = self.marks[self.marks != _GONE]
        return len(present), int(present.sum())

    @cached_property
    def rows(self) -> dict[str, int]:
        return {identifier.decode(): row for row, identifier in enumerate(self.ids.tolist())}


def cache_folder(home: Path, uuid: str, recipe: str) -> Path:
    """No two indices have the same uuid, on one engine or on two."""
    return home / "vectors" / hashlib.sha256(f"{uuid} {recipe}".encode()).hexdigest()[:24]


class VectorCache:
    """The cache of one index. Threads and processes may share it."""

    def __init__(
        self, folder: Path, documents: Documents, settings: IndexSettings, progress: Progress
    ) -> None:
        self.folder = folder
        self._documents = documents
        self._dimensions = settings.dimensions
        self._encoded: Json = {"term": {"recipe": settings.recipe}}
        self._progress = progress
        self._lock = threading.Lock()
        self._known: Vectors | None = None

    @classmethod
    def of(cls, store: Store, home: Path, progress: Progress) -> "VectorCache":
        folder = cache_folder(home, store.index.uuid, store.settings.recipe)
        return cls(folder, store.photos.documents, store.settings, progress)

    def current(self) -> Vectors:
        """The vectors of the photos that a search sees now. Costs one small request if nothing has changed."""
        sums = _sums(self._documents.search({"query": self._encoded, "size": 0, "aggs": _SUMS}))
        known = self._known
        if known and known.sums == sums:
            return known
        from filelock import FileLock  # Slow to import, and a search for a word needs no vectors.

        try:
            with self._lock:
                known = self._read()
                if known.sums != sums:
                    self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
                    with FileLock(self.folder / "lock"):
                        known = self._updated(self._read())
                    _remove_unused(self.folder.parent)
                with suppress(OSError):
                    os.utime(self.folder)
                self._known = known
                return known
        except OSError as error:
            raise FileError(
                f"The cache of vectors in {self.folder} cannot be written: {error.strerror or error}. "
                "Make room on its disk, or set PICTAG_HOME to another folder."
            ) from error

    def _read(self) -> Vectors:
        """What is missing or cut short is an empty cache."""

        def mapped(name: str, kind: DTypeLike, *shape: int) -> NDArray[Any]:
            return (
                np.asarray(np.memmap(self.folder / name, kind, "r", shape=shape))
                if shape[0]
                else np.zeros(shape, kind)
            )

        def read(marks: Ints) -> Vectors:
            ids, spans = mapped("ids", ID, len(marks)), mapped("spans", _SPAN, len(marks))
            vectors = mapped("vectors", "<f4", len(marks), self._dimensions)
            return Vectors(
                ids, vectors, marks, spans, mapped("regions", np.uint8, int(spans["end"][-1:].sum()))
            )

        with suppress(OSError, ValueError, EOFError):
            return read(np.load(self.folder / "marks.npy"))
        return read(np.zeros(0, np.int64))

    def _updated(self, known: Vectors) -> Vectors:
        recent = {"query": self._encoded, "size": _RECENT, "sort": [{"_seq_no": "desc"}], "aggs": _SUMS}
        answer = self._documents.search(recent | _BARE)
        known = self._saved(known, known.marks, answer["hits"]["hits"])
        if known.sums != _sums(answer):
            everything = self._documents.hits({"query": self._encoded} | _BARE, 5 * _PAGE)
            known = self._saved(known, np.full_like(known.marks, _GONE), everything)
        return known

    def _saved(self, known: Vectors, marks: Ints, hits: Iterable[Json]) -> Vectors:
        """Apply the hits to the marks, and fetch the vectors that are new."""
        marks, new = marks.copy(), {}
        for fields in (hit["fields"] for hit in hits):
            identifier, mark = fields["id"][0], _GONE if fields["missing"][0] else fields["evidence"][0]
            if (row := known.rows.get(identifier)) is not None:
                marks[row] = mark
            elif mark != _GONE:
                new[identifier] = mark
        added = self._append(known, list(new)) if new else []
        with open(self.folder / "marks.new", "wb") as file:
            np.save(file, np.concatenate([marks, np.array([new[own] for own in added], np.int64)]))
        _replace(file.name, self.folder / "marks.npy")
        return self._read()

    def _append(self, known: Vectors, wanted: Sequence[str]) -> list[str]:
        """Write after the known rows, over whatever a writer that died has left there."""
        added: list[str] = []
        arrays = {"ids": known.ids, "vectors": known.vectors, "spans": known.spans, "regions": known.packed}
        progress = self._progress if len(wanted) > _PAGE else SILENT
        with ExitStack() as stack, progress.task("Caching vectors", len(wanted), "photos") as advance:
            files = {}
            for name, array in arrays.items():
                (self.folder / name).touch()
                files[name] = stack.enter_context(open(self.folder / name, "r+b"))
                files[name].seek(array.nbytes)
            for page in batches(wanted, _PAGE):
                query = {"bool": {"filter": [self._encoded, {"terms": {"id": page}}]}}
                for hit in self._documents.search({"query": query, "size": _PAGE, "_source": VIEWS})["hits"][
                    "hits"
                ]:
                    (vector, regions), start = views_of(hit["_source"]), files["regions"].tell()
                    span = (start, start + files["regions"].write(regions.packed), regions.are_frames)
                    files["spans"].write(np.array(span, _SPAN).tobytes())
                    files["vectors"].write(vector.astype("<f4").tobytes())
                    files["ids"].write(np.array(hit["_id"], ID).tobytes())
                    added.append(hit["_id"])
                advance(len(page))
            for file in files.values():
                file.flush()
                os.fsync(file.fileno())
        return added


@retry(
    retry=retry_if_exception_type(PermissionError),
    wait=wait_fixed(0.05),
    stop=stop_after_delay(2),
    reraise=True,
)
def _replace(new: str, old: Path) -> None:
    """Windows refuses while another process reads the file."""
    os.replace(new, old)


def _sums(answer: Json) -> tuple[int, int]:
    present = answer["aggregations"]["present"]
    return present["doc_count"], int(present["sum"]["value"])


def _remove_unused(caches: Path) -> None:
    """An index can be dropped or rebuilt from another machine, so age is the only sign."""
    with suppress(OSError):
        for folder in caches.iterdir():
            if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
