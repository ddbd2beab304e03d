"""Correcting and reviewing in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.gallery import add_reds_and_blues, serving


@pytest.fixture
def gallery(library):
    add_reds_and_blues(library)
    with serving(library.collection) as client:
        library.index()
        client.correct(["red0.jpg", "red1.jpg"], "dog", "confirm")
        client.settle()
        yield client


def saved(page, gallery):
    page.evaluate("import('/static/js/corrections.js').then(({ settled }) => settled())")
    gallery.settle()


def test_correct_a_photo_by_key_and_undo_it_all(gallery, library, new_page):
    before = library.stored()
    page = new_page(gallery, f"?photo={gallery.ids()['red2.jpg']}")
    page.locator("[data-word=dog] .why").press("n")
    expect(page.locator(".rejection")).to_have_text("dog")
    page.keyboard.press("a")
    page.keyboard.type("Ruby")
    page.keyboard.press("Enter")
    expect(page.locator(".keyword")).to_have_text("Ruby")
    saved(page, gallery)
    assert (library.show("red2.jpg").keywords, library.show("red2.jpg").rejections) == (("Ruby",), ("dog",))

    page.keyboard.press("Escape")
    page.keyboard.press("u")
    page.keyboard.press("Control+z")
    expect(page.locator(".keyword, .rejection")).to_have_count(0)
    expect(page.locator(".tag[data-word=dog]")).to_be_visible()
    saved(page, gallery)
    assert library.stored() == before


def test_correct_a_selection(gallery, library, new_page):
    page = new_page(gallery, "?q=dog")
    expect(page.locator(".tile")).to_have_count(6)
    names = list(gallery.ids("dog"))
    page.get_by_role("checkbox", name=names[3]).click()
    page.get_by_role("link", name=names[5]).click(modifiers=["Shift"])
    page.get_by_role("button", name="Reject “dog”").click()
    expect(page.locator(".tile[data-verdict=reject]")).to_have_count(3)
    saved(page, gallery)
    assert set(gallery.ids("dog")).isdisjoint(names[3:])

    page.keyboard.press("Control+a")
    page.keyboard.press("a")
    page.keyboard.type("bea")
    page.get_by_role("option", name="beach").click()
    saved(page, gallery)
    assert set(gallery.ids("keyword:beach")) == set(names)


def test_judge_the_searched_word_photo_by_photo(gallery, library, new_page):
    names, page = list(gallery.ids("dog")), new_page(gallery, "?q=dog")
    page.get_by_role("link", name=names[2]).click()
    for key in ("y", "ArrowRight", "n"):
        page.keyboard.press(key)
    expect(page.locator(".rejection")).to_have_text("dog")
    saved(page, gallery)
    assert (library.show(names[2]).keywords, library.show(names[3]).rejections) == (("dog",), ("dog",))


def test_a_correction_that_is_not_saved_is_taken_back(gallery, new_page):
    page = new_page(gallery, f"?photo={gallery.ids()['red2.jpg']}")
    page.route("**/api/corrections", lambda route: route.abort())
    page.get_by_role("button", name="Confirm “dog”").click()
    expect(page.get_by_role("alert")).to_contain_text("“dog” was not saved")
    expect(page.locator(".tag[data-word=dog]")).to_be_visible()
    expect(page.locator(".keyword")).to_have_count(0)


def test_a_review_teaches_the_photos_that_it_did_not_ask_about(gallery, new_page):
    page = new_page(gallery, "review")
    page.get_by_role("searchbox", name="Find a word").fill("beach")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_have_count(8)
    asked = [card.get_attribute("aria-label") for card in page.locator(".card").all()]
    for name in asked:
        page.keyboard.press("y" if name.startswith("blue") else "n")

    expect(page.locator(".card")).to_have_count(4)
    assert {card.get_attribute("aria-label") for card in page.locator(".card").all()}.isdisjoint(asked)
    expect(page.locator(".heading")).to_contain_text("6 photos tagged+6")
    assert set(gallery.ids("tag:beach")) == {f"blue{number}.jpg" for number in range(6)}

    page.keyboard.press("u")
    expect(page.locator(".card[data-verdict='']")).to_have_attribute("aria-label", asked[-1])
    expect(page.get_by_role("link", name=asked[-1])).to_be_focused()
