"""From a text's vector to the direction along which photos are ranked.

Most of a raw cosine is what all texts share. Taking that out makes the scores of different texts comparable,
which a cut-off needs. It uses fixed subjects, so that a search does not depend on the lexicon.
"""

from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.model.evidence import prompts
from dcmrm.model.foils import BLANKS, FOILS
from dcmrm.words import Word
from pictag.query.cut_off import SHORT

SUBJECTS = FOILS[len(BLANKS) :]
NONSENSE = tuple(
    f"a photo of {word}."
    for word in "xkcdqz flurbnix zzzz qwrtpsd blahblah aaaaaa mxyzptlk hjkl grobnak testword".split()  # noqa: SIM905
)
"""The encoder gives every unknown word much the same vector, and that fits some photo of any collection."""

# Chosen with the figures of `cut_off`. A direction along which the subjects vary this much is halved in variance.
_SHARED_VARIANCE = 0.0005
_SENTENCE_CENTRING = 0.5
# Of 52 made-up words 49 are more like `NONSENSE` than the first figure, and of 500 real ones one. No caption
# reaches the second.
_NONSENSE_WORD, _NONSENSE_WORDS = 0.38, 0.3


def prompt(text: str, words: int) -> str:
    """What the encoder reads for a text of so many words."""
    return prompts(Word(text))[0] if words <= SHORT else text


@dataclass(frozen=True, eq=False)
class Directions:
    """What the vectors of `SUBJECTS` have in common."""

    centre: Floats
    axes: Floats
    """(k, d), along which the subjects vary."""
    damping: Floats

    @classmethod
    def fit(cls, subjects: Floats) -> "Directions":
        centre = subjects.mean(axis=0)
        _, values, axes = np.linalg.svd(subjects - centre, full_matrices=False)
        return cls(centre, axes, 1 - 1 / np.sqrt(1 + values**2 / len(subjects) / _SHARED_VARIANCE))

    def of(self, vector: Floats, words: int) -> Floats:
        """For the vector of a `prompt`. A photo's score is its product with the result."""
        if words > SHORT:
            return vector - _SENTENCE_CENTRING * self.centre
        own = vector - self.centre
        own = own - (self.damping * (self.axes @ own)) @ self.axes
        return np.asarray(own / np.linalg.norm(own), np.float32)

    def is_nonsense(self, vector: Floats, words: int, nonsense: Floats) -> bool:
        """Whether a text's vector is much like those (n, d) of `NONSENSE`."""
        own, other = vector - self.centre, nonsense.mean(axis=0) - self.centre
        likeness = own @ other / np.linalg.norm(own) / np.linalg.norm(other)
        return bool(likeness > (_NONSENSE_WORD if words == 1 else _NONSENSE_WORDS))
