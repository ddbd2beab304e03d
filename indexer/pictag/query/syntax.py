"""The syntax of the search box (docs/search.md). Whatever does not fit it is text."""

import dataclasses
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from urllib.parse import quote, unquote

from dcmrm.errors import UsageError
from pictag.query.filters import FILTER_FIELDS, NO_YEAR, Dates, field_filter
from pictag.query.tiles import Tile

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
STATES = ("untagged", "unreviewed", "tagged", "reviewed", "undated", "dated")
"""The values of `is:`."""
EXACT_FIELDS = ("tag", "person", "year", "place", "kind", "camera", "folder", "area")
"""Those that take `=`."""

# Separates words as a space does, but not the digits of `1,000`.
_SEPARATOR = re.compile(r"(?<=[,;|])(?!\d)")
_NEEDS_QUOTES = re.compile(r"""[\s"“”„]|^$""")
# What a query or JSON cannot hold, and a percent sign that would be taken for an escape.
_NEEDS_ESCAPE = re.compile("[\0-\x1f\x7f-\x9f\udc80-\udcff]|%(?=[0-9a-fA-F]{2})")
_YEAR = re.compile(f"[0-9]{{1,4}}|{NO_YEAR}")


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
    is_exact: bool = False
    """Whether it is written with `=`, which takes the value as it is stored."""
    span: tuple[int, int] = dataclasses.field(default=(0, 0), compare=False)
    """Where it stands in the query."""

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
            terms.append(replace(term, is_alternative=operator == "OR"))
            operator = None
    return terms


def split_narrowing(terms: Sequence[Term]) -> tuple[list[Term], list[list[Term]]]:
    """The terms of the search itself, and the groups of exact alternatives that only pick among its matches."""
    groups: list[list[Term]] = []
    for term in terms:
        if term.is_alternative and groups:
            groups[-1].append(term)
        else:
            groups.append([term])
    rest = [term for group in groups if not all(own.is_exact for own in group) for term in group]
    return rest, [group for group in groups if all(own.is_exact for own in group)]


def exact_term(field: str, value: str) -> str:
    """What to type for just this value, such as `camera="Canon EOS 5D"`."""
    escaped = _NEEDS_ESCAPE.sub(lambda match: quote(match[0], errors="surrogateescape"), value)
    return f"{field}={field_term(None, escaped)}"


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
    if group := "field" if match["field"] else match["exact"] and "exact":
        return before, match[group].lower(), query[match.end(group) + 1 :].lstrip().strip('"')
    value = query[len(before) :]
    if value.endswith(":") and value[:-1].lower() in FIELDS:
        return before, value[:-1].lower(), ""
    return before, None, value.strip('"')


@cache
def _term(facts: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(
        rf"""
        (?P<minus>-(?=[^\s-]))?
        (?:(?P<field>(?ai:{"|".join(map(re.escape, FIELDS + facts))})):\s*
          |(?P<exact>(?ai:{"|".join(EXACT_FIELDS)}))=)?
        (?: "(?P<quoted>(?:[^"]|"")*)" | [“„](?P<curly>[^“”„]*)[”“] | (?P<bare>\S+) )
        """,
        re.VERBOSE,
    )


def _terms(match: re.Match[str]) -> list[Term]:
    field, is_negated = match["field"] and match["field"].lower(), bool(match["minus"])
    is_quoted = match["bare"] is None
    text = match["bare"] or match["curly"] or (match["quoted"] or "").replace('""', '"')
    if exact := match["exact"] and match["exact"].lower():
        if Tile.named(text) if exact == "area" else exact != "year" or _YEAR.fullmatch(text):
            value = unquote(text, errors="surrogateescape")
            return [Term(value, exact, is_negated=is_negated, is_exact=True, span=match.span())]
        text, is_quoted = f"{match['exact']}={text}", is_negated
    is_no_state = field == "is" and text.lower() not in STATES
    if is_no_state or (field in FILTER_FIELDS and field_filter(field, text) is None):
        field, text, is_quoted = None, f"{match['field']}:{text}", is_negated
    if field or is_quoted or is_negated:
        return [Term(text, field, is_quoted, is_negated, span=match.span())] if text.strip() else []
    terms, start = [], match.start()
    for piece in filter(None, (piece for run in text.split() for piece in _SEPARATOR.split(run))):
        terms.append(Term(piece, span=(start, start + len(piece)) if text == match[0] else match.span()))
        start += len(piece)
    return terms
