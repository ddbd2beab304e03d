"""The chance that a photo shows what a text says, for a text that is no word of the lexicon.

A photo is judged by its own vectors alone, so no other photo can make it a match or keep it from being one.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dcmrm.arrays import Doubles, Floats, unit
from dcmrm.model.text_space import FRAME_DOUBT, EncodeTexts, TextSpace, encode_words
from dcmrm.profile import Prompts
from dcmrm.regions import Regions, region_products

PHRASE, SENTENCE = 4, 8
"""Up to the first number of words a text names one thing, and from the second it describes a whole photo."""
# The share of photos that show a word which is like no common one. Who asks for it expects to have it.
_ASKED = 0.003
# How many of the common words nearest to a phrase are its rivals.
_RIVALS = 8
# How much the best region counts for a rival or a word, beside the whole photo.
_REGION_SHARE = 0.6
# Stands in for the weakest word of a phrase that has none of the lexicon.
_USUAL_WEAKEST = -1.5


def encode_text(text: str, length: float, encode_texts: EncodeTexts, prompts: Prompts) -> Floats:
    """The vector (d,) of a text of so many words."""
    if length < SENTENCE:
        return np.asarray(encode_words([text], encode_texts, prompts)[0])
    return np.asarray(encode_texts([prompts.of(text)])[0])


def match_scores(odds: Floats) -> Floats:
    """From log-odds. The upper half of the curve is flattened, so that 32-bit scores can tell the best photos apart."""
    return np.asarray(
        np.where(odds < 0, np.exp(-np.logaddexp(0, -odds)), 1 - 1 / (2 + np.abs(odds))), np.float32
    )


@dataclass(frozen=True, eq=False)
class TextMatch:
    """Log-odds are `offset`, plus a photo's product with `whole`, plus its best region's gain along `region`."""

    whole: Floats
    region: Floats
    offset: float
    without_regions: float
    rivals: Floats
    """(k, d): the best of these is taken off. A photo that is all `bus` and no `red` is no `red bus`."""
    words: Floats
    word_offsets: Floats
    """(m, d) and (m,), for the text's own words. The weakest counts against a photo, if it is below zero."""

    @classmethod
    def of(cls, vector: Floats, length: float, space: TextSpace, words: Floats | None = None) -> "TextMatch":
        """For what `encode_text` gave, and the vectors (m, d) of the lexicon's words in the text."""
        shown, fit, direction = space.profile.zero_shot, space.profile.search, space.directions(vector)
        common = space.common_directions
        if length <= 1:
            whole, offset = (
                shown.slope * direction,
                float(_log_priors(vector[None], space)[0]) + fit.asked_word,
            )
            region, none = whole * space.region_shares(direction), common[:0]
            return cls(whole, region, offset, shown.without_regions, none, none, none[:, 0])
        long = float(np.interp(length, (PHRASE, SENTENCE), (0, 1)))
        distinct, plain, by_region, rival, weakest, offset = ((1 - long) * own for own in fit.phrase)
        words = common[:0] if words is None else words
        sentence = long * fit.sentence[0] * (vector - fit.sentence_centring * space.centre)
        return cls(
            np.asarray(distinct * direction + plain * vector + sentence, np.float32),
            by_region * direction,
            offset + long * fit.sentence[1] + (0 if len(words) else weakest * _USUAL_WEAKEST),
            (1 - long) * shown.without_regions,
            rival * common[np.argsort(-(common @ direction))[:_RIVALS]],
            weakest * shown.slope * space.directions(words),
            weakest * _log_priors(words, space),
        )

    def log_odds(self, vectors: Floats, regions: Sequence[Regions]) -> Floats:
        """(n,), for photos' vectors (n, d)."""
        scores, alike = np.empty(len(vectors), np.float32), defaultdict(list)
        for at, own in enumerate(regions):
            alike[len(own.packed), own.are_frames].append(at)
        for places in alike.values():
            scores[places] = self._parts(vectors[places], [regions[at] for at in places]).max(axis=1)
        return scores

    def best_part(self, vector: Floats, regions: Regions) -> int:
        """The place of the region or frame that fits best."""
        return int(self._parts(vector[None], [regions]).argmax())

    def _parts(self, vectors: Floats, regions: Sequence[Regions]) -> Doubles:
        """The log-odds (n, k) by each region or frame, for photos with equally many. One frame has to show it all."""
        whole, gains = (unit(vectors) @ self._axes.T)[:, None], region_products(regions, self._axes)
        if regions[0].are_frames or not regions[0].packed:
            views = whole + gains if regions[0].packed else whole
            own = views[..., 0] + self.without_regions - FRAME_DOUBT * math.log(views.shape[1])
        else:
            views = whole + _REGION_SHARE * gains.max(axis=1, initial=0, keepdims=True)
            own = whole[..., 0] + np.maximum(gains[..., 1], 0)
        rivals, words = np.split(views[..., 2:], [len(self.rivals)], axis=2)
        weakest = (words + self.word_offsets).min(axis=2, initial=0)
        return np.asarray(own + self.offset - rivals.max(axis=2, initial=0) + weakest)

    @cached_property
    def _axes(self) -> Floats:
        return np.vstack([self.whole, self.region, self.rivals, self.words], dtype=np.float32)


def _log_priors(words: Floats, space: TextSpace) -> Floats:
    shares = [max(space.borrowed_share(direction), _ASKED) for direction in space.directions(words)]
    return space.log_prior(words, np.array(shares, np.float32))
