import hashlib
import os
import struct
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictag.media import content
from pictag.media.files import PhotoFile
from pictag.media.formats import png
from pictag.media.read import NotAPhoto, UnreadablePhoto, open_picture, read_photo
from tests.support.pictures import drawing, encoded, quadrants, save_photo
from tests.support.reading import read

KINDS = ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "AVIF", "BMP"]


def reason(path):
    with pytest.raises(UnreadablePhoto) as caught:
        read_photo(PhotoFile(str(path), "")).picture(15)
    assert not isinstance(caught.value, NotAPhoto)
    return str(caught.value)


@pytest.mark.parametrize("held", [10, 10**6])
def test_the_digest_is_the_files(tmp_path, monkeypatch, held):
    monkeypatch.setattr(content, "_HELD_BYTES", held)
    path = save_photo(tmp_path / "a.jpg")
    assert read(path).digest == hashlib.sha256(path.read_bytes()).hexdigest()


def test_the_file_is_read_once(tmp_path):
    path = save_photo(tmp_path / "a.jpg")
    photo = read(path)
    path.unlink()
    assert photo.picture(120).size == (160, 120)


def test_a_large_file_that_changes_after_its_digest_gives_no_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "_HELD_BYTES", 10)
    photo = read(save_photo(tmp_path / "a.jpg"))
    save_photo(tmp_path / "a.jpg", seed=1)
    with pytest.raises(UnreadablePhoto, match="changed"):
        photo.picture(120)


@pytest.mark.parametrize(
    ("kind", "options"), [*((kind, {}) for kind in KINDS), ("JPEG", {"progressive": True})]
)
@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_a_cut_off_file(tmp_path, kind, options, share):
    data = encoded(drawing(), kind, **options)
    (tmp_path / "a.jpg").write_bytes(data[: int(len(data) * share)])
    assert "cut off" in reason(tmp_path / "a.jpg")


def test_a_jpeg_whose_end_was_never_written(tmp_path):
    data = encoded(drawing())
    (tmp_path / "a.jpg").write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    assert "cut off" in reason(tmp_path / "a.jpg")


def test_files_that_are_no_image(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")
    os.mkfifo(tmp_path / "pipe.jpg")
    assert reason(tmp_path / "empty.jpg") == "the file is empty"
    assert reason(tmp_path / "page.jpg") == "not an image in a known format"
    assert "pipe" in reason(tmp_path / "pipe.jpg")
    assert reason(tmp_path / "gone.jpg") == "no such file or directory"


@pytest.mark.parametrize("text", ["", "BMW service notes for the year 2020"])
def test_a_document_is_passed_over(tmp_path, text):
    (tmp_path / "notes.txt").write_text(text)
    with pytest.raises(NotAPhoto):
        read(tmp_path / "notes.txt")


def test_no_read_permission(tmp_path, monkeypatch):
    save_photo(tmp_path / "a.jpg").chmod(0)
    tmp_path.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    user = os.geteuid()
    # Permissions do not hold for root.
    os.seteuid(user or 65534)
    try:
        assert reason("a.jpg") == "permission denied"
    finally:
        os.seteuid(user)


def huge(kind):
    data = bytearray(encoded(quadrants(), kind))
    if kind == "PNG":
        data[8:33] = png._chunk(b"IHDR", struct.pack(">IIBBBBB", 100_000, 100_000, 8, 2, 0, 0, 0))
    elif kind == "JPEG":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, 60_000, 60_000)
    else:
        offsets = {"GIF": (6, 8), "BMP": (18, 22), "TIFF": (18, 30)}[kind]
        for offset in offsets:
            struct.pack_into("<H", data, offset, 60_000)
    return data


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP", "TIFF"])
def test_past_the_pixel_limit_the_header_is_enough_to_refuse(tmp_path, kind):
    (tmp_path / "a.jpg").write_bytes(huge(kind))
    with pytest.raises(UnreadablePhoto, match="limit of 500 megapixels"):
        read(tmp_path / "a.jpg")


def test_past_the_byte_limit(tmp_path):
    os.truncate(save_photo(tmp_path / "a.jpg"), content.MAX_FILE_BYTES + 1)
    assert reason(tmp_path / "a.jpg") == "the file is over the limit of 4 GB"


@pytest.mark.parametrize("name", ["Cafe\u0301.jpg", os.fsdecode(b"caf\xe9.jpg")])
def test_names_in_any_encoding(tmp_path, name):
    path = save_photo(tmp_path / name)
    assert read(path).width == open_picture(path, 120).width == 160


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp"])
@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), min_size=1, max_size=6))
def test_any_damage_gives_a_picture_or_a_reason(tmp_path, ending, damage):
    fields = {"keywords": ["a|b"], "taken": "2020:01:02 03:04:05", "location": (1, 2), "orientation": 6}
    path = save_photo(tmp_path / f"a.{ending}", quadrants((8, 8)), **fields)
    data = bytearray(path.read_bytes())
    for where, value in damage:
        data[int(where * len(data))] = value
    path.write_bytes(data)
    try:
        outcome = read(path).picture(8).mode
    except UnreadablePhoto as error:
        outcome = "reason" if str(error) else None
    assert outcome in ("RGB", "reason")


def test_a_rescan_imports_no_decoder():
    script = (
        "import sys, pictag.media.walk, pictag.media.names, pictag.media.metadata;"
        "print(sorted({'PIL', 'cv2', 'lxml', 'numpy', 'rawpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
