import json
import logging
import shutil
import signal
import socket
import subprocess
from types import SimpleNamespace

import httpx2
import pytest

from dcmrm.errors import UsageError
from pictag.web import guard
from pictag.web.guard import MAX_BODY_BYTES, Access
from pictag.web.server import Server
from tests.support.gallery import serving
from tests.support.system import IS_ROOT, needs_posix

TOKEN = "0123456789+abcdef/=="


@pytest.fixture(scope="module")
def gallery(module_library):
    with serving(module_library.collection) as client:
        yield client


@pytest.fixture(scope="module")
def locked(module_library):
    with serving(module_library.collection, token=TOKEN, allowed_hosts=["Photos.example"]) as client:
        yield client


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8765", "127.0.0.1:1", "127.8.8.8", "[::1]:8765"])
def test_answers_to_the_loopback(gallery, host):
    assert gallery.get("/", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["site.example", "localhost.site.example", "127.0.0.1.example", "192.0.2.1", "[", ""]
)
@pytest.mark.parametrize("path", ["/", "/static/js/main.js", "/api/search"])
def test_refuses_other_hosts(gallery, host, path):
    response = gallery.get(path, headers={"host": host})
    assert (response.status_code, response.json()["error"]) == (403, "forbidden")


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://site.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
)
def test_refuses_other_sites(gallery, headers):
    assert gallery.get("/api/search", headers=headers).status_code == 403
    assert gallery.post("/api/corrections", json={}, headers=headers).status_code == 403


def test_takes_its_own_origin_and_a_link_from_elsewhere(gallery):
    assert gallery.get("/", headers={"origin": gallery.server.url.rstrip("/")}).status_code == 200
    link = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert gallery.get("/", headers=link).status_code == 200


@pytest.mark.parametrize("path", ["/", "/static/icon.svg", "/api/status", "/nothing"])
def test_every_answer_carries_the_policy(gallery, path):
    headers = gallery.get(path).headers
    assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    assert headers["x-content-type-options"] == "nosniff"
    assert "private" in headers["cache-control"]


def test_bounds_a_body_of_stated_or_unstated_length(gallery):
    body = b" " * (MAX_BODY_BYTES + 1)
    for content in (body, iter([body])):
        response = gallery.post("/api/corrections", content=content)
        assert (response.status_code, response.json()["error"]) == (413, "too_large")


def test_a_form_cannot_correct(gallery):
    body = json.dumps({"ids": ["0" * 64], "word": "dog", "verdict": "confirm"})
    response = gallery.post("/api/corrections", content=body, headers={"content-type": "text/plain"})
    assert response.status_code == 400


@pytest.mark.parametrize("path", ["/static/%2e%2e/server.py", "/static/..%2fguard.py", "/docs", "/redoc"])
def test_serves_nothing_else(gallery, path):
    assert gallery.get(path).status_code == 404


@pytest.mark.parametrize(
    "path",
    ["/", "/static/js/main.js", "/api/openapi.json", "/?token=wrong", "/?token=é", "/?ticket=", "/?key="],
)
@pytest.mark.parametrize("kind", ["gallery", "locked"])
def test_needs_the_token_on_the_loopback_too(request, kind, path):
    client = request.getfixturevalue(kind)
    assert httpx2.get(client.server.url + path[1:], trust_env=False).status_code == 401
    assert (
        client.get(path, headers={"authorization": f"Bearer {client.server.token[:-1]}"}).status_code == 401
    )
    assert client.get(path).status_code == 200


def test_neither_half_of_a_browsers_sign_in_opens_the_api_alone(gallery):
    url, token = gallery.server.url, gallery.server.token
    with httpx2.Client(base_url=url, trust_env=False) as browser:
        welcome = browser.get("/", params={"token": token}, headers={"accept": "text/html"})
        key = welcome.headers["location"].removeprefix("/")
        assert token not in str(welcome.headers.items())
        assert browser.get("/").status_code == 200
        assert browser.get(f"/api/status{key}").json()["error"] == "no_index"
        assert browser.get("/api/status").status_code == 401
        (cookie,) = browser.cookies.values()
        assert browser.get("/api/status", params={"key": cookie}).status_code == 401
    assert httpx2.get(f"{url}api/status{key}", trust_env=False).status_code == 401


