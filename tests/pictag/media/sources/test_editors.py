"""What the common editors write, made with exiftool where it knows the tag."""

import json

import pytest

from dcmrm.words import Keyword
from tests.support.pictures import save_photo, save_sidecar, save_takeout, xmp_list
from tests.support.reading import exiftool, read, words


@pytest.fixture
def photo(tmp_path):
    return save_photo(tmp_path / "a.jpg")


def tagged(photo, *tags):
    exiftool(*(f"-{tag}" for tag in tags), photo)
    return read(photo).metadata


def lists(flat=(), paths=()):
    return xmp_list("dc:subject", flat) + xmp_list("lr:hierarchicalSubject", paths)


def test_the_reported_files(shared_data):
    reported = shared_data / "reported"
    assert words(reported / "darktable/dt.jpg") == {"Heathland"}
    assert words(reported / "joined-keywords/both.jpg") == {"harbour", "ferry", "gull"}
    assert words(reported / "joined-keywords/only.jpg") == {"meadow", "barn", "tractor"}
    assert read(reported / "face-names/microsoft.jpg").metadata.context == ("Torvald Brix",)
    assert read(reported / "face-names/mwg.jpg").metadata.context == ("Odalys Quenby",)
    metadata = read(reported / "json-sidecar/IMG_3.jpg").metadata
    assert metadata.keywords == (Keyword("Lighthouse trip", "sidecar", source="json"),)
    assert metadata.taken == "2020-01-02T03:04:05"


@pytest.mark.parametrize(
    ("flat", "paths", "expected"),
    [
        (["darktable", "format", "cr2", "heath"], ["darktable|format|cr2", "heath"], {"heath"}),
        (["Warm", "changed", "heath"], ["darktable|style|Warm", "darktable|changed", "heath"], {"heath"}),
        (["darktable|format|cr2", "heath"], [], {"heath"}),
        (["darktable", "exported", "format", "jpg", "heath"], [], {"heath"}),
        (["darktable", "changed"], ["darktable", "darktable|changed"], set()),
        (["Sunset", "style"], ["darktable|style|Sunset", "Sunset"], {"Sunset"}),
        (["Pick Label None", "heath"], ["_Digikam_Internal_Tags_|Pick Label None"], {"heath"}),
        (["darktable", "screenshot"], [], {"darktable", "screenshot"}),
        (["format", "changed"], [], {"format", "changed"}),
        (["darktable", "format", "jpg", "heath"], ["darktable", "format", "jpg", "heath"], {"heath"}),
        (["darktable", "format", "jpg"], ["darktable|format|jpg", "darktable"], {"darktable"}),
        (["darktable", "format", "jpg"], ["darktable", "darktable|format", "darktable|format|jpg"], set()),
    ],
)
def test_bookkeeping_is_neither_keyword_nor_text(photo, flat, paths, expected):
    save_sidecar(photo, body=lists(flat, paths))
    metadata = read(photo).metadata
    assert (words(photo), metadata.context, metadata.sources) == (expected, (), {"sidecar"})


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["meadow,barn"], ["meadow", "barn"]),
        (["Meadow, Barn, Tractor"], ["Meadow", "Barn", "Tractor"]),
        (["sky, sun"], ["sky", "sun"]),
        (["Smith, John; Doe, Jane"], ["Smith, John", "Doe, Jane"]),
        (["dog", "city,travel,2018,2019"], ["dog", "city", "travel", "2018", "2019"]),
        (["Smith, John"], None),
        (["Smith, John", "Smith", "John"], None),
        (["Lincoln, Abraham, 1809-1865"], None),
        (["dog", "red, white, and blue"], None),
        (["1,000,000"], None),
        (["R&amp;D"], None),
    ],
)
def test_joined_keywords(photo, entries, expected):
    save_sidecar(photo, entries)
    assert [keyword.word for keyword in read(photo).metadata.keywords] == (expected or entries)


def test_a_joined_copy_that_iptc_cut_short_adds_nothing(photo):
    own = [f"Keyword number {number}st" for number in range(6)]
    tagged(photo, *(f"XMP:Subject={word}" for word in own), f"IPTC:Keywords={', '.join(own)}")
    assert words(photo) == set(own)


@pytest.mark.parametrize(
    "tags",
    [
        ["XMP-acdsee:Keywords=People|Anna"],
        [
            "XMP-acdsee:Categories=<Categories><Category Assigned='0'>People"
            "<Category Assigned='1'>Anna</Category></Category></Categories>"
        ],
        ["XMP-expressionmedia:CatalogSets=People|Anna"],
        ["XMP-mwg-kw:HierarchicalKeywords={Keyword=People,Children=[{Keyword=Anna}]}"],
        ["XMP:Subject=People/Anna", "LastKeywordXMP=People/Anna", "XPKeywords=People/Anna"],
        ["XMP:Subject=Anna", "TagsList=/People/Anna"],
        ["XMP:Subject=Anna", "TagsList=_Digikam_root_tag_/People/Anna"],
    ],
)
def test_other_hierarchies(photo, tags):
    assert tagged(photo, *tags).keywords == (Keyword("Anna", "file", ("People",), "person"),)


