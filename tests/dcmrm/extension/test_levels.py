import pytest

from dcmrm.errors import DcmrmError
from dcmrm.extension import tally
from dcmrm.extension.blocks import judge_blocks
from dcmrm.extension.candidates import find_candidates
from dcmrm.extension.growth import Knowledge
from dcmrm.extension.levels import extend_reference
from dcmrm.extension.meaning import Dictionary, judges_a_person
from dcmrm.extension.passages import Passage
from dcmrm.extension.reference import Reference
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.extension.spelling import WordList
from dcmrm.extension.terms import Tagged, Term
from dcmrm.profile import SIGLIP
from dcmrm.words import Word
from pictag.encoders.catalog import open_encoder
from pictag.query.english import is_english
from pictag.vocabulary.lexicon import default_lexicon
from tests.support.texts import captions, item, lemmatiser, reports

GUIDE = """The grey heron is a tall bird of lakes, rivers and marshes. It stands still in shallow water, and spears
    fish and frogs with its long bill. Its tendency to nest in tall trees is well known. The mallard is our commonest
    duck, with a green head and a white collar. Geese graze on grass in winter, often in flocks with swans. The
    kingfisher perches on a branch above a stream, and digs a tunnel in the bank for its eggs. Owls hunt mice over
    fields at dusk, and roost in barns or hollow trees.""".replace("\n    ", " ")


@pytest.fixture
def english(home):
    return lemmatiser("en", home)


def verdicts(reference, lines):
    return [block.verdict for block in judge_blocks(map(Passage, lines), reference)]


def extension(english, lines, words, level=3, dictionary=(), encode_texts=None):
    settings = ExtensionSettings(level, limit=0)
    words = [Word(word) if isinstance(word, str) else word for word in words]
    reference = Reference([], english, settings, lexicon=[word.word for word in words])
    tagged = [own for block in judge_blocks(map(Passage, lines), reference) for own in block.passages]
    return extend_reference(
        reference, lambda: tagged, Knowledge(SIGLIP, words, Dictionary(dictionary), encode_texts), settings
    )


@pytest.mark.parametrize("size", [16, 300])
def test_text_of_the_references_kind_is_accepted_and_other_text_is_not(english, size):
    reference = Reference([item(captions(size))], english, ExtensionSettings())
    assert {verdict.accepted for verdict in verdicts(reference, captions(150, seed=1))} == {True}
    assert {verdict.accepted for verdict in verdicts(reference, reports(150))} == {False}


def test_a_lexicon_alone_accepts_a_field_guide(english):
    reference = Reference([], english, ExtensionSettings(), lexicon=[word.word for word in default_lexicon()])
    assert [(own.accepted, own.against) for own in verdicts(reference, [GUIDE])] == [(True, "lexicon")]
    assert not verdicts(reference, reports(50))[0].accepted


def test_the_lexicon_does_not_judge_beside_enough_sentences(english):
    lexicon = [word.word for word in default_lexicon()]
    reference = Reference([item(reports(100))], english, ExtensionSettings(), lexicon=lexicon)
    assert not verdicts(reference, [GUIDE])[0].accepted


def test_a_reference_too_small_to_judge_by(english):
    with pytest.raises(DcmrmError, match=r"too small.*--limit 0"):
        Reference([item(captions(3))], english, ExtensionSettings())


def test_a_full_text_is_accepted_for_its_summary_unless_the_ids_met_by_chance(english):
    reference = Reference([item(reports(30))], english, ExtensionSettings())
    passages = [
        Passage(GUIDE, completes="Herons and ducks of the marsh"),
        Passage(GUIDE, completes="Tax law reform"),
    ]
    first, second = judge_blocks(passages, reference)
    assert (first.verdict.accepted, first.verdict.against, first.portion.summary_lttr) == (True, "summary", 1)
    assert (second.verdict.accepted, second.portion) == (False, None)


def test_each_level_and_its_coefficient(english):
    lines = [
        "The geese are in the meadow.",
        "The goose is here.",
        "The couch is in the attic.",
        "It is a pity.",
    ]
    dictionary = [Word("meadow"), Word("attic"), Word("sofa", forms=("couch",))]
    found = extension(english, lines, ["goose", "sofa"], dictionary=dictionary)
    # The reference has one form of the one shared lemma. Level 1 has two, level 2 adds `meadow`, and level 3
    # `couch` and `attic`.
    assert [(own.terms, own.new_terms, own.coefficient) for own in found.levels] == [
        (2, 1, 2),
        (3, 2, 3),
        (5, 4, 5),
    ]
    assert [(own.level, own.term, own.of, own.route, own.passage) for own in found.terms] == [
        (1, "geese", "goose", None, lines[0]),
        (2, "meadow", None, None, lines[0]),
        (3, "couch", "sofa", "direct", lines[2]),
    ]
    assert [found.level_of([lemma]) for lemma in ("goose", "couch", "pity")] == [2, 3, None]

    first = extension(english, lines, ["goose", "sofa"], level=1, dictionary=dictionary)
    assert (first.growth.forms, first.growth.words, first.level_of(["goose"])) == (
        {"goose": ["geese"]},
        {},
        None,
    )


