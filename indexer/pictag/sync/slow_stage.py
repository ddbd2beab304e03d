"""Running the slow extractors that an index has asked for, on photos that are tagged and searchable already.

A photo is due while it lacks the extractor's version. So a new photo, a new extractor and a run that was killed
are one case, and nothing is encoded.
"""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pkgutil import resolve_name

from threadpoolctl import threadpool_limits

from dcmrm.engine.documents import batches
from dcmrm.errors import DcmrmError, ModelError
from pictag.collection import Collection
from pictag.extractors import SLOW_EXTRACTORS
from pictag.extractors.extractor import SlowExtractor
from pictag.machine import cores
from pictag.media.files import Failure, PhotoFile, is_placeholder
from pictag.media.read import UnreadablePhoto, read_photo
from pictag.photo import Extraction, StoredPhoto
from pictag.store.backlog import Backlog
from pictag.sync.outcome import IndexReport
from pictag.sync.reading import picture_of
from pictag.sync.survey import Scope
from pictag.tagging.annotator import Tagging
from pictag.tagging.retag import stored_tagging, untaught_tagging

# Results are written this often. That is all that a `kill -9` can cost.
_BATCH_SECONDS = 5.0
# Only stored photos wait here, never pictures.
_QUEUED_PHOTOS = 64

_log = logging.getLogger(__name__)

Result = tuple[StoredPhoto, Extraction | Failure | None]


def run_slow_extractors(
    collection: Collection, scope: Scope, report: IndexReport, workers: int | None
) -> None:
    """One whose model cannot be had gives a warning. Its photos stay due, and the others go on."""
    for name in collection.store.settings.extractors:
        if name not in SLOW_EXTRACTORS:
            collection.progress.note(f"Warning: the index asks for --{name}, which this pictag lacks.")
            continue
        extractor = resolve_name(SLOW_EXTRACTORS[name])(
            collection.encoder,
            collection.home,
            collection.progress,
            collection.store.settings.extractor_options.get(name),
        )
        try:
            _Stage(collection, extractor, scope, report).run(workers or cores())
        except ModelError as error:
            collection.progress.note(f"Warning: --{name} has to wait for the next run. {error}")


