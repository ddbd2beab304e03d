import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from pictag.media.formats import pixels, plain, png
from pictag.media.formats.colour import from_coded_space
from pictag.media.read import open_picture
from tests.support.pictures import drawing, encoded, exif_block, quadrants, real_photo, save_photo
from tests.support.reading import difference, read


@pytest.fixture(scope="module")
def cat():
    return real_photo("chelsea").resize((203, 131))


@pytest.fixture
def small_bands(monkeypatch):
    """So that a small image goes the way of a panorama."""
    monkeypatch.setattr(pixels, "BAND_PIXELS", 7_000)
    monkeypatch.setattr(png, "BAND_PIXELS", 7_000)
    monkeypatch.setattr(png, "_READ_BYTES", 1_000)
    monkeypatch.setattr(plain, "_LARGE_WEBP", 7_000)
    monkeypatch.setattr("pictag.media.content._HELD_BYTES", 100)


@pytest.mark.parametrize("ending", ["jpg", "png", "webp", "tif", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(tmp_path, ending, orientation):
    stored = quadrants()
    path = save_photo(tmp_path / f"a.{ending}", stored, orientation=orientation)
    stored.info["exif"] = exif_block(orientation=orientation).tobytes()
    upright = ImageOps.exif_transpose(stored)
    photo = read(path)
    assert (photo.width, photo.height) == upright.size
    assert difference(photo.picture(64), upright) < 8


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "AVIF", "BMP"])
@pytest.mark.parametrize("name", ["a.heic", "a.NEF", "a.dat", "a"])
def test_content_decides_the_format(tmp_path, kind, name):
    (tmp_path / name).write_bytes(encoded(quadrants(), kind))
    assert difference(read(tmp_path / name).picture(64), quadrants()) < 8


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("side", [1, 37, 100, 224, 299, 300, 2000])
def test_the_shorter_edge_covers_the_side_and_is_never_enlarged(tmp_path, ending, side):
    picture = open_picture(save_photo(tmp_path / f"a.{ending}", quadrants((450, 300))), side)
    assert picture.mode == "RGB"
    assert min(side, 300) <= picture.height <= min(2 * side, 300)


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp"])
def test_metadata_does_not_change_the_picture(tmp_path, ending):
    plain_photo = read(save_photo(tmp_path / f"a.{ending}"))
    edited = read(save_photo(tmp_path / f"b.{ending}", keywords=["dog"], taken="2020:01:02 03:04:05"))
    assert plain_photo.digest != edited.digest
    assert plain_photo.picture(50).tobytes() == edited.picture(50).tobytes() == edited.picture(50).tobytes()


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk(tmp_path, kind):
    (tmp_path / "a").write_bytes(encoded(quadrants().convert("CMYK"), kind))
    assert difference(open_picture(tmp_path / "a", 64), quadrants()) < 4


@pytest.mark.parametrize(
    ("kind", "mode"), [(k, "RGBA") for k in ("PNG", "WEBP", "TIFF", "AVIF", "GIF")] + [("PNG", "LA")]
)
def test_what_is_transparent_is_white(tmp_path, kind, mode):
    image = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    image.paste((0, 0, 0, 255), (0, 0, 32, 64))
    (tmp_path / "a").write_bytes(encoded(image.convert(mode), kind))
    picture = open_picture(tmp_path / "a", 32)
    assert max(picture.getpixel((4, 16))) < 5
    assert min(picture.getpixel((28, 16))) > 250


@pytest.mark.parametrize(("dtype", "white"), [("<u2", 65535), (">u2", 65535), ("<u2", 4095), ("<f4", 1)])
def test_deep_grey_keeps_its_tones(tmp_path, cat, dtype, white):
    levels = (np.asarray(cat.convert("L")) * (white / 255)).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", levels, byteorder=dtype[0])
    assert difference(open_picture(tmp_path / "a.tif", 200), cat.convert("L").convert("RGB")) < 1


