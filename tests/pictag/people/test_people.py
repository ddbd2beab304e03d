"""People, from `index --faces` to export and erasure, with the real face models."""

import base64
import shutil
from pathlib import Path

import pytest
from PIL import Image

import pictag as api
from pictag.face import FACES
from pictag.store.store import drop
from tests.support.faces import mwg_regions, portraits, save_face_model
from tests.support.pictures import real_photo, save_sidecar, save_takeout
from tests.support.videos import save_video


@pytest.fixture
def scene(shared_data):
    return lambda *names: portraits(shared_data, *names)


@pytest.fixture
def add(library, scene):
    """A file is named after its portraits, in a way that no search for a name can match."""
    return lambda *names, **options: [
        library.add(f"{own}.jpg", scene(*own.split("_")), **options) for own in names
    ]


def found(library, query):
    return sorted(Path(hit.path).stem for hit in api.search(library.collection, query).hits)


def listed(library, **options):
    """Each person's or group's photos."""
    return {
        own.name or own.group: sorted(
            Path(face.path).stem for face in api.list_faces(library.collection, own.name or own.group)
        )
        for own in api.list_people(library.collection, **options)
    }


def group_of(library, name):
    return api.faces_in(library.collection, library / f"{name}.jpg")[0].group


def test_faces_are_off_until_asked_for_and_a_name_needs_no_sample_data(library, tmp_path):
    astronaut = real_photo("astronaut")
    library.add("1.jpg", astronaut)
    library.add("2.jpg", astronaut.rotate(10).crop((100, 0, 400, 260)))
    library.add("cup.jpg", real_photo("coffee"))
    save_video(
        library / "3.mp4",
        [(real_photo("coffee").resize((256, 256)), 2), (astronaut.crop((96, 0, 352, 256)), 4)],
    )
    assert "extracted" not in library.sync()
    with pytest.raises(api.StateError, match="--faces"):
        api.list_people(library.collection)

    assert library.sync(faces=True) == {"unchanged": 4, "extracted": {"faces": 4}}
    assert listed(library) == {1: ["1", "2", "3"]}
    api.confirm(library.collection, library / "1.jpg", "Victoria")
    library.add("4.jpg", astronaut.rotate(-10))
    assert library.sync()["extracted"] == {"faces": 1}
    assert found(library, "Victoria") == found(library, "person:victoria") == ["1", "2", "3", "4"]
    assert found(library, "keyword:Victoria") == found(library, "tag:Victoria") == ["1"]
    record = library.show("2.jpg")
    assert (record.people, record.guessed_people, record.keywords) == (("Victoria",), ("Victoria",), ())
    assert api.faces_in(library.collection, library / "3.mp4")[0].time >= 2

    model = save_face_model(tmp_path / "model")
    library.sync(face_model=model)
    shutil.rmtree(model)
    library.add("5.jpg", astronaut.rotate(5))
    assert library.sync() == {"added": 1, "unchanged": 5}
    assert len([own for own in library.collection.progress.notes if "--faces has to wait" in own]) == 1


def test_it_learns_from_regions_takeout_and_keywords_on_group_photos(library, add, scene):
    def beside(path, name, size):
        save_sidecar(path, body=mwg_regions({name: (0.5, 0.25, 0.6, 0.3)}, size))

    # Stored on its side, where the right face of the upright picture is at the top.
    beside(
        library.add("turned.jpg", scene("d1", "a1").rotate(90, expand=True), orientation=6),
        "Andrea",
        (140, 240),
    )
    for path in add("b1_d2", "e1_b2"):
        save_takeout(path, people=[{"name": "Andreas"}])
    add("c1_d3_e2", "a2_c2", keywords=["People|Carla Rossi"])
    add("a3", "b3_a4", "c3", "d4", "e3")
    library.index(faces=True)

    assert found(library, "person:Andrea") == ["a2_c2", "a3", "b3_a4", "turned"]
    assert found(library, "person:Andreas") == ["b1_d2", "b3_a4", "e1_b2"]
    assert found(library, "carla") == found(library, "person:rossi") == ["a2_c2", "c1_d3_e2", "c3"]
    assert found(library, "Carla Rossi -Andrea") == ["c1_d3_e2", "c3"]
    assert Path(api.search(library.collection, "Andrea Carla Rossi").hits[0].path).stem == "a2_c2"
    facets = api.search(library.collection, "person:Andreas", facets=True).facets["person"]
    assert [(own.term, own.count) for own in facets] == [("person=Andreas", 3), ("person=Andrea", 1)]
    states = [(own.name, own.state) for own in api.faces_in(library.collection, library / "a2_c2.jpg")]
    assert states == [("Andrea", "guessed"), ("Carla Rossi", "inferred")]
    (reasons,) = api.explain(library.collection, library / "a3.jpg", "Andrea")
    assert (reasons.verdict, [Path(own.path).stem for own in reasons.face.exemplars]) == ("given", ["turned"])

    (library / "turned.jpg.xmp").unlink()
    library.index()
    assert found(library, "person:Andrea") == ["a2_c2", "a3", "b3_a4", "turned"]


