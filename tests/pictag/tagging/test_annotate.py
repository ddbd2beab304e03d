import json

import pytest

import dcmrm
from dcmrm import DcmrmError, Fields
from dcmrm.engine.documents import Documents
from dcmrm.foreign import vectors
from dcmrm.foreign.foreign_index import ForeignIndex
from dcmrm.foreign.state import State
from dcmrm.foreign.tag_field import TagField
from dcmrm.foreign.vectors import Vectors
from pictag.encoders.catalog import DEFAULT_ENCODER
from pictag.retrieval.foreign import query_builder
from pictag.tagging.foreign import annotate, document_tagger
from tests.support.files import file_server
from tests.support.gallery import serving
from tests.support.manual import requests
from tests.support.pictures import BLUE, RED, drawing, real_photo, save_photo
from tests.support.system import needs_links

IMAGES = Fields(image="media.file", keywords=["labels"])


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def server():
    with file_server({}) as own:
        yield own


def test_images_and_their_stored_vectors_are_tagged_with_no_keywords(shop, collection, root):
    (root / "words.txt").write_text("cat > animal\nrocket\ncoffee\n")
    photos = {"cat": real_photo("chelsea"), "rocket": real_photo("rocket")}
    encoder = collection.open_encoder(DEFAULT_ENCODER)
    shop.create(mappings={"dynamic": False})
    for word, photo in photos.items():
        save_photo(root / f"{word}.jpg", photo)
        shop.put(
            {word: {"media": {"file": f"{word}.jpg", "vector": encoder.encode_picture(photo)}, "few": [1, 2]}}
        )
    options = {"lexicon": root / "words.txt", "encoder": DEFAULT_ENCODER}

    annotate(collection, shop.name, Fields(image="media.file"), root=root, knn=True, **options)
    annotate(collection, shop.name, Fields(vector="media.vector", tags="second"), **options)
    sources = shop.sources()
    for field in ("dcmrm", "second"):
        assert set(sources["cat"][field]["tag_words"]) == {"cat", "animal"}
        assert sources["rocket"][field]["tags"] == ["rocket"]
    assert len(json.dumps(sources["cat"]["dcmrm"])) < 500
    (picture,) = (
        Vectors(State.of(TagField(ForeignIndex(shop.engine, shop.name), "dcmrm")))
        .get([sources["cat"]["dcmrm"]["key"]])
        .values()
    )
    assert picture.regions.vectors(picture.vector).shape == (encoder.region_count, 768)

    builder = query_builder(collection, shop.name)

    def found(text, **options):
        return [hit["_id"] for hit in shop.hits(builder.sentence(text, **options))]

    assert found("a rocket on its launch pad at dusk") == found("rockets") == ["rocket"]
    assert found("a tabby with green eyes") == found('close-up of a "cat" -rocket') == ["cat"]
    assert (
        found("a plate of spaghetti") == found("xqzt wrrbl") == found("a tabby with green eyes -animal") == []
    )
    assert found("a tabby with green eyes", within={"ids": {"values": ["rocket"]}}) == []
    dcmrm.correct(shop.engine, shop.name, ["cat"], "cat")
    assert found("a cat with green eyes") == []
    with pytest.raises(DcmrmError, match="2 dimensions and the encoder's have 768"):
        annotate(collection, shop.name, Fields(vector="few"), **options)


def test_an_image_is_encoded_once_and_keeps_its_tags_while_it_is_away(shop, collection, root, monkeypatch):
    shop.create()
    for number in range(12):
        word, colour = (("Rot", RED), ("Blau", BLUE))[number % 2]
        save_photo(root / f"{number}.jpg", drawing(number, colour=colour))
        shop.put({str(number): {"media": {"file": f"{number}.jpg"}, "labels": [word] if number < 8 else []}})
    (root / "words.txt").write_text("cat\n")

    def run():
        return annotate(
            collection, shop.name, IMAGES, root=root, encoder="classic", lexicon=root / "words.txt", top=1
        )

    right = {str(number): [("Rot", "Blau")[number % 2]] for number in range(12)}
    assert (run().encoded, shop.tags()) == (12, right)
    save_photo(root / "8.jpg", drawing(80, colour=BLUE))
    (root / "9.jpg").unlink()
    shop.engine.request("POST", f"/{shop.name}/_update/10", {"doc": {"media": {"file": "another.jpg"}}})
    report = run()
    assert (report.encoded, sorted(failure["id"] for failure in report.failures)) == (1, ["10", "9"])
    assert shop.tags() == right | {"8": ["Blau"], "10": []}
    assert (report.updated + report.unchanged, report.skipped) == (10, 0)

    monkeypatch.setattr(vectors, "_UNUSED_SECONDS", 0)
    annotate(collection, shop.name, IMAGES, root=root, lexicon=root / "words.txt", top=1, again=True)
    keys = {source["dcmrm"]["key"] for source in shop.sources().values()} - {None}
    kept = Documents(shop.engine, shop.kept()[1])
    kept.refresh()
    assert (len(keys), {own.id for own in kept.scan()}) == (11, keys)


