"""The files behind the photos: whether they are there, at full size, and as a download."""

import io
import os
import shutil
import zipfile
from contextlib import contextmanager

import httpx2
import pytest
from PIL import Image

from pictag.web import downloads, originals, thumbnails
from tests.support.gallery import serving
from tests.support.pictures import drawing, quadrants, save_dng, save_sidecar
from tests.support.videos import save_video

ODD_NAMES = {
    "con.jpg": "_con.jpg",
    "a\\..\\up: a?.jpg": "a_.._up_ a_.jpg",
    "caf\udce9.jpg": "caf_.jpg",
    f"{'é' * 125}.jpg": f"{'é' * 118}.jpg",
}


@pytest.fixture(scope="module")
def gallery(module_library):
    library = module_library
    library.add("turned.jpg", quadrants((3000, 2000)), orientation=6)
    save_video(library / "clip.mp4", [(drawing(1), 8)])
    library.add("a/IMG.jpg", seed=2)
    library.add("b/img.jpg", seed=99, taken="2020:05:01 12:00:00")
    taken = "<exif:DateTimeOriginal>2020-05-01T12:00:00</exif:DateTimeOriginal>"
    save_sidecar(save_dng(library / "b/img.dng"), body=taken)
    shutil.copy(library.add("twice.jpg", seed=3), library / "a/twice.jpg")
    for seed, name in enumerate(ODD_NAMES, 4):
        library.add(f"odd/{name}", seed=seed)
    library.index()
    with serving(library.collection) as client:
        client.library, client.known = library, client.ids()
        yield client


@contextmanager
def replaced(path, content):
    """None takes the file away."""
    original, status = path.read_bytes(), path.stat()
    path.unlink()
    if content is not None:
        path.write_bytes(content(original))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    try:
        yield
    finally:
        path.write_bytes(original)


def availability(gallery, name):
    address = f"photos/{gallery.known[name]}"
    photo = gallery.read(address)
    status = gallery.head(f"/api/{address}/original").status_code
    assert status == (404 if photo["unavailable"] else 200)
    return photo["unavailable"], [file["missing"] for file in photo["files"]]


def prepared(gallery, ids):
    response = gallery.post("/api/downloads", json={"ids": ids})
    assert response.status_code == 200, response.text
    return response.json()


def unzipped(gallery, download):
    with zipfile.ZipFile(io.BytesIO(gallery.get(download["url"]).content)) as archive:
        return {own.filename: archive.read(own) for own in archive.infolist()}


def test_an_unchanged_file_is_never_hashed_and_a_touched_one_once(gallery, monkeypatch):
    hashed, digest = [], originals.file_digest
    monkeypatch.setattr(originals, "file_digest", lambda path: hashed.append(path) or digest(path))
    path, address = gallery.library / "clip.mp4", f"/api/photos/{gallery.known['clip.mp4']}/original"
    prepared(gallery, [gallery.known["img.jpg"]])
    for expected in ([], [str(path)]):
        assert availability(gallery, "clip.mp4") == (None, [False])
        for start in (0, 100, 200):
            part = gallery.get(address, headers={"range": f"bytes={start}-{start + 99}"})
            assert (part.status_code, part.content) == (206, path.read_bytes()[start : start + 100])
        assert hashed == expected
        os.utime(path, (1, 1))
    head = gallery.head(address)
    assert (head.content, head.headers["content-length"]) == (b"", str(path.stat().st_size))


@pytest.mark.parametrize(("content", "why"), [(None, "no such file"), (lambda own: own[::-1], "has changed")])
def test_a_file_is_reported_as_it_is_now(gallery, content, why):
    address = f"/api/photos/{gallery.known['IMG.jpg']}"
    assert gallery.get(f"{address}/thumbnail").status_code == 200
    with replaced(gallery.library / "a/IMG.jpg", content):
        unavailable, missing = availability(gallery, "IMG.jpg")
        assert (why in unavailable, missing) == (True, [True])
        page = gallery.get(f"{address}/original", headers={"accept": "text/html"})
        assert (page.status_code, page.text[:15], why in page.text) == (404, "<!doctype html>", True)
        assert gallery.get(f"{address}/full").json()["error"] == "file_unavailable"
    assert availability(gallery, "IMG.jpg") == (None, [False])


