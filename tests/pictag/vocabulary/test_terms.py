"""What terms are taken to mean, and which of them become a photo's tags, with the default encoder."""

import numpy as np
import pytest

from dcmrm.model.evidence import Photo, Statistics
from dcmrm.model.learning import learn
from dcmrm.words import Word
from pictag.encoders.catalog import DEFAULT_ENCODER, open_encoder
from pictag.tagging.annotator import vocabulary_of
from pictag.vocabulary.labels import gist, plain_phrases
from pictag.vocabulary.lexicon import read_lexicon
from pictag.vocabulary.terms import as_terms
from tests.support.pictures import real_photo

TABLE = """Term,Broader term,Use for,Scope note
Automobiles,Transportation
Dwellings
Cranes,Birds
Mice,Computer equipment
Jaguars,Automobiles
Turkey,Birds
Felis catus,,Cats
Class 7,,,Use for photographs of tigers. Do not use for lions.
Sunrises & sunsets
Swimmers,People
Miners,People
Anna Berg,People
Rose,People
Giverny,France
1920s
To print,Workflow
"""


@pytest.fixture(scope="module")
def encoder(home):
    return open_encoder(DEFAULT_ENCODER, home)


@pytest.fixture(scope="module")
def terms(encoder, tmp_path_factory):
    def terms(text):
        (file := tmp_path_factory.mktemp("terms") / "terms.txt").write_text(text, "utf-8")
        return {word.word: word for word in as_terms(read_lexicon(file), encoder)}

    return terms


@pytest.fixture(scope="module")
def tags(encoder):
    """Those of a photo of a tabby cat."""
    cat = Photo("cat", encoder.encode_picture(real_photo("chelsea")))

    def tags(words, top=None):
        words = list(words)
        model = learn(vocabulary_of(words, encoder), [], [cat], Statistics())
        return [words[row].word for row, _ in model.tag([cat], top)[0]]

    return tags


@pytest.mark.parametrize(
    ("label", "phrases"),
    [
        ("Buildings, ruined", ["ruined buildings"]),
        ("Sunrises & sunsets", ["sunrises", "sunsets"]),
        ("Carts, wagons and sleds", ["carts", "wagons", "sleds"]),
        ("Black and white prints", ["black and white prints"]),
        ("Horses -- Training", ["training horses"]),
        ("Cranes (Birds)", ["cranes"]),
        ("<>", ["<>"]),
    ],
)
def test_a_label_in_plain_words(label, phrases):
    assert plain_phrases(label) == phrases


def test_the_gist_of_a_scope_note():
    assert gist("Do not use for lions. Use for images of tigers, but not their skins.") == "tigers"
    assert gist("Search also under Cats.") is None


def test_a_term_is_understood_from_its_label_synonyms_parents_and_note(terms):
    found = terms(TABLE)
    meant = {
        name: found[name].means for name in ("Automobiles", "Dwellings", "Cranes", "Mice", "Felis catus")
    }
    assert meant == {
        "Automobiles": ("car",),
        "Dwellings": ("house",),
        "Cranes": ("crane bird",),
        "Mice": ("computer mouse",),
        "Felis catus": ("cat",),
    }
    assert (found["Jaguars"].texts, found["Class 7"].texts) == (("jaguars (automobiles)",), ("tigers",))
    assert found["Sunrises & sunsets"].means == ("sunrise", "sunset")
    assert {name for name, word in found.items() if word.is_category} == {
        "Transportation",
        "Computer equipment",
        "Workflow",
    }
    assert {name: word.kind for name, word in found.items() if word.kind} == {
        **dict.fromkeys(["Anna Berg", "Rose"], "person"),
        **dict.fromkeys(["Giverny", "France"], "place"),
        **dict.fromkeys(["To print", "Workflow"], "mark"),
        "1920s": "date",
    }


def test_labels_in_another_language_are_translated_where_that_is_sure(terms):
    found = terms("Verkehr\n\tFlugzeuge\n\tBrücken\nTiere\n\tBären\n\tZilpzalp\n")
    assert [found[name].means for name in ("Brücken", "Bären", "Zilpzalp")] == [("bridge",), ("bear",), ()]
    assert [name for name, word in found.items() if word.is_category] == ["Verkehr"]


def test_a_plain_list_is_read_as_it_is_spelled(terms):
    assert [word.texts for word in terms("cars\ncrane\n").values()] == [("cars",), ("crane",)]


def test_the_most_specific_term_is_the_tag_and_a_heading_never(terms, tags):
    listed = "[SUBJECTS]\n\tNature\n\t\tAnimals\n\t\t\tPets\n\t\t\t\t{}\n\t\t\tHorses\n"
    assert tags(terms(listed.replace("{}", "Cats")).values()) == ["Cats"]
    assert tags(terms(listed.replace("\tPets\n\t\t\t\t{}", "\tDeer")).values()) == ["Animals"]
    assert {"SUBJECTS", "Nature"}.isdisjoint(tags(terms(listed.replace("{}", "Cats")).values(), top=6))


def test_the_owners_word_goes_before_a_default_one_and_a_corpus_word_after(tags):
    def given(origin):
        return tags([Word("cat"), Word("domestic cat", origin=origin)])

    assert (given("user"), given("extension")) == (["domestic cat"], ["cat"])


def test_a_heading_has_no_vector(encoder):
    vectors = vocabulary_of(
        [Word("cat", is_heading=True), Word("x", readings=("cat", "dog"))], encoder
    ).vectors
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([0, 1])