def test_groups_are_named_merged_split_and_hidden_and_new_faces_follow(library, add):
    collection = library.collection
    add("a1", "a2", "a3_b1", "b2", "b3", "c1", "c2", "d1", "d2")
    library.index(faces=True)
    a, b, c, d = (group_of(library, own) for own in ("a1", "b2", "c1", "d1"))
    assert listed(library) == {
        a: ["a1", "a2", "a3_b1"],
        b: ["a3_b1", "b2", "b3"],
        c: ["c1", "c2"],
        d: ["d1", "d2"],
    }

    assert api.name_person(collection, a, "Paris") == "Paris"
    assert api.merge_people(collection, [c, d]) == c
    api.hide_person(collection, b)
    add("a4", "b4", "d3")
    library.index()
    assert listed(library) == {"Paris": ["a1", "a2", "a3_b1", "a4"], c: ["c1", "c2", "d1", "d2", "d3"]}
    assert listed(library, hidden=True) == {b: ["a3_b1", "b2", "b3", "b4"]}
    api.hide_person(collection, b, hidden=False)

    other = api.split_person(collection, c)
    assert (found(library, f"person:{other}"), found(library, f"person:{c}")) == (
        ["c1", "c2"],
        ["d1", "d2", "d3"],
    )
    api.confirm(collection, library / "c1.jpg", "Carla")
    assert found(library, "Carla") == ["c1", "c2"]
    assert api.merge_people(collection, [c, "carla"]) == "Carla"
    api.split_person(collection, "Carla", [library / f"d{number}.jpg" for number in (1, 2, 3)])
    api.name_person(collection, "Carla", "Karla")
    assert (found(library, "Karla"), found(library, "Carla")) == (["c1", "c2"], [])
    assert (library.show("d1.jpg").rejections, library.show("d1.jpg").keywords) == (("Karla",), ())

    for call, message in (
        (lambda: api.name_person(collection, 999, "Ben"), "no group 999"),
        (lambda: api.name_person(collection, b, "beach"), "ordinary word"),
        (lambda: api.name_person(collection, b, "12"), "group's number"),
        (lambda: api.merge_people(collection, [b, "Nobody"]), "Nobody is called"),
        (lambda: api.split_person(collection, b, library / "a1.jpg"), "has no face of group"),
    ):
        with pytest.raises(api.DcmrmError, match=message):
            call()


def test_two_names_of_the_files_become_one_and_two_again(library, add):
    add("a1", keywords=["People|Ann"])
    add("a2", keywords=["People|Anna"])
    library.index(faces=True)
    api.merge_people(library.collection, ["Anna", "Ann"])
    add("a3", keywords=["People|Ann"])
    add("a4")
    library.index()
    assert listed(library) == {"Anna": ["a1", "a2", "a3", "a4"]}
    assert (found(library, "Ann"), library.show("a1.jpg").keywords) == (["a1", "a2", "a3", "a4"], ("Ann",))
    assert api.split_person(library.collection, "Ann") == "Ann"
    assert found(library, "keyword:Ann") == ["a1", "a3"]