def test_images_from_a_server_by_the_command_line_and_at_ingest(shop, collection, pictag, root, server):
    def serve(name, number, colour):
        server.files[f"/img/{name}"] = save_photo(root / "a.jpg", drawing(number, colour=colour)).read_bytes()

    shop.create()
    for number in range(10):
        word, colour = (("Rot", RED), ("Blau", BLUE))[number % 2]
        serve(f"{number}.jpg", number, colour)
        shop.put({str(number): {"photo": {"path": f"{number}.jpg"}, "labels": [word] if number < 7 else []}})
    shop.put({"bare": {"price": 1}, "dead": {"photo": {"path": "dead.jpg"}}})
    (root / "words.txt").write_text("cat\n")
    options = {"root": f"{server.url}/img/", "encoder": "classic", "lexicon": root / "words.txt", "top": 1}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    done = pictag("annotate", shop.name, "--image=photo.path", "--keywords=labels", *arguments, status=1)
    assert done.stdout == "10 updated, 0 unchanged, 1 skipped, 1 failed\n"
    assert f"Skipped: {shop.name}/bare: " in done.stderr
    assert f"Failed: {shop.name}/dead: dead.jpg: the server answered 404" in done.stderr

    def run(**more):
        server.asked.clear()
        return annotate(
            collection, shop.name, Fields(image="photo.path", keywords=["labels"]), **options | more
        )

    serve("8.jpg", 80, BLUE)
    assert (run().encoded, {path for _, path in server.asked}) == (0, {"/img/dead.jpg"})
    assert (run(again=True).encoded, shop.tags()["8"]) == (1, ["Blau"])

    pictag("reject", "--in", shop.name, "7", "blau")
    assert shop.tags()["7"] != ["Blau"]
    with serving(collection, tagger=document_tagger(collection, shop.name, root=options["root"])) as client:
        (batch,) = requests("/api/annotate")
        answer = client.post("/api/annotate", json=batch).json()
        assert (answer["documents"][0].pop("dcmrm")["tags"], answer) == (
            ["Blau"],
            {"documents": batch["documents"], "failures": []},
        )
        odd = [{"photo": {"path": "../a.jpg"}}, {"photo": {"path": 7}, "dcmrm": 1}, {}]
        answer = client.post("/api/annotate", json={"documents": odd}).json()
        assert (answer["documents"], [own["position"] for own in answer["failures"]]) == (odd, [0, 1, 2])
        for body in ({"documents": [{}], "ids": []}, {"documents": [{}] * 501}, {"documents": ["a"]}):
            assert client.post("/api/annotate", json=body).status_code == 400
        assert client.post("/api/annotate", json=batch, headers={"authorization": ""}).status_code == 401


@needs_links
def test_no_path_leads_out_of_the_folder(shop, collection, root, tmp_path, server):
    outside = save_photo(tmp_path / "root-private" / "a.jpg")
    (root / "link.jpg").symlink_to(outside)
    (root / "empty.jpg").touch()
    inside = save_photo(root / "sub" / "a.jpg")
    reasons = {
        "../root-private/a.jpg": "leads out",
        str(outside): "leads out",
        "link.jpg": "leads out",
        f"{server.url}/a.jpg": "nothing is fetched",
        "a\0.jpg": "not the path",
        "absent.jpg": "no such file",
        "x" * 300: "too long",
        "empty.jpg": "empty",
        "sub": "sub: ",
    }
    shop.create()
    shop.put(
        {
            name: {"media": {"file": name}, "labels": ["x"]}
            for name in [*reasons, str(inside), "sub/../sub/a.jpg"]
        }
    )
    report = annotate(collection, shop.name, IMAGES, root=root, encoder="classic")
    assert (report.encoded, report.failed) == (2, len(reasons))
    assert (report.updated, server.asked) == (2, [])
    for failure in report.failures:
        assert reasons[failure["id"]] in failure["reason"]


def test_a_collections_own_index_is_left_alone(library):
    library.add("a.jpg", keywords=["cat"])
    library.index()
    before = library.stored()
    with pytest.raises(DcmrmError, match="application that made it"):
        annotate(library.collection, library.collection.name, Fields(vector="vector", keywords=["keywords"]))
    assert library.stored() == before
