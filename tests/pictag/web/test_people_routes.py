"""People through the gallery's API, with the real face models."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pictag.admin.erase_faces import erase_faces
from pictag.people.editing import name_person
from tests.support.faces import portraits
from tests.support.gallery import MARKUP, serving
from tests.support.pictures import real_photo


def post(gallery, path, status=200, **body):
    response = gallery.post(f"/api/{path}", json=body)
    assert response.status_code == status, response.text
    return response.json().get("photos")


def listed(gallery, **options):
    """The photos that each one's query opens, which are as many as the list says."""
    found = {}
    for person in gallery.read("people", **options)["people"]:
        names = found[person["name"] or person["group"]] = sorted(
            own[:-4] for own in gallery.ids(person["query"])
        )
        assert len(names) == person["photos"], person
    return found


def face(gallery, name, number=1):
    return {"id": gallery.ids()[f"{name}.jpg"], "number": number}


def faces_in(gallery, name):
    return gallery.read(f"photos/{face(gallery, name)['id']}")["faces"]


def test_people_are_named_merged_split_and_hidden_and_each_count_is_what_it_opens(library, shared_data):
    for name in ("a1", "a2", "a3_b1", "b2", "b3", "c1", "c2", "c3", "d1", "d2"):
        library.add(f"{name}.jpg", portraits(shared_data, *name.split("_")))
    library.index(faces=True)
    with serving(library.collection) as gallery:
        a, b, c, d = (faces_in(gallery, own)[0]["group"] for own in ("a1", "b2", "c1", "d1"))
        first = listed(gallery)
        assert first == {
            a: ["a1", "a2", "a3_b1"],
            b: ["a3_b1", "b2", "b3"],
            c: ["c1", "c2", "c3"],
            d: ["d1", "d2"],
        }
        assert [
            (len(own["people"]), own["more"]) for own in (gallery.read("people", limit=n) for n in (3, 4))
        ] == [
            (3, True),
            (4, False),
        ]
        assert gallery.read("people/faces", group=b, limit=1) == {
            "total": 3,
            "faces": [face(gallery, "a3_b1", 2) | {"state": "unnamed", "name": None}],
        }

        assert post(gallery, "people/name", group=a, to="Ana") == 3
        assert listed(gallery)["Ana"] == first[a]
        assert len(gallery.read("words/complete", q="a")) > 1
        assert [own["word"] for own in gallery.read("words/complete", q="a", names=True)] == ["Ana"]
        odd = f'Anna, "OR" {MARKUP}'
        assert post(gallery, "people/name", name="ana", to=odd) == 3
        assert listed(gallery)[odd] == first[a]
        assert post(gallery, "faces/name", faces=[face(gallery, "b2")] * 2, name="Anna") == 1
        assert listed(gallery) == {odd: first[a], "Anna": first[b], c: first[c], d: first[d]}
        page = gallery.read("people/faces", name="Anna", offset=1)
        assert (page["total"], [own["state"] for own in page["faces"]]) == (3, ["guessed"] * 2)
        reason = gallery.read(f"photos/{face(gallery, 'a3_b1')['id']}/reason", word="Anna")
        assert reason["region"] == faces_in(gallery, "a3_b1")[1]["box"]
        assert gallery.read(f"photos/{face(gallery, 'c1')['id']}/reason", word="Anna")["region"] is None

        assert post(gallery, "people/merge", people=[c, d]) == 5
        post(gallery, "people/split", 404, group=c, faces=[face(gallery, "d1"), face(gallery, "a1")])
        assert post(gallery, "people/split", group=c, faces=[face(gallery, own) for own in first[d]]) == 2
        e = faces_in(gallery, "d1")[0]["group"]
        assert (listed(gallery)[c], listed(gallery)[e]) == (first[c], first[d])
        assert post(gallery, "people/name", group=e, to="anna") == 5
        post(gallery, "people/split", 404, name="Anna", faces=[face(gallery, "a3_b1", 1)])
        assert post(gallery, "people/split", name="Anna", faces=[face(gallery, own) for own in first[d]]) == 2
        assert listed(gallery)["Anna"] == first[b]

        assert post(gallery, "people/hide", name="anna", hidden=True) == 3
        assert (listed(gallery, hidden=True), "Anna" in listed(gallery)) == ({"Anna": first[b]}, False)
        post(gallery, "people/hide", name="Anna", hidden=False)
        assert listed(gallery, hidden=True) == {}

        # Named in a terminal, the group leaves behind the face of which the name was rejected.
        gallery.correct(["c3.jpg"], "Carla", "reject")
        gallery.settle()
        assert listed(gallery)[c] == first[c]
        gallery.read("people/faces", group=c)
        name_person(library.collection, c, "Carla")
        assert faces_in(gallery, "c3")[0]["group"] == c
        post(gallery, "people/name", 409, group=c, to="Carol")
        post(gallery, "people/merge", 409, people=["Anna", str(c)])
        assert faces_in(gallery, "c3")[0]["name"] is None


