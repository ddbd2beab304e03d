"""What `annotate` reads from a document."""

import base64
import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.errors import UsageError
from dcmrm.foreign.foreign_index import Address, values_at
from dcmrm.foreign.tag_field import DEFAULT_FIELD
from dcmrm.model.learning import BACKGROUND_SIZE
from dcmrm.tagging.service import Record
from dcmrm.words import Keyword, check_word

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

    def record(self) -> Record:
        """To name a field of keywords is to teach them on purpose, as a labels file does."""
        assert self.vector is not None
        keywords = [Keyword(word, "labels") for word in self.keywords]
        return Record(photo_id(self.address), self.vector, keywords, captions=self.texts)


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


# Bounds the memory of learning, whatever the size of the index.
MAX_EXAMPLES = 10_000


@dataclass(frozen=True)
class Sample:
    """Drawn by the hashes of the addresses, so a second run learns the same model."""

    examples: list[Item]
    """Documents with keywords and, as far as there is room, with text."""
    background: list[Item]
    dimensions: int
    """The usual length of the vectors, or 0 if there are none."""

    @classmethod
    def draw(cls, items: Iterable[Item], read: Callable[[set[Address]], Iterable[Item]]) -> "Sample":
        """`items` need no vectors, which are most of the cost of reading. `read` gives those of the chosen."""
        examples, background = _Greatest(MAX_EXAMPLES), _Greatest(BACKGROUND_SIZE)
        for item in items:
            rank = photo_id(item.address)
            background.offer(rank, item.address)
            if item.keywords or item.texts:
                examples.offer(f"{bool(item.keywords):d}{rank}", item.address)
        chosen = examples.addresses(), background.addresses()
        found = {item.address: item for item in read({*chosen[0], *chosen[1]})}
        lengths = {address: len(item.vector) for address, item in found.items() if item.vector is not None}
        counts = Counter(lengths.values())
        usual = max(sorted(counts), key=counts.__getitem__, default=0)
        kept = [[found[address] for address in own if lengths.get(address) == usual] for own in chosen]
        return cls(kept[0], kept[1] or kept[0][:BACKGROUND_SIZE], usual)


def photo_id(address: Address) -> str:
    """The model wants ids that are as good as random. The index's name only breaks ties, so a copy learns alike."""
    return hashlib.blake2b(repr(address[1:]).encode(), digest_size=12).hexdigest() + address.index_name


class _Greatest:
    """The addresses of the greatest ranks. One that comes twice counts once."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._ranks: list[str] = []
        self._addresses: dict[str, Address] = {}

    def offer(self, rank: str, address: Address) -> None:
        if rank not in self._addresses:
            self._addresses[rank] = address
            heapq.heappush(self._ranks, rank)
        if len(self._ranks) > self._size:
            del self._addresses[heapq.heappop(self._ranks)]

    def addresses(self) -> list[Address]:
        return [self._addresses[rank] for rank in sorted(self._addresses)]
