"""Query clauses for the tags and the vectors that `annotate` wrote."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.engine.client import Json
from dcmrm.engine.counts import count_terms
from dcmrm.engine.finder import WordFinder
from dcmrm.errors import StateError, UsageError
from dcmrm.foreign.appearance import Appearance
from dcmrm.foreign.foreign_index import ForeignIndex, Where
from dcmrm.foreign.state import State
from dcmrm.foreign.tag_field import DEFAULT_FIELD, TagField
from dcmrm.model.text_space import EncodeTexts
from dcmrm.profile import SIGLIP, Profile
from dcmrm.words import MATCH_FROM, Word

# Far above what anybody types, and far below the engines' limit of 1,024 clauses.
_MAX_TOKENS, _MAX_CHARACTERS = 200, 10_000
# `and` does not ask for these.
_FILLERS = frozenset({"a", "an", "and", "at", "by", "for", "in", "of", "on", "the", "with"})
_QUOTED = r'["“„]([^"“”„]*)["”“]'
_OPERATORS = re.compile(rf"(?<!\S)-(?:{_QUOTED}|([^\s-]\S*))|{_QUOTED}")
LIMIT = 200
# Beside a picture's own score, tags only tip the balance.
_HINT = 0.005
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

    `words` are more words or forms than those of the lexicon that the tags came from. A sentence needs the
    `encode_texts` and the `profile` of the model that made the vectors, and is judged by its `text_length` in words.
    """

    def __init__(
        self,
        where: Where,
        index: str,
        field: str = DEFAULT_FIELD,
        *,
        words: Sequence[Word] = (),
        encode_texts: EncodeTexts | None = None,
        profile: Profile = SIGLIP,
        text_length: Callable[[str], float] = lambda text: len(text.split()),
    ) -> None:
        self._encode_texts, self._profile, self._text_length = encode_texts, profile, text_length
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

    def sentence(
        self, text: str, *, within: Json | None = None, limit: int = LIMIT, boost: float = 1.0
    ) -> Json:
        """A query for the documents whose pictures probably show what a text says, or that have all its words as tags.

        It judges the `limit` nearest pictures among the documents that match `within`, and scores up to `boost`.
        """
        query, appearance = self._parse(text), self._appearance
        meanings = list(dict.fromkeys([*query.loose, *query.quoted]))
        known = [own for own in meanings if own]
        if len(meanings) == len(known) <= 1:
            return {
                "bool": {"must": [self.clause(text)], "filter": [within] if within else [], "boost": boost}
            }
        filters = [*([within] if within else []), *(self._tagged([own]) for own in query.quoted if own)]
        rejected = {"terms": {f"{self._field}.rejected": [word for own in known for word in own]}}
        conditions = {"filter": filters, "must_not": [*self._exclusions(query), rejected]}
        narrowed = {"bool": conditions} if filters or query.unwanted else None
        ranking = [
            appearance.clause(appearance.of_text(query.text, self._text_length(query.text), limit, narrowed))
        ]
        if meanings == known:
            ranking.append({"constant_score": {"filter": self._tagged(known), "boost": MATCH_FROM}})
        return self._hybrid({"dis_max": {"queries": ranking}}, known, conditions, boost)

    def like(
        self,
        example: str | Sequence[float],
        *,
        within: Json | None = None,
        limit: int = LIMIT,
        min_cosine: float | None = None,
        boost: float = 1.0,
    ) -> Json:
        """A query for the documents whose pictures are like that of the document with this id, or like a vector.

        It scores `boost` times the cosine, and a little for each shared tag. The example itself is left out.
        """
        appearance, conditions = self._appearance, {"filter": [within] if within else []}
        if isinstance(example, str):
            (vector, tags), conditions["must_not"] = (
                appearance.example(example),
                [{"ids": {"values": [example]}}],
            )
        else:
            vector, tags = np.asarray(example, np.float32), []
        looks = appearance.clause(appearance.like(vector, min_cosine, limit, within))
        return self._hybrid(looks, [(tag,) for tag in tags[:_MAX_TOKENS]], conditions, boost)

    @cached_property
    def _appearance(self) -> Appearance:
        return Appearance(self._tags, self._encode_texts, self._profile)

    def _hybrid(self, looks: Json, hints: list[Meaning], conditions: Json, boost: float) -> Json:
        should = [{"bool": {"should": list(map(self._score, hints)), "boost": _HINT}}] if hints else []
        return {"bool": {"must": [looks], "should": should, **conditions, "boost": boost}}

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
        return [self._tagged(meanings) for meanings in query.unwanted if meanings and all(meanings)]

    def _tagged(self, meanings: list[Meaning]) -> Json:
        return {"bool": {"filter": [{"terms": {f"{self._field}.tag_words": list(own)}} for own in meanings]}}
