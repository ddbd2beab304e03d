import hashlib
import os
import struct

import pytest
from PIL import PngImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational

from dcmrm.words import Keyword
from pictag.media.formats import png
from tests.support.pictures import (
    drawing,
    encoded,
    exif_block,
    save_photo,
    save_sidecar,
    save_takeout,
    xmp_list,
    xmp_packet,
)
from tests.support.reading import exiftool, read, words
from tests.support.system import needs_posix

TYPED = ["2019", "007", "Müller", "собака", "東京", "AC/DC", "Smith, John", "R&D <new>"]


def jpeg(path, *segments, **options):
    data = encoded(drawing(), **options)
    extra = b"".join(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body in segments)
    path.write_bytes(data[:2] + extra + data[2:])
    return path


def iptc_records(*fields):
    return b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value for number, value in fields)


def iptc(*fields):
    records = iptc_records(*fields)
    before = b"8BIM\x03\xe9\x02ab\0" + (3).to_bytes(4) + b"xyz\0"
    return 0xED, b"Photoshop 3.0\0" + before + b"8BIM\x04\x04\0\0" + len(records).to_bytes(4) + records


@pytest.mark.parametrize("ending", ["jpg", "png", "webp", "tif", "avif"])
def test_everything_in_every_format(tmp_path, ending):
    path = save_photo(
        tmp_path / f"a.{ending}",
        keywords=[*TYPED, "Places|France|Paris"],
        title="Title",
        caption="Caption",
        rating=4,
        taken="2019:03:21 11:04:22",
        location=(-33.5, -70.25),
        camera="X100",
    )
    metadata = read(path).metadata
    paris = Keyword("Paris", "file", ("Places", "France"), "place")
    assert metadata.keywords == (*(Keyword(word, "file") for word in TYPED), paris)
    assert (metadata.title, metadata.caption, metadata.rating, metadata.camera) == (
        "Title",
        "Caption",
        4,
        "X100",
    )
    assert (metadata.taken, metadata.location) == ("2019-03-21T11:04:22", (-33.5, -70.25))
    assert metadata.sources == {"file"}


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp", "gif", "avif"])
def test_what_exiftool_writes(tmp_path, ending):
    path = save_photo(tmp_path / f"a.{ending}")
    tags = ["-XMP:Subject=東京", "-IPTC:Keywords=Müller", "-XPKeywords=собака;007"]
    exiftool(*tags, "-XMP:DateCreated=2001:02:03 04:05:06+07:00", path)
    expected = {"gif": {"東京"}, "webp": {"東京", "собака", "007"}, "avif": {"東京", "собака", "007"}}
    assert words(path) == expected.get(ending, {"東京", "Müller", "собака", "007"})
    assert read(path).metadata.taken == "2001-02-03T04:05:06+07:00"


@pytest.mark.parametrize(
    "gps",
    [
        {0: b"\2\2\0\0"},
        {1: "N", 2: (0.0, 0.0, 0.0), 3: "E", 4: (0.0, 0.0, 0.0)},
        {1: "", 2: (IFDRational(0, 0),) * 3, 3: "", 4: (IFDRational(0, 0),) * 3},
        {1: "N", 2: (91.0, 0.0, 0.0), 3: "E", 4: (1.0, 0.0, 0.0)},
        {1: "N", 2: (45.0, 0.0, 0.0)},
    ],
)
def test_a_blank_date_and_an_empty_place_are_unknown(tmp_path, gps):
    exif = exif_block(taken="0000:00:00 00:00:00")
    exif[IFD.GPSInfo] = gps
    photo = read(jpeg(tmp_path / "a.jpg", exif=exif))
    assert (photo.metadata.taken, photo.metadata.location, photo.warnings) == (None, None, ())


@pytest.mark.parametrize("order", "<>")
def test_windows_tags_and_the_offset(tmp_path, order):
    exif = exif_block()
    exif.endian = order
    exif[IFD.Exif] = {Tag.DateTimeOriginal: "2019:03:21 11:04:22", Tag.OffsetTimeOriginal: "-03:30"}
    for tag, text in {Tag.XPKeywords: "東京; 007;", Tag.XPTitle: "Tītle", Tag.XPComment: "Note"}.items():
        exif[tag] = (text + "\0").encode("utf-16-le")
    exif[Tag.RatingPercent] = 75
    metadata = read(jpeg(tmp_path / "a.jpg", exif=exif)).metadata
    assert [keyword.word for keyword in metadata.keywords] == ["東京", "007"]
    assert (metadata.title, metadata.caption, metadata.rating) == ("Tītle", "Note", 4)
    assert metadata.taken == "2019-03-21T11:04:22-03:30"


