"""From a plan to the engine's query, with all that has to be looked up on the way."""

import os
import unicodedata
from dataclasses import replace
from functools import lru_cache

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.engine.photo_source import from_source
from dcmrm.errors import DcmrmError
from dcmrm.model.evidence import word_vectors
from dcmrm.search import cut_off as limits
from dcmrm.search.clauses import (
    NOTHING,
    Clauses,
    Ranked,
    folder_filter,
    is_path,
    ranked_clause,
    ranked_within,
)
from dcmrm.search.filters import near_filter, point_of, split_radius
from dcmrm.search.plan import Part, Plan
from pictag.jobs.collection import AnyPath
from pictag.jobs.lookup import locate_all
from pictag.jobs.search.nearest import Nearest
from pictag.jobs.search.results import absolute_folder
from pictag.jobs.search.view import View

DEPTH = 1_000
"""How many photos are ranked by their vectors, unless the limit asks for more."""
_PLACE_PHOTOS = 101


class Matcher:
    """Builds the queries for one view. It takes over the vectors that the one before it had opened."""

    def __init__(self, view: View, before: "Matcher | None" = None) -> None:
        self.view = view
        self.nearest: Nearest = (
            before.nearest if before and before.view.version[:2] == view.version[:2] else Nearest(view)
        )
        # Every page of a search needs its vector again.
        self._encoded = lru_cache(256)(self._encode)

    def query(self, plan: Plan, depth: int | None, *, cut_off: bool = True, needs_all: bool = False) -> Json:
        """Matches and scores the photos. `needs_all` leaves out those with only some words of a list."""
        present = self.view.present(words) if (words := _words(plan)) else {}
        resolved: dict[Part, Json] = {}
        clauses = Clauses(self.view.dialect, present, resolved)
        required = [part for group in plan.required for part in group]
        for part in required:
            if part.is_foreign:
                looks = self._looks(self._encoded(part.term.text), depth, None, cut_off=True)
                resolved[part] = ranked_clause(looks, exact=60 // len(required), steps=3)
            elif part.term.field == "near":
                resolved[part] = self._near(part, clauses)
            elif part.term.field == "folder" and is_path(part.term.text):
                folder = absolute_folder(part.term.text)
                spellings = {
                    folder,
                    unicodedata.normalize("NFC", folder),
                    unicodedata.normalize("NFD", folder),
                }
                resolved[part] = folder_filter(sorted(spellings), os.sep)
        needed = "none" if not cut_off else "all" if needs_all else "any"
        if plan.sentence or (not cut_off and plan.loose):
            vector = self.meaning(replace(plan, required=()))
            within = clauses.conditions(plan) if plan.required else None
            looks_like = (
                None if vector is None else ranked_clause(self._looks(vector, depth, within, cut_off))
            )
            return clauses.query(plan, looks_like, needed=needed)
        if len(plan.loose) > 1 and any(self._is_absent(part, clauses) for part in plan.loose):
            return NOTHING
        return clauses.query(plan, needed=needed)

    def like(
        self, plan: Plan, query: Json, depth: int | None, path: AnyPath | None, own_id: str | None
    ) -> Json:
        """The photos that match the query, the most like a photo first."""
        vector = self._stored_vector(own_id or "") if path is None else self._file_vector(path)
        ranked = self.nearest.to(vector, depth and depth + bool(own_id), query if plan.parts else None)
        return ranked_within(query, ranked_clause(ranked), [own_id] if own_id and path is None else [])

    def meaning(self, plan: Plan) -> Floats | None:
        """The query's vector, if it has one. Known words have theirs on disk, so they load no model."""
        if plan.sentence:
            return self._encoded(plan.sentence)
        asked = [part for part in plan.parts if not part.term.is_negated and part.term.field in (None, "tag")]
        words = [word for part in asked for word in part.words if not word.is_name]
        if not (words and self.view.reads_text):
            return None
        total = word_vectors(words, self.view.collection.encoder.encode_texts).sum(axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)

    def _encode(self, text: str) -> Floats:
        # Queries are private, and stay off the disk.
        return np.asarray(self.view.collection.encoder.encode_texts([text], cache=False)[0])

    def _looks(self, vector: Floats, depth: int | None, within: Json | None, cut_off: bool) -> Ranked:
        ranked = self.nearest.to(vector, depth, within)
        count = limits.passing(ranked.scores) if cut_off else len(ranked.ids)
        return Ranked(ranked.ids[:count], 10 * ranked.scores[:count])

    def _is_absent(self, part: Part, clauses: Clauses) -> bool:
        if any(word.word in clauses.present for word in part.words):
            return False
        return not self.view.documents.count(clauses.query(Plan(loose=(part,))))

    def _near(self, part: Part, clauses: Clauses) -> Json:
        """A place with a name lies where the middle one of the photos lies that carry the name."""
        place, radius = split_radius(part.term.text)
        if not (point := point_of(place)):
            named = clauses.query(Plan(loose=(replace(part, term=replace(part.term, text=place)),)))
            named["bool"]["filter"].append({"exists": {"field": "location"}})
            body = {"query": named, "size": _PLACE_PHOTOS, "sort": ["_score", "id"], "_source": ["location"]}
            hits = self.view.documents.search(body)["hits"]["hits"]
            if not hits:
                return NOTHING
            points = np.array(
                [(own["lat"], own["lon"]) for hit in hits for own in hit["_source"]["location"]]
            )
            point = tuple(points[np.abs(points[:, None] - points).sum(axis=(1, 2)).argmin()].tolist())
        return near_filter(point, radius)

    def _stored_vector(self, identifier: str) -> Floats:
        found = self.view.documents.get([identifier]) if identifier.isalnum() and identifier.isascii() else {}
        if not found:
            raise DcmrmError(f"The index has no photo with the id {identifier[:64]!r}. Search for it again.")
        photo = from_source(found[identifier].source)
        if photo.recipe != self.view.settings.recipe:
            raise DcmrmError("That photo has yet to be encoded again. Run `pictag index` on its folder.")
        return photo.vector

    def _file_vector(self, path: AnyPath) -> Floats:
        """An indexed photo needs neither its file nor the model."""
        absolute = os.path.abspath(os.path.expanduser(path))
        located = locate_all(self.view.collection.store, [absolute]).get(absolute)
        if located and located[0].recipe == self.view.settings.recipe:
            return located[0].vector
        from pictag.photos.read import NotAPhoto, UnreadablePhoto, open_picture

        encoder = self.view.collection.encoder
        try:
            picture = open_picture(absolute, encoder.side)
        except (NotAPhoto, UnreadablePhoto) as error:
            raise DcmrmError(f"Cannot search for photos like {absolute}: {error}. Give a photo.") from error
        return encoder.encode_picture(picture)


def _words(plan: Plan) -> list[str]:
    return [word.word for part in plan.parts for word in part.words if part.term.field in (None, "near")]
