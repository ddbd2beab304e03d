"""What the tests in a browser share."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

BROWSERS = ("chromium", "firefox")
PHONE = {"viewport": {"width": 360, "height": 720}, "is_mobile": True, "has_touch": True}


def saved(page, gallery):
    """Wait until the page's changes are stored and learnt."""
    page.evaluate(
        """async () => {
            const { changes, isUnderWay } = await import("/static/js/state/changes.js");
            do await new Promise((done) => setTimeout(done, 30));
            while (changes.value.some(isUnderWay));
        }"""
    )
    gallery.settle()


def heading(page):
    return page.locator("main h1")


def tile_names(page):
    """In the order of the search."""
    return page.locator(".tile .thumbnail img").evaluate_all("images => images.map(({ alt }) => alt)")


def assert_accessible(page):
    """axe-core finds no serious fault, and nothing is wider than the screen."""
    expect(page.locator(".is-loading, [aria-busy=true]")).to_have_count(0)
    found = Axe().run(page).response
    assert found["passes"]
    serious = [
        (fault["id"], [node["html"] for node in fault["nodes"]][:3])
        for fault in found["violations"]
        if fault["impact"] in ("serious", "critical")
    ]
    assert serious == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url


def drag_finger(page, start, end):
    """In Chromium."""
    touch = page.context.new_cdp_session(page)
    points = [{"x": start[0] + (end[0] - start[0]) * step / 4, "y": start[1]} for step in range(5)]
    for at, point in enumerate(points):
        touch.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if at else "touchStart", "touchPoints": [point]}
        )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