def test_acdsees_own_fields(photo):
    category = "Categories=<Categories><Category Assigned='1'>Various</Category></Categories>"
    tags = ("Caption=Title", "Notes=Caption", "Rating=3", "DateTime=1999:01:02 03:04:05", category)
    metadata = tagged(photo, "XMP:Subject=dog", *(f"XMP-acdsee:{tag}" for tag in tags))
    assert (metadata.title, metadata.caption, metadata.rating) == ("Title", "Caption", 3)
    assert (metadata.taken, words(photo)) == ("1999-01-02T03:04:05", {"dog", "Various"})


@pytest.mark.parametrize(
    ("tag", "kind"),
    [
        ("RegionInfo={RegionList=[{Name=Rosa,Type=Face}]}", "person"),
        ("RegionInfo={RegionList=[{Name=Rosa,Type=Pet}]}", None),
        ("RegionPersonDisplayName=Rosa", "person"),
        ("PersonInImage=Rosa", "person"),
        ("PersonInImageName=Rosa", "person"),
        ("ImageRegion={RId=1,XMP-iptcExt:PersonInImage=[Rosa]}", "person"),
        ("XMP-mediapro:People=Rosa", "person"),
        ("XMP:City=Rosa", "place"),
        ("IPTC:Sub-location=Rosa", "place"),
        ("LocationShownCity=Rosa", "place"),
        ("XMP-iptcExt:Event=Rosa", None),
    ],
)
def test_names_of_people_and_places_are_searchable_and_say_what_a_keyword_is(photo, tag, kind):
    metadata = tagged(photo, tag, "XMP:Subject=rosa", "XMP:Subject=dog")
    assert metadata.context == ("Rosa",)
    assert metadata.keywords == (Keyword("rosa", "file", kind=kind), Keyword("dog", "file"))


def test_regions_as_attributes_and_nameless_faces(photo):
    def region(prefix, uri, name):
        attributes = f'{prefix}:Name="{name}" {prefix}:Type="Face"'
        return f'<{prefix}:Regions xmlns:{prefix}="{uri}"><rdf:Description {attributes}/></{prefix}:Regions>'

    mwg = region("m", "http://www.metadataworkinggroup.com/schemas/regions/", "_UNKNOWN_")
    save_sidecar(photo, body=mwg + region("a", "http://ns.acdsee.com/regions/", "Anna"))
    assert read(photo).metadata.context == ("Anna",)


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("Personen|Familie|Anna", "person"),
        ("[WHO]|Anna", "person"),
        ("Tags|People|Anna", "person"),
        ("2. Lieux|Paris", "place"),
        ("Места|Москва", "place"),
        ("Year|2008", "date"),
        ("_Workflow|to print", "mark"),
        ("Animals|Family|Felidae", None),
        ("People", None),
    ],
)
def test_the_top_of_a_hierarchy_says_what_a_keyword_is(tmp_path, path, kind):
    photo = save_photo(tmp_path / "a.jpg", keywords=[path.split("|")[-1]])
    save_sidecar(photo, [path])
    assert [keyword.kind for keyword in read(photo).metadata.keywords] == [kind, kind]


def test_a_label_is_a_mark(photo):
    save_sidecar(photo, ["To Do", "dog"], body="<xmp:Label>To Do</xmp:Label>")
    assert [keyword.kind for keyword in read(photo).metadata.keywords] == ["mark", None]


@pytest.mark.parametrize(
    ("body", "rating"),
    [
        ("<xmp:Rating>0</xmp:Rating>", None),
        ("<xmp:Rating>0</xmp:Rating><digiKam:PickLabel>1</digiKam:PickLabel>", -1),
        ("<digiKam:PickLabel>3</digiKam:PickLabel>", 4),
    ],
)
def test_a_sidecar_can_take_the_stars_away(tmp_path, body, rating):
    photo = save_photo(tmp_path / "a.jpg", rating=4)
    save_sidecar(photo, body=body)
    assert read(photo).metadata.rating == rating


