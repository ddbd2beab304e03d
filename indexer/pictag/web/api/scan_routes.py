"""The first run: choosing a folder, and watching its scan."""

import os
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from dcmrm.errors import DcmrmError, NotFound
from pictag.store.photo_source import real_path, stored_path
from pictag.web import folders
from pictag.web.api.shapes import name_of, readable
from pictag.web.gallery import Served
from pictag.web.guard import Access
from pictag.web.problems import Forbidden
from pictag.web.scan import Scan

router = APIRouter(tags=["scanning"])
_MAX_PATH_LENGTH = 32_767


class Session(BaseModel):
    is_owner: bool = Field(description="Whether this browser may list and scan folders.")
    tiles: str | None = Field(description="The address that `serve --tiles` names.")
    scan: Scan | None = Field(description="The one that runs, or else the last. Only the owner is told.")


class Folder(BaseModel):
    name: str
    path: str = Field(description="A byte that is not UTF-8 is NUL and two hex digits.")


class Listing(BaseModel):
    path: str
    parent: str | None
    folders: list[Folder]
    photos: int = Field(description="The photos and videos directly in it, by their files' endings.")
    places: list[Folder] = Field(description="The home, Pictures and the drives.")
    indexed: list[str] = Field(description="The outermost folders of the index's photos.")
    remembered: list[str] = Field(description="Those of `faces` and `text` that every scan looks for.")


class Order(BaseModel):
    folder: str = Field(min_length=1, max_length=_MAX_PATH_LENGTH)
    faces: bool = Field(False, description="True is `--faces`. False leaves it as the index remembers it.")
    text: bool = Field(False, description="Likewise for `--text`.")


def _is_owner(request: Request) -> bool:
    access: Access = request.app.state.access
    return access.is_owner(request)


def _only_owner(request: Request) -> None:
    if not _is_owner(request):
        raise Forbidden(
            "Only a browser of the gallery's own user, on its computer and with no proxy, may choose folders. "
            "Run `pictag index FOLDER` there."
        )


_OWNER = [Depends(_only_owner)]


@router.get("/session")
def session(gallery: Served, request: Request) -> Session:
    """What this browser may do, and how far the scan has come. It needs neither an index nor the engine."""
    is_owner = _is_owner(request)
    return Session(
        is_owner=is_owner, tiles=request.app.state.tiles, scan=gallery.scanner.scan if is_owner else None
    )


@router.get("/folders", dependencies=_OWNER)
def list_folder(
    gallery: Served,
    path: Annotated[
        str, Query(max_length=_MAX_PATH_LENGTH, description="Default: Pictures, or the home.")
    ] = "",
) -> Listing:
    """The folders in a folder of the gallery's computer."""
    folder = folders.chosen_folder(real_path(path))
    inside, photos = folders.contents(folder)
    known: list[str] = []
    remembered: list[str] = []
    # A folder is chosen before there is an index.
    with suppress(DcmrmError):
        known = gallery.folders.get(folders.indexed_folders)
        remembered = [*gallery.collection.store.settings.extractors]
    return Listing(
        path=stored_path(folder),
        parent=None if (parent := os.path.dirname(folder)) == folder else stored_path(parent),
        folders=[Folder(name=name_of(own), path=stored_path(own)) for own in inside],
        photos=photos,
        places=[Folder(name=readable(name), path=stored_path(own)) for own, name in folders.places().items()],
        indexed=[stored_path(own) for own in known],
        remembered=remembered,
    )


@router.post("/scan", dependencies=_OWNER)
def start_scan(gallery: Served, order: Order) -> Scan:
    """Start `pictag index` on a folder, with the exclusions of the last run. `/api/session` follows it."""
    folder = folders.chosen_folder(real_path(order.folder))
    gallery.scanner.start(folder, scan := Scan(folder=readable(folder)), faces=order.faces, text=order.text)
    return scan


@router.delete("/scan", dependencies=_OWNER)
def stop_scan(gallery: Served) -> Scan:
    """Answers when the scan has ended. The photos that it has done are kept."""
    gallery.scanner.stop()
    if (scan := gallery.scanner.scan) is None:
        raise NotFound("No scan has been started from this gallery. Stop `pictag index` in its terminal.")
    return scan
