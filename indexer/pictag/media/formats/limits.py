"""How large an image may be, and how much memory the decoding threads may use together."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pictag.media.errors import UnreadablePhoto

# Cameras that shift their sensor write up to 400 megapixels.
MAX_PIXELS = 500_000_000
# What the indexer's 1.2 GB leave beside the model, the interpreter and the files being held.
_SHARED_BYTES = 400_000_000
# Enough for 200 megapixels in a progressive JPEG, an interlaced PNG or a HEIC.
MAX_DECODE_BYTES = 2_000_000_000


def check_size(size: tuple[int, int]) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise UnreadablePhoto(
            f"{size[0]:,} × {size[1]:,} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )
    if min(size) < 1:
        raise UnreadablePhoto("the image has no pixels")


class MemoryBudget:
    """Makes large decodes take turns. One that needs more than the whole budget runs alone."""

    def __init__(self, total: int) -> None:
        self._total = self._free = total
        self._changed = threading.Condition()
        # Held while waiting, so that small decodes cannot overtake a large one for ever.
        self._queue = threading.Lock()

    @contextmanager
    def reserve(self, size: int) -> Iterator[None]:
        if size > MAX_DECODE_BYTES:
            raise UnreadablePhoto(
                f"decoding it takes {size / 1e9:.1f} GB of memory, over the limit of "
                f"{MAX_DECODE_BYTES // 10**9} GB; save it as a baseline JPEG, a PNG or a TIFF"
            )
        share = min(size, self._total)
        with self._queue, self._changed:
            self._changed.wait_for(lambda: self._free >= share)
            self._free -= share
        try:
            yield
        finally:
            with self._changed:
                self._free += share
                self._changed.notify_all()


reserve = MemoryBudget(_SHARED_BYTES).reserve
