"""`annotate` on stored vectors beside the engine's bare bulk-update rate, and its memory at two sizes.

    python -m benchmarks.annotate [--documents 50000] [--url URL]

Two equal indices are made. One is tagged by the command, timed from its start to its end. The other gets the very
same updates, serialised beforehand, in bulk requests of the same size over one connection. Both end with a refresh.
"""

import argparse
import os
import subprocess
import sys
import time

import numpy as np
import orjson
import psutil

from dcmrm.engine.bulk import Action, bulk
from dcmrm.engine.client import Engine
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE, batches
from dcmrm.errors import EngineError
from dcmrm.foreign.foreign_index import ForeignIndex
from dcmrm.foreign.tag_field import DEFAULT_FIELD, TagField
from pictag.collection import Collection
from pictag.tagging.annotator import vocabulary_of
from pictag.vocabulary.lexicon import default_lexicon

# The first that the engine takes. The local node has no vector field, and only stores the numbers.
VECTOR_FIELDS = (
    {"type": "dense_vector", "dims": 768, "similarity": "cosine"},
    {"type": "knn_vector", "dimension": 768, "method": {"name": "hnsw", "engine": "lucene"}},
    {"type": "float", "index": False, "doc_values": False},
)


def fill(engine: Engine, index: str, count: int, words: np.ndarray) -> str:
    """Products whose vectors are a mix of three words' and noise. Returns the type of their field."""
    for field in VECTOR_FIELDS:
        settings = {"number_of_replicas": 0} | ({"knn": True} if field["type"] == "knn_vector" else {})
        try:
            engine.request(
                "PUT", f"/{index}", {"settings": settings, "mappings": {"properties": {"vector": field}}}
            )
            break
        except EngineError as error:
            if error.status != 400 or field is VECTOR_FIELDS[-1]:
                raise
    random, centred = np.random.default_rng(0), words - words.mean(axis=0)
    cone = random.standard_normal(768) / 28
    for numbers in batches(range(count), PAGE_SIZE):
        shown = centred[random.integers(len(words), size=(len(numbers), 3))]
        vectors = [0.35, 0.25, 0.2] @ shown + 0.7 * cone + random.standard_normal((len(numbers), 768)) / 56
        vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
        actions = [
            Action("index", f"sku-{number}", {"price": number, "vector": vector})
            for number, vector in zip(numbers, vectors, strict=True)
        ]
        bulk(engine, index, actions).raise_failures()
    # Otherwise the first timing would pay for the merges of the filling.
    engine.request("POST", f"/{index}/_refresh")
    while engine.request("GET", f"/{index}/_stats/merge")["_all"]["total"]["merges"]["current"]:
        time.sleep(0.5)
    return field["type"]


def run_command(url: str, index: str) -> tuple[float, float, float]:
    """Its seconds, its own CPU seconds and its peak memory in MB."""
    arguments = ["annotate", index, "--vector", "vector", "--encoder", "siglip", "--url", url]
    start, peak, cpu = time.perf_counter(), 0, 0.0
    process = psutil.Popen([sys.executable, "-m", "pictag", *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        time.sleep(0.05)
    if process.returncode:
        sys.exit("The command failed.")
    return time.perf_counter() - start, cpu, peak / 1e6


def bare_updates(engine: Engine, tagged: str, index: str) -> float:
    """The seconds that the engine takes to give `index` the tags of `tagged`."""
    TagField(ForeignIndex(engine, index), DEFAULT_FIELD).make()
    bodies = [
        b"".join(
            orjson.dumps({"update": {"_id": hit["_id"]}})
            + b"\n"
            + orjson.dumps({"doc": hit["_source"]})
            + b"\n"
            for hit in page
        )
        for page in ForeignIndex(engine, tagged).pages(EVERYTHING, [DEFAULT_FIELD], PAGE_SIZE)
    ]
    start = time.perf_counter()
    for body in bodies:
        if engine.send("POST", f"/{index}/_bulk", body, {"filter_path": "errors"})["errors"]:
            sys.exit("A bare update failed.")
    engine.request("POST", f"/{index}/_refresh")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--documents", type=int, default=50_000)
    parser.add_argument("--url", default=os.environ.get("PICTAG_URL"))
    options = parser.parse_args()
    collection = Collection(url=options.url, home=os.environ.get("PICTAG_HOME"))
    engine, words = (
        collection.engine,
        vocabulary_of(default_lexicon(), collection.open_encoder("siglip")).vectors,
    )
    tagged, bare = (f"benchmark-annotate-{os.getpid()}-{name}" for name in ("tagged", "bare"))
    print("documents  field         annotate/s  bare/s  share  own CPU s  peak MB")
    for count in (options.documents // 10, options.documents):
        try:
            kind = fill(engine, tagged, count, words)
            fill(engine, bare, count, words)
            seconds, cpu, peak = run_command(options.url or collection.node.start(), tagged)
            least = bare_updates(engine, tagged, bare)
        finally:
            engine.request("DELETE", f"/{tagged},{bare}", None, {"ignore_unavailable": "true"})
        print(
            f"{count:9,}  {kind:12}  {count / seconds:10,.0f}  {count / least:6,.0f}  {least / seconds:5.0%}"
            f"  {cpu:9.1f}  {peak:7.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
