"""Searching and opening photos in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.gallery import MARKUP, serving
from tests.support.pictures import drawing

PHONE = {"viewport": {"width": 360, "height": 720}, "is_mobile": True, "has_touch": True}


def test_search_with_completion_and_facets_lives_in_the_url(album, new_page):
    page = new_page(album)
    expect(page.locator(".tile")).to_have_count(6)
    page.keyboard.press("/")
    page.keyboard.type("chel")
    expect(page.get_by_role("option").first).to_contain_text("Chelsea")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".tile")).to_have_count(3)

    page.locator(".facet", has_text="2019").click()
    expect(page).to_have_url("/?q=Chelsea+year%3A2019")
    page.reload()
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.get_by_role("combobox", name="Search")).to_have_value("Chelsea year:2019")
    page.locator(".facet[aria-current]").click()
    expect(page.locator(".tile")).to_have_count(3)
    page.go_back()
    expect(page.locator(".tile")).to_have_count(1)


def test_no_matches_offer_the_nearest_words(album, new_page):
    page = new_page(album, "?q=giraffe")
    expect(page.get_by_role("heading", level=1)).to_have_text("No matches for “giraffe”")
    page.get_by_role("link", name="cat", exact=True).click()
    expect(page.locator(".tile")).to_have_count(3)


def test_a_photo_by_keyboard_with_its_reason_and_similar_photos(album, new_page):
    ids, page = album.ids(), new_page(album)
    expect(page.locator(".tile img.is-loaded")).to_have_count(6)
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".panel h1")).to_have_text("mirrored.jpg")
    expect(page.get_by_alt_text("The photo", exact=True)).to_have_js_property("naturalWidth", 451)
    expect(page.locator(".similar a").first).to_have_attribute(
        "href", re.compile(f"{ids['cat.jpg']}|{ids['close.jpg']}")
    )

    page.locator("[data-word=Chelsea] .why").press("Enter")
    expect(page.locator(".exemplars img.is-loaded")).to_have_count(2)
    page.locator(f".exemplars a[href*='{ids['cat.jpg']}']").click()
    expect(page.locator(".panel h1")).to_have_text("On the sofa")
    expect(page.locator(".panel header")).to_contain_text("21 March 2019 at 11:04")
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
    expect(page.locator(".figure").last).to_contain_text("on your 2 keywords")
    expect(page.locator(".relative", has_text="Home")).to_be_visible()
    expect(page.locator("html")).to_have_css("background-color", "rgb(19, 19, 20)")
    page.keyboard.press("t")
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", "rgb(252, 252, 252)")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys and search")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_every_page_fits_a_phone(album, new_page):
    page = new_page(album, **PHONE)
    for path, ready in {
        "/?q=cat": ".tile",
        f"/?photo={album.ids()['coffee.jpg']}": ".facts",
        "/words": ".word-card",
        "/words?word=cat": ".figure",
        "/review?word=cat": ".card",
    }.items():
        page.goto(path)
        expect(page.locator(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_rows_are_justified_and_stay_put_as_photos_are_added(album, new_page):
    layouts = new_page(album, "words").evaluate(
        """async () => {
            const { layOut } = await import("/static/js/layout.js");
            const photo = (_, at) => ({ width: 1 + (at * 37) % 90, height: 1 + (at * 53) % 70 });
            const frame = { width: 1000, rowHeight: 200, gap: 4 };
            return [200, 400].map((length) => layOut(Array.from({ length }, photo), frame).boxes);
        }"""
    )
    full_rows = [box for box in layouts[0] if box["top"] < layouts[0][-1]["top"]]
    assert full_rows == layouts[1][: len(full_rows)]
    assert set({box["top"]: box["left"] + box["width"] for box in full_rows}.values()) == {1000}
    assert all(120 < box["height"] < 330 for box in full_rows)


def test_starts_empty_then_scrolls_without_end_and_comes_back_to_its_place(library, new_page):
    with serving(library.collection) as gallery:
        page = new_page(gallery, viewport={"width": 900, "height": 500})
        expect(page.locator(".state")).to_contain_text("pictag index")
        for number in range(130):
            taken = f"2020:01:01 {number // 60:02d}:{number % 60:02d}:00"
            library.add(f"{number}.jpg", drawing(number, (48, 36)), taken=taken)
        library.index()
        page.reload()
        expect(page.get_by_alt_text("129.jpg")).to_be_visible()

        last = page.get_by_alt_text("0.jpg", exact=True)
        page.wait_for_function("() => (scrollTo(0, 1e6), document.querySelector('[alt=\"0.jpg\"]'))")
        expect(last).to_be_in_viewport()
        assert page.locator(".tile").count() < 40
        page.get_by_role("link", name="Words").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Words")
        page.go_back()
        expect(last).to_be_in_viewport()

        (library / "0.jpg").unlink()
        last.click()
        expect(page.get_by_role("alert")).to_contain_text("0.jpg: no such file")
    page.keyboard.press("2")
    expect(page.locator("main .state")).to_contain_text("pictag serve")


@pytest.mark.parametrize(
    ("path", "advice"),
    [("words?word=unicorn", "Add it to a photo"), ("?photo=" + "0" * 64, "Search for it again")],
)
def test_an_old_link_says_what_to_do(album, new_page, path, advice):
    expect(new_page(album, path).locator(".state", has_text=advice)).to_be_visible()


def test_the_closest_photos_are_set_apart_where_none_matches(album, new_page):
    page = new_page(album, "?q=giraffe")
    closest = page.locator(".closest", has_text="These do not match")
    expect(closest.locator("img").first).to_be_visible()
    assert page.locator("main img").count() == closest.locator("img").count()
