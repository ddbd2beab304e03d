"""Bringing every face's name and group in step with what people have said.

It works from the index alone, so the next command finishes what a killed one left.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

from dcmrm.engine.documents import PAGE_SIZE, batches
from pictag.collection import Collection
from pictag.face import FACES, Face, face_version
from pictag.people.roster import Roster
from pictag.photo import StoredPhoto
from pictag.store.faces import Faces
from pictag.store.teaching import Teaching

# Every new exemplar shifts the distances a little. That is not worth rewriting a person's photos for.
_SAME_DISTANCE = 0.05

_log = logging.getLogger(__name__)


def update_people(collection: Collection) -> None:
    """While no face and nothing that was said of a person has changed, this takes three requests."""
    store = collection.store
    if FACES not in store.settings.extractor_options:
        return
    Teaching(store).catch_up()
    if not Faces(store).unsettled():
        return
    with store.lease.held(collection.progress):
        store.reload()
        stored = Faces(store)
        if FACES in store.settings.extractor_options and (summary := stored.unsettled()):
            _write(collection, _changes(collection, stored))
            store.lease.check()
            stored.settle(summary)


def _changes(collection: Collection, stored: Faces) -> dict[str, tuple[Face, ...]]:
    """A photo whose faces are still another model's keeps what they were taken for, until it can be read again."""
    from pictag.people.identities import Identities

    store = collection.store
    version = face_version(store.settings.extractor_options[FACES])
    with collection.progress.task("Grouping faces"):
        if not (sheets := [own for own in stored.sheets() if own.version == version]):
            return {}
        identities = Identities(sheets, Roster(store.lexicon.words()), stored.next_number())
        stored.use_numbers(identities.last_number)
        found = zip(sheets, identities.faces(), strict=True)
        changes = {sheet.id: faces for sheet, faces in found if not _are_alike(sheet.faces, faces)}
    _log.info("Grouped the faces of %d photos, of which %d changed", len(sheets), len(changes))
    return changes


def _are_alike(old: Sequence[Face], new: Sequence[Face]) -> bool:
    return len(old) == len(new) and all(
        replace(one, distance=other.distance) == other
        and abs((one.distance or 0) - (other.distance or 0)) < _SAME_DISTANCE
        for one, other in zip(old, new, strict=True)
    )


def _write(collection: Collection, changes: dict[str, tuple[Face, ...]]) -> None:
    def edit(photos: list[StoredPhoto]) -> list[StoredPhoto]:
        return [replace(photo, faces=changes[photo.id]) for photo in photos]

    if changes:
        with collection.progress.task("Naming faces", len(changes), "photos") as advance:
            for page in batches(changes, PAGE_SIZE):
                photos = collection.store.photos
                photos.change(photos.get(page).values(), edit)
                advance(len(page))
