"""People, a catalogue's review, proposals, duplicates, videos and zoom in a browser."""

import pytest
from playwright.sync_api import expect

from pictag.store.extensions import Proposal, Run, save_run
from tests.support.browser import BROWSERS, assert_accessible, heading, saved
from tests.support.faces import portraits
from tests.support.gallery import MARKUP, add_reds_and_blues, serving
from tests.support.pictures import drawing, real_photo
from tests.support.videos import save_video


def test_people_are_named_merged_and_split(library, shared_data, new_page):
    for name in ("a1", "a2", "a3", "b1", "b2"):
        library.add(f"{name}.jpg", portraits(shared_data, name))
    library.index(faces=True)
    with serving(library.collection) as gallery:
        page = new_page(gallery, "people")
        page.locator(".person", has_text="3 photos").get_by_role("link").click()
        expect(page.locator(".face")).to_have_count(3)
        page.get_by_role("button", name="Name…").click()
        page.get_by_role("combobox", name="Name").fill("Anna")
        # The owner goes on while the name is being saved, and is not brought back.
        held = []
        page.route("**/api/people/name", lambda route: held.append(route))
        page.keyboard.press("Enter")
        page.get_by_role("link", name="People", exact=True).click()
        expect(page.locator(".person")).to_have_count(2)
        held[0].continue_()
        saved(page, gallery)
        expect(page.get_by_role("link", name="Anna, 3 photos")).to_be_visible()
        page.go_back()
        page.get_by_role("link", name="All people").click()
        page.get_by_role("checkbox", name="Select Anna").press("Space")
        expect(page.locator(".selection")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator(".selection")).to_be_hidden()
        for circle in page.get_by_role("checkbox").all():
            circle.click()
        assert_accessible(page)
        page.get_by_role("button", name="Merge").click()
        page.get_by_role("dialog").get_by_role("button", name="Merge").click()
        page.get_by_role("link", name="Anna, 5 photos").click()

        ids = gallery.ids()
        for name in ("b1.jpg", "b2.jpg"):
            page.locator(f".face:has([href*='{ids[name]}'])").get_by_role("checkbox").click()
        assert_accessible(page)
        page.get_by_role("button", name="Not “Anna”").click()
        expect(page.locator(".face")).to_have_count(3)
        assert set(gallery.ids("person:Anna")) == {"a1.jpg", "a2.jpg", "a3.jpg"}

        page.locator(".face a").first.click()
        expect(page.locator(".face-row")).to_contain_text("Anna")
        page.keyboard.press("f")
        expect(page.locator(".outline.is-face")).to_contain_text("Anna")
        page.keyboard.press("u")
        expect(page.locator(".toasts")).to_contain_text("cannot be undone")


def test_a_catalogue_is_reviewed_by_photo_and_its_proposals_answered(library, new_page):
    add_reds_and_blues(library, 3)
    library.index(closed=True)
    proposals = [
        Proposal(term, None, (), (), None, count, "notes.txt", 1, MARKUP, (str(library / "red0.jpg"),))
        for term, count in (("heron", 2), ("thing", 1))
    ]
    save_run(library.collection.store, Run(1, "", [], 1, "en", is_done=True, proposals=proposals))
    with serving(library.collection) as gallery:
        gallery.correct(["red0.jpg", "red1.jpg"], "dog", "confirm")
        gallery.settle()
        page = new_page(gallery, "review")
        page.get_by_role("link", name="Photo by photo").click()
        queue = list(gallery.ids("is:unreviewed"))
        for name in queue:
            expect(heading(page)).to_have_text(name)
            page.keyboard.press("c" if name == "red2.jpg" else "ArrowRight")
        expect(heading(page)).to_have_text("Only the photos that you skipped are left")
        assert library.show("red2.jpg").keywords == ("dog",)
        page.keyboard.press("u")
        expect(heading(page)).to_have_text("red2.jpg")
        expect(page.locator(".heading p")).to_have_text(f"{len(queue)} photos to review")

        page.get_by_role("link", name="Review", exact=True).click()
        page.get_by_role("link", name="2 proposals").click()
        expect(page.locator("blockquote").first).to_contain_text(MARKUP)
        assert_accessible(page)
        page.get_by_role("button", name="Refuse “thing”").click()
        expect(page.locator(".proposal h2")).to_have_text(["heron"])
        page.get_by_role("button", name="Accept “heron”").click()
        expect(page.locator(".proposal")).to_have_count(0)
        saved(page, gallery)
        assert {own["word"] for own in gallery.read("words")} & {"heron", "thing"} == {"heron"}


@pytest.fixture(scope="module")
def media(module_library):
    library = module_library
    library.lexicon.write_text("cat\ncoffee\nrocket\n")
    scenes = [(real_photo(name).resize((320, 240)), 5) for name in ("coffee", "rocket", "chelsea")]
    save_video(library / "morning.webm", scenes, codec="libvpx", rate=2)
    library.add("large.jpg", drawing(1, (3000, 2000)))
    library.add("small.jpg", drawing(1, (3000, 2000)).resize((900, 600)))
    library.index(encoder="siglip2")
    with serving(library.collection) as gallery:
        yield gallery


@pytest.mark.parametrize("browser", BROWSERS)
def test_a_video_starts_at_the_moment_that_matches(media, new_page, browser):
    page = new_page(media, "?q=cat", browser)
    page.get_by_role("link", name="morning.webm").click()
    page.wait_for_function("() => document.querySelector('video')?.readyState >= 2")
    assert 10 <= page.locator("video").evaluate("({ currentTime }) => currentTime") < 15


def test_copies_stand_side_by_side_and_zoom_shows_every_pixel(media, new_page):
    page = new_page(media, "duplicates")
    expect(page.locator("figcaption")).to_contain_text(["The best3,000 × 2,000", "Looks the same900 × 600"])
    page.get_by_role("link", name="large.jpg").click()
    expect(page.get_by_alt_text("The photo", exact=True)).to_have_js_property("naturalWidth", 2560)
    page.get_by_alt_text("The photo", exact=True).click()
    whole = page.get_by_alt_text("The photo at full size")
    expect(whole).to_have_js_property("naturalWidth", 3000)
    assert whole.bounding_box()["width"] == pytest.approx(3000, abs=1)
