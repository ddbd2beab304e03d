"""Photos as users and programs see them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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
class Place:
    """As the owner wrote it in the file, or else by its GPS position."""

    city: str | None
    region: str | None
    country: str | None

    def __str__(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.city, self.region, self.country))))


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
    place: Place | None = None
    printed: str | None = None
    """The text that was read in the picture, line by line."""
    kind: str = "photo"
    duration: float | None = None
    """Of a video, in seconds."""
    files: tuple[str, ...] = ()
    """`path`, and the other files of its shot: a RAW file and its JPEG, or a Live Photo and its clip."""
    people: tuple[str, ...] = ()
    """Those whom somebody has named, and those whose faces were recognised."""
    guessed_people: tuple[str, ...] = ()
    """The latter alone."""


def show(collection: Collection, path: AnyPath) -> PhotoRecord:
    """The photo at a path, even if its file is missing."""
    return record_of(*locate(collection.store, path))


def records(
    collection: Collection, *, missing: bool = False, confirmed: bool = False
) -> Iterator[PhotoRecord]:
    """A record for each path, in a repeatable order. With `missing`, also for files that are gone.

    With `confirmed`, its tags are only those that follow from what a person said.
    """
    photos = collection.store.photos
    return (
        record_of(_without_guesses(found.photo) if confirmed else found.photo, file)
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
        _place(file) or next(filter(None, map(_place, photo.shot.files if photo.shot else ())), None),
        "\n".join(photo.extracted("printed")) or None,
        photo.kind,
        photo.duration,
        shot_paths(photo, file),
        tuple(photo.people),
        tuple(own for own in photo.people if own not in photo.said_people),
    )


def shot_paths(photo: StoredPhoto, file: StoredFile) -> tuple[str, ...]:
    """The path of a file, and those of the other photos of its shot."""
    return file.path, *(own.path for own in (photo.shot.files if photo.shot else ()))


def _place(file: StoredFile) -> Place | None:
    names = [file.place(level) for level in ("city", "region", "country")]
    return Place(*names) if any(names) else None


def _without_guesses(photo: StoredPhoto) -> StoredPhoto:
    said = tuple(tag for tag in photo.annotation.tags if tag[1] == 1)
    return replace(photo, annotation=replace(photo.annotation, tags=said))
