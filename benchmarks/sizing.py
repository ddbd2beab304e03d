"""What a large collection takes: disk, memory, and the time and recall of its searches.

Usage: python -m benchmarks.sizing [--photos 1000000] [--url URL] [--keep] [--retag]

Run it on the local node for an engine without k-NN, and with the URL of one that has it, as
`python -m tests.support.engines opensearch-knn` prints. The photos are made up, and come with their tags. `--keep`
leaves the index, and the next run uses it or adds to it, also after Ctrl-C. Searches ask for 50 hits, and medians
are given. Recall is the share of an exact scan's 50 nearest vectors that the search finds, and of the first 50 hits
of the same search when it scans all vectors.
"""

import argparse
import os
import time
from itertools import pairwise

import numpy as np
import psutil

from benchmarks import harness
from benchmarks.search_speed import HITS, answer, medians
from benchmarks.synthetic import fill
from dcmrm.engine.connection import Connection
from pictag.collection import Collection
from pictag.retrieval.searcher import Searcher
from pictag.store.queries import WINDOW
from pictag.store.store import drop
from pictag.store.vector_cache import VectorCache
from pictag.tagging.retag import retag

# A search for more hits than the engine's window scans all vectors, and looks at the regions of so many.
EXACT = WINDOW + 1
SHARE = 5_000


def memory(own):
    """The engine's is known only if it runs on this machine."""
    pids = {"the searcher": os.getpid()}
    if "127.0.0.1" in own.engine.address:
        for node in own.engine.request("GET", "/_nodes/jvm")["nodes"].values():
            heap = node["jvm"]["mem"]["heap_max_in_bytes"]
            pids[f"the engine, whose heap is {heap / 1e6:,.0f} MB"] = node["jvm"]["pid"]
    for name, pid in pids.items():
        info = psutil.Process(pid).memory_info()
        private, mapped = (info.rss - info.shared) / 1e6, info.shared / 1e6
        print(f"| memory of {name} | {private:,.0f} MB, and {mapped:,.0f} MB of mapped files |")


def recalls(own, searcher, sentences):
    cached, found = VectorCache.of(own.store, own.home, own.progress).current(), []
    for text, vector in zip(sentences, own.encoder.encode_texts(sentences), strict=True):
        nearest = cached.ids[np.argsort(-(cached.vectors @ vector))[:HITS]].astype(str)
        hits, exact = (
            {hit.id for hit in searcher.search(text, limit=limit, cut_off=False).hits[:HITS]}
            for limit in (HITS, EXACT)
        )
        found.append([len({*nearest} & {*searcher.nearest(vector, HITS)}), len(hits & exact)])
    return np.mean(found, axis=0) / HITS


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--photos", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=100)
    parser.add_argument("--url", help="another engine than the local node, without TLS or a password")
    parser.add_argument("--keep", action="store_true")
    parser.add_argument(
        "--retag", action="store_true", help="at last, time the learning and one share of a retag"
    )
    options = parser.parse_args()
    own = Collection("benchmark-sizing", url=options.url, home=os.environ.get("PICTAG_HOME"))
    start, cpu = time.perf_counter(), harness.engine_cpu(own.engine)
    fill(own, options.photos, tagged=True, grow=True)
    harness.settle(own.engine, own.name)
    cpu = harness.engine_cpu(own.engine) - cpu
    count = own.store.photos.count()
    size = own.engine.request("GET", f"/{own.name}/_stats/store")["_all"]["primaries"]["store"][
        "size_in_bytes"
    ]
    print(
        f"{harness.hardware()}; {count:,} photos; k-NN field: {own.store.dialect.nearest}\n\n| | |\n|---|---|"
    )
    seconds = time.perf_counter() - start
    print(f"| filling | {seconds:.0f} s; CPU {time.process_time():.0f} s, the engine's {cpu:.0f} s |")
    print(f"| index | {size / 1e9:.2f} GB, {size / count:,.0f} bytes a photo |", flush=True)

    searcher, signed = Searcher(own), Connection(options.url or own.node.start()).headers()
    words = [found.word for found in searcher.complete("keyword:", options.queries)]
    sentences = [f"a {x} next to a {y}" for x, y in pairwise(words)]

    def term(word):
        body = {"query": {"term": {"tag_words": word}}, "size": HITS}
        return answer("POST", f"{own.engine.address}/{own.name}/_search", json=body, headers=signed)

    def search(query):
        return searcher.search(query, limit=HITS)

    bare, mine = medians({"bare": term, "own": search}, 3 * words).values()
    print(f"| a keyword | {mine:.1f} ms, {mine / bare:.2f}× a bare `term` query's {bare:.1f} |")
    start = time.perf_counter()
    searcher.warm_up()
    print(f"| the first sentence | {time.perf_counter() - start:.1f} s |")
    print(f"| a sentence | {medians({'own': search}, sentences)['own']:.0f} ms |", flush=True)
    memory(own)
    print(
        "| recall of the nearest, and of the best | {:.3f}, {:.3f} |".format(
            *recalls(own, searcher, sentences[:20])
        )
    )
    for number, title in enumerate(("learning and one share", "another share") if options.retag else ()):
        start = time.perf_counter()
        report = retag(own, shard=(number, max(count // SHARE, 2)))
        print(
            f"| {title} of a retag | {time.perf_counter() - start:.0f} s for {report.photos:,} photos |",
            flush=True,
        )
    if not options.keep:
        drop(own.engine, own.name, own.mirrors)


if __name__ == "__main__":
    main()
