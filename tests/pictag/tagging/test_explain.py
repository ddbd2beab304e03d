import pytest

from dcmrm.errors import DcmrmError
from pictag.tagging.reasons import explain
from tests.support.pictures import drawing

COLOURS = {"red": (200, 30, 30), "blue": (30, 30, 200)}


@pytest.fixture
def taught(library):
    for seed in range(4):
        library.add(f"r{seed}.jpg", drawing(seed, colour=COLOURS["red"]), keywords=["Rex", "beach"])
        library.add(f"b{seed}.jpg", drawing(seed + 10, colour=COLOURS["blue"]), keywords=["cat"])
    library.add("new.jpg", drawing(20, colour=COLOURS["red"]), title="At the beach")
    (library / "labels.csv").write_text("file,tags\nr0.jpg,Rex\n")
    library.index(labels=library / "labels.csv")
    return library


def test_a_tag_is_traced_to_exemplars_text_and_related_words(taught, pictag):
    (reasons,) = explain(taught.collection, taught / "new.jpg", "REX")
    stored = {tag.word: tag.score for tag in taught.show("new.jpg").tags}
    assert (reasons.word, reasons.verdict) == ("Rex", "given")
    assert sum(step.added for step in reasons.steps) == pytest.approx(stored["Rex"], abs=1e-4)
    assert {each.path for each in reasons.exemplars} == {str(taught / f"r{seed}.jpg") for seed in range(4)}
    assert [each.word for each in reasons.text] == ["beach"]
    (beach,) = reasons.related
    assert (beach.word, beach.f_x, beach.f_y, beach.f_xy, beach.total) == ("beach", 4, 5, 4, 9)

    printed = pictag("explain", taught / "new.jpg", "Rex").stdout
    assert "f(x,y)" in printed
    assert str(taught / "r0.jpg") in printed
    listed = pictag.json("explain", taught / "new.jpg")
    assert [each["word"] for each in listed if each["tagged"]] == list(stored)
    assert not listed[-1]["tagged"]


def test_it_says_why_a_word_was_not_given(taught):
    def verdict(word):
        return explain(taught.collection, taught / "new.jpg", word)[0].verdict

    assert verdict("cats") == "below threshold"
    assert verdict("hot dog") == "unknown"
    with pytest.raises(DcmrmError, match="'unicorn' is not in the lexicon"):
        verdict("unicorn")
