"""A user's own files: a model that sees a picture's mean colour, and one that knows the colours' names."""

import json
import shutil

import numpy as np
import pytest
from onnx import TensorProto
from PIL import Image

from dcmrm.errors import DcmrmError, UsageError
from dcmrm.profile import SIGLIP
from pictag.encoders.catalog import open_encoder
from pictag.encoders.graph import Graph
from pictag.encoders.text_vectors import forget_texts
from tests.support.pictures import BLUE, GREEN, RED, drawing

SIZE = 8192
PICTURE = """dimensions = 64
[picture]
model = "picture.onnx"
side = 8
mean = [0.5, 0.5, 0.5]
std = [0.5, 0.25, 0.5]
"""
TEXT = """[text]
model = "text.onnx"
tokenizer = "tokenizer.json"
length = 6
lower_case = true
[profile.prompts]
word = "couleur {}"
blanks = ["rien"]
subjects = ["rouge", "vert", "bleu", "mot1", "mot2"]
nonsense = ["zzz"]
people = ["mot3"]
pets = ["mot4"]
things = ["rouge", "vert", "bleu"]
personal_names = ["mot5"]
place_names = ["mot6"]
"""
COLOURS = {"rouge": RED, "vert": GREEN, "bleu": BLUE}


def write_picture_model(folder, gain=1):
    """Its table is large enough to lie in a file of its own."""
    graph = Graph(folder / "picture.onnx")
    (folder / "picture.bin").unlink(missing_ok=True)
    pixels = graph.input("pixel_values", np.float32, [1, 3, 8, 8])
    table = np.eye(SIZE, 64, dtype=np.float32) * gain
    mean = graph.node("ReduceMean", pixels, [2, 3], keepdims=0)
    graph.save(graph.node("MatMul", mean, graph.node("Gather", table, [0, 1, 2])))


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "my model"
    folder.mkdir()
    write_picture_model(folder)
    vocabulary = {word: row for row, word in enumerate([*COLOURS, "couleur", "rien", "mot1", "mot2", "?"])}
    graph = Graph(folder / "text.onnx")
    rows = graph.node("Gather", np.eye(8, 64, dtype=np.float32), graph.input("input_ids", np.int32, [1, 6]))
    mask = graph.node("Cast", graph.input("attention_mask", np.int64, [1, 6]), to=TensorProto.FLOAT)
    graph.save(graph.node("MatMul", mask, rows))
    model = {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": model,
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "encoder.toml").write_text(PICTURE + TEXT)
    return folder


@pytest.fixture
def opened(folder, tmp_path):
    def open_with(description=None):
        if description is not None:
            (folder / "encoder.toml").write_bytes(description.encode())
        return open_encoder(f"onnx:{folder}", tmp_path / "home")

    return open_with


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    for number, colour in enumerate([*COLOURS.values()] * 3):
        drawing(number, colour=colour).save(tmp_path / "photos" / f"{number}.png")
    (tmp_path / "words.txt").write_text("\n".join(COLOURS))
    return tmp_path / "photos"


def found(pictag, query):
    return sorted(line[-5] for line in pictag("search", query).stdout.splitlines())


def test_an_index_is_made_by_a_relative_path_and_searched_from_elsewhere(pictag, folder, photos):
    options = ("--encoder", "onnx:my model", "--lexicon", "words.txt")
    pictag("index", "photos", *options, cwd=folder.parent)
    assert found(pictag, "tag:vert") == ["1", "4", "7"]
    assert found(pictag, "mot1 couleur bleu")[:3] == ["2", "5", "8"]
    pictag("index", "photos", *options, cwd=folder.parent)
    folder = folder.rename(folder.with_name("moved"))
    assert pictag.json("admin", "migrate", "--encoder", f"onnx:{folder}")[0]["encoded"] == 0
    write_picture_model(folder, gain=2)
    assert "admin migrate" in pictag("index", photos, status=1).stderr
    pictag("admin", "migrate")
    assert found(pictag, "tag:vert") == ["1", "4", "7"]


def test_without_a_text_model_words_are_taught(pictag, opened, photos, tmp_path):
    encoder = opened(PICTURE)
    (tmp_path / "labels.csv").write_text("file,tags\nphotos/0.png,Poppy\nphotos/2.png,Lake\n")
    pictag("index", photos, "--encoder", encoder.name, "--labels", tmp_path / "labels.csv")
    assert found(pictag, "Poppy") == ["0", "3", "6"]
    with pytest.raises(UsageError, match="reads no text"):
        encoder.encode_texts(["rouge"])


