"""Lexicon files (docs/lexicon.md): which format one is in, and reading and writing each."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from dcmrm.errors import FileError, UsageError
from dcmrm.progress import SILENT, Progress
from dcmrm.words import Word, reach
from pictag.photo import AnyPath
from pictag.textfile import read_lines
from pictag.vocabulary.entries import Entries, Malformed, tidy
from pictag.vocabulary.formats import lightroom, lines, table

DEFAULT_LEXICON = Path(__file__).with_name("lexicon.txt")
MAX_MEGABYTES = 10
"""Of text and of a workbook. SKOS has its own limit."""

FORMATS = {
    "pictag": (".txt",),
    "lightroom": (),
    "csv": (".csv",),
    "xlsx": (".xlsx",),
    "turtle": (".ttl",),
    "rdfxml": (".rdf", ".xml"),
    "jsonld": (".jsonld",),
    "ntriples": (".nt",),
}
"""What can be written, with the endings that imply each. The last four are SKOS."""

_KNOWN = "A lexicon is a list of words, a Lightroom keyword list, a CSV or XLSX table, or SKOS."
_HEAD_BYTES = 65_536
# Told by how they begin, after any comments.
_RDF = {
    "rdfxml": rb"<(?:\?xml|!DOCTYPE|!--|\w+:RDF|RDF)(?s:.*?)22-rdf-syntax-ns",
    "turtle": rb"@prefix\s|@base\s|(?i:prefix\s+[\w.-]*:\s*<|base\s+<)|(?:<[^<>\s]*:[^<>\s]*>|_:\w+)\s+(?:<|a\s)",
    "jsonld": rb"(?:\[\s*)?\{\s*\"(?s:.*?)(?:@context|@graph|@id)\"",
}
_OTHERS = {
    "an old Excel or Word file": rb"\xd0\xcf\x11\xe0",
    "a PDF file": rb"%PDF-",
    "an RTF document": rb"\{\\rtf",
    "compressed": rb"\x1f\x8b|7z\xbc\xaf|Rar!|BZh\d|\xfd7zXZ",
    "a picture": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a",
    "a web page, or XML other than SKOS": rb"<[?!a-zA-Z]",
    "JSON other than JSON-LD": rb"\{\s*[\"}]|\[\s*[\"{\[\]]",
}
_START = rb"(?:\xef\xbb\xbf)?(?:\s|#[^\r\n]*)*+"
# Each of these must fit most lines of a file.
_OTHER_LINES = {
    "a Markdown or YAML list": r"[-*•] .*|#{2,6} .*|[\w ]+:",
    "a thesaurus with lines such as `BT` and `UF`": r"(?:BT|NT|UF|USE|RT|SN)\d?\b[:\s].*",
    "running text": r"(?:[^\s\[=>]+ ){11,}[^\[=>]*",
    "a list of paths such as `Animals|Birds`": r"[^|=>\[]+(?:\|[^|=>\[]+)+",
}
_CELLS = re.compile(r"""[^\[=>\\]*?(?:[^\s\[=>\\]\t+\S|[^\d\\],\S|[^\\];|,$|",)[^\[=>]*""")
_SPACED_CELLS = re.compile(r'[^\[=>\\",]*,[^\[=>]*')
# What another code page looks like when it is read as Windows-1252: Cyrillic as `Ïòèöû`, a Mac's `é` as `Ž`.
_GARBLED = re.compile(
    r"[\xa1-\xff]{4}|[a-z][ŠŽŒŸÀ-Þ\xa1-\xac\xaf-\xb3\xb5\xb6\xb8-\xbfƒ†‡ˆ‰˜][a-z]|[a-z]Ž|[ÃÂ][\x80-\xbf]"
)
_KEPT = {"note": "scope notes", "hint": "hints", "uri": "URIs", "literals": "labels' languages"}


def default_lexicon() -> list[Word]:
    """The words that ship with pictag."""
    return lines.read(read_lines(DEFAULT_LEXICON, "lexicon", MAX_MEGABYTES)).words()


def read_lexicon(path: AnyPath, *, language: str | None = None, progress: Progress = SILENT) -> list[Word]:
    """The words of a file in any of the formats, which is told by its content.

    `language` picks the labels of a SKOS file that become the terms. By default it is the one with the most.
    """
    path = Path(path)
    try:
        entries = _entries(path, language, progress)
        words = entries.words()
    except OSError as error:
        raise FileError(f"Cannot read the lexicon {path}: {error.strerror}. Check the path.") from error
    except Malformed as error:
        raise FileError(f"{path}{', ' * bool(error.place)}{error.place}: {error}") from error
    if not words:
        raise FileError(f"The lexicon {path} has no words. Write a word or phrase on each line.")
    for remark in entries.remarks:
        progress.note(f"{path}: {remark}")
    return words


def write_lexicon(
    words: Sequence[Word], path: AnyPath, format: str | None = None, *, progress: Progress = SILENT
) -> None:
    """Write words in one of `FORMATS`, by default that of the file's ending. What it cannot hold is noted."""
    path = Path(path)
    format = format or next((name for name, own in FORMATS.items() if path.suffix.lower() in own), None)
    if format not in FORMATS:
        raise UsageError(f"Give the format of {path} with --format: one of {', '.join(FORMATS)}.")
    words, data = _as_tree(words), io.BytesIO()
    _write(words, data, format)
    try:
        # Beside the file, so that it is replaced in one step.
        with TemporaryDirectory(dir=path.resolve().parent, prefix=".pictag-") as folder:
            (written := Path(folder, path.name)).write_bytes(data.getvalue())
            back = {word.word: word for word in _entries(written, None, SILENT).words()}
            written.replace(path.resolve())
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}. Check the folder.") from error
    except Malformed as error:
        raise FileError(f"These words cannot be written as {format}: {error}") from error
    pairs = [(word, back[word.word]) for word in words if word.word in back]
    lost = [
        name for field, name in _KEPT.items() if any(vars(a)[field] and not vars(b)[field] for a, b in pairs)
    ]
    lost += [repr(word.word) for word in words if word.word not in back and not word.literals][:3]
    if lost:
        progress.note(f"The format {format} has no place for these: {', '.join(lost)}.")


def _entries(path: Path, language: str | None, progress: Progress) -> Entries:
    with path.open("rb") as file:
        data = file.read(MAX_MEGABYTES * 1_000_000 + 1)
    head = data[:_HEAD_BYTES]
    if syntax := _first_match(_RDF, head):
        from pictag.vocabulary.formats import skos

        return skos.read(path, head, syntax, language, progress).mark_names()
    if language:
        raise Malformed("only a SKOS file has labels in several languages. Leave out --lang.")
    if other := _first_match(_OTHERS, head):
        raise Malformed(f"it is {other}. {_KNOWN}")
    if len(data) > MAX_MEGABYTES * 1_000_000:
        raise Malformed(f"it is over the limit of {MAX_MEGABYTES} MB. Make it smaller.")
    if data.startswith(b"PK\x03\x04"):
        return table.read_xlsx(data).mark_names()
    return _text_entries(data, path.suffix.lower() in (".csv", ".tsv"))


def _text_entries(data: bytes, is_named_table: bool) -> Entries:
    text, fault = _decoded(data)
    listed = re.split(r"\r\n?|\n", text)
    found = None if lightroom.has_options(listed) else table.csv_header(text)
    if found and not (found[0].known > 1 or is_named_table):
        found = None
    if fault and not (found or is_named_table):
        raise fault
    if found:
        return table.read_csv(text, *found).mark_names()
    if lightroom.is_keyword_list(listed):
        _refuse_other_text(listed, ())
        return lightroom.read(listed).mark_names()
    _refuse_other_text(listed, [_CELLS, _SPACED_CELLS] if is_named_table else [_CELLS])
    if is_named_table:
        # A spreadsheet quotes a word with a comma.
        listed = [re.sub(r'^"(.*)"$', lambda own: own[1].replace('""', '"'), line.strip()) for line in listed]
    return lines.read(listed)


def _decoded(data: bytes) -> tuple[str, Malformed | None]:
    """The text, and the fault if it is right only as the plain CSV of Excel, which is in Windows-1252."""
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        fault = None
    except UnicodeDecodeError as error:
        text, fault = data.decode("cp1252", "replace"), _not_text(error.object[: error.start].count(b"\n"))
        if "\ufffd" in text or _GARBLED.search(text):
            raise fault from error
    if "\0" in text:
        raise _not_text(text[: text.index("\0")].count("\n"))
    return text, fault


def _not_text(lines_before: int) -> Malformed:
    return Malformed(
        "the lexicon is binary or in an encoding other than UTF-8. "
        "Save it as UTF-8 text (in a spreadsheet, as 'CSV UTF-8').",
        f"line {lines_before + 1}",
    )


def _refuse_other_text(listed: Sequence[str], table_rows: Sequence[re.Pattern[str]]) -> None:
    sample = [line.strip() for line in listed[:1000] if tidy(line) and not re.match(r"\s*#(?!#+ )", line)]

    def fits(pattern: str | re.Pattern[str], share: float = 0.5) -> bool:
        return sum(bool(re.fullmatch(pattern, line[:2000])) for line in sample) > share * len(sample)

    if len(sample) == 1 and re.fullmatch(r"[^\[=>\\]*[,;][^\[=>\\]*[,;][^\[=>\\]*", sample[0][:2000]):
        raise Malformed("it has all its words on one line. Put each on a line of its own.")
    if other := next((name for name, own in _OTHER_LINES.items() if fits(own, 0.4)), None):
        raise Malformed(f"it is {other}. {_KNOWN}")
    if any(map(fits, table_rows)):
        raise table.no_header()


def _first_match(patterns: dict[str, bytes], head: bytes) -> str | None:
    return next((name for name, own in patterns.items() if re.match(b"%s(?:%s)" % (_START, own), head)), None)


def _write(words: Sequence[Word], file: IO[bytes], format: str) -> None:
    if format in ("pictag", "lightroom"):
        written = (lines if format == "pictag" else lightroom).write(words)
        file.writelines(f"{line}\n".encode() for line in written)
    elif format in ("csv", "xlsx"):
        (table.write_csv if format == "csv" else table.write_xlsx)(words, file)
    else:
        from pictag.vocabulary.formats import skos

        skos.write(words, file, format)


def _as_tree(words: Sequence[Word]) -> list[Word]:
    """Without links to words that are not among them, and those that close a cycle, as keywords' levels can."""
    names, parents = {word.word for word in words}, dict[str, tuple[str, ...]]()
    for word in words:
        parents[word.word] = tuple(
            own for own in word.parents if own in names and word.word not in reach([own], parents)
        )
    return [replace(word, parents=parents[word.word]) for word in words]
