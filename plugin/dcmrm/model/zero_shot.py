"""What the word vectors alone say of a photo: the relation of Eq. 7 for a word with no exemplars."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit, log_expit

from dcmrm.arrays import Bools, Doubles, Floats, Halves
from dcmrm.model.evidence import Vocabulary
from dcmrm.model.foils import BLANKS
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.word_to_image import unit

SEEN_WORDS = 5
NEVER = -20.0
"""The log-odds of a word that has no vector."""

# Chosen for SigLIP by logistic regression on Corel5k's training keywords and on captions of Flickr8k photos.
_SLOPE = 31.0
_OFFSET = -2.8
_RARITY = 0.5
_GENERALITY = 2.5
_PARENT_BONUS = 0.3
_KINDS_POWER = 2.0
# Blank frames fit `BLANKS` better than any subject by at least 0.05, and pages and textures by at most 0.02.
_BLANK_LEAD = -0.03
# On the scale of the log-odds, pets fit their names by 1 to 5, and subjects their own words by 5 to 9.
_POOR_FIT, _CLEAR_FIT = 2.5, 5.5
# A direction along which the words vary by this much is halved in variance. Damped for a small lexicon.
_SHARED_VARIANCE = 0.0005
_DAMPING_WORDS = 500


@dataclass(frozen=True, eq=False)
class Spelling:
    """The log-odds of each word, as a linear function of the photo."""

    directions: Halves
    """(V, d), of unit length, or zero for a word with no vector."""
    log_prior: Floats
    """P(v) of Eq. 4, as log-odds."""
    foils: Halves

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "Spelling":
        """Keeps what sets each word apart: the cosine of the raw vectors is mostly what all texts share."""
        if vocabulary.vectors is None or not vocabulary.vectors.any():
            size = len(vocabulary.words)
            return cls(
                np.zeros((size, 0), np.float16), np.full(size, NEVER, np.float32), np.zeros((0, 0), "e")
            )
        foils = vocabulary.vectors[:0] if vocabulary.foils is None else vocabulary.foils
        centre, whitening, usual_length = _text_space(vocabulary)
        known = np.asarray(vocabulary.vectors.any(axis=1))
        distinct = (vocabulary.vectors - centre) @ whitening * known[:, None]
        # A word near the centre is a general one, such as `dog` beside `basset hound`, and true more often.
        length = np.clip(np.linalg.norm(distinct, axis=1) / usual_length, 0.7, 1.4)
        # The longer the lexicon, the rarer each of its words.
        offset = _OFFSET - _RARITY * np.log(np.clip(known.sum(), 250, 5000))
        log_prior = np.where(known, offset - _GENERALITY * np.log(length), NEVER)
        return cls(unit(distinct).astype(np.float16), log_prior.astype(np.float32), foils.astype(np.float16))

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
        return (_SLOPE * unit(vectors) @ self._directions.T).astype(np.float32) + self.log_prior

    def log_odds(self, vectors: Floats, hierarchy: Hierarchy) -> Floats:
        """(n, V). A parent pools its kinds: a photo that is a little like ten breeds is much like a dog."""
        own = self.own_log_odds(vectors)
        pooled = np.log(np.exp(_KINDS_POWER * own) @ hierarchy.above) / _KINDS_POWER
        pooled += _PARENT_BONUS * (np.diff(hierarchy.below.indptr) > 1)
        return np.asarray(pooled + self.has_subject(vectors), np.float32)

    def has_subject(self, vectors: Floats) -> Floats:
        """The log-probability (n, 1) that a photo is more than a blank frame."""
        if not len(self.foils):
            return np.zeros((len(vectors), 1), np.float32)
        fits = unit(vectors) @ self.foils.T.astype(np.float64)
        lead = fits[:, len(BLANKS) :].max(axis=1) - fits[:, : len(BLANKS)].max(axis=1)
        return np.asarray(log_expit(np.maximum(200 * (lead[:, None] - _BLANK_LEAD), -10)), np.float32)

    def likeness(self, rows: list[int]) -> Doubles:
        """The cosines between these words: high for near-synonyms and for kinds of one thing."""
        return self._directions[rows] @ self._directions[rows].T


@lru_cache(maxsize=1)
def spelling_of(vocabulary: Vocabulary) -> Spelling:
    """`Spelling.of`, kept for the calls that come once a batch."""
    return Spelling.of(vocabulary)


def seen_words(vocabulary: Vocabulary, vectors: Floats) -> list[tuple[int, ...]]:
    """The few words that fit each photo (n, d) best, from its vector and the lexicon alone.

    Their counts stand in for keywords' in NGD. No tag feeds them, so tagging again cannot drift.
    """
    spelling = spelling_of(vocabulary)
    if not spelling.known.any() or not len(vectors):
        return [() for _ in vectors]
    probabilities = expit(spelling.own_log_odds(vectors) + spelling.has_subject(vectors))
    return [
        tuple(row for row in np.argsort(-photo, kind="stable")[:SEEN_WORDS].tolist() if photo[row] > 0.05)
        for photo in probabilities
    ]


def looks_like_name(photos: Floats, spelled: Floats, vocabulary: Vocabulary) -> bool:
    """Whether the photos (n, d) that carry a keyword fail to show the word (d,) that it spells.

    They fail if the word fits them badly, or fits in part while another fits far better: `cat` beside `Tiger`.
    In doubt it is a name, which is still learnt from its photos.
    """
    spelling = spelling_of(vocabulary)
    if not spelling.known.any() or not len(photos):
        return False
    centre, whitening, _ = _text_space(vocabulary)
    direction = unit((spelled - centre) @ whitening)
    assert vocabulary.vectors is not None
    subjects = spelling.foils[len(BLANKS) :].astype(np.float32)
    rivals = unit((np.concatenate([vocabulary.vectors[spelling.known], subjects]) - centre) @ whitening)
    mean = unit(photos).mean(axis=0)
    fit = _SLOPE * mean @ direction
    leads = _SLOPE * rivals @ mean - fit
    borrowed = (np.maximum(rivals @ direction, 0) * leads).max()
    return bool(fit < _POOR_FIT or (fit < _CLEAR_FIT and (leads.max() > 2 or borrowed > 0.7)))


@lru_cache(maxsize=1)
def _text_space(vocabulary: Vocabulary) -> tuple[Floats, Floats, float]:
    """The centre of the words and foils, the map that evens out their spread, and their usual length under it."""
    assert vocabulary.vectors is not None
    texts = vocabulary.vectors[vocabulary.vectors.any(axis=1)]
    if vocabulary.foils is not None:
        texts = np.concatenate([texts, vocabulary.foils[len(BLANKS) :]])
    # Without foils a handful of words has no centre to speak of.
    centre = texts.sum(axis=0) / (len(texts) + (vocabulary.foils is None))
    spread = texts - centre
    variances, axes = np.linalg.eigh(spread.T @ spread / (len(texts) + _DAMPING_WORDS))
    whitening = (axes / np.sqrt(1 + variances / _SHARED_VARIANCE)) @ axes.T
    return centre, whitening, float(np.median(np.linalg.norm(spread @ whitening, axis=1)))
