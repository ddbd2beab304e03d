"""The home's copy of the documents that hold people's work, which outlives the engine's data (docs/operations.md)."""

import logging
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from dcmrm.engine.client import Json
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.progress import Progress
from pictag.store.schema import ENGINES_OWN, FORMAT

_log = logging.getLogger(__name__)

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS notes (name PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS copies (part, id, work, format, time, uuid, replaced, source, PRIMARY KEY (part, id));
CREATE INDEX IF NOT EXISTS summary ON copies (part, work, id);
"""


class Copy(NamedTuple):
    """A document as the engine took it."""

    source: Json
    uuid: str = ""
    """Of the index that took it."""
    replaced: int = -1
    """That index gave it a higher sequence number than this."""
    format: int = FORMAT
    time: float = 0


class Mirror:
    """One SQLite file, which threads and processes may share.

    The index has the work too, so a file that cannot be used is reported and stops nothing.
    """

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path = path
        self.progress = progress
        self.has_failed = False

    def notes(self) -> Json:
        """What is known of the index besides its documents."""
        return {name: orjson.loads(value) for name, value in self._read("SELECT name, value FROM notes")}

    def note(self, **values: object) -> None:
        rows = [(name, orjson.dumps(value)) for name, value in values.items()]
        self._write("REPLACE INTO notes VALUES (?, ?)", rows)

    def put(self, part: str, copies: Iterable[Copy]) -> None:
        """They are on the disk when this returns."""
        rows = []
        for source, uuid, replaced, format, _ in copies:
            data = orjson.dumps({key: value for key, value in source.items() if key not in ENGINES_OWN})
            key = part, source["id"]
            rows.append(
                (*key, source.get("work"), format, time.time(), uuid, replaced, zlib.compress(data, 1))
            )
        self._write("REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def delete(self, part: str, ids: Iterable[str]) -> None:
        self._write("DELETE FROM copies WHERE part = ? AND id = ?", [(part, own) for own in ids])

    def hashes(self, part: str) -> dict[str, int | None]:
        """Each document's field `work`, by id."""
        return dict(self._read("SELECT id, work FROM copies WHERE part = ?", part))

    def get(self, part: str, ids: Iterable[str] | None = None) -> Iterator[Copy]:
        """Those of the documents that are here, or all."""
        query = "SELECT source, uuid, replaced, format, time FROM copies WHERE part = ? AND id IN ({})"
        for page in batches(self.hashes(part) if ids is None else ids, PAGE_SIZE):
            for data, *rest in self._read(query.format(",".join("?" * len(page))), part, *page):
                try:
                    yield Copy(orjson.loads(zlib.decompress(data)), *rest)
                except zlib.error as error:
                    self._fail(error)

    def is_whole(self, part: str) -> bool:
        """Whether it has been filled from the index, and every copy of the part can be read."""
        return "synced" in self.notes() and all(self.get(part)) and not self.has_failed

    def _read(self, query: str, *values: str) -> list[Any]:
        return self._run(lambda database: database.execute(query, values)) if self.path.exists() else []

    def _write(self, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            self._run(lambda database: database.executemany(statement, rows))

    def _run(self, execute: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> list[Any]:
        try:
            for folder in reversed(self.path.parents[:3]):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                database.executescript(_SCHEMA)
                return execute(database).fetchall()
        except (OSError, sqlite3.DatabaseError) as error:
            if type(error) is sqlite3.DatabaseError:
                # The file is damaged. The next `index` fills a new one.
                with suppress(OSError):
                    self.path.replace(self.path.with_suffix(".damaged"))
            self._fail(error)
            return []

    def _fail(self, error: Exception) -> None:
        _log.warning("Cannot use %s: %s", self.path, error)
        if not self.has_failed:
            self.progress.note(
                f"Warning: cannot use {self.path}, the second copy of your corrections: {error}. "
                "The next `pictag index` brings it up to date."
            )
        self.has_failed = True


class Mirrors:
    """Those of one index name at one engine: a file for each `Store.lineage` that has been met there."""

    def __init__(self, folder: Path, progress: Progress, is_local: bool) -> None:
        self.folder = folder
        self.is_local = is_local
        self._progress = progress
        self._opened: dict[str, Mirror] = {}

    def of(self, lineage: str) -> Mirror:
        # The engine names the lineage, and must not be able to name a path.
        path = self.folder / f"{lineage.encode().hex()[:100]}.sqlite"
        return self._opened.setdefault(lineage, Mirror(path, self._progress))

    def all(self) -> list[Mirror]:
        """The one that was written last comes first."""
        paths = sorted(self.folder.glob("*.sqlite"), key=lambda path: -path.stat().st_mtime)
        return [Mirror(path, self._progress) for path in paths]

    def erase(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)