def test_iptc(tmp_path):
    fields = [(25, "Müller".encode("cp1252")), (25, "東京".encode()), (5, b"Title"), (120, b"Caption")]
    path = jpeg(tmp_path / "a.jpg", iptc(*fields, (55, b"19990102"), (60, b"030405+0000"), (90, b"Oslo")))
    metadata = read(path).metadata
    assert words(path) == {"Müller", "東京"}
    assert (metadata.title, metadata.caption, metadata.context) == ("Title", "Caption", ("Oslo",))
    assert metadata.taken == "1999-01-02T03:04:05"


def test_the_mangled_iptc_copy_of_a_keyword_is_no_second_keyword(tmp_path):
    long = "a very long keyword " * 4 + "indeed"
    copies = [long.encode()[:64], "собака".encode("cp1251"), "Müller".encode("mac-roman"), b"??", b"own"]
    packet = xmp_packet([long, "собака", "Müller", "東京"])
    path = jpeg(tmp_path / "a.jpg", iptc(*((25, copy) for copy in copies)), xmp=packet)
    assert words(path) == {long, "собака", "Müller", "東京", "own"}


def test_extended_xmp(tmp_path):
    more = xmp_packet(["late"])
    digest = hashlib.md5(more).hexdigest().upper().encode()
    head = b"http://ns.adobe.com/xmp/extension/\0" + digest + len(more).to_bytes(4)
    parts = [
        (0xE1, head + start.to_bytes(4) + more[start : start + 300]) for start in range(0, len(more), 300)
    ]
    note = f'<HasExtendedXMP xmlns="http://ns.adobe.com/xmp/note/">{digest.decode()}</HasExtendedXMP>'
    assert words(jpeg(tmp_path / "a.jpg", *parts[::-1], xmp=xmp_packet(["early"], body=note))) == {
        "early",
        "late",
    }
    assert words(jpeg(tmp_path / "a.jpg", *parts, xmp=xmp_packet(["early"]))) == {"early"}


def test_png_text_before_and_after_the_pixels(tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add_text("Title", "Müller")
    info.add_itxt("Description", "東京", zip=True)
    info.add_text("Creation Time", "Thu, 21 Mar 2019 11:04:22 GMT")
    records = iptc_records((25, b"old"))
    info.add_text("Raw profile type iptc", f"\niptc\n{len(records):8}\n{records.hex()}\n", zip=True)
    data = encoded(drawing(), "PNG", pnginfo=info)
    late = png._chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp_packet(["late"]))
    (tmp_path / "a.png").write_bytes(data[:-12] + late + data[-12:])
    metadata = read(tmp_path / "a.png").metadata
    assert (metadata.title, metadata.caption, metadata.taken) == (
        "Müller",
        "東京",
        "2019-03-21T11:04:22+00:00",
    )
    assert words(tmp_path / "a.png") == {"late", "old"}


@pytest.mark.parametrize(
    "body",
    [
        xmp_list("lr:hierarchicalSubject", ["Places|France|Paris"]),
        xmp_list("digiKam:TagsList", ["Places/France/Paris"]) + xmp_list("dc:subject", ["Paris"]),
        xmp_list("dc:subject", ["Places | France | Paris"]),
        "<lr:hierarchicalSubject>Places|France|Paris</lr:hierarchicalSubject>",
        xmp_list("dc:subject", ["Paris"])
        + xmp_list("m:LastKeywordXMP", ["Places/France/Paris"]).replace(
            ">", ' xmlns:m="http://ns.microsoft.com/photo/1.0">', 1
        ),
    ],
)
@pytest.mark.parametrize("origin", ["file", "sidecar"])
def test_hierarchies(tmp_path, body, origin):
    path = jpeg(tmp_path / "a.jpg", xmp=xmp_packet(body=body) if origin == "file" else b"")
    if origin == "sidecar":
        save_sidecar(path, body=body)
    assert read(path).metadata.keywords == (Keyword("Paris", origin, ("Places", "France"), "place"),)


