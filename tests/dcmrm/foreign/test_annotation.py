from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, takewhile
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dcmrm
from dcmrm import DcmrmError, Fields, Word, annotate, undo_annotation
from dcmrm.foreign import annotation, items
from dcmrm.foreign.foreign_index import ForeignIndex, values_at
from tests.support.proxy import PASSING_FAULTS, proxy
from tests.support.shop import KINDS, product, vector

FIELDS = Fields(vector="media.vector", keywords=["labels"])
RIGHT = {str(number): [KINDS[number % 3]] for number in range(30)}


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(annotation, "PAGE_SIZE", 7)
    monkeypatch.setattr(annotation, "_LIGHT_PAGE_SIZE", 11)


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
    assert undo_annotation(engine_url, shop.name).updated == 0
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
    calls, update = count(), ForeignIndex.update

    def fail_at_the_third(self, bodies):
        if next(calls) == 2:
            raise DcmrmError("stop")
        return update(self, bodies)

    monkeypatch.setattr(ForeignIndex, "update", fail_at_the_third)
    with pytest.raises(DcmrmError, match="stop"):
        tag(shop.stock())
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
    report = tag(shop)
    assert {failure["id"] for failure in report.failures} == set(bad)
    assert shop.tags() == RIGHT | dict.fromkeys([*bad, "none"])


def test_text_teaches_and_a_query_narrows(shop, monkeypatch):
    monkeypatch.setattr(items, "MAX_EXAMPLES", 12)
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


@given(st.lists(st.sampled_from(["object", "dotted", "array"]), min_size=1, max_size=4))
def test_a_path_is_found_however_it_is_nested(shapes):
    key, value = "leaf", "found"
    for shape in shapes:
        inner = {key: value, f"{key}s": "other"}
        key, value = (
            (f"a.{key}", value) if shape == "dotted" else ("a", [inner, None] if shape == "array" else inner)
        )
    assert values_at({key: value}, "a." * len(shapes) + "leaf") == ["found"]
