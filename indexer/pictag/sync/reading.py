"""From files to vectors, on every core, with no picture encoded twice."""

import hashlib
import threading
from collections import OrderedDict, deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from PIL.Image import Image, Transpose

from dcmrm.arrays import pack_vector
from pictag.encoders.protocol import Encoder
from pictag.machine import cores
from pictag.media.files import Failure, PhotoFile
from pictag.media.names import name_words
from pictag.media.read import NotAPhoto, OpenPhoto, UnreadablePhoto, read_photo
from pictag.photo import StoredFile, StoredPhoto
from pictag.store.photos import Photos

# Only paths and finished vectors wait here, never pictures. It keeps the cores busy while a batch is written.
_QUEUED_FILES = 128
# More than are queued and unwritten at any time, so that a copy finds its original here or in the index.
_REMEMBERED_PHOTOS = 1_024


@dataclass(frozen=True)
class Task:
    """A file to read."""

    file: PhotoFile
    holders: tuple[str, ...]
    """The ids of the photos that the index has at this path."""


@dataclass(frozen=True)
class Reading:
    """What a file holds."""

    photo: StoredPhoto
    """Without files or corrections."""
    file: StoredFile
    sources: frozenset[str]
    """The origins of keywords that could be read."""
    holders: tuple[str, ...]
    warnings: tuple[str, ...] = ()


class Reader:
    """In a dry run it only identifies the files."""

    def __init__(self, stored: Photos | None, encoder: Encoder, *, dry_run: bool = False) -> None:
        self._stored = stored
        self._encoder = encoder
        self._recipe = encoder.recipe
        self._dry_run = dry_run
        self._recent: OrderedDict[str, Future[StoredPhoto]] = OrderedDict()
        self._lock = threading.Lock()
        self._loading = threading.Lock()
        # While the index holds nothing else, a digest that this run has not met needs no request.
        self._met: set[int] | None = set() if stored is None or not stored.documents.count() else None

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
            pool.shutdown(wait=False, cancel_futures=True)

    def _read(self, task: Task) -> Reading | Failure | None:
        path = task.file.path
        try:
            opened = read_photo(task.file)
            photo = self._photo_once(opened, task.holders)
        except NotAPhoto:
            return None
        except UnreadablePhoto as error:
            return Failure(path, str(error))
        metadata = opened.metadata
        file = StoredFile(
            path,
            task.file.stamp,
            taken=metadata.taken,
            location=metadata.location,
            camera=metadata.camera,
            title=metadata.title,
            caption=metadata.caption,
            rating=metadata.rating,
            keywords=metadata.keywords,
            names=name_words(path),
            context=metadata.context,
        )
        return Reading(photo, file, metadata.sources, task.holders, opened.warnings)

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
        found = self._stored.get(candidates).values() if self._stored else ()
        known = [own.photo for own in found if own.photo.recipe == self._recipe]
        new = partial(
            StoredPhoto, opened.digest, width=opened.width, height=opened.height, recipe=self._recipe
        )
        if same := next((photo for photo in known if photo.id == opened.digest), None):
            return new(same.picture, packed_vector=same.packed_vector)
        picture = opened.picture(self._encoder.side, quick=self._encoder.quick)
        digest = picture_digest(picture)
        if twin := next((photo for photo in known if photo.picture == digest), None):
            return new(digest, packed_vector=twin.packed_vector)
        # A change of the orientation tag alone turns the very same pixels.
        turns = {picture_digest(picture.transpose(turn)) for turn in Transpose if known}
        turned = next((photo.id for photo in known if photo.picture in turns), None)
        return new(digest, packed_vector=self._encode(picture), predecessor=turned)

    def _encode(self, picture: Image) -> bytes:
        if self._dry_run:
            return b""
        with self._loading:
            self._encoder.load()
        return pack_vector(self._encoder.encode_picture(picture))


def picture_digest(picture: Image) -> str:
    """What `StoredPhoto.picture` holds. It depends on the size that the encoder asks for."""
    return hashlib.sha256(picture.tobytes()).hexdigest()[:32]
