"""The requests that docs/plugin.md shows, and an index that they fit."""

import json
import re
from pathlib import Path

import dcmrm
from tests.support.shop import product

WORDS = [
    dcmrm.Word("elephant", ("animal",)),
    dcmrm.Word("bicycle", forms=("bike",)),
    dcmrm.Word("Eiffel Tower"),
    dcmrm.Word("animal"),
]


def requests(prefix):
    """The bodies of those whose path starts so."""
    page = (Path(__file__).parents[2] / "docs" / "plugin.md").read_text(encoding="utf-8")
    blocks = "\n".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    found = [
        re.fullmatch(r"POST (/products/_search|/api/annotate)\n(.*)", own, re.DOTALL)
        for own in blocks.strip().split("\n\n")
    ]
    return [json.loads(own[2]) for own in found if own[1].startswith(prefix)]


def check_searches(shop, where):
    """Each finds just the ten products of one kind, of which half have no label."""
    shop.create()
    shop.put({str(at): product(at) | {"labels": [WORDS[at % 3].word] * (at < 15)} for at in range(30)})
    dcmrm.annotate(where, shop.name, dcmrm.Fields(vector="media.vector", keywords=["labels"]), words=WORDS)
    bodies = [*requests("/products"), {"query": {"multi_match": {"query": "Bikes"}}}]
    for body, kind in zip(bodies, (0, 2, 1, 0, 0, 1), strict=True):
        hits = shop.engine.request("POST", f"/{shop.name}/_search", body | {"size": 30})["hits"]["hits"]
        assert sorted(int(hit["_id"]) for hit in hits) == list(range(kind, 30, 3)), body
