"""What learning, correcting and reviewing ask of the index."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from dcmrm.engine.client import Json
from dcmrm.engine.counts import count_words
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.engine.models import Verdicts
from dcmrm.model.evidence import Statistics
from dcmrm.words import Word
from pictag.photo import StoredPhoto
from pictag.store.passages import corpus_counts
from pictag.store.photo_source import from_source
from pictag.store.photos import PRESENT, TEACHING
from pictag.store.store import Store
from pictag.store.stored_lexicon import word_of

_LIST_SIZE = 10_000
# Under the engines' limit of 1,024 clauses, at four fields a phrase.
_PHRASES = 200
# Learning counts the words of about so many photos, and of as many that people have written of.
MAX_COUNTED = 100_000
_BARE: Json = {"stored_fields": "_none_", "docvalue_fields": ["id"]}


class Teaching:
    """Its photos are those that the model learns from and tags, in the order of their ids."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._documents, self._usable = store.photos.documents, store.photos.usable

    def catch_up(self) -> None:
        """Take in what a command that was killed, or is still running, has written."""
        self._documents.refresh()

    def sums(self) -> Json:
        """The number of photos and a sum of their evidence, for all and for those with keywords or captions."""
        total = {"evidence": {"sum": {"field": "evidence"}}}
        aggs = total | {"taught": {"filter": {"term": {"teaches": True}}, "aggs": total}}
        answer = self._documents.search(
            {"size": 0, "track_total_hits": True, "query": self._usable, "aggs": aggs}
        )
        sums = answer["aggregations"]
        return {
            "photos": answer["hits"]["total"]["value"],
            "evidence": int(sums["evidence"]["value"]),
            "taught": [sums["taught"]["doc_count"], int(sums["taught"]["evidence"]["value"])],
        }

    @cached_property
    def studied(self) -> Json:
        """The query for the photos that a model is learnt from. Up to `MAX_COUNTED`, that is all of them."""
        return self._any([self._sample, self._taught_sample])

    @cached_property
    def _sample(self) -> Json:
        return self._some(self._usable)

    @cached_property
    def _taught_sample(self) -> Json:
        return self._any([self._some(self._any([TEACHING])), {"term": {"corrected": True}}])

    def _some(self, query: Json) -> Json:
        """Ids are hashes, so a range of them is a fair sample. It halves as the collection doubles."""
        halvings = (max(self._documents.count(query) - 1, 0) // MAX_COUNTED).bit_length()
        within = {"range": {"id": {"lt": f"{16**8 >> halvings:08x}"}}}
        return {"bool": {"filter": [query, within]}} if halvings else query

    def statistics(self, rows: Mapping[str, int]) -> Statistics:
        """G, f(x) and f(x, y) of Eq. 10 for these words, as the engine counts them among `studied`."""
        documents, said = self._documents, [self._taught_sample, {"exists": {"field": "said"}}]
        return Statistics(
            said=count_words(documents, "said", rows, {"bool": {"filter": said}}),
            seen=count_words(documents, "seen", rows, self._sample),
            corpus=corpus_counts(self._store, rows),
            text=count_words(documents, "mentioned", rows, self._sample, pairs=False),
        )

    def verdicts(self) -> Verdicts:
        """Those of every photo that has any."""
        body = _BARE | {
            "query": self._any([{"exists": {"field": "verdicts"}}]),
            "docvalue_fields": ["verdicts"],
        }
        return {
            hit["sort"][0]: sorted(hit["fields"]["verdicts"])
            for hit in self._documents.hits(body, _LIST_SIZE)
        }

    def first(self, count: int) -> list[StoredPhoto]:
        """A sample, since ids are hashes."""
        body = {"query": self._usable, "size": count, "sort": ["id"], "track_total_hits": False}
        return [from_source(hit["_source"]) for hit in self._documents.search(body)["hits"]["hits"]]

    def pages(self, *, keyworded: bool = False) -> Iterator[list[StoredPhoto]]:
        """All photos, or those with a keyword."""
        query = (
            self._any([{"exists": {"field": own}} for own in ("keywords", "has_regions")])
            if keyworded
            else self._usable
        )
        return batches((found.photo for found in self._store.photos.scan(query)), PAGE_SIZE)

    def spelling(self, words: Collection[str], *, in_text: bool = False) -> list[StoredPhoto]:
        """The photos that have one of these as a keyword or a rejection, in any form, or else in their text."""
        fields = [
            f"text.{own}" for own in (("title", "caption", "names", "context") if in_text else ("keywords",))
        ]
        analyzer, photos = self._store.analyzer, dict[str, StoredPhoto]()
        for page in batches(sorted(words), _PHRASES):
            clauses: list[Json] = [
                {"multi_match": {"query": own, "type": "phrase", "fields": fields}}
                for own in analyzer.prepare(page)
            ]
            if not in_text:
                clauses += [{"terms": {"keywords": page}}, {"terms": {"rejection_keys": analyzer.keys(page)}}]
            photos |= {found.photo.id: found.photo for found in self._store.photos.scan(self._any(clauses))}
        return [photos[id] for id in sorted(photos)]

    def holders(self, words: Sequence[str], *, missing: Sequence[str] = ()) -> list[str]:
        """The ids of the photos that a search finds by one of `words`, and of missing ones tagged with `missing`."""
        hidden = {"bool": {"filter": {"terms": {"tag_words": missing}}, "must_not": PRESENT}}
        ids: list[str] = []
        for page in list(batches(words, _PHRASES)) or [[]]:
            clauses = [hidden, *(self._store.dialect.weight_query("weights", word) for word in page)]
            ids += (
                hit["sort"][0]
                for hit in self._documents.hits(_BARE | {"query": self._any(clauses)}, _LIST_SIZE)
            )
        return ids

    def border(self, word: str, count: int) -> list[str]:
        """The ids of the weakest photos that have a tag, and of the strongest that nearly do."""
        weight, tagged = self._store.dialect.weight_query("weights", word), {"term": {"tag_words": word}}
        return [
            hit["fields"]["id"][0]
            for side, order in (("filter", "asc"), ("must_not", "desc"))
            for query in [{"bool": {"must": weight, side: tagged}}]
            for hit in self._documents.search(
                _BARE | {"query": query, "sort": [{"_score": order}], "size": count}
            )["hits"]["hits"]
        ]

    def words_like(self, typed: str) -> list[Word]:
        """The lexicon's words that have a form which the analyzer takes for this one."""
        query = {"terms": {"keys": self._store.analyzer.keys([typed])}}
        return [word_of(document.source) for document in self._store.lexicon.documents.scan(query)]

    def _any(self, clauses: list[Json]) -> Json:
        return {"bool": {"filter": self._usable, "should": clauses, "minimum_should_match": 1}}
