"""The manual stays true: its links, its command reference, and the commands that it shows."""

import json
import os
import re
import shlex
import shutil
from functools import partial
from unittest import mock

import pytest
from PIL import Image

import pictag as package
from pictag.exchange.photo_records import records, show
from tests.support.manual import DOCS, blocks, run_guide, session, text_of
from tests.support.pictures import real_photo, save_photo
from tests.support.reference import commands, reference

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
ORDINARY_CAPITALS = {"KB", "MB", "GB", "ID", "AT", "ACM", "CC", "CC0", "BY", "NASA"}


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"^```.*?^```", "", text_of(page), flags=re.M | re.S), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def number_of(path):
    return int(path.removesuffix(".jpg")[-4:])


def photos_in(printed):
    """The numbers of the photos that each search found."""
    return {line: [*map(number_of, output.splitlines())] for line, output in printed if " search " in line}


def motorcycle():
    from skimage import data

    return Image.fromarray(data.stereo_motorcycle()[0])


@pytest.fixture
def follow(pictag, tmp_path, monkeypatch, capsys):
    """Runs a guide in `tmp_path`, on `collection`."""
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, pictag.environment, clear=True):
        yield partial(run_guide, capsys=capsys)


@pytest.fixture
def pictures(tmp_path):
    cat = real_photo("chelsea")
    photos = [
        cat,
        cat.crop((40, 0, 400, 300)),
        cat.rotate(8),
        *map(real_photo, ("coffee", "rocket", "astronaut")),
    ]
    for number, photo in enumerate(photos, 1):
        save_photo(tmp_path / "Pictures" / f"IMG_{number:04}.jpg", photo)
    return tmp_path / "Pictures"


def test_the_command_reference_is_current():
    assert text_of(DOCS / "commands.md") == reference(), "run scripts/reference"


def test_the_manual_has_at_most_22000_words():
    assert sum(len(text_of(page).split()) for page in PAGES) <= 22_000


def test_links_lead_to_their_page_and_heading():
    for page in [*PAGES, ROOT / "THIRD_PARTY.md", ROOT / "mappings" / "README.md"]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


def test_the_readme_lists_every_page():
    readme = text_of(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_the_pages_that_the_source_names_exist():
    for folder in ("benchmarks", "docker", "examples", "indexer", "plugin"):
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".py", ".yml", ".sh"):
                for name in re.findall(r"(?<![\w/])docs/([\w-]+\.md)", text_of(path)):
                    assert (DOCS / name).exists(), f"{path} names {name}"


def test_the_glossary_has_every_abbreviation():
    known = set(re.findall(r"\w+", text_of(DOCS / "glossary.md"))) | ORDINARY_CAPITALS
    for page in PAGES:
        # The command reference puts its placeholders in capitals, and code is no prose.
        if page.name != "commands.md":
            prose = re.sub(r"^```.*?^```|`[^`]*`|\]\([^)]*\)", "", text_of(page), flags=re.M | re.S)
            assert set(re.findall(r"\b[A-Z]{2}[A-Z\d]*\b", prose)) - known == set(), page.name


def test_every_command_in_the_manual_exists_with_its_options():
    known = {tuple(name.split()[1:]): command for name, command in commands()}
    for page in PAGES:
        shown = "".join(blocks(page, "sh")) + "".join(f"{line}\n" for line, _ in session(page))
        for line in re.findall(r"^(?:pictag|uv run pictag|scripts/run) (.*)", shown, re.MULTILINE):
            words = shlex.split(line.rstrip("\\"), comments=True)
            command = known.get(tuple(words[:2])) or known.get(tuple(words[:1]))
            if not command and all(word.startswith("-") for word in words[1:2]):
                command = known.get((words[0], "list"))
            assert command, f"{page.name}: {line}"
            options = {
                name for parameter in command.params for name in parameter.opts + parameter.secondary_opts
            }
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= options | {"--"}, (
                line
            )


