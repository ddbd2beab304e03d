"""Real files of cameras, phones and editors, against exiftool's reading of them."""

import json
import os
import shutil
from datetime import UTC, datetime

import pytest
from PIL import Image

from pictag.media.read import NotAPhoto, UnreadablePhoto, open_picture, read_photo
from pictag.media.walk import walk
from tests.support.pictures import save_photo
from tests.support.reading import difference, read


@pytest.fixture(scope="module")
def camera(shared_data):
    return shared_data / "camera"


@pytest.fixture(scope="module")
def expected(camera):
    return json.loads((camera / "expected.json").read_text("utf-8"))


def as_iso(date):
    return date and date[:10].replace(":", "-") + "T" + date[11:19]


def test_size_date_place_and_keywords_of_every_sample(camera, expected):
    files = [file for file in walk([camera]) if not file.path.endswith(".txt")]
    assert len(files) == 56
    for file in files:
        own = expected[os.path.relpath(file.path, camera)]
        sidecar = expected[os.path.relpath(file.xmp_sidecars[0], camera)] if file.xmp_sidecars else {}
        taken = as_iso(own.get("date_taken"))
        if file.takeout_sidecar and not taken:
            seconds = expected[os.path.relpath(file.takeout_sidecar, camera)]["taken_unix"]
            taken = datetime.fromtimestamp(seconds, UTC).isoformat()[:19]
        photo = read_photo(file)
        metadata = photo.metadata
        assert [photo.width, photo.height] == own["size"], file.path
        assert (metadata.taken and metadata.taken[:19]) == taken, file.path
        place = sidecar.get("gps") or own.get("gps")
        assert metadata.location == (place and pytest.approx(place, abs=1e-7)), file.path
        keywords = sidecar.get("keywords") or own.get("keywords") or []
        assert {keyword.word for keyword in metadata.keywords} == set(keywords), file.path
        assert photo.warnings == (), file.path
        if "10bit" not in file.path:
            picture = photo.picture(224)
            assert picture.width / picture.height == pytest.approx(photo.width / photo.height, rel=0.01)


def test_sidecars_of_other_programs(tmp_path, camera, expected):
    photo = save_photo(tmp_path / "a.jpg")
    for sidecar in (camera / "sidecars_without_photo").iterdir():
        shutil.copyfile(sidecar, tmp_path / "a.xmp")
        metadata, known = read(photo).metadata, expected[f"sidecars_without_photo/{sidecar.name}"]
        assert {keyword.word for keyword in metadata.keywords} == set(known.get("keywords") or [])
        assert metadata.taken[:10] == as_iso(known["date_taken"])[:10]
        if sidecar.name == "date.heic.xmp":
            # Apple writes the hemisphere apart, where exiftool's plain reading misses it.
            assert metadata.location == pytest.approx((47.675403, -122.317392))
        else:
            assert metadata.location == (known.get("gps") and pytest.approx(known["gps"]))


def test_all_eight_orientations_show_one_view(camera):
    first, *others = (open_picture(camera / f"orientation/Landscape_{n}.jpg", 100) for n in range(1, 9))
    assert max(difference(first, other) for other in others) < 3


@pytest.mark.parametrize("name", ["IMG_2682.heic", "iphone_15_pro.heic"])
def test_a_heic_thumbnail_shows_the_main_image(camera, name):
    photo = read(camera / "formats" / name)
    thumbnail, main = photo.picture(224, quick=True), photo.picture(300, quick=True)
    assert min(thumbnail.size) == 240
    assert min(main.size) >= 300
    # The older phone frames its thumbnail about 1% tighter.
    assert difference(*(image.resize((12, 12), Image.Resampling.LANCZOS) for image in (thumbnail, main))) < 3


def test_a_heic_thumbnail_is_passed_over_when_only_the_main_image_was_turned(tmp_path, camera):
    data = bytearray((camera / "formats/iphone_15_pro.heic").read_bytes())
    # The thumbnail's entry in the table of properties loses its turn.
    item = data[data.index(b"thmb") + 4 :][:2]
    position = data.index(b"ipma") + 12
    while data[position : position + 2] != item:
        position += 3 + data[position + 2]
    turn = list(boxes(data[data.index(b"ipco") + 4 : data.index(b"ipma") - 4])).index(b"irot") + 1
    data[data.index(0x80 | turn, position + 3)] = 0
    (tmp_path / "a.heic").write_bytes(data)
    assert open_picture(tmp_path / "a.heic", 224, quick=True).size == (378, 504)


def boxes(data):
    while data:
        yield bytes(data[4:8])
        data = data[int.from_bytes(data[:4]) :]


@pytest.mark.parametrize(
    "name", ["formats/IMG_2682.heic", "sidecars/iphone_7.heic", "sidecars/canon_eos_6d.dng"]
)
def test_a_cut_off_file_whose_preview_or_first_tiles_are_whole(tmp_path, camera, name):
    (tmp_path / "a.heic").write_bytes((camera / name).read_bytes()[:400_000])
    with pytest.raises(UnreadablePhoto, match="cut off"):
        read(tmp_path / "a.heic").picture(224)


def test_pages_saved_by_a_browser(shared_data):
    photos = {}
    for file in walk([shared_data / "web"]):
        try:
            photos[os.path.basename(file.path)] = read_photo(file).metadata
        except NotAPhoto:
            continue
    assert not [name for name in photos if "logo" in name or "icon" in name or name == "wikipedia.png"]
    assert {"Gustav_chocolate.jpg", "220px-Kot_z_myszą.jpg", "220px-Tomb_of_Nakht_(7).jpg"} <= set(photos)
    assert "papillae" in photos["Cat_tongue_macro.jpg"].caption
    assert {"Cat - Wikipedia", "https://en.wikipedia.org/wiki/Cat"} <= set(
        photos["Siam_lilacpoint.jpg"].context
    )
    assert "delicately flavored" in " ".join(photos["287px-ChewyGingerCookies.jpg"].context)
    assert all(metadata.context for metadata in photos.values())
