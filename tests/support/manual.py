"""Running what the manual shows: the commands of its guides, and the requests of docs/plugin.md."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

import dcmrm
from pictag.cli.main import main
from tests.support.shop import product

DOCS = Path(__file__).resolve().parents[2] / "docs"
WORDS = [
    dcmrm.Word("elephant", ("animal",)),
    dcmrm.Word("bicycle", forms=("bike",)),
    dcmrm.Word("Eiffel Tower"),
    dcmrm.Word("animal"),
]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


def session(page):
    """Each command that follows a `$`, with the output that the page shows for it."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).+\n)*)", "\n".join(blocks(page, "console")), re.MULTILINE)


def run_guide(name, capsys, products="products"):
    """Runs a guide's commands, and gives each with its standard output. `products` renames that index.

    A command has to succeed unless the guide shows an error, and to print the first two sentences that it shows,
    numbers and folders aside. Tables and hits depend on the photos, so they are left to the caller.
    """
    printed, definitions = [], ""
    for line, shown in session(DOCS / name):
        command = re.sub(r"\bproducts\b(?!\.)", products, line)
        if line.startswith("pictag "):
            status, output, messages = _run_pictag(command, capsys)
        elif not shown:
            definitions += f"{command}\n"
            continue
        else:
            done = subprocess.run(["sh", "-ec", definitions + command], capture_output=True, text=True)
            status, output, messages = done.returncode, done.stdout, done.stderr
        assert bool(status) == shown.startswith("Error"), f"{line}: {messages}"
        opening = ". ".join(shown.partition("\n")[0].split(". ")[:2])
        if "  " not in opening and "_search" not in line:
            assert _wording(opening) in _wording(output + messages), f"{line}: {output}{messages}"
        printed.append((line, output))
    return printed


def _run_pictag(command, capsys):
    """In this process, since starting Python and loading the libraries would take most of the time."""
    command, _, file = command.partition(" > ")
    with mock.patch.object(sys, "argv", shlex.split(command)), pytest.raises(SystemExit) as end:
        main()
    output, messages = capsys.readouterr()
    if file:
        Path(file).write_text(output, encoding="utf-8")
    return end.value.code, output, messages


def _wording(text):
    """Without folders, numbers and spaces."""
    return re.sub(r"\S*/|\d+(\.\d+)?|\s", "", text)


def requests(prefix):
    """The bodies of those whose path starts so."""
    found = [
        re.fullmatch(r"POST (/products/_search|/api/annotate)\n(.*)", own, re.DOTALL)
        for own in "\n".join(blocks(DOCS / "plugin.md", "console")).strip().split("\n\n")
    ]
    return [json.loads(own[2]) for own in found if own[1].startswith(prefix)]


def check_searches(shop, where):
    """Two workers tag three kinds of products, of which half have no label. Each request finds just one kind."""
    fields = dcmrm.Fields(vector="media.vector", keywords=["labels"])
    shop.create(settings={"number_of_shards": 3})
    shop.put({str(at): product(at) | {"labels": [WORDS[at % 3].word] * (at < 15)} for at in range(30)})
    reports = [
        dcmrm.annotate(where, shop.name, fields, words=WORDS, knn=True, shard=(own, 2)) for own in (0, 1)
    ]
    assert [(0 < own.updated < 30, own.unchanged, own.learnt) for own in reports] == [
        (True, 0, True),
        (True, 0, False),
    ]

    def found(body):
        hits = shop.engine.request("POST", f"/{shop.name}/_search", body | {"size": 30})["hits"]["hits"]
        return [int(hit["_id"]) for hit in hits]

    bodies = [*requests("/products"), {"query": {"multi_match": {"query": "Bikes"}}}]
    for body, kind in zip(bodies, (0, 2, 1, 0, 0, 1), strict=True):
        assert sorted(found(body)) == list(range(kind, 30, 3)), body

    builder, dear = dcmrm.QueryBuilder(where, shop.name), {"range": {"price": {"gte": 20}}}
    assert sorted(found({"query": builder.like("1")})) == list(range(4, 30, 3))
    assert found({"query": builder.like(product(16)["media"]["vector"])})[0] == 16
    assert sorted(found({"query": builder.like("1", within=dear, limit=3)})) == [22, 25, 28]
    assert len(found({"query": builder.like("1", min_cosine=-1)})) == 29
    assert dcmrm.annotate(where, shop.name, fields, words=WORDS).unchanged == 30
