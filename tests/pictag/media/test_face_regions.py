"""Face regions in XMP, read and written."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dcmrm.words import Keyword
from pictag.face import Region, as_stored, upright
from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.media.sources.face_regions import Shape
from pictag.media.sources.xmp import Xmp
from pictag.media.xmp_regions import NamedFaces
from pictag.media.xmp_update import updated_sidecar
from tests.support.faces import mwg_regions
from tests.support.pictures import exif_block, xmp_packet

CENTRED, BOX = (0.25, 0.2, 0.1, 0.2), (0.2, 0.1, 0.1, 0.2)
MICROSOFT = """<MP:RegionInfo xmlns:MP="http://ns.microsoft.com/photo/1.2/"><rdf:Description>
<MPRI:Regions xmlns:MPRI="http://ns.microsoft.com/photo/1.2/t/RegionInfo#"><rdf:Bag><rdf:li>
<rdf:Description xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#">
<MPReg:Rectangle>0.200000, 0.100000, 0.100000, 0.200000</MPReg:Rectangle>
<MPReg:PersonDisplayName>Anna</MPReg:PersonDisplayName>
</rdf:Description></rdf:li></rdf:Bag></MPRI:Regions></rdf:Description></MP:RegionInfo>"""


def opened(folder, body="", orientation=1, sidecar=None):
    """A black picture that is stored as 200 × 100, with white at `BOX`."""
    picture, path = Image.new("L", (200, 100)), folder / "a.jpg"
    picture.paste(255, (40, 10, 60, 30))
    picture.save(path, xmp=xmp_packet(body=body), exif=exif_block(orientation=orientation))
    if sidecar:
        (folder / "a.xmp").write_bytes(sidecar)
    return read_photo(PhotoFile(str(path), "", xmp_sidecars=(str(folder / "a.xmp"),) * bool(sidecar)))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    "body", [mwg_regions({"Anna": CENTRED}, (2000, 1000)), MICROSOFT], ids=["mwg", "microsoft"]
)
def test_a_region_lies_on_the_same_pixels_in_the_upright_picture(tmp_path, body, orientation):
    photo = opened(tmp_path, body, orientation)
    (region,), picture = photo.metadata.regions, photo.picture(100).convert("L")
    left, top, right, bottom = np.array(picture.point(lambda own: 255 * (own > 128)).getbbox()) / (
        picture.size * 2
    )
    assert (region.name, region.box) == ("Anna", pytest.approx((left, top, right - left, bottom - top)))
    assert as_stored(region.box, orientation) == pytest.approx(BOX)


@pytest.mark.parametrize(
    ("body", "orientation", "boxes"),
    [
        (mwg_regions({"Anna": CENTRED}, (100, 200)), 6, [BOX]),
        (mwg_regions({"Anna": CENTRED}, (150, 100)), 1, [None]),
        (mwg_regions({"Anna": ("nan", 0.2, 0.1, 0.1)}, (200, 100)), 1, [None]),
        (mwg_regions({"Anna": (0.2, 0.2, 0, 0.1)}, (0, 0)), 1, [None]),
        (
            mwg_regions({"Anna": (50, 20, 20, 20)}, (200, 100)).replace(
                "stArea:x", 'stArea:unit="pixel" stArea:x'
            ),
            1,
            [BOX],
        ),
        (mwg_regions({"Rex": CENTRED}, (200, 100), "Pet"), 1, []),
        (mwg_regions({"Unknown": CENTRED, "": CENTRED}, (200, 100)), 1, []),
    ],
    ids=["drawn upright", "cropped since", "no number", "empty", "pixels", "a pet", "nameless"],
)
def test_a_name_whose_place_is_in_doubt_keeps_no_box(tmp_path, body, orientation, boxes):
    assert [own.box for own in opened(tmp_path, body, orientation).metadata.regions] == boxes


def test_a_sidecars_regions_overrule_the_files_but_those_of_an_export_do_not(tmp_path):
    in_file, renamed = (mwg_regions({name: CENTRED}, (200, 100)) for name in ("Ann", "Anna"))
    assert opened(tmp_path, in_file, 1, xmp_packet(body=renamed)).metadata.regions == (
        Region("Anna", BOX, "sidecar"),
    )
    exported = updated_sidecar(
        None, [Keyword("Ben", "user")], [], NamedFaces(Shape(200, 100), [("Ben", BOX)])
    )
    metadata = opened(tmp_path, in_file, 1, exported).metadata
    assert metadata.regions == (Region("Ben", BOX, "export"), Region("Ann", BOX, "file"))
    assert ([own.kind for own in metadata.exported], metadata.context) == (["person"], ("Ann",))
    # Once somebody has renamed it in another program, it is theirs.
    edited = exported.replace(b'mwg-rs:Name="Ben"', b'mwg-rs:Name="Benjamin"')
    assert opened(tmp_path, "", 1, edited).metadata.regions == (Region("Benjamin", BOX, "sidecar"),)


@given(
    st.dictionaries(st.text("aä<&\"'/|李", min_size=1), st.tuples(*[st.floats(0.05, 0.45)] * 4), max_size=3),
    st.integers(1, 8),
    st.booleans(),
)
def test_an_export_is_read_back_is_written_once_and_takes_out_only_its_own(faces, orientation, has_others):
    shape = Shape(300, 200, orientation)
    old = xmp_packet(["beach"], body=mwg_regions({"Ben": CENTRED}, shape.stored_size) * has_others)
    named = NamedFaces(shape, [*faces.items(), *[("ben", BOX)] * has_others])
    new = updated_sidecar(old, [], [], named) or old
    regions, others = list(Xmp(new).face_regions()), list(Xmp(old).face_regions())
    assert regions[: len(others)] == others
    assert {own.name: upright(own.box, orientation) for own in regions[len(others) :]} == {
        name: pytest.approx(box, abs=1e-4) for name, box in faces.items()
    }
    assert updated_sidecar(new, [], [], named) is None
    assert list(Xmp(updated_sidecar(new, [], [], NamedFaces(shape, [])) or new).face_regions()) == others


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
def test_exiftool_reads_the_regions_and_may_write_them_anew(tmp_path):
    path, named = tmp_path / "a.xmp", NamedFaces(Shape(100, 200, 6), [("Anna", upright(BOX, 6))])
    path.write_bytes(updated_sidecar(None, [], [], named))
    subprocess.run(["exiftool", "-q", "-Rating=3", path], check=True)
    (read,) = json.loads(subprocess.check_output(["exiftool", "-j", "-struct", "-RegionInfo", path]))
    (region,) = read["RegionInfo"]["RegionList"]
    assert read["RegionInfo"]["AppliedToDimensions"] == {"W": 200, "H": 100, "Unit": "pixel"}
    assert (region["Name"], region["Type"], *(region["Area"][own] for own in "XYWH")) == (
        "Anna",
        "Face",
        *CENTRED,
    )
    assert updated_sidecar(path.read_bytes(), [], [], named) is None
