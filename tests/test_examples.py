"""The examples, run as their first lines say."""

import io
import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dcmrm
from pictag.store.schema import IndexSettings
from pictag.store.store import Store
from tests.support.gallery import serving
from tests.support.shop import product

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_python_examples(shop, collection, engine_url, tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, engine_url, shop.name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    monkeypatch.syspath_prepend(EXAMPLES)
    shop.made.append(shop.name)
    run("shop.py", tmp_path)
    assert run("annotate_vectors.py") == ["36 products tagged, learnt from 18"]
    assert sorted(line.split()[0] for line in run("search.py", "Red")) == ["sku-30", "sku-33"]
    assert run("related.py") == ["autumn: NGD 0.00, together on 6 of 18", "red and winter: inf"]
    with serving(collection, tagger=dcmrm.DocumentTagger(engine_url, shop.name)) as client:
        new = {"id": "new", "photo": {"embedding": [0.1, 0.1, 0.9]}}
        monkeypatch.setenv("PICTAG_TOKEN", client.server.token)
        monkeypatch.setattr(sys, "stdin", io.StringIO(f'{json.dumps(new)}\n{{"id": "bare"}}\n'))
        assert run("ingest.py", client.server.url) == [
            "bare has no tags: it has no photo.embedding",
            "2 indexed",
        ]
    assert "blue" in shop.tags()["new"]
    assert run("annotate_images.py", tmp_path, "classic") == [
        "36 images encoded, 36 products tagged",
        "36 products as they were",
    ]


@pytest.mark.skipif(not shutil.which("curl"), reason="the example needs curl")
def test_annotate_takes_the_field_of_the_template_for_its_own(shop, collection, engine_url):
    dialect = Store.create(collection.engine, collection.name, IndexSettings("test", "1", 4, "l1")).dialect
    engine = "elasticsearch" if dialect.weights == "sparse_vector" else "opensearch"
    subprocess.run(["sh", EXAMPLES / "template.sh", engine_url, shop.name, engine], check=True)
    try:
        shop.create("-1", aliases={shop.name: {}})
        assert dcmrm.QueryBuilder(engine_url, shop.name).clause("cat") == {"match_none": {}}
        shop.put({str(number): product(number) for number in range(6)})
        fields = dcmrm.Fields(vector="media.vector", keywords=["labels"])
        assert dcmrm.annotate(engine_url, shop.name, fields).updated == 6
    finally:
        shop.engine.request("DELETE", f"/_index_template/{shop.name}")
        shop.engine.request("DELETE", f"/_component_template/{shop.name}-tags")
