"""Lexicon files: `word [hint] = form = form > parent, parent`, a word a line (docs/lexicon.md)."""

import graphlib
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from dcmrm.errors import FileError
from dcmrm.tagging.word_kinds import spelled_kind
from dcmrm.words import MAX_WORD_LENGTH, Word
from pictag.textfile import read_lines

DEFAULT_LEXICON = Path(__file__).with_name("lexicon.txt")

# Every word is encoded once and scored against every photo. The default lexicon has under 2,000.
MAX_WORDS = 100_000
MAX_MEGABYTES = 10

_ESCAPE = re.compile(r"\\([\\\[\]=>,#])")
# A backslash hides the next character, and `#` starts a comment only where it stands alone: `C#`, `Gate #5`.
_UNCOMMENTED = re.compile(r"(?:\\.|(?! #(?: |$)).)*+")
_HINTED = re.compile(
    r"(?P<word>(?:\\.|[^\[\]=>])*+)(?:\[(?P<hint>(?:\\.|[^\[\]])*+)\] ?)?"
    r"(?P<forms>(?:=(?:\\.|[^\[\]>])*+)?)(?P<parents>(?:>(?:\\.|[^\[\]=])*+)?)"
)


@dataclass
class _Entry:
    """What the lines so far say about one word. The dicts keep the file's order."""

    hint: str | None = None
    forms: dict[str, None] = field(default_factory=dict)
    parent_lines: dict[str, int] = field(default_factory=dict)


def default_lexicon() -> list[Word]:
    """The words that ship with pictag."""
    return read_lexicon(DEFAULT_LEXICON)


def read_lexicon(path: Path | str) -> list[Word]:
    """The words of a lexicon file in its order, then the parents that have no line of their own.

    A date or a place among those parents does not spread: `Louvre > Paris` lists the Louvre alone.
    """
    path = Path(path)
    entries: defaultdict[str, _Entry] = defaultdict(_Entry)
    listed: dict[str, None] = {}
    for number, raw in enumerate(read_lines(path, "lexicon", MAX_MEGABYTES), start=1):
        line = " ".join(unicodedata.normalize("NFC", raw).split())
        if not line or line.startswith("#"):
            continue
        try:
            listed[_add_line(entries, line, number)] = None
        except ValueError as error:
            raise FileError(f"{path}, line {number}: {error}") from error
    if not entries:
        raise FileError(f"The lexicon {path} has no words. Write a word or phrase on each line.")
    if len(entries) == 1 and re.search("[,;].*[,;]", next(iter(entries))):
        raise FileError(f"The lexicon {path} has all its words on one line. Put each on a line of its own.")
    _refuse_cycles(path, entries)
    return [
        Word(
            word,
            tuple(entries[word].parent_lines),
            tuple(entries[word].forms),
            entries[word].hint,
            kind=None if word in listed or word.islower() else spelled_kind(word),
        )
        for word in listed | dict.fromkeys(entries)
    ]


def _add_line(entries: defaultdict[str, _Entry], line: str, number: int) -> str:
    """Merges one line into `entries` and returns its word. A ValueError says what is wrong with it."""
    parts = _HINTED.fullmatch(_UNCOMMENTED.findall(line)[0].strip())
    if parts is None:
        raise ValueError(
            "expected `word [hint] = form > parent`, in that order. "
            "Put a backslash before any of [ ] = > that is part of a word."
        )
    word = _spelling(parts["word"])
    entry = entries[word]
    if hint := (parts["hint"] or "").strip():
        hint = _spelling(hint)
        if entry.hint not in (None, hint):
            raise ValueError(f"{word!r} already has the hint {entry.hint!r}. Keep one, or rename one word.")
        entry.hint = hint
    forms = [_spelling(form) for form in _split(parts["forms"], "=")[1:]]
    entry.forms.update(dict.fromkeys(form for form in forms if form != word))

    children = [word]
    for level in _split(parts["parents"], ">")[1:]:
        if len(children) > 1:
            raise ValueError("`>` follows several parents. Give each of them a line of its own.")
        child, children = children[0], [_spelling(parent) for parent in _split(level, ",")]
        for parent in children:
            entries[child].parent_lines.setdefault(parent, number)
            entries.setdefault(parent, _Entry())
    if len(entries) > MAX_WORDS:
        raise ValueError(f"the lexicon passes the limit of {MAX_WORDS:,} words. Remove some.")
    return word


def _split(text: str, separator: str) -> list[str]:
    """`text` cut at each separator that no backslash hides."""
    return re.findall(rf"((?:\\.|[^{separator}])*+){separator}", f"{text} {separator}")


def _spelling(text: str) -> str:
    spelling = _ESCAPE.sub(r"\1", text).strip()
    if not spelling:
        raise ValueError("a word is missing beside `[`, `=`, `>` or `,`. Add it, or remove the sign.")
    if len(spelling) > MAX_WORD_LENGTH:
        raise ValueError(f"a word is over {MAX_WORD_LENGTH} characters long. Put each on a line of its own.")
    return spelling


def _refuse_cycles(path: Path, entries: dict[str, _Entry]) -> None:
    try:
        graphlib.TopologicalSorter({word: entry.parent_lines for word, entry in entries.items()}).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        line = max(entries[child].parent_lines[cycle[at + 1]] for at, child in enumerate(cycle[:-1]))
        raise FileError(
            f"{path}, line {line}: the parents form a cycle, {' > '.join(cycle)}. Remove one of these links."
        ) from error
