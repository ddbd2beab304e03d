"""What the word vectors alone say of a photo: the relation of Eq. 7 for a word with no exemplars."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit, log_expit

from dcmrm.arrays import Bools, Doubles, Floats, Halves, unit
from dcmrm.model.evidence import Photo, Vocabulary, stack
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.text_space import FRAME_DOUBT, TextSpace
from dcmrm.profile import ZeroShotConstants

SEEN_WORDS = 5
NEVER = -20.0
"""The log-odds of a word that has no vector."""
RARE = 0.0006
"""The share of photos that show a word which is not a common one."""

# Only a photo's best words can be rivals.
_CONTENDERS = 48
# Unrelated words have a likeness up to the first. Two kinds of one thing count as so much more alike.
_UNRELATED, _SIBLINGS = 0.1, 0.2


@dataclass(frozen=True, eq=False)
class ZeroShot:
    """The log-odds of each word in a photo's best region: P(I|v) and P(v) of Eq. 4."""

    directions: Halves
    """(V, d), of unit length, or zero for a word with no vector."""
    log_prior: Floats
    region_shares: Floats
    blanks: Halves
    subjects: Halves
    constants: ZeroShotConstants

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "ZeroShot":
        fit, size, vectors = vocabulary.profile.zero_shot, len(vocabulary.words), vocabulary.vectors
        if vectors is None or not vectors.any():
            never, none = np.full(size, NEVER, np.float32), np.zeros((0, 0), np.float16)
            return cls(np.zeros((size, 0), np.float16), never, np.zeros_like(never), none, none, fit)
        known = np.asarray(vectors.any(axis=1))
        space = vocabulary.space or TextSpace(vocabulary.profile, vectors[known])
        directions = space.directions(vectors) * known[:, None]
        # A profile that knows no word's share expects one word of the lexicon in a photo.
        least = RARE if vocabulary.profile.prompts.common_words else max(RARE, 1 / known.sum())
        shares = np.maximum(least, 0 if vocabulary.shares is None else vocabulary.shares)
        prior = space.log_prior(vectors, shares)
        return cls(
            directions.astype(np.float16),
            np.where(known, prior, NEVER).astype(np.float32),
            space.region_shares(directions),
            space.probe("blanks").astype(np.float16),
            space.probe("subjects").astype(np.float16),
            fit,
        )

    @cached_property
    def known(self) -> Bools:
        """The words that have a vector."""
        return np.asarray(self.directions.any(axis=1))

    @cached_property
    def _directions(self) -> Doubles:
        return self.directions.astype(np.float64)

    @cached_property
    def _singles(self) -> Floats:
        return self.directions.astype(np.float32)

    def whole_log_odds(self, vectors: Floats) -> Floats:
        """(n, V), each word by its own vector and the whole photo."""
        if not self.known.any():
            return np.tile(self.log_prior, (len(vectors), 1))
        return (self.constants.slope * unit(vectors) @ self._directions.T).astype(np.float32) + self.log_prior

    def view_log_odds(self, photo: Photo, whole: Floats) -> Floats:
        """(1 + k, V) for `Photo.views`, from the photo's `whole_log_odds`.

        The regions take a product of their own, whose last digits then do not depend on the photo's batch.
        """
        fit = self.constants
        if not (photo.regions.packed and self.known.any()):
            return np.asarray(whole[None] + fit.without_regions * self.known, np.float32)
        differences = photo.regions.vectors(photo.vector) - photo.vector
        gains = (self._singles @ differences.T).T * np.float32(fit.slope)
        if photo.regions.are_frames:
            gains += (fit.without_regions - FRAME_DOUBT * math.log(len(gains))) * self.known
        else:
            gains *= self.region_shares
        return np.vstack([whole, whole + gains])

    def best_part(self, photo: Photo, rows: Sequence[int]) -> int:
        """The place of the region or frame where one of these words shows best."""
        views = self.view_log_odds(photo, self.whole_log_odds(photo.vector[None])[0])
        return int(views[1:, rows].max(axis=1).argmax())

    def log_odds(self, photos: Sequence[Photo], hierarchy: Hierarchy) -> Floats:
        """(n, V). A word gains from its kinds: a photo that is a little like ten breeds is much like a dog."""
        vectors = stack(photos)
        own = self.whole_log_odds(vectors)
        losses = np.zeros_like(own)
        for at, photo in enumerate(photos if self.known.any() else ()):
            views = self.view_log_odds(photo, own[at])
            own[at] = views.max(axis=0)
            rows = np.sort(np.argpartition(-own[at], min(_CONTENDERS, own.shape[1] - 1))[:_CONTENDERS])
            losses[at, rows] = self._rivalry(views[:, rows], rows.tolist(), hierarchy)
        kinds = np.log(np.exp(own, dtype=np.float64) @ hierarchy.above) - own
        scores = own + self.constants.kinds_weight * kinds - self.constants.rivalry * losses
        return np.asarray(scores + self.has_subject(vectors), np.float32)

    def _rivalry(self, views: Floats, rows: list[int], hierarchy: Hierarchy) -> Floats:
        """What each word would lose if its best region could show only one of the words that are like it."""
        likeness, (in_line, related) = self._singles[rows] @ self._singles[rows].T, hierarchy.kinship(rows)
        are_rivals = ~in_line & (likeness < self.constants.same_thing[1])
        exclusion = np.maximum(likeness + _SIBLINGS * related - _UNRELATED, 0) * are_rivals
        return np.asarray(
            np.log1p((exclusion * np.exp(views[views.argmax(axis=0)], dtype=float)).sum(axis=1))
        )

    def has_subject(self, vectors: Floats) -> Floats:
        """The log-probability (n, 1) that a photo is more than a blank frame."""
        if not (len(self.blanks) and len(self.subjects)):
            return np.zeros((len(vectors), 1), np.float32)
        subject, blank = ((unit(vectors) @ foils.T).max(axis=1) for foils in (self.subjects, self.blanks))
        lead = (subject - blank)[:, None] - self.constants.blank_lead
        return np.asarray(log_expit(np.maximum(200 * lead, -10)), np.float32)

    def seen_words(self, vectors: Floats) -> list[tuple[int, ...]]:
        """The few words that fit each photo (n, d) best, from its vector and the lexicon alone.

        Their counts stand in for keywords' in NGD. No tag feeds them, so tagging again cannot drift.
        """
        if not self.known.any() or not len(vectors):
            return [() for _ in vectors]
        probabilities = expit(
            self.whole_log_odds(vectors) + self.constants.without_regions + self.has_subject(vectors)
        )
        return [
            tuple(rows[np.argsort(-photo[rows], kind="stable")[:SEEN_WORDS]].tolist())
            for photo in probabilities
            for rows in [np.flatnonzero(photo > 0.05)]
        ]

    def likeness(self, rows: list[int]) -> Doubles:
        """The cosines between these words: high for near-synonyms and for kinds of one thing."""
        return self._directions[rows] @ self._directions[rows].T


