"""A collection as CSV, and what somebody changed in a row of it (docs/spreadsheets.md)."""

import base64
import csv
import json
import math
import os
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple, TextIO
from unicodedata import normalize

from dcmrm.errors import UsageError
from dcmrm.words import check_word, word_key
from pictag.exchange.photo_records import PhotoRecord

COLUMNS = (
    *("path", "width", "height", "taken", "latitude", "longitude", "camera", "title", "caption", "rating"),
    *("keywords", "tags", "scores", "rejections", "pictag_baseline"),
)
BASELINE = re.compile(r"(.*)pictag1:([\w-]+)")

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_FORMULA_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|DIV/0!|N/A|ERROR!)|Err:\d+")
# Starts the baseline of words that are not all ASCII, so that a wrong encoding which garbles them shows.
_CANARY = "✓"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"\b({'|'.join(_MONTHS)})(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b")

State = tuple[str, ...] | None
"""What people have said of one word on one photo: its spellings as a keyword, or None if it is rejected."""


class Lists(NamedTuple):
    """The columns that can be edited."""

    keywords: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    rejections: tuple[str, ...] = ()

    @classmethod
    def of(cls, record: PhotoRecord) -> "Lists":
        return cls(record.keywords, tuple(tag.word for tag in record.tags), record.rejections)

    def states(self) -> dict[str, State]:
        """By `word_key`."""
        return {**_spellings(self.keywords), **dict.fromkeys(map(word_key, self.rejections))}


def write_csv(records: Iterable[PhotoRecord], output: TextIO) -> None:
    """A row a record, with lists joined by `;`. No cell can run as a formula in a spreadsheet."""
    # Quoting all text keeps a `;` from starting a new cell where that is the spreadsheet's separator.
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    output.write(",".join(COLUMNS) + "\n")
    for record in records:
        place, lists = record.location, Lists.of(record)
        cells = [
            *(record.path.encode(errors="backslashreplace").decode(), record.width, record.height),
            *(record.taken, *((place.lat, place.lon) if place else (None, None))),
            *(record.camera, record.title, record.caption, record.rating),
            _joined(lists.keywords),
            _joined(lists.tags),
            _joined(str(tag.score) for tag in record.tags),
            _joined(lists.rejections),
            write_baseline(os.path.basename(record.path), lists),
        ]
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)


def write_baseline(name: str, lists: Lists) -> str:
    """A row's lists as exported: packed, so that a spreadsheet's Replace All misses them, and with a checksum."""
    packed = base64.urlsafe_b64encode(zlib.compress(json.dumps([name, *lists]).encode())).decode()
    return f"{'' if _is_ascii(lists) else _CANARY}pictag1:{packed.rstrip('=')}"


def read_baseline(cell: str) -> tuple[str, Lists]:
    """The inverse of `write_baseline`. A ValueError says why the row cannot be trusted."""
    try:
        [(canary, packed)] = BASELINE.findall(cell)
        text = zlib.decompressobj().decompress(base64.urlsafe_b64decode(packed + "=="), 2_000_000)
        name, keywords, tags, rejections = json.loads(text)
        lists = Lists(tuple(keywords), tuple(tags), tuple(rejections))
        is_garbled = not _is_ascii(lists) and canary != _CANARY
    except (ValueError, TypeError, RecursionError, zlib.error):
        raise ValueError(
            "its pictag_baseline was changed; export again, and leave that column alone"
        ) from None
    if is_garbled:
        raise ValueError("a program garbled its accents; export again, and open and save the file as UTF-8")
    return name, lists


def read_lists(cells: Mapping[str, str], known: Lists) -> Lists:
    """A row's lists, in the `known` spellings. A column that was deleted counts as unchanged."""
    return Lists(
        *(
            _words(cells[column], own) if column in cells else own
            for column, own in zip(Lists._fields, known, strict=True)
        )
    )


def edits(was: Lists, now: Lists) -> dict[str, tuple[str, State]]:
    """The words that were edited, by `word_key`, each with the state that the edit asks for."""
    old, new = ([_spellings(words) for words in lists] for lists in (was, now))
    typed_tags = {key: own for key, own in new[1].items() if key not in old[1]}
    keywords = typed_tags | new[0]
    states = was.states()
    found: dict[str, tuple[str, State]] = {}
    for key, (word, *_) in (old[0] | old[1] | old[2] | new[2] | keywords).items():
        is_said = key in typed_tags or bool({*new[0].get(key, ())} - {*old[0].get(key, ())})
        is_denied = key in new[2] and key not in old[2]
        if is_said and is_denied:
            raise ValueError(f"{word!r} was added both as a keyword or tag and as a rejection")
        # A keyword outweighs the deletion of its tag: that is also how a tag is moved into `keywords`.
        is_wrong = key in new[2] or (key in old[1] and key not in new[1] and key not in keywords)
        state = None if is_wrong and not is_said else keywords.get(key, ())
        if state != states.get(key, ()):
            found[key] = word, state
    return found


