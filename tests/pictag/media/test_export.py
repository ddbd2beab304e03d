import errno
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.errors import DcmrmError
from dcmrm.words import Keyword
from pictag.media.export import SidecarWriter, write_sidecar
from tests.support.pictures import save_photo, save_sidecar, xmp_list, xmp_packet
from tests.support.reading import exiftool, exiftool_tags, read, words


@pytest.fixture
def photo(tmp_path):
    keywords = ["Places|France|Paris", "007"]
    return save_photo(tmp_path / "a.jpg", keywords=keywords, taken="2019:03:21 11:04:22", location=(1, 2))


def export(photo, tags, confirmed=(), rejected=()):
    keywords = [keyword for keyword in read(photo).metadata.keywords if keyword.word not in rejected]
    return write_sidecar(photo, [*keywords, *(Keyword(word, "user") for word in confirmed)], tags, rejected)


def text(written):
    with open(written.path, encoding="utf-8") as file:
        return file.read()


def test_the_next_read_is_as_before(photo):
    before, data = read(photo).metadata, photo.read_bytes()
    written = export(photo, ["tower", "sky"])
    after = read(photo).metadata
    assert (written.path, written.changed) == (f"{photo}.xmp", True)
    assert vars(after) == vars(before) | {"sources": {"file", "sidecar"}}
    assert photo.read_bytes() == data


def test_exiftool_reads_it(photo):
    written = export(photo, ["tower", "R&D <sign>"], confirmed=["собака"])
    tags = exiftool_tags(written.path)
    assert tags["Subject"] == ["Paris", "007", "собака", "tower", "R&D <sign>"]
    paths = ["Places|France|Paris", "007", "собака", "pictag|tower", "pictag|R&D <sign>"]
    assert tags["HierarchicalSubject"] == paths
    assert tags["TagsList"] == [path.replace("|", "/") for path in paths]
    assert exiftool("-validate", "-warning", "-s3", written.path).strip() == "OK"


def test_a_second_export_changes_nothing_or_replaces_the_tags(photo):
    first = export(photo, ["tower", "sky"], confirmed=["dog"])
    status = os.stat(first.path)
    assert not export(photo, ["tower", "sky"], confirmed=["dog"]).changed
    assert os.stat(first.path).st_ino == status.st_ino
    second = export(photo, ["sky", "cloud"])
    assert "tower" not in text(second)
    assert "pictag|cloud" in text(second)
    assert words(photo) == {"Paris", "007", "dog"}


def test_a_confirmed_tag_becomes_a_keyword_and_a_rejected_one_goes(photo):
    export(photo, ["tower", "sky"])
    assert "pictag|tower" not in text(export(photo, ["tower", "sky"], confirmed=["tower"]))
    assert words(photo) == {"Paris", "007", "tower"}
    assert "tower" not in text(export(photo, ["sky"], rejected=["tower"]))


def test_the_owners_keyword_is_never_marked_as_a_tag_or_removed(photo):
    save_sidecar(photo, ["Dog"])
    write_sidecar(photo, [], ["dog", "sky"])
    written = write_sidecar(photo, [], [], rejected=["Dog"])
    assert words(photo) == {"Paris", "007", "Dog"}
    assert "sky" not in text(written)


def test_edits_to_the_file_after_an_export_count(photo):
    export(photo, ["tower"], confirmed=["dog"])
    save_photo(photo, keywords=["007", "dog", "new"])
    assert words(photo) == {"007", "dog", "new"}
    assert "Paris" not in text(export(photo, ["tower"]))


def test_the_exported_keywords_outlive_a_stripped_file(photo):
    export(photo, ["tower"])
    save_photo(photo)
    assert words(photo) == {"Paris", "007"}


def test_edits_to_the_sidecar_after_an_export_count(photo):
    written = export(photo, ["tower", "sky"])
    gone = ["-Subject-=007", "-HierarchicalSubject-=007", "-TagsList-=007"]
    exiftool(*gone, "-Subject+=new", "-HierarchicalSubject+=Things|tower", written.path)
    assert words(photo) == {"Paris", "new", "tower"}
    export(photo, ["cloud"])
    assert words(photo) == {"Paris", "new", "tower"}


@pytest.mark.parametrize(
    "hierarchy", [("lr:hierarchicalSubject", "pictag|sky"), ("digiKam:TagsList", "pictag/sky")]
)
def test_tags_stay_tags_when_an_editor_writes_the_sidecar_anew(photo, hierarchy):
    body = xmp_list("dc:subject", ["Paris", "007", "pictag", "sky"]) + xmp_list(hierarchy[0], hierarchy[1:])
    save_sidecar(photo, body=body)
    assert words(photo) == {"Paris", "007"}
    assert "sky" not in text(export(photo, ["cloud"]))


@pytest.mark.parametrize(
    ("copied", "sidecar_stays"),
    [(["-xmp:all", "-IPTC:Keywords<Subject"], False), (["-xmp:all"], True), (["-Subject"], True)],
)
def test_tags_stay_tags_when_copied_into_the_file(photo, copied, sidecar_stays):
    written = export(photo, ["tower", "sky"])
    exiftool("-tagsFromFile", written.path, *copied, photo)
    assert "sky" in exiftool_tags(photo)["Subject"]
    if not sidecar_stays:
        os.unlink(written.path)
    assert words(photo) == {"Paris", "007"}