def test_corrections_outlive_a_move_an_edit_a_backup_a_lost_index_and_another_model(
    library, add, scene, new_collection, tmp_path
):
    collection = library.collection
    add("a1_b1", "a2", "a3", "c1", "c2", "d1", "d2")
    library.index(faces=True)
    api.name_faces(collection, api.faces_in(collection, library / "a1_b1.jpg")[:1], "Anna")
    api.reject(collection, library / "a3.jpg", "Anna", learn=False)
    assert found(library, "Anna") == ["a1_b1", "a2"]
    merged = api.merge_people(collection, [group_of(library, "c1"), group_of(library, "d1")])

    def check(own=library):
        first, second = api.faces_in(own.collection, library / "a1_b1.jpg")
        assert ((first.name, first.state), second.name) == (("Anna", "confirmed"), None)
        assert ("a3" in found(own, "Anna"), found(own, f"person:{merged}")) == (
            False,
            ["c1", "c2", "d1", "d2"],
        )

    api.retag(collection)
    library.root = library.root.rename(tmp_path / "moved")
    add("a1_b1", title="Saved again")
    library.index()
    check()
    api.backup(collection, tmp_path / "photos.backup")
    restored = type(library)(new_collection(), tmp_path)
    api.restore(restored.collection, tmp_path / "photos.backup")
    check(restored)
    drop(collection.engine, collection.name)
    library.index()
    check()
    assert library.sync(face_model=save_face_model(tmp_path / "model"))["extracted"] == {"faces": 7}
    check()


def test_export_writes_confirmed_faces_alone_and_erasing_leaves_only_keywords(
    library, add, new_collection, tmp_path
):
    collection = library.collection
    add("a1_b1", "a2", "b2")
    library.index(faces=True)
    api.name_faces(collection, api.faces_in(collection, library / "a1_b1.jpg")[:1], "Anna")
    api.confirm(collection, library / "b2.jpg", "Ben")

    def exported():
        api.write_sidecars(collection)
        return sorted(
            (own.name[:-8], name)
            for own in library.root.glob("*.xmp")
            for name in ("Anna", "Ben")
            if f'Name="{name}"' in own.read_text("utf-8")
        )

    assert exported() == [("a1_b1", "Anna"), ("b2", "Ben")]
    fresh = type(library)(new_collection(), tmp_path)
    fresh.index(faces=True)
    assert listed(fresh) == listed(library) == {"Anna": ["a1_b1", "a2"], "Ben": ["a1_b1", "b2"]}
    library.index()
    api.forget(collection, library / "b2.jpg", "Ben")
    assert (found(library, "Ben"), exported()) == ([], [("a1_b1", "Anna")])

    vectors = [
        base64.b64encode(part.packed_vector).decode()
        for own in library.stored()
        for part in own.extractions[FACES].parts
    ]

    def traces():
        sources = [
            own.source
            for own in (*collection.store.photos.documents.scan(), *collection.store.mirror.get("photos"))
        ]
        return sum(vector in str(own) or "face_sheet" in own for own in sources for vector in vectors)

    assert traces()
    assert (api.erase_faces(collection), traces()) == (3, 0)
    assert "extracted" not in library.sync()
    assert found(library, "Anna") == ["a1_b1"]


def test_the_commands(library, add, pictag, tmp_path):
    (path, _) = add("a1_b1", "b2")
    pictag("index", library.root, "--faces", "--encoder", "classic", "--lexicon", library.lexicon)
    assert [
        (own["name"], own["photos"]) for own in pictag.json("people", "--sheet", tmp_path / "all.jpg")
    ] == [(None, 2)]
    assert Image.open(tmp_path / "all.jpg").size == (128, 148)
    assert "Choose one with --face" in pictag("people", "name", path, "Ben", status=2).stderr
    assert (
        pictag("people", "name", path, "Ben", "--face", "2").stdout == "Ben: 2 photos, 1 of them guessed.\n"
    )
    assert "Nothing was erased" in pictag("admin", "erase-faces", status=2).stderr


def test_a_flat_keyword_becomes_a_name_that_works_in_a_sentence_and_never_spreads_by_looks(library, scene):
    for name, portrait, background, keywords in (
        ("1", "a1", "rocket", ["Robert"]),
        ("2", "a2", "rocket", []),
        ("3", "a3", "coffee", []),
        ("4", "b1", "rocket", []),
    ):
        picture = real_photo(background).resize((600, 400))
        picture.paste(scene(portrait).resize((240, 280)), (0, 120))
        library.add(f"{name}.jpg", picture, keywords=keywords)
    library.add("5.jpg", real_photo("brick"))
    assert library.index(encoder="siglip2", faces=True).extracted == {"faces": 4}
    assert found(library, "Robert") == ["1", "2", "3"]
    assert [
        Path(own.path).stem for own in api.search(library.collection, "Robert with a cup of coffee").hits
    ] == ["3"]
    assert [name for name in "1234" if "Robert" in library.tags(f"{name}.jpg")] == ["1"]