def infer_baseline(cells: Mapping[str, str], record: PhotoRecord) -> tuple[Lists, Lists]:
    """What a row without a baseline held as exported, as far as the index can prove it, and what it holds.

    What is in doubt counts as unedited. The same scores show that the photo has not been tagged again since.
    """
    stored = Lists.of(record)
    now = read_lists(cells, stored)
    scores = [tag.score for tag in record.tags]
    written = _pieces(cells.get("scores", "?"))
    is_current = (
        len(written) == len(scores)
        and all(_is_same_value(str(score), cell) for score, cell in zip(scores, written, strict=True))
        # Scores at the ends of the scale could be those of any words.
        and (any(1e-4 < score < 1 for score in scores) or {*stored.tags} <= {*now.tags})
    )
    states, said, denied = stored.states(), _spellings(now.keywords), _spellings(now.rejections)
    keywords = [word for word in now.keywords if states.get(word_key(word), ()) != ()]
    if is_current:
        # Had one of these been confirmed since, its score would have changed.
        keywords += [word for word in stored.keywords if word in stored.tags and word not in keywords]
    kept = _spellings(keywords)
    rejections = [
        own[0]
        for key, own in denied.items()
        if states.get(key, ()) is None or (states.get(key) and key not in kept)
    ]
    guesses = [word for word in now.tags if word_key(word) in said and word not in stored.tags]
    return Lists(
        tuple(keywords), (*stored.tags, *guesses) if is_current else now.tags, tuple(rejections)
    ), now


def _words(cell: str, known: Sequence[str]) -> tuple[str, ...]:
    """A known word is still there if all its pieces are, since it may hold a `;` itself."""
    pieces = _pieces(cell)
    if len(known) == 1 and known[0] not in pieces:
        # A spreadsheet takes a lone `007` or `May 2019` for a value, and writes it back in its own way.
        pieces = [known[0] if _is_same_value(known[0], piece) else piece for piece in pieces]
    present = {*pieces}
    kept = [word for word in known if word in present or {*_pieces(_as_text(word))} <= present]
    used = {piece for word in kept for piece in (word, *_pieces(_as_text(word)))}
    typed = [piece for piece in pieces if piece not in used]
    for word in typed:
        if "," in word and not cell.endswith(";"):
            raise ValueError(comma_problem(word))
        if _FORMULA_ERROR.fullmatch(word):
            raise ValueError(f"the spreadsheet took a word for a formula and wrote {word}; type ' before it")
    try:
        return tuple(dict.fromkeys([*kept, *map(check_word, typed)]))
    except UsageError as error:
        raise ValueError(str(error)) from None


def comma_problem(word: str) -> str:
    """Why a row with `sky, sun` or `Paris, France` was left out."""
    return (
        f"the tags look separated by commas, as in {word!r}; "
        "separate them with ';', or end the cell with ';' if the comma belongs to the word"
    )


def _pieces(cell: str) -> list[str]:
    pieces = (" ".join(piece.split()) for piece in re.split(r"[;\r\n]", normalize("NFC", cell)))
    # Some spreadsheets drop an apostrophe that starts a cell, and others keep it.
    bare = (own.lstrip("' ") if own.lstrip("' ").startswith(_FORMULA_STARTS) else own for own in pieces)
    return [piece for piece in bare if piece.strip("'")]


def _is_same_value(word: str, written: str) -> bool:
    """Whether a spreadsheet may have written the one for the other."""
    word, written = word.casefold(), written.casefold()
    if word in ("true", "false") or word.startswith("'"):
        return word.lstrip("'") == written
    with suppress(ValueError):
        numbers = (float(text.replace(",", ".").rstrip("%")) for text in (word, written))
        return math.isclose(*numbers, rel_tol=5e-3 if "e+" in written else 1e-14)
    with suppress(ValueError):
        # A date in a cell that is formatted as a number.
        return (date.fromisoformat(word) - date(1899, 12, 30)).days == int(written)
    dates = [_MONTH.sub(lambda month: f" {_MONTHS.index(month[1]) + 1} ", text) for text in (word, written)]
    if not all(re.fullmatch(r"[\d\s/.,:-]{3,30}([ap]m)?", text) for text in dates):
        return False
    old, new = ([int(number) % 100 for number in re.findall(r"\d+", text)] for text in dates)
    # The same layout, or the same date carried on, is what a person types.
    is_retyped = re.sub(r"\d", "0", word) == re.sub(r"\d", "0", written) or written.startswith(f"{word}-")
    return len(old) > 1 and not is_retyped and all(old.count(own) <= new.count(own) for own in old)


def _spellings(words: Iterable[str]) -> dict[str, tuple[str, ...]]:
    spellings: dict[str, tuple[str, ...]] = {}
    for word in sorted(words):
        spellings[word_key(word)] = (*spellings.get(word_key(word), ()), word)
    return spellings


def _is_ascii(lists: Lists) -> bool:
    return "".join(word for words in lists for word in words).isascii()


def _joined(texts: Iterable[str]) -> str:
    return ";".join(map(_as_text, texts))


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r")) else cell
