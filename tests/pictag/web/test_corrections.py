import pytest

from tests.support.gallery import add_reds_and_blues, serving


@pytest.fixture
def gallery(library):
    add_reds_and_blues(library, 4)
    library.index()
    with serving(library.collection) as client:
        yield client


def test_a_word_spreads_and_undo_restores_every_photo(gallery, library):
    before = library.stored()
    correction = gallery.correct(["red0.jpg", "red1.jpg"], "Ruby", "confirm")
    assert set(gallery.ids("keyword:Ruby")) == {"red0.jpg", "red1.jpg"}
    gallery.settle()
    assert set(gallery.ids("Ruby")) == {f"red{number}.jpg" for number in range(4)}

    assert gallery.delete(f"/api/corrections/{correction}").json() == {"id": correction, "photos": 2}
    gallery.settle()
    assert library.stored() == before
    assert "Ruby" not in {own["word"] for own in gallery.read("words")}
    assert gallery.delete(f"/api/corrections/{correction}").status_code == 404


def test_a_review_asks_about_unjudged_photos_and_a_rejection_holds(gallery):
    gallery.correct(["red0.jpg", "red1.jpg"], "dog", "confirm")
    gallery.correct(["red2.jpg"], "dog", "reject")
    review = gallery.read("review", word="Dogs")
    assert (review["word"], review["counts"]["keyworded"], review["counts"]["rejected"]) == ("dog", 2, 1)
    assert {photo["name"] for photo in review["photos"]} == {"red3.jpg", *(f"blue{n}.jpg" for n in range(4))}
    assert "red2.jpg" not in gallery.ids("dog")


def test_a_bad_correction_changes_nothing(gallery, library):
    before, good = (
        library.stored(),
        {"ids": list(gallery.ids().values()), "word": "dog", "verdict": "confirm"},
    )
    for fault, status in [
        ({"word": " "}, 400),
        ({"word": "a\x00b"}, 400),
        ({"word": "x" * 501}, 400),
        ({"verdict": "maybe"}, 400),
        ({"ids": []}, 400),
        ({"ids": ["0" * 64] * 5001}, 400),
        ({"ids": ["0" * 64]}, 404),
    ]:
        assert gallery.post("/api/corrections", json=good | fault).status_code == status, fault
    for body in (b"{", b'{"ids": [], "word": "\\ud800"}', b"\xff", b"[" * 100_000):
        response = gallery.post(
            "/api/corrections", content=body, headers={"content-type": "application/json"}
        )
        assert response.status_code == 400
    assert library.stored() == before
