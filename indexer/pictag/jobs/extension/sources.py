"""Where a run's items come from: files, a field of another index, and the collection itself."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dcmrm.engine.client import Engine
from dcmrm.engine.texts_fields import read_field
from dcmrm.errors import DcmrmError
from dcmrm.extension.passages import Item, digest_of
from dcmrm.progress import Progress
from pictag.corpora.files import Reading, list_files, read_files
from pictag.corpora.records import flatten, record_item
from pictag.photos.files import Failure


@dataclass(frozen=True)
class IndexField:
    """A text field of an index that pictag did not make. It is only read."""

    engine: Engine
    index: str
    field: str

    def __str__(self) -> str:
        return f"{self.index}:{self.field}"


Corpus = Path | str | IndexField


class Sources:
    """Making one checks that the paths exist, before any slow work."""

    def __init__(self, corpora: Sequence[Corpus], reading: Reading) -> None:
        self.names = [str(own) if isinstance(own, IndexField) else _shown(own) for own in corpora]
        self.failures: list[Failure] = []
        self._reading = reading
        self._fields = [corpus for corpus in corpora if isinstance(corpus, IndexField)]
        paths = [Path(corpus) for corpus in corpora if not isinstance(corpus, IndexField)]
        self._files = list(dict.fromkeys(file for path in paths for file in list_files(path)))

    def stamp(self) -> str:
        """Changes when the text may have."""
        stamp = repr(self._reading)
        for file in self._files:
            status = file.stat()
            stamp = digest_of(stamp, str(file), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
        for own in self._fields:
            for item in _field_items(own, lambda _: None):
                stamp = digest_of(stamp, item.key, item.digest)
        return stamp

    def items(self, progress: Progress, title: str) -> Iterator[Item]:
        self.failures.clear()
        if self._files:
            with progress.task(title, sum(file.stat().st_size for file in self._files), "bytes") as advance:
                yield from read_files(self._files, self._reading, self._fail, advance)
        for own in self._fields:
            with progress.task(f"{title}: {own}", unit="documents") as advance:
                yield from _field_items(own, advance)

    def _fail(self, path: str, reason: str) -> None:
        self.failures.append(Failure(path, reason))

    def unusable(self, kind: str) -> DcmrmError:
        """The error for sources that gave no text."""
        if self.failures:
            return DcmrmError(f"Cannot read the {kind} {self.failures[0].path}: {self.failures[0].reason}")
        return DcmrmError(
            f"The {kind} {', '.join(self.names)} is empty: it has no text to read. "
            "Check the path; if its text is in a field with an unusual name, give that name with --field."
        )


def _field_items(corpus: IndexField, advance: Callable[[int], None]) -> Iterator[Item]:
    for rank, (identifier, source) in enumerate(
        read_field(corpus.engine, corpus.index, corpus.field), start=1
    ):
        fields = [("id", identifier), *(("text", text) for _, text in flatten(source))]
        if item := record_item(fields, str(corpus), rank, None):
            yield item
        advance(1)


def _shown(path: Path | str) -> str:
    return os.path.abspath(path).encode(errors="replace").decode()
