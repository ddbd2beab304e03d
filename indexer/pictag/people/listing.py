"""People and their faces, as users and programs see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dcmrm.errors import NotFound
from pictag.collection import Collection
from pictag.face import NAMED, Box, FaceState
from pictag.people.roster import Who, roster_of
from pictag.photo import AnyPath, StoredPhoto
from pictag.store.faces import Faces
from pictag.store.lookup import locate

# A person's cover is the largest face among so many of their photos.
_COVER_PHOTOS = 5


@dataclass(frozen=True)
class FaceRecord:
    """One face of one photo."""

    id: str
    """The photo's."""
    path: str
    number: int
    """From 1, from left to right."""
    box: Box
    time: float | None
    """Seconds from the start of a video."""
    state: FaceState
    name: str | None
    group: int | None
    distance: float | None
    """Of a guess or a suggestion from its person. The threshold is 1."""

    @property
    def who(self) -> Who | None:
        return self.name if self.state in NAMED else self.group


@dataclass(frozen=True)
class Person:
    """Somebody with a name, or a group of faces with a number."""

    name: str | None
    group: int | None
    photos: int
    guessed: int
    """Those of the photos on which only the model says so."""
    to_review: int
    """The further photos that may show them."""
    suggestion: str | None
    """Who a group may be."""
    cover: FaceRecord | None


def list_people(
    collection: Collection, *, hidden: bool = False, least: int = 2, limit: int | None = None
) -> list[Person]:
    """All named people, and then at most `limit` groups of at least `least` photos, each the most seen first.

    With `hidden`, only those that were hidden.
    """
    return list(each_person(collection, hidden=hidden, least=least, limit=limit))


def each_person(
    collection: Collection, *, hidden: bool = False, least: int = 2, limit: int | None = None
) -> Iterator[Person]:
    """`list_people` one by one, since each cover takes a request."""
    roster_of(collection)
    stored = Faces(collection.store)
    counts = stored.counts()

    def ranked(kind: str) -> list[tuple[str, int]]:
        shown = (own for own in counts[kind].items() if (own[0] in counts["hidden"]) == hidden)
        return sorted(shown, key=lambda own: (-own[1], len(own[0]), own[0]))

    def cover(kind: str, who: Who) -> FaceRecord | None:
        faces = (face for own in stored.photos([kind], who, _COVER_PHOTOS) for face in face_records(own))
        return max(
            (own for own in faces if own.who == who), key=lambda own: own.box[2] * own.box[3], default=None
        )

    hints: dict[str, str] = {}
    for key, count in counts["hint"].items():
        group, _, name = key.partition(" ")
        if 2 * count > counts["group"][group]:
            hints[group] = name
    for name, count in ranked("people"):
        guessed, to_review = (counts[kind].get(name, 0) for kind in ("guessed", "maybe"))
        yield Person(name, None, count, guessed, to_review, None, cover("said", name))
    for group, count in ranked("group")[:limit]:
        if count >= least or hidden:
            yield Person(None, int(group), count, 0, 0, hints.get(group), cover("group", int(group)))


def count_photos(collection: Collection, who: Who) -> tuple[int, int, int]:
    """`Person.photos`, `guessed` and `to_review` for one person or group."""
    counts, key = Faces(collection.store).counts(), str(who)
    photos = counts["group" if isinstance(who, int) else "people"].get(key, 0)
    return photos, counts["guessed"].get(key, 0), counts["maybe"].get(key, 0)


def list_faces(collection: Collection, who: Who) -> list[FaceRecord]:
    """The faces of a person or a group: those that somebody named, and then the guesses, the surest first."""
    who = roster_of(collection).who(who)
    photos = Faces(collection.store).photos(["group" if isinstance(who, int) else "person"], who)
    faces = [face for photo in photos for face in face_records(photo) if face.who == who]
    if not faces and isinstance(who, int):
        raise NotFound(f"There is no group {who}. `pictag people` lists the groups that have no name yet.")
    return _nearest_first(faces)


def faces_to_review(collection: Collection, name: str | None = None) -> list[FaceRecord]:
    """The faces that may be a person's, or anybody's, the likeliest first. No search finds them by that name."""
    roster, stored = roster_of(collection), Faces(collection.store)
    names = [roster.who(name)] if name else list(stored.counts()["maybe"])
    return _nearest_first(
        [
            face
            for own in names
            for photo in stored.photos(["maybe"], own)
            for face in face_records(photo)
            if (face.state, face.name) == ("suggested", own)
        ]
    )


def faces_in(collection: Collection, path: AnyPath) -> list[FaceRecord]:
    """The faces of one photo. Those of a RAW file or a Live Photo's clip are the faces of its still."""
    roster_of(collection)
    photo = locate(collection.store, path)[0]
    if photo.shot and (first := collection.store.photos.get(photo.shot.ids[:1])):
        photo = first[photo.shot.ids[0]].photo
    return list(face_records(photo))


def face_records(photo: StoredPhoto) -> Iterator[FaceRecord]:
    for file in (photo.present_files or photo.current_files)[:1]:
        for number, own in enumerate(photo.current_faces, 1):
            yield FaceRecord(
                photo.id, file.path, number, own.box, own.time, own.state, own.name, own.group, own.distance
            )


def _nearest_first(faces: Sequence[FaceRecord]) -> list[FaceRecord]:
    return sorted(faces, key=lambda own: (own.distance or 0, own.path, own.number))
