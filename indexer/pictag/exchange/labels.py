"""Labels files: a CSV with the columns `file,tags` that gives photos their keywords (docs/lexicon.md)."""

import csv
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dcmrm.errors import DcmrmError
from dcmrm.words import MAX_WORD_LENGTH
from pictag.textfile import read_lines

# Room for a million photos at 200 bytes a row.
MAX_MEGABYTES = 200
MAX_KEYWORDS_A_PHOTO = 1_000
MAX_TITLE_LINES = 100
# Bounds how far a quotation mark that is never closed is followed.
MAX_ROW_LINES = 100
# `csv`'s default. Its own limit is shared by the whole process, and reading a corpus raises it.
MAX_CELL_CHARACTERS = 131_072

_DELIMITERS = ",;\t|"
# In order of preference. `sourcefile` is what `exiftool -csv` writes.
_FILE_HEADINGS = ("file", "path", "filepath", "sourcefile", "filename", "files", "photo", "image")
_TAGS_HEADINGS = ("tags", "tag", "keywords", "keyword", "labels", "label")


@dataclass(frozen=True)
class LabelRow:
    """All that the file says about one photo."""

    line: int
    """The first line that names the photo, counted from 1."""
    path: Path
    """Absolute and without `..`. Links are not followed, and the photo may not exist."""
    keywords: tuple[str, ...]


@dataclass(frozen=True)
class LabelProblem:
    """A row that was left out."""

    line: int
    reason: str


@dataclass(frozen=True)
class Labels:
    """A labels file: one row a photo, in the file's order."""

    rows: tuple[LabelRow, ...]
    problems: tuple[LabelProblem, ...]


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    headings: list[str]
    """Up to the last column that has a heading."""
    file: int
    tags: list[int]


def read_labels(path: Path | str) -> Labels:
    """Reads a labels file. A bad row becomes a problem; a file that cannot be used is a DcmrmError."""
    path = Path(path)
    lines = read_lines(path, "labels file", MAX_MEGABYTES)
    header = _find_header(path, lines)
    folder = os.path.dirname(os.path.abspath(path))
    rows: dict[Path, LabelRow] = {}
    problems = []
    uses_semicolons = False
    for line, cells in _records(lines, header):
        if cells is None:
            problems.append(LabelProblem(line, 'a cell is too long, or its closing " is missing'))
            continue
        if not any(cells) or _headings(cells) == header.headings:
            continue
        try:
            name, tags = _file_and_tags(cells, header)
            photo = _photo_path(folder, name)
            rows[photo] = _with_keywords(rows.get(photo) or LabelRow(line, photo, ()), tags)
            uses_semicolons |= ";" in tags
        except ValueError as error:
            problems.append(LabelProblem(line, str(error)))
    if not uses_semicolons:
        _refuse_comma_lists(path, [row for row in rows.values() if row.keywords])
    return Labels(tuple(rows.values()), tuple(problems))


def _find_header(path: Path, lines: list[str]) -> _Header:
    """The header also gives the delimiter: counting would be misled by the `;` between tags."""
    for number, line in enumerate(lines[: MAX_TITLE_LINES + 1], start=1):
        for delimiter in _DELIMITERS:
            headings = _headings(next(_reader([line[: MAX_CELL_CHARACTERS - 1]], delimiter)))
            file = next((name for name in _FILE_HEADINGS if name in headings), None)
            tags = next((name for name in _TAGS_HEADINGS if name in headings), None)
            if file is None or tags is None:
                continue
            if headings.count(file) > 1:
                raise DcmrmError(f"{path}, line {number}: two columns are named {file!r}. Rename one.")
            columns = [column for column, heading in enumerate(headings) if heading == tags]
            return _Header(number, delimiter, headings, headings.index(file), columns)
    raise DcmrmError(
        f"The labels file {path} has no header that names the columns `file` and `tags`. "
        "Start it with the line `file,tags`, then write rows such as `2024/beach.jpg,dog;sea`."
    )


