"""One photo: its record, its pictures, and the reason for a tag."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from dcmrm.errors import NotFound
from pictag.exchange.photo_records import Location, Place, Tag, record_of
from pictag.face import NAMED, Box, FaceState
from pictag.media.files import extension
from pictag.people.listing import face_records
from pictag.query.syntax import field_term
from pictag.review.word_photos import find_word
from pictag.review.word_report import explain_word
from pictag.store.photo_source import review_states
from pictag.tagging.reasons import Reasons
from pictag.web import thumbnails
from pictag.web.api.shapes import PhotoId, Picture, WordParameter, name_of, readable
from pictag.web.gallery import Gallery, Served
from pictag.web.originals import is_missing, original_path, why_unavailable

router = APIRouter(tags=["photos"])

# An id is a hash of the file, so its pictures never change.
_FOR_EVER = {"cache-control": "private, max-age=31536000, immutable"}
_VIDEO_TYPES = {"mp4": "video/mp4", "m4v": "video/mp4", "mov": "video/quicktime", "webm": "video/webm"}


class Searchable(BaseModel):
    value: str
    term: str = Field(description="The search for the photos that share it.")


class File(BaseModel):
    name: str
    folder: Searchable
    missing: bool = Field(description="Whether it is gone or has changed, as of now.")
    is_copy: bool = Field(description="False for another file of the shot, such as a RAW file.")


class Keyword(BaseModel):
    word: str
    origins: list[str] = Field(description="Of `file`, `sidecar`, `labels` and `user`.")


class Face(BaseModel):
    number: int = Field(description="From 1, from left to right.")
    box: Box = Field(description="Left, top, width and height, as fractions of the upright picture.")
    time: float | None = Field(description="Of a video: the second at which it is there.")
    state: FaceState
    name: str | None = Field(description="With the state `suggested`, only who it may be.")
    group: int | None


@dataclass(frozen=True)
class Reason(Reasons):
    """One word for one photo. `region` is the part of the picture behind it: its `box`, or that of its face."""

    region: Box | None = None


class Photo(Picture):
    """The metadata is that of its first file. The keywords are those of all."""

    files: list[File]
    taken: str | None
    location: Location | None
    place: Place | None
    camera: Searchable | None
    title: str | None
    caption: str | None
    rating: int | None
    keywords: list[Keyword]
    tags: list[Tag]
    rejections: list[str]
    printed: str | None
    kind: str = Field(description="`photo` or `video`.")
    duration: float | None
    unavailable: str | None = Field(description="Why none of its files can be read now.")
    faces: list[Face]
    reviewed: bool = Field(description="Whether `is:reviewed` finds it.")


def binary(media_type: str) -> dict[str, Any]:
    """What a route that gives no JSON tells the schema."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


@router.get("/photos/{id}")
def photo(gallery: Served, id: PhotoId) -> Photo:
    """A photo's metadata and words."""
    stored = gallery.photo(id)
    files = sorted(stored.current_files, key=lambda file: file.state != "present")
    record = record_of(stored, files[0])
    holders = {file.path: own for own in gallery.shots([stored]).values() for file in own.current_files}
    origins: dict[str, dict[str, None]] = {}
    for keyword in stored.keywords():
        origins.setdefault(keyword.word, {})[keyword.origin] = None
    return Photo(
        id=id,
        name=name_of(record.path),
        width=record.width,
        height=record.height,
        files=[
            File(
                name=name_of(file.path),
                folder=_searchable("folder", os.path.dirname(file.path)),
                missing=file.path not in holders or is_missing(holders[file.path], file),
                is_copy=file in files[1:],
            )
            for file in (*files, *(stored.shot.files if stored.shot else ()))
        ],
        taken=record.taken,
        location=record.location,
        place=record.place,
        camera=_searchable("camera", record.camera) if record.camera else None,
        title=record.title,
        caption=record.caption,
        rating=record.rating,
        keywords=[Keyword(word=word, origins=list(own)) for word, own in origins.items()],
        tags=list(record.tags),
        rejections=list(record.rejections),
        printed=record.printed,
        kind=record.kind,
        duration=record.duration,
        unavailable=(why := why_unavailable(stored)) and readable(why),
        faces=[Face.model_validate(own, from_attributes=True) for own in face_records(stored)],
        reviewed="reviewed" in review_states(stored),
    )


