"""From texts to vectors, on every core."""

import os
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from dcmrm.arrays import Floats, Ints
from pictag.encoders.runtime import open_model
from pictag.encoders.store import TOKENIZER_FILE

LENGTH = 64
# It ends a text and pads it.
END = 1
# Far more than 64 tokens take. It bounds the work on a text of any length.
MOST_CHARACTERS = 4096
# Enough rows to be worth reading the weights for, and few enough to stay in the processor's cache.
BATCH = 4


class TextModel:
    def __init__(self, path: Path) -> None:
        self._session = open_model(path)
        self._tokenizer = Tokenizer.from_file(str(path.with_name(TOKENIZER_FILE))).compile()

    def token_ids(self, texts: Sequence[str]) -> Ints:
        """(n, 64). What does not fit is cut off."""
        ids = np.full((len(texts), LENGTH), END, np.int64)
        for row, text in zip(ids, texts, strict=True):
            tokens = self._tokenizer.encode(text[:MOST_CHARACTERS]).ids[: LENGTH - 1]
            row[: len(tokens)] = tokens
        return ids

    def encode(self, texts: Sequence[str]) -> Generator[dict[str, Floats], None, None]:
        """The vectors, a few at a time. Closing the iterator drops the work that has not begun."""
        batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        pool = ThreadPoolExecutor(cores)
        try:
            yield from pool.map(self._encode_batch, batches)
        finally:
            pool.shutdown(cancel_futures=True)

    def _encode_batch(self, texts: Sequence[str]) -> dict[str, Floats]:
        return dict(zip(texts, self._session.run(ids=self.token_ids(texts)), strict=True))
