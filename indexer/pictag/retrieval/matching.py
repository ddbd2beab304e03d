"""From a plan to the engine's query, with all that has to be looked up on the way."""

import os
import unicodedata
from dataclasses import dataclass, replace

import numpy as np

from dcmrm.engine.client import Json
from pictag.query.filters import point_of, split_radius
from pictag.query.plan import Part, Plan
from pictag.retrieval.appearance import Appearance
from pictag.retrieval.results import absolute_folder
from pictag.retrieval.view import View
from pictag.store.clauses import (
    NOTHING,
    Clauses,
    folder_filter,
    is_path,
    near_filter,
    ranked_clause,
    said_query,
)

# The clauses that the foreign words of a query's alternatives share.
_ALTERNATIVES_CLAUSES = 100


@dataclass(frozen=True)
class Matcher:
    """Builds the queries of one search."""

    view: View
    appearance: Appearance
    depth: int | None

    def query(self, plan: Plan, *, cut_off: bool = True) -> Json:
        """Matches and scores the photos. Without the cut-off, it ranks all that meet the conditions."""
        required = [part for group in plan.required for part in group]
        resolved = {part: own for part in required if (own := self._resolved(part, len(required)))}
        clauses = Clauses(self.view.dialect, resolved)
        within = clauses.conditions(plan) if required else None
        visible = [word for part in plan.loose for word in part.words if word.texts]
        if plan.sentence:
            looks = self.appearance.of_text(
                plan.sentence, plan.sentence_words, self.depth, within, cut_off=cut_off
            )
        elif not cut_off and visible and self.view.reads_text:
            looks = self.appearance.of_words(visible, self.depth, within)
        else:
            return clauses.query(plan, cut_off=cut_off)
        return clauses.query(plan, ranked_clause(looks), cut_off=cut_off)

    def _resolved(self, part: Part, parts: int) -> Json | None:
        if part.is_foreign:
            looks = self.appearance.of_text(part.term.text, (), self.depth, None)
            return ranked_clause(looks, exact=_ALTERNATIVES_CLAUSES // parts, steps=4)
        if part.term.field == "near":
            place, radius = split_radius(part.term.text)
            point = point_of(place) or self._point(replace(part, term=replace(part.term, text=place)))
            return near_filter(point, radius) if point else NOTHING
        if part.term.field == "folder" and is_path(part.term.text):
            folder = absolute_folder(part.term.text)
            spellings = {folder, unicodedata.normalize("NFC", folder), unicodedata.normalize("NFD", folder)}
            return folder_filter(sorted(spellings), os.sep)
        return None

    def _point(self, place: Part) -> tuple[float, float] | None:
        """A place lies where the most central of the photos lies that have its name as a keyword or in their text."""
        points = np.array(self.view.queries.locations(said_query(place)))
        if not len(points):
            return None
        latitude, longitude = points[np.abs(points[:, None] - points).sum(axis=(1, 2)).argmin()]
        return float(latitude), float(longitude)
