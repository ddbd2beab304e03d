import random
from math import inf, log

import pytest

from dcmrm import DcmrmError, ngd, related_words


def test_counts_are_exact_across_shards(shop):
    chance = random.Random(1)
    labels = [{f"w{int(chance.paretovariate(0.7))}" for _ in range(4)} for _ in range(300)]
    shop.create(settings={"number_of_shards": 3})
    shop.put({str(at): {"labels": sorted(own), "price": at} for at, own in enumerate(labels)} | {"none": {}})

    def f(*words):
        return sum(own.issuperset(words) for own in labels)

    relations = related_words(shop.engine, shop.name, "labels", "w3", limit=1000)
    assert {own.word for own in relations} == {word for own in labels if "w3" in own for word in own} - {"w3"}
    for own in relations:
        assert (own.f_x, own.f_y, own.f_xy, own.total) == (f("w3"), f(own.word), f("w3", own.word), 300)
        fewer, more = sorted((own.f_x, own.f_y))
        assert own.ngd == pytest.approx((log(more) - log(own.f_xy)) / (log(300) - log(fewer)))
    assert [own.ngd for own in relations] == sorted(own.ngd for own in relations)
    assert ngd(shop.engine, shop.name, "labels", relations[0].word, "w3") == relations[0].ngd
    assert ngd(shop.engine, shop.name, "labels", "w3", "absent") == inf
    assert related_words(shop.engine, shop.name, "labels", "absent") == []
    narrowed = related_words(
        shop.engine, shop.name, "labels", "w3", min_count=5, query={"range": {"price": {"lt": 99}}}
    )
    assert {(own.total, own.f_xy >= 5) for own in narrowed} == {(99, True)}


def test_a_field_that_cannot_be_counted_is_named(shop):
    parts = {"type": "nested", "properties": {"name": {"type": "keyword"}}}
    shop.create(mappings={"properties": {"parts": parts}})
    shop.put({"1": {"title": "red", "price": 1}})
    for field, cause in [
        ("title", "Try title.keyword"),
        ("price", "not a keyword"),
        ("x", "not exist"),
        ("parts.name", "nested"),
    ]:
        with pytest.raises(DcmrmError, match=cause):
            related_words(shop.engine, shop.name, field, "red")
