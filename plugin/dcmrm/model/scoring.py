"""The probability of every word for a photo, one source of evidence after another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from dcmrm.arrays import Floats
from dcmrm.model.calibration import Calibration
from dcmrm.model.evidence import Photo
from dcmrm.model.exemplars import Exemplars, Readings
from dcmrm.model.hierarchy import Hierarchy, indicator
from dcmrm.model.relations import Relations, spread
from dcmrm.model.word_to_image import term_weights, text_relatedness, with_text
from dcmrm.model.zero_shot import ZeroShot


@dataclass(frozen=True, eq=False)
class Scorer:
    """Everything that bears on a photo's probabilities, save what people said of that very photo."""

    zero_shot: ZeroShot
    hierarchy: Hierarchy
    exemplars: Exemplars
    calibration: Calibration
    relations: Relations
    text_counts: Floats
    """How many photos have each word in their text."""
    photo_count: int
    text_weight: float
    """η2 of Eq. 9."""
    relation_weight: float

    def beta(self, photos: Sequence[Photo]) -> csr_array:
        """The weights (n, V) of the words in each photo's text."""
        beta = indicator([photo.text for photo in photos], len(self.text_counts))
        frequency = np.array([photo.text[row] for photo in photos for row in sorted(photo.text)], float)
        beta.data[:] = term_weights(frequency, self.text_counts[beta.indices], self.photo_count)
        return beta

    def steps(self, photos: Sequence[Photo], zero_shot_odds: Floats, readings: Readings) -> dict[str, Floats]:
        """The probabilities (n, V) as they stand after each source. The last are the model's."""
        taught = self.exemplars.rows
        by_vector = expit(zero_shot_odds)
        by_picture = by_vector.copy()
        by_picture[:, taught] = self.calibration.probabilities(zero_shot_odds[:, taught], readings)
        relatedness = text_relatedness(self.beta(photos), self.relations.correlation)
        by_text = with_text(by_picture, relatedness, self.text_weight)
        spared = np.ones_like(by_text)
        spared[:, taught] = readings.spared
        left = by_text * spared
        # A rejected word must not come back through its relations.
        related = left + spared * (spread(left, self.relations.transition, self.relation_weight) - left)
        return {
            "word vector": by_vector,
            "exemplars": by_picture,
            "text": by_text,
            "rejections": left,
            "related words": related,
            "kinds of it": self.hierarchy.lift(related),
        }

    def score(self, photos: Sequence[Photo]) -> dict[str, Floats]:
        """`steps` for a batch of photos."""
        return self.steps(
            photos, self.zero_shot.log_odds(photos, self.hierarchy), self.exemplars.read(photos)
        )