def _headings(cells: list[str]) -> list[str]:
    headings = [re.sub(r"[\W_]", "", cell).casefold() for cell in cells]
    while headings and not headings[-1]:
        headings.pop()
    return headings


def _reader(lines: list[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    ended = (line + "\n" for line in lines)
    for cells in csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict):
        if any(len(cell) > MAX_CELL_CHARACTERS for cell in cells):
            raise csv.Error("a cell is too long")
        yield cells


def _records(lines: list[str], header: _Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each row's first line and its stripped cells, or None for a line that is not CSV.

    A row spans lines only where its quoting is flawless, so that a stray `"` costs its own row and no other.
    """
    at = header.line
    while at < len(lines):
        first, cells = at + 1, None
        try:
            cells = next(_reader([lines[at]], header.delimiter))
            if cells and cells[-1].endswith("\n"):
                cells = next(_reader(lines[at : at + MAX_ROW_LINES], header.delimiter, strict=True))
                at += sum(cell.count("\n") for cell in cells)
        except csv.Error:
            yield first, None
        else:
            yield first, [cell.strip() for cell in cells]
        at += 1


def _file_and_tags(cells: list[str], header: _Header) -> tuple[str, str]:
    width = len(header.headings)
    cells = cells + [""] * (width - len(cells))
    tags = [cells[column] for column in header.tags]
    if any(surplus := cells[width:]):
        # Typed without quotes, `a.jpg;sky;sun` spills its tags into further cells.
        if header.delimiter != ";" or header.tags[-1] != width - 1:
            raise ValueError(
                f"the row has more cells than the header's {width}; "
                f"separate tags with ';' and put quotes around a cell that holds {header.delimiter!r}"
            )
        tags += surplus
    return cells[header.file], ";".join(tags)


def _photo_path(folder: str, name: str) -> Path:
    if not name:
        raise ValueError("the row names no file")
    if os.name != "nt" and re.match(r"[A-Za-z]:[\\/]", name):
        raise ValueError(f"{name} is on a Windows drive; write the path relative to the labels file")
    # A backslash is Windows' separator, and macOS may store `é` as two characters: the disk decides.
    slashed = name.replace("\\", "/")
    names = [slashed, name, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed)]
    paths = [os.path.normpath(os.path.join(folder, spelling)) for spelling in dict.fromkeys(names)]
    return Path(next(filter(os.path.exists, paths), paths[0]) if len(paths) > 1 else paths[0])


def _with_keywords(row: LabelRow, tags: str) -> LabelRow:
    typed = [keyword for tag in re.split(r"[;\n]", tags) if (keyword := tag.strip())]
    if any(len(keyword) > MAX_WORD_LENGTH for keyword in typed):
        raise ValueError(f"a tag is over {MAX_WORD_LENGTH} characters long; separate tags with ';'")
    keywords = tuple(dict.fromkeys([*row.keywords, *typed]))
    if len(keywords) > MAX_KEYWORDS_A_PHOTO:
        raise ValueError(f"the row takes its photo over the limit of {MAX_KEYWORDS_A_PHOTO:,} tags")
    return LabelRow(row.line, row.path, keywords)


def _refuse_comma_lists(path: Path, rows: list[LabelRow]) -> None:
    """`sky, sun` and `sky, sea` may be lists or, like `Paris, France` and `Lyon, France`, single keywords."""
    with_commas = [(row.line, keyword) for row in rows for keyword in row.keywords if "," in keyword]
    distinct = {keyword for _, keyword in with_commas}
    parts = Counter(part for keyword in distinct for part in {part.strip() for part in keyword.split(",")})
    if 2 * len(with_commas) > len(rows) and max(parts.values()) > 1:
        line, keyword = with_commas[0]
        raise DcmrmError(
            f"{path}, line {line}: the tags look separated by commas, as in {keyword!r}. "
            "Separate them with ';'. If the commas belong to the tags, end any row's tags with ';'."
        )
