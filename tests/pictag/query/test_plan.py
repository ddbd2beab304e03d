import re

import pytest

from dcmrm.errors import UsageError
from dcmrm.words import Word
from pictag.query.plan import MAX_PARTS, Analysed, Meanings, make_plan, text_length
from pictag.query.syntax import parse

WORDS = [
    Word("animal"),
    Word("dog", ("animal",), ("hound",)),
    Word("beagle", ("dog",)),
    Word("hot dog"),
    Word("beach"),
    Word("tiger"),
    Word("glass"),
    Word("glasses"),
    Word("Tiger", origin="keyword", is_name=True),
    Word("Anna Müller", origin="keyword", is_name=True),
    Word("Dogs", ("dog",), origin="keyword"),
]


def terms_of(text):
    return tuple(re.sub("(?<=ss)es$|(?<=[^s])s$", "", word) for word in re.findall(r"\w+", text.lower()))


def plan(query, reads_text=True):
    meanings = Meanings(
        (word, [" ".join(terms_of(own)) for own in (word.word, *word.forms)]) for word in WORDS
    )
    return make_plan(
        parse(query), lambda texts: [Analysed(terms_of(text), text) for text in texts], meanings, reads_text
    )


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("hot dog", [["hot dog"]]),
        ("Müller 007 IMG_1", []),
        ("anna müller beach beach", [["beach"]]),
        ("photos of hounds", [["dog"]]),
        ("Dogs", [["dog", "Dogs"]]),
        ("Tiger", [["Tiger"]]),
        ("tigers", [["tiger", "Tiger"]]),
        ("glasses,", [["glasses"]]),
    ],
)
def test_one_word_of_the_lexicon_needs_no_encoder(query, words):
    made = plan(query)
    assert [[word.word for word in part.words] for part in made.loose] == words
    assert made.sentence is None


@pytest.mark.parametrize(
    ("query", "sentence", "required"),
    [
        ("tapir", "tapir", []),
        ("hot, dog", "hot dog", []),
        ("a dog on the beach in 2019", "dog on the beach", [["2019"]]),
        ("2 dogs asleep", "2 dogs asleep", []),
        ("Tiger on the sofa", "sofa", [["Tiger"]]),
        ("a tiger asleep on the sofa", "a tiger asleep on the sofa", []),
        (
            'hot dog OR tapir "at home" -beach asleep',
            "asleep",
            [["hot dog", "tapir"], ["at home"], ["beach"]],
        ),
        ("hot dog beach", "hot dog beach", []),
        ("собака", "собака", []),
        ("海辺の2匹の犬。", "海辺の2匹の犬", []),
        ("anna müller dog beach", "dog beach", [["anna müller"]]),
        ("photos of Tiger", None, [["Tiger"]]),
    ],
)
def test_the_encoder_reads_all_but_names_and_conditions(query, sentence, required):
    made = plan(query)
    assert made.sentence == sentence
    assert [[part.term.text for part in group] for group in made.required] == required


def test_without_a_text_encoder_a_sentence_is_its_words():
    made = plan("a dog on the sofa", reads_text=False)
    assert (made.sentence, [part.key for part in made.loose]) == (None, ["dog", "sofa"])


def test_a_word_brings_its_kinds_and_the_rejections_of_its_forms():
    (part,) = plan("hound").loose
    assert set(part.kinds) == {"dog", "beagle", "Dogs"}
    assert set(part.rejection_keys) == {"dog", "hound"}
    assert "dog" not in plan("a hot dog stand").rejection_keys
    assert "red sofa" in plan("on a red sofa").rejection_keys
    assert plan("glasses").rejection_keys == ()


def test_the_one_word_that_a_query_asks_for():
    queries = ["hounds year:2019 -beach", "tag:Tiger", "dog 2019", "dog beach", "a dog asleep", "tapir"]
    assert [plan(query).word for query in queries] == ["dog", "Tiger", "dog", None, None, None]


def test_a_long_text_is_a_sentence_and_too_many_conditions_are_refused():
    words = [f"w{number}" for number in range(MAX_PARTS + 1)]
    assert len(plan("asleep " + " ".join(words)).loose) == MAX_PARTS
    with pytest.raises(UsageError, match="24 phrases"):
        plan(" OR ".join(words))


@pytest.mark.parametrize(
    ("query", "wanted", "unwanted"),
    [
        ("dog without a beach", ["dog"], ["beach"]),
        ("a beach with no hot dogs or tigers", ["beach"], ["hot dogs", "tigers"]),
        ("beach but no dog", ["beach"], ["dog"]),
        ("beach without a black dog asleep", ["beach", "asleep"], ["black dog"]),
        ("Without the tapir", [], ["tapir"]),
        ("no parking", ["no", "parking"], []),
        ("dog without", ["dog", "without"], []),
    ],
)
def test_without_leaves_out(query, wanted, unwanted):
    made = plan(query)
    assert [part.term.text for part in made.loose] == wanted
    assert [part.term.text for (part,) in made.required if part.term.is_negated] == unwanted


@pytest.mark.parametrize(
    ("text", "length"),
    [("tapir", 1), ("長颈鹿", 1), ("ペンギン", 1), ("red bus", 2), ("rote Jacke", 3), ("一个孩子在画画", 7)],
)
def test_a_text_is_as_long_as_it_would_be_in_english(text, length):
    assert text_length(text) == length
