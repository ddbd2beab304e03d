from pathlib import Path

import pytest

from dcmrm.errors import DcmrmError, UsageError
from pictag.retrieval.searcher import search
from pictag.tagging.corrections import confirm, forget, reject
from pictag.tagging.reasons import explain
from pictag.tagging.retag import retag
from pictag.vocabulary.editing import add_words, list_words, related_words, remove_words
from tests.support.gallery import add_reds_and_blues
from tests.support.pictures import BLUE, GREEN, RED, YELLOW, drawing

COLOURS = {"red": RED, "blue": BLUE, "green": GREEN, "yellow": YELLOW}


@pytest.fixture
def colours(library):
    """Eight photos of each of four colours, `r0.jpg` to `y7.jpg`."""
    for name, colour in COLOURS.items():
        for seed in range(8):
            library.add(f"{name[0]}{seed}.jpg", drawing(seed, colour=colour))
    return library


def labelled(library, rows, **options):
    (library / "labels.csv").write_text("file,tags\n" + rows)
    return library.index(labels=library / "labels.csv", **options)


def four_each(**words):
    return "".join(f"{letter}{seed}.jpg,{word}\n" for letter, word in words.items() for seed in range(4))


def words_of(library):
    return {word.word: word for word in list_words(library.collection)}


def test_labels_of_any_spelling_spread_in_the_same_run(colours):
    words = {"r": "v1.2 St. Ives", "b": "007", "g": "собака", "y": "小猫"}
    assert not labelled(colours, four_each(**words), top=1).failed
    assert {letter: colours.tags(f"{letter}7.jpg") for letter in words} == {
        key: [words[key]] for key in words
    }
    assert colours.show("b0.jpg").keywords == ("007",)


def test_a_row_without_a_photo_is_reported_with_its_line_and_the_others_apply(colours):
    (failure,) = labelled(colours, "r0.jpg,cat\nnowhere.jpg,dog\nb0.jpg,beach\n").failed
    assert failure.path.endswith("nowhere.jpg")
    assert "line 3" in failure.reason
    labelled(colours, "r0.jpg,pet\n")
    assert [colours.show(name).keywords for name in ("r0.jpg", "b0.jpg")] == [("pet",), ("beach",)]


def test_a_rejection_holds_covers_the_words_below_and_hides_a_keyword_without_deleting_it(colours):
    rows = four_each(r="beagle", b="beach")
    labelled(colours, rows, top=1)
    assert colours.tags("r7.jpg") == ["beagle"]
    reject(colours.collection, colours / "r7.jpg", "Dogs")
    reject(colours.collection, colours / "r0.jpg", "Beagle")
    labelled(colours, rows)
    retag(colours.collection)
    assert not {"beagle", "dog"} & set(colours.tags("r7.jpg"))
    assert colours.show("r0.jpg").keywords == ()
    forget(colours.collection, colours / "r0.jpg", "beagle")
    assert colours.show("r0.jpg").keywords == ("beagle",)


def test_a_correction_applies_to_its_photo_even_without_a_retag(colours):
    labelled(colours, four_each(r="cat", b="beach"), top=1)
    reject(colours.collection, colours / "r7.jpg", "cat", learn=False)
    assert "cat" not in colours.tags("r7.jpg")
    confirm(colours.collection, colours / "r7.jpg", "cat", learn=False)
    record = colours.show("r7.jpg")
    assert (record.keywords, record.rejections) == (("cat",), ())


def test_retag_is_repeatable_and_needs_no_file(colours, tmp_path):
    labelled(colours, four_each(r="cat", b="beach;sea"))
    before = colours.stored()
    colours.root.rename(tmp_path / "away")
    assert retag(colours.collection).changed == 0
    assert colours.stored() == before
    assert any(photo.annotation.tags for photo in before)


def test_top_is_remembered_until_it_is_reset(colours):
    labelled(colours, four_each(r="cat", b="beach", g="dog"), top=3)
    colours.add("new.jpg", seed=99)
    colours.index()
    assert {len(photo.annotation.tags) for photo in colours.stored()} == {3}
    retag(colours.collection, top=0)
    assert {len(photo.annotation.tags) for photo in colours.stored()} != {3}


def test_keywords_join_the_lexicon_and_leave_it_with_their_last_use(colours):
    colours.add("r0.jpg", drawing(0, colour=RED), keywords=["Cat", "Places|France|Paris"])
    colours.index()
    confirm(colours.collection, colours / "b0.jpg", "Dogs")
    confirm(colours.collection, colours / "b0.jpg", "Rex")
    words = words_of(colours)
    assert not {"Cat", "Dogs"} & words.keys()
    assert (words["cat"].keyworded, words["animal"].keyworded, words["France"].keyworded) == (1, 2, 1)
    assert (words["Paris"].parents, words["dog"].keyworded, words["Rex"].keyworded) == (("France",), 1, 1)
    forget(colours.collection, colours / "b0.jpg", "Rex")
    assert "Rex" not in words_of(colours)


