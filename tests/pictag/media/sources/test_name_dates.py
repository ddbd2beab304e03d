from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.media.sources.name_dates import date_in_name
from tests.support.pictures import save_photo

AT = "2019-03-17T10:20:30"
DAY = "2019-03-17T00:00:00"


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("IMG_20190317_102030.jpg", AT),
        ("IMG_20190317_102030123_HDR.jpg", AT),
        ("IMG20190317102030.jpg", AT),
        ("20190317_102030(1).jpg", AT),
        ("00000IMG_00000_BURST20190317102030123_COVER.jpg", AT),
        ("PXL_20190317_102030123.MP.jpg", f"{AT}+00:00"),
        ("WIN_20190317_10_20_30_Pro.jpg", AT),
        ("2019-03-17 10.20.30.jpg", AT),
        ("IMG-20190317-WA0004.jpg", DAY),
        ("WhatsApp Image 2019-03-17 at 10.20.30.jpeg", AT),
        ("WhatsApp Image 2019-03-17 at 1.20.30 PM (2).jpeg", "2019-03-17T13:20:30"),
        ("signal-2019-03-17-102030_002.jpeg", AT),
        ("photo_2019-03-17_10-20-30.jpg", AT),
        ("photo_12@17-03-2019_10-20-30.jpg", AT),
        ("FB_IMG_1552818030123.jpg", f"{AT}+00:00"),
        ("mmexport1552818030123.jpg", f"{AT}+00:00"),
        ("Screenshot_20190317-102030_Chrome.png", AT),
        ("Screenshot_2019-03-17-10-20-30-123_com.android.chrome.jpg", AT),
        ("Screenshot_2019-03-17-10-20-30-12_40deb401b9ffe8e1df2f1cc5ba480b12.jpg", AT),
        ("Screenshot 2019-03-17 102030.png", AT),
        ("Screenshot 2019-03-17 at 12.20.30\u202fAM.png", "2019-03-17T00:20:30"),
        ("Bildschirmfoto 2019-03-17 um 10.20.30.png", AT),
        ("Captura de pantalla 2019-03-17 a las 10.20.30.png", AT),
        ("스크린샷 2019-03-17 오후 1.20.30.png", "2019-03-17T13:20:30"),
        ("vlcsnap-2019-03-17-10h20m30s123.png", AT),
        ("20190317_0042.jpg", DAY),
        ("2019.03.17 beach 12.jpg", DAY),
        ("1965-07-04 picnic.tif", "1965-07-04T00:00:00"),
        *(
            (name, None)
            for name in (
                "IMG_2019.jpg",
                "DSC_201903.jpg",
                "P1010317.jpg",
                "000020190317.jpg",
                "2019031700.jpg",
                "20190317998877.jpg",
                "19000101.jpg",
                "1552818030123.jpg",
                "20191317.jpg",
                "2019-02-30.jpg",
                "2019-00-00.jpg",
                "2098-01-01.jpg",
                "17-03-2019.jpg",
                "20190317_3fa9c0d1e2.jpg",
                "20190317_10155512345678901_1234567890123456789_n.jpg",
                "20190317-1A2B-4C3D-8E9F-0123456789AB.jpeg",
                "ab20190317c4d5e6f708192a3b4c5d6e.jpg",
                "2019-03-17/IMG_0001.jpg",
            )
        ),
    ],
)
def test_names(name, right):
    found = date_in_name(f"/photos/{name}")
    assert (found and found.isoformat()) == right


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2025, 1, 1)),
    st.sampled_from(["VID_%Y%m%d_%H%M%S", "%Y-%m-%d %H.%M.%S", "Screen Shot %Y-%m-%d at %I.%M.%S %p"]),
)
def test_any_moment_comes_back(moment, pattern):
    assert date_in_name(moment.strftime(pattern) + ".jpg").isoformat() == moment.isoformat(timespec="seconds")


@given(st.text("0123456789-_. :@PM٣", max_size=40))
def test_no_name_fails_or_gives_a_future_date(name):
    found = date_in_name(name)
    assert found is None or date.fromisoformat(found.isoformat()[:10]).year <= date.today().year + 1


def test_the_name_counts_only_where_the_metadata_has_no_date(tmp_path):
    paths = [
        save_photo(tmp_path / "IMG_20190317_102030.jpg"),
        save_photo(tmp_path / "IMG_20190317_102030 copy.jpg", taken="2008:10:22 16:28:39"),
    ]
    found = [read_photo(PhotoFile(str(path), "")).metadata.taken for path in paths]
    assert found == [AT, "2008-10-22T16:28:39"]
