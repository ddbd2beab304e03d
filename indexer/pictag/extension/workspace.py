"""A run's work on disk, so that memory stays flat and a run that is cut off goes on where it stopped.

Blocks are kept. What is cheap to work out again, such as which passages were seen, is in temporary tables.
"""

import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import orjson
from filelock import FileLock

from dcmrm.errors import FileError
from dcmrm.extension.blocks import Block
from dcmrm.extension.lttr import Portion
from dcmrm.extension.passages import Passage
from dcmrm.extension.terms import Tagged, Term
from pictag.store.passages import ItemVersion

# A dry run's work waits this long for the real run.
KEPT_SECONDS = 7 * 24 * 3600

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS blocks (
        position INTEGER PRIMARY KEY, accepted, f, passage_count, summary, portion, passages
    );
    CREATE TABLE IF NOT EXISTS plurals (form, lemma, PRIMARY KEY (form, lemma)) WITHOUT ROWID;
    CREATE TEMP TABLE seen (fingerprint PRIMARY KEY) WITHOUT ROWID;
    CREATE TEMP TABLE known (item, digest, source, modified, settings, is_current);
    CREATE INDEX known_items ON known (item);
    CREATE TEMP TABLE taken (item, digest, source, modified, settings);
"""


@dataclass(frozen=True)
class BlockSummary:
    source: str
    line: int
    accepted: bool
    f: float
    precision: float
    recall: float
    distance: int
    limit: float
    against: str
    words: int
    opening: str


class Workspace:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.is_spent = False
        """Set it once the work is in the index."""
        database.executescript(_SCHEMA)

    def remember(self, versions: Iterable[ItemVersion]) -> None:
        """The items that earlier runs took."""
        self._database.executemany("INSERT INTO known VALUES (?, ?, ?, ?, ?, ?)", versions)

    def history(self, item: str) -> list[ItemVersion]:
        return [
            ItemVersion(*row) for row in self._database.execute("SELECT * FROM known WHERE item = ?", [item])
        ]

    def take(self, version: ItemVersion) -> None:
        self._database.execute("INSERT INTO taken VALUES (?, ?, ?, ?, ?)", version[:-1])

    def taken(self) -> Iterator[ItemVersion]:
        return (ItemVersion(*row) for row in self._database.execute("SELECT * FROM taken"))

    def is_first(self, fingerprint: str) -> bool:
        return self._database.execute("INSERT OR IGNORE INTO seen VALUES (?)", [fingerprint]).rowcount == 1

    def position(self) -> int:
        """That of the last passage in a block, or 0."""
        return int(self._database.execute("SELECT coalesce(max(position), 0) FROM blocks").fetchone()[0])

    def add(self, block: Block, plurals: Iterable[tuple[str, str]]) -> None:
        verdict, match, first = block.verdict, block.verdict.match, block.passages[0].passage
        words = sum(len(tagged.terms) for tagged in block.passages)
        summary = BlockSummary(
            *(
                first.source,
                first.line,
                verdict.accepted,
                match.f,
                match.precision,
                match.recall,
                match.distance,
            ),
            *(verdict.limit, verdict.against, words, first.text[:100]),
        )
        passages = [(own.passage, own.terms, own.entities) for own in block.passages if verdict.accepted]
        row = (
            *(
                block.passages[-1].passage.position,
                verdict.accepted,
                match.f,
                len(passages),
                orjson.dumps(summary),
            ),
            orjson.dumps(asdict(block.portion)) if block.portion else None,
            zlib.compress(orjson.dumps(passages, default=tuple), 1),
        )
        self._database.execute("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self._database.executemany("INSERT OR IGNORE INTO plurals VALUES (?, ?)", plurals)
        self._database.commit()

    def accepted(self) -> Iterator[Tagged]:
        for (packed,) in self._database.execute(
            "SELECT passages FROM blocks WHERE accepted ORDER BY position"
        ):
            for passage, terms, entities in orjson.loads(zlib.decompress(packed)):
                yield Tagged(
                    Passage(*passage), tuple(map(Term._make, terms)), tuple(map(Term._make, entities))
                )

    def plurals(self) -> list[tuple[str, str]]:
        return self._database.execute("SELECT * FROM plurals").fetchall()

    def portions(self) -> Iterator[Portion]:
        rows = self._database.execute("SELECT portion FROM blocks WHERE portion NOT NULL ORDER BY position")
        return (Portion(**orjson.loads(portion)) for (portion,) in rows)

    def totals(self, accepted: bool) -> tuple[int, int, float]:
        """The number of such blocks, the passages kept of them, and their highest F."""
        query = "SELECT count(*), total(passage_count), coalesce(max(f), 0) FROM blocks WHERE accepted = ?"
        blocks, passages, best = self._database.execute(query, [accepted]).fetchone()
        return blocks, int(passages), best

    def summaries(self, accepted: bool, limit: int) -> list[BlockSummary]:
        query = "SELECT summary FROM blocks WHERE accepted = ? ORDER BY position LIMIT ?"
        return [
            BlockSummary(**orjson.loads(row[0])) for row in self._database.execute(query, [accepted, limit])
        ]


@contextmanager
def open_workspace(home: Path, key: str) -> Iterator[Workspace]:
    """`key` must stand for everything that decides the blocks."""
    folder = home / "extension"
    path = folder / f"{key}.sqlite"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_old(folder)
        with FileLock(path.with_suffix(".lock")):
            with closing(sqlite3.connect(path)) as database:
                workspace = Workspace(database)
                yield workspace
            if workspace.is_spent:
                path.unlink(missing_ok=True)
    except (OSError, sqlite3.Error) as error:
        raise FileError(
            f"Cannot keep the extension's work in {path}: {error}. Make room on that disk, or delete that file."
        ) from error


def _remove_old(folder: Path) -> None:
    for file in folder.iterdir():
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                file.unlink(missing_ok=True)
