import pytest

from dcmrm import DcmrmError, QueryBuilder, Word
from dcmrm.foreign.foreign_index import ForeignIndex
from dcmrm.foreign.tag_field import TagField, tag_values

TAGS = {
    "sure": ({"dog": 0.9}, {}),
    "beagle": ({"beagle": 0.5, "beach": 0.75}, {"dog": 0.5}),
    "food": ({"hot dog": 0.8, "café": 0.5, "St. Mary*": 0.5, "東京": 0.5, "goose": 0.5}, {}),
}


def test_clauses_find_and_rank(shop):
    shop.create()
    with pytest.raises(DcmrmError, match="has no tags"):
        QueryBuilder(shop.engine, shop.name)
    TagField(ForeignIndex(shop.engine, shop.name), "dcmrm").make()
    shop.put({key: {"dcmrm": tag_values(*scores)} for key, scores in TAGS.items()})
    builder = QueryBuilder(shop.engine, shop.name, words=[Word("goose", forms=("geese",))])

    def found(text, **options):
        return [hit["_id"] for hit in shop.hits({"bool": {"must": builder.clause(text, **options)}})]

    assert found("Dogs") == ["sure", "beagle"]
    assert found("dog beach") == ["beagle", "sure"]
    assert found("a dog on the beach", operator="and") == ["beagle"]
    assert (found("dog unicorn"), found("dog unicorn", operator="and")) == (["sure", "beagle"], [])
    for text in ("hot dogs", "cafe", "st mary", "東京", "geese"):
        assert found(text) == ["food"]
    assert found("") == found("*") == found('"} OR _exists_:x') == []
    assert shop.hits(builder.clause("beagle beach", boost=2))[0]["_score"] == pytest.approx(2.5)
    with pytest.raises(DcmrmError, match="limit"):
        builder.clause("dog " * 1000)
