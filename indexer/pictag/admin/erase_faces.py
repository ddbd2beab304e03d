"""Erasing all that an index and its home hold of faces."""

from dataclasses import replace

from dcmrm.engine.documents import EVERYTHING
from pictag.collection import Collection
from pictag.face import FACES
from pictag.photo import StoredPhoto
from pictag.store.faces import Faces
from pictag.store.rebuild import rebuild


def count_faces(collection: Collection) -> int:
    """The number of photos in which faces have been found."""
    return Faces(collection.store).count()


def erase_faces(collection: Collection) -> int:
    """Turn faces off, and erase their vectors, boxes, groups and guessed names. Names stay as keywords.

    Returns the number of photos that had faces. After an interruption, call it again.
    """
    store, progress = collection.writable_store(), collection.progress
    with store.lease.held(progress):
        store.reload()
        count, settings = count_faces(collection), store.settings
        settings = replace(
            settings,
            extractors=[own for own in settings.extractors if own != FACES],
            extractor_options={
                name: own for name, own in settings.extractor_options.items() if name != FACES
            },
        )
        store.remember(settings)
        with progress.task("Erasing faces", store.photos.count(), "photos") as advance:
            for read, _ in store.photos.change_all(EVERYTHING, lambda photos: list(map(_faceless, photos))):
                advance(len(read))
        Faces(store).renew_copies()
        # An engine keeps the earlier versions of its documents on the disk, for as long as it likes.
        rebuild(store, settings, progress)
    return count


def _faceless(photo: StoredPhoto) -> StoredPhoto:
    extractions = {name: own for name, own in photo.extractions.items() if name != FACES}
    return replace(photo, extractions=extractions, faces=(), face_labels=())
