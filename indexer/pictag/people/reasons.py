"""Why a face has a name, or lacks it."""

from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import unpack_vector
from pictag.collection import Collection
from pictag.face import FACES, NAMED, SAID, Box, Face
from pictag.faces.naming import EXEMPLARS, POSSIBLE, allowance
from pictag.faces.neighbours import Space
from pictag.photo import StoredPhoto
from pictag.store.faces import Faces

_SHOWN = 5


@dataclass(frozen=True)
class ExemplarFace:
    """A face on another photo that somebody has given the name."""

    id: str
    path: str
    box: Box
    time: float | None
    distance: float


@dataclass(frozen=True)
class FaceReasons:
    """Of a photo's faces, the one that has a name or is nearest to it."""

    summary: str
    is_named: bool
    box: Box | None = None
    distance: float | None = None
    """The threshold is 1."""
    exemplars: tuple[ExemplarFace, ...] = ()


def explain_name(collection: Collection, photo: StoredPhoto, name: str) -> FaceReasons:
    """For a photo of an index that looks for faces."""
    found, is_named = photo.extractions.get(FACES), name in photo.people
    faces = {(own.box, own.time): own for own in photo.current_faces}
    parts = [own for own in found.parts if (own.box, own.time) in faces] if found else []
    if not (found and parts):
        said = (
            "It is a keyword of this photo, in which"
            if is_named
            else "Not given: only a face can show it, and"
        )
        return FaceReasons(f"{said} no face was found.", is_named)
    known = [
        (sheet.id, part)
        for sheet in Faces(collection.store).sheets("said", name)
        if sheet.id != photo.id and sheet.version == found.version
        for part, face in zip(sheet.parts, sheet.faces, strict=False)
        if face.name == name and face.state in SAID
    ]
    own = np.array([unpack_vector(part.packed_vector) for part in parts])
    others = np.array([unpack_vector(part.packed_vector) for _, part in known], "f").reshape(-1, own.shape[1])
    rows, distances = Space(own).nearest(own, others, _SHOWN)
    means = distances[:, : max(1, min(EXEMPLARS, len(known)))].mean(axis=1) + allowance(len(known))
    listed = [faces[part.box or (), part.time] for part in parts]
    at = min(range(len(parts)), key=lambda at: (listed[at].name != name, means[at]))
    face, nearest = listed[at], [known[row] for row in rows[at, : len(known)]]
    distance = (
        face.distance
        if face.name == name and face.distance
        else round(float(means[at]), 2)
        if known
        else None
    )
    stored = collection.store.photos.get({identifier for identifier, _ in nearest})
    exemplars = tuple(
        ExemplarFace(identifier, file.path, part.box or (), part.time, round(float(its), 2))
        for (identifier, part), its in zip(nearest, distances[at], strict=False)
        if identifier in stored
        for file in (stored[identifier].photo.present_files or stored[identifier].photo.current_files)[:1]
    )
    return FaceReasons(_summary(photo, name, face, at + 1, distance), is_named, face.box, distance, exemplars)


def _summary(photo: StoredPhoto, name: str, face: Face, number: int, distance: float | None) -> str:
    if name in photo.annotation.absent:
        return "Not given: it was rejected on this photo."
    if face.name == name and face.state in SAID:
        how = "" if face.state == "confirmed" else ", which recurs on the photos with this name"
        return f"It is a keyword of this photo, and means face {number}{how}."
    if name in photo.said_people:
        return "It is a keyword of this photo, but no face is clearly meant. Choose one with `pictag people name`."
    if distance is None:
        return "Not given: no face is known to be this person's. Name one with `pictag people name`."
    measured = f"face {number} lies at {distance:.2f} from this person's faces"
    if face.name == name and face.state == "guessed":
        return f"Given: {measured}, and the threshold is 1."
    if face.state in NAMED:
        return f"Not given: {measured}, but is taken for {face.name}."
    if distance < 1:
        return (
            f"Not given: {measured}, but is as near to somebody else, or to a face that is not this person's."
        )
    review = " It is offered for review." if face.name == name and distance < POSSIBLE + 0.01 else ""
    return f"Not given: {measured}, and the threshold is 1.{review}"
