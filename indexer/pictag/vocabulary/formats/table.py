"""A spreadsheet with a term a row, as CSV or XLSX."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO, TYPE_CHECKING

from dcmrm.words import Word, word_key
from pictag.vocabulary.entries import MAX_WORDS, Entries, Malformed, spelling, tidy

if TYPE_CHECKING:
    from _csv import Reader

MAX_TITLE_ROWS = 20
MAX_COLUMNS = 100
MAX_UNPACKED_MEGABYTES = 200
# A term can have a row for each of its parents and synonyms.
MAX_ROWS = 5 * MAX_WORDS

DELIMITERS = ",;\t|"
_WRITTEN = ("Term", "Broader term", "Use for", "Scope note", "Hint", "Type", "URI")
# In order of preference, without spaces, and without an `s` at the end.
_HEADINGS = {
    role: names.split()
    for role, names in {
        "term": """preferredterm term preflabel preferredlabel descriptor keyword subject subjectheading label word tag
            concept name heading begriff deskriptor schlagwort stichwort vorzugsbenennung terme descripteur término""",
        "broader": """broaderterm broader bt broaderconcept parent parentterm parentkeyword category oberbegriff ob
            termegénérique tg términogenérico""",
        "narrower": "narrowerterm narrower nt children unterbegriff ub termespécifique",
        "forms": """usefor usedfor uf synonym altlabel alternativelabel alternativeterm alternateterm nonpreferredterm
            variant alias aliase entryterm form hiddenlabel synonyme benutztfür bf employépour ep sinónimo""",
        "use": "use see benutze employer",
        "note": "scopenote sn note definition description hinweis anmerkung erläuterung notedapplication nota",
        "hint": "hint",
        "type": "type",
        "uri": "uri iri",
    }.items()
}
_SEVERAL = re.compile(r"(?<!\\)[;|\n]")
# The second half of `Buildings, ruined` and `Art, Modern`, and of `Lincoln, Abraham, 1809-1865`.
_INVERTED = re.compile(r".*\d{4}.*|[^,]+, \w+(?:ed|al|ic|ese|ish|ive|ous|ary|ern|ent|ican|ian|ean)")
_FORMULA = re.compile(r"'*[=+\-@]")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    row: int
    """Counted from 1."""
    cells: Row
    columns: dict[str, list[int]]
    """By role."""

    @property
    def known(self) -> int:
        return len(self.columns)


def find_header(rows: Iterable[Row]) -> Header | None:
    """The fullest of the first rows that has a column of terms. A title such as `Keywords` has less."""
    found = []
    for number, cells in enumerate(islice(_filled(rows), MAX_TITLE_ROWS + 1)):
        names = list(map(_name, cells[1]))
        columns = {
            role: at
            for role, own in _HEADINGS.items()
            if (
                at := sorted(
                    (i for i, name in enumerate(names) if name in own), key=lambda i: own.index(names[i])
                )
            )
        }
        if "term" in columns:
            header = Header(cells[0], cells[1], {**columns, "term": columns["term"][:1]})
            # Further down, a lone `Labels` is a term like any other.
            if (
                header.known > 1
                or not number
                or names[header.columns["term"][0]] in ("term", "preferredterm")
            ):
                found.append(header)
    return max(found, key=lambda header: header.known, default=None)


def _filled(rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    """The rows that hold anything, with their numbers."""
    return ((number, row) for number, row in enumerate(rows, start=1) if any(map(tidy, row)))


def csv_header(text: str) -> tuple[Header, str] | None:
    """With the delimiter. The header decides that: counting would be misled by the `;` between synonyms."""
    top = text[:100_000].splitlines()
    found = [
        (header, delimiter)
        for delimiter in DELIMITERS
        if (header := find_header(next(_reader([line], delimiter), []) for line in top))
    ]
    return max(found, key=lambda own: (own[0].known, len(own[0].cells)), default=None)


def read_csv(text: str, header: Header, delimiter: str) -> Entries:
    lines = text.splitlines(keepends=True)
    # With one column, a comma is the term's own.
    reader = _reader(lines[header.row :], delimiter if len(header.cells) > 1 else "\0", strict=True)

    def rows() -> Iterator[tuple[int, Row]]:
        number = header.row + 1
        try:
            for cells in reader:
                yield number, cells
                number = header.row + reader.line_num + 1
        except csv.Error as error:
            raise Malformed(
                f"it is not CSV: {error}. Check its quotation marks.", f"line {number}"
            ) from error

    return _read_rows(((number, list(map(_unguarded, cells))) for number, cells in rows()), header, "line")


def read_xlsx(data: bytes) -> Entries:
    """From the sheet with the fullest header."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise Malformed(
                    "it is a ZIP archive or a document, and no Excel workbook. Save it as XLSX or CSV."
                )
            if sum(own.file_size for own in archive.infolist()) > MAX_UNPACKED_MEGABYTES * 1_000_000:
                raise Malformed(
                    f"unpacked, it is over the limit of {MAX_UNPACKED_MEGABYTES} MB. Save it as CSV."
                )
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)

            def rows(name: str) -> Iterator[Row]:
                # Some programs state a sheet's size wrongly.
                book[name].reset_dimensions()
                for values in book[name].iter_rows(max_col=MAX_COLUMNS, values_only=True):
                    yield ["" if value is None else str(value) for value in values]

            names = [sheet.title for sheet in book.worksheets]
            found = {name: header for name in names if (header := find_header(rows(name)))}
            if not found:
                raise no_header()
            name = max(found, key=lambda name: found[name].known)
            entries = _read_rows(
                islice(enumerate(rows(name), start=1), found[name].row, None), found[name], "row"
            )
    except Malformed:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, TypeError, OSError, EOFError) as error:
        raise Malformed(f"the workbook is damaged ({error}). Save it again.") from error
    if others := [own for own in found if own != name]:
        entries.remarks.append(f"Only the sheet {name!r} was read, and not {', '.join(map(repr, others))}.")
    return entries


