"""Three OpenSearch nodes, three shards and one replica."""

import itertools
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from dcmrm.engine.counts import count_pairs, count_terms
from dcmrm.engine.documents import Documents
from dcmrm.progress import Progress
from pictag.admin.drop import drop
from pictag.collection import Collection
from pictag.sync import transfer
from pictag.sync.indexing import index
from tests.support import engines
from tests.support.story import EACH, contents

SPREAD = {"shards": 3, "replicas": 1}


@pytest.fixture(scope="module")
def cluster(home):
    with engines.running("opensearch-cluster", home) as server:
        yield server


def test_two_workers_give_the_result_of_one(cluster, connect, story, engine_url):
    first = connect(cluster.connection())
    workers = [first, connect(cluster.connection(), first.name)]
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda k: story.index(workers[k], shard=(k, 2), **SPREAD), (0, 1)))
    assert all(report.added for report in reports)
    assert sum(report.added for report in reports) == 3 * EACH + 1
    alone = connect(engine_url)
    story.index(alone)
    expected = contents(alone)
    drop(alone)
    assert contents(first) == expected


def test_counts_are_exact_across_shards(cluster, connect, index_name):
    """Many words that are each rare: a shard's own top list says little about the whole."""
    chance = random.Random(0)
    photos = [{"common", *(f"w{chance.randrange(900)}" for _ in range(6))} for _ in range(1500)]
    fields = {"id": {"type": "keyword"}, "seen": {"type": "keyword"}}
    cluster.ask(
        "PUT", f"/{index_name}", {"settings": {"number_of_shards": 3}, "mappings": {"properties": fields}}
    )
    documents = Documents(connect(cluster.connection()).engine, index_name, is_alias=False)
    documents.put({"id": str(number), "seen": list(words)} for number, words in enumerate(photos))
    documents.refresh()
    single = Counter(word for words in photos for word in words)
    pairs = Counter(pair for words in photos for pair in itertools.permutations(words, 2))

    counted = count_pairs(documents, "seen", ["common", "w1", "w2"], len(single))

    assert count_terms(documents, "seen") == single
    assert len(counted) > 300
    assert counted == {pair: pairs[pair] for pair in counted}
    assert {pair for pair in pairs if pair[0] == "w1"} <= set(counted)


class KillMidway(Progress):
    def __init__(self, node):
        self.node = node

    @contextmanager
    def task(self, title, total=None, unit=""):
        done = itertools.count(1)

        def advance(amount):
            if title == "Indexing" and next(done) == total // 2:
                self.node.kill()

        yield advance


def test_killing_the_elected_node_in_mid_run_loses_no_photo(
    cluster, story, reference, index_name, monkeypatch
):
    """This goes last, as the node stays dead."""
    monkeypatch.setattr(transfer, "_BATCH_PHOTOS", 3)
    (story.folder / "empty").mkdir()
    collection = Collection(index_name, url=cluster.connection(), home=reference.home)
    index(collection, story.folder / "empty", lexicon=story.lexicon, encoder="classic", **SPREAD)
    assert cluster.ask("GET", "/_cluster/health?wait_for_status=green&timeout=100s")[1]["status"] == "green"
    [elected] = cluster.ask("GET", "/_cat/cluster_manager?format=json")[1]
    shards = cluster.ask("GET", f"/_cat/shards/{index_name}?format=json")[1]
    assert elected["node"] in {shard["node"] for shard in shards}
    victim = cluster.nodes[int(elected["node"].removeprefix("node-"))]
    collection.progress = KillMidway(victim)

    story.tell(collection)

    assert victim.process.returncode is not None
    assert contents(collection) == contents(reference)