def test_an_invitation_works_once(gallery):
    address = gallery.server.invitation()
    assert gallery.server.token not in address
    assert httpx2.get(address, headers={"x-forwarded-for": "127.0.0.1"}, trust_env=False).status_code == 401
    assert [httpx2.get(address, trust_env=False).status_code for _ in range(2)] == [303, 401]


def test_other_systems_know_their_own_users_connection_too(gallery, monkeypatch):
    monkeypatch.setattr(guard, "sys", SimpleNamespace(platform="darwin"))
    assert httpx2.get(gallery.server.invitation(), trust_env=False).status_code == 303


@pytest.mark.skipif(not IS_ROOT or not shutil.which("curl"), reason="needs root and curl")
@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_another_user_can_neither_use_an_invitation_nor_spoil_it(gallery, monkeypatch, platform):
    monkeypatch.setattr(guard, "sys", SimpleNamespace(platform=platform))
    address = gallery.server.invitation()
    answer = subprocess.check_output(["curl", "-s", "--noproxy", "*", address], user=4321)
    assert json.loads(answer)["error"] == "unauthorized"
    assert httpx2.get(address, trust_env=False).status_code == 303


def test_the_token_moves_into_a_cookie_and_into_no_log(locked, caplog):
    with caplog.at_level(logging.DEBUG, "uvicorn"), httpx2.Client(trust_env=False) as browser:
        response = browser.get(f"{locked.server.url}/words?word=dog&token={TOKEN}")
        assert (response.status_code, response.headers["location"]) == (303, "/words?word=dog")
        assert "HttpOnly" in response.headers["set-cookie"]
        assert "SameSite=lax" in response.headers["set-cookie"]
        assert browser.get(locked.server.url).status_code == 200
    assert not [
        record for record in caplog.records if "uvicorn" in record.name and "abcdef" in record.getMessage()
    ]


@pytest.mark.parametrize(
    ("host", "status"), [("photos.example:443", 200), ("192.0.2.1", 200), ("site.example", 403)]
)
def test_a_token_opens_addresses_and_named_hosts_only(locked, host, status):
    assert locked.get("/", headers={"host": host, "authorization": f"Bearer {TOKEN}"}).status_code == status


def test_each_gallery_makes_up_its_own_token():
    assert Access("127.0.0.1").token != Access("127.0.0.1").token


def test_a_weak_token_is_refused(collection):
    with pytest.raises(UsageError, match="16 to 200"):
        Server(collection, token="secret")


@needs_posix("signals")
def test_serve_prints_its_url_but_not_the_owners_token(pictag):
    pictag.environment["PICTAG_TOKEN"] = TOKEN
    process = pictag.start("serve", "--port", "0", "--json")
    try:
        url = json.loads(process.stdout.readline())["url"]
        assert url.startswith("http://127.0.0.1:")
        assert httpx2.get(url, trust_env=False, timeout=60).status_code == 401
        assert httpx2.get(url, params={"token": TOKEN}, trust_env=False).status_code == 303
    finally:
        process.send_signal(signal.SIGINT)
    assert (*process.communicate(timeout=60), process.returncode) == ("", "", 0)
    assert "token" not in url


@needs_posix("signals")
def test_serve_opens_the_browser_in_one_step_with_no_token_on_its_command_line(pictag, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$@"\n')
    browser.chmod(0o755)
    pictag.environment["BROWSER"] = str(browser)
    process = pictag.start("serve", "--port", "0", "--json", "--open")
    try:
        printed, opened = json.loads(process.stdout.readline())["url"], process.stdout.readline().strip()
        assert printed.partition("?token=")[2] not in opened
        for address in (opened, printed):
            assert httpx2.get(address, trust_env=False, follow_redirects=True, timeout=60).status_code == 200
    finally:
        process.send_signal(signal.SIGINT)
    assert (*process.communicate(timeout=60), process.returncode) == ("", "", 0)


def test_a_busy_port_is_a_clear_error(pictag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = pictag("serve", "--port", str(port), status=1).stderr
    assert f"Port {port} of 127.0.0.1 is in use" in error
    assert "--port" in error