@router.get("/photos/{id}/reason")
def reason(gallery: Served, id: PhotoId, word: WordParameter) -> Reason:
    """Why the photo has this tag or lacks it, as `pictag explain` gives it."""
    (_, meant), stored = find_word(gallery.searcher.views, word), gallery.photo(id)
    reasons = explain_word(gallery.collection, gallery.teacher.learner.stored_tagging(), stored, meant)
    exemplars = tuple(replace(own, path=readable(own.path)) for own in reasons.exemplars if own.path)
    shown = replace(Reason(**vars(reasons)), exemplars=exemplars, region=reasons.box)
    if not reasons.face:
        return shown
    others = tuple(replace(own, path=readable(own.path)) for own in reasons.face.exemplars)
    shown = replace(shown, face=replace(reasons.face, exemplars=others))
    # The face that is merely nearest to a name is not the one behind it.
    face = next((own for own in stored.current_faces if own.name == meant.word and own.state in NAMED), None)
    return replace(shown, region=face.box, time=face.time) if face else shown


@router.get("/photos/{id}/thumbnail", **binary("image/webp"))
async def thumbnail(gallery: Served, request: Request, id: PhotoId) -> Response:
    """Upright, in sRGB, and at most 440 pixels high."""
    return await decoded(gallery, request, lambda: thumbnail_response(gallery, id, _FOR_EVER))


@router.get("/photos/{id}/preview", **binary("image/jpeg"))
async def preview(gallery: Served, request: Request, id: PhotoId) -> Response:
    """Upright, in sRGB, and at most 2,560 pixels along either edge."""
    return await decoded(
        gallery,
        request,
        lambda: Response(thumbnails.preview(gallery.photo(id)), 200, _FOR_EVER, "image/jpeg"),
    )


@router.get("/photos/{id}/full", **binary("image/jpeg"))
async def full(gallery: Served, request: Request, id: PhotoId) -> Response:
    """Upright, in sRGB, and with all its pixels. A picture of over 65 megapixels is halved until it is not."""
    async with gallery.full_decoder:
        return await decoded(
            gallery,
            request,
            lambda: Response(thumbnails.full_picture(gallery.photo(id)), 200, _FOR_EVER, "image/jpeg"),
        )


@router.get("/photos/{id}/faces/{number}", **binary("image/jpeg"))
async def face(gallery: Served, request: Request, id: PhotoId, number: int) -> Response:
    """A square of 192 pixels around one of the photo's faces."""
    stored = await run_in_threadpool(gallery.photo, id)
    found = next((own for own in face_records(stored) if own.number == number), None)
    if found is None:
        raise NotFound(f"This photo has no face {number}. Open the photo again.")
    # Another face model may number the faces anew, so the browser asks each time whether its picture holds.
    headers = {"etag": f'"{hashlib.sha256(repr((found.box, found.time)).encode()).hexdigest()[:16]}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(None, 304, headers)
    return await decoded(
        gallery,
        request,
        lambda: Response(thumbnails.face_thumbnail(stored, found), 200, headers, "image/jpeg"),
    )


@router.head("/photos/{id}/original", include_in_schema=False)
@router.get("/photos/{id}/original", **binary("application/octet-stream"))
def original(gallery: Served, id: PhotoId) -> Response:
    """The file itself, as a download. A video has its own media type, and can be played in ranges."""
    stored = gallery.photo(id)
    path = original_path(stored)
    video_type = _VIDEO_TYPES.get(extension(path)) if stored.kind == "video" else None
    return FileResponse(path, media_type=video_type or "application/octet-stream", filename=name_of(path))


def thumbnail_response(gallery: Gallery, identifier: str, headers: dict[str, str]) -> Response:
    return Response(gallery.thumbnails.get(gallery.photo(identifier)), 200, headers, "image/webp")


async def decoded(gallery: Gallery, request: Request, make: Callable[[], Response]) -> Response:
    """Waits for a free decoder, by when the owner may have scrolled on."""
    async with gallery.decoders:
        if await request.is_disconnected():
            return Response(status_code=204)
        return await run_in_threadpool(make)


def _searchable(field: str, value: str) -> Searchable:
    return Searchable(value=readable(value), term=readable(field_term(field, value)))
