"""Corpora with a record a row: JSON Lines and CSV."""

import importlib.util
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import IO, Any

import orjson

from dcmrm.errors import FileError
from dcmrm.extension.passages import Item
from pictag.corpora.lines import MAX_LINE_CHARACTERS, read_lines
from pictag.corpora.records import flatten, is_text, record_item

# Called with a line's number and what is wrong with it.
Skip = Callable[[int, str], None]

MAX_TITLE_LINES = 20
MAX_JSON_MEGABYTES = 50

_DELIMITERS = ",;\t|"
# A last line that no text has. Inside a cell, it shows a quotation mark that is never closed.
_END = "\uffff"


def _private_csv() -> Any:
    """A second instance of the module behind `csv`, since the limit on a cell's length is the instance's."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE_CHARACTERS)
    return module


csv = _private_csv()


def _read_json_lines(file: IO[bytes], source: str, field: str | None, skip: Skip) -> Iterator[Item]:
    for number, line in enumerate(read_lines(file), start=1):
        if not line.strip():
            continue
        try:
            fields = list(flatten(orjson.loads(line)))
        except (orjson.JSONDecodeError, RecursionError):
            skip(number, "it is not JSON. Put one whole object on each line.")
        else:
            if item := record_item(fields, source, number, field):
                yield item


def read_json(file: IO[bytes], source: str, field: str | None, skip: Skip) -> Iterator[Item]:
    """A list of records, or a record a line. In a list, a record's rank stands for its line."""
    is_list = file.read(1000).decode("utf-8-sig", "ignore").lstrip().startswith("[")
    file.seek(0)
    if not is_list:
        yield from _read_json_lines(file, source, field, skip)
        return
    data = file.read(MAX_JSON_MEGABYTES * 1_000_000 + 1)
    if len(data) > MAX_JSON_MEGABYTES * 1_000_000:
        raise FileError(f"a JSON list is limited to {MAX_JSON_MEGABYTES} MB. Save it as JSON Lines.")
    try:
        for number, record in enumerate(orjson.loads(data.decode("utf-8-sig")), start=1):
            if item := record_item(flatten(record), source, number, field):
                yield item
    except (orjson.JSONDecodeError, RecursionError) as error:
        raise FileError(f"it is not valid JSON ({error}). Repair it, or save it as JSON Lines.") from error


def read_csv(file: IO[bytes], source: str, field: str | None) -> Iterator[Item]:
    lines = read_lines(file)
    top = list(islice(lines, MAX_TITLE_LINES + 1))
    if not any(line.strip() for line in top):
        return
    above, delimiter, headings = _header(top, field)
    # With one column, a comma is the text's own.
    separator = "\0" if len(headings) == 1 else delimiter
    # Tab-separated exports quote nothing, so there a quotation mark is the text's own too.
    quoted = delimiter != "\t" or any(re.search(r'(?:^|\t)"[^\t]*"(?:\t|$)', line) for line in top)
    rows = csv.reader(
        chain(top[above:], lines, [_END]),
        delimiter=separator,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = above + 1
    try:
        for cells in rows:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error("a quotation mark is never closed")
            if headings and len(cells) > len(headings) and is_text(headings[-1], field):
                cells[len(headings) - 1 :] = [f"{delimiter} ".join(filter(None, cells[len(headings) - 1 :]))]
            named = zip(headings or [""] * len(cells), cells, strict=False)
            if cells != headings and (item := record_item(named, source, line, field)):
                yield item
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise FileError(f"line {line} is not CSV: {error}. Check its quotation marks.") from error


def _header(top: list[str], field: str | None) -> tuple[int, str, list[str]]:
    """The lines down to the header, the delimiter and the headings, which are empty if none names a text."""
    found = [
        (number, delimiter, cells)
        for number, line in enumerate(top, start=1)
        for delimiter in _DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        if any(is_text(cell, field) for cell in cells)
    ]
    if found:
        # A title such as `Captions` above the header also names a text, but has fewer cells.
        return max(found, key=lambda header: sum(map(bool, header[2])))
    if field is not None:
        raise FileError(f"it has no column named {field!r}. Give --field one of its headings.")
    return 0, max(_DELIMITERS, key=lambda delimiter: sum(delimiter in line for line in top)), []
