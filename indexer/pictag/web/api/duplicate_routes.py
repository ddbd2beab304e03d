"""Near-identical photos, side by side. Nothing here deletes a file."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from pictag.admin.duplicates import Duplicate, duplicates
from pictag.web.api.shapes import Picture, name_of, readable
from pictag.web.gallery import Served

router = APIRouter(tags=["duplicates"])


class DuplicateFile(Picture):
    path: str
    bytes: int | None = Field(description="Null if the file cannot be reached now.")
    is_exact: bool = Field(description="Whether it is a copy of the group's first file.")


class DuplicateGroup(BaseModel):
    files: list[DuplicateFile] = Field(description="The best first.")


class Duplicates(BaseModel):
    total: int = Field(description="Of the groups.")
    groups: list[DuplicateGroup]


@router.get("/duplicates")
def list_duplicates(
    gallery: Served,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 20,
) -> Duplicates:
    """A page of the groups that `pictag duplicates` lists."""
    groups = gallery.duplicates.get(duplicates)
    return Duplicates(
        total=len(groups), groups=[_as_it_is_now(own) for own in groups[offset : offset + limit]]
    )


def _as_it_is_now(group: Sequence[Duplicate]) -> DuplicateGroup:
    """The owner deletes files while the groups are cached. One that is gone must never pass for the one to keep."""
    sizes = {}
    for file in group:
        with suppress(OSError):
            sizes[file.path] = os.stat(file.path).st_size
    files = sorted(group, key=lambda own: own.path not in sizes)
    return DuplicateGroup(
        files=[
            DuplicateFile(
                id=own.id,
                name=name_of(own.path),
                path=readable(own.path),
                width=own.width,
                height=own.height,
                bytes=sizes.get(own.path),
                is_exact=at > 0 and own.id == files[0].id,
            )
            for at, own in enumerate(files)
        ]
    )
