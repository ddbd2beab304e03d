import os
from types import SimpleNamespace

import pytest

from pictag.media.exclusion import is_excluded, managed_library
from pictag.media.files import Failure, PhotoFile, Placeholder, is_gone
from pictag.media.names import name_words
from pictag.media.read import UnreadablePhoto, read_photo
from pictag.media.sidecar_writer import SidecarWriter
from pictag.media.walk import walk
from tests.support.pictures import save_photo
from tests.support.system import needs_links, needs_posix


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x")


def found(root, *arguments, kind=PhotoFile):
    items = [item for item in walk([root], *arguments) if isinstance(item, kind)]
    return [os.path.relpath(item.path, root).replace(os.path.sep, "/") for item in items]


def only(root):
    (file,) = walk([root])
    return file


def test_litter_is_skipped_without_a_failure(tmp_path):
    make(tmp_path, "a.JPG", "._a.JPG", "@eaDir/a.jpg/thumb.jpg", ".thumbnails/a.png", "$RECYCLE.BIN/b.jpg")
    make(
        tmp_path, "a.JPG_original", "Thumbs.db", "a.mp3", "Cat Previews.lrdata/a.jpg", "scans_original/b.tif"
    )
    make(tmp_path, "P.photoslibrary/originals/c.heic", "P.photoslibrary/resources/c.jpg")
    assert found(tmp_path) == ["a.JPG", "P.photoslibrary/originals/c.heic", "scans_original/b.tif"]
    assert found(tmp_path, kind=Failure) == []


ACCOUNT = "0123456789abcdef" * 2


@pytest.mark.parametrize(
    ("library", "original", "previews", "program"),
    [
        ("P.PhotosLibrary", "originals/0", ["resources/derivatives", "private"], "Apple Photos"),
        ("I.photolibrary", "Masters/2014", ["Previews/2014", "Thumbnails", "iPod Photo Cache"], "iPhoto"),
        ("iPhoto Library", "Originals/2008", ["Data/2008", "Modified/2008"], "iPhoto"),
        ("iPhoto Library", "2004/05/06", ["2004/05/06/Thumbs"], "iPhoto"),
        ("A.aplibrary", "Masters/Previews", ["Previews/2012", "Thumbnails", "Database/Faces"], "Aperture"),
        ("A.migratedaplibrary", "Masters", ["Previews"], "Aperture"),
        ("A.aplibrary/T.approject", "1.apimportgroup/a", ["1.apimportgroup/a/Previews"], "Aperture"),
        ("C.cocatalog", "Originals/2020", ["Cache/Previews", "Adjustments"], "Capture One"),
        ("L.lrlibrary", f"{ACCOUNT}/originals/2020", [f"{ACCOUNT}/proxies"], "Lightroom"),
        ("Lightroom CC", f"{ACCOUNT}/originals", [f"{ACCOUNT}/previews"], "Lightroom"),
        ("M.imovielibrary", "Trip/Original Media", ["Trip/Render Files"], "iMovie or Final Cut Pro"),
        ("Lightroom", "Mobile Downloads.lrdata/1", ["Cat Smart Previews.lrdata/A"], None),
        ("Shoot", "Capture", ["Capture/CaptureOne/Cache/Proxies", "CaptureOne/Settings166"], None),
        ("CaptureOne", "Previews/Thumbnails/Cache", [], None),
        ("Lightroom CC", "Trip/Day 1", [], None),
        ("server", "library/anna", ["appdata_oc1/preview/1", "cache/thumbnails/a/b", "@__thumb"], None),
    ],
)
def test_a_library_gives_its_originals_and_no_previews(tmp_path, library, original, previews, program):
    make(tmp_path / library, *(f"{folder}/a.jpg" for folder in (original, *previews)))
    assert found(tmp_path) == [f"{library}/{original}/a.jpg"]
    assert all(is_excluded(str(tmp_path / library / folder / "a.jpg"), [tmp_path]) for folder in previews)
    assert managed_library(tmp_path / library / original / "a.jpg") == program


@needs_links
def test_a_library_behind_a_link_and_a_catalog_without_an_ending(tmp_path):
    make(
        tmp_path, "P.photoslibrary/originals/a.jpg", "C/C.cocatalogdb", "C/Originals/1/a.jpg", "C/Cache/a.cop"
    )
    (tmp_path / "link").symlink_to("P.photoslibrary/originals")
    assert managed_library(tmp_path / "link/a.jpg") == "Apple Photos"
    assert managed_library(tmp_path / "C/Originals/1/a.jpg") == "Capture One"
    assert managed_library(tmp_path / "Originals/a.jpg") is None
    assert found(tmp_path / "C") == ["Originals/1/a.jpg"]


def test_a_hidden_folder_is_walked_when_it_is_named(tmp_path):
    make(tmp_path, ".private/a.jpg")
    assert found(tmp_path / ".private") == ["a.jpg"]


