import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.regions import Regions, pack_region


@given(st.integers(1, 900), st.integers(0, 13), st.sampled_from([0, 1e-3, 1, 1e3]), st.integers(0, 99))
def test_regions_come_back_within_a_quarter_of_their_distance_from_the_whole(dimensions, count, spread, seed):
    random = np.random.default_rng(seed)
    whole = random.normal(size=dimensions).astype(np.float32)
    vectors = (whole + spread * random.normal(size=(count, dimensions))).astype(np.float32)

    packed = b"".join(pack_region(vector, whole) for vector in vectors)
    unpacked = Regions(packed).vectors(whole)

    assert len(packed) == count * ((dimensions + 1) // 2 + 4)
    assert unpacked.shape == vectors.shape
    errors, distances = (np.linalg.norm(vectors - other, axis=1) for other in (unpacked, whole))
    assert (errors <= 0.23 * distances + 1e-5).all()
