"""Labels files: a CSV with the columns `file,tags`, or an edited export (docs/spreadsheets.md)."""

import csv
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dcmrm.errors import FileError
from dcmrm.words import MAX_WORD_LENGTH, word_key
from pictag.exchange import spreadsheet
from pictag.media.spelling import disk_path
from pictag.textfile import read_lines

# Room for a million photos at 200 bytes a row.
MAX_MEGABYTES = 200
MAX_KEYWORDS_A_PHOTO = 1_000
MAX_TITLE_LINES = 100
# Bounds how far a quotation mark that is never closed is followed. An export's captions have line breaks.
MAX_ROW_LINES = 1_000

_DELIMITERS = ",;\t|"
# In order of preference. `sourcefile` is what `exiftool -csv` writes.
_FILE_HEADINGS = ("file", "path", "filepath", "sourcefile", "filename", "files", "photo", "image")
_TAGS_HEADINGS = ("tags", "tag", "keywords", "keyword", "labels", "label")
_BASELINE = "pictagbaseline"
_LISTS = spreadsheet.Lists._fields
_EXPORT_HEADINGS = (*_LISTS, "scores", _BASELINE)
# In a few rows, emptying a whole column may well be meant.
_MAX_EMPTIED_ROWS = 20


@dataclass(frozen=True)
class LabelRow:
    """All that the file says about one photo."""

    line: int
    """The first line that names the photo, counted from 1."""
    path: Path
    """Absolute and without `..`. Links are not followed, and the photo may not exist."""
    keywords: tuple[str, ...]
    """Of an export, its column `keywords`: never its tags."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """An export's lists and scores, by heading."""
    baseline: spreadsheet.Lists | None = None
    """An export's lists before they were edited, if the row still tells."""


@dataclass(frozen=True)
class LabelProblem:
    """A row that was left out."""

    line: int
    reason: str
    text: str = ""


@dataclass(frozen=True)
class Labels:
    """A labels file: one row a photo, in the file's order."""

    rows: tuple[LabelRow, ...]
    problems: tuple[LabelProblem, ...]
    is_export: bool = False
    headings: tuple[str, str] = ("file", "tags")
    """Of the columns that were read."""
    is_absolute: bool = False
    """All its paths are, as an export's."""


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    headings: list[str]
    """Up to the last column that has a heading."""
    file: int
    tags: list[int]
    is_export: bool


def read_labels(path: Path | str) -> Labels:
    """Reads a labels file. A bad row becomes a problem; a file that cannot be used is a DcmrmError."""
    path = Path(path)
    lines = read_lines(path, "labels file", MAX_MEGABYTES)
    header = _find_header(path, lines)
    folder = disk_path(path.absolute().parent)
    records = [
        (line, cells)
        for line, cells in _records(lines, header)
        if cells is None or (any(cells) and _headings(cells) != header.headings)
    ]
    rows: dict[Path, LabelRow] = {}
    problems = []
    commas = {} if header.is_export else _comma_lists(path, records, header)
    names = []
    for line, cells in records:
        try:
            if cells is None:
                raise ValueError('a cell is too long, or its closing " is missing')
            name, tags = _file_and_tags(cells, header)
            photo = _photo_path(folder, name)
            names.append(name)
            if header.is_export:
                rows[photo] = _export_row(line, photo, cells, header, rows.get(photo))
            elif line in commas:
                raise ValueError(spreadsheet.comma_problem(commas[line]))
            else:
                rows[photo] = _with_keywords(rows.get(photo) or LabelRow(line, photo, ()), tags)
        except ValueError as error:
            problems.append(LabelProblem(line, str(error), ";".join(cells or [lines[line - 1]])))
    _refuse_emptied_columns(path, rows.values())
    headings = header.headings[header.file], header.headings[header.tags[0]] if header.tags else ""
    return Labels(
        tuple(rows.values()), tuple(problems), header.is_export, headings, all(map(os.path.isabs, names))
    )


def _find_header(path: Path, lines: list[str]) -> _Header:
    """The header also gives the delimiter: counting would be misled by the `;` between tags."""
    for number, line in enumerate(lines[: MAX_TITLE_LINES + 1], start=1):
        for delimiter in _DELIMITERS:
            headings = _headings(next(_reader([line[: csv.field_size_limit() - 1]], delimiter)))
            file = next((name for name in _FILE_HEADINGS if name in headings), None)
            tags = next((name for name in _TAGS_HEADINGS if name in headings), None)
            is_export = _is_export({*headings})
            if file is None or (tags is None and not is_export):
                continue
            for name in (file, *(_EXPORT_HEADINGS if is_export else ())):
                if headings.count(name) > 1:
                    raise FileError(f"{path}, line {number}: two columns are named {name!r}. Rename one.")
            columns = [column for column, heading in enumerate(headings) if heading == tags]
            return _Header(number, delimiter, headings, headings.index(file), columns, is_export)
    raise FileError(
        f"The labels file {path} has no header that names the columns `file` and `tags`. "
        "Start it with the line `file,tags`, then write rows such as `2024/beach.jpg,dog;sea`."
    )


def _is_export(headings: set[str]) -> bool:
    """People's own files have `path,keywords`, `file,tags,keywords` or `file,title,rating,tags` too."""
    marks = headings & {"path", "keywords", "scores", "rejections"}
    if _BASELINE in headings or {"width", "height", "taken", "latitude", "camera"} <= headings:
        return bool(headings & {*_LISTS})
    return len(marks) > 1 and bool(headings & {"tags", "rejections"})