class _Stage:
    def __init__(
        self, collection: Collection, extractor: SlowExtractor, scope: Scope, report: IndexReport
    ) -> None:
        self._collection = collection
        self._extractor = extractor
        self._scope = scope
        self._report = report
        # Another encoder may choose the photos that this one has passed over.
        self._passed_over = Extraction(
            f"{extractor.version}, passed over by {collection.store.settings.recipe}"
        )

    def run(self, workers: int) -> None:
        if not (chosen := self._choose()):
            return
        self._extractor.load()
        batch: dict[str, Extraction] = {}
        failed = {failure.path for failure in self._report.failed}
        due = time.monotonic() + _BATCH_SECONDS
        with (
            threadpool_limits(1),
            self._collection.progress.task(self._extractor.title, len(chosen), "photos") as advance,
            closing(self._extract_all(chosen, workers)) as results,
        ):
            try:
                for photo, result in results:
                    advance(1)
                    if isinstance(result, Extraction):
                        batch[photo.id] = result
                    elif result and result.path not in failed:
                        self._report.failed.append(result)
                    if time.monotonic() > due:
                        self._write(batch)
                        due = time.monotonic() + _BATCH_SECONDS
            except KeyboardInterrupt:
                self._write(batch)
                raise
            self._write(batch)

    def _choose(self) -> list[str]:
        """The ids of the photos to extract. The others that are due are marked, so that no run asks again."""
        extractor, versions = self._extractor, (self._extractor.version, self._passed_over.version)
        backlog = Backlog(self._collection.store, self._scope.roots, extractor.name, versions)
        if not (count := backlog.count()):
            return []
        chosen: dict[str, None] = {}

        def is_due(photo: StoredPhoto) -> bool:
            own = photo.extractions.get(extractor.name)
            return not (own and own.version in versions) and bool(self._paths(photo))

        def edit(photos: list[StoredPhoto]) -> list[StoredPhoto]:
            due = list(filter(is_due, photos))
            passed: dict[str, Extraction] = {}
            for photo, is_chosen in zip(due, extractor.chooses(due) if due else (), strict=True):
                old = photo.extractions.get(extractor.name)
                # What an earlier version found shows that the photo is worth it.
                if is_chosen or (old and (old.fields or old.parts)):
                    chosen[photo.id] = None
                else:
                    passed[photo.id] = self._passed_over
            return self._with(photos, passed)

        with self._collection.progress.task("Choosing photos", count, "photos") as advance:
            for batch in backlog.change(edit):
                advance(len(batch))
        self._collection.encoder.release_text_model()
        _log.info("%s: %d photos due, %d chosen", extractor.name, count, len(chosen))
        return list(chosen)

    def _paths(self, photo: StoredPhoto) -> list[str]:
        """Those under the roots. A photo with copies belongs to the worker that has the first."""
        paths = [file.path for file in photo.present_files if self._scope.holds(file.path)]
        return paths if paths and self._scope.is_own(paths[0]) else []

    def _extract_all(self, ids: Sequence[str], workers: int) -> Generator[Result, None, None]:
        pool = ThreadPoolExecutor(workers, self._extractor.name)
        queue: deque[Future[Result]] = deque()
        try:
            for page in batches(ids, _QUEUED_PHOTOS):
                for found in self._collection.store.photos.get(page).values():
                    queue.append(pool.submit(self._extract, found.photo))
                    if len(queue) >= max(_QUEUED_PHOTOS, workers):
                        yield queue.popleft().result()
            while queue:
                yield queue.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _extract(self, photo: StoredPhoto) -> Result:
        """From any file that still holds the photo. One that has changed, or is in the cloud, has to wait."""
        failure = None
        for path in self._paths(photo):
            if is_placeholder(path):
                continue
            try:
                opened = read_photo(PhotoFile(path, ""))
                if opened.digest == photo.id or picture_of(opened) == photo.picture:
                    return photo, self._extractor.extract(opened, photo)
            except UnreadablePhoto as error:
                failure = Failure(path, str(error))
            except DcmrmError:
                raise
            except Exception as error:  # A model's library fails in its own ways, and for one odd picture.
                _log.debug("%s failed on %s", self._extractor.name, path, exc_info=True)
                cause = str(error).strip().rpartition("\n")[2] or type(error).__name__
                return photo, Failure(path, f"it is indexed, but --{self._extractor.name} failed: {cause}")
        return photo, failure

    def _write(self, batch: dict[str, Extraction]) -> None:
        """What was found can be evidence for a word, so those photos are tagged again."""

        def edit(photos: list[StoredPhoto]) -> list[StoredPhoto]:
            edited = self._with(photos, batch)
            with_fields = [photo for photo in edited if batch[photo.id].fields]
            tagged = {photo.id: photo for photo in (self._tagging.apply(with_fields) if with_fields else ())}
            return [tagged.get(photo.id, photo) for photo in edited]

        photos, counts = self._collection.store.photos, self._report.extracted
        if saved := photos.change(photos.get(batch).values(), edit):
            counts[self._extractor.name] = counts.get(self._extractor.name, 0) + len(saved)
        batch.clear()

    def _with(self, photos: Iterable[StoredPhoto], found: Mapping[str, Extraction]) -> list[StoredPhoto]:
        return [
            replace(photo, extractions={**photo.extractions, self._extractor.name: found[photo.id]})
            if photo.id in found
            else photo
            for photo in photos
        ]

    @cached_property
    def _tagging(self) -> Tagging:
        return stored_tagging(self._collection) or untaught_tagging(self._collection)