def test_the_api_page_names_the_whole_public_interface():
    page = text_of(DOCS / "api.md")
    assert [name for name in package.__all__ if not re.search(rf"[`( =]{name}[`(]", page)] == []
    assert all(callable(getattr(package, name)) for name in package.__all__)


def test_the_family_guide(pictures, follow, collection):
    save_photo(pictures / "IMG_0007.jpg", motorcycle(), taken="2008:10:22 16:28:39", location=(43.47, 11.88))
    save_photo(pictures / "IMG_0008.jpg", real_photo("astronaut").crop((60, 0, 400, 340)))
    found = photos_in(follow("guide-family.md"))

    assert sorted(found["pictag search cat"]) == [1, 2, 3]
    assert found['pictag search "a parked motorcycle"'] == [7]
    assert found["pictag search Italy october 2008"] == [7]
    assert sorted(found["pictag search Biscuit"][:2]) == [1, 2]
    assert found["pictag search Biscuit"][2:] == [3]
    photos = {number_of(own.path): own for own in records(collection)}
    assert {at for at, own in photos.items() if "Biscuit" in {tag.word for tag in own.tags}} == {1, 2, 3}
    assert photos[4].rejections == ("Biscuit",)
    assert {at for at, own in photos.items() if "Ben" in own.people} == {6, 8}
    assert "Biscuit" in (pictures / "IMG_0001.jpg.xmp").read_text("utf-8")


def test_the_archive_guide(tmp_path, follow, collection):
    photos = {1: real_photo("chelsea"), 5: real_photo("coffee"), 15: motorcycle(), 28: real_photo("rocket")}
    for number, photo in photos.items():
        save_photo(tmp_path / "Archive" / f"{number:04}.jpg", photo)
    (tmp_path / "terms.csv").write_text(*blocks(DOCS / "guide-archive.md", "csv"))
    found = photos_in(follow("guide-archive.md"))

    assert found["pictag search Animals"] == [1]
    assert found["pictag search is:unreviewed tag:Vehicles"][0] == 15
    assert show(collection, tmp_path / "Archive" / "0028.jpg").rejections == ("Buses",)
    (sidecar,) = tmp_path.glob("Archive/*.xmp")
    assert (sidecar.name, "Vehicles|Motorcycles" in sidecar.read_text("utf-8")) == ("0015.jpg.xmp", True)
    assert [word in (tmp_path / "catalogue.csv").read_text("utf-8") for word in ("Motorcycles", "Cats")] == [
        True,
        False,
    ]
    assert "Zebras" in (tmp_path / "terms.ttl").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("curl"), reason="the guide needs curl")
def test_the_search_engineers_guide(tmp_path, follow, shop):
    lines = []
    for number, photo in enumerate((real_photo("chelsea"), real_photo("chelsea").rotate(8), motorcycle()), 1):
        save_photo(tmp_path / "images" / f"{number}.jpg", photo)
        lines += [{"index": {"_id": f"sku-{number}"}}, {"photo": {"path": f"{number}.jpg"}}]
    (tmp_path / "products.ndjson").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    shop.made.append(shop.name)
    printed = follow("guide-engineer.md", products=shop.name)
    cats, facets = (json.loads(output) for line, output in printed if "_search" in line)

    assert sorted(hit["_id"] for hit in cats["hits"]["hits"]) == ["sku-1", "sku-2"]
    assert {"key": "animal", "doc_count": 2} in facets["aggregations"]["top"]["buckets"]
    assert "person" in shop.sources()["sku-2"]["dcmrm"]["rejected"]


def test_the_api_example(pictures, collection, monkeypatch, capsys):
    monkeypatch.chdir(pictures.parent)
    monkeypatch.setattr(package, "Collection", lambda name: collection, raising=False)
    exec(blocks(DOCS / "api.md", "python")[0], {})
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], len(lines), lines[-1]) == ("6 added, 0 failed", 5, "('Biscuit',)")
