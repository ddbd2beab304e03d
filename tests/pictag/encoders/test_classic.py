import numpy as np
import pytest
from PIL import Image, ImageOps

from dcmrm.errors import UsageError
from pictag.encoders import classic as features
from pictag.encoders.classic import ClassicEncoder
from tests.support.pictures import real_photo

encode = ClassicEncoder().encode_picture


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (40, 60)])
def test_a_plain_frame_has_one_colour_and_no_texture(size):
    regions = encode(Image.new("RGB", size, "red")).reshape(5, 64)
    assert np.sort(regions[:, :44]) == pytest.approx(np.tile([0] * 43 + [1], (5, 1)))
    assert regions[:, 44:58] == pytest.approx(0, abs=1e-3)
    assert regions[:, 61:] == pytest.approx(0, abs=1e-4)


def test_the_correlogram_tells_stripes_from_halves():
    # Every distance is odd, so in one-pixel stripes only the neighbours above and below match.
    stripes = np.tile([0, 1], (40, 20)).astype(np.uint8)
    found = features.correlogram(stripes, features.same_colour_share(stripes))
    assert found[:3] == pytest.approx([0.5, 0.5, 0])
    halves = np.sort(stripes)
    assert features.correlogram(halves, features.same_colour_share(halves))[0] > 0.65


def test_all_44_colours_can_occur():
    levels = np.arange(0, 256, 5, dtype=np.uint8)
    cube = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(len(levels), -1, 3)
    assert np.unique(features.quantise(cube)).tolist() == list(range(44))


def test_a_smaller_or_mirrored_copy_is_nearer_than_another_photo():
    cat = real_photo("chelsea")
    other = np.abs(encode(cat) - encode(real_photo("coffee"))).sum()
    for copy in (cat.reduce(2), ImageOps.mirror(cat)):
        assert np.abs(encode(cat) - encode(copy)).sum() < other / 4


def test_it_reads_no_text():
    with pytest.raises(UsageError, match="--encoder siglip"):
        ClassicEncoder().encode_texts(["dog"])
