"""Cleaning, languages, lemmas and phrases."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.extension.languages import LanguageGuesser
from dcmrm.extension.lttr import compare
from dcmrm.extension.passages import (
    MAX_PASSAGE_LENGTH,
    Paragraph,
    Passage,
    clean,
    fingerprint,
    is_boilerplate,
    passages_of,
    split,
)
from dcmrm.extension.terms import phrases
from tests.support.texts import item, lemmatiser


def test_cleaning():
    assert clean(" \x1b[32mThe he\xadron[12] at https://example.org/a\n ﬂies ") == "The heron at flies"
    assert fingerprint("A heron, flying!") == fingerprint("a  HERON flying") != fingerprint("a heron")
    assert all(
        map(is_boilerplate, ["© 2024 Somebody", "This site uses cookies.", "12 | 13 | 14", "Page 3 of 9", ""])
    )
    assert not is_boilerplate("A girl bakes cookies.")


@given(st.lists(st.sampled_from(["heron", "flies.", "x" * 700]), max_size=300))
def test_splitting_keeps_every_letter(words):
    pieces = list(split(" ".join(words)))
    assert "".join(pieces).replace(" ", "") == "".join(words)
    assert all(len(piece) <= MAX_PASSAGE_LENGTH for piece in pieces)


def test_a_full_text_completes_its_summary_without_repeating_it():
    full = ["Herons fish at dawn and rest at noon."]
    assert len(list(passages_of(item(full, summary=Paragraph("Herons fish at dawn…", 1))))) == 1
    assert len(list(passages_of(item(full, summary=Paragraph("On herons.", 1))))) == 2
    portion = compare("Herons fish", full[0], "a", 1)
    assert (portion.summary_lttr, portion.full_lttr, portion.growth) == (1, 7 / 8, 5 / 2)


def test_languages():
    guess = LanguageGuesser("en").guess
    assert guess("Les chevaux sont dans le pré avec une vache.") == "fr"
    assert guess("Die Pferde sind auf der Wiese und nicht im Stall.") == "de"
    assert guess("A man eats at the Café de la Paix.") == guess("Ardea cinerea") == "en"


@pytest.mark.parametrize(
    ("language", "text", "lemmas", "expected_phrases", "entity"),
    [
        (
            "en",
            "Two geese and some mice sit on leaves with tennis balls near the Eiffel Tower.",
            {"geese": "goose", "mice": "mouse", "leaves": "leaf"},
            {"tennis ball", "eiffel tower"},
            "eiffel tower",
        ),
        (
            "fr",
            "Les chevaux mangent des pommes de terre à Paris.",
            {"chevaux": "cheval", "paris": "paris"},
            {"pomme de terre"},
            "paris",
        ),
    ],
)
def test_terms_keep_their_place(home, language, text, lemmas, expected_phrases, entity):
    reader = lemmatiser(language, home)
    (tagged,) = reader.with_entities(list(reader.tag([Passage(text, "a.txt", 7)])))
    found = list(phrases(tagged, language))
    assert lemmas.items() <= {(term.form, term.lemma) for term in tagged.terms}
    assert expected_phrases <= {term.lemma for term in found}
    assert [term.form for term in tagged.entities] == [entity]
    assert (tagged.passage.source, tagged.passage.line) == ("a.txt", 7)
    assert all(
        text.lower().startswith(term.form, term.start) for term in (*tagged.terms, *found, *tagged.entities)
    )


def test_keywords_are_read_as_nouns(home):
    entries = lemmatiser("en", home).tag_entries(["rose", "building", "Geese"])
    assert [terms[0].lemma for terms in entries] == ["rose", "building", "goose"]
