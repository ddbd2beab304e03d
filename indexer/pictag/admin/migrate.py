"""Moving an index to another encoder, layout or format while it is in use."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from pictag.collection import Collection
from pictag.encoders.protocol import Encoder
from pictag.extractors.extractor import Extractors
from pictag.machine import cores
from pictag.media.files import PhotoFile
from pictag.media.read import UnreadablePhoto, read_photo
from pictag.photo import StoredPhoto
from pictag.store.photos import Photos
from pictag.store.rebuild import rebuild
from pictag.store.schema import IndexSettings
from pictag.sync.reading import picture_of
from pictag.tagging.annotator import vocabulary_of
from pictag.tagging.retag import retag_if_needed


@dataclass(frozen=True)
class MigrationReport:
    """The index as it is now."""

    photos: int
    encoded: int
    """By this run."""
    to_encode: int
    """Photos whose files could not be read. They keep their tags until an `index` run finds them."""
    encoder: str
    shards: int
    replicas: int | None


def migrate(
    collection: Collection,
    *,
    encoder: str | None = None,
    shards: int | None = None,
    replicas: int | None = None,
    workers: int | None = None,
) -> MigrationReport:
    """Build the index anew in this program's format and switch to it. Called again, it goes on where it stopped.

    Photos are read and encoded only if the encoder, or its recipe, is another. `replicas` alone needs no rebuild.
    """
    store, progress, encoded = collection.writable_store(), collection.progress, 0
    with store.lease.held(progress):
        store.reload()
        old, chosen = store.settings, collection.open_encoder(encoder or store.settings.encoder)
        new = replace(
            old,
            encoder=chosen.name,
            recipe=chosen.recipe,
            dimensions=chosen.dimensions,
            metric=chosen.metric,
            shards=shards or old.shards,
            replicas=old.replicas if replicas is None else replicas,
        )
        if new.recipe != old.recipe:
            encoded = _encode_again(collection, chosen, new, workers)
        elif replicas is None or new.shards != old.shards:
            rebuild(store, new, progress)
        if replicas is not None:
            store.set_replicas(replicas)
        retag_if_needed(collection)
    waiting = store.photos.count(store.photos.to_encode)
    if waiting:
        progress.note(
            f"Warning: the files of {waiting:,} photos are missing, changed or unreadable. They keep their tags, "
            "keywords and corrections, and `pictag index` encodes them when it finds them."
        )
    return MigrationReport(store.photos.count(), encoded, waiting, new.encoder, new.shards, new.replicas)


def _encode_again(
    collection: Collection, encoder: Encoder, settings: IndexSettings, workers: int | None
) -> int:
    store = collection.store
    # A model that cannot be had should fail now, and the retag after the switch should find its words ready.
    vocabulary_of([word for word in store.lexicon.words() if not word.removed], encoder)
    encoder.release_text_model()
    encoder.load()
    extractors, encoded = Extractors(encoder), 0
    pool = ThreadPoolExecutor(workers or cores())

    def convert(photos: list[StoredPhoto], copies: Photos) -> Sequence[StoredPhoto]:
        nonlocal encoded
        # A photo comes again when it is corrected meanwhile.
        known = [*photos, *(found.photo for found in copies.get(photo.id for photo in photos).values())]
        done = {photo.id: photo for photo in known if photo.recipe == encoder.recipe}
        pending = [photo for photo in photos if photo.id not in done]
        fresh = list(filter(None, pool.map(lambda photo: _encoded(photo, extractors), pending)))
        encoded += len(fresh)
        done |= {photo.id: photo for photo in fresh}
        return [replace(photo, extractions=done.get(photo.id, photo).extractions) for photo in photos]

    try:
        with threadpool_limits(1):
            rebuild(store, settings, collection.progress, convert)
    finally:
        pool.shutdown(cancel_futures=True)
    return encoded


def _encoded(photo: StoredPhoto, extractors: Extractors) -> StoredPhoto | None:
    """From any file that still holds the photo, be it with other metadata."""
    for file in photo.current_files:
        with suppress(UnreadablePhoto):
            opened = read_photo(PhotoFile(file.path, file.stamp))
            if opened.digest == photo.id or picture_of(opened) == photo.picture:
                return replace(photo, extractions=extractors.of_photo(opened, photo.extractions))
    return None
