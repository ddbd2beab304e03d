import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest
from PIL import Image

from dcmrm.model.evidence import Photo, Statistics, make_vocabulary
from dcmrm.model.learning import learn
from dcmrm.model.text_space import TextSpace, encode_words
from dcmrm.progress import SILENT, Progress
from dcmrm.words import Word
from pictag.encoders import runtime
from pictag.encoders.catalog import open_encoder
from pictag.encoders.model_files import ModelStore
from pictag.encoders.siglip import open_tokenizer
from pictag.encoders.text_vectors import read_shipped
from pictag.encoders.variants import VARIANTS
from tests.support.pictures import real_photo
from tests.support.siglip_reference import PATH, QUARTER, TEXTS, scenes
from tests.support.word_vectors import SHIPPED, default_texts

SUBJECTS = {
    "astronaut": "an astronaut",
    "chelsea": "a cat",
    "coffee": "a cup of coffee",
    "rocket": "a rocket on its launch pad",
    "coins": "old coins",
}


@pytest.fixture(scope="module")
def encoders(home):
    return cache(lambda name: open_encoder(name, home))


@pytest.fixture(scope="module")
def reference():
    """What `transformers` gives, by the encoder's name and the kind of input."""
    stored = dict(np.load(PATH))
    return lambda name, kind: stored[f"{name.partition('-')[0]}-{kind}"].astype(np.float64)


@pytest.fixture
def uncached_home(home, tmp_path):
    """A home with the text model and no vectors yet."""
    model = ModelStore(home, SILENT).text_model(VARIANTS["siglip"]).parent
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / model.name).symlink_to(model)
    return tmp_path


class Counting(Progress):
    def __init__(self, stop_at=None):
        self.total, self.done, self.stop_at = None, 0, stop_at

    @contextmanager
    def task(self, title, total=None, unit=""):
        self.total = total
        yield self.advance

    def advance(self, amount):
        self.done += amount
        if self.done == self.stop_at:
            raise KeyboardInterrupt


def cosines(vectors, others):
    return (vectors * others).sum(axis=1) / np.linalg.norm(others, axis=1)


@pytest.mark.parametrize(
    ("name", "worst"),
    [
        *((f"{name}-fp32", 0.99999) for name in SHIPPED),
        *((name, 0.98) for name in SHIPPED),
        *((f"{name}-fast", 0.84) for name in SHIPPED),
    ],
)
def test_pictures_match_the_reference(encoders, reference, name, worst):
    vectors = np.array([encoders(name).encode_picture(scene) for scene in scenes()])
    assert cosines(vectors, reference(name, "pictures")).min() > worst


@pytest.mark.parametrize(
    ("name", "worst"), [*((f"{n}-fp32", 0.99999) for n in SHIPPED), *((n, 0.97) for n in SHIPPED)]
)
def test_a_region_is_the_published_head_on_its_patches(encoders, reference, name, worst):
    encoder, vectors = encoders(name), []
    for tokens, owners in map(encoder._tokens, scenes()):
        vectors.append(encoder._pool(tokens, np.bincount(owners, QUARTER)[None])[0])
    assert cosines(np.array(vectors), reference(name, "quarters")).min() > worst


@pytest.mark.parametrize(
    ("name", "worst"), [*((f"{n}-fp32", 0.99999) for n in SHIPPED), *((n, 0.998) for n in SHIPPED)]
)
def test_texts_match_the_reference(encoders, reference, name, worst):
    assert cosines(encoders(name).encode_texts(TEXTS, cache=False), reference(name, "texts")).min() > worst


@pytest.mark.parametrize("name", SHIPPED)
def test_token_ids_match_the_reference(home, reference, name):
    path = ModelStore(home, SILENT).text_model(VARIANTS[name]).with_name(VARIANTS[name].checkpoint.tokenizer)
    assert np.array_equal(open_tokenizer(path)(TEXTS), reference(name, "ids"))


