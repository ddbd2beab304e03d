"""Small things, pets and moments, with the real encoder and the default lexicon."""

from dataclasses import replace
from pathlib import Path

import pytest
from PIL import ImageOps

import pictag
from pictag.extractors.embedding import Embedding
from pictag.extractors.faces import Faces
from pictag.photo import EMBEDDING
from tests.support.pictures import real_photo
from tests.support.videos import save_video

CAT = real_photo("chelsea")


def scene(background, subject=None, at=(0, 0)):
    picture = real_photo(background).convert("RGB").resize((480, 480))
    if subject:
        picture.paste(subject.resize((180, 160)), at)
    return picture


@pytest.fixture(scope="module")
def library(shared_library):
    shared_library.add("a.jpg", scene("rocket", CAT, (300, 320)))
    shared_library.add("b.jpg", scene("rocket", ImageOps.mirror(CAT)))
    shared_library.add("c.jpg", scene("brick", CAT.rotate(8), (0, 320)))
    shared_library.add("d.jpg", scene("rocket"))
    shared_library.add("e.jpg", scene("brick"))
    scenes = [(scene("brick"), 8), (scene("coffee"), 5), (scene("brick"), 4)]
    save_video(shared_library / "f.mp4", scenes)
    pictag.index(shared_library.collection, shared_library.root)
    return shared_library


def found(library, query="", **options):
    return "".join(Path(hit.path).name[0] for hit in pictag.search(library.collection, query, **options).hits)


def test_a_new_index_takes_the_second_generation(library):
    status = pictag.status(library.collection)
    assert (status.encoder, status.advice) == ("siglip2", None)


def test_a_small_thing_is_tagged_and_found_in_any_language(library):
    assert [name for name in "abcde" if "cat" in library.tags(f"{name}.jpg")] == list("abc")
    assert sorted(found(library, "cat")) == sorted(found(library, "кошка")) == list("abc")
    assert found(library, "rocket without a cat") == "d"


@pytest.mark.parametrize(("name", "place"), [("a", "bottom right"), ("b", "top left"), ("c", "bottom left")])
def test_explain_says_where(library, name, place):
    (reasons,) = pictag.explain(library.collection, library / f"{name}.jpg", "cat")
    assert reasons.summary.endswith(f"It shows best at the {place}.")
    assert reasons.box[2] * reasons.box[3] < 0.3
    assert pictag.explain(library.collection, library / f"{name}.jpg", "giraffe")[0].box is None


@pytest.mark.parametrize("query", ["coffee", "Kaffee", "a red cup on a saucer"])
def test_a_clip_is_found_with_its_moment(library, query):
    (hit,) = pictag.search(library.collection, query).hits
    assert 8 <= hit.time < 13
    assert pictag.search(library.collection, "kind:video").hits[0].time is None


def test_regions_can_only_raise_the_likeness_to_an_example(library):
    def whole(name):
        return next(own.vector for own in library.stored() if own.files[0].path.endswith(f"{name}.jpg"))

    hits = pictag.search(library.collection, like=library / "a.jpg").hits
    gains = {name: hit.score - whole("a") @ whole(name) for hit in hits if (name := hit.path[-5]) in "abcde"}
    assert (gains["a"], min(gains.values())) == pytest.approx((0, 0), abs=1e-3)
    assert max(gains.values()) > 0.005
    assert [name for name in found(library, like=library / "a.jpg") if name in "ce"] == ["c", "e"]


def test_only_regions_can_spare_a_photo_the_search_for_faces(library):
    collection = library.collection
    photos = {own.files[0].path[-5]: own for own in library.stored()}
    wall = photos["e"]
    upgraded = replace(wall, extractions={EMBEDDING: replace(wall.extractions[EMBEDDING], parts=())})
    person = Embedding(collection.encoder).of_picture(scene("brick", real_photo("astronaut")))
    cases = [wall, upgraded, photos["f"], replace(wall, extractions={EMBEDDING: person})]
    faces = Faces(collection.encoder, collection.home, collection.progress)
    assert faces.chooses(cases) == [False, True, True, True]


def test_a_pets_name_follows_the_pet_and_not_its_surroundings(library):
    """Last, as it changes the library."""
    pictag.confirm(library.collection, [library / "a.jpg", library / "b.jpg"], "Minka")
    assert sorted(found(library, "Minka")) == list("abc")
