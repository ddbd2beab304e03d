import errno
import os
import shutil
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.errors import DcmrmError
from dcmrm.words import Keyword
from pictag.media.metadata import adopted_keywords
from pictag.media.sidecar_writer import SidecarWriter
from tests.support.pictures import save_photo, save_sidecar, xmp_list, xmp_packet
from tests.support.reading import exiftool, exiftool_tags, read, words
from tests.support.system import IS_ROOT, needs_links, needs_posix


@pytest.fixture
def photo(tmp_path):
    keywords = ["Places|France|Paris", "007"]
    return save_photo(tmp_path / "a.jpg", keywords=keywords, taken="2019:03:21 11:04:22", location=(1, 2))


def write_sidecar(photo, keywords, tags):
    return SidecarWriter(raw_sidecars=True).write(photo, keywords, tags)


def export(photo, tags, confirmed=(), rejected=()):
    keywords = [keyword for keyword in read(photo).metadata.keywords if keyword.word not in rejected]
    return write_sidecar(photo, [*keywords, *(Keyword(word, "user") for word in confirmed)], tags)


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
    second = export(photo, ["sky", "cloud"], confirmed=["dog"])
    assert "tower" not in text(second)
    assert "pictag|cloud" in text(second)
    assert "dog" in text(second)
    assert "dog" not in text(export(photo, ["sky", "cloud"]))


def test_a_confirmed_tag_becomes_a_keyword_and_a_rejected_one_goes(photo):
    export(photo, ["tower", "sky"])
    assert "pictag|tower" not in text(export(photo, ["tower", "sky"], confirmed=["tower"]))
    assert read(photo).metadata.exported == (Keyword("tower", "user"),)
    assert "tower" not in text(export(photo, ["sky"], rejected=["tower"]))


def test_the_owners_keyword_is_never_marked_as_a_tag_or_removed(photo):
    save_sidecar(photo, ["Dog"])
    write_sidecar(photo, [], ["dog", "sky"])
    written = write_sidecar(photo, [], [])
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
        (["a.CR2", "a.jpg", "a.jpg.xmp"], ["a.xmp", "a.jpg.xmp"]),
        (["a.CR2", "a.CR2.xmp"], ["a.CR2.xmp"]),
        (["a.jpg", "a.XMP"], ["a.XMP"]),
        (["a.jpg", "a.png", "a.xmp"], ["a.jpg.xmp", "a.png.xmp"]),
    ],
)
def test_which_sidecar_is_written(tmp_path, names, sidecars):
    for name in names:
        (tmp_path / name).write_bytes(xmp_packet())
    photos = [tmp_path / name for name in names[: len(sidecars)]]
    writer = SidecarWriter(raw_sidecars=True)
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
    with pytest.raises(DcmrmError, match=r"Cannot write a sidecar for .*gone.* drive is connected"):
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


@needs_posix("permissions")
def test_a_linked_sidecar_stays_a_link_with_its_permissions(photo, tmp_path):
    target = save_sidecar(tmp_path / "elsewhere.jpg")
    target.chmod(0o640)
    photo.with_suffix(".xmp").symlink_to(target)
    export(photo, ["sky"])
    assert (target.stat().st_mode & 0o777, "sky" in target.read_text("utf-8")) == (0o640, True)


@pytest.mark.parametrize("flat", [[], ["Paris"], ["Places", "France", "Paris"]])
@pytest.mark.parametrize("in_file", [False, True])
def test_no_level_above_a_keyword_is_added(tmp_path, flat, in_file):
    hierarchy = xmp_list("lr:hierarchicalSubject", ["Places|France|Paris"])
    photo = save_photo(tmp_path / "a.jpg")
    if in_file:
        levels = ["-Subject=Places", "-Subject=France", "-Subject=Paris"]
        exiftool(*levels, "-HierarchicalSubject=Places|France|Paris", photo)
    save_sidecar(photo, body=xmp_list("dc:subject", flat) + hierarchy)
    tags = exiftool_tags(export(photo, ["sky"]).path)
    assert tags["HierarchicalSubject"] == ["Places|France|Paris", "pictag|sky"]
    assert tags["TagsList"] == ["Places/France/Paris", "pictag/sky"]
    assert tags["Subject"] == [*(flat or ["Paris"]), "sky"]


