"""The statistics of photos held in memory, for trials in which the index's own would give answers away."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from dcmrm.model.evidence import Counts, Photo, Statistics, Vocabulary
from dcmrm.model.teaching import batches, stack
from dcmrm.model.zero_shot import seen_words


def count(documents: Iterable[Collection[int]]) -> Counts:
    """G, f(x) and f(x, y) over sets of words."""
    sets = [sorted(set(words)) for words in documents]
    pairs = Counter(pair for words in sets for pair in itertools.combinations(words, 2))
    return Counts(len(sets), Counter(itertools.chain(*sets)), pairs)


def count_said(photos: Sequence[Photo]) -> Counts:
    """The keywords and caption words, over the photos that have any."""
    return count(filter(None, ((*photo.keywords, *photo.captioned) for photo in photos)))


def statistics_of(vocabulary: Vocabulary, photos: Sequence[Photo]) -> Statistics:
    """What an index of these photos would count, without an outside corpus."""
    return Statistics(
        said=count_said(photos),
        seen=count(words for batch in batches(photos) for words in seen_words(vocabulary, stack(batch))),
        text=Counts(len(photos), Counter(row for photo in photos for row in photo.text)),
    )
