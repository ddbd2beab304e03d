"""What a lexicon file says of each word, gathered in any order and checked as a whole."""

import graphlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from dcmrm.tagging.word_kinds import is_country, spelled_kind
from dcmrm.words import MAX_WORD_LENGTH, KeywordKind, Word, reach

# Every word is encoded once and scored against every photo. The default lexicon has under 2,000.
MAX_WORDS = 100_000
MAX_NOTE_LENGTH = 5_000


class Malformed(ValueError):
    """What is wrong with a file, and where: `line 3`, `row 3`, or nowhere in particular."""

    def __init__(self, problem: str, place: str = "") -> None:
        super().__init__(problem)
        self.place = place


@dataclass(slots=True)
class Entry:
    """The dicts keep the file's order. Each parent has the number of the line that names it."""

    word: str
    parents: dict[str, int] = field(default_factory=dict)
    forms: dict[str, None] = field(default_factory=dict)
    hint: str | None = None
    note: str | None = None
    uri: str | None = None
    literals: tuple[tuple[str, str, str], ...] = ()
    is_heading: bool = False
    kind: KeywordKind | None = None

    def add_forms(self, forms: Iterable[str]) -> None:
        self.forms.update(dict.fromkeys(form for form in map(spelling, forms) if form != self.word))

    def add_note(self, note: str) -> None:
        if (note := tidy(note)) and note not in (self.note or ""):
            self.note = f"{self.note or ''} {note}".strip()[:MAX_NOTE_LENGTH]


class Entries:
    """`unit` is what the file's lines are called in errors."""

    def __init__(self, unit: str = "line") -> None:
        self.unit = unit
        self.all: dict[str, Entry] = {}
        self.listed: dict[str, None] = {}
        """The words that have a line of their own, and are not only named as parents."""
        self.remarks: list[str] = []
        """What the owner should know of how the file was read."""

    def add(self, word: str) -> Entry:
        entry = self._entry(word)
        self.listed[entry.word] = None
        return entry

    def link(self, child: str, parent: str, line: int = 0) -> None:
        self._entry(child).parents.setdefault(self._entry(parent).word, line)

    def mark_names(self) -> "Entries":
        """Note the dates, marks and places, and what lies in a country. A keyword list has them among its subjects."""
        for entry in self.all.values():
            if not (entry.kind or entry.hint or entry.word[0].islower()):
                entry.kind = spelled_kind(entry.word)
        parents = {word: own.parents for word, own in self.all.items()}
        places = {word for word, own in self.all.items() if own.kind == "place" and is_country(word)}
        for word, entry in self.all.items():
            if places and not entry.kind and not places.isdisjoint(reach([word], parents)):
                entry.kind = "place"
        return self

    def words(self) -> list[Word]:
        """In the file's order, and then the parents that have no line of their own."""
        self._refuse_cycles()
        return [
            Word(
                own.word,
                tuple(own.parents),
                tuple(own.forms),
                own.hint,
                kind=own.kind,
                is_heading=own.is_heading,
                note=own.note,
                uri=own.uri,
                literals=own.literals,
            )
            for own in map(self.all.__getitem__, self.listed | dict.fromkeys(self.all))
        ]

    def _entry(self, word: str) -> Entry:
        if (word := spelling(word)) not in self.all:
            check_size(len(self.all) + 1)
            self.all[word] = Entry(word)
        return self.all[word]

    def _refuse_cycles(self) -> None:
        try:
            graphlib.TopologicalSorter({word: own.parents for word, own in self.all.items()}).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            line = max(self.all[child].parents[cycle[at + 1]] for at, child in enumerate(cycle[:-1]))
            raise Malformed(
                f"the parents form a cycle, {' > '.join(cycle)}. Remove one of these links.",
                f"{self.unit} {line}" if line else "",
            ) from error


def check_size(words: int) -> None:
    if words > MAX_WORDS:
        raise Malformed(f"the lexicon passes the limit of {MAX_WORDS:,} words. Remove some.")


def tidy(text: str) -> str:
    """On one line, with single spaces, and without the invisible characters that pasting brings along."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return text if text.isprintable() else " ".join(text.translate(_INVISIBLE).split())


def spelling(text: str) -> str:
    if not (word := tidy(text)):
        raise Malformed("a word is missing. Add it, or remove the sign beside it.")
    if len(word) > MAX_WORD_LENGTH:
        raise Malformed(f"a word is over {MAX_WORD_LENGTH} characters long. Put each on a line of its own.")
    return word


_INVISIBLE = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), 0xAD, 0x200B, 0xFEFF, 0xFFFE, 0xFFFF])
