import io
import os
import socket
from contextlib import suppress
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.errors import FileError, UsageError
from pictag.media import fetch
from pictag.media.fetch import Fetcher
from tests.support.files import file_server


@pytest.fixture(scope="module")
def server():
    files = {
        "/img/a b ü.jpg": b"photo",
        "/img/moved": "a b %C3%BC.jpg",
        "/img/loop": "/img/loop",
        "/img/out": "/private/a.jpg",
        "/img/large": b"x" * 2_000,
        "/img/endless": [b"x" * 600] * 100,
        "/img/slow": [b"x"] * 100,
        "/private/a.jpg": b"secret",
        "/img-private/a.jpg": b"secret",
    }
    with file_server(files) as own:
        yield own


def content(fetcher, name):
    file = io.BytesIO()
    fetcher.download(name if "://" in name else fetcher.absolute(name), file)
    return file.getvalue()


def test_what_lies_under_a_prefix_is_fetched_over_one_connection(server):
    fetcher, url = Fetcher([f"{server.url}/img"]), server.url
    server.ports.clear()
    for name in (
        "a b ü.jpg",
        "/img/a%20b%20%C3%BC.jpg?width=200",
        f"{url.upper()}/img/x/../a b ü.jpg#top",
        "moved",
    ):
        assert content(fetcher, name) == b"photo"
        assert fetcher.version(fetcher.absolute(name)) == fetcher.version(f"{url}/img/moved") != ""
    assert len(server.ports) == 1


def test_nothing_else_is_asked_for_and_limits_hold(server, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_BYTES", 1_000)
    monkeypatch.setattr(fetch, "MAX_SECONDS", 0.5)
    with file_server({"/img/a.jpg": b"secret"}) as other, socket.create_server(("127.0.0.1", 0)) as silent:
        quiet = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        fetcher, host = Fetcher([f"{server.url}/img", quiet]), server.url.removeprefix("http://")
        server.files["/img/away"] = f"{other.url}/img/a.jpg"
        reasons = {
            "../private/a.jpg": "under no root",
            "/img-private/a.jpg": "under no root",
            "%2e%2e/private/a.jpg": "leads out|under no root",
            "..%2fprivate/a.jpg": "leads out",
            "..;/private/a.jpg": "leads out",
            f"{other.url}/img/a.jpg": "under no root",
            other.url.removeprefix("http:") + "/img/a.jpg": "under no root",
            f"http://{host}@{other.url.removeprefix('http://')}/img/a.jpg": "holds a password",
            "ftp" + other.url.removeprefix("http"): "not an address",
            "http://[": "not a valid",
            "out": "redirects to an address that is under no root",
            "away": "redirects to an address that is under no root",
            "loop": "more than 5 times",
            "absent": "answered 404",
            "large": "over the limit",
            "endless": "over the limit",
            "slow": "longer than the limit",
            quiet: "longer than the limit",
        }
        for name, reason in reasons.items():
            with pytest.raises(FileError, match=reason):
                content(fetcher, name)
        assert other.asked == []
    assert all(path.startswith("/img/") for _, path in server.asked)
    with pytest.raises(UsageError, match="root cannot be used"):
        Fetcher(["s3://"])


@given(
    st.lists(
        st.sampled_from(["..", ".", "%2e", "%252e", "/", "%2f", "\\", "img", "private", ";", "?", "#"]),
        max_size=7,
    )
)
def test_no_path_leaves_the_prefix(server, pieces):
    with suppress(FileError):
        content(Fetcher([f"{server.url}/img"]), f"{server.url}/img/{''.join(pieces)}")
    for _, path in server.asked[-1:]:
        steps = unquote(urlsplit(path).path).replace("\\", "/").split("/")
        assert (steps[1], ".." in steps) == ("img", False)


def test_an_object_of_s3_is_asked_for_with_a_signature(monkeypatch, tmp_path):
    with file_server({"/shop/img/a+b c.jpg": b"photo", "/shop/key": b"secret"}) as s3:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        settings = {
            "ENDPOINT_URL": s3.url,
            "ACCESS_KEY_ID": "dummy",
            "SECRET_ACCESS_KEY": "dummy",
            "DEFAULT_REGION": "eu-west-1",
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": str(tmp_path / "none"),
            "SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        }
        for name, value in settings.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        fetcher = Fetcher(["s3://shop/img"])
        assert content(fetcher, "a+b c.jpg") == content(fetcher, "s3://shop/img/a+b c.jpg") == b"photo"
        assert fetcher.version("s3://shop/img/a+b c.jpg")
        for name in ("s3://shop/key", "../key", "s3://shop2/img/a.jpg", f"{s3.url}/shop/key"):
            with pytest.raises(FileError, match=r"under no root|leads out"):
                content(fetcher, name)
    assert [method for method, _ in s3.asked] == ["GET", "GET", "HEAD"]
    for _, path in s3.asked:
        (credential,) = parse_qs(urlsplit(path).query)["X-Amz-Credential"]
        assert credential.startswith("dummy/")
        assert credential.endswith("/eu-west-1/s3/aws4_request")
