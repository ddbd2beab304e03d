"""From a text's vector to the direction along which photos are ranked.

Most of a raw cosine is what all texts share. Taking that out makes the scores of different texts comparable,
which a cut-off needs. It uses fixed subjects, so that a search does not depend on the lexicon.
"""

from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.profile import Profile
from pictag.query.cut_off import SHORT


def prompt(text: str, words: int, profile: Profile) -> str:
    """What the encoder reads for a text of so many words."""
    return profile.prompts.of(text) if words <= SHORT else text


@dataclass(frozen=True, eq=False)
class Directions:
    """What the vectors of a profile's subjects have in common."""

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
