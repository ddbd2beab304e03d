"""The part of an index that the model is learnt from."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from dcmrm.model.learning import BACKGROUND_SIZE
from dcmrm.plugin.items import Item

# Bounds the memory of learning, whatever the size of the index.
MAX_EXAMPLES = 10_000


@dataclass(frozen=True)
class Sample:
    """Drawn by the hashes of the ids, so a second run learns the same model."""

    examples: list[Item]
    """Documents with keywords and, as far as there is room, with text."""
    background: list[Item]
    dimensions: int
    """The usual length of the vectors, or 0 if there are none."""

    @classmethod
    def of(cls, items: Iterable[Item]) -> "Sample":
        examples, background = _Greatest(MAX_EXAMPLES), _Greatest(BACKGROUND_SIZE)
        for item in items:
            if item.vector is not None:
                rank = photo_id(item)
                background.offer(rank, item)
                if item.keywords or item.texts:
                    examples.offer(f"{bool(item.keywords):d}{rank}", item)
        lengths = Counter(_length(item) for item in background.items())
        usual = max(lengths, key=lambda length: (lengths[length], length), default=0)
        return cls(
            *([own for own in kept.items() if _length(own) == usual] for kept in (examples, background)),
            usual,
        )


def photo_id(item: Item) -> str:
    """The model wants ids that are as good as random. Without the index's name, a copy gets the same tags."""
    vector = b"" if item.vector is None else item.vector.tobytes()
    return hashlib.blake2b(repr(item.address[1:]).encode() + vector, digest_size=12).hexdigest()


def _length(item: Item) -> int:
    return 0 if item.vector is None else len(item.vector)


class _Greatest:
    """The items of the greatest ranks. One that comes twice counts once."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._ranks: list[str] = []
        self._items: dict[str, Item] = {}

    def offer(self, rank: str, item: Item) -> None:
        if rank not in self._items:
            self._items[rank] = item
            heapq.heappush(self._ranks, rank)
        if len(self._ranks) > self._size:
            del self._items[heapq.heappop(self._ranks)]

    def items(self) -> list[Item]:
        return [self._items[rank] for rank in sorted(self._items)]
