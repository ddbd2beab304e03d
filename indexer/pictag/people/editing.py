"""The owner's corrections of people. Each is stored on the photos of its faces, beside their other corrections."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from dcmrm.arrays import unpack_vector
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.errors import NotFound, UsageError
from dcmrm.words import Keyword, Word, check_word, word_key
from pictag.collection import Collection
from pictag.face import NAMED, SAID, Face, FaceLabel, overlap
from pictag.people.listing import FaceRecord, faces_in
from pictag.people.roster import Roster, Who, roster_of
from pictag.people.update import update_people
from pictag.photo import AnyPath, StoredPhoto
from pictag.store.faces import Faces
from pictag.tagging.retag import learn_corrections, retag, retag_if_needed

Chosen = dict[str, list[Face | FaceRecord]]
"""Faces by the ids of their photos."""


def name_person(collection: Collection, who: Who, name: str) -> str:
    """Confirm a name for every face of a group, or rename a person. A name that is in use merges the two.

    Returns the name as the collection spells it.
    """
    with _editing(collection) as roster:
        who = roster.who(who)
        # Only a rename may change a name's letter case.
        is_respelled = isinstance(who, str) and word_key(who) == word_key(name)
        name = check_word(name) if is_respelled else _checked(collection, roster, name)
        _merge_into(collection, roster, [who], name)
    return name


def name_faces(collection: Collection, faces: Sequence[FaceRecord], name: str) -> str:
    """Confirm a name for single faces, in place of any that they had. Returns it as the collection spells it."""
    chosen: Chosen = defaultdict(list)
    for face in faces:
        chosen[face.id].append(face)
    if any(len({own.time for own in each}) < len(each) for each in chosen.values()):
        raise UsageError("One name has one face in a photo. Choose one.")
    with _editing(collection) as roster:
        name = _checked(collection, roster, name)
        _name(collection, roster, chosen, name)
        _learn(collection, name)
    return name


def merge_people(collection: Collection, people: Sequence[Who]) -> Who:
    """Make one person of several people or groups. Returns the first name among them, or else the first number."""
    with _editing(collection) as roster:
        distinct = list(dict.fromkeys(map(roster.who, people)))
        if len(distinct) < 2:
            raise UsageError("Give two or more different people or groups to merge.")
        kept = next((own for own in distinct if isinstance(own, str)), distinct[0])
        if isinstance(kept, str):
            _merge_into(collection, roster, [own for own in distinct if own != kept], kept)
        else:
            for chosen in [_faces_of(collection, own) for own in distinct]:
                _label(collection, chosen, group=kept)
    return kept


def split_person(collection: Collection, who: Who, paths: AnyPath | Sequence[AnyPath] = ()) -> Who:
    """Move the faces of these photos out of a person or a group, into a new group, and return its number.

    Without photos, a group is cut in two where its faces differ most, and a name that was merged into another
    becomes a person again.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    with _editing(collection) as roster:
        typed, who = str(who), roster.who(who)
        if isinstance(who, str) and not paths:
            return _release_name(collection, roster.words[who], typed)
        rest = _faces_of(collection, who)
        ids = [_photo_of(collection, who, path) for path in paths] or _unlike_half(collection, who)
        return _move_out(collection, roster, who, rest, ids)


def split_faces(collection: Collection, who: Who, faces: Sequence[FaceRecord]) -> None:
    """Take faces from a person or a group. They become a new group, unless they were only suggested."""
    with _editing(collection) as roster:
        who = roster.who(who)
        rest = _faces_of(collection, who)
        if any(who not in (own.name, own.group) or (own.who == who and own.id not in rest) for own in faces):
            called = f"group {who}" if isinstance(who, int) else who
            raise NotFound(f"One of these faces is no longer taken for {called}. Look at the faces again.")
        if ids := [own.id for own in faces if own.who == who]:
            _move_out(collection, roster, who, rest, ids)
        if isinstance(who, str) and (suggested := {own.id for own in faces}.difference(ids)):
            _change(collection, suggested, lambda own: _without(own, roster, who))
            learn_corrections(collection)


def _move_out(collection: Collection, roster: Roster, who: Who, every: Chosen, ids: Sequence[str]) -> int:
    """Returns the number of the new group."""
    moved = {own: every[own] for own in ids}
    stored = Faces(collection.store)
    number = stored.next_number()
    stored.use_numbers(number)
    if isinstance(who, int):
        _label(collection, {own: faces for own, faces in every.items() if own not in moved}, group=who)
        _label(collection, moved, group=number)
    else:
        _change(
            collection, moved, lambda own: _labelled(_without(own, roster, who), moved[own.id], group=number)
        )
        learn_corrections(collection)
    return number


