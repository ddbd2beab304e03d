"""Finding documents by what their pictures look like: like a text, or like another picture."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from dcmrm.arrays import Floats, unit
from dcmrm.engine.client import Json
from dcmrm.errors import NotFound, StateError, UsageError
from dcmrm.foreign.foreign_index import both
from dcmrm.foreign.state import State
from dcmrm.foreign.tag_field import TagField
from dcmrm.foreign.tagger import Settings
from dcmrm.foreign.vectors import Picture, Vectors
from dcmrm.model.text_match import TextMatch, encode_text, match_scores
from dcmrm.model.text_space import EncodeTexts, TextSpace
from dcmrm.profile import Profile
from dcmrm.words import MATCH_FROM

WINDOW = 10_000
"""The most hits that the engines give to one request."""
# A clause costs about 0.2 ms. After so many pictures, those with nearly the same score share one.
_EXACT = 100

Scores = dict[str, float]
"""By the pictures' keys, best first."""


class Appearance:
    """The engine finds the nearest pictures, and each of them is then judged as pictag's own search does it."""

    def __init__(self, tags: TagField, encode_texts: EncodeTexts | None, profile: Profile) -> None:
        state = State.of(tags)
        head = state.models.head()
        if not (head and Settings.of(head).knn):
            raise StateError(
                f"The vectors of {tags.index.name} are not searchable. Annotate it with `--knn`."
            )
        self._tags, self._encode_texts, self._profile = tags, encode_texts, profile
        self._vectors, self._learnt_from = Vectors(state, Settings.of(head).recipe), head.learnt_from or {}

    def of_text(self, text: str, length: float, limit: int, within: Json | None) -> Scores:
        """The pictures that probably show what a text of so many words says."""
        if not self._encode_texts:
            raise UsageError("A sentence needs the text encoder of the model that made the vectors. Give it.")
        vector = self._checked(encode_text(text, length, self._encode_texts, self._profile.prompts))
        if self._space.is_nonsense(vector):
            return {}
        match = TextMatch.of(vector, length, self._space)

        def chances(vectors: Floats, pictures: Sequence[Picture]) -> Floats:
            return match_scores(match.log_odds(vectors, [own.regions for own in pictures]))

        return self._best(match.whole, chances, MATCH_FROM, limit, within)

    def like(self, example: Floats, least: float | None, limit: int, within: Json | None) -> Scores:
        """By cosine. Without `least`, a match is at most half as far as two pictures of the index usually are."""
        vector = np.asarray(unit(self._checked(example)), np.float32)
        least = (1 + self._learnt_from["usual_cosine"]) / 2 if least is None else least
        return self._best(vector, lambda vectors, _: np.asarray(unit(vectors) @ vector), least, limit, within)

    def example(self, identifier: str) -> tuple[Floats, list[str]]:
        """A document's vector and its tags."""
        name = self._tags.name
        body = {"query": {"ids": {"values": [identifier]}}, "_source": [f"{name}.key", f"{name}.tags"]}
        for hit in self._tags.index.documents.search(body)["hits"]["hits"]:
            field = hit["_source"].get(name) or {}
            for picture in self._vectors.get([field["key"]] if field.get("key") else []).values():
                return picture.vector, field["tags"]
        raise NotFound(
            f"The index {self._tags.index.name} has no tagged document with the id {identifier[:64]!r}."
        )

    def clause(self, scores: Scores) -> Json:
        """Gives the documents their pictures' scores, so that the engine can sort and page them like other hits."""
        groups: dict[float, list[str]] = defaultdict(list)
        for at, (key, score) in enumerate(scores.items()):
            groups[max(round(score, 6) if at < _EXACT else score // 0.01 / 100, 0)].append(key)
        clauses = [
            {"constant_score": {"filter": {"terms": {f"{self._tags.name}.key": keys}}, "boost": score}}
            for score, keys in groups.items()
        ]
        return {"bool": {"should": clauses}} if clauses else {"match_none": {}}

    @cached_property
    def _space(self) -> TextSpace:
        assert self._encode_texts
        return TextSpace.of(self._encode_texts, self._profile)

    def _checked(self, vector: Floats) -> Floats:
        dimensions = self._learnt_from["dimensions"]
        if vector.shape != (dimensions,) or not 0 < np.linalg.norm(vector) < np.inf:
            raise UsageError(
                f"The index's vectors are {dimensions} finite numbers, not all zero. Use their model."
            )
        return vector

    def _best(
        self,
        direction: Floats,
        score: Callable[[Floats, Sequence[Picture]], Floats],
        least: float,
        limit: int,
        within: Json | None,
    ) -> Scores:
        if not 1 <= limit <= WINDOW:
            raise UsageError(f"The limit must be from 1 to {WINDOW:,}.")
        if not (pictures := self._vectors.get(self._nearest(direction, limit, within))):
            return {}
        keys, found = list(pictures), list(pictures.values())
        scores = score(np.stack([own.vector for own in found]), found)
        return {
            keys[at]: float(scores[at]) for at in np.argsort(-scores, kind="stable") if scores[at] >= least
        }

    def _nearest(self, direction: Floats, limit: int, within: Json | None) -> list[str]:
        """A narrow filter is listed for the vector search. A wide one is asked of more candidates."""
        if not within:
            return self._vectors.nearest(direction, limit)
        documents = self._tags.index.documents
        if (count := documents.count(within)) <= WINDOW:
            among = self._tags.keys(within, WINDOW)
            return self._vectors.nearest(direction, limit, among) if among else []
        keys = self._vectors.nearest(direction, min(2 * limit * documents.count() // count, WINDOW))
        kept = {*self._tags.keys(both(within, {"terms": {f"{self._tags.name}.key": keys}}), WINDOW)}
        return [key for key in keys if key in kept][:limit]
