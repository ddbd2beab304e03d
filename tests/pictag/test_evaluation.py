import pytest

from dcmrm.errors import DcmrmError, UsageError
from pictag.cli.plot import check_plot
from pictag.evaluation import evaluate
from tests.support.pictures import drawing, save_photo

COLOURS = {"red": (200, 30, 30), "blue": (30, 30, 200)}


def add_photos(library, keywords):
    for seed in range(12):
        colour = list(COLOURS)[seed % 2]
        library.add(f"{seed}.jpg", drawing(seed, colour=COLOURS[colour]), keywords=keywords(seed, colour))
    library.index()


def write_labels(library, name, rows):
    path = library / name
    path.write_text("file,tags\n" + "".join(f"{seed}.jpg,{word}\n" for seed, word in rows))
    return path


def test_cross_validation_with_baselines_and_a_plot(library, pictag, tmp_path):
    add_photos(library, lambda seed, colour: [colour])
    before = library.stored()
    (found,) = pictag.json("evaluate", "--top", "1", "--baselines", "--plot", tmp_path / "plot.svg")
    assert (found["test_photos"], found["folds"]) == (12, 5)
    assert [each["system"] for each in found["systems"]] == ["DCMRM", "CMRM", "CRM", "MBRM"]
    assert (found["systems"][0]["f1"], found["systems"][0]["words_found"]) == (1, 2)
    assert found["systems"][0]["words"]["red"]["relevant"] == 6
    assert "MBRM" in (tmp_path / "plot.svg").read_text("utf-8")
    check_plot(tmp_path / "plot.svg")
    assert library.stored() == before
    assert "red\t6\t1.000" in pictag("evaluate", "--top", "1", "--per-word").stdout


def test_a_held_out_keyword_gives_nothing_away(library):
    add_photos(library, lambda seed, colour: [f"only {seed}"])
    assert evaluate(library.collection, top=1).systems[0].words_found == 0


def test_a_train_and_a_test_file(library):
    add_photos(library, lambda seed, colour: [])
    with pytest.raises(DcmrmError, match="needs two photos with keywords"):
        evaluate(library.collection)

    words = ("a.b 1", "日本")
    train = write_labels(library, "train.csv", [(seed, words[seed % 2]) for seed in range(10)])
    # Photo 9 is in both files, and the test file has photo 11 wrong.
    test = write_labels(library, "test.csv", [(9, words[1]), (99, words[0]), (10, words[0]), (11, words[0])])
    found = evaluate(library.collection, train=train, test=test, top=1)
    assert (found.test_photos, found.folds) == (3, 1)
    measured = {word: (own.precision, own.recall) for word, own in found.systems[0].words.items()}
    assert measured == {words[0]: (1, 0.5), words[1]: (0.5, 1)}
    assert [failure.reason[:7] for failure in found.failed] == ["line 3:"]
    assert not {word.word for word in library.collection.store.lexicon.words()} & {*words}

    with pytest.raises(DcmrmError, match="gives no keyword to any photo"):
        evaluate(library.collection, test=write_labels(library, "absent.csv", [(99, "x")]))
    with pytest.raises(DcmrmError, match="baselines learn from photos with keywords"):
        evaluate(library.collection, test=test, baselines=True)


@pytest.mark.parametrize("options", [{"folds": 1}, {"folds": 1000}, {"top": 0}])
def test_senseless_options_are_refused(collection, options):
    with pytest.raises(UsageError):
        evaluate(collection, **options)


def test_a_plot_never_overwrites_a_photo(tmp_path):
    with pytest.raises(DcmrmError, match="not an earlier plot"):
        check_plot(save_photo(tmp_path / "photo.png"))
    with pytest.raises(UsageError, match=r"\.svg"):
        check_plot(tmp_path / "plot.txt")
