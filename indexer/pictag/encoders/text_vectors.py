"""The vectors of texts: those that come with the package, those kept on the disk, and encoding the rest."""

import logging
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.errors import FileError
from dcmrm.progress import SILENT, Progress
from pictag.machine import cores

logger = logging.getLogger(__name__)

TextModel = Callable[[Sequence[str]], Floats]

# Fewer texts than this take under half a second, and a search should not flash a progress bar.
MANY_TEXTS = 20
# Far more than any model reads. It bounds the work on a text of any length.
MOST_CHARACTERS = 4096
# Enough rows to be worth reading the weights for, and few enough to stay in the processor's cache.
BATCH = 4


class TextEncoder(ABC):
    """The text side of an `Encoder`. Any thread may call any method."""

    def __init__(self, home: Path, progress: Progress) -> None:
        self._models, self._progress = home / "models", progress
        self._text_lock = threading.Lock()
        self._text_model: TextModel | None = None

    @property
    @abstractmethod
    def dimensions(self) -> int: ...

    @property
    @abstractmethod
    def text_recipe(self) -> str:
        """Names the cache, and ends in `-text`."""

    def encode_texts(self, texts: Sequence[str], *, cache: bool = True) -> Floats:
        # Neither a tokenizer nor SQLite takes the lone surrogates that stand for undecodable bytes.
        texts = [text[:MOST_CHARACTERS].encode(errors="ignore").decode() for text in texts]
        stored = TextCache(self._models / f"{self.text_recipe}.sqlite")
        vectors = stored.read(texts) if cache else {}
        if cache and (shipped := read_shipped(self.text_recipe, {*texts} - vectors.keys())):
            # All the same, so that the first search for a sentence needs no network.
            self._download_text_model()
            stored.write(shipped)
            vectors |= shipped
        if missing := [text for text in dict.fromkeys(texts) if text not in vectors]:
            with self._text_lock:
                model = self._text_model = self._text_model or self._open_text_model()
            batches = [missing[start : start + BATCH] for start in range(0, len(missing), BATCH)]
            progress = self._progress if len(missing) >= MANY_TEXTS else SILENT
            pool = ThreadPoolExecutor(cores())
            try:
                with progress.task("Encoding words", len(missing), "words") as advance:
                    for batch, encoded in zip(batches, pool.map(model, batches), strict=True):
                        vectors |= (new := dict(zip(batch, encoded, strict=True)))
                        if cache:
                            stored.write(new)
                        advance(len(batch))
            finally:
                pool.shutdown(cancel_futures=True)
        return np.array([vectors[text] for text in texts], np.float32).reshape(-1, self.dimensions)

    def release_text_model(self) -> None:
        self._text_model = None

    def _download_text_model(self) -> None:  # noqa: B027
        """Only a published model has anything to download."""

    @abstractmethod
    def _open_text_model(self) -> TextModel: ...


def forget_texts(home: Path) -> None:
    """Empty every cache of text vectors, since the owner's keywords can be read from them.

    A cache does not know which index asked for a text, so the other indices encode their own words again.
    """
    for path in (home / "models").glob("*-text.sqlite"):
        TextCache(path).clear()
        logger.info("Emptied %s.", path)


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

    def clear(self) -> None:
        """Overwrites what it held. Deleting a sound file instead would fail a command that is writing to it."""
        with self._reporting():
            try:
                with self._connect() as database:
                    database.executescript("PRAGMA secure_delete = ON; DELETE FROM vectors; VACUUM")
            except sqlite3.DatabaseError:
                for path in self._path.parent.glob(f"{self._path.name}*"):
                    path.unlink(missing_ok=True)

    def _connect(self) -> "closing[sqlite3.Connection]":
        return closing(sqlite3.connect(self._path, timeout=60))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._reporting():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._connect() as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
                yield database

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise FileError(
                f"The cache of text vectors, {self._path}, cannot be used: {error}. "
                "Check that its disk has room and can be written, or delete the file: it is made again."
            ) from error


def read_shipped(recipe: str, texts: Set[str]) -> dict[str, Floats]:
    """Those of the texts that the package has. Encoding the default lexicon would be a third of a first run."""
    if not texts or not _path(recipe).exists():
        return {}
    with np.load(_path(recipe)) as stored:
        pairs = zip(stored["texts"].tolist(), stored["vectors"], strict=True)
        found = {text: vector.astype(np.float32) for text, vector in pairs if text in texts}
    return {text: vector / np.linalg.norm(vector) for text, vector in found.items()}


def write_shipped(recipe: str, vectors: Mapping[str, Floats]) -> None:
    """For `scripts/word-vectors`."""
    np.savez_compressed(_path(recipe), texts=[*vectors], vectors=np.array([*vectors.values()], np.float16))


def _path(recipe: str) -> Path:
    return Path(__file__).with_name(f"{recipe}.npz")
