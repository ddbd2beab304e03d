import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm import DcmrmError, Fields, QueryBuilder, Word, annotate
from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.foreign import appearance
from dcmrm.foreign.foreign_index import ForeignIndex
from dcmrm.foreign.state import State
from dcmrm.foreign.tag_field import Spellings, TagField, tag_values
from dcmrm.words import Annotation
from tests.support.manual import check_searches

TAGS = {
    "sure": ({"dog": 0.9}, {}),
    "beagle": ({"beagle": 0.5, "beach": 0.75}, {"dog": 0.5}),
    "food": ({"hot dog": 0.8, "café": 0.5, "St. Mary*": 0.5, "東京": 0.5, "goose": 0.5}, {}),
    "trip": ({"Eiffel Tower": 0.7, "bicycle": 0.6, "t-shirt": 0.6, "glasses": 0.6, "strawberry": 0.6}, {}),
}
WORDS = [Word("goose", forms=("geese",)), Word("bicycle", forms=("bike",)), Word("glass"), Word("glasses")]


def test_clauses_find_and_rank(shop):
    shop.create()
    with pytest.raises(DcmrmError, match="has no tags"):
        QueryBuilder(shop.engine, shop.name)
    tags = TagField(ForeignIndex(shop.engine, shop.name), "dcmrm")
    state, spellings = State.own(tags), Spellings({word.word: word for word in WORDS})
    state.make()
    state.save_lexicon(WORDS[1:])
    tags.make(state.name)
    annotations = {key: Annotation(*(tuple(own.items()) for own in scores)) for key, scores in TAGS.items()}
    shop.put({key: {"dcmrm": tag_values(own, spellings) | {"run": "1"}} for key, own in annotations.items()})
    shop.put({"untagged": {"price": 1}})
    builder = QueryBuilder(shop.engine, shop.name, words=WORDS[:1])

    def found(text, **options):
        return [hit["_id"] for hit in shop.hits({"bool": {"must": builder.clause(text, **options)}})]

    assert found("Dogs") == ["sure", "beagle"]
    assert found("dog beach") == ["beagle", "sure"]
    assert found("a dog on the beach", operator="and") == ["beagle"]
    assert (found("dog unicorn"), found("dog unicorn", operator="and")) == (["sure", "beagle"], [])
    for text in ("hot dogs", "cafe", "st mary", "東京", "geese"):
        assert found(text) == ["food"]
    for text in (
        "bikes",
        "eiffel tower",
        "t-shirt",
        "bike -unicorn",
        "bike - glass",
        "“Eiffel Tower” unicorn bike",
    ):
        assert found(text) == ["trip"]
    assert found("dog -beaches") == found('dog -"beagle beach"') == found('"dog" -beagle') == ["sure"]
    assert found('dog bike "beach"') == found('"dog beach"') == ["beagle"]
    assert sorted(found('-dog -"hot dog"')) == ["trip"]
    assert found('dog "unicorn"') == found("unicorn -dog") == found("dog -dog") == found("glass") == []

    def matched(text):
        return [
            hit["_id"] for hit in shop.hits({"match": {"dcmrm.text": {"query": text, "operator": "and"}}})
        ]

    for text in ("Bike", "bicycles", "eiffel tower", "T-Shirts", "strawberries", "glasses"):
        assert matched(text) == ["trip"]
    assert (matched("cafe"), matched("cafés"), matched("geese"), matched("glass")) == (["food"],) * 3 + ([],)
    assert found("") == found("*") == found('"} OR _exists_:x') == []
    assert shop.hits(builder.clause("beagle beach", boost=2))[0]["_score"] == pytest.approx(2.5)
    with pytest.raises(DcmrmError, match="limit"):
        builder.clause("dog " * 1000)


@given(st.text(st.sampled_from("abcehiosuxyzé -"), min_size=1, max_size=8).filter(str.strip))
def test_a_spelling_is_one_that_the_analyzer_takes_for_the_word(word):
    spellings = Spellings({}).of(word)
    assert spellings[0] == word
    assert len(set(OfflineAnalyzer().keys(spellings))) == 1


def test_the_manuals_requests_and_examples(shop, monkeypatch):
    check_searches(shop, shop.engine)
    builder = QueryBuilder(shop.engine, shop.name)
    monkeypatch.setattr(appearance, "WINDOW", 20)
    wide = builder.like("1", within={"range": {"price": {"gte": 6}}}, limit=8)
    assert sorted(int(hit["_id"]) for hit in shop.hits(wide)) == list(range(7, 30, 3))
    for mistake, cause in [
        (lambda: builder.like("absent"), "no tagged document"),
        (lambda: builder.like([1, 2]), "8 finite numbers"),
        (lambda: builder.like("1", limit=0), "limit"),
        (lambda: builder.sentence("a wet dog"), "text encoder"),
    ]:
        with pytest.raises(DcmrmError, match=cause):
            mistake()
    annotate(shop.engine, shop.name, Fields(vector="media.vector", keywords=["labels"]), knn=False)
    with pytest.raises(DcmrmError, match="not searchable"):
        QueryBuilder(shop.engine, shop.name).like("1")