@lru_cache(maxsize=1)
def zero_shot_of(vocabulary: Vocabulary) -> ZeroShot:
    """`ZeroShot.of`, kept for the calls that come once a batch."""
    return ZeroShot.of(vocabulary)


class Fits:
    """How well texts that need not be in a vocabulary fit the photos of a keyword, beside the words that are."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        assert vocabulary.vectors is not None
        assert vocabulary.space is not None
        self._constants, self._directions = vocabulary.profile.zero_shot, vocabulary.space.directions
        words = vocabulary.vectors[vocabulary.vectors.any(axis=1)]
        self._rivals = self._directions(np.concatenate([words, vocabulary.space.probe("subjects")]))

    def of(self, photos: Floats, texts: Floats) -> Doubles:
        """For photos (n, d) and texts (k, d), as (n, k) on the scale of log-odds."""
        return self._constants.slope * unit(photos) @ self._directions(texts).T

    def likeness(self, text: Floats, examples: Floats) -> float:
        """The cosine between a text (d,) and what some others (k, d) have in common."""
        return float(self._directions(text) @ unit(self._directions(examples).mean(axis=0)))

    def looks_like_name(self, photos: Floats, word: Floats) -> bool:
        """Whether the photos (n, d) that carry a keyword fail to show the word (d,) that it spells.

        They fail if the word fits them badly, or fits in part while another fits far better: `cat` beside `Tiger`.
        In doubt it is a name, which is still learnt from its photos.
        """
        direction, mean = self._directions(word), self._constants.slope * unit(photos).mean(axis=0)
        poor, clear = self._constants.name_fits
        fit = mean @ direction
        leads = self._rivals @ mean - fit
        borrowed = (np.maximum(self._rivals @ direction, 0) * leads).max()
        return bool(fit < poor or (fit < clear and (leads.max() > 2 or borrowed > 0.7)))
