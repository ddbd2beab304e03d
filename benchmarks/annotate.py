"""`annotate` on stored vectors: a full run beside the engine's bare update rate, and a run after a few changes.

Usage: python -m benchmarks.annotate [--documents 200000] [--changed 100] [--url URL] [--keep]

One made-up index is filled, and cloned for each timing. `--keep` leaves it for the next run. The command is timed
from its start to its end, learning included. The bare updates are the very same, serialised beforehand, in bulk
requests of the same size, over one connection and over two. Each timing ends with a refresh.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import orjson
import psutil

from benchmarks import harness
from benchmarks.synthetic import Scenes
from dcmrm.engine.bulk import Action, bulk
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE, Documents
from dcmrm.errors import EngineError
from dcmrm.foreign.foreign_index import ForeignIndex
from dcmrm.foreign.state import State
from dcmrm.foreign.tag_field import DEFAULT_FIELD, TagField
from pictag.collection import Collection
from pictag.encoders.catalog import DEFAULT_ENCODER

# The first that the engine takes. The local node has no vector field, and only stores the numbers.
VECTOR_FIELDS = (
    {"type": "dense_vector", "dims": 768, "similarity": "cosine"},
    {"type": "knn_vector", "dimension": 768, "method": {"name": "hnsw", "engine": "lucene"}},
    {"type": "float", "index": False, "doc_values": False},
)


def fill(engine, index, count, scenes):
    """Unless an earlier run has left it."""
    with suppress(EngineError):
        if Documents(engine, index).count() == count:
            return
    engine.request("DELETE", f"/{index}", None, {"ignore_unavailable": "true"})
    for field in VECTOR_FIELDS:
        settings = {"number_of_replicas": 0} | ({"knn": True} if field["type"] == "knn_vector" else {})
        try:
            body = {"settings": settings, "mappings": {"properties": {"vector": field}}}
            engine.request("PUT", f"/{index}", body)
            break
        except EngineError as error:
            if error.status != 400 or field is VECTOR_FIELDS[-1]:
                raise

    def write(start):
        numbers = range(start, min(start + PAGE_SIZE, count))
        products = zip(numbers, scenes.draw(numbers)[1], strict=True)
        actions = [Action("index", f"sku-{at}", {"price": at, "vector": vector}) for at, vector in products]
        bulk(engine, index, actions).raise_failures()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(0, count, PAGE_SIZE)))
    harness.settle(engine, index)
    engine.request("PUT", f"/{index}/_block/write")


@contextmanager
def clone(engine, index, suffix):
    name = f"{index}-{os.getpid()}-{suffix}"
    body = {"settings": {"index.blocks.write": None, "number_of_replicas": 0}}
    engine.request("PUT", f"/{index}/_clone/{name}", body, {"wait_for_active_shards": "1"})
    tags = TagField(ForeignIndex(engine, name), DEFAULT_FIELD)
    try:
        yield tags
    finally:
        State.own(tags).delete()
        engine.request("DELETE", f"/{name}")


def run_command(url, index):
    """Its report, its seconds, its own CPU seconds and its peak memory in MB."""
    arguments = ["annotate", index, "--vector", "vector", "--encoder", DEFAULT_ENCODER, "--json"]
    start, peak, cpu = time.perf_counter(), 0, 0.0
    process = psutil.Popen(
        [sys.executable, "-m", "pictag", *arguments],
        stdout=subprocess.PIPE,
        env=os.environ | {"PICTAG_URL": url},
    )
    while process.poll() is None:
        peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        time.sleep(0.05)
    if process.returncode:
        sys.exit("The command failed.")
    return json.load(process.stdout), time.perf_counter() - start, cpu, peak / 1e6


def updates_of(index):
    """The bodies of the bulk requests that give a copy the same tags."""
    return [
        b"".join(
            b"%s\n%s\n"
            % (orjson.dumps({"update": {"_id": hit["_id"]}}), orjson.dumps({"doc": hit["_source"]}))
            for hit in page
        )
        for page in index.pages(EVERYTHING, [DEFAULT_FIELD], PAGE_SIZE)
    ]


def bare_seconds(tags, bodies, connections):
    engine, name = tags.index.engine, tags.index.name
    tags.make("none")
    start = time.perf_counter()
    with ThreadPoolExecutor(connections) as pool:
        answers = pool.map(
            lambda body: engine.send("POST", f"/{name}/_bulk", body, {"filter_path": "errors"}), bodies
        )
        if any(answer["errors"] for answer in answers):
            sys.exit("A bare update failed.")
    engine.request("POST", f"/{name}/_refresh")
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--changed", type=int, default=100)
    parser.add_argument("--connections", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--url", default=os.environ.get("PICTAG_URL"))
    parser.add_argument("--keep", action="store_true")
    options = parser.parse_args()
    collection = Collection(url=options.url, home=os.environ.get("PICTAG_HOME"))
    engine, count, url = collection.engine, options.documents, options.url or collection.node.start()
    index, scenes = f"benchmark-annotate-{count}", Scenes.of(collection)
    fill(engine, index, count, scenes)
    print(f"{harness.hardware()}; {count:,} documents\n")
    print("| run | seconds | documents a second | own CPU seconds | peak MB | |\n|---|---|---|---|---|---|")
    with clone(engine, index, "tagged") as tags:
        report, full, cpu, peak = run_command(url, tags.index.name)
        assert report["updated"] == count
        print(f"| the first | {full:.1f} | {count / full:,.0f} | {cpu:.1f} | {peak:.0f} | |", flush=True)
        bodies = updates_of(tags.index)
        harness.settle(engine, tags.index.name)
        numbers = np.random.default_rng(0).choice(count, options.changed, replace=False)
        changed = zip(numbers, scenes.draw(range(count, count + len(numbers)))[1], strict=True)
        actions = [Action("update", f"sku-{at}", {"doc": {"vector": vector}}) for at, vector in changed]
        bulk(engine, tags.index.name, actions).raise_failures()
        report, seconds, cpu, peak = run_command(url, tags.index.name)
        print(
            f"| after {len(numbers)} changes | {seconds:.1f} | | {cpu:.1f} | {peak:.0f} "
            f"| {report['updated']} updated, in {seconds / full:.1%} of the first's time |",
            flush=True,
        )
    for connections in options.connections:
        with clone(engine, index, f"bare-{connections}") as tags:
            seconds = bare_seconds(tags, bodies, connections)
        print(
            f"| bare updates, {connections} at a time | {seconds:.1f} | {count / seconds:,.0f} | | "
            f"| the first run reaches {seconds / full:.0%} of this |",
            flush=True,
        )
    if not options.keep:
        engine.request("DELETE", f"/{index}")


if __name__ == "__main__":
    main()