@pytest.fixture(scope="module")
def gallery(module_library):
    """The same face upright and stored on its side."""
    library, astronaut = module_library, real_photo("astronaut")
    library.add("upright.jpg", astronaut)
    library.add("turned.jpg", astronaut.rotate(90), orientation=6)
    library.index(faces=True)
    with serving(library.collection) as client:
        client.library = library
        yield client


def test_a_face_has_the_same_box_and_picture_however_its_photo_is_stored(gallery):
    (upright,), (turned,) = (faces_in(gallery, own) for own in ("upright", "turned"))
    assert upright["box"] == pytest.approx(turned["box"], abs=0.01)
    left, top, width, height = upright["box"]
    assert (left + width / 2, top + height / 2) == pytest.approx((0.44, 0.23), abs=0.03)
    addresses = [f"/api/photos/{face(gallery, own)['id']}/faces" for own in ("upright", "turned")]
    one, other = (
        np.asarray(Image.open(io.BytesIO(gallery.get(f"{own}/1").content)), float) for own in addresses
    )
    assert one.shape == (192, 192, 3)
    assert np.corrcoef(one.ravel(), other.ravel())[0, 1] > 0.9
    assert [gallery.get(f"{addresses[0]}/{number}").status_code for number in (0, 2)] == [404, 404]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("people/name", {"to": "Anna"}, 400),
        ("people/name", {"name": "Anna", "group": 1, "to": "Anna"}, 400),
        ("people/name", {"name": " 1", "to": "Anna"}, 400),
        ("people/name", {"group": 1, "to": "2"}, 400),
        ("people/name", {"group": 1, "to": " "}, 400),
        ("people/name", {"group": 1, "to": "cat"}, 400),
        ("people/name", {"group": 99, "to": "Anna"}, 404),
        ("people/hide", {"name": "Nobody"}, 404),
        ("people/merge", {"people": [1, 1]}, 400),
        ("people/merge", {"people": [1, 99]}, 404),
        ("faces/name", {"faces": [{"id": "0" * 64, "number": 1}], "name": "Anna"}, 404),
    ],
)
def test_a_bad_request_changes_nobody(gallery, path, body, status):
    post(gallery, path, status, **body)
    assert listed(gallery) == {1: ["turned", "upright"]}


def test_a_suggested_face_is_listed_apart_and_can_be_refused(gallery):
    post(gallery, "faces/name", faces=[face(gallery, "upright")], name="Eileen")
    # No real face lies reliably between the two thresholds.
    photos, turned = gallery.library.collection.store.photos, face(gallery, "turned")
    photos.change(
        photos.get([turned["id"]]).values(),
        lambda found: [
            replace(own, faces=(replace(own.faces[0], state="suggested", group=1),)) for own in found
        ],
    )
    (person,) = gallery.read("people")["people"]
    assert (person["photos"], person["to_review"], person["cover"]) == (1, 1, face(gallery, "upright"))
    assert gallery.read("people/faces", name="Eileen", suggested=True)["faces"] == [
        turned | {"state": "suggested", "name": "Eileen"}
    ]
    assert post(gallery, "people/split", name="Eileen", faces=[turned]) == 1
    assert gallery.read("people/faces", name="Eileen", suggested=True)["total"] == 0
    assert gallery.read(f"photos/{turned['id']}")["rejections"] == ["Eileen"]


def test_a_browser_asks_again_for_a_face_and_so_loses_it_when_faces_are_erased(gallery):
    address = f"/api/photos/{face(gallery, 'upright')['id']}/faces/1"
    headers = gallery.get(address).headers
    again = {"if-none-match": headers["etag"]}
    assert (headers["cache-control"], gallery.get(address, headers=again).status_code) == (
        "private, no-cache",
        304,
    )
    erase_faces(gallery.library.collection)
    assert gallery.get(address, headers=again).status_code == 404
    assert (gallery.read("people"), faces_in(gallery, "upright")) == ({"people": [], "more": False}, [])
    post(gallery, "people/name", 409, group=1, to="Anna")
