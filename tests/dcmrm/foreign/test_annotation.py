from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import count, takewhile
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dcmrm
from dcmrm import DcmrmError, Fields, Word, annotate, undo_annotation
from dcmrm.foreign import annotation, checkpoints, learning, run
from dcmrm.foreign.foreign_index import ForeignIndex, values_at
from dcmrm.foreign.items import ItemReader
from dcmrm.foreign.tagger import Learnt
from tests.support.proxy import PASSING_FAULTS, Exchange, proxy
from tests.support.shop import KINDS, product, vector

FIELDS = Fields(vector="media.vector", keywords=["labels"])
RIGHT = {str(number): [KINDS[number % 3]] for number in range(30)}


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    for module in (annotation, learning, run):
        monkeypatch.setattr(module, "PAGE_SIZE", 7)
    monkeypatch.setattr(learning, "LIGHT_PAGE_SIZE", 11)
    monkeypatch.setattr(annotation, "POLL_SECONDS", 0)


@pytest.fixture
def scored(monkeypatch):
    """The ids of the documents that the model is asked about, in an index that counts as large."""
    ids, tag = [], Learnt.tag
    monkeypatch.setattr(learning, "SMALL_INDEX", 0)
    monkeypatch.setattr(
        Learnt, "tag", lambda self, items: ids.extend(own.address.id for own in items) or tag(self, items)
    )
    return ids


def counts(report):
    return report.updated, report.unchanged, report.skipped, report.failed


def tag(shop, fields=FIELDS, **options):
    return annotate(shop.engine, shop.name, fields, **{"top": 1} | options)


def without_tags(shop):
    return {key: {**source, "dcmrm": None} for key, source in shop.sources().items()}


def test_it_adds_one_field_leaves_the_rest_and_can_be_undone(shop, engine_url):
    before = without_tags(shop.stock())
    report = annotate(engine_url, shop.name, FIELDS, words=[Word("beagle", ("dog",)), Word("dog")])
    assert (report.updated, report.examples, report.failed) == (30, 15, 0)
    assert all(RIGHT[key][0] in tags and len(set(tags) - {"dog"}) == 1 for key, tags in shop.tags().items())
    assert len(shop.hits({"term": {"dcmrm.tag_words": "dog"}})) == 10
    assert without_tags(shop) == before

    assert undo_annotation(engine_url, shop.name).updated == 30
    assert {key: {"dcmrm": None} | source for key, source in shop.sources().items()} == before
    assert len(shop.hits({"exists": {"field": "media.vector"}})) == 30
    assert (undo_annotation(engine_url, shop.name).updated, shop.kept()) == (0, [])
    assert tag(shop).updated == 30


def test_a_rerun_writes_only_what_changed_and_leaves_no_old_word(shop):
    tag(shop.stock())
    assert (tag(shop).updated, tag(shop).unchanged) == (0, 30)
    for identifier, value in (("18", vector("cat")), ("21", None)):
        shop.engine.request(
            "POST", f"/{shop.name}/_update/{identifier}", {"doc": {"media": {"vector": value}}}
        )
    tag(shop)
    assert shop.tags() == RIGHT | {"18": ["cat"], "21": []}
    beagles = shop.hits(dcmrm.QueryBuilder(shop.engine, shop.name).clause("beagle"))
    assert sorted(int(hit["_id"]) for hit in beagles) == [0, 3, 6, 9, 12, 15, 24, 27]


def test_an_alias_over_routed_indices_with_the_same_odd_ids(shop):
    for suffix in ("-a", "-b"):
        shop.create(suffix, settings={"number_of_shards": 3}, aliases={shop.name: {}})
        for routing in ("x", "b", "c/d"):
            shop.put({f"ü/{number} ?#": product(number) for number in range(9)}, suffix, routing=routing)
    stored = len(shop.hits())
    assert stored > 18
    assert tag(shop).updated == stored
    assert [hit["_source"]["dcmrm"]["tags"] for hit in shop.hits()] == [
        hit["_source"]["labels"] for hit in shop.hits()
    ]
    assert undo_annotation(shop.engine, shop.name).updated == stored == len(shop.hits())


