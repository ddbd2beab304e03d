"""Finding photos by what they look like: like a text, or like another photo."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.errors import FileError, NotFound, StateError
from dcmrm.model.evidence import word_vectors
from dcmrm.profile import Profile
from dcmrm.words import Word
from pictag.encoders.protocol import Encoder
from pictag.photo import AnyPath
from pictag.query.cut_off import SHORT, passing
from pictag.query.plan import Plan
from pictag.retrieval.nearest import Nearest
from pictag.retrieval.view import View
from pictag.store.clauses import Ranked
from pictag.store.lookup import locate_all

_REMEMBERED_TEXTS = 256


def prompt(text: str, words: int, profile: Profile) -> str:
    """What the encoder reads for a text of so many words."""
    return profile.prompts.of(text) if words <= SHORT else text


@dataclass(frozen=True, eq=False)
class Directions:
    """From a text's vector to the direction along which photos are ranked.

    Most of a raw cosine is what all texts share. Taking that out makes the scores of different texts comparable,
    which a cut-off needs. It uses the profile's fixed subjects, so that a search does not depend on the lexicon.
    """

    centre: Floats
    axes: Floats
    """(k, d), along which the subjects vary."""
    damping: Floats
    profile: Profile

    @classmethod
    def fit(cls, subjects: Floats, profile: Profile) -> "Directions":
        centre = subjects.mean(axis=0)
        _, values, axes = np.linalg.svd(subjects - centre, full_matrices=False)
        return cls(
            centre,
            axes,
            1 - 1 / np.sqrt(1 + values**2 / len(subjects) / profile.zero_shot.shared_variance),
            profile,
        )

    def of(self, vector: Floats, words: int) -> Floats:
        """For the vector of a `prompt`. A photo's score is its product with the result."""
        if words > SHORT:
            return vector - self.profile.search.sentence_centring * self.centre
        own = vector - self.centre
        own = own - (self.damping * (self.axes @ own)) @ self.axes
        return np.asarray(own / np.linalg.norm(own), np.float32)

    def is_nonsense(self, vector: Floats, words: int, nonsense: Floats) -> bool:
        """Whether a text's vector is much like those (n, d) of the profile's made-up words."""
        own, other = vector - self.centre, nonsense.mean(axis=0) - self.centre
        likeness = own @ other / np.linalg.norm(own) / np.linalg.norm(other)
        return bool(likeness > self.profile.search.nonsense_likeness[words != 1])


class Appearance:
    """For one index, under any lexicon. `depth` is the most photos to rank, or None for all."""

    def __init__(self, view: View) -> None:
        self.view = view
        # Every page of a search needs its vector again.
        self._encoded = lru_cache(_REMEMBERED_TEXTS)(self._encode)

    def of_text(self, text: str, words: int, depth: int | None, within: Json | None, cut_off: bool) -> Ranked:
        """The photos that show what a text of so many words says."""
        vector = self._encoded(prompt(text, words, self.view.profile))
        if cut_off and self._directions.is_nonsense(vector, words, self._nonsense):
            return Ranked([], np.zeros(0, np.float32))
        ranked = self._along(self._directions.of(vector, words), depth, within)
        count = len(ranked.ids)
        if cut_off:
            count = passing(
                ranked.scores, words, self.view.size if count == depth else count, self.view.profile.search
            )
        return Ranked(ranked.ids[:count], self._positive(ranked.scores[:count]))

    def of_words(self, words: Sequence[Word], depth: int | None, within: Json | None) -> Ranked:
        """All photos, by words of the lexicon. Their vectors are on the disk, so no model is loaded."""
        vectors = word_vectors(words, self._encoder.encode_texts, self.view.profile)
        direction = np.mean([self._directions.of(vector, 1) for vector in vectors], axis=0)
        ranked = self._along(direction, depth, within)
        return Ranked(ranked.ids, self._positive(ranked.scores))

    def meaning(self, plan: Plan) -> Floats | None:
        """The vector of what a query asks for, unless that is only names or nonsense."""
        if plan.sentence:
            vector = self._encoded(prompt(plan.sentence, len(plan.loose), self.view.profile))
            return None if self._directions.is_nonsense(vector, len(plan.loose), self._nonsense) else vector
        words = [word for part in plan.asked for word in part.words if not word.is_name]
        if not (words and self.view.reads_text):
            return None
        return np.asarray(word_vectors(words, self._encoder.encode_texts, self.view.profile).mean(axis=0))

    def stored_vector(self, identifier: str) -> Floats:
        """That of an indexed photo."""
        found = self.view.photos.get([identifier]) if identifier.isalnum() and identifier.isascii() else {}
        if not found:
            raise NotFound(f"The index has no photo with the id {identifier[:64]!r}. Search for it again.")
        photo = found[identifier].photo
        if photo.recipe != self.view.settings.recipe:
            raise StateError("That photo has yet to be encoded again. Run `pictag index` on its folder.")
        return photo.vector

    def file_vector(self, path: AnyPath) -> Floats:
        """That of any photo. An indexed one needs neither its file nor the model."""
        absolute = os.path.abspath(os.path.expanduser(path))
        located = locate_all(self.view.collection.store, [absolute]).get(absolute)
        if located and located[0].recipe == self.view.settings.recipe:
            return located[0].vector
        from pictag.media.read import NotAPhoto, UnreadablePhoto, open_picture

        try:
            picture = open_picture(absolute, self._encoder.side, quick=self._encoder.quick)
        except (NotAPhoto, UnreadablePhoto) as error:
            raise FileError(f"Cannot search for photos like {absolute}: {error}. Give a photo.") from error
        return self._encoder.encode_picture(picture)

    @cached_property
    def nearest(self) -> Nearest:
        return Nearest(self.view)

    @property
    def _encoder(self) -> Encoder:
        return self.view.collection.encoder

    @cached_property
    def _directions(self) -> Directions:
        return Directions.fit(
            self._encoder.encode_texts(self.view.profile.prompts.subjects), self.view.profile
        )

    @cached_property
    def _nonsense(self) -> Floats:
        return self._encoder.encode_texts(self.view.profile.prompts.nonsense)

    def _encode(self, text: str) -> Floats:
        # What people search for is private, and stays off the disk.
        return np.asarray(self._encoder.encode_texts([text], cache=False)[0])

    def _along(self, direction: Floats, depth: int | None, within: Json | None) -> Ranked:
        ranked = self.nearest.to(direction, depth, within)
        return Ranked(ranked.ids, ranked.scores * np.linalg.norm(direction))

    def _positive(self, scores: Floats) -> Floats:
        bend = self.view.profile.search.bend
        return np.asarray(bend * np.logaddexp(0, scores / bend), np.float32)
