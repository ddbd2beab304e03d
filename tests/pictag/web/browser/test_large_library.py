"""Moving about in, and correcting, more photos than a page ever holds or the model learns from at once."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.browser import BROWSERS, heading, saved, tile_names
from tests.support.gallery import serving
from tests.support.pictures import BLUE, RED, drawing

PHOTOS, MONTH = 2_100, 35


def name_of(number):
    return f"{number:04d}.jpg"


@pytest.fixture(scope="module")
def large(module_library):
    """Five years from 2015 on, in the order of the names. The first month's photos are red."""
    for number in range(PHOTOS):
        month, minute = divmod(number, MONTH)
        taken = f"{2015 + month // 12}:{1 + month % 12:02d}:01 12:{minute:02d}:00"
        picture = drawing(number, (32, 24), BLUE if month else RED)
        module_library.add(name_of(number), picture, taken=taken)
    module_library.index()
    with serving(module_library.collection) as gallery:
        gallery.library = module_library
        yield gallery


@pytest.mark.parametrize("browser", BROWSERS)
def test_a_jump_to_any_month_shows_it_with_few_elements(large, new_page, browser):
    page = new_page(large, browser=browser)
    expect(heading(page)).to_have_text("2,100 photos")
    timeline = page.get_by_role("slider", name="Timeline")
    for key, month, newest in [
        ("PageDown", "December 2018", 48 * MONTH - 1),
        ("End", "January 2015", MONTH - 1),
        ("ArrowUp", "February 2015", 2 * MONTH - 1),
    ]:
        timeline.press(key)
        expect(timeline).to_have_attribute("aria-valuetext", month)
        expect(page.get_by_role("heading", name=month)).to_be_in_viewport()
        expect(page.locator(f".tile:has([aria-label='Select {name_of(newest)}'])")).to_be_in_viewport()
        assert page.locator("*").count() < 800
    box = timeline.bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + box["height"] * 30.5 / 60)
    expect(page.get_by_role("heading", name="June 2017")).to_be_in_viewport()


def test_the_month_on_show_stays_when_newer_photos_come_and_go(large, new_page):
    page = new_page(large)
    page.get_by_role("slider", name="Timeline").press("PageDown")
    month = page.get_by_role("heading", name="December 2018")
    expect(page.get_by_alt_text(name_of(48 * MONTH - 1))).to_be_in_viewport()
    place = month.bounding_box()["y"]
    page.keyboard.press("/")
    path = large.library.add("new.jpg", drawing(PHOTOS, (32, 24), BLUE), taken="2025:01:01 12:00:00")
    for total in ("2,101", "2,100"):
        large.library.index()
        expect(heading(page)).to_have_text(f"{total} photos")
        assert month.bounding_box()["y"] == pytest.approx(place, abs=1)
        path.unlink(missing_ok=True)


def test_a_bookmarked_photo_deep_in_a_search_has_its_neighbours(large, new_page):
    (photo,) = large.read("search", offset=1_500, limit=1)["photos"]
    page = new_page(large, f"?photo={photo['id']}")
    expect(page.locator(".bar")).to_contain_text("1,501 of 2,100")
    page.get_by_role("button", name="Next photo").click()
    expect(page.locator(".bar")).to_contain_text("1,502 of 2,100")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name=name_of(PHOTOS - 1_502))).to_be_focused()
    expect(page.get_by_role("link", name=name_of(PHOTOS - 1_502))).to_be_in_viewport()


def test_a_month_is_downloaded(large, new_page):
    page = new_page(large, "?sort=oldest")
    page.get_by_role("button", name="Select the 35 photos of January 2015").click()
    expect(page.locator(".selection")).to_contain_text("35 selected")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(started.value.path()) as archive:
        assert sorted(archive.namelist()) == [name_of(number) for number in range(MONTH)]
        assert archive.read("0007.jpg") == (large.library / "0007.jpg").read_bytes()


def test_a_name_that_one_browser_teaches_spreads_in_the_other(large, new_page):
    watching, teaching = new_page(large, "?q=tag:Ruby"), new_page(large, "?sort=oldest", "firefox")
    expect(heading(watching)).to_contain_text("No matches")
    expect(teaching.locator(".tile").first).to_be_visible()
    teaching.keyboard.press("ArrowRight")
    expect(teaching.locator(".tile a").first).to_be_focused()
    for _ in range(7):
        teaching.keyboard.press("Shift+ArrowRight")
    expect(teaching.locator(".selection")).to_contain_text("8 selected")
    teaching.keyboard.press("a")
    teaching.get_by_role("combobox", name="Word").fill("Ruby")
    teaching.keyboard.press("Enter")
    expect(teaching.locator(".mark")).to_have_text(["Ruby"] * 8)
    saved(teaching, large)

    found = list(large.ids("tag:Ruby"))
    assert len(found) > 8
    assert set(found) <= {name_of(number) for number in range(MONTH)}
    expect(heading(watching)).to_have_text(f"{len(found)} photos")
    expect(watching.locator(".tile img").first).to_have_attribute("alt", found[0])
    assert set(tile_names(watching)) <= set(found)
    teaching.keyboard.press("u")
    expect(heading(watching)).to_contain_text("No matches")
    large.settle()


def test_all_photos_are_corrected_at_once_and_undone(large, new_page):
    page = new_page(large)
    expect(page.locator(".tile").first).to_be_visible()
    page.keyboard.press("Control+a")
    expect(page.locator(".selection")).to_contain_text("2,100 selected")
    page.keyboard.press("r")
    page.get_by_role("combobox", name="Word").fill("beach")
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("Rejected “beach” on 2,100 photos")
    assert large.read("search", q="rejected:beach")["total"] == PHOTOS
    page.keyboard.press("u")
    expect(page.locator(".toast")).to_contain_text("Undone")
    assert large.read("search", q="rejected:beach")["total"] == 0
