import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pictag.retrieval.appearance import Appearance
from tests.support.gallery import MARKUP

CATS = {"cat.jpg", "close.jpg", "mirrored.jpg"}


def test_searches_by_word_keyword_and_sentence(album):
    assert set(album.ids("cat")) == CATS
    assert set(album.ids("keyword:Chelsea")) == {"cat.jpg", "close.jpg"}
    assert next(iter(album.ids("a cup with a spoon on a saucer"))) == "coffee.jpg"


def test_a_slow_sentence_holds_up_no_other_search(album, monkeypatch):
    of_text, began, may_end = Appearance.of_text, threading.Event(), threading.Event()

    def slowly(*arguments, **options):
        began.set()
        assert may_end.wait(60)
        return of_text(*arguments, **options)

    monkeypatch.setattr(Appearance, "of_text", slowly)
    with ThreadPoolExecutor() as pool:
        sentence = pool.submit(album.ids, "a cup with a spoon on a saucer")
        assert began.wait(60)
        assert set(album.ids("cat")) == CATS
        may_end.set()
        assert "coffee.jpg" in sentence.result()


def test_pages_list_every_photo_once_newest_first(album):
    pages = [album.read("search", limit=4)]
    pages.append(album.read("search", limit=4, cursor=pages[0]["cursor"]))
    names = [photo["name"] for page in pages for photo in page["photos"]]
    assert names[:4] == ["mirrored.jpg", "close.jpg", "cat.jpg", "rocket.png"]
    assert (len(set(names)), pages[0]["total"], pages[0]["sort"], pages[1]["cursor"]) == (
        6,
        6,
        "newest",
        None,
    )


def test_each_facet_finds_as_many_as_it_counts(album):
    facets = album.read("search", facets=True)["facets"]
    assert set(facets) == {"tags", "person", "year", "place", "kind", "camera", "folder"}
    for facet in facets["year"] + facets["camera"] + facets["tags"]:
        assert album.read("search", q=facet["term"])["total"] == facet["count"], facet


@pytest.mark.parametrize(
    ("q", "word"), [("Cats", "cat"), ("tag:cat year:2020", "cat"), ("cat coffee", None), ("", None)]
)
def test_names_the_one_word_of_a_search(album, q, word):
    assert album.read("search", q=q, facets=True)["word"] == word


def test_no_matches_come_with_the_nearest_words(album):
    answer = album.read("search", q="giraffe")
    assert (answer["total"], answer["photos"]) == (0, [])
    assert "cat" in answer["nearest"]
    assert album.read("search", q="giraffe", all=True)["total"] > 0


def test_similar_photos_leave_the_photo_out(album):
    photos = album.read("search", like=album.ids()["cat.jpg"], limit=2)["photos"]
    assert {photo["name"] for photo in photos} == CATS - {"cat.jpg"}


def test_completes_searches_and_words(album):
    assert album.read("complete", q="year:2020 chel")[0]["text"] == "year:2020 Chelsea"
    assert [(own["word"], own["count"]) for own in album.read("words/complete", q="C")] == [
        ("Chelsea", 3),
        ("cat", 3),
        ("coffee", 1),
    ]


def test_a_photo_has_its_metadata_and_keywords_apart_from_tags(album):
    photo = album.read(f"photos/{album.ids()['cat.jpg']}")
    assert photo["keywords"] == [{"word": "Chelsea", "origins": ["file"]}]
    assert 0.25 < {tag["word"]: tag["score"] for tag in photo["tags"]}["cat"] <= 1
    assert (photo["title"], photo["taken"], photo["rating"]) == ("On the sofa", "2019-03-21T11:04:22", 4)
    assert photo["location"] == pytest.approx({"lat": 48.85, "lon": 2.35})
    assert set(album.ids(photo["camera"]["term"])) == {"cat.jpg"}
    assert set(album.ids(photo["files"][0]["folder"]["term"])) == CATS


def test_a_reason_names_the_exemplars(album):
    ids = album.ids()
    reason = album.read(f"photos/{ids['mirrored.jpg']}/reason", word="Chelsea")
    assert {own["id"] for own in reason["exemplars"]} == {ids["cat.jpg"], ids["close.jpg"]}
    assert reason["score"] > reason["threshold"]
    assert max(reason["steps"], key=lambda step: step["added"])["added"] > 0