def test_other_writers_lose_nothing_and_a_deleted_document_stays_deleted(shop, monkeypatch):
    shop.stock()
    done, update = Event(), ForeignIndex.update

    def write():
        prices = {}
        for price in takewhile(lambda _: not done.is_set(), count(100)):
            prices[str(price % 5)] = price
            path = f"/{shop.name}/_update/{price % 5}"
            shop.engine.request("POST", path, {"doc": {"price": price}}, {"retry_on_conflict": 9})
        return prices

    def delete_first(self, bodies):
        if any(address.id == "29" for address in bodies):
            shop.engine.request("DELETE", f"/{shop.name}/_doc/29")
        return update(self, bodies)

    monkeypatch.setattr(ForeignIndex, "update", delete_first)
    with ThreadPoolExecutor() as pool:
        prices = pool.submit(write)
        try:
            report = tag(shop)
        finally:
            done.set()
    assert (report.updated, report.failed) == (29, 0)
    assert shop.tags() == {key: tags for key, tags in RIGHT.items() if key != "29"}
    assert {key: shop.sources()[key]["price"] for key in prices.result()} == prices.result()


def test_it_resumes(shop, monkeypatch):
    calls, update, resumed = count(), ForeignIndex.update, False

    def fail_at_the_third(self, bodies):
        if next(calls) >= 2 and not resumed:
            raise DcmrmError("stop")
        return update(self, bodies)

    monkeypatch.setattr(ForeignIndex, "update", fail_at_the_third)
    with pytest.raises(DcmrmError, match="stop"):
        tag(shop.stock())
    resumed = True
    report = tag(shop)
    assert (report.unchanged, report.updated, shop.tags()) == (14, 16, RIGHT)


