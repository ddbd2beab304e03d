import json
import re

import pytest
from typer.testing import CliRunner

from dcmrm.errors import UsageError
from pictag.cli.main import app
from pictag.collection import Collection
from pictag.retrieval.searcher import search
from pictag.store.store import drop
from pictag.sync.indexing import index
from tests.support.pictures import real_photo, save_photo
from tests.support.texts import captions, reports, write


@pytest.fixture
def pictag(home):
    def run(*arguments, status=0):
        environment = {"PICTAG_HOME": str(home), "PICTAG_URL": None}
        result = CliRunner().invoke(
            app, ["extend", *map(str, arguments)], env=environment, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result.stdout

    return run


def test_a_dry_run_with_a_reference_needs_no_engine(pictag, tmp_path, monkeypatch):
    monkeypatch.delattr(Collection, "engine")
    (corpus := tmp_path / "corpus").mkdir()
    write(corpus / "a.txt", [*captions(60, 1), "Two geese meet a heron; a => b, #c"])
    write(corpus / "b.txt", reports(60))
    write(corpus / "c.txt", [f"Les chevaux sont dans le pré avec {count} vaches." for count in range(90)])
    (corpus / "d.txt").write_bytes(b"\0")
    arguments = [corpus, "--reference", write(tmp_path / "reference.txt", captions(100)), "--dry-run"]
    exports = ["--export-terms", tmp_path / "terms", "--export-synonyms", tmp_path / "synonyms"]

    report = json.loads(pictag(*arguments, *exports, "--json", status=1))
    assert report["blocks"] == {"accepted": 1, "rejected": 2, "other_language": 1}
    assert [failure["path"] for failure in report["failed"]] == [str(corpus / "d.txt")]
    assert [block["f"] >= 0.5 for block in report["block_list"]] == [True, False]
    assert {"geese", "heron"} <= set((tmp_path / "terms").read_text("utf-8").splitlines())
    rules = (tmp_path / "synonyms").read_text("utf-8").splitlines()
    assert "geese => goose" in rules
    assert all(re.fullmatch(r"\w\w+ => \w\w+", rule) for rule in rules)
    assert "geese\tform of goose\t1\ta.txt:61\tTwo geese meet" in pictag(*arguments, status=1)


def test_a_synonym_and_a_new_word_find_photos_by_their_tags(pictag, tmp_path, home, engine_url, index_name):
    (folder := tmp_path / "photos").mkdir()
    for number, name in enumerate(["chelsea", "rocket", "coffee"]):
        save_photo(folder / f"{number}.jpg", real_photo(name))
    collection = Collection(index_name, url=engine_url, home=home)
    where = ["--url", engine_url, "--index", index_name]

    def tagged(word):
        return [hit.path for hit in search(collection, f"tag:{word}").hits]

    try:
        index(collection, folder, lexicon=write(tmp_path / "lexicon.txt", ["cat", "coffee", "sky"]))
        assert tagged("kitty") == tagged("rocket") == []
        text = write(
            tmp_path / "text.txt", ["The cat is also called the kitty.", "The rocket is in the sky."]
        )
        pictag(text, "--limit", 0, *where)
        assert (tagged("kitty"), tagged("rocket")) == ([str(folder / "0.jpg")], [str(folder / "1.jpg")])
        assert json.loads(pictag("--list", "--json", *where))["words"] == ["rocket"]
        pictag("--undo", *where)
        assert tagged("kitty") == tagged("rocket") == []
    finally:
        drop(collection.engine, index_name)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["a.txt", "--undo"],
        ["a.txt", "--level", 4],
        ["a.txt", "--limit", "nan"],
        ["a.txt", "--block-size", 0],
        ["a.txt", "--export-terms", "a.txt"],
        ["--from-index", "catalogue"],
    ],
)
def test_wrong_usage(pictag, arguments):
    with pytest.raises(UsageError):
        pictag(*arguments)
