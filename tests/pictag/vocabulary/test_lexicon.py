import re
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.errors import DcmrmError
from dcmrm.words import Word, word_key
from pictag.vocabulary import entries, lexicon
from pictag.vocabulary.lexicon import default_lexicon, read_lexicon


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("lexicon") / "words.txt"

    def read(text):
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_lexicon(file)

    return read


def test_a_plain_list_reads_as_it_is(read):
    words = ["dog", "hot dog", "St. Ives", "1967", "C#", "Gate #5", "Paris, France", "東京", "Tiger", "tiger"]
    assert read("\n".join(words)) == [Word(word) for word in words]


def test_corels_word_list_reads_as_it_is(shared_data):
    file = shared_data / "corel5k" / "words.txt"
    assert read_lexicon(file) == [Word(word) for word in file.read_text("utf-8").split()]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffcafé\r\nhot dog\r\n",
        "café\rhot dog",
        "\n\n  café\t\n\nhot\u00a0 dog  \n\n",
        "cafe\u0301\nhot dog\ncafé",
        "# Words\ncafé  # a place\nhot dog #",
    ],
)
def test_ways_of_saving_make_no_difference(read, text):
    assert read(text) == [Word("café"), Word("hot dog")]


def test_hints_forms_and_parents(read):
    assert read("crane [a wading bird] = grus = sarus > bird > animal\nbouldering>climbing, sport") == [
        Word("crane", ("bird",), ("grus", "sarus"), "a wading bird"),
        Word("bouldering", ("climbing", "sport")),
        Word("bird", ("animal",)),
        Word("animal"),
        Word("climbing"),
        Word("sport"),
    ]


def test_lines_about_one_word_add_up(read):
    assert read("dog > pet\ndog = hound > animal")[0] == Word("dog", ("pet", "animal"), ("hound",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n\n", "has no words"),
        ("dog, cat, horse\n", "all its words on one line"),
        ("dog\ncat >", "line 2: a word is missing"),
        ("dog\n\ncat [pet", "line 3: expected"),
        ("cat > pet = animal", "line 1: expected"),
        ("a > b, c > d", "follows several parents"),
        ("bat [animal]\nbat [club]", "line 2: 'bat' already has the hint 'animal'"),
        ("a > b\nx\nb > c\nc > a", "line 4: the parents form a cycle"),
        ("dog > dog", "line 1: the parents form a cycle, dog > dog"),
        ("x" * 501, "over 500 characters"),
        ("dog\ncafé".encode("cp1252"), "line 2: .* other than UTF-8"),
        ("dog".encode("utf-16-le"), "line 1: .* other than UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(DcmrmError, match=message):
        read(text)


def test_limits_and_missing_files(read, tmp_path, monkeypatch):
    with pytest.raises(DcmrmError, match=r"Cannot read the lexicon .*gone.txt: No such file"):
        read_lexicon(tmp_path / "gone.txt")
    with pytest.raises(DcmrmError, match="over the limit of 10 MB"):
        read("dog\n" * 2_500_001)
    monkeypatch.setattr(entries, "MAX_WORDS", 2)
    with pytest.raises(DcmrmError, match="line 3: the lexicon passes the limit of 2 words"):
        read("a\nb\nc")


spellings = (
    st.text(st.sampled_from("ab é東\\[]=>,#"), max_size=8)
    .map(lambda text: unicodedata.normalize("NFC", " ".join(text.split())))
    .filter(bool)
)


@given(st.lists(spellings, min_size=5, max_size=5, unique=True))
def test_any_word_reads_back_once_its_signs_are_escaped(read, names):
    line = "{0} [{4}] = {3} > {1}, {2}".format(*(re.sub(r"[\\\[\]=>,#]", r"\\\g<0>", name) for name in names))
    assert read(line)[0] == Word(names[0], parents=tuple(names[1:3]), forms=(names[3],), hint=names[4])


def test_the_default_lexicon_is_large_and_consistent():
    words = {word.word: word for word in default_lexicon()}
    assert len(words) >= 1500
    assert (words["beagle"].parents, words["dog"].parents) == (("dog",), ("animal",))
    lines = [line for line in lexicon.DEFAULT_LEXICON.read_text("utf-8").splitlines() if line[:1] not in "#"]
    assert len(lines) == len(words), "a parent is misspelt, or a word has two lines"
    uses = Counter(word_key(name) for word in words.values() for name in (word.word, *word.forms))
    assert [name for name, count in uses.items() if count > 1] == []


def test_the_default_lexicon_guesses_nothing_about_a_person():
    guesses = """african arab asian beautiful blind christian disabled elderly fat gay hindu homeless jew
        jewish muslim nun obese poor pregnant priest rich sexy sick thin ugly ape chimpanzee gorilla monkey"""
    names = {word_key(name) for word in default_lexicon() for name in (word.word, *word.forms)}
    assert names.isdisjoint(guesses.split())