def test_faults_skip_and_repeat_no_document(shop, engine_url):
    shop.create(settings={"number_of_shards": 2})
    shop.put({str(number): product(number) for number in range(30)})
    requests = count()

    def choose(exchange):
        number = next(requests)
        return PASSING_FAULTS[number // 4 % len(PASSING_FAULTS)] if number % 4 == 3 else None

    with proxy(engine_url, choose) as server:
        report = annotate(server.url, shop.name, FIELDS, top=1)
    assert (report.updated, report.unchanged, report.examples, shop.tags()) == (30, 0, 15, RIGHT)


def test_bad_vectors_fail_their_own_documents(shop):
    shop.create(mappings={"dynamic": False})
    bad = {"short": [1, 2], "words": ["a", "b"], "zero": [0] * 8, "huge": [1e300] * 8, "object": {"a": 1}}
    shop.put({str(number): product(number) for number in range(30)} | {"none": {"price": 1}})
    shop.put({key: {"media": {"vector": value}} for key, value in bad.items()})
    for expected in ((30, 0, 1, 5), (0, 30, 1, 5)):
        report = tag(shop)
        assert (counts(report), report.skips) == (expected, [{"index": shop.name, "id": "none"}])
        assert {failure["id"] for failure in report.failures} == set(bad)
    assert shop.tags() == RIGHT | dict.fromkeys([*bad, "none"])


def test_text_teaches_and_a_query_narrows(shop, monkeypatch):
    monkeypatch.setattr(learning, "MAX_EXAMPLES", 12)
    shop.create()
    shop.put(
        {str(at): product(at) | {"title": f"Two {KINDS[at % 3]}s" if at < 15 else ""} for at in range(30)}
    )
    fields, cheap = Fields(vector="media.vector", text=["title"]), {"range": {"price": {"lt": 24}}}
    assert tag(shop, fields, words=list(map(Word, KINDS)), query=cheap).examples == 12
    assert shop.tags() == {key: tags if int(key) < 24 else None for key, tags in RIGHT.items()}


@pytest.mark.parametrize(
    ("mappings", "extra", "cause"),
    [
        (None, {"dcmrm": {"tags": ["mine"]}}, "did not make"),
        ({"dynamic": False}, {"dcmrm": "mine"}, "did not make"),
        ({"_source": {"excludes": ["price"]}}, {}, "would erase"),
    ],
)
def test_an_index_that_it_could_harm_is_left_alone(shop, mappings, extra, cause):
    shop.create(mappings=mappings)
    shop.put({"1": product(1), "2": product(2) | extra})
    before = shop.sources()
    for job in (tag, lambda shop: undo_annotation(shop.engine, shop.name)):
        with pytest.raises(DcmrmError, match=cause):
            job(shop)
    assert shop.sources() == before


def test_mistakes_are_named_before_the_mapping_changes(shop):
    shop.stock()
    cases = [
        (lambda: tag(shop, replace(FIELDS, vector="media.vektor")), "usable media.vektor"),
        (lambda: tag(shop, replace(FIELDS, keywords=["lables"])), "nothing to learn from"),
        (lambda: tag(shop, replace(FIELDS, tags="a.b")), "cannot name"),
        (lambda: tag(shop, replace(FIELDS, tags="media")), "both read and written"),
        (lambda: tag(shop, replace(FIELDS, keywords="labels")), "in a list"),
        (lambda: tag(shop, replace(FIELDS, image="path")), "either"),
        (lambda: annotate(shop.engine, f"{shop.name}*", FIELDS), "pattern"),
        (lambda: annotate(shop.engine, f"{shop.name}-absent", FIELDS), "no index"),
    ]
    for mistake, cause in cases:
        with pytest.raises(DcmrmError, match=cause):
            mistake()
    assert "dcmrm" not in shop.mapped()


def test_a_run_scores_only_what_has_changed_also_during_the_last(shop, scored, monkeypatch):
    shop.create(settings={"number_of_shards": 2})
    shop.put({str(number): product(number) for number in range(30)})
    update, meanwhile = ForeignIndex.update, {"18": "cat", "21": "hot dog"}

    def interfere(self, bodies):
        """Another writer changes one document between its reading and its write, and one after that."""
        ids = {address.id for address in bodies}
        if "18" in ids & meanwhile.keys():
            shop.change("18", media={"vector": vector(meanwhile.pop("18"))})
        updated = update(self, bodies)
        if "21" in ids & meanwhile.keys():
            shop.change("21", media={"vector": vector(meanwhile.pop("21"))})
        return updated

    monkeypatch.setattr(ForeignIndex, "update", interfere)
    assert (tag(shop).learnt, len(scored)) == (True, 30)
    shop.change("5", price=99)
    shop.put({"30": product(30)})
    scored.clear()
    report = tag(shop)
    assert (report.learnt, counts(report), sorted(scored)) == (False, (3, 28, 0, 0), ["18", "21", "30", "5"])
    assert shop.tags() == RIGHT | {"18": ["cat"], "21": ["hot dog"], "30": ["beagle"]}
    scored.clear()
    assert (counts(tag(shop)), scored) == ((0, 31, 0, 0), [])
    assert (tag(shop, again=True).learnt, len(scored)) == (True, 31)
    shop.put({str(number): product(number) for number in range(31, 34)})
    assert tag(shop).learnt


@given(st.integers(-1, 20), *[st.sets(st.integers(0, 20))] * 2)
def test_a_checkpoint_whose_lists_are_too_long_goes_back(position, changed, failed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoints, "MAX_LISTED", 3)
        own = checkpoints.Checkpoint.bounded(position, changed, failed)
    covered = {number for number in range(25) if own.covers(number)}
    assert covered == set(range(own.position + 1)) - changed - failed
    assert max(len(own.changed), len(own.failed)) <= 3
    assert own.position == position or (own.position < position and own.position + 1 in changed | failed)


def test_four_shares_give_the_tags_of_one_and_a_killed_one_is_run_again(shop, scored, monkeypatch):
    shop.create(settings={"number_of_shards": 2})
    shop.put({str(number): product(number) for number in range(60)})
    update = ForeignIndex.update

    def share(number):
        return tag(shop, top=None, shard=(number, 4))

    with monkeypatch.context() as killed:
        killed.setattr(
            ForeignIndex, "update", lambda self, bodies: update(self, dict([*bodies.items()][:1])) and 1 / 0
        )
        with pytest.raises(ZeroDivisionError):
            share(2)
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(share, range(4)))
    sizes = [own.updated + own.unchanged for own in reports]
    assert (sum(sizes), min(sizes) > 0, any(own.learnt for own in reports)) == (60, True, False)
    assert [own.unchanged > 0 for own in reports] == [False, False, True, False]
    assert share(1).unchanged == sizes[1]

    tag(shop, replace(FIELDS, tags="alone"), top=None)
    for source in shop.sources().values():
        assert source["dcmrm"] | {"run": ""} == source["alone"] | {"run": ""}


