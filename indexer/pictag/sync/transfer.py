"""Reading, encoding and writing the new and changed files, overlapped."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from threadpoolctl import threadpool_limits

from dcmrm.progress import Progress
from pictag.collection import Collection
from pictag.encoders.protocol import Encoder
from pictag.extractors.extractor import Extractors
from pictag.media.files import Failure
from pictag.store.store import Store
from pictag.sync.order import newest_first
from pictag.sync.outcome import Change, IndexReport, Kind
from pictag.sync.placement import Placed
from pictag.sync.reading import Reader, Reading
from pictag.sync.survey import Survey
from pictag.sync.writing import Relatives, Writer, place_only

# A batch is written when it has this many photos or this age. That is all that a `kill -9` can cost.
_BATCH_PHOTOS = 128
_BATCH_SECONDS = 3.0

_log = logging.getLogger(__name__)

Write = Callable[[Sequence[Reading]], list[Placed | Failure]]


class Transfer:
    """Fills in a report, and takes the paths that photos have moved from out of the survey."""

    def __init__(self, survey: Survey, report: IndexReport, progress: Progress, workers: int | None) -> None:
        self._survey = survey
        self._report = report
        self._progress = progress
        self._workers = workers
        self._copies: dict[str, Change] = {}
        self._listed: dict[str, Kind] | None = None

    def run(self, collection: Collection) -> None:
        """Write the files' photos into the collection."""
        photos, writer = (
            collection.store.photos,
            Writer(collection, Relatives(collection.store, self._survey)),
        )
        # Every core runs the encoder, and idle BLAS threads would spin beside it.
        with threadpool_limits(1), photos.many_writes():
            self._pump(Reader(photos, Extractors(collection.encoder)), writer.write)

    def dry_run(self, store: Store | None, encoder: Encoder) -> None:
        """List what `run` would do. Files are read, but nothing is encoded or written."""
        self._listed = {}
        self._pump(
            Reader(store.photos if store else None, Extractors(encoder, dry_run=True)),
            partial(place_only, Relatives(store, self._survey), encoder),
        )
        self._report.changes += [
            Change(kind, path) for path, kind in self._listed.items() if kind != "unchanged"
        ]

    def _pump(self, reader: Reader, write: Write) -> None:
        to_read = newest_first(self._survey.to_read)
        batch: list[Reading] = []
        due = time.monotonic() + _BATCH_SECONDS
        with (
            self._progress.task("Indexing", len(to_read), "photos") as advance,
            closing(reader.read_all(to_read, self._workers)) as results,
        ):
            try:
                for result in results:
                    advance(1)
                    if isinstance(result, Failure):
                        self._report.failed.append(result)
                    elif result:
                        batch.append(result)
                    if len(batch) >= _BATCH_PHOTOS or (batch and time.monotonic() > due):
                        self._flush(batch, write)
                        due = time.monotonic() + _BATCH_SECONDS
            except KeyboardInterrupt:
                self._flush(batch, write)
                raise
            self._flush(batch, write)

    def _flush(self, batch: list[Reading], write: Write) -> None:
        for reading, placed in zip(batch, write(batch) if batch else [], strict=True):
            for warning in reading.warnings:
                self._progress.note(f"{reading.file.path}: {warning}")
            if isinstance(placed, Failure):
                self._report.failed.append(placed)
                continue
            change = Change(placed.kind, reading.file.path)
            _log.debug("%s: %s", change.path, change.kind)
            self._count(change, 1)
            for path in placed.moved_from:
                self._survey.unmet.pop(path, None)
            if placed.is_copy:
                self._copies[reading.photo.id] = change
            for identifier in placed.vacated:
                if copy := self._copies.pop(identifier, None):
                    self._count(copy, -1)
                    self._count(Change("moved", copy.path), 1)
        batch.clear()

    def _count(self, change: Change, amount: int) -> None:
        setattr(self._report, change.kind, getattr(self._report, change.kind) + amount)
        if self._listed is not None:
            self._listed[change.path] = change.kind