def test_pictures_and_texts_are_prepared_as_described(opened):
    wide = Image.new("RGB", (90, 10), "black")
    wide.paste((255, 255, 0), (20, 0, 70, 10))
    whole, regions, boxes = opened(PICTURE + "crop = true\n" + TEXT).encode_regions(wide)
    assert whole[:3] == pytest.approx(np.array([1, 2, -1]) / 6**0.5)
    assert (regions.shape, boxes.shape) == ((0, 64), (0, 4))
    short, long = opened().encode_texts(["VERT", "bleu " * 100])
    assert (short[1], long[2]) == pytest.approx((1, 1))


def test_the_recipe_follows_the_picture_model_and_not_its_place_or_constants(opened, folder, tmp_path):
    recipe = opened().recipe
    moved = shutil.copytree(folder, tmp_path / "moved")
    assert open_encoder(f"onnx:{moved}", tmp_path / "home").recipe == recipe
    assert opened(PICTURE + "[profile.zero_shot]\nslope = 9").recipe == recipe
    assert opened(PICTURE + "crop = true").recipe != recipe
    graph = (folder / "picture.onnx").read_bytes()
    write_picture_model(folder, gain=2)
    assert (folder / "picture.onnx").read_bytes() == graph
    assert opened(PICTURE).recipe != recipe


def test_another_tokenizer_is_not_answered_from_the_cache(opened, folder):
    assert opened().encode_texts(["vert"]).argmax() == 1
    path = folder / "tokenizer.json"
    path.write_text(path.read_text("utf-8").replace('"vert"', '"verde"'))
    assert opened().encode_texts(["vert"]).argmax() == 7


def test_its_texts_are_forgotten_too(opened, tmp_path):
    opened().encode_texts(["Grandma Rosalind"])
    forget_texts(tmp_path / "home")
    assert not any(b"Rosalind" in path.read_bytes() for path in tmp_path.glob("home/models/*.sqlite*"))


def test_constants_are_neutral_unless_given(opened):
    profile = opened(PICTURE + TEXT + "[profile.search]\nasked_word = 0.3").profile
    assert (profile.zero_shot.slope, profile.search.asked_word) == (24, 0.3)
    assert profile.prompts.of("vert") == "couleur vert"
    english = TEXT.partition("[profile")[0] + '[profile]\nprompts = "english"'
    assert opened(PICTURE + english).profile.prompts == SIGLIP.prompts


def test_a_description_saved_by_notepad_is_the_same(opened):
    assert opened("\ufeff" + PICTURE.replace("\n", "\r\n")).recipe == opened(PICTURE).recipe


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("side = 8", "side 8", "line 4"),
        ("side = 8", "sides = 8", "picture.side: Field required"),
        ("side = 8", "side = 9", "picture.onnx does not run"),
        ("0.25", "0", "picture.std.1"),
        ("dimensions = 64", "dimensions = 32", r"shape \(1, 64\)"),
        ("dimensions = 64", "dimensions = 'many'", "dimensions"),
        ('"picture.onnx"', '"absent.onnx"', "absent.onnx"),
        ('"picture.onnx"', '"tokenizer.json"', "no ONNX model"),
        ('"tokenizer.json"', '"text.onnx"', "tokenizer .* cannot be loaded"),
        ("[profile.prompts]", "[profile.prompt]", "profile.prompts: Field required"),
        ("[profile.prompts]", "[profile.zero_shot]\nslop = 1\n[profile.prompts]", "zero_shot.slop"),
        ("[profile.prompts]", "[profile.search]\nsentence = [1]\n[profile.prompts]", "search.sentence"),
        ("couleur {}", "couleur", "needs {}"),
    ],
)
def test_a_fault_is_named(opened, old, new, message):
    encoder = opened((PICTURE + TEXT).replace(old, new))
    with pytest.raises(DcmrmError, match=message):
        encoder.recipe, encoder.load(), encoder.encode_texts(["vert"])


def test_a_folder_that_is_gone_can_be_opened_and_says_what_to_do(opened, folder):
    shutil.rmtree(folder)
    encoder = opened()
    with pytest.raises(DcmrmError, match="admin migrate --encoder"):
        encoder.load()


def test_drop_leaves_no_keyword_in_the_home(pictag, folder, photos, tmp_path):
    pictag.environment["PICTAG_HOME"] = str(tmp_path / "home")
    (tmp_path / "labels.csv").write_text("file,tags\nphotos/0.png,Rosalind\n")
    options = ("--lexicon", tmp_path / "words.txt", "--labels", tmp_path / "labels.csv")
    pictag("index", photos, "--encoder", f"onnx:{folder}", *options)

    def holders():
        return [
            path for path in tmp_path.glob("home/**/*") if path.is_file() and b"Rosalind" in path.read_bytes()
        ]

    assert holders()
    pictag("admin", "drop", "--yes")
    assert not holders()
