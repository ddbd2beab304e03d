"""The stored photos."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import orjson

from dcmrm.engine.bulk import Action, Written
from dcmrm.engine.client import Json
from dcmrm.engine.counts import count_terms
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE, Document, Documents, batches
from dcmrm.engine.scroll import WHOLE, Share, scan_share
from dcmrm.errors import EngineError
from pictag.photo import FileState, StoredPhoto
from pictag.store.mirror import Copy
from pictag.store.photo_source import from_source, photo_texts, real_path, stored_path, to_source

if TYPE_CHECKING:
    from pictag.store.store import Store

PRESENT: Json = {"term": {"missing": False}}
"""Filters out the photos whose files are all missing, which no search may return."""

LISTED: Json = {"term": {"listed": True}}
"""The present photos, with one for each shot."""

TEACHING: Json = {"term": {"teaches": True}}
"""The photos with a keyword, a rejection, a title or a caption."""

Edit = Callable[[list[StoredPhoto]], Sequence[StoredPhoto]]

_STAMPS_PAGE_SIZE = 5_000


@dataclass(frozen=True)
class Found:
    """A photo as it was read, with the version that a write in its place has to name."""

    photo: StoredPhoto
    version: Mapping[str, int]


class Stamp(NamedTuple):
    """What a rescan needs to know of one stored file."""

    id: str
    stamp: str
    state: FileState
    versions: Mapping[str, str]
    """Of the extractors that have run, by their names."""


class Photos:
    """Every write names the version that it replaces, so no command can overwrite another's work."""

    def __init__(self, store: "Store", writes: Documents) -> None:
        """`writes` reaches only the index that the store's present settings are for."""
        self._store, self._writes, self._uuid = store, writes, store.index.uuid
        self.documents = store.documents("photos")
        self._analyzer, self._dialect, self._recipe = store.analyzer, store.dialect, store.settings.recipe

    @property
    def usable(self) -> Json:
        """The query for the photos that the model learns from and tags. Missing ones are among them."""
        return {"bool": {"filter": [{"exists": {"field": "path"}}, {"term": {"recipe": self._recipe}}]}}

    @property
    def to_encode(self) -> Json:
        """The query for the photos that still have an earlier encoder's vector."""
        return {
            "bool": {"filter": {"exists": {"field": "path"}}, "must_not": {"term": {"recipe": self._recipe}}}
        }

    def get(self, ids: Iterable[str]) -> dict[str, Found]:
        """Those of the photos that exist."""
        return {identifier: _found(document) for identifier, document in self.documents.get(ids).items()}

    def count(self, query: Json = EVERYTHING) -> int:
        return self.documents.count(query)

    def scan(self, query: Json = EVERYTHING, page_size: int = PAGE_SIZE) -> Iterator[Found]:
        """Every matching photo, in the order of the ids, which is as good as random."""
        return map(_found, self.documents.scan(query, page_size))

    def labelled_by(self, path: str) -> Iterator[Found]:
        """The photos that have a word from this labels file."""
        return self.scan({"term": {"labels_files": stored_path(path)}})

    def corrected_twins(self, pictures: Sequence[str]) -> list[str]:
        """The ids of some photos that show one of these pictures and have a correction."""
        query = {"bool": {"filter": [{"terms": {"picture": pictures}}, {"term": {"corrected": True}}]}}
        body = {"query": query, "_source": False, "size": PAGE_SIZE, "sort": ["id"]}
        return [hit["_id"] for hit in self.documents.search(body)["hits"]["hits"]]

    def value_counts(self, field: str, query: Json = LISTED) -> dict[str, int]:
        """How many photos have each value of a keyword field."""
        return count_terms(self.documents, field, query)

    def confirmed_words(self) -> dict[str, int]:
        """On how many photos the owner has confirmed each word, as it was typed."""
        counts = self.value_counts("verdicts", {"bool": {"filter": [LISTED, {"term": {"corrected": True}}]}})
        return {verdict[1:]: count for verdict, count in counts.items() if verdict[0] == "+"}

    def at(self, paths: Iterable[str]) -> dict[str, StoredPhoto]:
        """The photo at each of the paths that the index has, present or missing."""
        photos: dict[str, StoredPhoto] = {}
        for page in batches(paths, PAGE_SIZE):
            wanted = set(page)
            for found in self.scan({"terms": {"path": [stored_path(path) for path in page]}}):
                photos |= {
                    file.path: found.photo for file in found.photo.current_files if file.path in wanted
                }
        return photos

    def stamps(self, roots: Sequence[str]) -> Iterator[tuple[str, Stamp]]:
        """The paths of all photos that have one under a root, and perhaps of others."""
        # A run that was killed leaves its last writes unseen.
        self.documents.refresh()
        # Shell patterns give thousands of roots, more than a query may have clauses.
        prefixes = {
            stored_path(os.path.commonpath(own)) for own in batches(sorted(roots), len(roots) // 100 + 1)
        }
        body = {
            "query": {
                "bool": {
                    "should": [
                        {"prefix": {field: prefix}}
                        for prefix in sorted(prefixes)
                        for field in ("path", "excluded")
                    ]
                }
            },
            "stored_fields": "_none_",
            "docvalue_fields": ["stamps"],
        }
        for hit in self.documents.hits(body, _STAMPS_PAGE_SIZE):
            for value in hit["fields"]["stamps"]:
                path, *rest = orjson.loads(value)
                yield real_path(path), Stamp(hit["sort"][0], *rest)

    def sources(self, photos: Sequence[StoredPhoto]) -> list[Json]:
        """The photos as this index's documents."""
        if not self._dialect.has_filters:
            # One request for the whole batch, whose answers the analyzer keeps.
            self._analyzer.tokens(
                [text for photo in photos for own in photo_texts(photo).values() for text in own]
            )
        nearest = self._recipe if self._dialect.nearest else None
        sources = [to_source(photo, nearest, self._analyzer) for photo in photos]
        for photo, source in zip(photos, sources, strict=True):
            if holds_work(photo):
                # Small enough for the engine to sum exactly, so that one request compares it with the mirror.
                work = [source[field] for field in ("id", "recipe", "files", "corrections")]
                source["work"] = int.from_bytes(hashlib.sha256(orjson.dumps(work)).digest()[:3])
        return sources

    def save(
        self, photos: Sequence[StoredPhoto], read: Mapping[str, Found], *, visible: bool = False
    ) -> Written:
        """Write those of the photos that differ from what was `read`. One that was not read has to be new.

        Searches see them at once if `visible`, and else at the end of `many_writes`.
        """
        changed = [photo for photo in photos if photo.id not in read or photo != read[photo.id].photo]
        actions = [
            Action("index", photo.id, source, read[photo.id].version)
            if photo.id in read
            else Action("create", photo.id, source)
            for photo, source in zip(changed, self.sources(changed), strict=True)
        ]
        # A retag changes nothing that the mirror is for.
        worked = {photo.id for photo in changed if _changes_work(photo, read.get(photo.id))}
        mirror = self._store.enrolled_mirror() if worked else None
        written = self._write(actions, visible)
        if mirror:
            worked -= written.conflicts | written.failures.keys()
            copies = (
                Copy(own.body or {}, self._uuid, own.options.get("if_seq_no", -1))
                for own in actions
                if own.id in worked
            )
            mirror.put("photos", copies)
            if mirror.has_failed:
                self._store.enrol()
        return written

    def copy(self, read: Sequence[Found]) -> None:
        """Write stored photos to the mirror alone."""
        if mirror := self._store.mirror:
            pairs = zip(self.sources([found.photo for found in read]), read, strict=True)
            mirror.put(
                "photos", (Copy(own, self._uuid, found.version["if_seq_no"] - 1) for own, found in pairs)
            )

    def delete(self, read: Iterable[Found]) -> Written:
        """Delete photos, unless they have changed since they were read."""
        if not (photos := {found.photo.id: found for found in read}):
            return Written()
        # The copies go first, or a kill would leave them to be brought back.
        self._store.forget_copies(list(photos))
        written = self._write(
            [Action("delete", key, None, own.version) for key, own in photos.items()], False
        )
        left = self.get(written.conflicts | written.failures.keys())
        self._store.keep_copies(list(left))
        self.copy([found for found in left.values() if holds_work(found.photo)])
        return written

    @contextmanager
    def many_writes(self) -> Iterator[None]:
        """Searches see all that was written in this block when it ends, also after Ctrl-C."""
        try:
            yield
        except KeyboardInterrupt:
            with suppress(EngineError):
                Documents(self.documents.engine.failing_fast(), self.documents.name).refresh()
            raise
        self.documents.refresh()

    def change(self, read: Iterable[Found], edit: Edit) -> dict[str, StoredPhoto]:
        """Apply `edit` to a batch, and again to each photo that another command changed meanwhile.

        Returns the photos as they were saved, which searches then see. One that has been deleted is left out.
        """
        pending = {found.photo.id: found for found in read}
        edited = edit([found.photo for found in pending.values()]) if pending else []
        return self._settle(edited, self.save(edited, pending, visible=True), edit)

    def change_all(
        self, query: Json, edit: Edit, share: Share = WHOLE
    ) -> Iterator[tuple[list[Found], dict[str, StoredPhoto]]]:
        """`change` for every matching photo. Yields each batch as it was read and as it was saved.

        The engine reads the next batch and writes the last while `edit` works, always in the caller's thread.
        """
        photos = self.scan(query) if share == WHOLE else map(_found, scan_share(self.documents, query, share))
        pages = batches(photos, PAGE_SIZE)
        writing: deque[tuple[list[Found], Sequence[StoredPhoto], Future[Written]]] = deque()
        with self.many_writes(), ThreadPoolExecutor(2) as pool:
            reading: Future[list[Found]] = pool.submit(next, pages, [])
            while (batch := reading.result()) or writing:
                if batch:
                    reading = pool.submit(next, pages, [])
                    edited = edit([found.photo for found in batch])
                    read = {found.photo.id: found for found in batch}
                    writing.append((batch, edited, pool.submit(self.save, edited, read)))
                if len(writing) > 1 or not batch:
                    before, after, written = writing.popleft()
                    yield before, self._settle(after, written.result(), edit)

    def _settle(self, edited: Sequence[StoredPhoto], written: Written, edit: Edit) -> dict[str, StoredPhoto]:
        saved: dict[str, StoredPhoto] = {}
        while True:
            written.raise_failures()
            saved |= {photo.id: photo for photo in edited if photo.id not in written.conflicts}
            if not written.conflicts:
                return saved
            photos = self._renew()
            pending = photos.get(written.conflicts)
            edited = edit([found.photo for found in pending.values()]) if pending else []
            written = photos.save(edited, pending, visible=True)

    def _renew(self) -> "Photos":
        """Follow a rebuild to the next index."""
        self._store.reload()
        return self._store.photos

    def _write(self, actions: Sequence[Action], visible: bool) -> Written:
        """After a rebuild every write is a conflict: its version, vector and analyzer are the old index's."""
        try:
            return self._writes.write(actions, refresh=visible)
        except EngineError as error:
            if error.kind != "index_not_found_exception":
                raise
        self._renew()
        return Written({action.id for action in actions})


def holds_work(photo: StoredPhoto) -> bool:
    """Keywords from files count too: the index keeps them when a sidecar is lost or a file is stripped."""
    in_files = any(file.keywords or file.regions for file in photo.files)
    return photo.is_corrected or bool(photo.sheet_rows or photo.face_labels or photo.is_passed) or in_files


def _changes_work(photo: StoredPhoto, before: Found | None) -> bool:
    if before is None:
        return holds_work(photo)
    old = before.photo
    return (holds_work(photo) or holds_work(old)) and replace(photo, annotation=old.annotation) != old


def _found(document: Document) -> Found:
    return Found(from_source(document.source), document.version)
