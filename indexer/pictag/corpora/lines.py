"""Corpora that are read a line at a time: plain text and query logs."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import IO
from urllib.parse import unquote_plus

from dcmrm.errors import FileError
from dcmrm.extension.passages import Item, Paragraph, digest_of

# A file that has grown is read again from the start of its last item.
ITEM_PARAGRAPHS = 1_000
ITEM_CHARACTERS = 1_000_000
# A book in one JSON field fits.
MAX_LINE_CHARACTERS = 20_000_000

# Text that is wrapped to a column has lines of this length.
_WRAPPED = range(60, 101)
_PARAMETER = re.compile(r"[?&](?:q|query|s|search|text)=([^&\s\"]*)", re.IGNORECASE)
_REQUEST = re.compile(r"\b(?:GET|POST|HEAD) /")
_NAMED = re.compile(r"""\b(?:q|query|search)"?\s*[=:]\s*(?:"([^"]*)"|(.+))""", re.IGNORECASE)
_STAMP = re.compile(r"^\[?\d[\d/.-]{6,}[T ]?[\d:.,+Z-]*\]?[ ,;|]*")
_HEADING = re.compile(r"(?:^|\t)(?:query|q|search)(?:\t|$)", re.IGNORECASE)


def read_lines(file: IO[bytes], *, cut: bool = False) -> Iterator[str]:
    """The lines of UTF-8 text, with their endings. With `cut`, a very long one comes in pieces."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig")
    limit = ITEM_CHARACTERS if cut else MAX_LINE_CHARACTERS
    rest = ""
    try:
        while line := rest + text.readline(limit):
            rest = ""
            if "\0" in line:
                raise UnicodeError
            if len(line) >= limit and not line.endswith("\n"):
                if not cut:
                    raise FileError(
                        f"a line is over the limit of {limit:,} characters. Put a record on each."
                    )
                if " " in line[-1000:]:
                    line, _, rest = line.rpartition(" ")
            yield line
    finally:
        # The caller owns the file.
        if not file.closed:
            text.detach()


def read_text(file: IO[bytes], source: str) -> Iterator[Item]:
    """A line is a paragraph, unless it breaks off in the middle of a sentence."""
    return _items(_unwrapped(read_lines(file, cut=True)), source, is_queries=False)


def read_queries(file: IO[bytes], source: str) -> Iterator[Item]:
    """A query a line: bare, after a time stamp, in a column, or in a web server's request."""
    return _items(_queries(read_lines(file)), source, is_queries=True)


def _unwrapped(lines: Iterable[str]) -> Iterator[Paragraph]:
    pieces: list[str] = []
    first = number = 1
    for raw in lines:
        line = raw.strip()
        goes_on = (
            pieces and len(pieces[-1]) in _WRAPPED and pieces[-1][-1] not in ".!?" and line[:1].islower()
        )
        if pieces and (not goes_on or len(pieces) == ITEM_PARAGRAPHS):
            yield Paragraph(" ".join(pieces), first)
            pieces = []
        if line:
            first = first if pieces else number
            pieces.append(line)
        number += raw.endswith("\n")
    if pieces:
        yield Paragraph(" ".join(pieces), first)


def _queries(lines: Iterable[str]) -> Iterator[Paragraph]:
    column = None
    for number, raw in enumerate(lines, start=1):
        line = raw.rstrip("\n")
        if column is None and (heading := _HEADING.search(line)):
            column = line.count("\t", 0, heading.start() + 1)
        elif query := _query(line, column).strip():
            yield Paragraph(query, number)


def _query(line: str, column: int | None) -> str:
    cells = line.split("\t")
    if column is not None and column < len(cells):
        return cells[column]
    # In a server's log the request comes first; the address after it is the page that the visitor came from.
    if request := _REQUEST.search(line):
        parameter = _PARAMETER.search(line[request.end() :].partition(" ")[0])
        return unquote_plus(parameter[1]) if parameter else ""
    if parameter := _PARAMETER.search(line):
        return unquote_plus(parameter[1])
    if named := _NAMED.search(line):
        return named[1] or named[2] or ""
    texts = [_STAMP.sub("", cell) for cell in cells if "://" not in cell]
    return max(texts, key=lambda text: sum(len(word) for word in text.split() if word.isalpha()), default="")


def _items(paragraphs: Iterable[Paragraph], source: str, is_queries: bool) -> Iterator[Item]:
    def item() -> Item:
        names = () if part else (PurePath(source).stem,)
        return Item(source, digest_of(source, str(part)), tuple(held), names=names, is_queries=is_queries)

    held: list[Paragraph] = []
    part = size = 0
    for paragraph in paragraphs:
        held.append(paragraph)
        size += len(paragraph.text)
        if len(held) == ITEM_PARAGRAPHS or size >= ITEM_CHARACTERS:
            yield item()
            held, part, size = [], part + 1, 0
    if held:
        yield item()
