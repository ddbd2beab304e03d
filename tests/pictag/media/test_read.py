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
from pictag.media.walk import walk
from tests.support.pictures import drawing, encoded, exif_block, quadrants, save_heic, save_photo
from tests.support.reading import read
from tests.support.system import needs_any_name, needs_posix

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


@needs_posix("named pipes")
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


@pytest.mark.parametrize(
    ("kind", "name", "said"),
    [
        ("JPEG2000", "a.jp2", "a JPEG 2000 file"),
        ("JPEG2000", "a.jpg", "a JPEG 2000 file"),
        ("PPM", "a", "a Netpbm file"),
        ("TGA", "a.TGA", "a Targa file"),
        ("PCX", "a.pcx", "a PCX file"),
        ("QOI", "a.qoi", "a QOI file"),
        ("SGI", "a.rgb", "an SGI image"),
        ("DDS", "a.dds", "a DDS texture"),
        (b"8BPS\0\1" + bytes(20), "a.psd", "a Photoshop document"),
        (b"gimp xcf v011\0", "a.xcf", "a GIMP document"),
        (b"v/1\1\2\0\0\0", "a.exr", "an OpenEXR file"),
        (b"FOVb" + bytes(20), "a.x3f", "a Sigma RAW file"),
        (b"<svg/>", "a.svg", "a vector drawing"),
        (b"\0\0\0\x10ftypvvic\0\0\0\0", "a.heif", "another codec"),
        (b"\xff\xd8\xff\xf7\0\x0b\x08\0\1\0\1\1\1\x11\0\xff\xda\0\2", "a.jls", "a JPEG-LS file"),
        (b"IIRO\x08\0\0\0" + bytes(99_999), "a.orf", "a camera that LibRaw does not know"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_picture_without_a_decoder_is_named_for_what_it_is(tmp_path, kind, name, said):
    (tmp_path / name).write_bytes(kind if isinstance(kind, bytes) else encoded(quadrants(), kind))
    assert len(list(walk([tmp_path]))) == 1
    assert said in reason(tmp_path / name)
    assert "damaged" not in reason(tmp_path / name)


def test_a_feature_that_a_decoder_lacks_is_not_called_damage(tmp_path):
    bitmap = bytearray(encoded(quadrants(), "BMP"))
    # The code of a bitmap that holds a PNG.
    bitmap[30] = 5
    (tmp_path / "a.bmp").write_bytes(bitmap)
    heif = save_heic(tmp_path / "a.heic", quadrants())
    heif.write_bytes(heif.read_bytes().replace(b"hvc1", b"jpeg"))
    for path in (tmp_path / "a.bmp", heif):
        assert "does not read" in reason(path)


@needs_posix("permissions")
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


@pytest.mark.parametrize("name", ["Cafe\u0301.jpg", pytest.param("caf\udce9.jpg", marks=needs_any_name)])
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


SETTINGS_SCRIPT = """
import csv, io, pathlib, sys, warnings
import numpy
from PIL import Image

# Far below the photos, so that a reader which leans on Pillow's limit fails.
Image.MAX_IMAGE_PIXELS = 2_000_000
Image.init()
warnings.simplefilter("error")

def settings():
    return Image.MAX_IMAGE_PIXELS, list(warnings.filters), csv.field_size_limit(), set(Image.OPEN)

before = settings()
from pictag.corpora.tables import read_csv
from pictag.media import read, walk
from pictag.media.formats import plain

plain._LARGE_WEBP = 2_000_000
for file in walk.walk([pathlib.Path(sys.argv[1])]):
    print(read.read_photo(file).picture(100).width >= 100)
(item,) = read_csv(io.BytesIO(b"text\\n" + b"word " * 50_000), "a.csv", None)
print(sum(len(paragraph.text) for paragraph in item.paragraphs) > 200_000, settings() == before)
"""


def test_large_photos_and_long_cells_are_read_without_a_change_to_the_process(tmp_path):
    large = quadrants((2100, 2000))
    for ending in ("jpg", "png", "bmp", "gif"):
        large.save(tmp_path / f"a.{ending}")
    large.save(tmp_path / "a.webp", method=0)
    large.save(tmp_path / "a.tif", compression="tiff_lzw", strip_size=10**9)
    save_heic(tmp_path / "a.heic", quadrants((200, 100)))
    cut_exif = exif_block(camera="A camera with a long name").tobytes()[:-9]
    quadrants((200, 100)).save(tmp_path / "odd.jpg", exif=cut_exif)
    done = subprocess.run([sys.executable, "-c", SETTINGS_SCRIPT, tmp_path], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["True"] * 10, "")


def test_a_rescan_imports_no_decoder():
    script = (
        "import sys, pictag.media.walk, pictag.media.names, pictag.media.metadata;"
        "print(sorted({'PIL', 'cv2', 'lxml', 'numpy', 'rawpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
