"""Photos as users and programs see them."""

from collections.abc import Iterator
from dataclasses import dataclass

from dcmrm.engine.documents import EVERYTHING
from pictag.collection import Collection
from pictag.photo import AnyPath, StoredFile, StoredPhoto
from pictag.store.lookup import locate
from pictag.store.photos import PRESENT


@dataclass(frozen=True)
class Tag:
    """A word that the model gave, and how sure it is, from 0 to 1."""

    word: str
    score: float


@dataclass(frozen=True)
class Location:
    """In degrees north and east."""

    lat: float
    lon: float


@dataclass(frozen=True)
class PhotoRecord:
    """One path of a photo. What is unknown is None."""

    path: str
    width: int
    height: int
    taken: str | None
    location: Location | None
    camera: str | None
    title: str | None
    caption: str | None
    keywords: tuple[str, ...]
    tags: tuple[Tag, ...]
    rating: int | None
    rejections: tuple[str, ...]
    missing: bool


def show(collection: Collection, path: AnyPath) -> PhotoRecord:
    """The photo at a path, even if its file is missing."""
    return record_of(*locate(collection.store, path))


def records(collection: Collection, *, missing: bool = False) -> Iterator[PhotoRecord]:
    """A record for each path, in a repeatable order. With `missing`, also for files that are gone."""
    photos = collection.store.photos
    return (
        record_of(found.photo, file)
        for found in photos.scan(EVERYTHING if missing else PRESENT)
        for file in (found.photo.current_files if missing else found.photo.present_files)
    )


def record_of(photo: StoredPhoto, file: StoredFile) -> PhotoRecord:
    """The file's own metadata and keywords, with the corrections and tags that all its copies share."""
    return PhotoRecord(
        file.path,
        photo.width,
        photo.height,
        file.taken,
        Location(*file.location) if file.location else None,
        file.camera,
        file.title,
        file.caption,
        tuple(dict.fromkeys(keyword.word for keyword in photo.keywords(file))),
        tuple(Tag(*tag) for tag in photo.annotation.tags),
        file.rating,
        tuple(rejection.word for rejection in photo.rejections),
        file.state != "present",
    )
