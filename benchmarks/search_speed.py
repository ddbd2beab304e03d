"""Searches on a large made-up collection, beside the bare requests that they cannot beat.

Usage: python -m benchmarks.search_speed [--photos N] [--url URL] [--index NAME] [--reuse] [--keep]

`--reuse` takes the index that `benchmarks.scale --keep` has left. Each search is timed in turn with its bare
counterpart, for 50 hits, and medians are compared. No sentence is repeated, so each is encoded.
"""

import argparse
import itertools
import json
import os
import random
import secrets
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import urllib3

from benchmarks import harness
from benchmarks.synthetic import fill
from dcmrm.engine.connection import Connection
from dcmrm.engine.documents import batches
from pictag.collection import Collection
from pictag.retrieval.searcher import Searcher
from pictag.store.photos import PRESENT
from pictag.store.store import drop
from pictag.store.vector_cache import VectorCache
from pictag.tagging.retag import retag

HITS = 50
CLIENTS, BUSY_SECONDS = 8, 20
HTTP = urllib3.PoolManager(maxsize=CLIENTS, retries=False)


def command(own, *arguments):
    return [sys.executable, "-m", "pictag", *arguments, "--json", "--index", own.name]


@contextmanager
def gallery(own):
    """Yields a function that searches through the API of a server in a process of its own."""
    with subprocess.Popen(command(own, "serve", "--port", "0"), stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"].partition("?")[0]
            signed = {"authorization": f"Bearer {os.environ['PICTAG_TOKEN']}"}
            yield lambda query: answer(
                "GET", f"{url}api/search", fields={"q": query, "limit": HITS}, headers=signed
            )
        finally:
            server.terminate()


def answer(method, url, **options):
    response = HTTP.request(method, url, **options)
    if response.status != 200:
        raise RuntimeError(f"{response.status}: {response.data[:200]}")
    return response.json()


def medians(calls, queries):
    """Milliseconds for each call. The first fifth of the queries only warms up."""
    times = {name: [] for name in calls}
    for query in queries:
        for name, call in calls.items():
            start = time.perf_counter()
            call(query)
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(own[len(own) // 5 :]) for name, own in times.items()}


def report(title, times):
    bare = times.pop("bare")
    print(
        f"| {title} | {bare:.1f} |",
        *(f"{own:.1f} ({own / bare:.2f}x) |" for own in times.values()),
        flush=True,
    )


def bare_vector_query(own):
    """The engine's nearest 50, or where it has no such field a scan of the cache and a fetch of the best 50."""
    store = own.store
    documents = store.photos.documents
    if store.dialect.nearest:
        return lambda vector: documents.search(store.dialect.nearest_search("nearest", vector, HITS, PRESENT))
    cached = VectorCache.of(store, own.home, own.progress).current()
    return lambda vector: documents.get(
        cached.ids[(cached.vectors @ vector).argpartition(-HITS)[-HITS:]].astype(str).tolist()
    )


def while_indexing(own, search, queries):
    """Clients search without a pause while new photos are written."""
    photos, stop = own.store.photos, threading.Event()

    def client(number):
        times = []
        for query in itertools.takewhile(
            lambda _: not stop.is_set(), itertools.cycle(queries[number::CLIENTS])
        ):
            start = time.perf_counter()
            try:
                search(query)
                times.append(time.perf_counter() - start)
            except Exception as error:
                print(error, file=sys.stderr)
                times.append(None)
        return times

    originals = list(itertools.islice(photos.scan(), 100 * BUSY_SECONDS))
    written, end = [], time.monotonic() + BUSY_SECONDS
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, number) for number in range(CLIENTS)]
        try:
            for batch in itertools.takewhile(lambda _: time.monotonic() < end, batches(originals, 50)):
                new = [replace(found.photo, id=found.photo.id[::-1]) for found in batch]
                photos.save(new, {}).raise_failures()
                written += [photo.id for photo in new]
                time.sleep(0.5)
        finally:
            stop.set()
    photos.documents.delete(written)
    times = [seconds for client in clients for seconds in client.result()]
    print(
        f"\n{CLIENTS} clients while {len(written):,} photos were written: {len(times):,} searches,", end=" "
    )
    print(f"{times.count(None)} errors, median {1000 * statistics.median(filter(None, times)):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=200_000)
    parser.add_argument("--queries", type=int, default=250)
    parser.add_argument("--url", help="another engine than the local node, without TLS or a password")
    parser.add_argument("--index", default=harness.INDEX)
    parser.add_argument("--reuse", action="store_true")
    parser.add_argument("--keep", action="store_true")
    arguments = parser.parse_args()
    own = Collection(arguments.index, url=arguments.url, home=os.environ.get("PICTAG_HOME"))
    address = arguments.url or own.node.start()
    os.environ |= {"PICTAG_URL": address, "PICTAG_TOKEN": secrets.token_hex(16)}
    if not arguments.reuse:
        fill(own, arguments.photos)
        retag(own)
    searcher, documents, encoder = Searcher(own), own.store.photos.documents, own.encoder
    words = [found.word for found in searcher.complete("keyword:", arguments.queries)]
    sentences = [
        f"a {x} next to a {y} and some {z}" for x, y, z in zip(words, words[1:], words[2:], strict=False)
    ]
    start = time.perf_counter()
    searcher.warm_up()
    print(f"{harness.hardware()}; {documents.count():,} photos; {own.store.dialect}")
    print(
        f"The first sentence, with the model to load and the cache to fill: {time.perf_counter() - start:.1f} s\n"
    )
    nearest, url = bare_vector_query(own), f"{own.engine.address}/{own.name}/_search"
    signed = Connection(address).headers()
    print("| search | bare, ms | `Searcher` | API |\n|---|---|---|---|")
    with gallery(own) as api:
        searches = {"library": lambda query: searcher.search(query, limit=HITS), "api": api}

        def term(word):
            return answer(
                "POST", url, json={"query": {"term": {"tag_words": word}}, "size": HITS}, headers=signed
            )

        def sentence(text):
            return nearest(encoder.encode_texts([text], cache=False)[0])

        report("keyword", medians({"bare": term} | searches, 3 * words))
        report("sentence", medians({"bare": sentence} | searches, sentences[: len(sentences) // 2]))
        while_indexing(own, api, random.Random(0).sample(both := words + sentences, len(both)))
    for query in (words[0], sentences[0]):
        start = time.perf_counter()
        subprocess.run(command(own, "search", query), check=True, capture_output=True)
        print(f"pictag search {query!r}: {time.perf_counter() - start:.2f} s")
    if not (arguments.keep or arguments.reuse):
        drop(own.engine, own.name, own.mirrors)


if __name__ == "__main__":
    main()