def test_one_worker_goes_on_where_several_have_ended(shop, scored):
    shop.stock()
    for number in (0, 1, 0):
        tag(shop, shard=(number, 2))
    scored.clear()
    assert (counts(tag(shop, shard=(2, 3)))[0], counts(tag(shop)), scored) == (0, (0, 30, 0, 0), [])


def test_a_large_index_is_learnt_from_slices_of_it(shop, monkeypatch):
    monkeypatch.setattr(learning, "BACKGROUND_SIZE", 10)
    monkeypatch.setattr(learning, "MAX_EXAMPLES", 20)
    read, words_of = set(), ItemReader.words_of
    monkeypatch.setattr(ItemReader, "words_of", lambda self, hit: read.add(hit["_id"]) or words_of(self, hit))
    shop.stock(200)
    report = tag(shop, shard=(0, 50))
    assert (report.examples, len(read) < 50) == (15, True)


def test_an_alias_shows_only_its_filters_documents_and_no_statistics_are_needed(shop, engine_url):
    shop.create("-all", aliases={shop.name: {"filter": {"range": {"price": {"lt": 20}}}}})
    shop.put({str(number): product(number) for number in range(30)}, "-all")
    with proxy(engine_url, lambda _: Exchange.serverless) as server:
        for expected in ((20, 0, 0, 0), (0, 20, 0, 0)):
            assert counts(annotate(server.url, shop.name, FIELDS, top=1)) == expected
    assert counts(tag(shop)) == (0, 20, 0, 0)


def test_a_follower_tags_new_documents_and_takes_up_corrections(shop):
    shop.create()
    steps = iter(
        [
            lambda: shop.put({str(number): product(number) for number in range(30)}),
            lambda: shop.put({"30": product(30), "bad": {"media": {"vector": [1, 2]}}}),
            lambda: None,
            lambda: dcmrm.correct(shop.engine, shop.name, ["3"], "beagle"),
            lambda: undo_annotation(shop.engine, shop.name),
        ]
    )
    reports = []
    with pytest.raises(DcmrmError, match="has undone the tags"):
        tag(shop, follow=lambda report: (reports.append(report), next(steps)(), True))
    assert [(own.updated, own.failed, own.learnt) for own in reports[:4]] == [
        (0, 0, False),
        (30, 0, True),
        (1, 1, False),
        (0, 0, False),
    ]
    assert reports[4].learnt
    assert set(map(repr, shop.tags().values())) == {"None"}


