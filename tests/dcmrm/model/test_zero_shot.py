"""Word vectors, with the real encoder."""

import numpy as np
import pytest
from PIL import Image

from dcmrm.model.evidence import Photo, Statistics, make_vocabulary, word_vectors
from dcmrm.model.learning import learn
from dcmrm.model.zero_shot import Fits, ZeroShot
from dcmrm.words import Word
from pictag.encoders.catalog import open_encoder
from tests.support.pictures import real_photo

WORDS = ("cat", "coffee", "a cup of coffee", "coffee cup", "hot coffee", "tiger", "night", "snow", "wall")


@pytest.fixture(scope="module", params=["siglip", "siglip2"])
def encoder(home, request):
    return open_encoder(request.param, home)


@pytest.fixture(scope="module")
def cat(encoder):
    return encoder.encode_picture(real_photo("chelsea"))


def vocabulary(encoder, words=WORDS):
    return make_vocabulary([Word(word) for word in words], encoder.profile, encoder.encode_texts)


def tags(encoder, vector, words=WORDS):
    photos = [Photo("only", vector)]
    model = learn(vocabulary(encoder, words), [], photos, Statistics())
    return [words[row] for row, _ in model.tag(photos)[0]]


def test_a_lone_photo_gets_its_subject_and_not_the_best_of_a_bad_lot(encoder, cat):
    assert tags(encoder, cat)[0] == "cat"
    assert tags(encoder, cat, ("cat",)) == ["cat"]
    assert tags(encoder, cat, ("train", "pizza")) == []


def test_near_synonyms_do_not_fill_the_list(encoder):
    found = tags(encoder, encoder.encode_picture(real_photo("coffee")))
    assert len(found) in (1, 2)
    assert all("coffee" in word for word in found)


@pytest.mark.parametrize("colour", ["black", "white", "skyblue"])
def test_a_blank_frame_gets_no_tag(encoder, colour):
    vector = encoder.encode_picture(Image.new("RGB", (320, 240), colour))
    assert tags(encoder, vector) == []
    assert ZeroShot.of(vocabulary(encoder)).seen_words(vector[None]) == [()]


@pytest.mark.parametrize("words", [WORDS, ("train", "pizza")])
def test_a_pets_name_is_told_from_a_word(encoder, cat, words):
    keywords = ("Cat", "Tiger", "Jaguar", "Bear", "Biscuit")
    vectors = word_vectors([Word(keyword) for keyword in keywords], encoder.encode_texts, encoder.profile)
    found = [Fits(vocabulary(encoder, words)).looks_like_name(cat[None], vector) for vector in vectors]
    assert found == [False, True, True, True, True]


def test_a_name_has_no_vector(encoder):
    assert not np.any(
        word_vectors([Word("Tiger", is_name=True), Word("tiger")], encoder.encode_texts, encoder.profile)[0]
    )
