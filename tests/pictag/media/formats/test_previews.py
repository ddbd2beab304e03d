"""A file's own small picture stands in for its main image only while it shows the same."""

import pytest
from PIL import Image, ImageCms, ImageEnhance, ImageOps

from pictag.media.formats import heif
from pictag.media.formats.stored import as_stored, upright
from pictag.media.read import open_picture
from tests.support.pictures import (
    encoded,
    exif_block,
    quadrants,
    real_photo,
    save_heic,
    save_tiled_heic,
    with_preview,
)
from tests.support.reading import difference

# The side asked for, and the sizes at which the preview and the main image then come.
SIDE, PREVIEW, MAIN = 100, (160, 120), (256, 192)
EDITS = {
    "turned": lambda image: image.rotate(180),
    "mirrored": ImageOps.mirror,
    "cropped": lambda image: image.resize(image.size, box=(40, 30, 240, 180)),
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "grey": lambda image: image.convert("L").convert("RGB"),
}


@pytest.fixture(scope="module")
def photo():
    return real_photo("coffee").resize(MAIN)


def save_jpeg(path, main, preview, kind=0x010002, **options):
    large = encoded(main.resize((1024, 768)), "JPEG", **options)
    path.write_bytes(with_preview(large, encoded(preview, "JPEG"), kind))
    return path


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_preview_is_turned_as_the_main_image_is(tmp_path, photo, orientation):
    exif = exif_block(orientation=orientation).tobytes()
    jpeg = save_jpeg(tmp_path / "a.jpg", photo, photo.resize(PREVIEW), exif=exif)
    heic = save_tiled_heic(tmp_path / "a.heic", photo, photo.resize(PREVIEW), orientation=orientation)
    for path in (jpeg, heic):
        picture = open_picture(path, SIDE, quick=True)
        assert sorted(picture.size) == sorted(PREVIEW)
        assert difference(picture, upright(photo, orientation).resize(picture.size)) < 6


@pytest.mark.parametrize("edit", EDITS)
def test_a_jpeg_that_was_edited_under_its_preview_gives_its_main_image(tmp_path, photo, edit):
    path = save_jpeg(tmp_path / "a.jpg", EDITS[edit](photo), photo.resize(PREVIEW))
    assert open_picture(path, SIDE, quick=True) == open_picture(path, SIDE)


@pytest.mark.parametrize("edit", EDITS)
def test_a_heic_that_was_edited_under_its_thumbnail_gives_its_main_image(tmp_path, photo, edit):
    path = save_tiled_heic(tmp_path / "a.heic", EDITS[edit](photo), photo.resize(PREVIEW))
    assert open_picture(path, SIDE, quick=True).size == MAIN


@pytest.mark.parametrize("orientation", [1, 5, 6])
def test_a_heic_without_a_thumbnail_is_reduced_tile_by_tile(tmp_path, monkeypatch, orientation):
    exif = exif_block(orientation=orientation).tobytes()
    path = save_heic(tmp_path / "a.heic", real_photo("coffee").resize((300, 200)), tile_size=128, exif=exif)
    main, sizes, reduce = open_picture(path, 50), [], heif._main_image
    monkeypatch.setattr(heif, "_main_image", lambda data: sizes.append((own := reduce(data)).size) or own)
    assert difference(open_picture(path, 50, quick=True), main) < 3
    # Opened once for its metadata, and once for the tile to compare with.
    assert sizes[1:] == [(128, 128)]


def test_a_heic_without_tiles_gives_its_main_image_since_no_part_can_be_checked(tmp_path, photo):
    path = save_heic(tmp_path / "a.heic", photo, thumbnails=[PREVIEW[0]])
    assert open_picture(path, SIDE, quick=True).size == MAIN


@pytest.mark.parametrize(
    ("size", "kind", "options"),
    [
        ((120, 90), 0x010001, {}),
        ((180, 120), 0x010002, {}),
        (PREVIEW, 0, {}),
        (PREVIEW, 0x020002, {}),
        (PREVIEW, 0x010002, {"progressive": True}),
    ],
    ids=["too small", "of another shape", "a gain map", "the other eye's", "of a progressive JPEG"],
)
def test_other_pictures_in_a_jpeg_are_passed_over(tmp_path, photo, size, kind, options):
    path = save_jpeg(tmp_path / "a.jpg", photo, photo.resize(size), kind, **options)
    assert open_picture(path, SIDE, quick=True) == open_picture(path, SIDE)


def test_a_damaged_preview_or_index_costs_no_photo(tmp_path, photo):
    path = save_jpeg(tmp_path / "a.jpg", photo, photo.resize(PREVIEW))
    data, main = path.read_bytes(), open_picture(path, SIDE)
    start = data.rindex(b"\xff\xd8\xff")
    for end in (start, start + 100, len(data) - 1000):
        path.write_bytes(data[:end])
        assert open_picture(path, SIDE, quick=True) == main
    for at in (*range(10, 68), *range(start, start + 200)):
        path.write_bytes(data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :])
        assert min(open_picture(path, SIDE, quick=True).size) >= SIDE


def test_a_preview_takes_the_colour_profile_of_the_main_image(tmp_path, photo):
    # With red and blue exchanged.
    plain = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = plain.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    jpeg = save_jpeg(tmp_path / "a.jpg", photo, photo.resize(PREVIEW), icc_profile=profile)
    heic = save_tiled_heic(tmp_path / "a.heic", photo, photo.resize(PREVIEW), icc_profile=profile)
    for path in (jpeg, heic):
        exchanged = Image.merge("RGB", photo.resize(PREVIEW).split()[::-1])
        picture = open_picture(path, SIDE, quick=True)
        assert picture.size == PREVIEW
        assert difference(picture, exchanged) < 6


@pytest.mark.parametrize("orientation", range(1, 9))
def test_as_stored_undoes_every_orientation(orientation):
    assert as_stored(upright(quadrants(), orientation), orientation) == quadrants()
