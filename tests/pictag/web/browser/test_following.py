"""An open page shows what the index holds, whatever happens to the index, its engine and its files."""

import threading

from playwright.sync_api import expect

from pictag.collection import Collection
from pictag.node.local import LocalNode
from tests.support.browser import BROWSERS, assert_accessible, heading, saved, tile_names
from tests.support.gallery import add_reds_and_blues, serving
from tests.support.library import Library
from tests.support.pictures import drawing


def test_nothing_looks_saved_while_the_engine_is_stopped(own_home, tmp_path, new_page):
    library = Library(Collection(home=own_home), tmp_path)
    add_reds_and_blues(library)
    library.index()
    with serving(library.collection) as gallery:
        gallery.correct(["red0.jpg", "red1.jpg"], "dog", "confirm")
        gallery.settle()
        ids, names = gallery.ids(), ("red2.jpg", "red3.jpg")
        pages = [
            new_page(gallery, f"?photo={ids[name]}", own) for name, own in zip(names, BROWSERS, strict=True)
        ]
        review = new_page(gallery, "review?word=beach")
        expect(review.locator(".card")).to_have_count(8)
        for page in pages:
            page.get_by_role("combobox", name="Add a word").fill("to print")
            page.keyboard.press("Enter")
            expect(page.locator(".keyword")).to_have_text("to print")
            saved(page, gallery)

        LocalNode(own_home).stop()
        for page in pages:
            page.get_by_role("button", name="Reject “dog”").click()
            expect(page.get_by_role("alert")).to_contain_text("“dog” was not saved")
            page.get_by_role("combobox", name="Add a word").fill("Ruby")
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_contain_text("“Ruby” was not saved")
            expect(page.locator(".panel .banner")).to_contain_text("Nothing can be saved")
            expect(page.locator(".keyword, .is-saving, .rejection")).to_have_text(["to print"])
            expect(page.locator(".tag[data-word=dog]")).to_be_visible()
        review.keyboard.press("y")
        expect(review.get_by_role("alert")).to_contain_text("was not saved")
        expect(review.locator(".card[data-verdict='']")).to_have_count(8)
        expect(review.locator(".card a").first).to_be_focused()
        review.locator(".card a").first.click()
        expect(review.locator(".panel .state")).to_contain_text("not answering")

        LocalNode(own_home).start()
        for page, name in zip(pages, names, strict=True):
            expect(page.locator(".banner")).to_have_count(0)
            page.locator(".viewer").press("u")
            expect(page.locator(".toasts")).to_contain_text("“Ruby” was not saved, so nothing was undone")
            expect(page.locator(".keyword, .is-saving, .rejection")).to_have_text(["to print"])
            assert (library.show(name).keywords, library.show(name).rejections) == (("to print",), ())
        expect(review.get_by_alt_text("The photo", exact=True)).to_have_js_property("naturalHeight", 120)
        expect(review.locator(".notice, .panel .state")).to_have_count(0)
    expect(pages[0].locator(".panel .banner")).to_contain_text("pictag serve")


def test_open_pages_follow_a_first_scan_and_a_later_one(library, new_page):
    def add(numbers):
        for number in numbers:
            taken = f"2020:01:01 {number // 60:02d}:{number % 60:02d}:00"
            library.add(f"{number}.jpg", drawing(number, (48, 36)), taken=taken)

    with serving(library.collection) as gallery:
        pages = [new_page(gallery, "", own, viewport={"width": 900, "height": 500}) for own in BROWSERS]
        for page in pages:
            expect(heading(page)).to_have_text("Welcome to pictag")
        add(range(130))
        scan = threading.Thread(target=library.index)
        scan.start()
        for page in pages:
            expect(heading(page)).to_have_text("130 photos")
        scan.join()
        for page in pages:
            page.wait_for_function("() => (scrollTo(0, 1e6), document.querySelector('[alt=\"0.jpg\"]'))")
            expect(page.get_by_alt_text("0.jpg", exact=True)).to_be_in_viewport()
            assert page.locator(".tile").count() < 40
        staying, leaving = pages
        leaving.keyboard.press("2")
        expect(heading(leaving)).to_have_text("Words")

        for number in (1, 2):
            (library / f"{number}.jpg").unlink()
        add(range(130, 133))
        library.index()
        leaving.go_back()
        for page in pages:
            expect(heading(page)).to_have_text("131 photos")
            expect(page.get_by_alt_text("0.jpg", exact=True)).to_be_in_viewport()
            shown = tile_names(page)
            assert shown == list(gallery.ids())[-len(shown) :]
            assert shown[-3:] == ["4.jpg", "3.jpg", "0.jpg"]

        # The browser has this photo's pictures by now.
        staying.get_by_alt_text("0.jpg", exact=True).click()
        expect(staying.get_by_alt_text("The photo", exact=True)).to_have_js_property("naturalWidth", 48)
        download = staying.get_by_role("button", name="Download the original")
        with staying.expect_download() as started:
            download.click()
        assert started.value.suggested_filename == "0.jpg"
        (library / "0.jpg").unlink()
        download.click()
        expect(staying.locator(".toast")).to_contain_text("0.jpg: no such file")
        staying.reload()
        expect(staying.locator(".notice")).to_contain_text("0.jpg: no such file")
        expect(download).to_have_count(0)


def test_a_first_run_from_the_browser(library, new_page, tmp_path):
    library.add("Holidays/a.jpg")
    library.add("Holidays/b.jpg", seed=1)
    library.add("Old/c.jpg", seed=2)
    (library / "Holidays" / "broken.jpg").write_bytes(b"no photo")
    with serving(library.collection) as gallery:
        page = new_page(gallery)
        expect(page.locator(".chooser p")).to_be_visible()
        page.get_by_role("textbox", name="Folder").fill(str(library.root))
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Holidays").click()
        expect(page.get_by_role("textbox", name="Folder")).to_have_value(str(library / "Holidays"))
        page.get_by_role("button", name="Add this folder").click()
        expect(page.locator(".scan h2")).to_contain_text("Reading")
        assert_accessible(page)
        page.get_by_role("link", name="Photos", exact=True).click()
        expect(heading(page)).to_have_text("2 photos", timeout=300_000)
        page.get_by_role("link", name="Add photos").click()
        expect(page.locator(".scan")).to_contain_text("2 photos added", timeout=300_000)
        expect(page.locator(".scan details")).to_contain_text("broken.jpg")
