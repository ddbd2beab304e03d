"""Correcting and reviewing in a browser."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import BROWSERS, PHONE, heading, saved
from tests.support.gallery import add_reds_and_blues, serving


@pytest.fixture
def gallery(library):
    add_reds_and_blues(library)
    with serving(library.collection) as client:
        library.index()
        client.correct(["red0.jpg", "red1.jpg"], "dog", "confirm")
        client.settle()
        yield client


@pytest.mark.parametrize("browser", BROWSERS)
def test_correct_a_photo_by_key_and_undo_it_all(gallery, library, new_page, browser):
    before = library.stored()
    page = new_page(gallery, f"?photo={gallery.ids()['red2.jpg']}", browser)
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
    saved(page, gallery)
    left = set(gallery.ids("dog"))
    assert left.isdisjoint(names[3:])
    expect(page.locator(".tile")).to_have_count(len(left))
    expect(page.locator(".selection")).to_have_count(0)

    page.keyboard.press("Control+a")
    expect(page.locator(".selection")).to_contain_text(f"{len(left)} selected")
    page.keyboard.press("a")
    page.keyboard.type("bea")
    page.get_by_role("option", name="beach").click()
    saved(page, gallery)
    assert set(gallery.ids("keyword:beach")) == left


def test_a_search_waits_for_the_name_that_is_being_saved(gallery, new_page):
    page, held = new_page(gallery, f"?photo={gallery.ids()['blue0.jpg']}"), []
    page.route("**/api/corrections", lambda route: held.append(route))
    page.get_by_role("combobox", name="Add a word").fill("Ruby")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Close").click()
    page.get_by_role("combobox", name="Search").fill("ruby")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_have_text("Saving “Ruby”…")
    held.pop().continue_()
    expect(page.locator(".tile img").first).to_have_attribute("alt", "blue0.jpg")


def test_judge_the_searched_word_photo_by_photo(gallery, library, new_page):
    names, page = list(gallery.ids("dog")), new_page(gallery, "?q=dog")
    page.get_by_role("link", name=names[2]).click()
    expect(page.locator(".panel h1")).to_have_text(names[2])
    page.keyboard.press("y")
    # By then the confirmed photo has moved up in the search.
    expect(page.locator(".keyword")).to_have_text("dog")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".panel h1")).to_have_text(names[3])
    page.keyboard.press("n")
    expect(page.locator(".bar")).to_contain_text("No longer a match")
    expect(page.locator(".rejection")).to_have_text("dog")
    saved(page, gallery)
    assert (library.show(names[2]).keywords, library.show(names[3]).rejections) == (("dog",), ("dog",))


def test_a_double_click_rejects_one_tag_and_undo_stays_on_a_phone(gallery, library, new_page):
    gallery.correct(["red0.jpg", "red1.jpg"], "beach", "confirm")
    gallery.settle()
    page = new_page(gallery, f"?photo={gallery.ids()['red2.jpg']}", **PHONE)
    page.clock.install()
    expect(page.locator(".tag")).to_have_count(2)
    first, second = (own.get_attribute("data-word") for own in page.locator(".tag").all())
    page.get_by_role("button", name=f"Reject “{first}”").hover()
    page.mouse.down()
    page.mouse.up()
    # The next tag's button now lies under the pointer.
    expect(page.locator(".rejection")).to_have_text(first)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    saved(page, gallery)
    assert library.show("red2.jpg").rejections == (first,)
    expect(page.locator(f".tag[data-word={second}]")).to_be_visible()

    page.clock.fast_forward(60_000)
    expect(page.locator(".toast")).to_have_count(0)
    page.locator(".bar").get_by_role("button", name=f"Undo: Rejected “{first}”").tap()
    expect(page.locator(f".tag[data-word={first}]")).to_be_visible()


def test_a_keyword_that_looks_like_syntax_opens_its_photos_and_a_words_page_follows(gallery, new_page):
    odd = ["-5 degrees", "year:2019", 'a "b" OR c']
    for word in odd:
        gallery.correct(["blue0.jpg"], word, "confirm")
    gallery.settle()
    page = new_page(gallery, f"?photo={gallery.ids()['blue0.jpg']}")
    for word in odd:
        page.locator(".keyword").get_by_role("link", name=word).click()
        expect(heading(page)).to_have_text("1 photo")
        expect(page.locator(".tile img")).to_have_attribute("alt", "blue0.jpg")
        page.go_back()

    page.goto("/words?word=dog")
    rejected = page.locator(".figure", has_text="Rejected").locator("strong")
    expect(rejected).to_have_text("0")
    page.get_by_role("link", name="red3.jpg").click()
    page.get_by_role("button", name="Reject “dog”").click()
    page.get_by_role("button", name="Close").click()
    expect(rejected).to_have_text("1")
    expect(page.get_by_role("link", name="red3.jpg")).to_have_count(0)
    rejected.click()
    expect(heading(page)).to_have_text("1 photo")


def test_a_review_teaches_the_photos_that_it_did_not_ask_about(gallery, library, new_page):
    page = new_page(gallery, "review")
    page.get_by_role("searchbox", name="Find a word").fill("beach")
    expect(page.locator(".word-card")).to_have_count(1)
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
    expect(page.locator(".card")).to_have_count(8)
    expect(page.locator(".card[data-verdict='']")).to_have_attribute("aria-label", asked[-1])
    expect(page.get_by_role("link", name=asked[-1])).to_be_focused()

    # A name's questions come once it is learnt, which the lease holds up.
    saved(page, gallery)
    with library.collection.store.lease.held():
        gallery.correct(["red0.jpg"], "Ruby", "confirm")
        page.goto("/review?word=Ruby")
        expect(page.locator(".review .state")).to_contain_text("Looking for photos")
    expect(page.locator(".card")).to_have_count(8)
