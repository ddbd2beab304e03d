"""What `annotate` reads from a document."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.errors import UsageError
from dcmrm.plugin.foreign import Address, values_at
from dcmrm.plugin.tag_field import DEFAULT_FIELD
from dcmrm.words import check_word

# What a text says about its picture, it says early.
_TEXT_CHARACTERS = 2_000


@dataclass(frozen=True, kw_only=True)
class Fields:
    """Paths into `_source`, such as `media.file`. Give either `image` or `vector`."""

    image: str | None = None
    """The name of an image. Of several, the first counts."""
    vector: str | None = None
    """An array of numbers."""
    text: Sequence[str] = ()
    """Titles and descriptions."""
    keywords: Sequence[str] = ()
    """Words that people gave, one a value. They teach the model."""
    tags: str = DEFAULT_FIELD
    """The top-level field to write."""

    def __post_init__(self) -> None:
        if isinstance(self.text, str) or isinstance(self.keywords, str):
            raise UsageError("The text and keyword fields are lists of names. Put the name in a list.")
        if bool(self.image) == bool(self.vector):
            raise UsageError("Name either the field with the image's path or the field with its vector.")
        if any(name.partition(".")[0] == self.tags for name in self.inputs):
            raise UsageError(
                f"The field {self.tags} cannot be both read and written. Name another for the tags."
            )

    @property
    def inputs(self) -> list[str]:
        return [self.image or self.vector or "", *self.text, *self.keywords]


@dataclass(frozen=True, eq=False)
class Item:
    """A document as the model needs it."""

    address: Address
    vector: Floats | None
    keywords: tuple[str, ...]
    texts: tuple[str, ...]
    problem: str | None = None
    """Why a document that has something in the vector's field has no vector."""


def read_item(hit: Json, fields: Fields, is_unit: bool) -> Item:
    """An image's vector is the one that the encoding pass has stored."""
    source = hit.get("_source", {})
    keywords = []
    for value in _strings(source, fields.keywords):
        with suppress(UsageError):
            keywords.append(check_word(value))
    texts = tuple(text[:_TEXT_CHARACTERS] for text in _strings(source, fields.text))
    vector, problem = None, None
    if fields.vector and (numbers := values_at(source, fields.vector)):
        vector = _vector(numbers)
        problem = f"{fields.vector} is not a vector: finite numbers, not all zero" if vector is None else None
    elif fields.image and (encoded := own_values(hit, fields).get("encoded")):
        vector = np.frombuffer(base64.b64decode(encoded["vector"]), "<f2").astype(np.float32)
    if vector is not None and is_unit:
        vector /= np.linalg.norm(vector)
    return Item(Address.of(hit), vector, tuple(dict.fromkeys(keywords)), texts, problem)


def own_values(hit: Json, fields: Fields) -> Json:
    """What an earlier run has written into the document."""
    return hit.get("_source", {}).get(fields.tags) or {}


def _strings(source: Json, paths: Sequence[str]) -> list[str]:
    values = (value for path in paths for value in values_at(source, path))
    return [str(value) for value in values if type(value) in (str, int) and value != ""]


def _vector(numbers: list[object]) -> Floats | None:
    with suppress(TypeError, ValueError), np.errstate(over="ignore"):
        vector = np.array(numbers, np.float32)
        if vector.ndim == 1 and 0 < np.linalg.norm(vector) < np.inf:
            return vector
    return None
