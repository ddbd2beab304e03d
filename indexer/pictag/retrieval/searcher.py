"""A search, from the typed text to a page of hits."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.errors import DcmrmError, UsageError
from pictag.collection import Collection
from pictag.photo import AnyPath
from pictag.query.editing import filters_of
from pictag.query.plan import Plan
from pictag.query.syntax import check_query
from pictag.query.tiles import Box
from pictag.retrieval import facets as faceting
from pictag.retrieval import suggestions
from pictag.retrieval.appearance import Appearance
from pictag.retrieval.facets import FACET_SIZE, MAX_FACET_SIZE
from pictag.retrieval.matching import Matcher
from pictag.retrieval.moments import with_times
from pictag.retrieval.results import Completion, Hit, PhotoMap, Results, dates_of, hit_of, months_of
from pictag.retrieval.view import View, Views
from pictag.store.aggregations import MONTHS
from pictag.store.clauses import (
    but_not,
    followed_by,
    is_ranked,
    own_score,
    ranked_clause,
    ranked_within,
    without,
)
from pictag.store.orders import Place, Sort, check_sort, cursor_of, place_of
from pictag.store.queries import WINDOW, Page

DEFAULT_LIMIT = 50
DEPTH = 1_000
"""How many photos are ranked by their vectors, unless the limit asks for more."""
FEW = 5
"""With fewer matches than this, the closest other photos are offered."""
CLOSEST = 8
_PAGE_SIZE = 5_000


class Searcher:
    """Searches one collection, from any number of threads, and follows its changes."""

    def __init__(self, collection: Collection) -> None:
        self.views = Views(collection)
        self._appearance: Appearance | None = None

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
        closest: bool = False,
        offset: int = 0,
        around: str | None = None,
        months: bool = False,
        facet_size: int = FACET_SIZE,
    ) -> Results:
        """The first `limit` photos that match, or all. An empty query matches every photo.

        `like` is any photo's path and `like_id` an indexed photo's id, which is then left out. Without a
        `sort`, the best come first, or the newest if all are as good. `cursor` is that of the page before.
        In its place, `offset` skips so many photos, and `around` puts the photo with that id in the middle.
        With `closest`, a search that has few matches also gives the best photos that do not match.
        """
        check_sort(sort)
        _check_sizes(limit, offset, facet_size)
        if cursor and (offset or around):
            raise UsageError(
                "A cursor says where the page starts. Leave out either it, or offset and around."
            )
        matcher = self._matcher(query, limit)
        view, plan, appearance = matcher.view, matcher.plan, matcher.appearance
        like_id = None if like is not None else like_id or plan.like_id
        is_like = like is not None or like_id is not None
        sort = sort or ("best" if is_like or any(map(is_ranked, plan.parts)) else "newest")
        after = place_of(cursor, sort) if cursor else None
        ranking = _ranking(matcher, like, like_id, cut_off, limit and max(DEPTH, limit))
        if after:
            offset = view.queries.count_up_to(after, ranking.query, sort)
        elif around:
            offset, after = _start_around(around, view, ranking.query, sort, limit)
        else:
            after = view.queries.place_after(offset, ranking.query, sort)
        months = months and sort != "best"
        counts = (faceting.request(facet_size) if facets else {}) | (MONTHS if months else {})
        page = _page(view, ranking.query, sort, limit, after, counts)
        results = Results(
            with_times(_hits(page, matcher, ranking.has_weaker), plan, view, appearance, ranking.example),
            page.total,
            sort,
            cursor_of(page.last) if page.last else None,
            word=plan.word,
            dates=dates_of(plan),
            offset=min(offset, page.total),
            months=months_of(page.counted, page.total, sort) if months else [],
            filters=filters_of(check_query(query), plan.terms),
        )
        if closest and cut_off and results.total < FEW and not (is_like or results.cursor):
            results = replace(results, closest=_closest(matcher))
        if facets:
            own, more = faceting.facets_of(page.counted, page.total, facet_size, view.narrower(query))
            results = replace(results, facets=own, more=more, related=suggestions.related_words(view, plan))
            if cut_off and plan.loose:
                eligible = view.photos.count(without(matcher.eligible, like_id))
                results = replace(results, weaker=max(eligible - page.total, 0))
        if results.total or not plan.asked:
            return results
        return self._with_suggestions(results, view, query, plan)

    def map(
        self,
        query: str,
        box: tuple[float, float, float, float],
        zoom: float,
        *,
        like_id: str | None = None,
        cut_off: bool = True,
    ) -> PhotoMap:
        """The matches of a search in a view of a web-mercator map, in cells of 64 to 128 pixels.

        `box` is west, south, east and north in degrees.
        """
        corners, matcher = faceting.cells_of(Box(*box), zoom), self._matcher(query)
        ranking = _ranking(matcher, None, like_id or matcher.plan.like_id, cut_off, DEPTH)
        return faceting.map_of(matcher.view.queries, ranking.query, corners, matcher.view.narrower(query))

    def complete(self, typed: str, limit: int = 10) -> list[Completion]:
        """Ways to go on with the end of a query that find something, the most used first."""
        view = self.views.current()

        def total(query: str) -> int | None:
            plan = view.plan(query)
            if plan.sentence or any(part.is_foreign for group in plan.required for part in group):
                return None
            matches = Matcher(view, self._appearance_of(view), plan, DEPTH).matches
            return view.photos.count(without(matches, plan.like_id))

        return suggestions.completions(view, typed, limit, total)

    def nearest(self, vector: Floats, count: int) -> list[str]:
        """The ids of the photos nearest to a vector of the index's encoder, with no cut-off."""
        return list(self._appearance_of(self.views.current()).nearest.to(vector, count).ids)

    def warm_up(self) -> None:
        """Do now what the first search by a sentence would have to."""
        self.search("a dog on a beach", limit=1, facets=True)

    def _matcher(self, query: str, limit: int | None = DEFAULT_LIMIT) -> Matcher:
        view, plan = self._plan(query)
        # A search by looks goes as deep as `WINDOW` by itself, so no smaller limit has a say in what matches.
        depth = DEPTH if limit and limit <= WINDOW else limit
        return Matcher(view, self._appearance_of(view), plan, depth)

    def _plan(self, query: str) -> tuple[View, Plan]:
        query, now = check_query(query), time.monotonic()
        view = self.views.current()
        plan = view.plan(query)
        # An unknown word may have joined the lexicon a moment ago.
        if not all(part.words for part in plan.asked) and (fresh := self.views.current(now)) is not view:
            return fresh, fresh.plan(query)
        return view, plan

    def _appearance_of(self, view: View) -> Appearance:
        appearance = self._appearance
        if appearance is None or appearance.view.uuid != view.uuid:
            appearance = self._appearance = Appearance(view)
        return appearance

    def _with_suggestions(self, results: Results, view: View, query: str, plan: Plan) -> Results:
        appearance = self._appearance_of(view)
        # An answer of no matches must not fail for want of a model that only its suggestions need.
        with suppress(DcmrmError):
            if spelling := suggestions.respelled(view, query, plan):
                matching = Matcher(view, appearance, view.plan(spelling), DEPTH).matches
                results = replace(results, spelling=spelling if view.photos.count(matching) else None)
            return replace(results, nearest=suggestions.nearest_words(view, plan, appearance.meaning(plan)))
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
    closest: bool = False,
    facet_size: int = FACET_SIZE,
) -> Results:
    """One search, as `Searcher.search` does it. Keep a `Searcher` for many."""
    return Searcher(collection).search(
        query,
        like=like,
        limit=limit,
        sort=sort,
        cut_off=cut_off,
        cursor=cursor,
        facets=facets,
        closest=closest,
        facet_size=facet_size,
    )


