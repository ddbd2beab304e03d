"""A real engine behind a proxy that misbehaves."""

import itertools
import random
import time
from collections import Counter

import pytest

from dcmrm.engine import creation
from dcmrm.engine.bulk import Action, bulk
from dcmrm.engine.client import Engine
from dcmrm.engine.connection import Connection
from dcmrm.errors import EngineError
from pictag.admin.backup import backup, restore
from pictag.admin.drop import drop
from pictag.tagging.corrections import confirm
from tests.support.proxy import PASSING_FAULTS, TIME_OUTS, Exchange, proxy
from tests.support.story import contents


def is_write(exchange):
    return exchange.command in ("PUT", "DELETE") or "/_bulk" in exchange.path or "/_aliases" in exchange.path


def hostile(faults):
    """Spoils the first sending of every write, and a tenth of the reads."""
    chance, turns, seen = random.Random(0), itertools.cycle(faults), Counter()

    def choose(exchange):
        key = exchange.path, exchange.body
        seen[key] += 1
        is_spoilt = seen[key] == 1 if is_write(exchange) else chance.random() < 0.1
        return next(turns) if is_spoilt else None

    return choose


@pytest.fixture(params=["local", "elasticsearch-8"])
def url(request, start, engine_url):
    """The two differ in the client too: only Elasticsearch is asked through the official one."""
    return engine_url if request.param == "local" else start(request.param).url


@pytest.fixture
def direct(url, connect):
    collection = connect(url)
    yield collection
    drop(collection)


def test_passing_faults_lose_and_double_nothing(url, direct, connect, story, reference, tmp_path):
    with proxy(url, hostile(PASSING_FAULTS)) as faulty:
        collection = connect(faulty.url, direct.name)
        story.tell(collection)
        assert contents(direct) == contents(reference)
        backup(collection, tmp_path / "backup")
        drop(collection)
        restore(collection, tmp_path / "backup")
    assert contents(direct) == contents(reference)
    assert min(faulty.served[fault] for fault in PASSING_FAULTS) >= 3


def test_writes_that_time_out_are_made_once(url, direct, connect, story):
    story.index(direct)
    photo, pending = story.photos / "red5.jpg", list(TIME_OUTS)

    def choose(exchange):
        return pending.pop() if pending and is_write(exchange) and b"Rex" in exchange.body else None

    with proxy(url, choose) as faulty:
        confirm(connect(Connection(faulty.url, timeout=1), direct.name), photo, "Rex", learn=False)
    assert not pending
    stored = [keyword.word for found in direct.store.photos.scan() for keyword in found.photo.added_keywords]
    assert stored == ["Rex"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(Exchange.unauthorized, "credentials .401"), (Exchange.forbidden, "403.*no permissions for")],
)
def test_a_refusal_in_mid_run_fails_at_once(engine_url, connect, story, fault, cause):
    with proxy(engine_url, lambda exchange: fault if "/_bulk" in exchange.path else None) as faulty:
        collection = connect(faulty.url)
        with pytest.raises(EngineError, match=cause):
            story.index(collection)
        drop(collection)
    assert faulty.served[fault] == 1


@pytest.mark.parametrize(
    ("block", "cause"), [("read_only_allow_delete", "disk .* is full"), ("read_only", "Lift the block")]
)
def test_a_full_disk_or_a_lasting_block_fails_at_once(url, index_name, block, cause):
    """The first block is the one that an engine sets when a disk passes its flood stage."""
    engine = Engine(url)
    engine.request("PUT", f"/{index_name}")
    engine.request("PUT", f"/{index_name}/_settings", {f"index.blocks.{block}": True})
    with proxy(url, lambda exchange: None) as counting, pytest.raises(EngineError, match=cause):
        bulk(Engine(counting.url), index_name, [Action("index", "1", {})])
    engine.request("PUT", f"/{index_name}/_settings", {f"index.blocks.{block}": None})
    engine.request("DELETE", f"/{index_name}")
    assert counting.served.total() == 1


def test_a_new_index_on_an_elasticsearch_past_its_watermarks_is_refused(start, connect, story, monkeypatch):
    server = start("elasticsearch-8")
    marks = {"low": "900tb", "high": "800tb", "flood_stage": "1mb"}
    full = {f"cluster.routing.allocation.disk.watermark.{mark}": room for mark, room in marks.items()}
    monkeypatch.setattr(creation, "_SHARD_SECONDS", 1)
    collection = connect(server.url)
    assert server.ask("PUT", "/_cluster/settings", {"persistent": full})[0] == 200
    try:
        with pytest.raises(EngineError, match=r"disk .* is full, so it has no room"):
            story.index(collection)
    finally:
        server.ask("PUT", "/_cluster/settings", {"persistent": dict.fromkeys(full)})
    assert server.ask("GET", f"/{collection.name}*") == (200, {})


def test_a_bulk_request_too_large_for_a_proxy_is_split(engine_url, index_name):
    actions = [Action("create", str(number), {"number": number}) for number in range(100)]
    with proxy(
        engine_url, lambda exchange: Exchange.too_large if len(exchange.body) > 1000 else None
    ) as small:
        written = bulk(Engine(small.url), index_name, actions, {"refresh": "true"})
    engine = Engine(engine_url)
    count = engine.request("GET", f"/{index_name}/_count")["count"]
    engine.request("DELETE", f"/{index_name}")
    assert (count, written.conflicts, written.failures) == (100, set(), {})
    assert small.served[Exchange.too_large]


def test_retries_back_off_and_end_with_the_cause(url):
    times = []

    def choose(exchange):
        times.append(time.monotonic())
        return Exchange.too_many_requests if len(times) > 1 else None

    with proxy(url, choose) as busy:
        engine = Engine(busy.url, retry_seconds=0.6)
        engine.request("GET", "/_cluster/health")
        with pytest.raises(EngineError, match=r"too busy.*rejected execution"):
            engine.request("GET", "/_cluster/health")
    pauses = [later - earlier for earlier, later in itertools.pairwise(times[1:])]
    assert pauses
    assert all(pause >= 0.05 * 2**number for number, pause in enumerate(pauses))
