"""A search, from the typed text to a page of hits."""

import time
from contextlib import suppress
from dataclasses import replace

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.errors import DcmrmError, UsageError
from dcmrm.search.clauses import is_ranked
from dcmrm.search.pages import Place, Sort, check_sort, cursor_of, page_request, place_of
from dcmrm.search.plan import Plan
from dcmrm.search.syntax import parse
from pictag.jobs.collection import AnyPath, Collection
from pictag.jobs.search import suggestions
from pictag.jobs.search.matching import DEPTH, Matcher
from pictag.jobs.search.results import Completion, Hit, Results, facets_of, hit_of
from pictag.jobs.search.view import View, Views

DEFAULT_LIMIT = 50
_PAGE_SIZE = 5_000


class Searcher:
    """Searches one collection, from any number of threads, and follows its changes."""

    def __init__(self, collection: Collection) -> None:
        self._views = Views(collection)
        self._matcher: Matcher | None = None

    def search(
        self,
        query: str = "",
        *,
        like: AnyPath | None = None,
        like_id: str | None = None,
        limit: int | None = DEFAULT_LIMIT,
        sort: Sort | None = None,
        cut_off: bool = True,
        cursor: str | None = None,
        facets: bool = False,
    ) -> Results:
        """The first `limit` photos that match, or all. An empty query matches every photo.

        `like` is any photo's path and `like_id` an indexed photo's id, which is then left out. Without a
        `sort`, the best come first, or the newest if all are as good. `cursor` is that of the page before.
        """
        check_sort(sort)
        if limit is not None and limit < 1:
            raise UsageError("The limit must be at least 1.")
        view, plan = self._plan(query)
        matcher = self._matcher_of(view)
        like_id = like_id or plan.like_id
        is_like = like is not None or like_id is not None
        sort = sort or ("best" if is_like or any(map(is_ranked, plan.parts)) else "newest")
        after = place_of(cursor, sort) if cursor else None
        depth = limit and max(DEPTH, limit)
        matching = matcher.query(plan, depth, cut_off=cut_off, needs_all=is_like or sort != "best")
        if is_like:
            matching = matcher.like(plan, matching, depth, like, like_id)
        results = _page(view, plan, matching, sort, limit, after, facets)
        if facets:
            results = replace(results, related=suggestions.related_words(view, plan))
        return results if results.total or not plan.parts else self._with_suggestions(results, query)

    def complete(self, typed: str, limit: int = 10) -> list[Completion]:
        """Ways to go on with the end of a query, the most used first."""
        return suggestions.completions(self._views.current(), typed, limit)

    def nearest(self, vector: Floats, count: int) -> list[str]:
        """The ids of the photos nearest to a vector of the index's encoder, with no cut-off."""
        return list(self._matcher_of(self._views.current()).nearest.to(vector, count).ids)

    def warm_up(self) -> None:
        """Do now what the first search by a sentence would have to."""
        self.search("a dog on a beach", limit=1, facets=True)

    def _plan(self, query: str) -> tuple[View, Plan]:
        terms, now = parse(query), time.monotonic()
        view = self._views.current()
        plan = view.plan(terms)
        # A word that is unknown may have been added a moment ago, and is slow to search anyway.
        is_unknown = any(not part.words and part.term.field in (None, "tag") for part in plan.parts)
        if is_unknown and (fresh := self._views.current(since=now)) is not view:
            return fresh, fresh.plan(terms)
        return view, plan

    def _matcher_of(self, view: View) -> Matcher:
        matcher = self._matcher
        if matcher is None or matcher.view is not view:
            matcher = self._matcher = Matcher(view, matcher)
        return matcher

    def _with_suggestions(self, results: Results, query: str) -> Results:
        view, plan = self._plan(query)
        matcher = self._matcher_of(view)
        spelling = suggestions.respelled(view, query, plan)
        # An answer of no matches must not fail for want of a model that only its suggestions need.
        with suppress(DcmrmError):
            if spelling and view.documents.count(matcher.query(view.plan(parse(spelling)), DEPTH)):
                results = replace(results, spelling=spelling)
            return replace(results, nearest=suggestions.nearest_words(view, plan, matcher.meaning(plan)))
        return replace(results, nearest=suggestions.nearest_words(view, plan, None))


def search(
    collection: Collection,
    query: str = "",
    *,
    like: AnyPath | None = None,
    limit: int | None = DEFAULT_LIMIT,
    sort: Sort | None = None,
    cut_off: bool = True,
    cursor: str | None = None,
    facets: bool = False,
) -> Results:
    """One search, as `Searcher.search` does it. Keep a `Searcher` for many."""
    return Searcher(collection).search(
        query, like=like, limit=limit, sort=sort, cut_off=cut_off, cursor=cursor, facets=facets
    )


def _page(
    view: View, plan: Plan, query: Json, sort: Sort, limit: int | None, after: Place | None, facets: bool
) -> Results:
    hits: list[Hit] = []
    first: Json = {}
    while True:
        size = _PAGE_SIZE if limit is None else min(_PAGE_SIZE, limit - len(hits))
        # One more tells whether there is a next page.
        answer = view.documents.search(
            page_request(query, sort, size + 1, after, facets=facets and not first)
        )
        first, found = first or answer, answer["hits"]["hits"]
        hits += [hit_of(hit, plan, view.analyzer) for hit in found[:size]]
        after = found[size - 1]["sort"] if len(found) > size else None
        if after is None or len(hits) == limit:
            total = first["hits"]["total"]["value"]
            return Results(hits, total, cursor_of(after) if after else None, facets_of(first))