@pytest.mark.parametrize("name", ["siglip", "siglip2", "siglip2-fast"])
@pytest.mark.parametrize(("across", "down"), [(0, 0), (2, 0), (1, 2)])
def test_a_small_subject_has_a_region_that_says_where_it_is(encoders, name, across, down):
    encoder, picture = encoders(name), real_photo("rocket").resize((480, 480))
    picture.paste(real_photo("chelsea").resize((160, 160)), (160 * across, 160 * down))
    whole, regions, boxes = encoder.encode_regions(picture)
    assert np.abs(whole - encoder.encode_picture(picture)).max() < 1e-6
    assert (regions.shape, boxes.shape) == ((encoder.region_count, 768), (encoder.region_count, 4))
    cat = TextSpace.of(encoder.encode_texts, encoder.profile).directions(
        encode_words(["cat"], encoder.encode_texts, encoder.profile.prompts)[0]
    )
    x, y, width, height = boxes[(regions @ cat).argmax()]
    assert (int(3 * (x + width / 2)), int(3 * (y + height / 2))) == (across, down)
    assert (regions @ cat).max() > whole @ cat


@pytest.mark.parametrize("text", ["Katze", "кошка", "猫", "GATO"])
def test_the_second_generation_reads_other_languages(encoders, text):
    encoder = encoders("siglip2")
    pictures = np.array(
        [encoder.encode_picture(real_photo(photo)) for photo in ("coffee", "chelsea", "rocket")]
    )
    assert (pictures @ encoder.encode_texts([text], cache=False)[0]).argmax() == 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_large_table_of_tokens_stays_on_the_disk(home, tmp_path):
    """It is 786 MB as published. The text model is built here, since that needs the most memory."""
    ModelStore(home, SILENT).text_model(VARIANTS["siglip2"])
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "hub").symlink_to(home / "models" / "hub")
    script = (
        "import sys, pathlib; from pictag.encoders.catalog import open_encoder\n"
        "open_encoder('siglip2', pathlib.Path(sys.argv[1])).encode_texts(['dog', '犬'])\n"
        "print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script, tmp_path])) < 500_000


@pytest.mark.parametrize("name", ["siglip", "siglip-fast", "siglip2", "siglip2-fast"])
def test_each_photo_and_its_description_find_each_other(encoders, name):
    encoder = encoders(name)
    pictures = np.array([encoder.encode_picture(real_photo(photo)) for photo in SUBJECTS])
    scores = pictures @ encoder.encode_texts([f"a photo of {s}." for s in SUBJECTS.values()], cache=False).T
    assert scores.argmax(axis=0).tolist() == scores.argmax(axis=1).tolist() == list(range(len(SUBJECTS)))


@pytest.mark.parametrize(("photo", "least"), [*((photo, 0.98) for photo in SUBJECTS), ("page", 0.92)])
def test_the_default_stays_close_to_fp32(encoders, photo, least):
    default, fp32 = (encoders(name).encode_picture(real_photo(photo)) for name in ("siglip", "siglip-fp32"))
    assert default @ fp32 > least


@pytest.mark.parametrize("name", ["siglip", "siglip-fast", "siglip2"])
@pytest.mark.parametrize(("size", "colour"), [((1, 1), "black"), ((3000, 2), "white"), ((64, 64), "grey")])
def test_a_blank_picture_has_unit_vectors_and_boxes_inside_it(encoders, name, size, colour):
    vector, regions, boxes = encoders(name).encode_regions(Image.new("RGB", size, colour))
    assert (vector.shape, vector.dtype, regions.dtype, boxes.dtype) == ((768,), *[np.float32] * 3)
    assert np.linalg.norm([vector, *regions], axis=1) == pytest.approx(1, abs=1e-5)
    assert ((boxes[:, :2] >= 0) & (boxes[:, 2:] > 0) & (boxes[:, :2] + boxes[:, 2:] <= 1 + 1e-6)).all()


def test_threads_get_the_same_vectors_as_one(encoders, home):
    pictures = [real_photo(photo) for photo in SUBJECTS]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(open_encoder("siglip-fast", home).encode_picture, pictures))
    assert np.array_equal(together, [encoders("siglip-fast").encode_picture(p) for p in pictures])


def test_a_text_does_not_depend_on_its_batch(encoders):
    encode, texts = (
        encoders("siglip").encode_texts,
        ["f-16", "dog", "a long walk by the sea", "dog", "?", "x"],
    )
    alone = np.concatenate([encode([text], cache=False) for text in texts])
    assert np.allclose(encode(texts, cache=False), alone, atol=1e-6)


@pytest.mark.parametrize("name", SHIPPED)
def test_any_text_has_a_unit_vector(encoders, name):
    texts = ["", " ", "\0", "caf\udce9", "</s>", "東京 🐕", "dog " * 63, "dog " * 1_000_000]
    vectors = encoders(name).encode_texts(texts, cache=False)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert np.allclose(vectors[-1], vectors[-2], atol=1e-6)


