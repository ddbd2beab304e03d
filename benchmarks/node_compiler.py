"""CPU seconds of the local node with Java's quick compiler alone, and with both compilers.

Usage: python benchmarks/node_compiler.py [PHOTOS]
"""

import base64
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

from dcmrm.engine.bulk import Action, bulk
from dcmrm.engine.client import Engine
from pictag.node import configuration
from pictag.node.local import LocalNode

QUICK_ONLY = "-XX:TieredStopAtLevel=1"
WORDS = [f"word{number}" for number in range(1700)]
FIELDS = {
    "path": {"type": "keyword"},
    "vector": {"type": "binary", "doc_values": True},
    "text": {"type": "text"},
    "tags": {"type": "keyword"},
    "seen": {"type": "keyword"},
    "weights": {"type": "rank_features"},
}


def words(random, count):
    """Common words come far more often than rare ones, as tags do."""
    return list({WORDS[int(len(WORDS) * share**3)] for share in random.random(count)})


def write(engine, random, photos):
    engine.request("PUT", "/photos", {"mappings": {"properties": FIELDS}})
    for first in range(0, photos, 250):
        actions = []
        for number in range(first, first + 250):
            seen = words(random, 30)
            source = {
                "path": f"/photos/{number // 100}/{number}.jpg",
                "vector": base64.b64encode(random.bytes(768)).decode(),
                "text": " ".join(words(random, 8)),
                "tags": seen[:8],
                "seen": seen,
                "weights": dict.fromkeys(seen, 0.5),
            }
            actions.append(Action("index", str(number), source))
        bulk(engine, "photos", actions).raise_failures()
    engine.request("POST", "/photos/_refresh")


def count(engine, random, photos):
    for word in WORDS[:500]:
        together = {"together": {"terms": {"field": "seen", "size": len(WORDS)}}}
        engine.request(
            "POST", "/photos/_search", {"size": 0, "query": {"term": {"seen": word}}, "aggs": together}
        )


def search(engine, random, photos):
    for _ in range(500):
        asked = words(random, 3)
        should = [{"rank_feature": {"field": f"weights.{word}", "linear": {}}} for word in asked]
        should.append({"match": {"text": " ".join(asked)}})
        engine.request("POST", "/photos/_search", {"size": 20, "query": {"bool": {"should": should}}})


def scan(engine, random, photos):
    body = {"size": 2000, "sort": ["_doc"], "_source": False, "docvalue_fields": ["vector"]}
    while hits := engine.request("POST", "/photos/_search", body)["hits"]["hits"]:
        body["search_after"] = hits[-1]["sort"]


def measure(options, photos):
    with tempfile.TemporaryDirectory() as home, mock.patch.object(configuration, "JAVA_OPTIONS", options):
        node = LocalNode(Path(home))
        try:
            engine = Engine(node.start())
            process = psutil.Process(node.status().pid)
            spent = sum(process.cpu_times()[:2])
            figures = [f"start {spent:.1f}"]
            for step in (write, count, search, scan):
                step(engine, np.random.default_rng(0), photos)
                before, spent = spent, sum(process.cpu_times()[:2])
                figures.append(f"{step.__name__} {spent - before:.1f}")
            return ", ".join([*figures, f"resident {process.memory_info().rss / 1e6:.0f} MB"])
        finally:
            node.stop()


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    both = tuple(option for option in configuration.JAVA_OPTIONS if option != QUICK_ONLY)
    print("quick compiler:", measure((*both, QUICK_ONLY), size), flush=True)
    print("both compilers:", measure(both, size))
