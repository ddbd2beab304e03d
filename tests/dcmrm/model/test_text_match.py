import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.arrays import unit
from dcmrm.model.text_match import TextMatch
from dcmrm.model.text_space import TextSpace
from dcmrm.profile import SIGLIP2
from dcmrm.regions import Regions, pack_region

RANDOM = np.random.default_rng(0)


def vectors(count, random=RANDOM):
    return unit(random.normal(size=(count, 32))).astype(np.float32)


SPACE = TextSpace.of(lambda texts: vectors(len(texts)), SIGLIP2)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.booleans()), max_size=40), st.integers(1, 10), st.integers(0, 2)
)
def test_a_photos_log_odds_do_not_depend_on_the_others(shapes, length, words):
    random = np.random.default_rng(len(shapes))
    match, wholes = (
        TextMatch.of(vectors(1, random)[0], length, SPACE, vectors(words, random)),
        vectors(len(shapes), random),
    )
    regions = [
        Regions(b"".join(pack_region(own, whole) for own in vectors(count, random)), are_frames and count > 0)
        for whole, (count, are_frames) in zip(wholes, shapes, strict=True)
    ]
    alone = [match.log_odds(whole[None], [own])[0] for whole, own in zip(wholes, regions, strict=True)]
    assert np.allclose(match.log_odds(wholes, regions), alone, atol=1e-3)


def test_a_phrase_loses_by_its_weakest_word_alone():
    text, first, second = SPACE.probe("common_words")[:3]
    photos = unit(np.vstack([SPACE.directions(first), SPACE.directions(first) + SPACE.directions(second)]))
    one, both = (
        TextMatch.of(text, 2, SPACE, np.array(words)).log_odds(photos, [Regions()] * 2)
        for words in (
            [first],
            [first, -second],
        )
    )
    assert (both < one).all()
    assert (
        TextMatch.of(text, 2, SPACE, np.array([first, second])).log_odds(photos, [Regions()] * 2)[1] == one[1]
    )