def test_no_texts_need_no_model(tmp_path):
    assert open_encoder("siglip", tmp_path).encode_texts([]).shape == (0, 768)


def test_cached_texts_import_no_runtime(uncached_home):
    expected = open_encoder("siglip", uncached_home).encode_texts(["dog", "caf\udce9"])
    script = (
        "import sys, pathlib; from pictag.encoders.catalog import open_encoder\n"
        "vectors = open_encoder('siglip-fast', pathlib.Path(sys.argv[1])).encode_texts(['dog', 'caf\\udce9'])\n"
        "assert not {'onnxruntime', 'onnx', 'tokenizers', 'huggingface_hub', 'scipy'} & set(sys.modules)\n"
        "sys.stdout.buffer.write(vectors.tobytes())"
    )
    assert subprocess.check_output([sys.executable, "-c", script, uncached_home]) == expected.tobytes()


def test_a_query_is_not_written_to_disk(uncached_home):
    open_encoder("siglip", uncached_home).encode_texts(["something private"], cache=False)
    assert not list((uncached_home / "models").glob("*.sqlite"))


def test_an_interrupted_lexicon_goes_on_where_it_stopped(uncached_home):
    texts = [f"{number} dogs" for number in range(32)]
    with pytest.raises(KeyboardInterrupt):
        open_encoder("siglip", uncached_home, Counting(stop_at=8)).encode_texts(texts)
    progress = Counting()
    assert len(open_encoder("siglip", uncached_home, progress).encode_texts(texts)) == 32
    assert progress.total == progress.done == 24


def test_the_text_model_comes_back_after_its_release(encoders):
    encoder = encoders("siglip")
    before = encoder.encode_texts(["dog"], cache=False)
    encoder.release_text_model()
    assert np.array_equal(encoder.encode_texts(["dog"], cache=False), before)


def test_unsigned_weights_give_the_same_vectors(encoders, home, monkeypatch):
    """They are what a processor without VNNI runs."""
    picture = real_photo("chelsea")
    usual = encoders("siglip-fast").encode_picture(picture)
    monkeypatch.setattr(runtime, "int8_overflows", lambda model: True)
    assert np.array_equal(open_encoder("siglip-fast", home).encode_picture(picture), usual)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_provider_without_a_device_leaves_int8_in_place(encoders, home, monkeypatch):
    if runtime.gpu_providers():
        pytest.skip("this runtime has a GPU provider")
    picture = real_photo("chelsea")
    usual = encoders("siglip-fast").encode_picture(picture)
    monkeypatch.setattr(runtime, "gpu_providers", lambda: ["CUDAExecutionProvider"])
    assert np.array_equal(open_encoder("siglip-fast", home).encode_picture(picture), usual)


@pytest.mark.parametrize("name", SHIPPED)
def test_the_package_has_the_text_models_vectors_for_the_whole_default_lexicon(encoders, name):
    texts = default_texts(encoders(name).profile)
    shipped = read_shipped(encoders(name).text_recipe, set(texts))
    assert sorted(shipped) == texts, "run scripts/word-vectors"
    sample = texts[::100]
    encoded = encoders(name).encode_texts(sample, cache=False)
    assert (encoded * [shipped[text] for text in sample]).sum(axis=1).min() > 0.997


def test_the_default_lexicon_is_not_encoded_again(uncached_home):
    progress = Counting()
    encoder = open_encoder("siglip", uncached_home, progress)
    vectors = encoder.encode_texts(default_texts(encoder.profile))
    assert progress.done == 0
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)


def test_the_second_generations_profile_tags_a_subject_and_not_a_blank_frame(encoders):
    encoder, words = encoders("siglip2"), [Word(word) for word in ("cat", "train", "pizza", "sky")]
    pictures = [real_photo("chelsea"), real_photo("coins"), Image.new("RGB", (64, 64), "skyblue")]
    photos = [Photo(str(number), encoder.encode_picture(picture)) for number, picture in enumerate(pictures)]
    model = learn(make_vocabulary(words, encoder.profile, encoder.encode_texts), [], photos, Statistics())
    assert [[row for row, _ in tags] for tags in model.tag(photos)] == [[0], [], []]