@pytest.mark.parametrize(
    ("offset", "beside", "expected"),
    [
        ("", "2020-01-01T04:30:00Z", "2019-12-31T20:30:00"),
        ("", "2020-01-01T04:30:07+00:00", "2019-12-31T20:30:00"),
        ("-08:00", "2020-01-01T04:30:00Z", "2019-12-31T20:30:00-08:00"),
        ("-08:00", "2020-01-01T05:30:00Z", "2019-12-31T21:30:00-08:00"),
        ("-08:00", "1990-01-01T04:00:00Z", "1989-12-31T20:00:00-08:00"),
        ("", "1990-06-01T04:00:00Z", "1990-06-01T04:00:00+00:00"),
        ("", "2020-01-01T04:30:00", "2020-01-01T04:30:00"),
    ],
)
def test_a_sidecars_date_in_utc_is_put_on_the_cameras_clock(photo, offset, beside, expected):
    tagged(photo, "DateTimeOriginal=2019:12:31 20:30:00", f"OffsetTimeOriginal={offset}")
    save_sidecar(photo, body=f"<exif:DateTimeOriginal>{beside}</exif:DateTimeOriginal>")
    assert read(photo).metadata.taken == expected


def test_a_date_corrected_in_google_photos_wins_but_that_of_the_upload_does_not(tmp_path):
    photo = save_photo(tmp_path / "a.jpg", taken="2000:01:01 00:05:00")
    save_sidecar(photo, body="<exif:DateTimeOriginal>2000-01-01T00:05:00</exif:DateTimeOriginal>")
    corrected, upload = {"timestamp": "-141393600"}, {"timestamp": "1697872351"}
    save_takeout(photo, photoTakenTime=corrected, creationTime=upload)
    assert read(photo).metadata.taken == "1965-07-09T12:00:00+00:00"
    save_takeout(photo, photoTakenTime=upload, creationTime=upload)
    assert read(photo).metadata.taken == "2000-01-01T00:05:00"


def test_without_a_clock_the_place_gives_the_day(photo):
    save_takeout(
        photo, photoTakenTime={"timestamp": "1577853000"}, geoData={"latitude": 37, "longitude": -122}
    )
    assert read(photo).metadata.taken == "2019-12-31T20:30:00-08:00"


@pytest.mark.parametrize("ending", ["jpg", "tif"])
@pytest.mark.parametrize(
    ("edits", "keywords", "caption"),
    [
        (["IPTC:Caption-Abstract=new", "IPTC:Keywords=dog", "IPTC:Keywords=cat"], {"dog", "cat"}, "new"),
        (["IPTC:Keywords-=Müller"], {"dog"}, "old"),
        (["IPTC:Keywords+=cat"], {"dog", "Müller", "cat"}, "old"),
        (["IPTC:City=Oslo", "XMP:Subject+=cat"], {"dog", "Müller", "cat"}, "old"),
        (["XMP:Subject-=Müller", "XMP:Description=new"], {"dog"}, "new"),
    ],
)
def test_the_iptc_digest_tells_which_side_was_edited(tmp_path, ending, edits, keywords, caption):
    photo = save_photo(tmp_path / f"a.{ending}", keywords=["dog", "Müller"], caption="old")
    own = ("CodedCharacterSet=UTF8", "Keywords=dog", "Keywords=Müller", "Caption-Abstract=old")
    tagged(photo, *(f"IPTC:{tag}" for tag in own), "Photoshop:IPTCDigest=new")
    metadata = tagged(photo, *edits)
    assert (words(photo), metadata.caption) == (keywords, caption)


@pytest.mark.parametrize("options", [[], ["-G"], ["-G1", "-n"], ["-g1", "-struct"]])
def test_exiftools_json_says_what_the_file_said(photo, options):
    own = tagged(
        save_photo(
            photo,
            keywords=["Places|France|Paris", "1.50", "007", "Anna"],
            title="Title",
            caption="Caption",
            rating=4,
            taken="2019:03:21 11:04:22",
            location=(-33.5, -70.25),
            camera="X100",
        ),
        "OffsetTimeOriginal=-03:00",
        "RegionInfo={RegionList=[{Name=Anna,Type=Face}]}",
        "LocationShownCity=Oslo",
    )
    photo.with_name("a.jpg.json").write_text(exiftool("-json", *options, photo))
    beside = read(save_photo(photo)).metadata
    assert [(k.word, k.ancestors, k.kind) for k in beside.keywords] == [
        (k.word, k.ancestors, k.kind) for k in own.keywords
    ]
    for field in ("title", "caption", "rating", "taken", "location", "camera", "context"):
        assert getattr(beside, field) == getattr(own, field)


def test_json_with_several_records_gives_the_photos_own(photo):
    records = [7, {"SourceFile": "x/b.jpg", "Subject": "no"}, {"SourceFile": "x\\a.jpg", "Keywords": "yes"}]
    photo.with_suffix(".json").write_text(json.dumps(records), encoding="utf-8-sig")
    assert words(photo) == {"yes"}
