"""The gallery's API on a large made-up collection: what HTTP adds to a search, and how soon a word is learnt.

python -m benchmarks.gallery [--photos 100000]
"""

import argparse
import http.client
import json
import os
import statistics
import time
from functools import partial
from urllib.parse import quote, urlsplit

from benchmarks.harness import hardware, serving
from benchmarks.synthetic import fill
from dcmrm.engine.counts import count_terms
from pictag.collection import Collection
from pictag.retrieval.searcher import Searcher
from pictag.store.store import drop
from pictag.tagging.retag import retag

PAGE = 20
ROUNDS = 300
NAME = "Rex 1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--photos", type=int, default=100_000, help="above 2,000, or the retag comes too soon"
    )
    collection = Collection("benchmark-gallery", home=os.environ.get("PICTAG_HOME"))
    fill(collection, photos := parser.parse_args().photos)
    retag(collection)
    print(f"{photos:,} photos on {hardware()}")
    with serving(collection) as (url, token):
        ask = partial(request, http.client.HTTPConnection(urlsplit(url).netloc), token)
        counts = count_terms(collection.store.photos.documents, "keywords")
        words = sorted(counts, key=counts.get, reverse=True)[:20]
        search(collection, ask, words)
        teach(collection, ask, words[5])
    drop(collection.engine, collection.name, collection.mirrors)


def request(connection, token, path, body=None):
    headers = {"content-type": "application/json", "authorization": f"Bearer {token}"}
    connection.request("POST" if body else "GET", f"/api/{path}", body and json.dumps(body), headers)
    response = connection.getresponse()
    answer = json.loads(response.read())
    assert response.status == 200, answer
    return answer


def search(collection, ask, words):
    documents, searcher = collection.store.photos.documents, Searcher(collection)
    ways = {
        "a bare term query": lambda word: documents.search(
            {"query": {"term": {"keywords": word}}, "size": PAGE}
        ),
        "Searcher.search": lambda word: searcher.search(word, limit=PAGE),
        "GET /api/search": lambda word: ask(f"search?limit={PAGE}&q={quote(word)}"),
    }
    times = {name: [] for name in ways}
    for number in range(2 * ROUNDS):
        for name, way in ways.items():
            times[name].append(timed(way, words[number % len(words)])[0])
    for name, own in times.items():
        print(f"{name}, {PAGE} photos: median {1000 * statistics.median(own[ROUNDS:]):.1f} ms")


def teach(collection, ask, word):
    """A new name for the photos of a common word, from eight of them."""
    ids = [photo["id"] for photo in ask(f"search?limit=8&q=keyword:{quote(json.dumps(word))}")["photos"]]
    ask(f"review?word={quote(word)}")
    for label, own in (("a new word", ids[:4]), ("more of it", ids[4:])):
        saving, _ = timed(ask, "corrections", {"ids": own, "word": NAME, "verdict": "confirm"})
        learning, _ = timed(ask, f"review?word={quote(NAME)}")
        print(f"{label}: saved in {saving:.2f} s, learnt {learning:.2f} s later")
    print(f"a full retag: {timed(retag, collection)[0]:.0f} s")


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


if __name__ == "__main__":
    main()