def hide_person(collection: Collection, who: Who, *, hidden: bool = True) -> None:
    """Keep a person or a group out of the list and the review, also on later photos. `hidden=False` takes that back."""
    with _editing(collection) as roster:
        who = roster.who(who)
        if isinstance(who, int):
            _label(collection, _faces_of(collection, who), group=who, is_hidden=hidden)
        elif chosen := _faces_of(collection, who, SAID):
            confirmed = _faces_of(collection, who, ["confirmed"])
            _label(collection, confirmed or chosen, name=who, is_hidden=hidden)
        else:
            raise NotFound(f"No face is known to be that of {who!r}. Name one with `pictag people name`.")


@contextmanager
def _editing(collection: Collection) -> Iterator[Roster]:
    roster_of(collection)
    with collection.writable_store().lease.held(collection.progress):
        update_people(collection)
        yield roster_of(collection)
        update_people(collection)


def _checked(collection: Collection, roster: Roster, typed: str) -> str:
    name = check_word(typed)
    if name.isdecimal():
        raise UsageError(
            f"{name} would be taken for a group's number. Give another name, or merge the two groups."
        )
    if known := roster.name(name):
        return known
    if any(
        own.word == name and own.origin in ("lexicon", "extension")
        for own in collection.store.lexicon.words()
    ):
        raise UsageError(
            f"{name!r} is an ordinary word of the lexicon. Spell the name with a capital, or add a surname."
        )
    return name


def _faces_of(collection: Collection, who: Who, states: Sequence[str] = NAMED) -> Chosen:
    """Also those of missing photos."""
    chosen: Chosen = {}
    for sheet in Faces(collection.store).sheets("group" if isinstance(who, int) else "person", who):
        if faces := [
            own for own in sheet.faces if own.group == who or (own.name == who and own.state in states)
        ]:
            # Of two in one picture, as in a mirror, the larger stands for the person.
            faces.sort(key=lambda own: own.box[2] * own.box[3])
            chosen[sheet.id] = list({own.time: own for own in faces}.values())
    if not chosen and isinstance(who, int):
        raise NotFound(f"There is no group {who}. `pictag people` lists the groups that have no name yet.")
    return chosen


def _photo_of(collection: Collection, who: Who, path: AnyPath) -> str:
    for face in faces_in(collection, path):
        if face.who == who:
            return face.id
    raise NotFound(f"{os.fspath(path)} has no face of {f'group {who}' if isinstance(who, int) else who}.")


def _unlike_half(collection: Collection, who: Who) -> list[str]:
    from pictag.faces.clustering import halves

    vectors = {
        sheet.id: unpack_vector(part.packed_vector)
        for sheet in Faces(collection.store).sheets("group", who)
        for part, face in zip(sheet.parts, sheet.faces, strict=False)
        if face.group == who
    }
    is_comparable = len({len(own) for own in vectors.values()}) == 1
    if not (is_comparable and len(rows := halves(np.array(list(vectors.values()))))):
        raise UsageError(f"The faces of group {who} do not fall into two parts. Give the photos to take out.")
    return np.array(list(vectors))[rows].tolist()  # type: ignore[no-any-return]


def _merge_into(collection: Collection, roster: Roster, people: Sequence[Who], name: str) -> None:
    for chosen in [_faces_of(collection, own) for own in people if isinstance(own, int)]:
        _name(collection, roster, chosen, name, overrules=False)
    for old in people:
        if isinstance(old, str) and old != name:
            _rename(collection, roster, old, name)
    _learn(collection, name)


def _name(
    collection: Collection, roster: Roster, chosen: Chosen, name: str, *, overrules: bool = True
) -> None:
    """What was said of a whole group does not overrule what was said of one of its photos."""

    def is_about(keyword: Keyword) -> bool:
        return (roster.name(keyword.word) or keyword.word) == name

    def named(photo: StoredPhoto) -> StoredPhoto:
        has_face = any(own.name == name and own.state == "confirmed" for own in photo.faces)
        if not overrules and (has_face or any(map(is_about, photo.rejections))):
            return photo
        for face in photo.faces:
            is_chosen = any(overlap(face.box, own.box) and face.time == own.time for own in chosen[photo.id])
            if is_chosen and face.state in NAMED and face.name and face.name != name:
                photo = _corrected(photo, roster, face)
        keywords = [own for own in photo.added_keywords if own.origin != "user" or not is_about(own)]
        return replace(
            _labelled(photo, chosen[photo.id], name=name),
            added_keywords=(*keywords, Keyword(name, "user", kind="person")),
            rejections=tuple(own for own in photo.rejections if not is_about(own)),
        )

    _change(collection, chosen, named)


def _corrected(photo: StoredPhoto, roster: Roster, face: Face) -> StoredPhoto:
    """A face gets another name. The old one goes too, unless it may belong to another face of the photo."""
    assert face.name
    if len(photo.faces) == 1 and face.state in SAID:
        return _without(photo, roster, face.name)
    if not any(own.name and roster.name(own.name) == face.name for own in photo.face_labels):
        return photo
    kept = (own for own in photo.added_keywords if own.origin != "user" or roster.name(own.word) != face.name)
    return replace(photo, added_keywords=tuple(kept))


