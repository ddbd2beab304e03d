"""A plan as the engine's query. Users' text goes only where the engine reads it as text."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.engine.dialect import Dialect
from dcmrm.engine.photo_source import stored_path
from dcmrm.engine.photos import PRESENT
from dcmrm.search.filters import FILTER_FIELDS, bare_date_filter, field_filter
from dcmrm.search.plan import Part, Plan

NOTHING: Json = {"match_none": {}}

# A tag scores its probability, so either of a keyword's two scores beats a tag and all text together.
_KEYWORD, _TEXT, _CONTEXT = 2.0, 0.5, 0.25
# More than any one part can score.
_CEILING = 10.0
# In a sentence the vector decides, and words only tip the balance unless all of them match.
_SENTENCE_TAG, _SENTENCE_SOME = 0.1, 0.1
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
    present: Container[str]
    """The words that some photo plainly shows. Only these also find the photos that are less sure."""
    resolved: Mapping[Part, Json]
    """What the engine cannot tell by itself: the photos that look like a foreign word, or lie near a place."""

    def query(self, plan: Plan, looks: Json | None = None, *, needed: str = "any") -> Json:
        """`looks` scores photos by their vectors. `needed` of the loose words are `all`, `any` or `none`."""
        ranking = [looks] if looks else []
        if plan.sentence:
            parts = [self.part(part, _SENTENCE_TAG) for part in plan.loose]
            ranking.append({"bool": {"must": parts, "boost": 1 / len(parts)}})
            extra = [_any(parts, _SENTENCE_SOME / len(parts))]
        elif len(plan.loose) > 1:
            # The whole number counts the words that match, so a photo with all of them comes first.
            parts = [self.part(part) for part in plan.loose]
            counted = [_fixed(part, 1) for part in parts]
            ranking += [{"bool": {"must": counted}}] if needed == "all" else counted
            extra = [_any(parts, 1 / (_CEILING * len(parts)))]
        else:
            ranking += map(self.part, plan.loose)
            extra = []
        query = self.conditions(plan)
        if ranking:
            (extra if needed == "none" else query["bool"]["must"]).append(_any(ranking))
        query["bool"]["should"] = extra
        return query

    def conditions(self, plan: Plan) -> Json:
        """All that a photo has to meet, whatever the loose words."""
        groups = [(group, _any(map(self._alternative, group))) for group in plan.required]
        ranks = [any(map(is_ranked, group)) for group, _ in groups]
        return {
            "bool": {
                "filter": [PRESENT, *(own for (_, own), rank in zip(groups, ranks, strict=True) if not rank)],
                "must": [own for (_, own), rank in zip(groups, ranks, strict=True) if rank],
                "must_not": _rejections(plan.loose, plan.rejection_keys),
            }
        }

    def part(self, part: Part, tag: float = 1.0) -> Json:
        """The photos that have a word or phrase as a keyword, in their text or as a tag."""
        words = [word.word for word in part.words]
        clauses = [_fixed(_keyword(part), _KEYWORD)]
        if part.phrase:
            # A camera's name is searched only for want of a word: an Apple iPhone is no apple.
            own = _phrase(part, *_OWN_TEXT, *([] if words else ["text.camera"]))
            clauses += [
                _fixed(_phrase(part, "text.keywords"), _KEYWORD),
                _fixed(_any([own, {"terms": {"mentioned": part.kinds}}]) if words else own, _TEXT),
                _fixed(_phrase(part, "text.context"), _CONTEXT),
            ]
        if weights := [self._weight(word, tag) for word in words]:
            clauses.append(weights[0] if len(weights) == 1 else {"dis_max": {"queries": weights}})
        if not part.term.is_quoted and (dates := bare_date_filter(part.term.text)):
            clauses.append(_fixed(dates, _TEXT))
        return _any(clauses)

    def _weight(self, word: str, boost: float) -> Json:
        weight = self.dialect.weight_query("weights", word, boost)
        if word in self.present:
            return weight
        return {"bool": {"must": [weight], "filter": [{"term": {"tag_words": word}}]}}

    def _alternative(self, part: Part) -> Json:
        if part.term.field:
            clause = self._field(part)
        else:
            clause = _any([self.part(part), *filter(None, [self.resolved.get(part)])])
        if part.term.field in (None, "tag", "keyword"):
            clause = {"bool": {"must": [clause], "must_not": _rejections([part], part.rejection_keys)}}
        return {"bool": {"must_not": [clause]}} if part.term.is_negated else clause

    def _field(self, part: Part) -> Json:
        field, text = part.term.field, part.term.text
        if field in FILTER_FIELDS:
            return field_filter(field, text) or NOTHING
        if field == "tag":
            words = [word.word for word in part.words]
            weights = [self.dialect.weight_query("weights", word) for word in words]
            tags = {"terms": {"tag_words": [text] if text in words else words}}
            return {"bool": {"filter": [tags], "should": weights}}
        if field == "keyword":
            return _keyword(part) if part.words else _any([_keyword(part), _phrase(part, "text.keywords")])
        if field == "camera":
            return _any([{"term": {"camera": _encodable(text)}}, _phrase(part, "text.camera")])
        if field == "folder" and not is_path(text):
            return _phrase(part, "text.folder")
        return self.resolved[part]


def is_ranked(part: Part) -> bool:
    """Whether some photos match the part better than others."""
    is_date = part.term.is_bare and not part.words and bare_date_filter(part.term.text)
    return part.term.field in (None, "tag") and not part.term.is_negated and not is_date


def is_path(folder: str) -> bool:
    """Whether the value of `folder:` is a whole path and not a part of one."""
    return folder.startswith(("/", "~", "./", "../", "\\\\")) or folder[1:3] in (":\\", ":/") or folder == "."


def folder_filter(folders: Iterable[str], separator: str) -> Json:
    """The photos in any of the absolute folders, or below."""
    stored = [_encodable(stored_path(folder)) for folder in folders]
    below = [{"prefix": {"folder": folder.rstrip(separator) + separator}} for folder in stored]
    return _any([{"terms": {"folder": stored}}, *below])


def ranked_clause(ranked: Ranked, exact: int = 100, steps: int = 50) -> Json:
    """Gives the photos their scores, so that the engine can sort, page and count them like any other hits.

    A request can have only so many clauses. After the first `exact` photos, neighbours share a score.
    """
    count = len(ranked.ids)
    edges = list(range(min(exact, count) + 1))
    if count > exact:
        edges += np.unique(np.rint(np.geomspace(exact + 1, count, steps + 1)[1:])).astype(int).tolist()
    return _any(
        _fixed({"terms": {"id": ranked.ids[start:end]}}, max(float(ranked.scores[start]), 0))
        for start, end in pairwise(edges)
    )


def ranked_within(query: Json, looks: Json, left_out: Sequence[str] = ()) -> Json:
    """The photos that match the query, in the order of `looks` alone."""
    return {"bool": {"filter": [query], "must": [looks], "must_not": [{"terms": {"id": left_out}}]}}


def _rejections(parts: Sequence[Part], keys: Sequence[str]) -> list[Json]:
    words = [word.word for part in parts for word in part.words]
    values = {"rejected_words": words, "rejection_keys": [_encodable(key) for key in keys]}
    return [{"terms": {field: own}} for field, own in values.items() if own]


def _keyword(part: Part) -> Json:
    """A keyword is found as typed even before a retag has made it a word."""
    typed = {"term": {"keywords": _encodable(part.term.text)}}
    words = [word.word for word in part.words]
    return _any([typed, {"terms": {"keyword_words": words}}]) if words else typed


def _phrase(part: Part, *fields: str) -> Json:
    return {"multi_match": {"query": part.phrase, "type": "phrase", "fields": fields}}


def _any(clauses: Iterable[Json], boost: float = 1.0) -> Json:
    should = list(clauses)
    if len(should) < 2 and boost == 1:
        return should[0] if should else NOTHING
    return {"bool": {"should": should, "minimum_should_match": 1, "boost": boost}}


def _fixed(clause: Json, score: float) -> Json:
    return {"constant_score": {"filter": clause, "boost": score}}


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
