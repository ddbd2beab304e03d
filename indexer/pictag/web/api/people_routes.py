"""People: listing, naming, merging, splitting and hiding them."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, StrictInt

from dcmrm.errors import NotFound, UsageError
from dcmrm.words import MAX_WORD_LENGTH, check_word
from pictag.face import FACES, FaceState
from pictag.people import editing, listing
from pictag.people.listing import FaceRecord
from pictag.people.roster import Who, roster_of
from pictag.query.syntax import field_term
from pictag.web.api.shapes import PhotoId
from pictag.web.gallery import Gallery, Served

router = APIRouter(tags=["people"])
MAX_FACES, MAX_PEOPLE = 5_000, 5_000
Name = Annotated[str, Field(max_length=MAX_WORD_LENGTH)]


class FaceId(BaseModel):
    id: PhotoId
    number: int = Field(ge=1, description="Among the photo's faces.")


FaceIds = Annotated[list[FaceId], Field(min_length=1, max_length=MAX_FACES)]


class Person(BaseModel):
    name: str | None
    group: int | None = Field(description="The number of somebody without a name.")
    photos: int = Field(description="What `query` finds.")
    guessed: int = Field(description="Those of the photos on which only the model says so.")
    to_review: int = Field(description="The further photos that may show them.")
    suggestion: str | None = Field(description="Who a group may be.")
    query: str
    cover: FaceId | None


class People(BaseModel):
    people: list[Person]
    more: bool = Field(description="Whether a higher limit gives more.")


class PersonFace(FaceId):
    state: FaceState
    name: str | None


class PersonFaces(BaseModel):
    total: int
    faces: list[PersonFace]


class Somebody(BaseModel):
    """Give `name` or `group`."""

    name: Name | None = None
    group: int | None = Field(None, ge=1, le=2**53)

    def who(self) -> Who:
        if self.group is not None and self.name is None:
            return self.group
        if self.name is None or self.group is not None or check_word(self.name).isdecimal():
            raise UsageError("Give either a person's `name` or the number of a `group`.")
        return self.name


class FacesWanted(Somebody):
    suggested: bool = Field(False, description="With a name: the faces that only may be theirs.")
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=MAX_FACES)


class Naming(Somebody):
    to: Name


class Merging(BaseModel):
    people: list[StrictInt | Name] = Field(min_length=2, max_length=100, description="The first name stays.")


class Splitting(Somebody):
    faces: FaceIds


class Hiding(Somebody):
    hidden: bool = True


class FaceNaming(BaseModel):
    faces: FaceIds
    name: Name


class Changed(BaseModel):
    photos: int = Field(
        description="Those of the faces that were given, or else all that the person now has."
    )


@router.get("/people")
def people(
    gallery: Served, hidden: bool = False, limit: Annotated[int, Query(ge=1, le=MAX_PEOPLE)] = 100
) -> People:
    """Those with a name, and then the groups of two photos or more, each the most seen first."""
    store = gallery.collection.store
    store.reload()
    if FACES not in store.settings.extractor_options:
        return People(people=[], more=False)
    found = list(islice(listing.each_person(gallery.collection, hidden=hidden), limit + 1))
    gallery.groups.note(own.cover for own in found[:limit] if own.cover)
    shown = [
        Person(
            name=own.name,
            group=own.group,
            photos=own.photos,
            guessed=own.guessed,
            to_review=own.to_review,
            suggestion=own.suggestion,
            query=field_term("person", own.name or str(own.group)),
            cover=FaceId(id=own.cover.id, number=own.cover.number) if own.cover else None,
        )
        for own in found[:limit]
    ]
    return People(people=shown, more=len(found) > limit)


@router.get("/people/faces")
def faces_of_person(gallery: Served, wanted: Annotated[FacesWanted, Query()]) -> PersonFaces:
    """The faces that somebody named, and then the guesses, the surest first."""
    who = wanted.who()
    if wanted.suggested:
        found = gallery.faces.get(listing.faces_to_review, str(who))
    else:
        found = gallery.faces.get(listing.list_faces, who)
        gallery.groups.note(found[:1])
    page = found[wanted.offset : wanted.offset + wanted.limit]
    return PersonFaces(total=len(found), faces=[PersonFace.model_validate(vars(own)) for own in page])


@router.post("/people/name")
def name_person(gallery: Served, naming: Naming) -> Changed:
    """Name a group, or rename a person. A name that is in use merges the two."""
    with gallery.changing_people([who := naming.who()]):
        return _counted(gallery, editing.name_person(gallery.collection, who, naming.to))


@router.post("/people/merge")
def merge_people(gallery: Served, merging: Merging) -> Changed:
    """Say that several people or groups are one person."""
    roster = roster_of(gallery.collection)
    with gallery.changing_people([roster.who(own) for own in merging.people]):
        return _counted(gallery, editing.merge_people(gallery.collection, merging.people))


@router.post("/people/split")
def split_person(gallery: Served, splitting: Splitting) -> Changed:
    """Say that these faces are not that person's. They become a new group, unless they were only suggested."""
    with gallery.changing_people():
        faces = _records(gallery, splitting.faces)
        editing.split_faces(gallery.collection, splitting.who(), faces)
        gallery.groups.forget(splitting.who())
    return Changed(photos=len({own.id for own in faces}))


@router.post("/people/hide")
def hide_person(gallery: Served, hiding: Hiding) -> Changed:
    """Keep a person or a group out of the list and the review, or take that back."""
    with gallery.changing_people([who := hiding.who()]):
        editing.hide_person(gallery.collection, who, hidden=hiding.hidden)
        return _counted(gallery, roster_of(gallery.collection).who(who))


@router.post("/faces/name")
def name_faces(gallery: Served, naming: FaceNaming) -> Changed:
    """Confirm a name for single faces, in place of any that they had."""
    with gallery.changing_people():
        faces = _records(gallery, naming.faces)
        editing.name_faces(gallery.collection, faces, naming.name)
    return Changed(photos=len({own.id for own in faces}))


def _records(gallery: Gallery, faces: Sequence[FaceId]) -> list[FaceRecord]:
    found = gallery.collection.store.photos.get(own.id for own in faces).values()
    known = {(face.id, face.number): face for own in found for face in listing.face_records(own.photo)}
    wanted = dict.fromkeys((own.id, own.number) for own in faces)
    if wanted.keys() - known.keys():
        raise NotFound(
            "One of these faces is not in the index, or its photo has been edited since. Look again."
        )
    return [known[own] for own in wanted]


def _counted(gallery: Gallery, who: Who) -> Changed:
    return Changed(photos=listing.count_photos(gallery.collection, who)[0])