@pytest.mark.parametrize(("name", "path"), [("twice.jpg", "a/twice.jpg"), ("img.jpg", "b/img.dng")])
def test_a_missing_copy_or_raw_file_leaves_the_photo_available(gallery, name, path):
    with replaced(gallery.library / path, None):
        files = gallery.read(f"photos/{gallery.known[name]}")["files"]
        assert availability(gallery, name)[0] is None
    assert len(files) == 2
    assert [f"{own['folder']['value']}/{own['name']}" for own in files if own["missing"]] == [
        str(gallery.library / path)
    ]


@pytest.mark.parametrize(("most", "size"), [(6_000_000, (2000, 3000)), (5_999_999, (1000, 1500))])
def test_the_full_picture_is_upright_and_halved_only_past_the_limit(gallery, monkeypatch, most, size):
    monkeypatch.setattr(thumbnails, "MAX_FULL_PIXELS", most)
    picture = Image.open(io.BytesIO(gallery.get(f"/api/photos/{gallery.known['turned.jpg']}/full").content))
    assert (picture.format, picture.size, dict(picture.getexif())) == ("JPEG", size, {})
    assert picture.getpixel((9, 9)) == pytest.approx(quadrants().getpixel((0, 63)), abs=8)


def test_a_photo_is_reviewed_just_if_the_search_says_so(gallery):
    gallery.correct(["twice.jpg"], "beach", "confirm")
    gallery.settle()
    photos = {name: gallery.read(f"photos/{id}") for name, id in gallery.known.items()}
    assert {name for name, own in photos.items() if own["reviewed"]} == {*gallery.ids("is:reviewed")}
    assert {own["reviewed"] for own in photos.values()} == {True, False}
    assert not any(own["faces"] for own in photos.values())


def test_a_download_holds_every_file_of_each_shot_under_a_safe_name_of_its_own(gallery):
    ids = [gallery.known[name] for name in ("IMG.jpg", "img.jpg", "twice.jpg", "IMG.jpg")]
    download = prepared(gallery, [*ids, *gallery.ids("folder:odd").values()])
    paths = {
        "IMG.jpg": "a/IMG.jpg",
        "img (2).jpg": "b/img.jpg",
        "img (2).dng": "b/img.dng",
        "twice.jpg": "twice.jpg",
    }
    paths |= {safe: f"odd/{name}" for name, safe in ODD_NAMES.items()}
    expected = {name: (gallery.library / path).read_bytes() for name, path in paths.items()}
    assert unzipped(gallery, download) == expected
    assert (download["photos"], download["missing"]) == (7, [])
    assert download["bytes"] == sum(map(len, expected.values()))


def test_a_download_names_what_it_lacks_also_if_that_goes_after_the_check(gallery):
    ids = [gallery.known[name] for name in ("IMG.jpg", "img.jpg", "clip.mp4")]
    with replaced(gallery.library / "a/IMG.jpg", None):
        download = prepared(gallery, [*ids, "0" * 64])
    assert (download["photos"], download["missing"]) == (2, ["IMG.jpg", "0" * 64])
    with replaced(gallery.library / "b/img.dng", lambda own: own[::-1]):
        files = unzipped(gallery, download)
    assert set(files) == {"img.jpg", "clip.mp4", "missing.txt"}
    assert files["missing.txt"].decode().splitlines()[1:] == ["IMG.jpg", "0" * 64, "img.dng"]


def test_a_large_download_is_zip64_and_is_sent_in_parts(gallery, monkeypatch):
    download = prepared(gallery, [gallery.known["turned.jpg"], gallery.known["clip.mp4"]])
    monkeypatch.setattr(downloads, "_PART_BYTES", 1000)
    with monkeypatch.context() as small:
        small.setattr(zipfile, "ZIP64_LIMIT", 5000)
        parts = list(
            downloads.zipped(gallery.server._gallery.downloads.get(download["url"].rpartition("/")[2]))
        )
    assert max(map(len, parts)) < 1200
    assert b"PK\x06\x06" in parts[-1]
    with zipfile.ZipFile(io.BytesIO(b"".join(parts))) as archive:
        assert archive.read("turned.jpg") == (gallery.library / "turned.jpg").read_bytes()


def test_a_download_is_bounded_guarded_and_short_lived(gallery, monkeypatch):
    assert gallery.post("/api/downloads", json={"ids": ["0" * 64] * 5001}).status_code == 400
    url = prepared(gallery, [gallery.known["clip.mp4"]])["url"]
    assert httpx2.get(gallery.server.url + url[1:], trust_env=False).status_code == 401
    monkeypatch.setattr(downloads, "LIFETIME_SECONDS", 0)
    assert "expired" in gallery.get(url).json()["detail"]
