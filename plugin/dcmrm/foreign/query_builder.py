"""Query clauses for the tags that `annotate` wrote."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.engine.client import Json
from dcmrm.engine.counts import count_terms
from dcmrm.engine.finder import WordFinder
from dcmrm.errors import StateError, UsageError
from dcmrm.foreign.foreign_index import ForeignIndex, Where
from dcmrm.foreign.state import State
from dcmrm.foreign.tag_field import DEFAULT_FIELD, TagField
from dcmrm.words import Word

# Far above what anybody types, and far below the engines' limit of 1,024 clauses.
_MAX_TOKENS, _MAX_CHARACTERS = 200, 10_000
# `and` does not ask for these.
_FILLERS = frozenset({"a", "an", "and", "at", "by", "for", "in", "of", "on", "the", "with"})
_QUOTED = r'["“„]([^"“”„]*)["”“]'
_OPERATORS = re.compile(rf"(?<!\S)-(?:{_QUOTED}|([^\s-]\S*))|{_QUOTED}")
_NOTHING: Json = {"match_none": {}}

Meaning = tuple[str, ...]
"""The words that a phrase may mean. One that is no word means none."""


class _Query(NamedTuple):
    text: str
    """All but the words after a minus."""
    loose: list[Meaning]
    quoted: list[Meaning]
    unwanted: list[list[Meaning]]


class QueryBuilder:
    """Reads once which words the index has. Keep it, and make a new one after `annotate` has learnt.

    `words` are more words or forms than those of the lexicon that the tags came from.
    """

    def __init__(
        self, where: Where, index: str, field: str = DEFAULT_FIELD, *, words: Sequence[Word] = ()
    ) -> None:
        tags = self._tags = TagField(ForeignIndex(where, index), field)
        if tags.dialect is None:
            raise StateError(f"The index {index} has no tags in a field {field}. Annotate it first.")
        self._dialect = tags.dialect
        self._field = field
        found = map(Word, count_terms(tags.index.documents, f"{field}.tag_words"))
        stored = (word for state in reversed(State.behind(tags)) for word in state.lexicon())
        self._words = list({word.word: word for word in (*found, *stored, *words)}.values())
        self._analyzer = OfflineAnalyzer()
        self._finder = WordFinder(self._analyzer, self._words)

    def clause(self, text: str, *, operator: Literal["or", "and"] = "or", boost: float = 1.0) -> Json:
        """A query for the documents with any, or all, of the text's words as tags or above their tags.

        A word in quotes has to match, and one after a minus must not. It scores `boost` times the sum of the
        matching tags' scores, each at most 1. No request is made.
        """
        if operator not in ("or", "and"):
            raise UsageError(f"There is no operator {operator!r}. Give `or` or `and`.")
        query = self._parse(text)
        required = [*query.quoted, *(query.loose if operator == "and" else ())]
        optional = [own for own in query.loose if own and own not in required]
        if (
            () in required
            or (query.loose and not any(query.loose))
            or not (required or optional or query.unwanted)
        ):
            return _NOTHING
        clauses: Json = {"must": list(map(self._score, required)), "should": list(map(self._score, optional))}
        if not (required or optional):
            clauses["filter"] = [self._tags.has("run")]
        clauses |= {"must_not": self._exclusions(query), "minimum_should_match": int(bool(optional))}
        return {"bool": {name: own for name, own in clauses.items() if own} | {"boost": boost}}

    def _parse(self, text: str) -> _Query:
        if len(text) > _MAX_CHARACTERS or len(self._analyzer.tokens([text])[0]) > _MAX_TOKENS:
            raise UsageError(f"The query is over the limit of {_MAX_TOKENS} words. Shorten it.")
        pieces = _OPERATORS.split(text)
        plain, quoted = pieces[::4], pieces[3::4]
        unwanted = (own or bare for own, bare in zip(pieces[1::4], pieces[2::4], strict=True))
        return _Query(
            " ".join(" ".join(own or "" for at, own in enumerate(pieces) if at % 4 in (0, 3)).split()),
            list(dict.fromkeys(meaning for own in plain for meaning in self._meanings(own))),
            list(dict.fromkeys(meaning for own in quoted if own for meaning in self._meanings(own))),
            [self._meanings(own) for own in unwanted if own],
        )

    def _meanings(self, text: str) -> list[Meaning]:
        """Longest phrase first."""
        (tokens,) = self._analyzer.tokens([text])
        spans = dict(self._finder.spans(tokens))
        covered = {at for span in spans for at in span}
        meant = [tuple(self._words[row].word for row in rows) for rows in spans.values()]
        return meant + [
            () for at, token in enumerate(tokens) if at not in covered and token.term not in _FILLERS
        ]

    def _score(self, meaning: Meaning) -> Json:
        queries = [self._dialect.weight_query(f"{self._field}.weights", word) for word in meaning]
        return queries[0] if len(queries) == 1 else {"dis_max": {"queries": queries}}

    def _exclusions(self, query: _Query) -> list[Json]:
        """`-"red car"` leaves out the documents that have both."""
        return [
            {"bool": {"filter": [{"terms": {f"{self._field}.tag_words": list(own)}} for own in meanings]}}
            for meanings in query.unwanted
            if meanings and all(meanings)
        ]