def _headings(cells: list[str]) -> list[str]:
    headings = [re.sub(r"[\W_]", "", cell).casefold() for cell in cells]
    while headings and not headings[-1]:
        headings.pop()
    return headings


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)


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
        if header.delimiter != ";" or header.is_export or header.tags[-1] != width - 1:
            raise ValueError(
                f"the row has more cells than the header's {width}; "
                f"separate tags with ';' and put quotes around a cell that holds {header.delimiter!r}"
            )
        tags += surplus
    return cells[header.file], ";".join(filter(None, tags))


def _photo_path(folder: str, name: str) -> Path:
    if not name:
        raise ValueError("the row names no file")
    if os.name != "nt" and re.match(r"[A-Za-z]:[\\/]", name):
        raise ValueError(f"{name} is on a Windows drive; write the path relative to the labels file")
    # An export writes a byte that is not UTF-8 as JSON does.
    name = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda byte: chr(int(byte[1], 16)), name)
    # A backslash is Windows' separator, and macOS may store `é` as two characters: the disk decides.
    slashed = name.replace("\\", "/")
    names = [slashed, name, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed)]
    paths = [os.path.normpath(os.path.join(folder, spelling)) for spelling in dict.fromkeys(names)]
    return Path(next(filter(os.path.exists, paths), paths[0]) if len(paths) > 1 else paths[0])


def _with_keywords(row: LabelRow, tags: str) -> LabelRow:
    typed = _split(tags)
    if any(len(keyword) > MAX_WORD_LENGTH for keyword in typed):
        raise ValueError(f"a tag is over {MAX_WORD_LENGTH} characters long; separate tags with ';'")
    keywords = tuple(dict.fromkeys([*row.keywords, *typed]))
    if len(keywords) > MAX_KEYWORDS_A_PHOTO:
        raise ValueError(f"the row takes its photo over the limit of {MAX_KEYWORDS_A_PHOTO:,} tags")
    return LabelRow(row.line, row.path, keywords)


def _split(tags: str) -> list[str]:
    return [keyword for tag in re.split(r"[;\n]", tags) if (keyword := tag.strip())]


def _comma_lists(path: Path, records: list[tuple[int, list[str] | None]], header: _Header) -> dict[int, str]:
    """By line, the keywords that may be lists: `sky, sun` looks just like `Paris, France`."""
    cells = {
        line: ";".join(own[column] for column in header.tags if column < len(own) and own[column])
        for line, own in records
        if own
    }
    keywords = {word_key(keyword) for cell in cells.values() for keyword in _split(cell)}
    listed = (keyword for cell in cells.values() if re.search(r"[;\n]", cell) for keyword in _split(cell))
    endings = {word_key(keyword.rpartition(",")[2]) for keyword in listed if "," in keyword}
    doubtful = {}
    for line, cell in cells.items():
        for keyword in _split(cell) if "," in cell and not cell.endswith(";") else ():
            parts = [word_key(part) for part in keyword.split(",")]
            # Beside a `;` a comma is no separator, unless the file also uses each part as a keyword.
            if len(parts) > 1 and (parts[-1] not in endings or keywords.issuperset(parts)):
                doubtful[line] = keyword
    if len(doubtful) > max(1, sum(map(bool, cells.values())) / 2):
        line = min(doubtful)
        raise FileError(f"{path}, line {line}: {spreadsheet.comma_problem(doubtful[line])}.")
    return doubtful


def _export_row(
    line: int, photo: Path, cells: list[str], header: _Header, earlier: LabelRow | None
) -> LabelRow:
    named = {
        heading: cells[column] if column < len(cells) else ""
        for column, heading in enumerate(header.headings)
        if heading in _EXPORT_HEADINGS
    }
    packed = named.pop(_BASELINE, "") or next(filter(spreadsheet.BASELINE.fullmatch, cells), "")
    if packed in named.values() and packed:
        raise ValueError("its cells have slipped into other columns")
    if earlier:
        if earlier.cells != named:
            raise ValueError(f"line {earlier.line} names the same photo; keep one of the two rows")
        return earlier
    if not packed:
        return LabelRow(line, photo, tuple(_split(named.get("keywords", ""))), named)
    name, was = spreadsheet.read_baseline(packed)
    now = spreadsheet.read_lists(named, was)
    if spreadsheet.edits(was, now) and word_key(name) != word_key(photo.name):
        raise ValueError(
            f"its pictag_baseline is that of {name}; sort whole rows, and export again after renaming a photo"
        )
    if len(now.keywords) > max(MAX_KEYWORDS_A_PHOTO, len(was.keywords)):
        raise ValueError(f"the row takes its photo over the limit of {MAX_KEYWORDS_A_PHOTO:,} tags")
    return LabelRow(line, photo, now.keywords, named, was)


def _refuse_emptied_columns(path: Path, rows: Collection[LabelRow]) -> None:
    for column in _LISTS:
        had = sum(
            bool(column in row.cells and row.baseline and getattr(row.baseline, column)) for row in rows
        )
        if had > _MAX_EMPTIED_ROWS and not any(row.cells[column] for row in rows):
            raise FileError(
                f"{path}: the column `{column}` is empty in every row, which would take all {column} from "
                f"{had:,} photos. To leave them as they are, delete the column with its heading."
            )