def test_the_flat_copy_of_a_hierarchy(tmp_path):
    paths = ["Places|France|Paris", "People|Paris", "AC/DC", "withheld"]
    body = xmp_list("dc:subject", ["France", "Paris", "AC/DC"]) + xmp_list("lr:hierarchicalSubject", paths)
    body += xmp_list("digiKam:TagsList", [path.replace("|", "/") for path in paths])
    metadata = read(jpeg(tmp_path / "a.jpg", xmp=xmp_packet(body=body))).metadata
    assert [(*keyword.ancestors, keyword.word) for keyword in metadata.keywords] == [
        ("Places", "France"),
        ("Places", "France", "Paris"),
        ("People", "Paris"),
        ("AC/DC",),
    ]
    assert metadata.context == ("withheld",)


def test_xmp_forms(tmp_path):
    languages = '<rdf:li xml:lang="de">Titel</rdf:li><rdf:li xml:lang="x-default">Title</rdf:li>'
    placed = f"<photoshop:Placed><rdf:Description>{xmp_list('dc:subject', ['no'])}</rdf:Description></photoshop:Placed>"
    subject = '<rdf:li rdf:parseType="Resource"><rdf:value>dog</rdf:value></rdf:li><rdf:li/><!-- note -->'
    body = f"<dc:title><rdf:Alt>{languages}</rdf:Alt></dc:title><dc:subject><rdf:Seq>{subject}</rdf:Seq></dc:subject>"
    attributes = b'xmp:Rating="2" exif:GPSLatitude="33,30,36S" exif:GPSLongitude="70,15.0W" rdf:about'
    packet = xmp_packet(body=body + placed).replace(b"rdf:about", attributes)
    path = save_photo(tmp_path / "a.jpg")
    declared = b'\r\n<?xml version="1.0"?>' + packet + b"\0\0"
    for data in (declared, b"\xef\xbb\xbf" + packet, packet.decode().encode("utf-16")):
        (tmp_path / "a.xmp").write_bytes(data)
        metadata = read(path).metadata
        assert (metadata.title, metadata.rating, words(path)) == ("Title", 2, {"dog"})
        assert metadata.location == pytest.approx((-33.51, -70.25))


def test_a_sidecar_wins_field_by_field(tmp_path):
    path = save_photo(
        tmp_path / "a.jpg", title="old", caption="kept", taken="2000:01:02 03:04:05", location=(1, 2)
    )
    save_sidecar(
        path, short=True, title="short", rating=2, body="<xmp:CreateDate>2024-01-01</xmp:CreateDate>"
    )
    assert read(path).metadata.taken == "2000-01-02T03:04:05"
    save_sidecar(path, title="long", body="<photoshop:DateCreated>1965-07-08T09:10</photoshop:DateCreated>")
    metadata = read(path).metadata
    assert (metadata.title, metadata.caption, metadata.rating) == ("long", "kept", 2)
    assert (metadata.taken, metadata.location) == ("1965-07-08T09:10:00", (1, 2))
    assert metadata.sources == {"file", "sidecar"}


@pytest.mark.parametrize(
    ("beside", "body", "expected"),
    [
        (["desk", "computer"], "", {"desk", "computer"}),
        (["night"], "", {"desk", "compuer", "night"}),
        ([], "", {"desk", "compuer"}),
        (["desk"], "", {"desk", "compuer"}),
        (["desk", "laptop"], "", {"desk", "compuer", "laptop"}),
        (
            ["desk", "computer"],
            "<photoshop:SidecarForExtension>CR2</photoshop:SidecarForExtension>",
            {"desk", "compuer", "computer"},
        ),
    ],
)
def test_a_sidecar_replaces_a_keyword_of_the_file_only_by_respelling_it(tmp_path, beside, body, expected):
    path = save_photo(tmp_path / "a.jpg", keywords=["desk", "compuer"])
    save_sidecar(path, beside, short=True, body=body)
    assert words(path) == expected


def test_an_older_sidecar_does_not_respell_the_files_keyword(tmp_path):
    path = save_photo(tmp_path / "a.jpg", keywords=["desk", "computer"])
    os.utime(save_sidecar(path, ["desk", "compuer"]), (0, path.stat().st_mtime - 3600))
    assert "computer" in words(path)


