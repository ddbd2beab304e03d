import os
import subprocess
import sys

import pytest

from tests.support.pictures import real_photo
from tests.support.system import needs_any_name, needs_posix


@needs_any_name
def test_json_pipes_and_options(library, pictag):
    dog = str(library.add("a\nb.jpg", seed=1, keywords=["dog", "beach"], camera="A"))
    other = str(library.add(os.fsdecode(b"\xff.jpg"), seed=2, keywords=["horse", "beach"], camera="B"))
    library.index(top=1)
    (hit,) = pictag.json("search", "--limit", "1", "beach", "dogs")
    assert list(hit) == ["path", "score", "tags", "keywords", "files", "kind", "time"]
    assert (hit["path"], hit["keywords"], list(hit["tags"][0])) == (dog, ["dog", "beach"], ["word", "score"])
    assert pictag("search", "-horse", "-0", "-2019").stdout == f"{dog}\0"
    assert pictag("search", "--like", other).stdout == f"{other}\n{dog}\n"
    (facets,) = pictag.json("search", "beach", "--facets")
    assert (facets["total"], facets["facets"]["folder"][0]["count"]) == (2, 2)
    for facet in facets["facets"]["tags"]:
        assert len(pictag.json("search", facet["query"])) == facet["count"]
    few = pictag("search", "beach OR", "--all", "--facets", "--facet-size", "1")
    assert "year=none beach OR" in few.stdout
    assert "more values of camera" in few.stderr
    nothing = pictag("search", "haorse", "--json")
    assert nothing.stdout == ""
    assert "no matches" in nothing.stderr
    assert "Did you mean: horse" in nothing.stderr


@pytest.mark.parametrize("arguments", [["--limit", "-1"], ["dog", "--limit"], ["--limt=3"], ["-0", "--json"]])
def test_wrong_usage(pictag, arguments):
    assert pictag("search", *arguments, status=2).stdout == ""


@needs_posix("terminals")
def test_a_terminal_gets_a_table_and_a_word_loads_no_model(library, pictag):
    library.add("1.jpg", real_photo("chelsea"), keywords=["[red]Tom"], taken="2019:03:21 11:04:22")
    library.index(encoder="siglip2")
    reader, terminal = os.openpty()
    for query, has_hit in (("beach", False), ("cats", True)):
        process = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "pictag", "search", query],
            env=pictag.environment | {"COLUMNS": "300"},
            stdout=terminal,
            stderr=subprocess.PIPE,
            text=True,
            check=True,
        )
        assert ("no matches" not in process.stderr) == has_hit
        assert not [
            name for name in ("onnxruntime", "tokenizers", "spacy", "PIL") if f" {name}" in process.stderr
        ]
    table = os.read(reader, 10_000).decode()
    os.close(reader)
    os.close(terminal)
    assert all(cell in table for cell in ("keywords", "2019-03-21", "1.jpg", "[red]Tom", "cat"))
    assert table.count("do not match") == 1
    assert table.index("do not match") < table.index("1.jpg")
    assert pictag("search", "beach").stdout == pictag("search", "beach", "--json").stdout == ""