def test_a_removed_word_stays_removed_and_its_keywords_stay(colours):
    rows = four_each(r="cat", b="sea", g="dog")
    labelled(colours, rows, top=1)
    remove_words(colours.collection, ["cat", "SEA"])
    add_words(colours.collection, ["heron"], parents=["bird"])
    labelled(colours, rows)
    assert not {"cat", "sea"} & {word for photo in colours.stored() for word, _ in photo.annotation.tags}
    assert colours.show("r0.jpg").keywords == ("cat",)
    assert words_of(colours)["heron"].parents == ("bird",)
    add_words(colours.collection, ["cat"])
    assert colours.tags("r7.jpg") == ["cat"]


def test_related_words_come_with_the_engines_counts(colours):
    labelled(colours, four_each(r="cat", b="beach;sea", g="dog") + "b4.jpg,sea\n")
    best = related_words(colours.collection, "beaches")[0]
    assert (best.word, best.f_x, best.f_y, best.f_xy, best.total) == ("sea", 4, 5, 4, 13)


def test_a_correction_that_cannot_apply_says_why(colours):
    colours.index()
    with pytest.raises(DcmrmError, match=r"nowhere\.jpg does not exist"):
        confirm(colours.collection, [colours / "r0.jpg", colours / "nowhere.jpg"], "cat")
    for word in ("  ", "x" * 501, "a\x1b[2J", "caf\udce9"):
        with pytest.raises(UsageError):
            confirm(colours.collection, colours / "r0.jpg", word)
    with pytest.raises(DcmrmError, match="not in the lexicon"):
        remove_words(colours.collection, ["unicorn"])
    with pytest.raises(DcmrmError, match="admin migrate --encoder siglip"):
        colours.index(encoder="siglip")


def test_a_correction_in_the_plural_is_about_the_lexicons_word(colours):
    labelled(colours, four_each(r="cat"))
    reject(colours.collection, colours / "r0.jpg", "cats")
    assert (colours.show("r0.jpg").keywords, colours.show("r0.jpg").rejections) == ((), ("cat",))
    forget(colours.collection, colours / "r0.jpg", "Cats")
    assert colours.show("r0.jpg").keywords == ("cat",)


def test_one_word_in_two_hierarchies_does_not_mix_them(library):
    library.add("a.jpg", seed=1, keywords=["France|Paris"])
    library.add("b.jpg", seed=2, keywords=["Texas|Paris"])
    library.index()
    assert {photo.annotation.keyword_words for photo in library.stored()} == {
        ("France", "Paris"),
        ("Paris", "Texas"),
    }


def tagged(library, word):
    return {name for name in library.names() if word in library.tags(name)}


def test_a_year_is_found_on_its_photo_alone_and_explain_says_why(library, shared_data):
    library.index(shared_data / "reported" / "year-keyword", encoder="siglip")
    folder = shared_data / "reported" / "year-keyword"
    assert [Path(hit.path).name for hit in search(library.collection, "1987").hits] == ["year.jpg"]
    (reasons,) = explain(library.collection, folder / "p1003.jpg", "1987")
    assert (reasons.verdict, "it is a date" in reasons.summary) == ("withheld", True)


def test_a_confirmed_place_stays_on_its_photos_until_words_add_says_that_it_is_none(colours):
    colours.index()
    examples = {f"r{seed}.jpg" for seed in range(4)}
    confirm(colours.collection, [colours / name for name in examples], "Phoenix")
    assert "it is a place" in colours.collection.progress.notes[-1]
    assert tagged(colours, "Phoenix") == examples
    assert {Path(hit.path).name for hit in search(colours.collection, "Phoenix").hits} == examples
    assert words_of(colours)["Phoenix"].kind == "place"
    add_words(colours.collection, ["Phoenix"], parents=["Berlin"])
    assert tagged(colours, "Phoenix") > examples
    assert {Path(hit.path).name for hit in search(colours.collection, "Berlin").hits} == examples


def test_a_files_keyword_spreads_once_it_is_confirmed_and_stops_when_that_is_forgotten(library):
    add_reds_and_blues(library)
    library.add("more.jpg", drawing(0, colour=RED), keywords=["Ruby"])
    library.index()
    assert tagged(library, "Ruby") == {"more.jpg"}
    confirm(library.collection, library / "red0.jpg", "ruby")
    assert len(tagged(library, "Ruby")) == 7
    forget(library.collection, library / "red0.jpg", "Ruby")
    assert tagged(library, "Ruby") == {"more.jpg"}


def test_a_rejection_hides_every_form_of_the_word_and_no_other_sign(library):
    library.lexicon.write_text("dog = hound\nC\n")
    library.add("a.jpg", keywords=["dogs", "Hound", "C++", "C#"])
    library.index()
    for word in ("dog", "c"):
        reject(library.collection, library / "a.jpg", word)
    assert set(library.show("a.jpg").keywords) == set(library.tags("a.jpg")) == {"C++", "C#"}
    forget(library.collection, library / "a.jpg", "hounds")
    forget(library.collection, library / "a.jpg", "C#")
    assert (len(library.show("a.jpg").keywords), library.show("a.jpg").rejections) == (4, ("c",))
