"""A plan as the engine's query. Users' text goes only where the engine reads it as text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.analysis import has_signs
from dcmrm.engine.client import Json
from dcmrm.engine.dialect import Dialect
from dcmrm.engine.documents import EVERYTHING, batches
from dcmrm.words import MATCH_FROM, word_key
from pictag.query.filters import FILTER_FIELDS, Range, bare_date_filter, field_filter
from pictag.query.plan import MAX_PARTS, Part, Plan
from pictag.query.syntax import FIELDS
from pictag.store.face_source import face_key
from pictag.store.fact_clauses import (
    date_clause,
    encodable,
    exact_clause,
    kind_clause,
    misread_clause,
    place_clause,
    state_clause,
)
from pictag.store.photos import LISTED

NOTHING: Json = {"match_none": {}}


class Weights(NamedTuple):
    """What a match scores. A keyword counts twice, as a word and as text, and a tag by its probability."""

    keyword: float
    text: float
    context: float
    tag: float


# Half a keyword beats a tag and all text together.
_WORD = Weights(2.0, 0.5, 0.25, 1.0)
# Beside a phrase's probability, single words only tip the balance.
_HINT = Weights(0.008, 0.01, 0.005, 0.005)
# No match scores less: the least weight of a tag is 1e-4.
_LEAST = 2.0**-20
# Puts any score up to 512 well below that. A power of two rounds nothing.
_WEAKER = 2.0**-30
# Elasticsearch 9.5 refuses more in one query.
_MAX_IDS = 10_000
_OWN_TEXT = ("text.title", "text.caption", "text.names", "text.file")


@dataclass(frozen=True, eq=False)
class Ranked:
    """Photos by their vectors, best first."""

    ids: Sequence[str]
    scores: Floats


@dataclass(frozen=True)
class Clauses:
    """Builds queries for one index."""

    dialect: Dialect
    resolved: Mapping[Part, Json]
    """What the engine cannot tell by itself: the photos that look like a foreign word, or lie near a place."""

    def query(self, plan: Plan, looks: Json | None = None) -> Json:
        """A photo matches if every loose word holds for it, or if it is among `looks`, which scores by vectors."""
        query, ranking = self.conditions(plan), [looks] if looks else []
        if plan.loose:
            # The encoder judges words together better than their tags do, so these add little to its score.
            weights = _WORD._replace(tag=_HINT.tag) if plan.sentence else _WORD
            every = [self._word(part, weights) for part in plan.loose]
            if plan.sentence:
                ranking = [
                    {"dis_max": {"queries": [*ranking, _fixed({"bool": {"filter": every}}, MATCH_FROM)]}}
                ]
            ranking.append({"bool": {"must": every, "boost": 1 / len(every)}})
            if len(every) > 1:
                query["bool"]["should"] = [self._word(part, _HINT) for part in plan.loose]
        if ranking:
            query["bool"]["must"].append(_any(ranking))
        return query

    def weaker(self, plan: Plan, looks: Ranked | None) -> Json:
        """All photos that meet the conditions, by their looks and by how many of the loose words they have."""
        # It goes into one request with the matches' query, whose clauses grow with the words.
        is_short = len(plan.parts) <= MAX_PARTS // 2
        ranking = [self._word(part, _HINT) for part in plan.loose] if is_short or not looks else []
        if looks:
            ranking.append(ranked_clause(looks) if is_short else ranked_clause(looks, exact=20))
        return {"bool": {"must": [self.conditions(plan)], "should": ranking}}

    def conditions(self, plan: Plan) -> Json:
        """All that a photo has to meet, whatever the loose words. It ranks the photos if there are none."""
        weights = _HINT if plan.loose else _WORD
        query = {"filter": [LISTED], "must": [], "must_not": _rejections(plan.loose, plan.rejection_keys)}
        for group in plan.required:
            clause = _any(self._alternative(part, weights) for part in group)
            query["must" if any(map(is_ranked, group)) else "filter"].append(clause)
        return {"bool": query}

    def _word(self, part: Part, weights: Weights) -> Json:
        clauses = _said(part, weights)
        if tags := [self.dialect.weight_query("weights", word.word, weights.tag) for word in part.words]:
            clauses.append(tags[0] if len(tags) == 1 else {"dis_max": {"queries": tags}})
        if part.phrase and not part.words:
            clauses.append(_fixed(_phrase(part, "text.people"), weights.tag))
        elif any(word.kind == "person" for word in part.words):
            clauses.append(_fixed({"terms": {"people": part.kinds}}, weights.tag))
        if not part.term.is_quoted and (dates := bare_date_filter(part.term.text)):
            clauses.append(_fixed(_range(dates), weights.text))
        return _any(clauses)

    def _alternative(self, part: Part, weights: Weights) -> Json:
        if part.term.is_exact:
            return _exact(part)
        if part.term.field == "person":
            clause = _person(part)
        elif part.term.field == "rejected":
            clause = _any(_rejections([part], part.rejection_keys))
        elif part.term.field:
            clause = self._field(part, weights)
        else:
            clause = _any([self._word(part, weights), *filter(None, [self.resolved.get(part)])])
        if part.term.field in (None, "tag", "keyword"):
            clause = {"bool": {"must": [clause], "must_not": _rejections([part], part.rejection_keys)}}
        return {"bool": {"must_not": [clause]}} if part.term.is_negated else clause

    def _field(self, part: Part, weights: Weights) -> Json:
        field, text = part.term.field, part.term.text
        if dates := part.term.dates:
            return _any([date_clause(dates), *(_text(part, weights) if dates.may_be_written else ())])
        if field == "place":
            return place_clause(part.term.places)
        if field == "kind":
            return kind_clause(text)
        if field == "is":
            return state_clause(text.lower())
        if field == "text":
            return _any([_phrase(part, "facts.printed"), misread_clause(text)])
        if field in FILTER_FIELDS:
            return _range(bounds) if (bounds := field_filter(field, text)) else NOTHING
        if field not in FIELDS:
            return _phrase(part, f"facts.{field}")
        if field == "tag":
            words = [word.word for word in part.words]
            scores = [self.dialect.weight_query("weights", word, weights.tag) for word in words]
            tags = {"terms": {"tag_words": [text] if text in words else words}}
            return {"bool": {"filter": [tags], "should": scores}}
        if field == "keyword":
            is_exact = part.words or has_signs(part.key)
            return _keyword(part) if is_exact else _any([_keyword(part), _phrase(part, "text.keywords")])
        if field == "camera":
            return _any([{"term": {"camera": encodable(text)}}, _phrase(part, "text.camera")])
        if field == "folder" and not is_path(text):
            return _phrase(part, "text.folder")
        return self.resolved[part]


def said_query(part: Part) -> Json:
    """The photos that have a word or phrase as a keyword or in their text."""
    return _any(_said(part, _WORD))


def is_ranked(part: Part) -> bool:
    """Whether some photos match the part better than others."""
    is_date = part.term.is_bare and not part.words and bare_date_filter(part.term.text)
    return part.term.field in (None, "tag") and not (part.term.is_negated or part.term.is_exact or is_date)


def is_path(folder: str) -> bool:
    """Whether the value of `folder:` is a whole path and not a part of one."""
    return folder.startswith(("/", "~", "./", "../", "\\\\")) or folder[1:3] in (":\\", ":/") or folder == "."


def folder_filter(folders: Iterable[str]) -> Json:
    """The photos in any of the absolute folders, or below."""
    return _any(exact_clause("folder", folder) for folder in folders)


def near_filter(point: tuple[float, float], kilometres: float) -> Json:
    """The photos taken within that distance."""
    location = {"lat": point[0], "lon": point[1]}
    return {"geo_distance": {"distance": f"{max(kilometres, 0.001):.3f}km", "location": location}}


def ranked_clause(ranked: Ranked, exact: int = 100, steps: int = 12) -> Json:
    """Gives the photos their scores, so that the engine can sort, page and count them like any other hits.

    A clause costs about 0.2 ms, and a request can have only so many.
    After the first `exact` photos, neighbours share a score.
    """
    count = len(ranked.ids)
    edges = list(range(min(exact, count) + 1))
    if count > exact:
        edges += np.unique(np.rint(np.geomspace(exact + 1, count, steps + 1)[1:])).astype(int).tolist()
    return _any(
        _fixed({"ids": {"values": ids}}, max(float(ranked.scores[start]), 0))
        for start, end in pairwise(edges)
        for ids in batches(ranked.ids[start:end], _MAX_IDS)
    )


def but_not(query: Json, left_out: Json) -> Json:
    """The photos of one query, in its order, that another does not match."""
    return {"bool": {"must": [query], "must_not": [left_out]}}


def ranked_within(query: Json, looks: Json) -> Json:
    """All photos that match the query, in the order of `looks` alone."""
    return {
        "bool": {"filter": [query], "must": [{"dis_max": {"queries": [looks, _fixed(EVERYTHING, _LEAST)]}}]}
    }


def narrowed(query: Json, plan: Plan) -> Json:
    """Those of a query's photos that meet the plan's exact terms. Their scores stay."""
    groups = [_any(map(_exact, group)) for group in plan.narrowing]
    return {"bool": {"must": [query], "filter": groups}} if groups else query


def without(query: Json, identifier: str | None) -> Json:
    """A query's photos but one."""
    return but_not(query, {"term": {"id": encodable(identifier)}}) if identifier else query