def test_roots_that_overlap_give_each_file_once(tmp_path):
    make(tmp_path, "a/b/c.jpg")
    assert len(list(walk([tmp_path / "a/b", tmp_path, tmp_path / "a/b/c.jpg", tmp_path]))) == 1


@needs_posix("named pipes")
def test_links_loops_and_pipes(tmp_path):
    make(tmp_path, "library/real/a.jpg", "elsewhere/b.jpg")
    root = tmp_path / "library"
    for name, target in {
        "alias": "real",
        "out": "../elsewhere",
        "real/up": "..",
        "self.jpg": "self.jpg",
    }.items():
        (root / name).symlink_to(target)
    (root / "gone.jpg").symlink_to("nowhere.jpg")
    os.mkfifo(root / "pipe.jpg")
    assert found(root) == ["real/a.jpg", "out/b.jpg"]
    reasons = {os.path.basename(item.path): item.reason for item in walk([root]) if isinstance(item, Failure)}
    assert reasons.keys() == {"up", "self.jpg", "gone.jpg", "pipe.jpg"}
    assert "loop" in reasons["up"]
    assert "loop" in reasons["self.jpg"]
    assert "pipe" in reasons["pipe.jpg"]


@pytest.fixture(
    params=["stub", "st_flags=0x40000000", "st_file_attributes=0x400020", "st_file_attributes=0x1000"]
)
def evict(request, monkeypatch):
    """Leaves a placeholder as iCloud or OneDrive would. Linux has no such flags, so the status is faked."""
    evicted, real_stat, real_open, real_scandir = set(), os.stat, os.open, os.scandir

    def stat(path, **options):
        assert os.path.dirname(str(path)) not in evicted
        status = real_stat(path, **options)
        if str(path) not in evicted:
            return status
        name, value = request.param.split("=")
        fields = {field: getattr(status, field) for field in dir(status) if field.startswith("st_")}
        return SimpleNamespace(**fields | {name: int(value, 16)})

    def guarded(function):
        def call(path, *arguments, **options):
            assert str(path) not in evicted
            return function(path, *arguments, **options)

        return call

    def evict(path):
        if request.param == "stub":
            path.rename(path.with_name(f".{path.name}.icloud"))
        else:
            evicted.add(str(path))

    monkeypatch.setattr(os, "stat", stat)
    monkeypatch.setattr(os, "open", guarded(real_open))
    monkeypatch.setattr(os, "scandir", guarded(real_scandir))
    return evict


@pytest.mark.parametrize("name", ["a.jpg", "a.jpg.xmp", "a.xmp"])
def test_an_export_leaves_placeholders_alone(tmp_path, evict, name):
    make(tmp_path, *{"a.jpg", name})
    evict(tmp_path / name)
    before = sorted(os.listdir(tmp_path))
    assert "only in the cloud" in SidecarWriter().write(tmp_path / "a.jpg", [], ["sky"]).skipped
    assert sorted(os.listdir(tmp_path)) == before


def test_placeholders_are_named_and_neither_opened_nor_gone(tmp_path, evict):
    make(tmp_path, "a.jpg", "b.jpg", "b.xmp", "c.jpg", "c.jpg.json", "d.jpg", "trip/e.jpg", "f.mp3", "g.txt")
    for name in ("a.jpg", "b.xmp", "c.jpg.json", "trip", "f.mp3", "g.txt"):
        evict(tmp_path / name)
    assert found(tmp_path) == ["d.jpg"]
    assert sorted(found(tmp_path, kind=Placeholder)) == ["a.jpg", "b.jpg", "c.jpg", "trip"]
    assert sorted(found(tmp_path, ["a.*", "trip"], kind=Failure)) == ["b.jpg", "c.jpg"]
    assert "its sidecar b.xmp is only in the cloud" in only(tmp_path / "b.jpg").reason
    assert isinstance(only(tmp_path / "a.jpg"), Placeholder)
    assert [is_gone(str(tmp_path / name)) for name in ("a.jpg", "trip/e.jpg", "z.jpg")] == [
        False,
        False,
        True,
    ]


def test_what_becomes_a_placeholder_after_the_walk_is_not_opened(tmp_path, evict):
    path = save_photo(tmp_path / "page_files/a.jpg")
    make(tmp_path, "page.html")
    file = only(tmp_path)
    evict(tmp_path / "page.html")
    assert "only in the cloud" in read_photo(file).warnings[0]
    evict(path)
    with pytest.raises(UnreadablePhoto, match="only in the cloud"):
        read_photo(file)


def test_the_drawings_of_a_saved_page_are_passed_over(tmp_path):
    make(tmp_path, "web/Cat.html", "web/Cat_files/logo.svg", "plan.svg")
    assert found(tmp_path) == ["plan.svg"]


