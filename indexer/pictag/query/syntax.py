"""The syntax of the search box (docs/search.md). Whatever does not fit it is text."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from dcmrm.errors import UsageError
from pictag.query.filters import FILTER_FIELDS, Dates, field_filter

MAX_QUERY_LENGTH = 10_000
FIELDS = (
    "tag",
    "keyword",
    "rejected",
    "person",
    "folder",
    "camera",
    "place",
    "text",
    "kind",
    "is",
    "near",
    "like",
    *FILTER_FIELDS,
)
STATES = ("untagged", "unreviewed", "tagged", "reviewed")
"""The values of `is:`."""

# Separates words as a space does, but not the digits of `1,000`.
_SEPARATOR = re.compile(r"(?<=[,;|])(?!\d)")
_NEEDS_QUOTES = re.compile(r"""[\s"“”„]|^$""")


@dataclass(frozen=True)
class Term:
    """A run of characters between spaces, or a quoted text, with what stands before it."""

    text: str
    field: str | None = None
    is_quoted: bool = False
    is_negated: bool = False
    is_alternative: bool = False
    """Whether `OR` joins it to the term before."""
    dates: Dates | None = None
    """A photo of these dates satisfies it. This and the next two are set by `rewriting`."""
    places: tuple[str, ...] = ()
    """So does a photo with one of these keys of places."""
    other_words: tuple[str, ...] | None = None
    """So does a printed word that is one letter off, unless it is one of these. None asks for every letter."""

    @property
    def is_bare(self) -> bool:
        return not (self.field or self.is_quoted or self.is_negated)


def check_query(query: str) -> str:
    """The query with a space for each control character."""
    if len(query) > MAX_QUERY_LENGTH:
        raise UsageError(f"The query is over the limit of {MAX_QUERY_LENGTH:,} characters. Shorten it.")
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in query)


def parse(query: str, facts: tuple[str, ...] = ()) -> list[Term]:
    """The terms in the order typed. `OR` and `AND` are operators only in capitals and between two terms.

    `facts` are the fields that extractors have filled, beside `FIELDS`.
    """
    found = [term for match in _term(facts).finditer(check_query(query)) for term in _terms(match)]
    terms: list[Term] = []
    operator = None
    for at, term in enumerate(found):
        if term in (Term("OR"), Term("AND")) and terms and at < len(found) - 1:
            operator = term.text
        else:
            terms.append(Term(term.text, term.field, term.is_quoted, term.is_negated, operator == "OR"))
            operator = None
    return terms


def field_term(field: str | None, value: str, *, quoted: bool = False) -> str:
    """What to type for this value of a field, such as `tag:"golden retriever"`."""
    prefix = f"{field}:" if field else ""
    return prefix + ('"' + value.replace('"', '""') + '"' if quoted or _NEEDS_QUOTES.search(value) else value)


def last_term(query: str) -> tuple[str, str | None, str]:
    """For completion: all before the value that is being typed, its field, and the value so far."""
    query = check_query(query)
    matches = list(_term(()).finditer(query))
    unclosed = next((match for match in matches if (match["bare"] or "").startswith('"')), None)
    if not matches or (not unclosed and query[matches[-1].end() :]):
        return query, None, ""
    match = unclosed or matches[-1]
    before = query[: match.start()] + (match["minus"] or "")
    if match["field"]:
        return before, match["field"].lower(), query[match.end("field") + 1 :].lstrip().strip('"')
    value = query[len(before) :]
    if value.endswith(":") and value[:-1].lower() in FIELDS:
        return before, value[:-1].lower(), ""
    return before, None, value.strip('"')


@cache
def _term(facts: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(
        rf"""
        (?P<minus>-(?=[^\s-]))?
        (?:(?P<field>(?ai:{"|".join(map(re.escape, FIELDS + facts))})):\s*)?
        (?: "(?P<quoted>(?:[^"]|"")*)" | [“„](?P<curly>[^“”„]*)[”“] | (?P<bare>\S+) )
        """,
        re.VERBOSE,
    )


def _terms(match: re.Match[str]) -> list[Term]:
    field, is_negated = match["field"] and match["field"].lower(), bool(match["minus"])
    is_quoted = match["bare"] is None
    text = match["bare"] or match["curly"] or (match["quoted"] or "").replace('""', '"')
    is_no_state = field == "is" and text.lower() not in STATES
    if is_no_state or (field in FILTER_FIELDS and field_filter(field, text) is None):
        field, text, is_quoted = None, f"{match['field']}:{text}", is_negated
    if field or is_quoted or is_negated:
        return [Term(text, field, is_quoted, is_negated)] if text.strip() else []
    return [Term(piece) for run in text.split() for piece in _SEPARATOR.split(run) if piece]
