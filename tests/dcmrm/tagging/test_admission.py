"""Which keywords spread, on made-up vectors and on real photos with the real encoder."""

from dataclasses import replace

import numpy as np
import pytest

from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.profile import SIGLIP
from dcmrm.tagging import admission
from dcmrm.tagging.admission import admit
from dcmrm.tagging.service import Annotator, Reader, Record, Tagger
from dcmrm.tagging.word_kinds import spelled_kind
from dcmrm.words import Keyword, Word
from pictag.encoders.catalog import open_encoder
from tests.support.pictures import real_photo

BLIND = Reader(OfflineAnalyzer(), SIGLIP, None)
LEXICON = [
    Word("animal"),
    *(Word(word, ("animal",)) for word in ("tiger", "turkey")),
    Word("cat", ("animal",), ("kitty",)),
    Word("dog", ("animal",), ("hound",)),
    Word("cookie", forms=("biscuit",)),
    *map(Word, ("coffee", "rose", "rocket", "Eiffel Tower", "C", "C#")),
]
SPELLINGS = {
    "date": "1987; 1980s; '87; 80s; 12/03/19; 2019-03-21; 20190321; Summer 2019; xmas2019; March; 3rd of May; "
    "Oktober; 1987年; １９８７; nineteen eighty-seven; Day 2",
    "mark": "to print; To-Do; todo; printed; needs retouching; 5 stars; ★★★; Favourites; _inbox; zu drucken; best of",
    "place": "Berlin; berlin; München; 東京; Москва; France; Texas; Africa; USA; Lake Bled; Giverny, France; Reading",
    None: "Rex; Biscuit; Bella; 007; Boeing 747; f-16; poster; printer; reading; heathland; C++; собака",
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_spellings(kind):
    assert {word: spelled_kind(word) for word in SPELLINGS[kind].split("; ")} == dict.fromkeys(
        SPELLINGS[kind].split("; "), kind
    )


def clusters(count=60):
    """Photo n shows subject n % 6, and is of day n."""
    noise = 0.044 * np.random.default_rng(0).normal(size=(count, 96)) * (np.arange(96) > 16)
    axes = np.eye(96)
    return [
        Record(f"{at:04}", (0.5 * axes[at % 6] + 0.77 * axes[10] + own).astype("f"), occasion=str(at))
        for at, own in enumerate(noise)
    ]


def said(records, places, *keywords, **fields):
    return [
        replace(own, keywords=keywords, **fields) if at in places else own for at, own in enumerate(records)
    ]


def learnt(records, reader=BLIND, lexicon=LEXICON, top=None):
    annotator = Annotator(admit(lexicon, reader, [records], records), reader)
    return Tagger.learn(annotator, annotator.gather([records]), top)


def found_by(word, records, **options):
    annotations = learnt(records, **options).annotate(records)
    return [at for at, own in enumerate(annotations) if word in dict(own.tags + own.parents + own.likely)]


@pytest.mark.parametrize(
    "keyword",
    [
        Keyword("1987", "user"),
        Keyword("Berlin", "user"),
        Keyword("to print", "labels"),
        Keyword("Odalys", "user", kind="person"),
        Keyword("Odalys", "file", ("People", "Cousins")),
        Keyword("Quenby", "file", ("Orte",)),
        Keyword("Turkey", "user"),
    ],
    ids=lambda keyword: keyword.word,
)
def test_a_fact_never_spreads_by_looks_captions_relations_or_to_fill_the_tags(keyword):
    records = said(clusters(), (0, 6, 12, 18), keyword, Keyword("dog", "user"))
    records[24] = replace(records[24], captions=[keyword.word])
    assert found_by(keyword.word, records) == [0, 6, 12, 18]
    assert found_by(keyword.word, records, top=20) == []
    assert found_by("dog", records) == list(range(0, 60, 6))


def test_a_guessed_word_does_not_bring_the_place_above_it():
    records = said(clusters(), (0, 6, 12), Keyword("Rex", "user", ("Berlin",)))
    assert found_by("Rex", records) == list(range(0, 60, 6))
    assert found_by("Berlin", records) == [0, 6, 12]


@pytest.mark.parametrize(
    ("places", "origin", "fields", "spreads"),
    [
        ((0,), "user", {}, True),
        ((0,), "labels", {}, True),
        ((0, 6), "file", {}, False),
        ((0, 6, 12), "file", {}, True),
        ((0, 6, 12, 18, 24), "file", {"occasion": "one day"}, False),
        ((0, 1, 2, 3), "sidecar", {}, False),
    ],
)
def test_another_word_spreads_if_it_is_taught_or_can_be_seen_on_several_days(places, origin, fields, spreads):
    records = said(clusters(), places, Keyword("Rex", origin), **fields)
    assert found_by("Rex", records) == list(range(0, 60, 6) if spreads else places)


@pytest.mark.parametrize("typed", ["dogs", "Dogs", "DOG", "hound", "Hounds"])
def test_any_form_of_a_word_is_that_word_and_yields_to_its_rejections(typed):
    records = said(clusters(), (0, 6), Keyword(typed, "file"))
    records[6] = replace(records[6], rejections=["dog"])
    tagger = learnt(records)
    assert tagger.annotator.words == sorted(LEXICON, key=lambda word: word.word)
    first, rejected = tagger.annotate(records[:7:6])
    assert first.tags == (("dog", 1),)
    assert {*dict(rejected.tags + rejected.likely), *rejected.keyword_words} <= {"animal"}


def test_without_a_text_model_a_taught_synonym_with_a_capital_keeps_its_spelling():
    records = said(clusters(), (0, 6, 12), Keyword("Biscuit", "user"))
    assert found_by("Biscuit", records) == list(range(0, 60, 6))


def test_signs_keep_words_apart():
    records = said(clusters(), (0,), Keyword("C++", "user"), Keyword("c#", "file"), rejections=["C"])
    tagger = learnt(records)
    assert tagger.annotator.lexicon["C++"].parents == ()
    assert [tagger.annotator.meanings(own) for own in ("c", "c#", "c++")] == [
        ("C",),
        ("C#",),
        ("C++",),
    ]
    assert tagger.annotate(records[:1])[0].keyword_words == ("C#", "C++")


class Counting:
    """Stands in for a text model, to count what it is asked."""

    def __init__(self):
        self.texts = set()

    def __call__(self, texts):
        self.texts.update(texts)
        return np.array(
            [np.random.default_rng(list(text.encode())).normal(size=96) / 10 for text in texts], "f"
        ).reshape(-1, 96)


@pytest.mark.parametrize("origin", ["file", "labels"])
def test_a_thousand_keywords_a_photo_are_neither_encoded_nor_scored(origin):
    records = [
        replace(
            own, keywords=[Keyword(f"word {at} {chr(0x4E00 + number)}", origin) for number in range(1000)]
        )
        for at, own in enumerate(clusters(10))
    ]
    encoder = Counting()
    tagger = learnt(records, BLIND._replace(encode_texts=encoder))
    assert not any("word " in text for text in encoder.texts)
    assert tagger.model.size == len(LEXICON)
    assert len(tagger.annotate(records[:1])[0].keyword_words) == 1000


def test_the_number_of_new_words_that_are_encoded_is_bounded(monkeypatch):
    monkeypatch.setattr(admission, "MAX_NEW_WORDS", 5)
    records = [
        replace(own, keywords=[Keyword(f"word {at}", "labels")]) for at, own in enumerate(clusters(20))
    ]
    encoder = Counting()
    admit(LEXICON, BLIND._replace(encode_texts=encoder), [records], records)
    assert sum(text.startswith("word ") for text in encoder.texts) == 5


def test_a_long_chain_of_parents_is_followed_to_its_end():
    chain = [Word(f"w{row:04}", (f"w{row + 1:04}",)) for row in range(3000)]
    records = said(clusters(12), (0,), Keyword("w0000", "file"))
    records[1] = replace(records[1], rejections=["w2999"])
    first, second, *_, alike = learnt(records, lexicon=chain).annotate(records[:7])
    assert len(first.keyword_words) == len(second.rejected_words) == len(alike.tags + alike.parents) == 3000


@pytest.fixture(scope="module", params=["siglip", "siglip2"])
def judged(home, request):
    """Gives the word that a keyword becomes when it is confirmed on a photo."""
    encoder = open_encoder(request.param, home)
    reader = Reader(OfflineAnalyzer(), encoder.profile, encoder.encode_texts)
    vectors = {name: encoder.encode_picture(real_photo(name)) for name in ("chelsea", "astronaut", "coffee")}

    def judge(photo, typed):
        records = [Record("0", vectors[photo], [Keyword(typed, "user")])]
        annotator = Annotator(admit(LEXICON, reader, [records], records), reader)
        return annotator, annotator.lexicon[annotator.meanings(typed)[0]]

    return judge


@pytest.mark.parametrize(
    ("photo", "typed", "expected"),
    [
        ("chelsea", "Biscuit", ("Biscuit", True, None)),
        ("chelsea", "Chelsea", ("Chelsea", True, None)),
        ("chelsea", "Anna", ("Anna", True, None)),
        ("chelsea", "Tiger", ("Tiger", True, None)),
        ("chelsea", "Cats", ("cat", False, None)),
        ("chelsea", "Animals", ("animal", False, None)),
        ("chelsea", "dogs", ("dog", False, None)),
        ("coffee", "Dogs", ("dog", False, None)),
        ("coffee", "espresso", ("espresso", False, None)),
        ("coffee", "Tuscany", ("Tuscany", True, "place")),
        ("coffee", "Turkey", ("Turkey", True, "place")),
        ("astronaut", "Eileen Quenby", ("Eileen Quenby", True, "person")),
        ("astronaut", "anna", ("anna", True, "person")),
        ("astronaut", "Rose", ("Rose", True, "person")),
        ("astronaut", "spacesuit", ("spacesuit", False, None)),
    ],
)
def test_the_photos_say_what_a_keyword_is(judged, photo, typed, expected):
    _, word = judged(photo, typed)
    assert (word.word, word.is_name, word.kind) == expected


def test_the_country_in_lower_case_does_not_teach_the_bird(judged):
    annotator, _ = judged("coffee", "turkey")
    (photo,) = annotator.evidence([Record("0", np.zeros(768), [Keyword("turkey", "file")])])
    assert (photo.keywords, photo.captioned) == ((), (annotator.rows["turkey"],))
