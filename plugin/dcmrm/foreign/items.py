"""What `annotate` reads from a document: its words, and the vector of its picture."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from dcmrm.arrays import Floats, pack_vector, unpack_vector
from dcmrm.engine.client import Json
from dcmrm.errors import DcmrmError, UsageError
from dcmrm.foreign.foreign_index import Address, values_at
from dcmrm.foreign.state import Correction, digest
from dcmrm.foreign.tag_field import COMPARED, DEFAULT_FIELD
from dcmrm.foreign.vectors import Picture, Vectors
from dcmrm.regions import Regions, pack_region
from dcmrm.tagging.service import Record
from dcmrm.words import Keyword, check_word

_R = TypeVar("_R")

# What a text says about its picture, it says early.
_TEXT_CHARACTERS = 2_000
# A key's first digits stand for the image's name and the recipe, and the rest for its version.
_NAME_DIGITS, _VERSION_DIGITS = 24, 8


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
    rejections: Sequence[str] = ()
    """Words that people found wrong, one a value. They teach it too."""
    tags: str = DEFAULT_FIELD
    """The top-level field to write."""

    def __post_init__(self) -> None:
        if any(isinstance(own, str) for own in (self.text, self.keywords, self.rejections)):
            raise UsageError("The text and keyword fields are lists of names. Put the name in a list.")
        if bool(self.image) == bool(self.vector):
            raise UsageError("Name either the field with the image's path or the field with its vector.")
        if any(name.partition(".")[0] == self.tags for name in self.inputs):
            raise UsageError(
                f"The field {self.tags} cannot be both read and written. Name another for the tags."
            )

    @property
    def spoken(self) -> list[str]:
        """Those that hold what people have said."""
        return [*self.text, *self.keywords, *self.rejections]

    @property
    def inputs(self) -> list[str]:
        return [self.image or self.vector or "", *self.spoken]

    @property
    def read(self) -> list[str]:
        """All that tagging reads of a document."""
        return [*self.inputs, *(f"{self.tags}.{member}" for member in COMPARED)]


class Images(Protocol):
    """Turns the values of an image field into vectors. A method raises `DcmrmError` to fail one document.

    With a member `watched` that is false, a run asks for the versions of new names only.
    """

    @property
    def recipe(self) -> str:
        """Says how the vectors are made. Those of another recipe are made again."""

    @property
    def workers(self) -> int:
        """How many threads may call it at once."""

    def version(self, name: str) -> str:
        """Quick to get, and another whenever the image is another."""

    def vector(self, name: str) -> Floats:
        """The image's vector (d,), or that and then its regions' (1 + k, d)."""


@dataclass(frozen=True, eq=False)
class Item:
    """A document as the model needs it."""

    address: Address
    stored: Json
    """What an earlier run has written into it."""
    keywords: tuple[Keyword, ...]
    rejections: tuple[str, ...]
    texts: tuple[str, ...]
    image: str = ""
    key: str | None = None
    picture: Picture | None = None
    problem: str | None = None
    """Why its image or vector cannot be used. An image that is out of reach for now keeps its picture."""

    @property
    def is_away(self) -> bool:
        """Whether it has tags from the image that it names, but no vector to renew them from."""
        is_same = self.key or (self.stored.get("encoded") or {}).get("image") == self.image
        return bool(self.image and is_same and not self.picture)

    def corrected(self, correction: Correction) -> "Item":
        confirmed = (Keyword(word, "user") for word in correction.confirmed)
        rejections = (
            *(own for own in self.rejections if own not in correction.confirmed),
            *correction.rejected,
        )
        return replace(self, keywords=(*self.keywords, *confirmed), rejections=rejections)

    def record(self) -> Record:
        assert self.picture
        vector, regions, _ = self.picture
        return Record(
            photo_id(self.address), vector, self.keywords, self.rejections, self.texts, regions=regions
        )


def photo_id(address: Address) -> str:
    """The model wants ids that are as good as random. The index's name only breaks ties, so a copy learns alike."""
    return hashlib.blake2b(repr(address[1:]).encode(), digest_size=12).hexdigest() + address.index_name


