import hashlib
import io
import os

import pytest
from PIL import Image

from pictag.media import files
from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.photo import StoredFile, StoredPhoto
from pictag.web import originals, thumbnails
from pictag.web.originals import FileUnavailable
from pictag.web.thumbnails import THUMBNAIL, Thumbnails, preview
from tests.support.pictures import drawing, save_photo


def stored(path):
    photo = read_photo(PhotoFile(str(path), ""))
    return StoredPhoto(photo.digest, "", photo.width, photo.height, {}, (StoredFile(str(path), ""),))


def size_of(data):
    return Image.open(io.BytesIO(data)).size


@pytest.mark.parametrize(
    ("size", "small", "large"),
    [
        ((3000, 2000), (660, 440), (2560, 1707)),
        ((6000, 300), (1320, 66), (2560, 128)),
        ((20_000, 2), (1320, 1), (2560, 1)),
        ((30, 20), (30, 20), (30, 20)),
    ],
)
def test_pictures_fit_their_bounds_and_are_never_enlarged(tmp_path, size, small, large):
    photo = stored(save_photo(tmp_path / "a.jpg", drawing(size=size)))
    assert (size_of(Thumbnails(tmp_path).get(photo)), size_of(preview(photo))) == (small, large)


def test_every_sample_format_has_a_thumbnail_of_its_shape(shared_data, tmp_path):
    paths = sorted((shared_data / "camera" / "formats").iterdir())
    assert {".heic", ".dng"} & {path.suffix.lower() for path in paths}
    for photo in map(stored, paths):
        width, height = size_of(Thumbnails(tmp_path).get(photo))
        assert height <= THUMBNAIL[1]
        assert width / height == pytest.approx(photo.width / photo.height, rel=0.05), photo.files


def test_the_cache_spares_the_file_and_is_trimmed_oldest_first(tmp_path):
    cache = Thumbnails(tmp_path / "home")
    old, new = (stored(save_photo(tmp_path / f"{seed}.jpg", seed=seed)) for seed in range(2))
    cache.get(old)
    os.utime(next((tmp_path / "home").rglob("*.webp")), (0, 0))
    kept = cache.get(new)
    for path in tmp_path.glob("*.jpg"):
        path.unlink()
    cache.trim(len(kept))
    assert cache.get(new) == kept
    with pytest.raises(FileUnavailable, match="no such file"):
        cache.get(old)


def test_a_cache_that_cannot_be_written_costs_no_picture(tmp_path):
    (tmp_path / "thumbnails").write_text("in the way")
    assert size_of(Thumbnails(tmp_path).get(stored(save_photo(tmp_path / "a.jpg")))) == (160, 120)


def test_only_asking_for_the_original_downloads_a_photo_from_the_cloud(tmp_path, monkeypatch):
    photo = stored(path := save_photo(tmp_path / "a.jpg"))
    monkeypatch.setattr(files, "is_dataless", lambda status: True)
    with monkeypatch.context() as browsing:
        browsing.setattr(originals, "open_regular", pytest.fail)
        browsing.setattr(thumbnails, "open_picture", pytest.fail)
        for picture in (Thumbnails(tmp_path).get, preview):
            with pytest.raises(FileUnavailable, match="only in the cloud"):
                picture(photo)
    assert originals.original_path(photo) == str(path)


def test_an_undecodable_file_says_why(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(b"no picture")
    photo = StoredPhoto(hashlib.sha256(b"no picture").hexdigest(), "", 9, 9, {}, (StoredFile(str(path), ""),))
    with pytest.raises(FileUnavailable, match="not an image"):
        preview(photo)
