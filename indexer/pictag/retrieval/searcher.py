"""A search, from the typed text to a page of hits."""

import time
from contextlib import suppress
from dataclasses import replace

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.errors import DcmrmError, UsageError
from pictag.collection import Collection
from pictag.photo import AnyPath
from pictag.query.plan import Plan
from pictag.query.syntax import check_query
from pictag.retrieval import suggestions
from pictag.retrieval.appearance import Appearance
from pictag.retrieval.matching import Matcher
from pictag.retrieval.moments import with_times
from pictag.retrieval.results import Completion, Hit, Results, dates_of, facets_of, hit_of
from pictag.retrieval.view import View, Views
from pictag.store.clauses import but_not, is_ranked, ranked_clause, ranked_within
from pictag.store.queries import Place, Sort, check_sort, cursor_of, place_of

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
    ) -> Results:
        """The first `limit` photos that match, or all. An empty query matches every photo.

        `like` is any photo's path and `like_id` an indexed photo's id, which is then left out. Without a
        `sort`, the best come first, or the newest if all are as good. `cursor` is that of the page before.
        With `closest`, a search that has few matches also gives the best photos that do not match.
        """
        check_sort(sort)
        if limit is not None and limit < 1:
            raise UsageError("The limit must be at least 1.")
        view, plan = self._plan(query)
        appearance = self._appearance_of(view)
        like_id = None if like is not None else like_id or plan.like_id
        is_like = like is not None or like_id is not None
        sort = sort or ("best" if is_like or any(map(is_ranked, plan.parts)) else "newest")
        after = place_of(cursor, sort) if cursor else None
        depth = limit and max(DEPTH, limit)
        matching, vector = Matcher(view, appearance, depth).query(plan, cut_off=cut_off), None
        if is_like:
            example = (
                appearance.stored_example(like_id or "") if like is None else appearance.file_example(like)
            )
            ranked, vector = (
                appearance.like(example, depth and depth + 1, matching if plan.parts else None),
                example[0],
            )
            matching = ranked_within(matching, ranked_clause(ranked), [like_id] if like_id else [])
        results = _page(view, plan, matching, sort, limit, after, facets)
        results = replace(
            results, hits=with_times(results.hits, plan, view, appearance, vector), dates=dates_of(plan)
        )
        if closest and cut_off and results.total < FEW and not (is_like or results.cursor):
            results = replace(results, closest=_closest(view, plan, appearance, matching))
        if facets:
            results = replace(results, related=suggestions.related_words(view, plan))
        if results.total or not plan.asked:
            return results
        return self._with_suggestions(results, view, query, plan)

    def complete(self, typed: str, limit: int = 10) -> list[Completion]:
        """Ways to go on with the end of a query, the most used first."""
        return suggestions.completions(self.views.current(), typed, limit)

    def nearest(self, vector: Floats, count: int) -> list[str]:
        """The ids of the photos nearest to a vector of the index's encoder, with no cut-off."""
        return list(self._appearance_of(self.views.current()).nearest.to(vector, count).ids)

    def warm_up(self) -> None:
        """Do now what the first search by a sentence would have to."""
        self.search("a dog on a beach", limit=1, facets=True)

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
                matching = Matcher(view, appearance, DEPTH).query(view.plan(spelling))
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
    )


def _closest(view: View, plan: Plan, appearance: Appearance, matching: Json) -> list[Hit]:
    """Only looks have degrees: no photo is close to a name, a date or gibberish."""
    is_seen = any(not (word.is_name or word.kind) for part in plan.loose for word in part.words)
    if not view.reads_text or (appearance.is_nonsense(plan.sentence) if plan.sentence else not is_seen):
        return []
    others = but_not(Matcher(view, appearance, DEPTH).query(plan, cut_off=False), matching)
    return with_times(
        _page(view, plan, others, "best", CLOSEST, None, False).hits, plan, view, appearance, None
    )


def _page(
    view: View, plan: Plan, query: Json, sort: Sort, limit: int | None, after: Place | None, facets: bool
) -> Results:
    hits: list[Hit] = []
    first = None
    while True:
        size = _PAGE_SIZE if limit is None else min(_PAGE_SIZE, limit - len(hits))
        page = view.queries.page(query, sort, size, after, facets=facets and not first)
        first, after = first or page, page.last
        hits += [hit_of(photo, score, plan, view.analyzer) for photo, score in page.photos]
        if after is None or len(hits) == limit:
            cursor = cursor_of(after) if after else None
            return Results(hits, first.total, sort, cursor, facets_of(first.facets), word=plan.word)
