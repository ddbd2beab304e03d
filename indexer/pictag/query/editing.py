"""Adding a filter to a typed query, and taking one out, so that the rest reads as before."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pictag.query.filters import NO_YEAR
from pictag.query.syntax import MAX_QUERY_LENGTH, Term, parse, split_narrowing
from pictag.query.tiles import Tile

_PROBE = ' tag="a ” b"'
_TITLES = {"taken": "Date", "text": "Printed text"}


@dataclass(frozen=True)
class Filter:
    """A condition of a query."""

    label: str
    without: str
    term: str
    """The query without it."""


class Narrower:
    """Adds exact terms to one query. `facts` are as for `parse`."""

    def __init__(self, query: str, facts: tuple[str, ...] = ()) -> None:
        terms = parse(query, facts)
        self._query = query.strip()
        self._present = {
            query[slice(*term.span)] for own in split_narrowing(terms)[1] if len(own) == 1 for term in own
        }
        # An unclosed quote, or `OR` or `tag:` at the end, would take in what follows.
        self._is_open = len(query + _PROBE) > MAX_QUERY_LENGTH or parse(
            query + _PROBE, facts
        ) != terms + parse(_PROBE)
        if self._is_open and terms and terms[0] in (Term("OR"), Term("AND")):
            # After a term it would be an operator.
            start, end = terms[0].span
            self._query = (query[:start] + query[start:end].lower() + query[end:]).strip()

    def narrowed(self, term: str) -> str:
        """The query that finds those of its photos that have the term too."""
        if term in self._present:
            return self._query
        return f"{term} {self._query}" if self._is_open else f"{self._query} {term}".lstrip()


def filters_of(query: str, terms: Sequence[Term]) -> list[Filter]:
    """Those of a query's terms that have a field or leave something out, in the order typed."""
    chosen = sorted((term for term in terms if term.field or term.is_negated), key=lambda term: term.span)
    return [Filter(_label(query, term), _without(query, term), query[slice(*term.span)]) for term in chosen]


def _without(query: str, term: Term) -> str:
    """An operator goes with the term that it joined."""
    before, after = query[: term.span[0]].strip(), query[term.span[1] :].strip()
    if term.is_alternative:
        before = re.sub(r"\s*OR$", "", before)
    elif match := re.match(r"OR\s+" if before else r"(?:OR|AND)\s+", after):
        after = after[match.end() :]
    else:
        before = re.sub(r"\s+AND$", "", before)
    return f"{before} {after}".strip()


def _label(query: str, term: Term) -> str:
    if term.field == "near":
        # A town has become its coordinates.
        term = replace(term, field="near", text=query[slice(*term.span)].partition(":")[2].strip(' "'))
    label = _meaning(term)
    if term.is_negated:
        label = f"Not {label[0].lower()}{label[1:]}" if term.field else f"Not {label}"
    return f"or {label}" if term.is_alternative else label


def _meaning(term: Term) -> str:
    if not term.field:
        return term.text
    if term.field == "like":
        return "Similar to a photo"
    if (term.field, term.text.lower()) in (("year", NO_YEAR), ("is", "undated")):
        return "Undated" if term.is_negated else "No date"
    if term.field == "is":
        return term.text.capitalize()
    if term.field == "area" and term.is_exact and (tile := Tile.named(term.text)):
        (latitude, longitude), digits = tile.centre, max(tile.zoom // 3 - 1, 0)
        return (
            f"Area around {abs(latitude):.{digits}f}°{'NS'[latitude < 0]} "
            f"{abs(longitude):.{digits}f}°{'EW'[longitude < 0]}"
        )
    text = term.dates.meaning if term.dates else term.text
    if term.field == "folder" and len(levels := re.split(r"[/\\]", text.rstrip("/\\"))) > 3:
        text = "/".join(["…", *levels[-2:]])
    return f"{_TITLES.get(term.field, term.field.capitalize())}: {text}"
