"""What a running gallery keeps between requests."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Request

from dcmrm.errors import DcmrmError, StateError
from dcmrm.progress import Advance, Progress
from pictag.admin.duplicates import Duplicate
from pictag.collection import Collection
from pictag.people.listing import FaceRecord
from pictag.people.roster import Who
from pictag.photo import StoredPhoto
from pictag.retrieval.searcher import Searcher
from pictag.review.teacher import Teacher, unknown_photo
from pictag.store.revision import read_revision
from pictag.web.downloads import Downloads
from pictag.web.scan import Scanner
from pictag.web.shown_groups import ShownGroups
from pictag.web.thumbnails import Thumbnails

_T = TypeVar("_T")


class _Cancellable(Progress):
    """Passes reports on, and once cancelled ends each job at its next one."""

    def __init__(self, shown: Progress) -> None:
        self._shown, self.is_cancelled = shown, False

    def note(self, message: str) -> None:
        self._shown.note(message)

    @contextmanager
    def task(self, title: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        def checked(amount: int) -> None:
            if self.is_cancelled:
                raise StateError("The gallery is stopping. Start it again with `pictag serve`.")
            advance(amount)

        with self._shown.task(title, total, unit) as advance:
            checked(0)
            yield checked


class LastAnswer(Generic[_T]):
    """Keeps what is slow to work out between requests, as for the pages of a list, until the index changes."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._lock = threading.Lock()
        self._kept: tuple[object, _T] | None = None

    def get(self, make: Callable[..., _T], *arguments: object) -> _T:
        """What `make(collection, *arguments)` gives."""
        with self._lock:
            key = read_revision(self._collection.store), make, arguments
            if self._kept is None or self._kept[0] != key:
                self._kept = key, make(self._collection, *arguments)
            return self._kept[1]


class Gallery:
    """Making one starts the local node if that is the engine. The index need not exist yet."""

    def __init__(self, collection: Collection) -> None:
        self._progress = _Cancellable(collection.progress)
        self.collection = collection.reporting_to(self._progress)
        # Somebody is waiting for every answer, and would rather hear that the engine is down.
        self.collection.engine = collection.engine.failing_fast()
        self.searcher = Searcher(self.collection)
        self.teacher = Teacher(self.collection)
        self.thumbnails = Thumbnails(collection.home)
        # A screenful of pictures must not take every thread and core from the searches.
        self.decoders = asyncio.Semaphore(max(2, min(os.cpu_count() or 1, 8)))
        # A picture at full resolution can take a gigabyte.
        self.full_decoder = asyncio.Semaphore(1)
        self.scanner = Scanner(self.collection)
        self.downloads = Downloads()
        self.groups = ShownGroups(self.collection)
        self.duplicates = LastAnswer[list[tuple[Duplicate, ...]]](self.collection)
        self.folders = LastAnswer[list[str]](self.collection)
        self.faces = LastAnswer[list[FaceRecord]](self.collection)

    def warm_up(self) -> None:
        """Load what the first search and the first correction would wait for."""
        # The request that needs any of it meets the same cause, and shows it.
        with suppress(DcmrmError):
            # A download cannot always be cut off, so it is left to the request that needs the model.
            if self.collection.encoder.is_downloaded:
                self.searcher.warm_up()
                self.teacher.learner.stored_tagging()
        self.thumbnails.trim()

    def close(self) -> None:
        """Let the learning of corrections finish, and end all other work."""
        self.scanner.close()
        self.teacher.close()
        self._progress.is_cancelled = True

    @contextmanager
    def changing_people(self, people: Sequence[Who] = ()) -> Iterator[None]:
        """Around a change to people who are still as they were shown. The next search knows of it."""
        with self.searcher.views.changing(), self.groups.unchanged(people):
            yield

    def photo(self, identifier: str) -> StoredPhoto:
        found = self.collection.store.photos.get([identifier]).get(identifier)
        if not (found and found.photo.current_files):
            raise unknown_photo()
        return found.photo

    def shots(self, photos: Sequence[StoredPhoto]) -> dict[str, StoredPhoto]:
        """These photos and the others of their shots, by id."""
        known = {photo.id: photo for photo in photos}
        others = {own for photo in photos if photo.shot for own in photo.shot.ids} - known.keys()
        return known | {id: own.photo for id, own in self.collection.store.photos.get(others).items()}


async def _gallery(request: Request) -> Gallery:
    """FastAPI would give a plain function a thread of its own."""
    gallery: Gallery = request.app.state.gallery
    return gallery


Served = Annotated[Gallery, Depends(_gallery)]
