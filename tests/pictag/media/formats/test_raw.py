import pytest
from PIL import Image, ImageOps

from pictag.media.formats import raw
from pictag.media.read import UnreadablePhoto
from tests.support.pictures import DNG_SIZE, encoded, exif_block, quadrants, save_dng, xmp_packet
from tests.support.reading import difference, read


@pytest.mark.parametrize("name", ["a.dng", "a.jpg", "a.tif"])
def test_the_size_is_the_sensors_and_the_preview_serves_while_it_is_large_enough(tmp_path, name):
    photo = read(save_dng(tmp_path / name))
    assert (photo.width, photo.height) == DNG_SIZE
    assert (photo.metadata.camera, photo.metadata.keywords[0].word) == ("Acme One", "heron")
    assert photo.picture(64).getpixel((5, 5)) == (99, 99, 99)
    assert photo.picture(128).size == (192, 128)
    assert photo.picture(200).size == DNG_SIZE


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_developed_picture_is_upright(tmp_path, orientation):
    photo = read(save_dng(tmp_path / "a.dng", orientation))
    scene = quadrants(DNG_SIZE)
    scene.info["exif"] = exif_block(orientation=orientation).tobytes()
    upright = ImageOps.exif_transpose(scene)
    assert (photo.width, photo.height) == upright.size
    corners = [image.resize((2, 2), Image.Resampling.NEAREST) for image in (photo.picture(128), upright)]
    assert difference(*(corner.point(lambda level: 255 * (level > 160)) for corner in corners)) == 0


def test_the_pixel_digest_is_of_the_sensors_data(tmp_path):
    same = [{}, {"orientation": 6}, {"preview": 50}]
    digests = [
        read(save_dng(tmp_path / "a.dng", **options)).pixel_digest() for options in (*same, {"gain": 99})
    ]
    assert digests[0] == digests[1] == digests[2] != digests[3]


def test_a_cut_off_file(tmp_path):
    path = save_dng(tmp_path / "a.dng")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(UnreadablePhoto):
        read(path).picture(128)


def test_metadata_of_the_formats_that_are_no_tiff():
    def tiff(tags):
        exif = Image.Exif()
        exif.update(tags)
        return exif.tobytes()[6:]

    boxes = (
        b"CMT1" + tiff({272: "R5"}) + b"CMT2" + tiff({36867: "2020:01:02 03:04:05"}) + xmp_packet(rating=3)
    )
    cr3 = raw._head_blocks(b"\0\0\0\x18ftypcrx " + boxes)
    assert (cr3.exif.main.data[272], cr3.exif.photo.data[36867]) == (b"R5\0", b"2020:01:02 03:04:05\0")
    assert cr3.xmp == (xmp_packet(rating=3),)
    preview = encoded(quadrants(), exif=exif_block(camera="X-T2"))
    raf = raw._head_blocks(b"FUJIFILMCCD-RAW ".ljust(84) + (148).to_bytes(4).ljust(64) + preview)
    assert raf.exif.main.data[272] == b"X-T2\0"