def test_all_else_in_real_sidecars_is_kept(tmp_path, shared_data):
    originals = sorted((shared_data / "camera").glob("*/*.xmp"))
    for number, original in enumerate(originals):
        photo = save_photo(tmp_path / f"{number}.jpg")
        shutil.copyfile(original, photo.with_suffix(".xmp"))
        before = read(photo).metadata
        export(photo, ["tower"])
        assert read(photo).metadata == before
        assert not export(photo, ["tower"]).changed
    listing = ("-XMP:all", "-G1", "-a", "-s", "-sep", "\n")
    for number, original in enumerate(originals):
        lines = set(exiftool(*listing, tmp_path / f"{number}.xmp").replace(".", "\n").splitlines())
        assert set(exiftool(*listing, original).replace(".", "\n").splitlines()) < lines


def test_a_single_keyword_as_an_attribute_and_a_comment_are_kept(photo):
    packet = xmp_packet(body="<!-- mine -->").replace(b"rdf:about", b'dc:subject="dog" rdf:about')
    photo.with_suffix(".xmp").write_bytes(b'<?xml version="1.0" encoding="UTF-8"?>\n' + packet)
    written = export(photo, ["sky"])
    assert text(written).startswith("<?xml")
    assert "<!-- mine -->" in text(written)
    assert words(photo) == {"Paris", "007", "dog"}


@pytest.mark.parametrize(
    ("names", "sidecars"),
    [
        (["a.CR2"], ["a.xmp"]),
        (["a.dng"], ["a.dng.xmp"]),
        (["a.CR2", "a.jpg"], ["a.xmp", "a.jpg.xmp"]),
        (["a.CR2", "a.jpg", "a.xmp"], ["a.xmp", "a.jpg.xmp"]),
        (["a.CR2", "a.jpg", "a.jpg.xmp"], ["a.CR2.xmp", "a.jpg.xmp"]),
        (["a.CR2", "a.CR2.xmp"], ["a.CR2.xmp"]),
        (["a.jpg", "a.XMP"], ["a.XMP"]),
        (["a.jpg", "a.png", "a.xmp"], ["a.jpg.xmp", "a.png.xmp"]),
    ],
)
def test_which_sidecar_is_written(tmp_path, names, sidecars):
    for name in names:
        (tmp_path / name).write_bytes(xmp_packet())
    photos = [tmp_path / name for name in names[: len(sidecars)]]
    writer = SidecarWriter()
    for write in (writer.write, write_sidecar):
        assert [os.path.basename(write(photo, [], ["sky"]).path) for photo in photos] == sidecars


def test_a_raws_tags_are_not_its_jpegs_keywords(tmp_path, photo):
    (tmp_path / "a.nef").touch()
    write_sidecar(tmp_path / "a.nef", [], ["sky"])
    assert words(photo) == {"Paris", "007"}


def test_nothing_to_say_makes_no_file(photo):
    assert not write_sidecar(photo, [], []).changed
    assert os.listdir(photo.parent) == ["a.jpg"]


@pytest.mark.parametrize("data", [b"", b"<html/>", xmp_packet(["dog"])[:-20]], ids=range(3))
def test_a_broken_sidecar_is_left_alone(photo, data):
    photo.with_suffix(".xmp").write_bytes(data)
    with pytest.raises(DcmrmError, match=r"a\.xmp is left as it is"):
        export(photo, ["sky"])
    assert photo.with_suffix(".xmp").read_bytes() == data


def test_a_missing_photo_gets_no_sidecar(tmp_path):
    with pytest.raises(DcmrmError, match="no such file"):
        write_sidecar(tmp_path / "gone.jpg", [], ["sky"])


def test_a_full_disk_leaves_the_sidecar_and_no_litter(photo, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    sidecar = save_sidecar(photo, ["dog"])
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(DcmrmError, match="no space left"):
        export(photo, ["sky"])
    assert sidecar.read_bytes() == xmp_packet(["dog"])
    assert len(os.listdir(photo.parent)) == 2


def test_an_edit_during_the_export_is_not_overwritten(photo, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: save_sidecar(photo, ["dog"]))
    with pytest.raises(DcmrmError, match="Another program"):
        export(photo, ["sky"])
    assert "dog" in words(photo)


def test_a_linked_sidecar_stays_a_link_with_its_permissions(photo, tmp_path):
    target = save_sidecar(tmp_path / "elsewhere.jpg")
    target.chmod(0o640)
    photo.with_suffix(".xmp").symlink_to(target)
    export(photo, ["sky"])
    assert (target.stat().st_mode & 0o777, "sky" in target.read_text()) == (0o640, True)


WORDS = st.sampled_from(["dog", "sky", "AC/DC", "東京", "a & b", "AC", "Places", "Paris"])
PATHS = st.lists(st.lists(WORDS, min_size=1, max_size=3, unique=True).map("|".join), max_size=3)


@given(
    PATHS,
    st.none() | PATHS,
    st.lists(st.lists(WORDS | st.text(max_size=4), max_size=4), min_size=1, max_size=3),
)
def test_no_series_of_exports_changes_the_keywords(tmp_path_factory, in_file, beside, rounds):
    photo = save_photo(tmp_path_factory.mktemp("export") / "a.jpg", keywords=in_file)
    if beside is not None:
        save_sidecar(photo, beside)
    before = {(*keyword.ancestors, keyword.word) for keyword in read(photo).metadata.keywords}
    for tags in rounds:
        export(photo, tags)
        assert not export(photo, tags).changed
        after = {(*keyword.ancestors, keyword.word) for keyword in read(photo).metadata.keywords}
        assert after >= {levels for levels in before if len(levels) > 1}
        assert {levels[-1] for levels in after} == {levels[-1] for levels in before}