def _without(photo: StoredPhoto, roster: Roster, name: str) -> StoredPhoto:
    """With the name rejected, in each spelling that the photo has."""
    kept = tuple(own for own in photo.added_keywords if own.origin != "user" or roster.name(own.word) != name)
    photo = replace(photo, added_keywords=kept)
    spellings = [name, *(own.word for own in photo.keywords() if roster.name(own.word) == name)]
    rejections = (*photo.rejections, *(Keyword(own, "user") for own in spellings))
    return replace(photo, rejections=tuple(dict.fromkeys(rejections)))


def _rename(collection: Collection, roster: Roster, old: str, new: str) -> None:
    """The owner's own corrections are rewritten. Files are not, so a name that they have becomes a form of the new."""
    store, is_in_files = collection.store, False

    def respelled(keywords: Iterable[Keyword], kind: str | None) -> tuple[Keyword, ...]:
        person = Keyword(new, "user", kind="person" if kind else None)
        return tuple(
            dict.fromkeys(
                person if own.origin == "user" and roster.name(own.word) == old else own for own in keywords
            )
        )

    def renamed(photo: StoredPhoto) -> StoredPhoto:
        nonlocal is_in_files
        given = [own for file in photo.current_files for own in file.keywords] + photo.named_regions()
        given += [own for own in photo.added_keywords + photo.rejections if own.origin != "user"]
        is_in_files |= any(roster.name(own.word) == old for own in given)
        labels = (
            replace(own, name=new) if roster.name(own.name or "") == old else own for own in photo.face_labels
        )
        # That a photo does not show the one name only means that it shows the other, where that is confirmed.
        is_shown = bool({old, new} & {*photo.said_people})
        rejections = (
            own for own in photo.rejections if not (is_shown and roster.name(own.word) in (old, new))
        )
        return replace(
            photo,
            added_keywords=respelled(photo.added_keywords, "person"),
            rejections=respelled(rejections, None),
            face_labels=tuple(labels),
        )

    _change(collection, Faces(store).naming(old), renamed)
    word, stored = roster.words[old], Roster(store.lexicon.words()).words.get(new)
    if is_in_files or word.origin != "keyword":
        kept = stored or replace(word, word=new, forms=())
        forms = (own for own in (*kept.forms, old, *word.forms) if word_key(own) != word_key(new))
        store.lexicon.put([replace(kept, origin="user", forms=tuple(dict.fromkeys(forms)))])
        store.lexicon.delete([old])
        retag_if_needed(collection)


def _release_name(collection: Collection, word: Word, typed: str) -> str:
    form = next((own for own in word.forms if word_key(own) == word_key(typed)), None)
    if form is None:
        raise UsageError(
            f"Give the photos that do not show {word.word}, or a name that was merged into this one."
        )
    rest = replace(word, forms=tuple(own for own in word.forms if own != form))
    collection.store.lexicon.put([rest, Word(form, origin="user", is_name=True, kind="person")])
    retag_if_needed(collection)
    return form


def _learn(collection: Collection, name: str) -> None:
    """The lexicon may hold the name as something else, as it does Victoria, a place. Now it is known better."""
    learn_corrections(collection)
    lexicon = collection.store.lexicon
    if name not in Roster(words := lexicon.words()).words:
        lexicon.delete(
            [own.word for own in words if own.origin == "keyword" and word_key(own.word) == word_key(name)]
        )
        lexicon.put([Word(name, origin="user", is_name=True, kind="person")])
        retag(collection)


def _label(
    collection: Collection,
    chosen: Chosen,
    *,
    name: str | None = None,
    group: int | None = None,
    is_hidden: bool = False,
) -> None:
    _change(collection, chosen, lambda own: _labelled(own, chosen[own.id], name, group, is_hidden))


def _labelled(
    photo: StoredPhoto,
    faces: Sequence[Face | FaceRecord],
    name: str | None = None,
    group: int | None = None,
    is_hidden: bool = False,
) -> StoredPhoto:
    def is_replaced(old: FaceLabel) -> bool:
        return any(
            old.time == own.time and (overlap(old.box, own.box) or (name and old.name == name))
            for own in faces
        )

    labels = [own for own in photo.face_labels if not is_replaced(own)]
    return replace(
        photo, face_labels=(*labels, *(FaceLabel(own.box, own.time, name, group, is_hidden) for own in faces))
    )


def _change(collection: Collection, ids: Iterable[str], change: Callable[[StoredPhoto], StoredPhoto]) -> None:
    for page in batches(ids, PAGE_SIZE):
        photos = collection.store.photos
        photos.change(photos.get(page).values(), lambda own: list(map(change, own)))
