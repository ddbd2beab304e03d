"""Text vectors kept on disk, shared by every process of a machine."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.errors import DcmrmError


class TextCache:
    """One file holds the vectors of one recipe."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, texts: Iterable[str]) -> dict[str, Floats]:
        """The vectors of those texts that have one."""
        with self._transaction() as database:
            return {
                text: np.frombuffer(vector, "<f4")
                for text in texts
                for (vector,) in database.execute("SELECT vector FROM vectors WHERE text = ?", (text,))
            }

    def write(self, vectors: Mapping[str, Floats]) -> None:
        rows = [(text, vector.astype("<f4").tobytes()) for text, vector in vectors.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise DcmrmError(
                f"The cache of text vectors, {self._path}, cannot be used: {error}. "
                "Check that its disk has room and can be written, or delete the file: it is made again."
            ) from error