def test_a_missing_root_is_a_failure(tmp_path):
    with pytest.raises(FileNotFoundError) as missing:
        os.stat(tmp_path / "gone")
    assert only(tmp_path / "gone") == Failure(str(tmp_path / "gone"), missing.value.strerror.lower())


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("*.png", ["a.jpg", "old/c.jpg", "trip/old/d.jpg"]),
        ("OLD", ["a.jpg", "b.PNG"]),
        ("/old", ["a.jpg", "b.PNG", "trip/old/d.jpg"]),
        ("{root}/trip", ["a.jpg", "b.PNG", "old/c.jpg"]),
    ],
)
def test_exclusion(tmp_path, pattern, left):
    names = ["a.jpg", "b.PNG", "old/c.jpg", "trip/old/d.jpg"]
    make(tmp_path, *names)
    patterns = [pattern.format(root=tmp_path)]
    assert found(tmp_path, patterns) == left
    assert [name for name in names if not is_excluded(str(tmp_path / name), [tmp_path], patterns)] == left


@pytest.mark.parametrize("pattern", ["trip\\old", ".\\trip\\", "{root}\\trip\\old"])
def test_on_windows_a_backslash_in_a_pattern_separates_folders(tmp_path, monkeypatch, pattern):
    make(tmp_path, "old/a.jpg", "trip/old/b.jpg")
    monkeypatch.setattr(os, "sep", "\\")
    assert found(tmp_path, [pattern.format(root=tmp_path)]) == ["old/a.jpg"]


def test_the_stamp_follows_the_photo_and_its_sidecars_only(tmp_path):
    make(tmp_path, "a.jpg")
    stamps = [only(tmp_path).stamp]
    make(tmp_path, "other.xmp", "a.mp3")
    assert only(tmp_path).stamp == stamps[0]
    for name in ("a.xmp", "a.jpg.xmp", "a.jpg.json"):
        make(tmp_path, name)
        stamps.append(only(tmp_path).stamp)
    (tmp_path / "a.xmp").write_text("longer")
    assert len({*stamps, only(tmp_path).stamp}) == 5


@needs_posix("change times")
def test_the_stamp_notices_an_edit_that_keeps_size_and_time(tmp_path):
    make(tmp_path, "a.jpg")
    path, stamp = tmp_path / "a.jpg", only(tmp_path).stamp
    before = path.stat()
    # The file system's clock ticks every few milliseconds.
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text("y")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert only(tmp_path).stamp != stamp


def test_the_stamp_survives_the_library_going_and_coming_back(tmp_path):
    make(tmp_path, "drive/a.jpg", "drive/a.xmp")
    before = only(tmp_path / "drive")
    (tmp_path / "drive").rename(tmp_path / "away").rename(tmp_path / "drive")
    assert only(tmp_path / "drive") == before


LONG = "Screenshot_20230102-030405_Some_Long_Application"


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.JPG", "a.jpg.supplemental-metadata.json"),
        ("PXL_20231006_063000139.MP.jpg", "PXL_20231006_063000139.MP.jpg.supplemental-met.json"),
        (f"{LONG[:41]}.jpg", f"{LONG[:41]}.jpg..json"),
        (f"{LONG[:43]}.jpg", f"{LONG[:43]}.jp.json"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(2).jpg", "a.jpg.supplemental-metadata(2).json"),
        ("a(2).jpg", "a.jpg.suppl(2).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-edited(1).jpg", "a.jpg(1).json"),
        ("Cafe\u0301.jpg", "Café.jpg.json"),
    ],
)
def test_takeout_names(tmp_path, photo, sidecar):
    make(tmp_path, photo, sidecar)
    assert only(tmp_path).takeout_sidecar == str(tmp_path / sidecar)


@pytest.mark.parametrize(
    ("photo", "other"), [("a(1).jpg", "a.jpg.json"), ("a.jpg", "a.jpg(1).json"), ("a.jpg", "a.png.json")]
)
def test_another_photos_takeout_sidecar(tmp_path, photo, other):
    make(tmp_path, photo, other)
    assert only(tmp_path).takeout_sidecar is None


def test_xmp_names(tmp_path):
    make(tmp_path, "a.b.CR2", "a.b.XMP", "a.b.cr2.xmp", "a.xmp", "a.b.jpg.xmp")
    assert [os.path.basename(path) for path in only(tmp_path).xmp_sidecars] == ["a.b.cr2.xmp", "a.b.XMP"]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/home/someone/Pictures/Cafe\u0301.jpg", "Café"),
        ("/photos/2019 Rome/DCIM/IMG_0001.JPG", "Rome"),
        ("/photos/Summer/100CANON/BBQParty2019-edited.jpg", "BBQ Party Summer"),
        ("/photos/3f2a9c1e-0b7d-4c55-9a10-5d1e2f3a4b5c.heic", ""),
        ("/photos/東京/собака.jpg", "собака 東京"),
        ("/photos/old \udce9 barn.jpg", "old barn"),
    ],
)
def test_name_words(path, words):
    assert name_words(path) == words
