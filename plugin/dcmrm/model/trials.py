"""Measures the model and the baselines on photos whose keywords they were not told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dcmrm.arrays import Bools, Floats, Ints
from dcmrm.model import baselines
from dcmrm.model.evidence import Photo, Settings, Statistics, Vocabulary, batches, count_said, stack
from dcmrm.model.hierarchy import Hierarchy, indicator
from dcmrm.model.learning import BACKGROUND_SIZE, learn
from dcmrm.model.metrics import best_columns


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a system said, as (test photos, competing words)."""

    scores: Floats
    tagged: Bools
    """A fixed number of tags a photo."""
    deserved: Bools | None = None
    """The tags at the words' own thresholds. The baselines have none."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One split of a collection."""

    vocabulary: Vocabulary
    train: Sequence[Photo]
    test: Sequence[Photo]
    rows: Ints
    """The words that compete. The lexicon's others cannot be judged, since nobody typed them."""
    top: int = 5

    def keywords(self, photos: Sequence[Photo]) -> Bools:
        """(n, competing words). A beagle counts as a dog."""
        hierarchy = Hierarchy.of(self.vocabulary.words)
        sets = [hierarchy.with_ancestors(photo.keywords) for photo in photos]
        return np.asarray(indicator(sets, len(self.vocabulary.words))[:, self.rows].toarray() > 0)

    def run(
        self, statistics: Statistics, background: Sequence[Photo] = (), settings: Settings | None = None
    ) -> Outcome:
        """DCMRM, learnt as if the test photos were in the index without keywords. They keep their text."""
        hidden = [replace(photo, keywords=(), rejections=(), captioned=()) for photo in self.test]
        everything = {photo.id: photo for photo in (*background, *self.train, *hidden)}
        sample = [everything[id] for id in sorted(everything)[:BACKGROUND_SIZE]]
        statistics = replace(statistics, said=count_said(self.train))
        model = learn(self.vocabulary, self.train, sample, statistics, settings)

        size = len(self.vocabulary.words)
        competes = np.isin(np.arange(size), self.rows)
        scores, tagged, deserved = [], [], []
        for batch in batches(hidden, size):
            probabilities = model.probabilities(batch) * competes
            scores.append(probabilities[:, self.rows])
            tagged += [np.isin(self.rows, model.choose(photo, self.top)) for photo in probabilities]
            deserved += [np.isin(self.rows, model.choose(photo)) for photo in probabilities]
        return Outcome(np.concatenate(scores), np.array(tagged), np.array(deserved))

    def run_baseline(self, name: str, regions: int = 1) -> Outcome:
        """One of `baselines.BASELINES`. `regions` says into how many equal parts a vector falls."""
        labelled = [photo for photo in self.train if photo.keywords]
        train, test = (stack(photos).reshape(len(photos), regions, -1) for photos in (labelled, self.test))
        scores = baselines.annotate(name, train, self.keywords(labelled), test)
        return Outcome(scores, best_columns(scores, self.top))


def pooled(outcomes: Sequence[Outcome]) -> Outcome:
    """The folds of a cross-validation as one outcome."""
    deserved = [each.deserved for each in outcomes if each.deserved is not None]
    return Outcome(
        np.concatenate([each.scores for each in outcomes]),
        np.concatenate([each.tagged for each in outcomes]),
        np.concatenate(deserved) if deserved else None,
    )
