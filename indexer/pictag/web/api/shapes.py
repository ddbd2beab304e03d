"""What several routes take and give."""

import os
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field, StringConstraints

from dcmrm.words import MAX_WORD_LENGTH

ID_PATTERN = "^[0-9a-f]{64}$"
PhotoId = Annotated[str, StringConstraints(pattern=ID_PATTERN)]
WordParameter = Annotated[str, Query(max_length=MAX_WORD_LENGTH)]


class Picture(BaseModel):
    """Enough of a photo to lay it out."""

    id: str = Field(description="The SHA-256 of its file.")
    name: str
    width: int
    height: int


class Suggestion(BaseModel):
    text: str = Field(description="What the box holds once it is taken.")
    word: str
    count: int


def readable(text: str) -> str:
    """JSON cannot hold a byte of a path that is not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def name_of(path: str) -> str:
    return readable(os.path.basename(path))