@dataclass
class ItemReader:
    """Reads documents, and stores the vector of each image that it has to encode."""

    fields: Fields
    vectors: Vectors
    recipe: str
    is_unit: bool
    is_searchable: bool
    images: Images | None = None
    """Without it, only the images that were encoded before have vectors."""
    encoded: int = 0

    def named(self, hits: Iterable[Json], *, check: bool = False) -> list[Item]:
        """Without the images' vectors yet. `check` asks for the version of an image that has a key, too."""
        items = (
            [self.words_of(hit) for hit in hits] if self.fields.image else list(map(self._with_vector, hits))
        )
        due = [item for item in items if item.image and (check or not item.key)] if self.images else []
        versioned = dict(zip(due, self._each(self._versioned, due), strict=True))
        return [versioned.get(item, item) for item in items]

    def loaded(self, items: Sequence[Item]) -> list[Item]:
        """With their vectors, which are stored and searchable when it returns."""
        if not (self.fields.image or self.is_searchable):
            return list(items)
        pictures = self.vectors.get(key for item in items for key in (item.key, self._kept_key(item)) if key)
        lacking = {
            item.key: item for item in items if item.key and item.key not in pictures and not item.problem
        }
        made = dict(zip(lacking, self._each(self._picture, list(lacking.values())), strict=True))
        new = {key: own for key, own in made.items() if isinstance(own, Picture)}
        self.encoded += len(new) if self.fields.image else 0
        unsearched = {
            key: own for key, own in pictures.items() if self.is_searchable and not own.is_searchable
        }
        self.vectors.put(
            {key: own._replace(is_searchable=self.is_searchable) for key, own in (new | unsearched).items()}
        )
        pictures |= new
        done = []
        for item in items:
            if isinstance(problem := made.get(item.key or ""), str):
                item = replace(item, key=self._kept_key(item), problem=problem)
            picture = item.picture or pictures.get(item.key or "")
            done.append(replace(item, picture=picture and self._scaled(picture)))
        return done

    def words_of(self, hit: Json) -> Item:
        """All but the vector. To name a field of keywords is to teach them on purpose, as a labels file does."""
        source, fields = hit.get("_source", {}), self.fields
        stored = source.get(fields.tags)
        item = Item(
            Address.of(hit),
            stored if isinstance(stored, dict) else {},
            tuple(Keyword(word, "labels") for word in _words(source, fields.keywords)),
            _words(source, fields.rejections),
            tuple(text[:_TEXT_CHARACTERS] for text in _strings(source, fields.text)),
        )
        if not fields.image or (name := next(iter(values_at(source, fields.image)), "")) == "":
            return item
        if not isinstance(name, str):
            return replace(item, problem=f"{fields.image} is not a string")
        item = replace(item, image=name)
        return replace(item, key=self._kept_key(item))

    def _with_vector(self, hit: Json) -> Item:
        item, name = self.words_of(hit), self.fields.vector or ""
        if not (numbers := values_at(hit.get("_source"), name)):
            return item
        if (vector := _vector(numbers)) is None:
            return replace(item, problem=f"{name} is not a vector: finite numbers, not all zero")
        key = hashlib.sha256(self.recipe.encode() + vector.tobytes()).hexdigest()[
            : _NAME_DIGITS + _VERSION_DIGITS
        ]
        return replace(item, picture=self._scaled(Picture(vector)), key=key if self.is_searchable else None)

    def _kept_key(self, item: Item) -> str | None:
        """The stored key, if it is of the image that the document names now."""
        key = item.stored.get("key")
        return key if item.image and isinstance(key, str) and key.startswith(self._name_key(item)) else None

    def _name_key(self, item: Item) -> str:
        return digest([self.recipe, ascii(item.image)], _NAME_DIGITS)

    def _versioned(self, item: Item) -> Item:
        assert self.images
        try:
            return replace(
                item, key=self._name_key(item) + digest(self.images.version(item.image), _VERSION_DIGITS)
            )
        except DcmrmError as error:
            return replace(item, problem=f"{item.image}: {error}")

    def _picture(self, item: Item) -> Picture | str:
        """Rounded as it is stored, so that every later run gives the same tags. Or else what went wrong."""
        if item.picture or not self.images:
            return item.picture or f"{item.image}: it has not been encoded"
        try:
            whole, *regions = np.atleast_2d(self.images.vector(item.image))
        except DcmrmError as error:
            return f"{item.image}: {error}"
        packed = b"".join(pack_region(region, whole) for region in regions)
        return Picture(unpack_vector(pack_vector(whole)), Regions(packed))

    def _scaled(self, picture: Picture) -> Picture:
        return (
            picture._replace(vector=picture.vector / np.linalg.norm(picture.vector))
            if self.is_unit
            else picture
        )

    def _each(self, work: Callable[[Item], _R], items: Sequence[Item]) -> list[_R]:
        if not (self.images and items):
            return list(map(work, items))
        pool = ThreadPoolExecutor(self.images.workers)
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)


def _words(source: Json, paths: Sequence[str]) -> tuple[str, ...]:
    words = []
    for value in _strings(source, paths):
        with suppress(UsageError):
            words.append(check_word(value))
    return tuple(dict.fromkeys(words))


def _strings(source: Json, paths: Sequence[str]) -> list[str]:
    values = (value for path in paths for value in values_at(source, path))
    return [str(value) for value in values if type(value) in (str, int) and value != ""]


def _vector(numbers: list[object]) -> Floats | None:
    with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
        vector = np.array(numbers[0] if isinstance(numbers[0], np.ndarray) else numbers, np.float32)
        if vector.ndim == 1 and 0 < np.linalg.norm(vector) < np.inf:
            return vector
    return None