@pytest.mark.parametrize("word", ["a|b", "a/b", "a,b,c", "a; b"])
def test_a_separator_in_a_word_makes_no_other_word(photo, word):
    written = export(photo, [f"x{word}"], confirmed=[word])
    assert words(photo) == {"Paris", "007"}
    assert read(photo).metadata.exported == (Keyword(word, "user"),)
    tags = exiftool_tags(written.path)
    assert [entry.count("|") for entry in tags["HierarchicalSubject"]] == [2, 0, 0, 1]
    assert [entry.count("/") for entry in tags["TagsList"]] == [2, 0, 0, 1]


def test_a_sidecar_of_the_first_release_gives_no_confirmation_back(photo):
    added = xmp_list("p:Added", ["Rex", "b"]).replace(">", ' xmlns:p="urn:pictag:xmp:1.0/">', 1)
    save_sidecar(
        photo, ["own", "Rex", "a|b"], body=xmp_list("digiKam:TagsList", ["own", "Rex", "a/b"]) + added
    )
    metadata = read(photo).metadata
    assert words(photo) == {"Paris", "007", "own"}
    stored = [Keyword("Rex", "sidecar"), Keyword("b", "sidecar", ("a",))]
    assert adopted_keywords(metadata, stored, [Keyword("Rex", "user"), Keyword("a|b", "user")]) == []
    tags = exiftool_tags(export(photo, [], confirmed=["a|b"]).path)
    assert tags["Subject"] == ["own", "Paris", "007", "a｜b"]
    assert tags["TagsList"] == ["own", "Places/France/Paris", "007", "a｜b"]


def test_a_confirmation_that_an_editor_copied_into_the_file_is_no_keyword_of_it(photo):
    exiftool("-tagsFromFile", export(photo, ["sky"], confirmed=["Rex"]).path, "-Subject", photo)
    assert words(photo) == {"Paris", "007"}


def test_the_keywords_of_a_lost_sidecar_live_on_in_the_exported_one(photo):
    write_sidecar(photo, [Keyword("Oma", "sidecar", ("People",))], [])
    assert Keyword("Oma", "sidecar", ("People",), "person") in read(photo).metadata.keywords
    assert "Oma" not in text(export(photo, ["sky"], rejected=["Oma"]))


def test_darktables_notes_stay_where_they_are(photo):
    notes = ["darktable", "format", "jpg"]
    body = xmp_list("dc:subject", notes) + xmp_list("lr:hierarchicalSubject", ["|".join(notes)])
    save_sidecar(photo, body=body)
    tags = exiftool_tags(export(photo, ["sky"]).path)
    assert tags["Subject"] == [*notes, "Paris", "007", "sky"]
    assert tags["HierarchicalSubject"][0] == "darktable|format|jpg"
    assert tags["TagsList"] == ["Places/France/Paris", "007", "pictag/sky"]


@needs_links
@pytest.mark.parametrize("bundle", ["Photos Library.photoslibrary/originals/A", "Old.aplibrary/Masters"])
def test_nothing_is_written_inside_another_programs_library(tmp_path, bundle):
    photo = save_photo(tmp_path / bundle / "a.jpg")
    (tmp_path / "link").symlink_to(photo.parent)
    for path in (photo, tmp_path / "link/a.jpg"):
        assert "library" in write_sidecar(path, [], ["sky"]).skipped
    assert os.listdir(photo.parent) == ["a.jpg"]


def test_a_raw_file_gets_its_first_sidecar_only_on_request(tmp_path):
    raw = tmp_path / "a.CR2"
    raw.touch()
    assert "Lightroom" in SidecarWriter().write(raw, [], ["sky"]).skipped
    assert os.listdir(tmp_path) == ["a.CR2"]
    (tmp_path / "a.xmp").write_bytes(xmp_packet(rating=3))
    assert SidecarWriter().write(raw, [], ["sky"]).changed


def mode(path):
    return os.stat(path).st_mode & 0o777


