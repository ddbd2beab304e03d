"""JPEG XL, and the TIFFs and JPEGs that Pillow does not decode."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from pictag.media.formats import pixels
from pictag.media.read import UnreadablePhoto, open_picture
from tests.pictag.media.formats.test_pictures import swapped_profile
from tests.support.pictures import encoded, exif_block, quadrants, real_photo, xmp_packet
from tests.support.reading import difference, exiftool, read, words


@pytest.fixture(scope="module")
def cat():
    return real_photo("chelsea").resize((101, 67))


@pytest.fixture(autouse=True)
def small_bands(monkeypatch):
    monkeypatch.setattr(pixels, "BAND_PIXELS", 2_000)


def deep(image, bits):
    levels = np.asarray(image) / 255 * (2**bits - 1)
    return levels.round().astype(np.min_scalar_type(2**bits - 1))


def box(kind, data):
    return (len(data) + 8).to_bytes(4) + kind + data


def save_jxl(path, levels, *extra, **options):
    code = imagecodecs.jpegxl_encode(
        np.asarray(levels), usecontainer=False, effort=1, numthreads=1, **options
    )
    if extra:
        head = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ")
        parts = box(b"jxlp", bytes(4) + code[:3]), *extra, box(b"jxlp", b"\x80\0\0\1" + code[3:])
        code = head + b"".join(parts)
    path.write_bytes(code)
    return path


@pytest.mark.parametrize("mode", ["RGB", "L", "RGBA", "LA"])
@pytest.mark.parametrize("bits", [8, 10, 16, None])
@pytest.mark.parametrize("coding", [{"lossless": True}, {"distance": 0.5}])
def test_jpeg_xl(tmp_path, cat, mode, bits, coding):
    image = cat.convert(mode)
    levels = np.asarray(image) / 255
    if bits != 8:
        # imagecodecs declares every deeper picture to be linear light.
        levels = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    levels = deep(levels * 255, bits) if bits else np.float32(levels)
    path = save_jxl(tmp_path / "a.jxl", levels, bitspersample=bits, **coding)
    assert difference(read(path).picture(67), image.convert("RGB")) < (1.5 if "lossless" in coding else 4)


@given(st.integers(1, 600), st.integers(1, 12), st.sampled_from([1, 8]))
def test_a_jpeg_xls_size(tmp_path, width, height, step):
    photo = read(save_jxl(tmp_path / "a.jxl", np.zeros((height * step, width, 3), np.uint8)))
    assert (photo.width, photo.height) == photo.picture(999).size == (width, height * step)


@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_jpeg_xls_metadata(tmp_path, cat, is_compressed):
    blocks = {
        b"Exif": b"\0\0\0\6" + exif_block(camera="R5", orientation=6).tobytes(),
        b"xml ": xmp_packet(["cat"]),
    }
    extra = [
        box(b"brob", kind + imagecodecs.brotli_encode(data)) if is_compressed else box(kind, data)
        for kind, data in blocks.items()
    ]
    path = save_jxl(tmp_path / "a.jxl", cat, *extra)
    assert (read(path).metadata.camera, words(path)) == ("R5", {"cat"})
    assert read(path).picture(67).size == cat.size
    assert read(path).pixel_digest() == read(save_jxl(tmp_path / "b.jxl", cat)).pixel_digest()


def test_a_jpeg_xl_that_exiftool_has_edited(tmp_path, cat):
    path = save_jxl(tmp_path / "a.jxl", cat)
    before = read(path).pixel_digest()
    exiftool("-m", "-XMP:Subject=cat", "-Model=R5", path)
    assert (words(path), read(path).metadata.camera, read(path).pixel_digest()) == ({"cat"}, "R5", before)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_xl_made_of_a_jpeg_keeps_its_turn_and_colours(tmp_path, orientation):
    jpeg = encoded(quadrants(), exif=exif_block(orientation=orientation), icc_profile=swapped_profile())
    (tmp_path / "a.jpg").write_bytes(jpeg)
    (tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode_jpeg(jpeg))
    photo, original = read(tmp_path / "a.jxl"), read(tmp_path / "a.jpg")
    assert (photo.width, photo.height, photo.orientation) == (original.width, original.height, orientation)
    assert difference(photo.picture(64), original.picture(64)) < 2


def test_an_animated_jpeg_xl_gives_its_first_frame(tmp_path, cat):
    path = save_jxl(tmp_path / "a.jxl", np.stack([cat, cat.rotate(180)]), lossless=True)
    assert difference(read(path).picture(67), cat) == 0


@pytest.mark.parametrize("extra", [(), (box(b"free", b""),)])
def test_a_cut_off_jpeg_xl(tmp_path, cat, extra):
    path = save_jxl(tmp_path / "a.jxl", cat, *extra)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(UnreadablePhoto, match="cut off"):
        read(path).picture(67)


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("bits", [6, 10, 12, 14])
@pytest.mark.parametrize(
    "layout", [{"rowsperstrip": 7}, {"byteorder": ">"}, {"bigtiff": True, "byteorder": ">"}]
)
def test_a_tiff_of_any_depth(tmp_path, cat, mode, bits, layout):
    levels = deep(cat.convert(mode), bits)
    tifffile.imwrite(tmp_path / "a.tif", np.zeros_like(levels), bitspersample=bits, **layout)
    # The highest bit comes first in either byte order, which tifffile's writer gets wrong. Rows are padded.
    rows = np.packbits((levels[..., None] >> np.arange(bits)[::-1] & 1).reshape(67, -1), axis=1)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[: -rows.size] + rows.tobytes())
    assert difference(read(tmp_path / "a.tif").picture(67), cat.convert(mode).convert("RGB")) < 1.1


@pytest.mark.parametrize(
    ("dtype", "white"), [("f2", 1), ("f4", 1), ("f4", 255), ("f8", 1), ("u4", 2**32 - 1), ("i2", 32767)]
)
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_a_tiff_of_any_type(tmp_path, cat, dtype, white, planes):
    levels = (np.asarray(cat) / 255 * white).astype(dtype)
    levels = levels if planes == "contig" else np.moveaxis(levels, 2, 0)
    tifffile.imwrite(tmp_path / "a.tif", levels, photometric="rgb", planarconfig=planes, compression="zlib")
    assert difference(open_picture(tmp_path / "a.tif", 67), cat) < 1


@pytest.mark.parametrize("compression", ["zstd", "lzma", "webp", "jpegxl", "jpeg2000", "png", "lerc"])
def test_a_tiff_of_any_compression(tmp_path, cat, compression):
    tifffile.imwrite(tmp_path / "a.tif", np.asarray(cat), compression=compression, tile=(32, 48))
    assert difference(open_picture(tmp_path / "a.tif", 67), cat) < 3


def test_tiffs_of_other_colour_models(tmp_path, cat):
    grey, lab = cat.convert("L"), cat.convert("LAB")
    ramp = np.tile(np.arange(65536, dtype=np.uint16), (3, 1))
    lab_levels = np.frombuffer(lab.tobytes(), np.uint8).reshape(67, 101, 3).astype(np.uint16) << 8
    for image, levels, options in (
        (grey, ~deep(grey, 16), {"photometric": "miniswhite"}),
        (grey, deep(grey.convert("LA"), 16), {"photometric": "minisblack", "extrasamples": [2]}),
        (grey, deep(grey, 16), {"photometric": "palette", "colormap": ramp}),
        (cat, deep(cat, 12), {"compression": "jpeg", "bitspersample": 12, "compressionargs": {"level": 99}}),
        (cat, lab_levels, {"photometric": "cielab"}),
    ):
        tifffile.imwrite(tmp_path / "a.tif", levels, **options)
        assert difference(open_picture(tmp_path / "a.tif", 67), image.convert("RGB")) < 3, options


@pytest.mark.parametrize(
    ("tag", "value", "said"), [(259, 34661, "compression 34661"), (262, 4711, "colour model")]
)
def test_a_tiff_that_no_decoder_knows_is_named(tmp_path, cat, tag, value, said):
    file = io.BytesIO()
    tifffile.imwrite(file, np.asarray(cat), byteorder="<")
    data = bytearray(file.getvalue())
    struct.pack_into("<H", data, data.index(struct.pack("<HHL", tag, 3, 1)) + 8, value)
    (tmp_path / "a.tif").write_bytes(data)
    with pytest.raises(UnreadablePhoto, match=said):
        open_picture(tmp_path / "a.tif", 67)


@pytest.mark.parametrize(
    ("mode", "bits", "lossless"), [("RGB", 12, False), ("L", 12, False), ("L", 16, True)]
)
def test_a_jpeg_of_more_than_eight_bits(tmp_path, cat, mode, bits, lossless):
    image = cat.convert(mode)
    data = imagecodecs.jpeg8_encode(deep(image, bits), 99, bitspersample=bits, lossless=lossless)
    (tmp_path / "a.jpg").write_bytes(data)
    assert difference(read(tmp_path / "a.jpg").picture(67), image.convert("RGB")) < 3
    (tmp_path / "a.jpg").write_bytes(data[: len(data) // 2])
    with pytest.raises(UnreadablePhoto, match="cut off"):
        open_picture(tmp_path / "a.jpg", 67)