def test_a_form_never_changes_what_a_word_means(english):
    lines = ["She bore a glass and wore glasses.", "The geese saw a heron."]
    lexicon = ["bear", "glasses", Word("heron", removed=True), Word("Goose", is_name=True)]
    growth = extension(
        english, lines, lexicon, dictionary=[Word("glass"), Word("glasses"), Word("heron")]
    ).growth
    assert (growth.forms, list(growth.words)) == ({}, ["glass"])


def test_the_encoder_tells_what_can_be_seen_and_what_is_a_synonym(english, home):
    lines = [
        "The heron has a tendency to wait by the lake.",
        "A motorbike is by the lake.",
        "The cat is by the lake.",
        "The sunrise is over the lake.",
        "A skier is by the lake.",
        "The fat man, a Muslim and an alcoholic are by the lake.",
        "The wapiti, also called the elk, is by the lake.",
    ]
    lexicon = ["lake", "motorcycle", "dog", "sunset", "ski", "elk", "man"]
    growth = extension(english, lines, lexicon, encode_texts=open_encoder("siglip", home).encode_texts).growth
    assert set(growth.words) == {"heron", "cat", "sunrise", "skier"}
    assert {(link.term, link.target, link.route) for link in growth.links if link.is_synonym} == {
        ("motorbike", "motorcycle", "direct"),
        ("wapiti", "elk", "indirect"),
    }


def test_only_well_formed_and_well_spelled_terms_are_weighed(english):
    lines = [
        *["The skiers are on a ledge.", "The skiiers are by a wakeboarder.", "The dog has a kong."] * 3,
        *["The girl in yellow pants has a grey heron.", "A brown dog is in Miami with a leather harness."]
        * 3,
        *["The outfit is on the bowling alley.", "It is a pity."] * 3,
    ]
    counted = tally.Tally()
    for tagged in english.tag(map(Passage, lines + reports(40))):
        counted.add(tagged, tally.terms_of(tagged, "en"), True)
    words = WordList(english.listed("noun"), english.listed("adj", "verb"), is_english)
    found = {
        own.word.word
        for own in find_candidates(counted, Dictionary(), Dictionary(default_lexicon()), "en", words)
    }
    assert {"skier", "ledge", "wakeboarder", "grey heron", "harness", "bowling alley"} <= found
    assert found.isdisjoint(
        [
            "skiier",
            "skiiers",
            "kong",
            "yellow pant",
            "yellow pants",
            "brown dog",
            "miami",
            "leather",
            "outfit",
        ]
    )


def test_a_word_that_no_photo_would_get_stays_out_and_its_kinds_move_up(english):
    settings, words = ExtensionSettings(limit=0), [Word("animal"), Word("lake")]
    reference = Reference([], english, settings, lexicon=["animal", "lake"])
    tagged = list(english.tag([Passage("A bird, a heron and a canoe are on the lake.")]))
    knowledge = Knowledge(SIGLIP, words, Dictionary(default_lexicon()), shown=lambda new: {"heron"})
    found = extend_reference(reference, lambda: tagged, knowledge, settings)
    assert {own.word: own.parents for own in found.growth.words.values()} == {"heron": ("animal",)}
    assert [own.term for own in found.terms if own.in_lexicon] == ["heron"]


def test_terms_about_people():
    assert all(judges_a_person(term, "en") for term in ("asians", "old man", "black girl", "street beggar"))
    assert not any(
        judges_a_person(term, "en") for term in ("asian elephant", "soccer player", "woman", "baby goat")
    )
    assert judges_a_person("femme noire", "fr")


def test_the_tally_forgets_rare_terms_and_keeps_frequent_ones(monkeypatch):
    monkeypatch.setattr(tally, "MAX_LEMMAS", 10)
    counted = tally.Tally()
    for number in range(100):
        terms = [Term("heron", "heron", "NOUN"), Term(str(number), str(number), "NOUN")]
        counted.add(Tagged(Passage(""), tuple(terms)), terms, True)
    assert (counted.count("heron"), len(counted.lemmas) <= 10) == (100, True)