def followed_by(matches: Json, weaker: Json) -> Json:
    """The matches with their very scores, and so in their order, and then the other photos of `weaker`."""
    return {"dis_max": {"queries": [matches, {"bool": {"must": [weaker], "boost": _WEAKER}}]}}


def own_score(score: float) -> float:
    """What a hit of `followed_by` scores in the query that it comes from."""
    return score / _WEAKER if score < _LEAST / 2 else score


def _exact(part: Part) -> Json:
    clause = exact_clause(part.term.field or "", part.term.text)
    return {"bool": {"must_not": [clause]}} if part.term.is_negated else clause


def _rejections(parts: Sequence[Part], keys: Sequence[str]) -> list[Json]:
    words = [word.word for part in parts for word in part.words]
    values = {"rejected_words": words, "rejection_keys": [encodable(key) for key in keys]}
    return [{"terms": {field: own}} for field, own in values.items() if own]


def _said(part: Part, weights: Weights) -> list[Json]:
    """All that is known of a photo without looking at it: its words, its place, its date and what is printed in it."""
    clauses, term = _text(part, weights), part.term
    if term.places:
        clauses.append(_fixed(place_clause(term.places), weights.text))
    if term.dates:
        clauses.append(_fixed(date_clause(term.dates), weights.context / 5))
    if term.other_words is not None and " " not in term.text:
        clauses.append(_fixed(misread_clause(term.text, term.other_words), weights.context / 5))
    return clauses


