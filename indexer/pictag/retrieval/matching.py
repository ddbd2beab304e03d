"""From a plan to the engine's query, with all that has to be looked up on the way."""

from dataclasses import replace

import numpy as np

from dcmrm.engine.client import Json
from pictag.query.filters import point_of, split_radius
from pictag.query.plan import Part, Plan
from pictag.retrieval.appearance import Appearance
from pictag.retrieval.results import folder_spellings
from pictag.retrieval.view import View
from pictag.store.clauses import (
    NOTHING,
    Clauses,
    folder_filter,
    is_path,
    narrowed,
    near_filter,
    ranked_clause,
    said_query,
)

# The clauses that the foreign words of a query's alternatives share.
_ALTERNATIVES_CLAUSES = 100


class Matcher:
    """Builds the queries of one search.

    `depth` is how many photos are ranked by their vectors, or None for all. What matches is decided before the
    exact terms narrow it, so a facet's count is what adding its term finds.
    """

    def __init__(self, view: View, appearance: Appearance, plan: Plan, depth: int | None) -> None:
        self.view, self.appearance, self.plan, self.depth = view, appearance, plan, depth
        # Not `cached_property`, whose lock in Python 3.11 would make every search wait for the slowest.
        self._matches: Json | None = None
        self._own_clauses: Clauses | None = None

    @property
    def matches(self) -> Json:
        """The photos that match, with their scores."""
        self._matches = self._matches or self._match()
        return self._matches

    def _match(self) -> Json:
        plan, looks = self.plan, None
        if plan.sentence:
            within = self._clauses.conditions(plan) if plan.required else None
            looks = ranked_clause(
                self.appearance.of_text(plan.sentence, plan.sentence_words, self.depth, within)
            )
        return narrowed(self._clauses.query(plan, looks), plan)

    @property
    def eligible(self) -> Json:
        """The photos that meet the conditions, whatever the plain words."""
        return narrowed(self._clauses.conditions(self.plan), self.plan)

    def weaker(self, depth: int | None) -> Json:
        """The eligible photos, of which the best `depth` are ranked by their looks."""
        plan, looks = self.plan, None
        within = self.eligible if plan.required or plan.narrowing else None
        visible = [word for part in plan.loose for word in part.words if word.texts]
        if plan.sentence:
            looks = self.appearance.of_text(plan.sentence, plan.sentence_words, depth, within, cut_off=False)
        elif visible and self.view.reads_text:
            looks = self.appearance.of_words(visible, depth, within)
        return narrowed(self._clauses.weaker(plan, looks), plan)

    @property
    def _clauses(self) -> Clauses:
        if self._own_clauses is None:
            required = [part for group in self.plan.required for part in group]
            resolved = {part: own for part in required if (own := self._resolved(part, len(required)))}
            self._own_clauses = Clauses(self.view.dialect, resolved)
        return self._own_clauses

    def _resolved(self, part: Part, parts: int) -> Json | None:
        if part.is_foreign:
            looks = self.appearance.of_text(part.term.text, (), self.depth, None)
            return ranked_clause(looks, exact=_ALTERNATIVES_CLAUSES // parts, steps=4)
        if part.term.field == "near":
            place, radius = split_radius(part.term.text)
            point = point_of(place) or self._point(replace(part, term=replace(part.term, text=place)))
            return near_filter(point, radius) if point else NOTHING
        if part.term.field == "folder" and is_path(part.term.text):
            return folder_filter(folder_spellings(part.term.text))
        return None

    def _point(self, place: Part) -> tuple[float, float] | None:
        """A place lies where the most central of the photos lies that have its name as a keyword or in their text."""
        points = np.array(self.view.queries.locations(said_query(place)))
        if not len(points):
            return None
        latitude, longitude = points[np.abs(points[:, None] - points).sum(axis=(1, 2)).argmin()]
        return float(latitude), float(longitude)
