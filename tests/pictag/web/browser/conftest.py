import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

# Firefox is the system's own, driven by WebDriver BiDi, which cannot pose as a phone or set a preference for motion.
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}


@pytest.fixture(scope="module")
def launch():
    """Gives a browser by its name, and starts it the first time.

    Playwright's event loop runs in this thread, and must end before another file's tests run theirs.
    """
    browsers = {}

    def browser(name):
        if not (program := next(filter(None, map(shutil.which, PROGRAMS[name])), None)):
            pytest.skip(f"{name} is not on PATH")
        if name not in browsers:
            options = {"channel": "moz-firefox"} if name == "firefox" else {"args": ["--disable-gpu"]}
            browsers[name] = getattr(playwright, name).launch(executable_path=program, **options)
        return browsers[name]

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield browser
        for own in browsers.values():
            own.close()


@pytest.fixture
def new_page(launch):
    """Opens pages of a gallery. A script's error, a breach of the policy or a request elsewhere fails the test."""
    faults, contexts = [], []

    def open_page(gallery, path="", browser="chromium", **options):
        url = gallery.server.url
        contexts.append(launch(browser).new_context(base_url=url, locale="en-GB", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.on("console", lambda own: "Content Security Policy" in own.text and faults.append(own.text))
        address = urlsplit(url + path)
        page.goto(
            address._replace(query=f"{address.query}&token={gallery.server.token}".lstrip("&")).geturl()
        )
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