def _text(part: Part, weights: Weights) -> list[Json]:
    clauses = [_fixed(_keyword(part), weights.keyword)]
    if part.words and has_signs(part.key):
        # In the analysed fields `C++` and `C#` are both `c`.
        clauses += [
            _fixed(_keyword(part), weights.keyword),
            _fixed({"terms": {"mentioned": part.kinds}}, weights.text),
        ]
    elif part.phrase:
        # A camera's name is searched only for want of a word: an Apple iPhone is no apple.
        if part.words:
            text = _any([_phrase(part, *_OWN_TEXT), {"terms": {"mentioned": part.kinds}}])
        else:
            text = _phrase(part, *_OWN_TEXT, "text.camera")
        clauses += [
            _fixed(_phrase(part, "text.keywords"), weights.keyword),
            _fixed(text, weights.text),
            _fixed(_phrase(part, "text.context", "text.facts"), weights.context),
        ]
    return clauses


def _keyword(part: Part) -> Json:
    """A keyword is found as typed even before a retag has made it a word."""
    typed = {"term": {"keywords": encodable(part.term.text)}}
    words = [word.word for word in part.words]
    return _any([typed, {"terms": {"keyword_words": words}}]) if words else typed


def _person(part: Part) -> Json:
    """A whole name, a group's number, or else any part of a name."""
    if part.term.text.isdecimal():
        group = {"term": {"face_keys": face_key("group", encodable(part.term.text))}}
        return _any([group, exact_clause("person", part.term.text)])
    people = [word for word in part.words if word.kind == "person"]
    spelled = [
        own.word for own in people if word_key(part.term.text) in map(word_key, (own.word, *own.forms))
    ]
    if not people:
        return _any([_phrase(part, "text.people"), exact_clause("person", part.term.text)])
    others = {word.word for word in part.words} - {*(spelled or (own.word for own in people))}
    return {"terms": {"people": [own for own in part.kinds if own not in others]}}


def _range(own: Range) -> Json:
    return {"range": {own.of: own.bounds}}


def _phrase(part: Part, *fields: str) -> Json:
    return {"multi_match": {"query": part.phrase, "type": "phrase", "fields": fields}}


def _any(clauses: Iterable[Json], boost: float = 1.0) -> Json:
    should = list(clauses)
    if len(should) < 2 and boost == 1:
        return should[0] if should else NOTHING
    return {"bool": {"should": should, "minimum_should_match": 1, "boost": boost}}


def _fixed(clause: Json, score: float) -> Json:
    return {"constant_score": {"filter": clause, "boost": score}}
