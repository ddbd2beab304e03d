"""Files and folders as streams of items."""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from dcmrm.errors import DcmrmError, FileError, UsageError
from dcmrm.extension.passages import Item, digest_of
from dcmrm.progress import Advance
from pictag.corpora.articles import read_page
from pictag.corpora.feeds import read_xml
from pictag.corpora.lines import read_queries, read_text
from pictag.corpora.tables import Skip, read_csv, read_json

_SUFFIXES = {
    "text": ".txt .text .md .rst",
    "html": ".html .htm .xhtml",
    "jsonl": ".jsonl .ndjson .json",
    "csv": ".csv .tsv",
    "xml": ".xml .rss .atom .newsml .rdf",
    "queries": ".log",
}
FORMATS = tuple(_SUFFIXES)
_FORMAT_OF = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


@dataclass(frozen=True)
class Reading:
    """How to read files."""

    format: str | None = None
    """One of FORMATS. By default, what each file's name says."""
    field: str | None = None
    """The field, column or element that holds the text. By default, those with a usual name."""

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise UsageError(f"{self.format!r} is not a corpus format. Use one of {', '.join(FORMATS)}.")


def list_files(path: Path) -> list[Path]:
    """The file itself, or the corpus files under a folder, in order. Hidden ones are left out."""
    path = Path(os.path.abspath(path))
    if not path.exists():
        raise FileError(f"There is no file or folder {path}. Check the path.")
    if not path.is_dir():
        if not path.is_file():
            raise FileError(f"{path} is a pipe or a device, which cannot be read twice. Save it as a file.")
        return [path]
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(file for file in found if _format(file) and file.is_file())


def read_files(
    files: Iterable[Path],
    reading: Reading,
    fail: Callable[[str, str], None],
    advance: Advance = lambda _: None,
) -> Iterator[Item]:
    """The files' items. `fail` gets each unreadable file and the reason, and `advance` the bytes read from disk."""
    for path in files:
        source = str(path).encode(errors="replace").decode()
        skipped = _Skipped()
        try:
            with path.open("rb") as raw:
                file = cast(IO[bytes], gzip.open(raw)) if raw.peek(2).startswith(b"\x1f\x8b") else raw  # noqa: SIM115
                done = 0
                for item in _read(file, source, reading.format or _format(path), reading.field, skipped):
                    yield item
                    advance(raw.tell() - done)
                    done = raw.tell()
                advance(path.stat().st_size - done)
        except UnicodeError:
            fail(
                source,
                "it is a binary file, or text that is not UTF-8. Save it as UTF-8 text.",
            )
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            fail(source, f"the gzip file is damaged ({error}). Fetch it again.")
        except OSError as error:
            fail(source, f"{error.strerror}. Check the file and its permissions.")
        except DcmrmError as error:
            fail(source, str(error))
        if skipped.count:
            fail(source, f"{skipped.first} Lines left out: {skipped.count:,}.")


class _Skipped:
    count, first = 0, ""

    def __call__(self, line: int, reason: str) -> None:
        self.count += 1
        self.first = self.first or f"line {line}: {reason}"


def _format(path: Path) -> str | None:
    # Logs are rotated as `search.log.2.gz`.
    name = re.sub(r"(?:\.\d+)?(?:\.gz)?$", "", path.name.lower())
    return _FORMAT_OF.get(os.path.splitext(name)[1])


def _read(file: IO[bytes], source: str, format: str | None, field: str | None, skip: Skip) -> Iterable[Item]:
    start = file.read(1024)
    file.seek(0)
    if not start.strip():
        if len(start) < 1024:
            return ()
    elif start.startswith(b"%PDF-") or (b"\0" in start and format != "xml"):
        raise UnicodeError
    match format:
        case "html":
            return [Item(source, digest_of(source), tuple(read_page(file)), names=(Path(source).stem,))]
        case "jsonl":
            return read_json(file, source, field, skip)
        case "csv":
            return read_csv(file, source, field)
        case "xml":
            return read_xml(file, source, field)
        case "queries":
            return read_queries(file, source)
    return read_text(file, source)
