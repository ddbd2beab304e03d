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
