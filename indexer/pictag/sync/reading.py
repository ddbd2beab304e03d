"""Reading files and running the extractors, on every core, with no picture encoded twice."""

import threading
from collections import OrderedDict, deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from pictag.extractors.extractor import Extractors
from pictag.machine import cores
from pictag.media.files import Failure
from pictag.media.metadata import Metadata
from pictag.media.names import name_words
from pictag.media.read import NotAPhoto, OpenPhoto, UnreadablePhoto, read_photo
from pictag.photo import StoredFile, StoredPhoto
from pictag.store.photos import Photos
from pictag.sync.survey import Task, stamp_of

# Only paths and finished vectors wait here, never pictures. It keeps the cores busy while a batch is written.
_QUEUED_FILES = 128
# More than are queued and unwritten at any time, so that a copy finds its original here or in the index.
_REMEMBERED_PHOTOS = 1_024


@dataclass(frozen=True)
class Reading:
    """What a file holds."""

    photo: StoredPhoto
    """Without files or corrections."""
    file: StoredFile
    metadata: Metadata
    holders: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    former: tuple[str, str] | None = None


class Reader:
    """Takes from the stored photos whatever they have of a file already."""

    def __init__(self, stored: Photos | None, extractors: Extractors) -> None:
        self._stored = stored
        self._extractors = extractors
        self._recent: OrderedDict[str, Future[StoredPhoto]] = OrderedDict()
        self._lock = threading.Lock()
        # While the index holds nothing else, a digest that this run has not met needs no request.
        self._met: set[int] | None = set() if stored is None or not stored.count() else None

    def read_all(
        self, tasks: Iterable[Task], workers: int | None
    ) -> Generator[Reading | Failure | None, None, None]:
        """A result for each task, in order. None stands for a file that is no photo."""
        pool = ThreadPoolExecutor(workers or cores(), "reader")
        queue: deque[Future[Reading | Failure | None]] = deque()
        try:
            for task in tasks:
                queue.append(pool.submit(self._read, task))
                if len(queue) >= _QUEUED_FILES:
                    yield queue.popleft().result()
            while queue:
                yield queue.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _read(self, task: Task) -> Reading | Failure | None:
        path = task.file.path
        try:
            opened = read_photo(task.file)
            photo = self._photo_once(opened, task.holders + (task.former or ())[:1])
        except NotAPhoto:
            return None
        except UnreadablePhoto as error:
            return Failure(path, str(error))
        metadata = opened.metadata
        file = StoredFile(
            path,
            stamp_of(task.file),
            taken=metadata.taken,
            location=metadata.location,
            camera=metadata.camera,
            title=metadata.title,
            caption=metadata.caption,
            rating=metadata.rating,
            keywords=metadata.keywords,
            names=name_words(path),
            context=metadata.context,
            extractions=self._extractors.of_file(metadata),
            regions=metadata.regions,
        )
        return Reading(photo, file, metadata, task.holders, opened.warnings, task.former)

    def _photo_once(self, opened: OpenPhoto, holders: tuple[str, ...]) -> StoredPhoto:
        """Of two copies that are read at once, the second waits for the first."""
        own: Future[StoredPhoto] = Future()
        short = int(opened.digest[:15], 16)
        with self._lock:
            result = self._recent.setdefault(opened.digest, own)
            self._recent.move_to_end(opened.digest)
            if len(self._recent) > _REMEMBERED_PHOTOS:
                self._recent.popitem(last=False)
            may_be_stored = self._met is None or short in self._met
            if self._met is not None:
                self._met.add(short)
        if result is own:
            try:
                own.set_result(self._photo(opened, (opened.digest, *holders) if may_be_stored else ()))
            except BaseException as error:
                own.set_exception(error)
        return result.result()

    def _photo(self, opened: OpenPhoto, candidates: tuple[str, ...]) -> StoredPhoto:
        known = [own.photo for own in self._stored.get(candidates).values()] if self._stored else []
        picture = picture_of(opened)
        same = next((own for own in known if own.id == opened.digest or own.picture == picture), None)
        # A change of the orientation tag alone turns the very same pixels.
        turned = None if same else next((own.id for own in known if own.picture[:-1] == picture[:-1]), None)
        extractions = self._extractors.of_photo(opened, same.extractions if same else {})
        return StoredPhoto(
            opened.digest, picture, opened.width, opened.height, extractions, predecessor=turned
        )


def picture_of(opened: OpenPhoto) -> str:
    """What `StoredPhoto.picture` holds."""
    return f"{opened.pixel_digest()}-{opened.orientation}"