def swapped_profile():
    """sRGB with red and blue exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path, kind):
    red = Image.new("RGB", (32, 32), (200, 40, 40))
    for profile, expected in ((swapped_profile(), (40, 40, 200)), (b"x" * 200, (200, 40, 40))):
        (tmp_path / "a").write_bytes(encoded(red, kind, icc_profile=profile))
        picture = open_picture(tmp_path / "a", 32)
        assert picture.getpixel((9, 9)) == pytest.approx(expected, abs=4)
        assert picture.info == {}


def test_hdr_white_is_bright_and_grey_stays_grey():
    # By ITU-R BT.2408, paper white is at 58% of the PQ signal and an 18% grey card at 38%.
    signal = Image.fromarray(np.uint8([[[0] * 3, [97] * 3, [148] * 3, [255] * 3]]))
    black, grey, white, sun = np.asarray(from_coded_space(signal, 9, 16))[0, :, 1]
    assert black == 0
    assert 95 < grey < 125
    assert 215 < white < sun


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_a_progressive_jpeg_needs_no_detail_at_one_eighth(tmp_path, subsampling):
    data = encoded(real_photo("astronaut"), progressive=True, subsampling=subsampling)
    (tmp_path / "a.jpg").write_bytes(data)
    whole = Image.open(io.BytesIO(data))
    whole.draft(None, (64, 64))
    assert difference(open_picture(tmp_path / "a.jpg", 64), whole) == 0


def test_a_lossless_jpeg(tmp_path):
    # One Huffman code, for no difference from the pixel before, and so 64 by 64 pixels of mid-grey.
    frame, codes = "ffc3000b080040004001011100", "ffc400140001" + "00" * 16
    (tmp_path / "a.jpg").write_bytes(bytes.fromhex(f"ffd8{frame}{codes}ffda0008010100010000{'00' * 512}ffd9"))
    assert open_picture(tmp_path / "a.jpg", 8).getcolors() == [(64, (128, 128, 128))]


def test_a_jpeg_that_lacks_only_its_end_marker(tmp_path, cat):
    (tmp_path / "a.jpg").write_bytes(encoded(cat)[:-2])
    assert difference(open_picture(tmp_path / "a.jpg", 200), cat) < 4


def test_a_jpeg_with_padding_a_broken_profile_and_a_trailer(tmp_path, cat):
    data = encoded(cat)
    broken = b"\xff\xe2\x00\x0eICC_PROFILE\0" + b"\0" * 5000 + b"\xff\xff\xff\xe1\x00\x0aExif\0\0II"
    (tmp_path / "a.jpg").write_bytes(data[:2] + broken + data[2:] + encoded(drawing()))
    assert difference(read(tmp_path / "a.jpg").picture(200), cat) < 4


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "TIFF"])
def test_the_first_of_several_frames(tmp_path, kind):
    data = encoded(quadrants(), kind, save_all=True, append_images=[drawing(size=(96, 64))])
    (tmp_path / "a").write_bytes(data)
    assert difference(open_picture(tmp_path / "a", 64), quadrants()) < 8


@pytest.mark.usefixtures("small_bands")
class TestInBands:
    @pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "1"])
    def test_png(self, tmp_path, cat, mode):
        image = cat.convert(mode)
        (tmp_path / "a.png").write_bytes(encoded(image, "PNG"))
        assert difference(open_picture(tmp_path / "a.png", 131), image.convert("RGB")) == 0
        assert difference(open_picture(tmp_path / "a.png", 40), image.convert("RGB").reduce(3)) < 1

    @pytest.mark.parametrize("mode", ["RGB", "L"])
    def test_png_with_16_bits(self, tmp_path, cat, mode):
        high = np.asarray(cat.convert(mode), dtype=np.uint16)
        levels = high * 256 + np.random.default_rng(0).integers(256, size=high.shape, dtype=np.uint16)
        filters = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH]
        cv2.imwrite(str(tmp_path / "a.png"), levels[..., ::-1] if mode == "RGB" else levels, filters)
        assert difference(open_picture(tmp_path / "a.png", 131), cat.convert(mode).convert("RGB")) < 1

    def test_png_with_a_transparent_colour(self, tmp_path):
        (tmp_path / "a.png").write_bytes(encoded(quadrants((200, 100)), "PNG", transparency=(30, 30, 220)))
        assert open_picture(tmp_path / "a.png", 100).getpixel((10, 90)) == (255, 255, 255)

    @pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg"])
    @pytest.mark.parametrize("strip_size", [5_000, 10**6])
    def test_tiff_strips(self, tmp_path, cat, compression, strip_size):
        cat.save(tmp_path / "a.tif", compression=compression, strip_size=strip_size)
        assert difference(open_picture(tmp_path / "a.tif", 131), Image.open(tmp_path / "a.tif")) == 0

    @pytest.mark.parametrize(("mode", "compression"), [("1", "group4"), ("1", "raw"), ("P", "tiff_lzw")])
    def test_tiff_scans(self, tmp_path, cat, mode, compression):
        cat.convert(mode).save(tmp_path / "a.tif", compression=compression, strip_size=300)
        assert difference(open_picture(tmp_path / "a.tif", 131), cat.convert(mode).convert("RGB")) == 0

    @pytest.mark.parametrize(
        "layout", [{"tile": (32, 48)}, {"rowsperstrip": 7}, {"bigtiff": True}, {"byteorder": ">"}]
    )
    @pytest.mark.parametrize("coding", [{}, {"compression": "zlib", "predictor": True}])
    @pytest.mark.parametrize("planes", ["contig", "separate"])
    @pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
    def test_tiff_layouts(self, tmp_path, cat, layout, coding, planes, scale):
        levels = (np.asarray(cat) if planes == "contig" else np.moveaxis(np.asarray(cat), 2, 0)) * scale
        tifffile.imwrite(
            tmp_path / "a.tif", levels, photometric="rgb", planarconfig=planes, **layout, **coding
        )
        assert difference(open_picture(tmp_path / "a.tif", 131), cat) == 0

    @pytest.mark.parametrize("mode", ["RGB", "RGBA"])
    def test_webp(self, tmp_path, cat, mode):
        image = cat.convert(mode)
        image.putpixel((0, 0), (255, 255, 255, 9)[: len(mode)])
        image.save(tmp_path / "a.webp", lossless=True, method=0)
        assert difference(open_picture(tmp_path / "a.webp", 131), image.convert("RGB")) == 0


def test_an_interlaced_png(tmp_path):
    # Of two by one pixels, the first is in the first pass and the second in the sixth.
    head, rows = struct.pack(">IIBBBBB", 2, 1, 8, 2, 0, 0, 1), b"\0\xff\0\0" + b"\0\0\0\xff"
    chunks = png._chunk(b"IHDR", head) + png._chunk(b"IDAT", zlib.compress(rows))
    (tmp_path / "a.png").write_bytes(png.SIGNATURE + chunks)
    assert open_picture(tmp_path / "a.png", 1).tobytes() == b"\xff\0\0\0\0\xff"
