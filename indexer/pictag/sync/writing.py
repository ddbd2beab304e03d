"""Writing what was read, in an order that loses nothing if the run is killed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from dcmrm.engine.bulk import Written
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.errors import StateError
from pictag.collection import Collection
from pictag.encoders.protocol import Encoder
from pictag.media.files import Failure, is_gone
from pictag.photo import StoredPhoto
from pictag.store.photos import Found
from pictag.store.store import Store
from pictag.sync.placement import UNSETTLED, Placed, Placement
from pictag.sync.reading import Reading
from pictag.sync.survey import Survey
from pictag.tagging.retag import stored_tagging, untaught_tagging


class Relatives:
    """Thousands of files can show one picture, so only the twins that have something to give are fetched."""

    def __init__(self, store: Store | None, survey: Survey) -> None:
        self._store = store
        self._unmet = dict(survey.unmet)
        self._is_gone = cache(is_gone)

    def has_left(self, path: str) -> bool:
        """An old path can still open after a move: through a link, or where letter case does not count."""
        return path in self._unmet or self._is_gone(path)

    def of(self, readings: Sequence[Reading]) -> dict[str, Found]:
        """The photos that the files hold or held, and the twins of the new ones."""
        if self._store is None:
            return {}
        photos = self._store.photos
        found = photos.get(
            identifier
            for own in readings
            for identifier in (own.photo.id, *own.holders, *(own.former or ())[:1])
        )
        ids = [
            own.photo.predecessor
            for own in found.values()
            if own.photo.predecessor and any(file.stamp == UNSETTLED for file in own.photo.files)
        ]
        new = [own.photo.picture for own in readings if own.photo.id not in found]
        if new:
            ids += photos.corrected_twins(new)
            ids += [self._unmet_twins[picture].pop() for picture in new if self._unmet_twins.get(picture)]
        return photos.get(ids) | found

    @cached_property
    def _unmet_twins(self) -> dict[str, list[str]]:
        """The ids of the photos whose path the walk did not come to, by their picture."""
        twins = defaultdict(list)
        for page in batches(
            {stamp.id: None for stamps in self._unmet.values() for stamp in stamps}, PAGE_SIZE
        ):
            for found in self._store.photos.get(page).values() if self._store else ():
                twins[found.photo.picture].append(found.photo.id)
        return twins


def place_only(relatives: Relatives, encoder: Encoder, readings: Sequence[Reading]) -> list[Placed | Failure]:
    """What `Writer.write` would return, with nothing written."""
    photos = {identifier: own.photo for identifier, own in relatives.of(readings).items()}
    return list(map(Placement(photos, relatives.has_left, encoder.profile.edit_cosines).place, readings))


class Writer:
    """Tags photos as it writes them, so that they can be searched for while the run goes on."""

    def __init__(self, collection: Collection, relatives: Relatives) -> None:
        self._relatives = relatives
        self._collection = collection
        self._store = collection.store
        self._recipe = self._store.settings.recipe
        self._tagging = stored_tagging(collection) or untaught_tagging(collection)
        collection.encoder.release_text_model()

    def write(self, readings: Sequence[Reading]) -> list[Placed | Failure]:
        """What each file came to. The batch is placed again for as long as another command gets in between."""
        if self._store.reload() and self._store.settings.recipe != self._recipe:
            raise StateError(
                f"The index {self._store.name} got another encoder during this run. Run it again."
            )
        results: list[Placed | Failure] = []
        while True:
            found = self._relatives.of(readings)
            photos = {identifier: own.photo for identifier, own in found.items()}
            placement = Placement(
                photos, self._relatives.has_left, self._collection.encoder.profile.edit_cosines
            )
            placed = [placement.place(reading) for reading in readings]
            results = results or list(placed)
            written = self._save(photos, found, {reading.photo.id for reading in readings})
            if refused := [reading for reading in readings if reading.photo.id in written.failures]:
                return self._without(readings, results, refused, written)
            written.raise_failures()
            files = (photos[own.photo.id].file_at(own.file.path) for own in readings)
            if not written.conflicts and all(file.stamp != UNSETTLED for file in files if file):
                return results

    def _save(self, photos: dict[str, StoredPhoto], found: dict[str, Found], gaining: set[str]) -> Written:
        """The photos that gain a file and its corrections are written before those that lose them."""
        changed = [
            photo for photo in photos.values() if photo.id not in found or photo != found[photo.id].photo
        ]
        kept = self._tagging.apply([photo for photo in changed if photo.files])
        stored = self._store.photos
        # The next batch may hold a twin of a corrected photo, which finds it by a search.
        visible = any(photo.is_corrected for photo in kept)
        written = stored.save([photo for photo in kept if photo.id in gaining], found, visible=visible)
        if not (written.conflicts or written.failures):
            written = stored.save([photo for photo in kept if photo.id not in gaining], found)
            written.conflicts |= stored.delete(
                found[photo.id] for photo in changed if not photo.files
            ).conflicts
        return written

    def _without(
        self,
        readings: Sequence[Reading],
        results: list[Placed | Failure],
        refused: list[Reading],
        written: Written,
    ) -> list[Placed | Failure]:
        """A document that the engine refuses fails its own file, and the rest of the batch is finished."""
        self.write([reading for reading in readings if reading not in refused])
        return [
            Failure(own.file.path, f"the engine refused it: {written.failures[own.photo.id]}")
            if own in refused
            else result
            for own, result in zip(readings, results, strict=True)
        ]
