from pictag.admin.prune import preview_prune, prune
from pictag.tagging.corrections import Correction
from tests.support.pictures import GREEN, drawing, save_sidecar


def summary(library, losses):
    return {
        loss.paths[0].removeprefix(f"{library.root}/"): (
            loss.is_whole,
            loss.keywords,
            loss.confirmations,
            loss.rejections,
        )
        for loss in losses
    }


def test_it_lists_what_goes_and_takes_only_that(taught):
    save_sidecar(taught / "copy.jpg", ["holiday"])
    taught.index()
    for name in ("red2.jpg", "red3.jpg", "copy.jpg"):
        (taught / name).unlink()
    taught.add("red0.jpg", drawing(77, colour=GREEN))
    # The others may be on a drive that is away, until a run has missed them.
    assert list(summary(taught, preview_prune(taught.collection))) == ["copy.jpg"]
    taught.index()

    losses = preview_prune(taught.collection)
    assert summary(taught, losses) == {
        "copy.jpg": (False, ("holiday",), (), ()),
        "red0.jpg": (True, ("Müller",), (), ()),
        "red2.jpg": (True, (), ("東京",), ()),
        "red3.jpg": (True, (), (), ("Müller",)),
    }
    assert prune(taught.collection, losses) == losses
    assert sorted(file.state for photo in taught.stored() for file in photo.files) == ["present"] * 4
    assert "東京" not in [word.word for word in taught.collection.store.lexicon.words()]
    assert taught.sync() == {"unchanged": 4}


def test_what_changed_since_the_preview_stays(taught, tmp_path):
    for name in ("red1.jpg", "red2.jpg", "red3.jpg"):
        (taught / name).rename(tmp_path / name)
    taught.index()
    back, corrected, gone = preview_prune(taught.collection)
    (tmp_path / "red1.jpg").rename(taught / "red1.jpg")
    Correction(taught.collection.store, "Rex").make([corrected.id], "confirm", None)

    assert prune(taught.collection, [back, corrected, gone]) == [gone]
    assert list(summary(taught, preview_prune(taught.collection))) == ["red2.jpg"]
    taught.index()
    assert taught.show("red1.jpg").keywords == ("Müller",)


def test_a_folder_limits_it(library):
    paths = [library.add(name, seed=seed) for seed, name in enumerate(["trip/a.jpg", "trip2/b.jpg", "c.jpg"])]
    library.index()
    for path in paths:
        path.unlink()
    library.index()
    losses = preview_prune(library.collection, [library / "trip", library / "c.jpg"])
    assert list(summary(library, losses)) == ["c.jpg", "trip/a.jpg"]