@needs_posix("permissions")
@pytest.mark.parametrize(
    ("of_photo", "before", "after"),
    [
        (0o600, None, 0o600),
        (0o440, None, 0o640),
        (0o777, None, 0o664),
        (0o600, 0o664, 0o600),
        (0o640, 0o666, 0o660),
        (0o644, 0o600, 0o600),
        (0o644, 0o666, 0o666),
    ],
)
def test_a_sidecar_is_no_more_readable_than_its_photo(photo, of_photo, before, after):
    photo.chmod(of_photo)
    if before:
        save_sidecar(photo).chmod(before)
    assert mode(export(photo, ["sky"]).path) == after


@needs_posix("permissions")
def test_an_unchanged_export_follows_a_photo_that_was_made_private(photo):
    export(photo, ["sky"])
    photo.chmod(0o600)
    assert mode(export(photo, ["sky"]).path) == 0o600


@pytest.mark.skipif(not IS_ROOT, reason="only root can give a file away")
def test_owner_and_group_are_the_photos_or_stay(photo):
    os.chown(photo, 1234, 2345)
    photo.chmod(0o640)
    path = export(photo, ["sky"]).path
    assert (os.stat(path).st_uid, os.stat(path).st_gid, mode(path)) == (1234, 2345, 0o640)
    os.chown(path, 3456, 4567)
    export(photo, ["cloud"])
    assert (os.stat(path).st_uid, os.stat(path).st_gid, mode(path)) == (3456, 4567, 0o600)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except (AttributeError, OSError):
        pytest.skip(f"this file system has no {name}")


def acl_with_reader(user):
    entries = [(1, 6, -1), (2, 4, user), (4, 4, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


@pytest.mark.parametrize(
    ("name", "value"),
    [("user.xdg.tags", b"red"), ("system.posix_acl_access", acl_with_reader(1234))],
    ids=range(2),
)
def test_extended_attributes_are_kept_and_the_time_is_new(photo, name, value):
    sidecar = save_sidecar(photo, ["dog"])
    photo.chmod(0o644)
    set_attribute(sidecar, name, value)
    os.utime(sidecar, (0, 0))
    assert export(photo, ["sky"]).changed
    assert os.getxattr(sidecar, name) == value
    assert sidecar.stat().st_mtime > 0


@needs_posix("permissions")
def test_a_folders_default_acl_admits_nobody_whom_the_photo_does_not(photo):
    photo.chmod(0o640)
    set_attribute(photo.parent, "system.posix_acl_default", acl_with_reader(1234))
    path = export(photo, ["sky"]).path
    assert ("system.posix_acl_access" in os.listxattr(path), mode(path)) == (False, 0o640)
    os.setxattr(path, "system.posix_acl_access", acl_with_reader(1234))
    assert mode(export(photo, ["cloud"]).path) == 0o600


WORDS = st.sampled_from(
    [
        "dog",
        "sky",
        "AC/DC",
        "DC",
        "東京",
        "a & b",
        "AC",
        "Places",
        "Paris",
        "darktable",
        "format",
        "jpg",
        "a,b",
        "sky, sun",
    ]
)
PATHS = st.lists(st.lists(WORDS, min_size=1, max_size=3, unique=True).map("|".join), max_size=3)
TYPED = st.lists(WORDS | st.text("ab|/,; ", max_size=5) | st.text(max_size=4), max_size=4)


@given(
    PATHS,
    st.none() | PATHS,
    st.lists(st.just("darktable|format|jpg"), max_size=1),
    st.lists(st.tuples(TYPED, TYPED), min_size=1, max_size=3),
)
def test_no_series_of_exports_changes_the_keywords(tmp_path_factory, in_file, beside, notes, rounds):
    photo = save_photo(tmp_path_factory.mktemp("export") / "a.jpg", keywords=in_file)
    if beside is not None:
        save_sidecar(photo, beside + notes)
    before = {(*keyword.ancestors, keyword.word) for keyword in read(photo).metadata.keywords}
    for tags, confirmed in rounds:
        export(photo, tags, confirmed)
        assert not export(photo, tags, confirmed).changed
        after = {(*keyword.ancestors, keyword.word) for keyword in read(photo).metadata.keywords}
        assert after >= {levels for levels in before if len(levels) > 1}
        assert {levels[-1] for levels in after} == {levels[-1] for levels in before}
