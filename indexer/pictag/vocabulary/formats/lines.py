"""pictag's own format: `word [hint] = form = form > parent, parent`, a word a line."""

import re
from collections.abc import Iterator, Sequence

from dcmrm.tagging.word_kinds import spelled_kind
from dcmrm.words import Word
from pictag.vocabulary.entries import Entries, Malformed, spelling, tidy

_ESCAPE = re.compile(r"\\([\\\[\]=>,#;{<*\"-])")
_SIGN = re.compile(r"""[\\\[\]=>,#;]|^[{<*"-]""")
# A backslash hides the next character, and `#` starts a comment only where it stands alone: `C#`, `Gate #5`.
_UNCOMMENTED = re.compile(r"(?:\\.|(?! #(?: |$)).)*+")
_HINTED = re.compile(
    r"(?:\[(?P<heading>(?:\\.|[^\[\]])++)\] ?|(?P<word>(?:\\.|[^\[\]=>])*+))"
    r"(?:\[(?P<hint>(?:\\.|[^\[\]])*+)\] ?)?"
    r"(?P<forms>(?:=(?:\\.|[^\[\]>])*+)?)(?P<parents>(?:>(?:\\.|[^\[\]=])*+)?)"
)


def read(lines: Sequence[str]) -> Entries:
    """A date or a place among the parents without a line does not spread: `Louvre > Paris` lists the Louvre alone."""
    entries = Entries()
    for number, line in enumerate(map(tidy, lines), start=1):
        if line and not line.startswith("#"):
            try:
                _add_line(entries, line, number)
            except Malformed as error:
                raise Malformed(str(error), f"line {number}") from error
    for word, entry in entries.all.items():
        if word not in entries.listed and not word.islower():
            entry.kind = spelled_kind(word)
    return entries


def write(words: Sequence[Word]) -> Iterator[str]:
    for word in words:
        line = f"[{_escaped(word.word)}]" if word.is_heading else _escaped(word.word)
        line += f" [{_escaped(word.hint)}]" if word.hint else ""
        line += "".join(f" = {_escaped(form)}" for form in word.forms)
        yield line + (f" > {', '.join(map(_escaped, word.parents))}" if word.parents else "")


def _add_line(entries: Entries, line: str, number: int) -> None:
    parts = _HINTED.fullmatch(_UNCOMMENTED.findall(line)[0].strip())
    if parts is None:
        raise Malformed(
            "expected `word [hint] = form > parent`, in that order. "
            "Put a backslash before any of [ ] = > that is part of a word."
        )
    entry = entries.add(_plain(parts["heading"] or parts["word"]))
    entry.is_heading |= bool(parts["heading"])
    if hint := (parts["hint"] or "").strip():
        hint = _plain(hint)
        if entry.hint not in (None, hint):
            raise Malformed(
                f"{entry.word!r} already has the hint {entry.hint!r}. Keep one, or rename one word."
            )
        entry.hint = hint
    entry.add_forms(map(_plain, _split(parts["forms"], "=")[1:]))

    children = [entry.word]
    for level in _split(parts["parents"], ">")[1:]:
        if len(children) > 1:
            raise Malformed("`>` follows several parents. Give each of them a line of its own.")
        child, children = children[0], list(map(_plain, _split(level, ",")))
        for parent in children:
            entries.link(child, parent, number)


def _split(text: str, separator: str) -> list[str]:
    """`text` cut at each separator that no backslash hides."""
    return re.findall(rf"((?:\\.|[^{separator}])*+){separator}", f"{text} {separator}")


def _plain(text: str) -> str:
    return spelling(_ESCAPE.sub(r"\1", text))


def _escaped(text: str) -> str:
    return _SIGN.sub(r"\\\g<0>", text)