def test_a_word_has_counts_and_relatives_and_no_accuracy_from_two_photos(album):
    word = album.read("word", word="chelsea")
    assert (word["word"], word["counts"]) == ("Chelsea", {"tagged": 3, "keyworded": 2, "rejected": 0})
    assert (word["related"][0]["word"], word["related"][0]["together"]) == ("Home", 1)
    assert {own["word"]: own["photos"] for own in word["related"]}["cat"] == 3
    assert (word["accuracy"], word["checked"]) == (None, None)
    assert set(album.ids(word["term"])) == CATS
    animal = album.read("word", word="animals")
    assert (animal["word"], animal["kinds"]) == ("animal", ["cat", "dog"])
    assert album.read("word", word=MARKUP)["counts"]["keyworded"] == 1
    assert {own["word"]: own["tagged"] for own in album.read("words")}["cat"] == 3


@pytest.mark.parametrize(
    ("kind", "form", "size"), [("thumbnail", "WEBP", (330, 440)), ("preview", "JPEG", (900, 1200))]
)
def test_pictures_are_upright_and_kept_by_the_browser(album, kind, form, size):
    response = album.get(f"/api/photos/{album.ids()['turned.jpg']}/{kind}")
    picture = Image.open(io.BytesIO(response.content))
    assert (picture.format, picture.size, dict(picture.getexif())) == (form, size, {})
    assert response.headers["content-type"] == Image.MIME[form]
    assert "immutable" in response.headers["cache-control"]


def test_a_words_cover_is_one_of_its_photos(album):
    thumbnail = album.get(f"/api/photos/{album.ids()['rocket.png']}/thumbnail")
    assert album.get("/api/word/cover?word=rocket").content == thumbnail.content


def test_the_original_is_a_download(album):
    response = album.get(f"/api/photos/{album.ids()['rocket.png']}/original")
    assert response.content == (album.library / "rocket.png").read_bytes()
    assert response.headers["content-disposition"] == 'attachment; filename="rocket.png"'


@pytest.mark.parametrize(
    ("path", "status", "error"),
    [
        *(
            (f"photos/{'0' * 64}{end}", 404, "not_found")
            for end in ("", "/thumbnail", "/preview", "/original", "/reason?word=cat")
        ),
        (f"search?like={'0' * 64}", 404, "not_found"),
        ("photos/cat.jpg/original", 400, "bad_request"),
        ("photos/..%2F..%2Fcat.jpg/original", 404, "not_found"),
        ("search?limit=1001", 400, "bad_request"),
        ("search?cursor=nonsense", 400, "bad_request"),
        ("search?sort=biggest", 400, "bad_request"),
        ("word?word=unicorn", 404, "not_found"),
        ("word?word=%00", 400, "bad_request"),
        ("review?word=", 400, "bad_request"),
        ("word/cover?word=giraffe", 404, "not_found"),
    ],
)
def test_a_bad_request_is_told_why(album, path, status, error):
    response = album.get(f"/api/{path}")
    assert (response.status_code, response.json()["error"]) == (status, error)
    assert "immutable" not in response.headers["cache-control"]


@given(st.sampled_from(["complete", "words/complete", "word", "review"]), st.text(max_size=12))
def test_no_text_breaks_a_route(album, path, text):
    assert album.get(f"/api/{path}", params={"q": text, "word": text}).status_code in (200, 400, 404)


def test_the_schema_types_every_answer_and_the_manual_lists_every_route(album):
    manual = (Path(__file__).parents[3] / "docs" / "gallery.md").read_text(encoding="utf-8")
    schema = album.read("openapi.json")
    routes = {
        (method, path): own for path, methods in schema["paths"].items() for method, own in methods.items()
    }
    assert set(re.findall(r"`(GET|POST|DELETE) (/api/[^`?]+)", manual)) == {
        (verb.upper(), path) for verb, path in routes
    }
    for route in routes.values():
        assert set(route["responses"]) == {"200", "default"}
        ((kind, content),) = route["responses"]["200"]["content"].items()
        assert kind != "application/json" or content["schema"].keys() & {"$ref", "items"}
