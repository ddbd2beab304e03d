"""Where a run's items come from: files, a field of another index, and the collection itself."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from dcmrm.engine.client import Engine
from dcmrm.engine.documents import Documents
from dcmrm.engine.refusals import EngineError
from dcmrm.engine.scroll import scroll
from dcmrm.errors import DcmrmError
from dcmrm.extension.passages import Item, digest_of
from dcmrm.progress import Progress
from pictag.corpora.files import Reading, list_files, read_files
from pictag.corpora.records import flatten, record_item
from pictag.media.files import Failure

# Small, so that a page of long documents is tagged before the scroll lapses.
_PAGE_SIZE = 100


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
    """If the engine loses the scroll, it starts again, and what comes twice is dropped as a repeat."""
    documents = Documents(corpus.engine, quote(corpus.index, safe="*,"), is_alias=False)
    pages = scroll(documents, lambda: {"size": _PAGE_SIZE, "sort": ["_doc"], "_source": [corpus.field]})
    try:
        for rank, hit in enumerate(chain.from_iterable(pages), start=1):
            fields = [("id", hit["_id"]), *(("text", text) for _, text in flatten(hit.get("_source")))]
            if item := record_item(fields, str(corpus), rank, None):
                yield item
            advance(1)
    except EngineError as error:
        if error.kind == "index_not_found_exception":
            raise DcmrmError(
                f"There is no index {corpus.index} to read a corpus from. Check its name."
            ) from error
        raise


def _shown(path: Path | str) -> str:
    return os.path.abspath(path).encode(errors="replace").decode()
