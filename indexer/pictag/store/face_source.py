"""A photo's faces as fields of its document, and back."""

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import orjson

from dcmrm.engine.client import Json
from dcmrm.words import word_key
from pictag.face import FACES, NAMED, SAID, Face, FaceLabel, Region
from pictag.photo import Part, StoredPhoto

_T = TypeVar("_T", Face, FaceLabel, Region)

NEW = "new"
"""The key of a photo whose faces have not been grouped since they were found."""


@dataclass(frozen=True, slots=True)
class Sheet:
    """All that grouping and naming read of one photo."""

    id: str
    version: str
    parts: list[Part]
    labels: list[FaceLabel]
    """Regions too. A later one overrules an earlier one."""
    said: list[str]
    """The people whom it is said to show."""
    refused: list[str]
    taught: list[str]
    """The `word_key`s of the owner's confirmations and labels."""
    faces: tuple[Face, ...]


def face_key(kind: str, who: object) -> str:
    """A value of `face_keys`, by which photos are counted and found."""
    return f"{kind} {who}"


def face_fields(photo: StoredPhoto) -> Json:
    """`face_sheet` spares reading whole documents. `face_mark` is a hash of its inputs, for the engine to sum."""
    fields: Json = {"people": photo.people} if photo.people else {}
    fields |= {"has_regions": True} if photo.named_regions() else {}
    found = photo.extractions.get(FACES)
    # Of a shot only one photo counts, or each face would be its own best witness.
    if not (found and found.parts and photo.current_files and (photo.is_listed or not photo.present_files)):
        return fields
    regions = sorted(photo.face_regions, key=lambda own: own.origin != "export")
    inputs = [
        photo.id,
        found.version,
        [[own.box, own.time, base64.b64encode(own.packed_vector).decode()] for own in found.parts],
        [*(FaceLabel(own.box, name=own.name) for own in regions if own.box), *photo.face_labels],
        photo.said_people,
        photo.annotation.absent,
        [word_key(own.word) for own in photo.added_keywords if photo.said_people],
    ]
    is_new = [(own.box, own.version) for own in photo.faces] != [
        (own.box, found.version) for own in found.parts
    ]
    return fields | {
        "face_sheet": base64.b64encode(orjson.dumps([*inputs, photo.faces])).decode(),
        "face_mark": int.from_bytes(hashlib.sha256(orjson.dumps(inputs)).digest()[:3]),
        "face_keys": sorted({*_keys(photo), *([NEW] if is_new else [])}),
    }


def _keys(photo: StoredPhoto) -> Iterable[str]:
    for face in photo.current_faces:
        if face.state in NAMED:
            yield face_key("person", face.name)
        else:
            yield face_key("group", face.group)
        if face.state in SAID:
            yield face_key("said", face.name)
        if face.state == "guessed" and face.name not in photo.said_people:
            yield face_key("guessed", face.name)
        if face.state == "suggested":
            yield from (face_key("maybe", face.name), face_key("hint", f"{face.group} {face.name}"))
        if face.is_hidden:
            yield face_key("hidden", face.name if face.state in NAMED else face.group)


def sheet_of(value: str) -> Sheet:
    """From the field `face_sheet`. OpenSearch leaves out the padding, and may use the URL-safe letters."""
    identifier, version, parts, labels, said, refused, taught, faces = orjson.loads(
        base64.urlsafe_b64decode(value + "==")
    )
    found = [Part("face", tuple(box), time, base64.b64decode(vector)) for box, time, vector in parts]
    return Sheet(
        identifier, version, found, [*boxed(FaceLabel, labels)], said, refused, taught, boxed(Face, faces)
    )


def boxed(kind: type[_T], sources: Iterable[Json] | None) -> tuple[_T, ...]:
    """Faces, labels or regions from their JSON."""
    fields: Iterable[dict[str, Any]] = (
        own | {"box": own["box"] and tuple(own["box"])} for own in sources or ()
    )
    return tuple(kind(**own) for own in fields)