def test_corrections_hold_at_once_teach_and_outlast_the_document(shop):
    words = [Word("beagle", ("dog",)), Word("dog"), Word("cat"), Word("hot dog")]
    fields = replace(FIELDS, rejections=["wrong"])
    shop.stock().change("24", wrong=["Beagles"])

    def renewed():
        annotate(shop.engine, shop.name, fields, words=words)
        return shop.sources()

    before = renewed()
    assert "beagle" not in before["24"]["dcmrm"]["tags"]
    assert dcmrm.correct(shop.engine, shop.name, ["18", "0"], "Dogs") == 2
    dcmrm.correct(shop.engine, shop.name, ["19"], "Tom", "confirm")
    now = {key: source["dcmrm"] for key, source in shop.sources().items()}
    assert (now["18"]["tag_words"], now["18"]["rejected"]) == ([], ["beagle", "dog"])
    assert (now["19"]["tags"], now["21"]) == (["Tom", "cat"], before["21"]["dcmrm"])

    undo_annotation(shop.engine, shop.name)
    shop.put({"18": product(18)})
    after = renewed()
    assert (after["18"]["dcmrm"]["tags"], "Tom" in after["19"]["dcmrm"]["tags"]) == ([], True)

    def beagle(sources):
        return sum(
            source["dcmrm"]["weights"][0].get("beagle", 0)
            for key in ("21", "27")
            if (source := sources[key])["dcmrm"]["weights"]
        )

    assert beagle(after) < beagle(before)
    dcmrm.correct(shop.engine, shop.name, ["18"], "dog", "forget")
    assert not shop.sources()["18"]["dcmrm"]["rejected"]
    with pytest.raises(dcmrm.NotFound, match="no document with the id 'x'"):
        dcmrm.correct(shop.engine, shop.name, ["1", "x"], "cat")


def test_tags_at_ingest_are_those_of_a_run(shop):
    with pytest.raises(DcmrmError, match="Annotate it first"):
        dcmrm.DocumentTagger(shop.stock().engine, shop.name)
    tag(shop, top=None)
    tagger, before = dcmrm.DocumentTagger(shop.engine, shop.name), shop.sources()
    dcmrm.correct(shop.engine, shop.name, ["19"], "cat")
    documents = [product(19), product(19), product(20) | {"labels": ["Sale"]}, {}, {"media": {"vector": [1]}}]
    plain, corrected, labelled, empty, short = tagger.annotate(documents, [None, "19", "new", None, None])
    assert plain.field == before["19"]["dcmrm"] | {"run": "ingest"}
    assert (corrected.field["tags"], labelled.field["tags"]) == ([], ["Sale", "hot dog"])
    assert (empty, short.field) == ((None, "it has no media.vector"), None)
    tag(shop, top=2)
    assert len(tagger.annotate([product(22)])[0].field["tags"]) == 2


def test_the_field_of_an_earlier_release_is_completed(shop):
    shop.create()
    old = {
        "tags": {"type": "keyword", "meta": {"dcmrm": "1"}},
        "encoded": {"type": "object", "enabled": False},
    }
    for kind in ("sparse_vector", "rank_features"):
        members = old | {"run": {"type": "keyword"}, "weights": {"type": kind}}
        with suppress(DcmrmError):
            body = {"properties": {"dcmrm": {"dynamic": False, "properties": members}}}
            shop.engine.request("PUT", f"/{shop.name}/_mapping", body)
    tags = {"tags": ["cat"], "run": "old", "encoded": {"image": "a.jpg", "vector": "AAAA"}}
    shop.put({str(number): product(number) | {"dcmrm": tags} for number in range(30)})
    assert (tag(shop).updated, shop.tags()) == (30, RIGHT)
    assert {source["dcmrm"]["encoded"] for source in shop.sources().values()} == {None}
    assert len(shop.hits({"match": {"dcmrm.text": "Beagles"}})) == 10


@given(st.lists(st.sampled_from(["object", "dotted", "array"]), min_size=1, max_size=4))
def test_a_path_is_found_however_it_is_nested(shapes):
    key, value = "leaf", "found"
    for shape in shapes:
        inner = {key: value, f"{key}s": "other"}
        key, value = (
            (f"a.{key}", value) if shape == "dotted" else ("a", [inner, None] if shape == "array" else inner)
        )
    assert values_at({key: value}, "a." * len(shapes) + "leaf") == ["found"]
