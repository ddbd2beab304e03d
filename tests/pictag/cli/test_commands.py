import csv
import io
import json
import os
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from pictag.cli.main import app
from tests.support.pictures import drawing
from tests.support.system import needs_any_name

HEAVY = ("onnxruntime", "onnx", "spacy", "cv2", "tokenizers", "huggingface_hub", "fastapi")


def options(library):
    return "--encoder", "classic", "--lexicon", library.lexicon


@needs_any_name
def test_the_contract_of_index_show_and_export(library, pictag):
    title = '=HYPERLINK("x") [bold]\x9b2J'
    library.add(
        "a.jpg",
        drawing(1, (80, 60)),
        keywords=["007", "Müller"],
        title=title,
        orientation=6,
        taken="2019:03:21 11:04:22",
        location=(-33.5, 70.25),
        camera="X100",
    )
    odd = library.add(os.fsdecode(b"caf\xe9.jpg"), seed=2)
    (library / "empty.jpg").touch()

    (report,) = pictag.json(
        "index", "library", *options(library), "--top", "1", status=1, cwd=library.root.parent
    )
    (failure,) = report.pop("failed")
    assert report == {"added": 2, "updated": 0, "moved": 0, "unchanged": 0, "missing": 0}
    assert (failure["path"], "empty" in failure["reason"]) == (str(library / "empty.jpg"), True)

    (record,) = pictag.json("show", "a.jpg", cwd=library.root)
    assert [set(tag) for tag in record["tags"]] == [{"word", "score"}]
    assert record | {"tags": None} == {
        "path": str(library / "a.jpg"),
        "width": 60,
        "height": 80,
        "taken": "2019-03-21T11:04:22",
        "location": {"lat": -33.5, "lon": 70.25},
        "camera": "X100",
        "title": title,
        "caption": None,
        "keywords": ["007", "Müller"],
        "tags": None,
        "rating": None,
        "rejections": [],
        "missing": False,
        "place": None,
        "printed": None,
        "people": [],
        "guessed_people": [],
        "kind": "photo",
        "duration": None,
        "files": [str(library / "a.jpg")],
    }
    assert "\x9b" not in pictag("show", library / "a.jpg").stdout

    exported = {
        own["path"]: own for own in map(json.loads, pictag("export", "--format", "jsonl").stdout.splitlines())
    }
    assert (set(exported), exported[record["path"]]) == ({record["path"], str(odd)}, record)
    rows = list(csv.DictReader(io.StringIO(pictag("export", "--format", "csv").stdout)))
    assert {(row["title"], row["keywords"]) for row in rows} == {(f"'{title}", "007;Müller"), ("", "")}


def test_corrections_and_words(library, pictag):
    photos = [library.add(f"{seed}.jpg", seed=seed) for seed in range(3)]
    library.index()
    pictag("confirm", *photos[:2], "Beetle 1967")
    pictag("reject", photos[2], "Beetle 1967")
    pictag("words", "add", "heron", "--parent", "animal")
    listed = {word["word"]: word for word in pictag.json("words", "list")}
    assert (listed["Beetle 1967"]["keyworded"], listed["heron"]["parents"]) == (2, ["animal"])
    assert library.show("2.jpg").rejections == ("Beetle 1967",)
    assert pictag.json("retag")[0]["examples"] == 3


def test_errors_name_the_cause_and_the_remedy(library, pictag):
    assert "does not exist. Check the path" in pictag("index", library / "nowhere", status=1).stderr
    assert "pictag index FOLDER" in pictag("export", status=1).stderr
    assert "K/N" in pictag("index", library.root, "--shard", "2/2", status=2).stderr
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        stderr = pictag("--url", f"http://me:secret@{address}", "index", library.root, status=1).stderr
    assert address in stderr
    assert "Start it" in stderr
    assert "secret" not in stderr


@pytest.mark.parametrize("is_rescan", [False, True])
def test_help_and_a_rescan_import_no_model_runtime(library, pictag, is_rescan):
    arguments = ["--help"]
    if is_rescan:
        library.add("a.jpg", keywords=["cat"])
        library.index(encoder="siglip")
        arguments = ["index", library.root]
    command = [sys.executable, "-X", "importtime", "-m", "pictag", *arguments]
    stderr = subprocess.run(
        command, env=pictag.environment, capture_output=True, text=True, check=True
    ).stderr
    imported = {line.rpartition("|")[2].strip() for line in stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {*HEAVY, "PIL"}


@needs_any_name
def test_verbose_writes_the_log_to_standard_error_and_changes_no_result(pictag, library):
    library.add("a\x1b[2J.jpg")
    done = pictag("index", library.root, "--encoder", "classic", "--lexicon", library.lexicon, "--verbose")
    assert "pictag.sync.transfer" in done.stderr
    assert "/_bulk" in done.stderr
    assert "\x1b" not in done.stderr
    assert pictag.environment["PICTAG_URL"].partition("@")[0].partition("//")[2] + "@" not in done.stderr
    quiet, verbose = pictag("search"), pictag("--verbose", "search")
    assert (quiet.stdout, quiet.stderr) == (verbose.stdout, "")
    assert "/_search" in verbose.stderr


@pytest.mark.parametrize("command", [[], ["search"], ["admin", "prune"]])
def test_help_shows_no_value_for_a_flag(command):
    shown = CliRunner().invoke(app, [*command, "--help"]).output
    assert "--verbose" in shown
    assert "<str>" in shown
    assert "bool" not in shown
