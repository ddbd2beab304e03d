"""Finding photos by what they look like: like a text, or like another photo."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from dcmrm.arrays import Floats, unit
from dcmrm.engine.client import Json
from dcmrm.errors import FileError, NotFound, StateError
from dcmrm.model.evidence import word_vectors
from dcmrm.model.text_match import TextMatch, encode_text, match_scores
from dcmrm.model.text_space import TextSpace
from dcmrm.regions import Regions, pack_region
from dcmrm.words import MATCH_FROM, Word
from pictag.encoders.protocol import Encoder
from pictag.photo import AnyPath
from pictag.query.plan import Plan, text_length
from pictag.retrieval.nearest import Candidates, Nearest
from pictag.retrieval.view import View
from pictag.store.clauses import Ranked
from pictag.store.lookup import locate_all
from pictag.store.queries import WINDOW

Example = tuple[Floats, Regions]
"""The photo that others should be like."""

_REMEMBERED_TEXTS = 256
# Where one of the last tenth of the candidates matches, more photos further down may.
_TAIL = 10
# Regions reorder no more photos than this by their likeness to an example.
_COMPARED = 300


class Appearance:
    """For one index, under any lexicon. `depth` is the most photos to rank, or None for all."""

    def __init__(self, view: View) -> None:
        self.view = view
        # Every page of a search needs its vector again.
        self._encoded = lru_cache(_REMEMBERED_TEXTS)(self._encode)

    def of_text(
        self,
        text: str,
        words: Sequence[Word],
        depth: int | None,
        within: Json | None,
        *,
        cut_off: bool = True,
    ) -> Ranked:
        """The photos that show what a text says, with their scores. Without `cut_off`, the best `depth`."""
        match = self.match(text, words)
        if not cut_off:
            return _ranked(self.nearest.to(match.whole, depth, within), match.log_odds)
        if self.is_nonsense(text):
            return Ranked([], np.zeros(0, np.float32))
        most = depth and max(depth, WINDOW)
        while True:
            candidates = self.nearest.to(match.whole, depth, within)
            ranked = _ranked(candidates, match.log_odds)
            count = int((ranked.scores >= MATCH_FROM).sum())
            if not (depth and most and depth == len(candidates.ids) < most) or {
                *ranked.ids[:count]
            }.isdisjoint(candidates.ids[-depth // _TAIL :]):
                return Ranked(ranked.ids[:count], ranked.scores[:count])
            depth = min(4 * depth, most)

    def of_words(self, words: Sequence[Word], depth: int | None, within: Json | None) -> Ranked:
        """The best photos by words of the lexicon. Their vectors are on the disk, so no model is loaded."""
        match = TextMatch.of(self._mean_of(words), 1, self._space)
        return _ranked(self.nearest.to(match.whole, depth, within), match.log_odds)

    def like(self, example: Example, depth: int | None, within: Json | None) -> Ranked:
        """By the whole photos, and by how well each region of the example is met by some region of theirs."""
        candidates, (vector, regions) = self.nearest.to(example[0], depth, within), example
        scores = candidates.scores.copy()
        if regions.packed:
            wanted, share = (
                unit(np.vstack([vector, regions.vectors(vector)])),
                self.view.profile.search.like_regions,
            )
            for at, (whole, own) in enumerate(
                zip(candidates.vectors[:_COMPARED], candidates.regions, strict=False)
            ):
                met = (unit(np.vstack([whole, own.vectors(whole)])) @ wanted.T).max(axis=0).mean()
                # Never less than the whole photo's, so the photos that are not compared stay behind.
                scores[at] += share * max(met - scores[at], 0)
        order = np.argsort(-scores, kind="stable")
        return Ranked([candidates.ids[at] for at in order], np.minimum(scores[order], 1))

    def match(self, text: str, words: Sequence[Word] = ()) -> TextMatch:
        """`words` are those of the lexicon that the text asks for."""
        vectors = word_vectors(words, self._encoder.encode_texts, self.view.profile)
        return TextMatch.of(self._encoded(text), text_length(text), self._space, vectors)

    def is_nonsense(self, text: str) -> bool:
        return self._space.is_nonsense(self._encoded(text))

    def meaning(self, plan: Plan) -> Floats | None:
        """The vector of what a query asks for, unless that is only names or nonsense."""
        if plan.sentence:
            return None if self.is_nonsense(plan.sentence) else self._encoded(plan.sentence)
        words = [word for part in plan.asked for word in part.words if word.texts]
        return self._mean_of(words) if words and self.view.reads_text else None

    def stored_example(self, identifier: str) -> Example:
        """An indexed photo."""
        found = self.view.photos.get([identifier]) if identifier.isalnum() and identifier.isascii() else {}
        if not found:
            raise NotFound(f"The index has no photo with the id {identifier[:64]!r}. Search for it again.")
        photo = found[identifier].photo
        if photo.recipe != self.view.settings.recipe:
            raise StateError("That photo has yet to be encoded again. Run `pictag index` on its folder.")
        return photo.vector, photo.packed_regions

    def file_example(self, path: AnyPath) -> Example:
        """Any photo. An indexed one needs neither its file nor the model."""
        absolute = os.path.abspath(os.path.expanduser(path))
        located = locate_all(self.view.collection.store, [absolute]).get(absolute)
        if located and located[0].recipe == self.view.settings.recipe:
            return located[0].vector, located[0].packed_regions
        from pictag.media.read import NotAPhoto, UnreadablePhoto, open_picture

        try:
            picture = open_picture(absolute, self._encoder.side, quick=self._encoder.quick)
        except (NotAPhoto, UnreadablePhoto) as error:
            raise FileError(f"Cannot search for photos like {absolute}: {error}. Give a photo.") from error
        whole, regions, _ = self._encoder.encode_regions(picture)
        return whole, Regions(b"".join(pack_region(region, whole) for region in regions))

    @cached_property
    def nearest(self) -> Nearest:
        return Nearest(self.view)

    @property
    def _encoder(self) -> Encoder:
        return self.view.collection.encoder

    @cached_property
    def _space(self) -> TextSpace:
        return TextSpace.of(self._encoder.encode_texts, self.view.profile)

    def _mean_of(self, words: Sequence[Word]) -> Floats:
        return np.asarray(
            unit(word_vectors(words, self._encoder.encode_texts, self.view.profile).mean(axis=0))
        )

    def _encode(self, text: str) -> Floats:
        # What people search for is private, and stays off the disk.
        encode = partial(self._encoder.encode_texts, cache=False)
        return encode_text(text, text_length(text), encode, self.view.profile.prompts)


def _ranked(candidates: Candidates, log_odds: Callable[[Floats, Sequence[Regions]], Floats]) -> Ranked:
    odds = log_odds(candidates.vectors, candidates.regions)
    order = np.argsort(-odds, kind="stable")
    return Ranked([candidates.ids[at] for at in order], match_scores(odds)[order])
