"""Query clauses for the tags that `annotate` wrote."""

from collections.abc import Sequence
from typing import Literal

from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.engine.client import Json
from dcmrm.engine.counts import count_terms
from dcmrm.engine.finder import WordFinder
from dcmrm.errors import StateError, UsageError
from dcmrm.foreign.foreign_index import ForeignIndex, Where
from dcmrm.foreign.tag_field import DEFAULT_FIELD, TagField
from dcmrm.words import Word

# Far above what anybody types, and far below the engines' limit of 1,024 clauses.
_MAX_TOKENS = 200
# `and` does not ask for these.
_FILLERS = frozenset({"a", "an", "and", "at", "by", "for", "in", "of", "on", "the", "with"})


class QueryBuilder:
    """Reads once which words the index has. Keep it, and make a new one after `annotate` has added words.

    `words` is the lexicon that the tags came from. With it their other forms are found too, as `geese` for `goose`.
    """

    def __init__(
        self, where: Where, index: str, field: str = DEFAULT_FIELD, *, words: Sequence[Word] = ()
    ) -> None:
        tags = TagField(ForeignIndex(where, index), field)
        if tags.dialect is None:
            raise StateError(f"The index {index} has no tags in a field {field}. Annotate it first.")
        self._dialect = tags.dialect
        self._field = field
        found = {word: Word(word) for word in count_terms(tags.index.documents, f"{field}.tag_words")}
        self._words = list((found | {word.word: word for word in words}).values())
        self._analyzer = OfflineAnalyzer()
        self._finder = WordFinder(self._analyzer, self._words)

    def clause(self, text: str, *, operator: Literal["or", "and"] = "or", boost: float = 1.0) -> Json:
        """A query for the documents with any, or all, of the text's words as tags or above their tags.

        It scores `boost` times the sum of those tags' scores, each at most 1. No request is made.
        """
        if operator not in ("or", "and"):
            raise UsageError(f"There is no operator {operator!r}. Give `or` or `and`.")
        meant = self._meanings(text)
        clauses = [
            {"dis_max": {"queries": [self._weight(row) for row in rows]}}
            if len(rows) > 1
            else self._weight(rows[0])
            for rows in meant
            if rows
        ]
        if not clauses or (operator == "and" and () in meant):
            return {"match_none": {}}
        return {"bool": {"must" if operator == "and" else "should": clauses, "boost": boost}}

    def _meanings(self, text: str) -> list[tuple[int, ...]]:
        """The words that each phrase may mean, longest phrase first. One that is no word means none."""
        (tokens,) = self._analyzer.tokens([text])
        if len(tokens) > _MAX_TOKENS:
            raise UsageError(f"The query is over the limit of {_MAX_TOKENS} words. Shorten it.")
        spans = dict(self._finder.spans(tokens))
        covered = {at for span in spans for at in span}
        meant = list(spans.values())
        meant += [() for at, token in enumerate(tokens) if at not in covered and token.term not in _FILLERS]
        return list(dict.fromkeys(meant))

    def _weight(self, row: int) -> Json:
        return self._dialect.weight_query(f"{self._field}.weights", self._words[row].word)