def no_header() -> Malformed:
    return Malformed(
        "it is a table with no column named `Term`. "
        "Put a header above it, such as `Term`, `Broader term`, `Use for` and `Scope note`."
    )


def write_csv(words: Sequence[Word], file: IO[bytes]) -> None:
    """With a byte order mark, without which Excel misreads UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in _rows(words)
    )
    file.write(text.getvalue().encode("utf-8-sig"))


def write_xlsx(words: Sequence[Word], file: IO[bytes]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Terms")
    sheet.freeze_panes = "A2"
    for column in "ABCD":
        sheet.column_dimensions[column].width = 32
    for row in _rows(words):
        cells = [WriteOnlyCell(sheet, text or None) for text in row]
        for cell in cells:
            # Else a term that starts with `=` would be a formula.
            cell.data_type = "s"
        sheet.append(cells)
    book.save(file)


def _rows(words: Sequence[Word]) -> list[Row]:
    rows = [
        (
            *(word.word, _joined(word.parents), _joined(word.forms), word.note or "", word.hint or ""),
            *("heading" if word.is_heading else "", word.uri or ""),
        )
        for word in words
    ]
    used = [at for at in range(len(_WRITTEN)) if at < 3 or any(row[at] for row in rows)]
    return [[row[at] for at in used] for row in (_WRITTEN, *rows)]


def _joined(values: Sequence[str]) -> str:
    """A `;` at the end keeps one value with a comma from being read as two."""
    cell = "; ".join(re.sub(r"[;|]", r"\\\g<0>", value) + " " * value.endswith("\\") for value in values)
    return cell + ";" * (len(values) == 1 and "," in cell)


def _read_rows(numbered: Iterable[tuple[int, Row]], header: Header, unit: str) -> Entries:
    entries, rows = Entries(unit), []
    read = {at for own in header.columns.values() for at in own}
    width = max(at for at, cell in enumerate(header.cells) if tidy(cell)) + 1
    unread: set[int] = set()
    for number, cells in numbered:
        if number > MAX_ROWS:
            raise Malformed(f"the table is over the limit of {MAX_ROWS:,} rows. Remove some.")
        filled = {at for at, cell in enumerate(cells) if cell and tidy(cell)}
        if not filled or list(map(_name, cells[:width])) == list(map(_name, header.cells[:width])):
            continue
        if max(filled) >= width:
            raise Malformed(
                "it has more cells than the header. Give each column a heading, and in CSV put quotation marks "
                "around a cell with a comma.",
                f"{unit} {number}",
            )
        unread |= filled - read
        roles = {role: [cells[at] for at in own if at in filled] for role, own in header.columns.items()}
        rows.append((number, roles))
    # A broader term is found in any letter case.
    terms = {tidy(cell): None for _, roles in rows for cell in roles["term"]}
    known = {word_key(term): term for term in reversed(terms)} | {term: term for term in terms}
    term = ""
    for number, roles in rows:
        # Merged cells leave the term's cell empty in its further rows.
        term = next(iter(roles["term"]), term)
        try:
            _add_row(entries, term, roles, known, number)
        except Malformed as error:
            raise Malformed(str(error), f"{unit} {number}") from error
    if unread:
        names = ", ".join(repr(tidy(header.cells[at]) or at + 1) for at in sorted(unread))
        entries.remarks.append(f"These columns were not read: {names}.")
    return entries


def _add_row(
    entries: Entries, term: str, roles: dict[str, list[str]], known: dict[str, str], number: int
) -> None:
    def named(role: str) -> list[str]:
        values = (value for cell in roles.get(role, ()) for value in _values(cell, known))
        return [known.get(own) or known.setdefault(word_key(own), own) for own in values]

    if not any(roles.values()):
        return
    if preferred := named("use"):
        for word in preferred:
            entries.add(word).add_forms([term])
        return
    entry = entries.add(term)
    entry.add_forms(value for cell in roles.get("forms", ()) for value in _values(cell, {}))
    for parent in named("broader"):
        if parent != entry.word:
            entries.link(entry.word, parent, number)
    for child in named("narrower"):
        entries.link(child, entry.word, number)
    for note in roles.get("note", ()):
        entry.add_note(note)
    entry.hint = next(map(spelling, roles.get("hint", ())), entry.hint)
    entry.uri = next(map(tidy, roles.get("uri", ())), entry.uri)
    entry.is_heading |= any(
        word_key(own) in ("heading", "guide term", "facet") for own in roles.get("type", ())
    )


def _values(cell: str, known: dict[str, str]) -> list[str]:
    """Several are separated by `;`, `|` or a line break. So they are by commas, but for an inverted term's."""
    parts = _SEVERAL.split(cell.strip())
    if len(parts) == 1 and word_key(cell) not in known and not _INVERTED.fullmatch(tidy(cell)):
        listed = re.split(r",(?!\d)(?![^()]*\))", cell)
        if len(listed) != 2 or listed[0].strip()[:1].isupper() == listed[1].strip()[:1].isupper():
            parts = listed
    return [value for part in parts if (value := tidy(re.sub(r"\\([;|])", r"\1", part)))]


def _name(heading: str) -> str:
    """`Broader term(s)`, `BROADER_TERMS` and `Broader term (BT)` are one heading."""
    return re.sub(r"^skos|s$", "", re.sub(r"\(.*\)|[\W\d_]", "", word_key(heading)))


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
