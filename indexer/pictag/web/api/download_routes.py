"""Downloading a selection."""

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from dcmrm.engine.documents import PAGE_SIZE, batches
from pictag.web.api.photo_routes import binary
from pictag.web.api.shapes import PhotoId, name_of
from pictag.web.downloads import Selection, zipped
from pictag.web.gallery import Served

router = APIRouter(tags=["downloads"])
MAX_PHOTOS = 5_000


class Wanted(BaseModel):
    ids: list[PhotoId] = Field(min_length=1, max_length=MAX_PHOTOS)


class Download(BaseModel):
    url: str = Field(description="Of the ZIP file, for the next ten minutes.")
    photos: int = Field(description="Those of which it holds a file.")
    bytes: int = Field(description="Of its files together.")
    missing: list[str] = Field(
        description="The files that it lacks. A photo that has left the index is named by its id."
    )


@router.post("/downloads")
def prepare_download(gallery: Served, wanted: Wanted) -> Download:
    """Check the originals of these photos, with the other files of their shots."""
    selection = Selection()
    for page in batches(dict.fromkeys(wanted.ids), PAGE_SIZE):
        found = gallery.collection.store.photos.get(page)
        photos = [found[id].photo for id in page if id in found and found[id].photo.current_files]
        known = gallery.shots(photos)
        selection.add(
            [[known[id] for id in own.shot.ids if id in known] if own.shot else [own] for own in photos]
        )
        selection.missing += [id for id in page if id not in known]
    return Download(
        url=f"/api/downloads/{gallery.downloads.offer(selection)}",
        photos=selection.photos,
        bytes=sum(entry.size for entry in selection.entries),
        missing=[name_of(path) for path in selection.missing],
    )


@router.get("/downloads/{name}", **binary("application/zip"))
def download(gallery: Served, name: str) -> StreamingResponse:
    """The ZIP file. If files are left out, `missing.txt` in it names them."""
    headers = {
        "content-disposition": 'attachment; filename="photos.zip"',
        "cache-control": "private, no-store",
    }
    return StreamingResponse(zipped(gallery.downloads.get(name)), 200, headers, "application/zip")
