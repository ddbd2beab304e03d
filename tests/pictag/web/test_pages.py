"""What a browser gets when it goes to an address."""

import base64
import hashlib

import httpx2
import pytest
from lxml import html

from dcmrm.errors import UsageError
from pictag.web.gallery import Gallery
from pictag.web.server import Server
from tests.support.gallery import MARKUP, serving

BROWSER = {"accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


@pytest.fixture(scope="module")
def gallery(module_library):
    with serving(module_library.collection) as client:
        yield client


def page_of(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "text/html; charset=utf-8")
    page = html.fromstring(response.text)
    assert page.get("lang") == "en"
    assert page.findtext(".//title").startswith(page.findtext(".//main/h1"))
    assert page.xpath("//main//a/@href") == ["/"]
    style = base64.b64encode(hashlib.sha256(page.findtext(".//style").encode()).digest()).decode()
    assert f"style-src 'self' 'sha256-{style}';" in response.headers["content-security-policy"]
    return page


@pytest.mark.parametrize("name", ["words", "review", "people", "map", "duplicates", "proposals", "folders"])
def test_every_page_is_the_gallery(gallery, name):
    response = gallery.get(f"/{name}", headers=BROWSER)
    assert (response.status_code, response.text) == (200, gallery.get("/").text)


@pytest.mark.parametrize(
    ("path", "headers", "status", "words"),
    [
        ("/nothing", {}, 404, "no page at this address"),
        ("/static/nothing.js", {}, 404, "no page at this address"),
        ("/", {"host": "site.example"}, 403, "--allow-host"),
        ("/", {"authorization": ""}, 401, "pictag serve"),
        (f"/api/photos/{'0' * 64}/original", {}, 404, "pictag index FOLDER"),
        ("/api/photos/0/original", {}, 400, "path.id"),
    ],
)
def test_a_browser_gets_a_page_and_a_program_json(gallery, path, headers, status, words):
    assert words in page_of(gallery.get(path, headers=BROWSER | headers), status).text_content()
    response = gallery.get(path, headers=headers)
    assert (response.status_code, set(response.json())) == (status, {"error", "detail"})


def test_a_crash_sends_its_reader_to_the_terminal(gallery, monkeypatch):
    monkeypatch.setattr(Gallery, "photo", lambda *_: 1 / 0)
    # The server closes the connection after a crash.
    response = gallery.get(f"/api/photos/{'0' * 64}", headers=BROWSER | {"connection": "close"})
    assert "terminal" in page_of(response, 500).text_content()


def test_a_pasted_token_leads_to_the_page_that_was_asked_for(gallery):
    query = f'">{MARKUP}'
    with httpx2.Client(base_url=gallery.server.url, headers=BROWSER, trust_env=False) as browser:
        page = page_of(browser.get("/map", params={"q": query, "token": "wrong"}), 401)
        (form,) = page.forms
        assert "not this gallery's token" in page.text_content()
        assert not page.xpath("//img")
        assert (form.method, form.action, form.inputs["token"].label.text) == ("GET", None, "Token")
        form.fields["token"] = f" {gallery.server.token} "
        opened = browser.get("/map", params=form.form_values(), follow_redirects=True)
    assert (opened.status_code, opened.url.path, opened.url.params["q"]) == (200, "/map", query)


def test_only_a_named_tile_server_may_give_pictures(gallery, module_library):
    closed = gallery.get("/").headers["content-security-policy"]
    assert "img-src 'self';" in closed
    with serving(
        module_library.collection, tiles="https://Tiles.example:8443/a/{z}/{x}/{y}.png?k=1;2"
    ) as own:
        policy = own.get("/").headers["content-security-policy"]
    assert policy == closed.replace("img-src 'self';", "img-src 'self' https://tiles.example:8443;")


@pytest.mark.parametrize(
    "template",
    [
        "",
        "tiles.example/{z}/{x}/{y}",
        "ftp://tiles.example/{z}/{x}/{y}",
        "https://tiles.example/{z}/{x}",
        "https://tiles.example/{z}/{x}/{y}{r}.png",
        "https://tiles.example/#{z}/{x}/{y}",
        "https://{s}.tiles.example/{z}/{x}/{y}",
        "https://*.example/{z}/{x}/{y}",
        "https://me:secret@tiles.example/{z}/{x}/{y}",
        "https://tiles.example; script-src */{z}/{x}/{y}",
        "https://tiles.example:99999/{z}/{x}/{y}",
    ],
)
def test_a_bad_tile_address_is_refused(module_library, template):
    with pytest.raises(UsageError, match="--tiles needs"):
        Server(module_library.collection, tiles=template)
