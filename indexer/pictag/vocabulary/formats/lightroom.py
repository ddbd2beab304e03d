"""The keyword list of Lightroom, Bridge, Capture One and darktable: a tab a level, `{synonym}` and `[HEADING]`."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dcmrm.errors import UsageError
from dcmrm.words import Word, reach
from pictag.vocabulary.entries import Entries, Malformed, tidy

# A term is written once under each of its parents, with all that is below it.
MAX_LINES = 1_000_000

_SYNONYM, _HEADING = re.compile(r"\{(.+)\}"), re.compile(r"\[(.+)\]")
_INDENT = re.compile(r"[\t \xa0]*")
_OWN_SIGNS = re.compile(r" [>=] |\w>\w|\w \[.*\]")
_OPTIONS = "include on export"


def is_keyword_list(lines: Sequence[str]) -> bool:
    """Whether lines are indented under others, but not merely for show in a file of pictag's own format."""
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if any(_SYNONYM.fullmatch(line.strip()) for line in lines[1:]) or has_options(lines):
        return True
    indented = [line for line in lines if _depth(line) > _depth(lines[0]) + 1]
    return 4 * sum(bool(_OWN_SIGNS.search(line)) for line in indented) < len(indented)


def has_options(lines: Sequence[str]) -> bool:
    """Whether it is Lightroom's other export: a CSV with four options before each line of the list."""
    return any(line.lstrip('"').lower().startswith(_OPTIONS) for line in lines[:1])


def read(lines: Sequence[str]) -> Entries:
    """A keyword that stands in two places is one term with two parents."""
    entries, people = Entries(), set[int]()
    if has_options(lines):
        lines, people = _without_options(lines)
    above: list[tuple[int, str]] = []
    parents: dict[str, dict[str, int]] = {}
    for number, line in enumerate(lines, start=1):
        if not (text := tidy(line)) or text.startswith("# "):
            continue
        synonym, heading, depth = _SYNONYM.fullmatch(text), _HEADING.fullmatch(text), _depth(line)
        while len(above) > bool(synonym) and above[-1][0] >= depth:
            above.pop()
        parent = above[-1][1] if above else None
        try:
            if synonym:
                if parent is None:
                    raise Malformed(f"the synonym {text} has no keyword above it. Move it below its keyword.")
                entries.all[parent].add_forms([synonym[1]])
                continue
            word = tidy(heading[1]) if heading else text
            if parent and word != parent and word in parents and word in reach([parent], parents):
                # As with `Sports` under `Water`, and `Water` under `Sports`.
                word = f"{word} ({parent})"
            entry = entries.add(word)
            if parent and word != parent:
                entries.link(word, parent, number)
        except Malformed as error:
            raise Malformed(str(error), f"line {number}") from error
        entry.is_heading |= bool(heading)
        entry.kind = "person" if number in people else entry.kind
        parents[word] = entry.parents
        above.append((depth, word))
    return entries


def write(words: Sequence[Word]) -> Iterator[str]:
    children = defaultdict(list)
    for word in reversed(words):
        for parent in word.parents or (None,):
            children[parent].append(word)
    pending = [(0, word) for word in children[None]]
    for _ in range(MAX_LINES):
        if not pending:
            return
        depth, word = pending.pop()
        yield "\t" * depth + (f"[{word.word}]" if word.is_heading else word.word)
        yield from ("\t" * (depth + 1) + f"{{{form}}}" for form in word.forms)
        pending += [(depth + 1, child) for child in children[word.word]]
    raise UsageError(
        f"A keyword list repeats a term under each of its parents, and would pass {MAX_LINES:,} lines. "
        "Choose another format."
    )


def _without_options(lines: Sequence[str]) -> tuple[list[str], set[int]]:
    """The list itself, and the numbers of the lines that are people."""
    try:
        rows = [[*next(csv.reader([line.rstrip()]), []), *[""] * 5] for line in lines[1:]]
    except csv.Error as error:
        raise Malformed(f"it is not Lightroom's CSV ({error}). Export the keywords again.") from error
    plain = [
        f"{row[4][: _INDENT.match(row[4]).end()]}[{row[4].strip()}]"  # type: ignore[union-attr]
        if row[0].upper() == "N" and not _HEADING.fullmatch(row[4].strip())
        else row[4]
        for row in rows
    ]
    return ["", *plain], {number for number, row in enumerate(rows, start=2) if row[3].upper() == "Y"}


def _depth(line: str) -> int:
    """In spaces, since editors turn tabs into them."""
    return len(_INDENT.findall(line)[0].expandtabs(4))
