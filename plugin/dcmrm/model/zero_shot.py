"""What the word vectors alone say of a photo: the relation of Eq. 7 for a word with no exemplars."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit, log_expit

from dcmrm.arrays import Bools, Doubles, Floats, Halves
from dcmrm.model.evidence import Vocabulary
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.word_to_image import unit
from dcmrm.profile import ZeroShotConstants

SEEN_WORDS = 5
NEVER = -20.0
"""The log-odds of a word that has no vector."""

# The spread of a lexicon that is smaller than this says little, so it is evened out less.
_DAMPING_WORDS = 500


@dataclass(frozen=True, eq=False)
class ZeroShot:
    """The log-odds of each word, as a linear function of the photo."""

    directions: Halves
    """(V, d), of unit length, or zero for a word with no vector."""
    log_prior: Floats
    """P(v) of Eq. 4, as log-odds."""
    blanks: Halves
    subjects: Halves
    constants: ZeroShotConstants

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "ZeroShot":
        """Keeps what sets each word apart: the cosine of the raw vectors is mostly what all texts share."""
        constants = vocabulary.profile.zero_shot
        if vocabulary.vectors is None or not vocabulary.vectors.any():
            size, none = len(vocabulary.words), np.zeros((0, 0), np.float16)
            return cls(
                np.zeros((size, 0), np.float16), np.full(size, NEVER, np.float32), none, none, constants
            )
        foils = vocabulary.vectors[:0] if vocabulary.foils is None else vocabulary.foils
        blanks, subjects = np.split(foils.astype(np.float16), [len(vocabulary.profile.prompts.blanks)])
        centre, whitening, usual_length = _text_space(vocabulary)
        known = np.asarray(vocabulary.vectors.any(axis=1))
        distinct = (vocabulary.vectors - centre) @ whitening * known[:, None]
        # A word near the centre is a general one, such as `dog` beside `basset hound`, and true more often.
        length = np.clip(np.linalg.norm(distinct, axis=1) / usual_length, 0.7, 1.4)
        # The longer the lexicon, the rarer each of its words.
        offset = constants.offset - constants.rarity * np.log(np.clip(known.sum(), 250, 5000))
        log_prior = np.where(known, offset - constants.generality * np.log(length), NEVER)
        return cls(
            unit(distinct).astype(np.float16), log_prior.astype(np.float32), blanks, subjects, constants
        )

    @cached_property
    def known(self) -> Bools:
        """The words that have a vector."""
        return np.asarray(self.directions.any(axis=1))

    @cached_property
    def _directions(self) -> Doubles:
        return self.directions.astype(np.float64)

    def own_log_odds(self, vectors: Floats) -> Floats:
        """(n, V), each word by its own vector."""
        if not self.known.any():
            return np.tile(self.log_prior, (len(vectors), 1))
        return (self.constants.slope * unit(vectors) @ self._directions.T).astype(np.float32) + self.log_prior

    def log_odds(self, vectors: Floats, hierarchy: Hierarchy) -> Floats:
        """(n, V). A parent pools its kinds: a photo that is a little like ten breeds is much like a dog."""
        own, power = self.own_log_odds(vectors), self.constants.kinds_power
        pooled = np.log(np.exp(power * own) @ hierarchy.above) / power
        pooled += self.constants.parent_bonus * (np.diff(hierarchy.below.indptr) > 1)
        return np.asarray(pooled + self.has_subject(vectors), np.float32)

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
        probabilities = expit(self.own_log_odds(vectors) + self.has_subject(vectors))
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
        assert vocabulary.foils is not None
        self._constants = vocabulary.profile.zero_shot
        self._centre, self._whitening, _ = _text_space(vocabulary)
        subjects = vocabulary.foils[len(vocabulary.profile.prompts.blanks) :]
        self._rivals = self._directions(
            np.concatenate([vocabulary.vectors[vocabulary.vectors.any(axis=1)], subjects])
        )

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

    def _directions(self, texts: Floats) -> Doubles:
        return unit((texts - self._centre) @ self._whitening)


@lru_cache(maxsize=1)
def _text_space(vocabulary: Vocabulary) -> tuple[Floats, Floats, float]:
    """The centre of the words and foils, the map that evens out their spread, and their usual length under it."""
    assert vocabulary.vectors is not None
    texts = vocabulary.vectors[vocabulary.vectors.any(axis=1)]
    if vocabulary.foils is not None:
        texts = np.concatenate([texts, vocabulary.foils[len(vocabulary.profile.prompts.blanks) :]])
    # Without foils a handful of words has no centre to speak of.
    centre = texts.sum(axis=0) / (len(texts) + (vocabulary.foils is None))
    spread = texts - centre
    variances, axes = np.linalg.eigh(spread.T @ spread / (len(texts) + _DAMPING_WORDS))
    whitening = (axes / np.sqrt(1 + variances / vocabulary.profile.zero_shot.shared_variance)) @ axes.T
    return centre, whitening, float(np.median(np.linalg.norm(spread @ whitening, axis=1)))
