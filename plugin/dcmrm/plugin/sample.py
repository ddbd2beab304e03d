"""The part of an index that the model is learnt from."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from dcmrm.model.learning import BACKGROUND_SIZE
from dcmrm.plugin.foreign import Address
from dcmrm.plugin.items import Item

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
