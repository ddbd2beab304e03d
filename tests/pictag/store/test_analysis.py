import unicodedata

from dcmrm.engine.analysis import ANALYZER, OfflineAnalyzer, form_rules, token_filter
from dcmrm.engine.dialect import read_mapping
from dcmrm.engine.finder import WordFinder
from dcmrm.words import Word
from pictag.store.store import drop

SAME = """tigers tiger, Beaches beach, boxes box, puppies puppy, cookies cookie, horses horse, houses house, buses bus,
    tomatoes tomato, canoes canoe, skis ski, dresses dress, pies pie, dog's dog, dog’s dog, Müller muller,
    Straße strasse, ŁÓDŹ lodz, Собака собака, Ελλάδα ελλαδα, ΕΛΛΑΔΑ Ελλάδα, ΟΔΟΣ οδός, Ἀθῆναι αθηναι,
    ёлка елка, за́мок замок, שָׁלוֹם שלום, مَدْرَسَة مدرسة, أحمد احمد, Việt viet"""
DIFFERENT = "skiing ski, toe to, bass bas, 007 7, building build, йод иод, कम काम, か が"


def pairs(text):
    return [pair.split() for pair in text.split(",")]


def test_what_counts_as_the_same_word_in_the_engine_and_in_its_stand_in(new_store):
    analyzer = new_store().analyzer
    stand_in = token_filter(read_mapping("photos")["settings"]["analysis"], ANALYZER, {})
    for expected, listed in ((True, SAME), (False, DIFFERENT)):
        for pair in pairs(listed):
            keys = analyzer.keys(pair)
            assert (keys[0] == keys[1]) is expected, pair
            assert keys == [stand_in(word.lower()) for word in pair]
    assert analyzer.keys([unicodedata.normalize("NFD", "Café")]) == ["cafe"]


def test_signs_at_the_end_of_a_word_are_part_of_it(new_store):
    texts = ["C++", "c#", "C", "B+ blood", "cats+dogs", "#1"]
    keys = ["c++", "c#", "c", "b+ blood", "cat dog", "1"]
    assert new_store().analyzer.keys(texts) == OfflineAnalyzer().keys(texts) == keys


def test_long_text_and_wide_characters_keep_their_places(new_store):
    long = " ".join(f"w{number}" for number in range(12_000))
    tokens = new_store().analyzer.tokens(["😀 𠀀 Cats", "", long, "東" * 20_000, "Dogs"])
    assert [len(own) for own in tokens] == [3, 0, 12_000, 20_000, 1]
    assert (tokens[0][2], tokens[4][0]) == (("cat", "Cats"), ("dog", "Dogs"))


def test_the_finder_takes_the_longest_phrase_and_the_closest_spelling(new_store):
    words = [Word("dog"), Word("hot dog"), Word("glass"), Word("glasses"), Word("Tiger"), Word("tiger")]
    finder = WordFinder(new_store().analyzer, [*words, Word("goose", forms=("geese",))])
    texts = ["Hot dogs for the dog", "Glasses", "Tiger meets a tiger", "hot geese", "?"]
    assert finder.find(texts) == [[1, 0], [3], [4, 5], [6], []]
    assert finder.match(["DOGS", "a dog"]) == [(0,), ()]


def test_forms_reach_the_analyzer_and_cannot_inject_a_rule(new_store, collection):
    forms = {
        "Geese": "goose",
        "a => b, #c": "d",
        "1,000": "x",
        "auto": "cars",
        "car": "vehicle",
        "vehicle": "auto",
    }
    rules = form_rules(new_store().plain_analyzer, forms)
    assert rules == {"geese": "goose", "auto": "vehicle", "car": "vehicle"}
    drop(collection.engine, collection.name)
    assert new_store(forms=rules).analyzer.keys(["GEESE", "autos"]) == ["goose", "vehicle"]
