"""Writing what was read, in an order that loses nothing if the run is killed."""

from collections.abc import Sequence

from dcmrm.engine.bulk import Written
from dcmrm.errors import DcmrmError
from dcmrm.model.evidence import Statistics
from dcmrm.model.learning import learn
from pictag.collection import Collection
from pictag.media.files import Failure
from pictag.photo import StoredPhoto
from pictag.store.photos import Found
from pictag.sync.placement import UNSETTLED, Placed, Placement
from pictag.sync.reading import Reading
from pictag.sync.relatives import Relatives
from pictag.tagging.annotator import Annotator, Tagging
from pictag.tagging.retag import stored_tagging


def foresee(relatives: Relatives, readings: Sequence[Reading]) -> list[Placed | Failure]:
    """What `Writer.write` would return, with nothing written."""
    photos = {identifier: own.photo for identifier, own in relatives.of(readings).items()}
    return list(map(Placement(photos, relatives.has_left, "cosine").place, readings))


class Writer:
    """Tags photos as it writes them, so that they can be searched for while the run goes on."""

    def __init__(self, collection: Collection, relatives: Relatives) -> None:
        self._relatives = relatives
        self._collection = collection
        self._store = collection.store
        self._recipe = self._store.settings.recipe
        self._tagging = stored_tagging(collection)
        self._annotator = self._tagging.annotator if self._tagging else self._first_annotator()
        collection.encoder.release_text_model()

    def write(self, readings: Sequence[Reading]) -> list[Placed | Failure]:
        """What each file came to. The batch is placed again for as long as another command gets in between."""
        if self._store.reload() and self._store.settings.recipe != self._recipe:
            raise DcmrmError(
                f"The index {self._store.name} got another encoder during this run. Run it again."
            )
        results: list[Placed | Failure] = []
        while True:
            found = self._relatives.of(readings)
            photos = {identifier: own.photo for identifier, own in found.items()}
            placement = Placement(photos, self._relatives.has_left, self._store.settings.metric)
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
        kept = self._tagged([photo for photo in changed if photo.files])
        stored = self._store.photos
        written = stored.save([photo for photo in kept if photo.id in gaining], found)
        if not (written.conflicts or written.failures):
            written = stored.save([photo for photo in kept if photo.id not in gaining], found)
            written.conflicts |= stored.delete(
                found[photo.id] for photo in changed if not photo.files
            ).conflicts
        if any(photo.is_corrected for photo in kept):
            # The next batch may hold a twin, which finds these by a search.
            stored.documents.refresh()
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

    def _tagged(self, photos: list[StoredPhoto]) -> list[StoredPhoto]:
        usable = [photo for photo in photos if photo.recipe == self._recipe]
        if self._tagging is None and usable:
            # Until the first run ends and learns from all photos, its first batch has to do.
            model = learn(self._annotator.vocabulary, [], self._annotator.evidence(usable), Statistics())
            self._tagging = Tagging(self._annotator, model, self._store.settings.top)
        return self._tagging.apply(photos) if self._tagging else photos

    def _first_annotator(self) -> Annotator:
        words = [word for word in self._store.lexicon.words() if not word.removed]
        return Annotator(words, self._store.analyzer, self._collection.encoder)