@pytest.mark.parametrize(
    ("own", "beside"),
    [
        (["beach", "Anna", "Ben"], ["beach", "sun"]),
        (["beach", "Daniela"], ["beach", "Daniel"]),
        (["beach", "summer holiday 2018"], ["beach", "summer holiday 2019"]),
    ],
)
def test_what_a_newer_sidecar_lacks_is_kept(tmp_path, own, beside):
    path = save_photo(tmp_path / "a.jpg", keywords=own)
    os.utime(save_sidecar(path, beside), (0, path.stat().st_mtime + 3600))
    assert words(path) == {*own, *beside}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.xmp", b""),
        ("a.xmp", xmp_packet(["half"])[:-40]),
        ("a.xmp", b"<html/>"),
        ("a.xmp", b"\0" * 100),
        ("a.xmp", None),
        ("a.jpg.json", b'{"title": '),
        ("a.jpg.json", b"[" * 100_000),
        pytest.param("a.jpg.json", None, marks=needs_posix("named pipes")),
    ],
    ids=range(8),
)
def test_a_broken_sidecar_gives_a_warning(tmp_path, name, data):
    path = save_photo(tmp_path / "a.jpg", keywords=["own"])
    if data is None:
        os.mkfifo(tmp_path / name)
    else:
        (tmp_path / name).write_bytes(data)
    photo = read(path)
    assert [name in warning for warning in photo.warnings] == [True]
    assert (words(path), photo.metadata.sources) == ({"own"}, {"file"})


def test_xml_loads_no_entity(tmp_path):
    (tmp_path / "other.txt").write_text("elsewhere")
    path = save_photo(tmp_path / "a.jpg")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'.encode()
    (tmp_path / "a.xmp").write_bytes(doctype + xmp_packet(["X"]).replace(b">X<", b">&e;<"))
    assert words(path) == set()
    assert "DOCTYPE" in read(path).warnings[0]


def test_damaged_metadata_in_the_file_is_not_taken_for_deleted_keywords(tmp_path):
    faulty = xmp_packet(["dog"], body="<undeclared:Note>x</undeclared:Note>")
    cut_iptc = 0xED, iptc((25, b"dog"))[1][:-1]
    for segments, packet, left in (
        ([], faulty, {"dog"}),
        ([], faulty[:-50], set()),
        ([cut_iptc], b"", set()),
    ):
        path = jpeg(tmp_path / "a.jpg", *segments, xmp=packet)
        assert (words(path), read(path).metadata.sources, len(read(path).warnings)) == (left, set(), 1)


def test_a_stripped_file_says_nothing_about_keywords(tmp_path):
    assert read(save_photo(tmp_path / "a.jpg", camera="X100")).metadata.sources == set()
    assert read(save_photo(tmp_path / "a.jpg", title="Title")).metadata.sources == {"file"}


def test_takeout(tmp_path):
    fields = {
        "description": "At the lake",
        "photoTakenTime": {"timestamp": "1696573800"},
        "geoData": {"latitude": 0.0, "longitude": 0.0},
        "geoDataExif": {"latitude": 48.5, "longitude": 2.25},
        "people": [{"name": "Müller"}],
    }
    path = save_photo(tmp_path / "a.jpg", caption="old")
    save_takeout(path, **fields)
    metadata = read(path).metadata
    assert (metadata.title, metadata.caption, metadata.location) == (None, "At the lake", (48.5, 2.25))
    assert metadata.taken == "2023-10-06T06:30:00+00:00"
    assert metadata.keywords == (Keyword("Müller", "sidecar", ("People",), "person", "json"),)
    save_photo(path, taken="2023:10:06 08:30:00")
    assert read(path).metadata.taken == "2023-10-06T08:30:00"


@pytest.mark.parametrize(
    "value", [None, 7, "x", [1], {"timestamp": "1e999", "latitude": "NaN", "longitude": 1}]
)
def test_json_of_another_shape_says_nothing(tmp_path, value):
    path = save_photo(tmp_path / "a.jpg")
    expected = read(path).metadata
    save_takeout(path, geoData=value, photoTakenTime=value, people=value)
    assert read(path).metadata == expected
