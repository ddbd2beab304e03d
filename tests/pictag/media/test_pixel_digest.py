import re
import shutil

import pytest
from PIL import Image

from pictag.media import content
from pictag.media.read import read_photo
from pictag.media.walk import walk
from tests.support.pictures import drawing, encoded, exif_block, quadrants, save_heic, save_photo
from tests.support.reading import exiftool, read
from tests.support.system import needs_posix

ENDINGS = ["jpg", "png", "webp", "gif", "tif", "avif", "heic"]


def save(path, image):
    return save_heic(path, image) if path.suffix == ".heic" else save_photo(path, image)


@pytest.mark.parametrize("ending", ENDINGS)
def test_metadata_does_not_count(tmp_path, ending):
    path = save(tmp_path / f"a.{ending}", drawing())
    before = read(path)
    exiftool(
        "-XMP:Subject=dog", "-Orientation#=6", "-Comment=" + "long " * 99, "-AllDates=2020:01:02 3:4:5", path
    )
    assert read(path).digest != before.digest
    assert read(path).pixel_digest() == before.pixel_digest()
    assert re.fullmatch("[0-9a-f]{32}", before.pixel_digest())


@pytest.mark.parametrize("ending", [*ENDINGS, "bmp"])
def test_every_other_picture_has_another(tmp_path, ending):
    retouched = drawing()
    retouched.paste("black", (156, 116, 160, 120))
    images = [drawing(), retouched, *(Image.new("RGB", size, "red") for size in ((64, 128), (128, 64)))]
    images.append(Image.new("RGB", (64, 128), "blue"))
    assert len({read(save(tmp_path / f"a.{ending}", image)).pixel_digest() for image in images}) == len(
        images
    )


@pytest.mark.parametrize("ending", ["png", "webp", "avif", "heic"])
def test_transparency_counts(tmp_path, ending):
    images = [Image.new("RGBA", (64, 64), (0, 0, 0, alpha)) for alpha in (80, 160)]
    assert len({read(save(tmp_path / f"a.{ending}", image)).pixel_digest() for image in images}) == 2


@pytest.mark.parametrize("ending", ["jpg", "tif", "avif", "heic"])
def test_the_orientation_stands_beside_it(tmp_path, ending):
    digests = set()
    for orientation in range(1, 9):
        path = tmp_path / f"a.{ending}"
        if ending == "heic":
            save_heic(path, quadrants(), exif=exif_block(orientation=orientation).tobytes())
        else:
            save_photo(path, quadrants(), orientation=orientation)
        photo = read(path)
        assert (photo.orientation, photo.width < photo.height) == (orientation, orientation > 4)
        assert photo.picture(64).size == (photo.width, photo.height)
        digests.add(photo.pixel_digest())
    assert len(digests) == 1


@pytest.mark.parametrize("part", [1, 7, 10**6])
def test_a_jpegs_trailer_does_not_count(tmp_path, monkeypatch, part):
    path = save_photo(tmp_path / "a.jpg")
    before = read(path).pixel_digest()
    path.write_bytes(path.read_bytes() + encoded(quadrants()))
    monkeypatch.setattr(content, "_PART_BYTES", part)
    assert read(path).pixel_digest() == before


@needs_posix("programs")
def test_real_files_keep_theirs_through_an_edit(tmp_path, shared_data):
    for name in ("formats", "keywords"):
        shutil.copytree(shared_data / "camera" / name, tmp_path / name, copy_function=shutil.copyfile)
        (tmp_path / name).chmod(0o755)
    before = [read_photo(file) for file in walk([tmp_path])]
    exiftool("-m", "-r", "-XMP:Subject+=heron", "-Artist=Somebody", tmp_path)
    after = [read_photo(file) for file in walk([tmp_path])]
    assert not {photo.digest for photo in before} & {photo.digest for photo in after}
    assert [photo.pixel_digest() for photo in before] == [photo.pixel_digest() for photo in after]