class _Ranking(NamedTuple):
    """The engine's query for a whole search."""

    query: Json
    example: Floats | None = None
    has_weaker: bool = False


def _check_sizes(limit: int | None, offset: int, facet_size: int) -> None:
    if limit is not None and limit < 1:
        raise UsageError("The limit must be at least 1.")
    if offset < 0:
        raise UsageError("The offset must be at least 0.")
    if not 1 <= facet_size <= MAX_FACET_SIZE:
        raise UsageError(f"The size of a facet must be from 1 to {MAX_FACET_SIZE:,}.")


def _ranking(
    matcher: Matcher, like: AnyPath | None, like_id: str | None, cut_off: bool, depth: int | None
) -> _Ranking:
    """`depth` and an example change the order of the photos, and never which they are."""
    has_weaker = not cut_off and bool(matcher.plan.loose)
    if like is None and like_id is None:
        query = followed_by(matcher.matches, matcher.weaker(depth)) if has_weaker else matcher.matches
        return _Ranking(query, None, has_weaker)
    appearance = matcher.appearance
    example = appearance.stored_example(like_id or "") if like is None else appearance.file_example(like)

    def by_likeness(selected: Json) -> Json:
        ranked = appearance.like(example, depth and depth + 1, selected if matcher.plan.parts else None)
        return ranked_within(selected, ranked_clause(ranked))

    query = by_likeness(matcher.matches)
    query = followed_by(query, by_likeness(matcher.eligible)) if has_weaker else query
    return _Ranking(without(query, like_id), example[0], has_weaker)


def _start_around(
    identifier: str, view: View, query: Json, sort: Sort, limit: int | None
) -> tuple[int, Place | None]:
    """The offset of the page that has a photo in its middle, and the place after which it starts."""
    place = view.queries.place_of(identifier, query, sort) if limit else None
    if not (place and limit):
        return 0, None
    position = view.queries.count_up_to(place, query, sort) - 1
    offset = min(position - limit // 2, view.photos.count(query) - limit)
    if offset <= 0:
        return 0, None
    return offset, view.queries.skip(position - offset + 1, place, query, sort, backwards=True)


def _closest(matcher: Matcher) -> list[Hit]:
    """Only looks have degrees: no photo is close to a name, a date or gibberish."""
    view, plan, appearance = matcher.view, matcher.plan, matcher.appearance
    is_seen = any(not (word.is_name or word.kind) for part in plan.loose for word in part.words)
    if not view.reads_text or (appearance.is_nonsense(plan.sentence) if plan.sentence else not is_seen):
        return []
    page = _page(view, but_not(matcher.weaker(DEPTH), matcher.matches), "best", CLOSEST, None, {})
    return with_times(_hits(page, matcher), plan, view, appearance, None)


def _page(view: View, query: Json, sort: Sort, limit: int | None, after: Place | None, counts: Json) -> Page:
    """Of any size, in as many requests as that takes."""

    def size(done: int) -> int:
        return _PAGE_SIZE if limit is None else min(_PAGE_SIZE, limit - done)

    page = view.queries.page(query, sort, size(0), after, counts)
    while page.last and len(page.photos) != limit:
        following = view.queries.page(query, sort, size(len(page.photos)), page.last, {})
        page = page._replace(photos=page.photos + following.photos, last=following.last)
    return page


def _hits(page: Page, matcher: Matcher, has_weaker: bool = False) -> list[Hit]:
    return [
        hit_of(photo, own_score(score) if has_weaker else score, matcher.plan, matcher.view.analyzer)
        for photo, score in page.photos
    ]
