"""From a plan to the engine's query, with all that has to be looked up on the way."""

import os
import unicodedata
from dataclasses import dataclass, replace

import numpy as np

from dcmrm.engine.client import Json
from pictag.query.cut_off import likely_gate
from pictag.query.filters import point_of, split_radius
from pictag.query.plan import Part, Plan
from pictag.retrieval.appearance import Appearance
from pictag.retrieval.results import absolute_folder
from pictag.retrieval.view import View
from pictag.store.clauses import (
    NOTHING,
    Clauses,
    Needed,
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

    def query(self, plan: Plan, needed: Needed = "any") -> Json:
        """Matches and scores the photos. If `needed` is `none`, there is no cut-off."""
        words = {word.word for part in plan.parts for word in part.words if not part.term.field}
        present = {word for word in words if self._is_present(word)}
        required = [part for group in plan.required for part in group]
        resolved = {part: own for part in required if (own := self._resolved(part, len(required)))}
        clauses = Clauses(self.view.dialect, present, resolved)
        within = clauses.conditions(plan) if required else None
        visible = [word for part in plan.loose for word in part.words if not word.is_name]
        if plan.sentence:
            looks = self.appearance.of_text(
                plan.sentence, len(plan.loose), self.depth, within, needed != "none"
            )
        elif needed == "none" and visible and self.view.reads_text:
            looks = self.appearance.of_words(visible, self.depth, within)
        elif (
            needed != "none"
            and len(plan.loose) > 1
            and any(self._is_absent(own, clauses) for own in plan.loose)
        ):
            return NOTHING
        else:
            return clauses.query(plan, needed=needed)
        return clauses.query(plan, ranked_clause(looks), needed=needed)

    def _is_present(self, word: str) -> bool:
        """Whether the word is a tag or a keyword somewhere, or else probable enough on its best photo."""
        view = self.view
        return word in view.present() or view.queries.best_probability(word) >= likely_gate(
            view.size, view.profile.search
        )

    def _is_absent(self, part: Part, clauses: Clauses) -> bool:
        if any(word.word in clauses.present for word in part.words):
            return False
        return not self.view.photos.count(clauses.query(Plan(loose=(part,))))

    def _resolved(self, part: Part, parts: int) -> Json | None:
        if part.is_foreign:
            looks = self.appearance.of_text(part.term.text, 1, self.depth, None, cut_off=True)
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
