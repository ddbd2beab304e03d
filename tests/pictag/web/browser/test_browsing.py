"""Searching and opening photos in a browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import BROWSERS, PHONE, assert_accessible, drag_finger, heading
from tests.support.gallery import MARKUP


@pytest.mark.parametrize("browser", BROWSERS)
def test_search_with_completion_and_facets_lives_in_the_url(album, new_page, browser):
    page = new_page(album, browser=browser)
    expect(page.locator(".tile")).to_have_count(6)
    page.keyboard.press("/")
    page.keyboard.type("chel")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("Chelsea")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".tile")).to_have_count(3)

    page.locator(".facet", has_text="2019").click()
    expect(page).to_have_url("/?q=Chelsea+year%3D2019")
    page.reload()
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.get_by_role("combobox", name="Search")).to_have_value("Chelsea year=2019")
    page.locator(".facet[aria-current]").click()
    expect(page.locator(".tile")).to_have_count(3)
    page.go_back()
    expect(page.locator(".tile")).to_have_count(1)


def test_no_matches_offer_the_nearest_words(album, new_page):
    page = new_page(album, "?q=giraffe")
    expect(page.get_by_role("heading", level=1)).to_have_text("No matches for “giraffe”")
    page.get_by_role("link", name="cat", exact=True).click()
    expect(page.locator(".tile")).to_have_count(3)


@pytest.mark.parametrize("browser", BROWSERS)
def test_a_photo_by_keyboard_with_its_reason_and_similar_photos(album, new_page, browser):
    ids, page = album.ids(), new_page(album, browser=browser)
    expect(page.locator(".tile img")).to_have_count(6)
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".panel h1")).to_have_text("mirrored.jpg")
    expect(page.get_by_alt_text("The photo", exact=True)).to_have_js_property("naturalWidth", 451)
    expect(page.locator(".similar a").first).to_have_attribute(
        "href", re.compile(f"{ids['cat.jpg']}|{ids['close.jpg']}")
    )

    page.locator("[data-word=Chelsea] .why").press("Enter")
    expect(page.locator(".exemplars img")).to_have_count(2)
    page.locator(f".exemplars a[href*='{ids['cat.jpg']}']").click()
    expect(page.locator(".panel h1")).to_have_text("On the sofa")
    expect(page.locator(".about-photo")).to_contain_text("21 March 2019 at 11:04")
    expect(page.locator(".keyword")).to_have_text(["Chelsea"])
    expect(page.locator(".tag[data-word=Chelsea]")).to_have_count(0)
    expect(page.locator(".facts")).to_contain_text("X100V")

    page.keyboard.press("ArrowRight")
    expect(page.locator(".panel h1")).to_have_text("rocket.png")
    page.keyboard.press("Escape")
    expect(page).to_have_url("/")
    expect(page.get_by_role("link", name="rocket.png")).to_be_focused()


def test_markup_in_a_keyword_stays_text(album, new_page):
    page = new_page(album, f"?photo={album.ids()['coffee.jpg']}")
    expect(page.locator(".keyword")).to_have_text(MARKUP)
    expect(page.locator(".description")).to_have_text(MARKUP)
    page.locator(".keyword a").click()
    expect(page.locator(".tile .caption").first).to_contain_text(MARKUP)
    page.get_by_role("link", name="Words").click()
    page.locator(".word-card", has_text=MARKUP).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_word_page_help_and_the_theme(album, new_page):
    page = new_page(album, "words?word=Chelsea", color_scheme="dark")
    expect(page.locator(".figure", has_text="Your keywords").locator("strong")).to_have_text("2")
    expect(page.locator(".figures")).not_to_contain_text("checked")
    expect(page.locator(".relative", has_text="Home")).to_be_visible()
    expect(page.locator("html")).to_have_css("background-color", "rgb(19, 19, 20)")
    page.keyboard.press("t")
    page.reload()
    # The theme is set before the page, with its keys, is there.
    expect(heading(page)).to_have_text("Chelsea")
    expect(page.locator("html")).to_have_css("background-color", "rgb(252, 252, 252)")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys and search")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


@pytest.mark.parametrize(
    ("browser", "options"), [("chromium", PHONE | {"color_scheme": "dark"}), ("firefox", {})], ids=BROWSERS
)
def test_every_page_is_accessible_and_fits(album, new_page, browser, options):
    page = new_page(album, browser=browser, **options)
    for path, ready in {
        "/?q=cat+year:2020": ".related .chip, .facets .facet",
        "/?q=giraffe": ".closest",
        f"/?photo={album.ids()['cat.jpg']}": ".similar a",
        "/words": ".word-card",
        "/words?word=cat": ".strip",
        "/review": ".word-card",
        "/review?word=cat": ".card",
        "/review?by=photo": ".photo-words",
        "/people": ".state h1",
        "/map": ".cluster",
        "/duplicates": ".heading p",
        "/folders": ".chooser p",
        "/nowhere": "h1",
    }.items():
        page.goto(path)
        expect(page.locator(ready).first).to_be_attached()
        assert_accessible(page)


def test_the_focus_stays_on_a_facet_and_on_the_order(album, new_page):
    page = new_page(album)
    facet = page.locator(".facet", has_text="2020")
    facet.press("Enter")
    expect(heading(page)).to_have_text("2 photos")
    expect(facet).to_have_attribute("aria-current", "true")
    expect(facet).to_be_focused()
    page.get_by_label("Order").focus()
    page.get_by_label("Order").select_option("oldest")
    expect(page.locator(".tile img").first).to_have_attribute("alt", "close.jpg")
    expect(page.get_by_label("Order")).to_be_focused()


def test_back_keeps_the_filter_of_the_words(album, new_page):
    page = new_page(album, "words")
    page.get_by_label("Only my own words").check()
    page.get_by_role("searchbox", name="Find a word").fill("che")
    page.locator(".word-card").click()
    expect(heading(page)).to_have_text("Chelsea")
    page.go_back()
    expect(page.get_by_role("searchbox", name="Find a word")).to_have_value("che")
    expect(page.get_by_label("Only my own words")).to_be_checked()
    expect(page.locator(".word-card")).to_have_count(1)


def test_weaker_matches_come_below_the_matches_and_the_page_stays(album, new_page):
    page = new_page(album, "?q=cat", viewport={"width": 800, "height": 260})
    more = page.get_by_role("link", name="Show weaker matches")
    more.evaluate("(own) => own.scrollIntoView({ block: 'end' })")
    top = page.evaluate("scrollY")
    more.click()
    expect(heading(page)).to_have_text("6 photos")
    expect(more).to_have_count(0)
    # The browser scrolls by a few pixels to follow the heading, which gains a chip.
    assert top > 50
    assert page.evaluate("scrollY") == pytest.approx(top, abs=10)
    expect(page.locator(".tile").nth(3)).to_be_in_viewport()
    assert (
        list(album.ids("cat")) == [own["name"] for own in album.read("search", q="cat", all=1)["photos"]][:3]
    )


def test_on_a_phone_filters_show_and_only_a_whole_photo_is_swiped_away(album, new_page):
    page = new_page(album, "?q=year:2020", **PHONE)
    expect(page.locator(".active-filters")).to_contain_text("2020")
    page.get_by_role("link", name="mirrored.jpg").tap()
    expect(page.locator(".bar")).to_contain_text("1 of 2")
    page.keyboard.press("z")
    expect(page.locator(".stage.is-zoomed")).to_be_visible()
    drag_finger(page, (280, 200), (100, 200))
    expect(page.locator(".frame")).to_have_css("translate", "-180px")
    expect(page.locator(".panel h1")).to_have_text("mirrored.jpg")
    page.keyboard.press("z")
    expect(page.locator(".stage.is-zoomed")).to_have_count(0)
    drag_finger(page, (280, 200), (100, 200))
    expect(page.locator(".panel h1")).to_have_text("close.jpg")


def test_a_reason_outlines_its_region(album, new_page):
    photo = album.ids()["coffee.jpg"]
    page = new_page(album, f"?photo={photo}")
    page.locator("[data-word=coffee] .why").click()
    expect(page.locator(".outline")).to_have_text("coffee")
    frame, outline = (page.locator(own).bounding_box() for own in (".frame", ".outline"))
    left, _, width, _ = album.read(f"photos/{photo}/reason", word="coffee")["box"]
    assert (outline["x"] - frame["x"]) / frame["width"] == pytest.approx(left, abs=0.01)
    assert outline["width"] / frame["width"] == pytest.approx(width, abs=0.01)


def test_the_map_is_drawn_from_its_own_outlines_and_a_cluster_opens_its_photos(album, new_page):
    page = new_page(album, "map")
    expect(heading(page)).to_have_text("1 photo on the map")
    expect(page.locator(".map-summary")).to_contain_text("5 more have no position")
    # Paris is on land, and the sea is left clear.
    opacity = (
        "(canvas) => canvas.getContext('2d').getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data[3]"
    )
    page.wait_for_function(f"() => ({opacity})(document.querySelector('canvas')) === 255")
    page.get_by_role("link", name="1 photo near 48.85, 2.35").click()
    expect(page.locator(".tile img")).to_have_attribute("alt", "cat.jpg")
    page.goto("/map?q=cat&at=45,-30,6")
    expect(heading(page)).to_have_text("1 photo on the map")
    expect(page.get_by_role("link", name="Photos", exact=True)).to_have_attribute("href", "/?q=cat")
    assert page.locator("canvas").evaluate(opacity) == 0


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("words?word=unicorn", "Add it to a photo"),
        ("?photo=" + "0" * 64, "Search for it again"),
        ("?photo=0a", "link is whole"),
    ],
)
def test_an_old_link_says_what_to_do(album, new_page, path, advice):
    expect(new_page(album, path).locator(".state", has_text=advice)).to_be_visible()


def test_the_closest_photos_are_set_apart_where_none_matches(album, new_page):
    page = new_page(album, "?q=giraffe")
    closest = page.locator(".closest", has_text="These do not match")
    expect(closest.locator("img").first).to_be_visible()
    assert page.locator("main img").count() == closest.locator("img").count()
