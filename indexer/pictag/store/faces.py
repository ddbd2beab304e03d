"""What knowing people by their faces asks of the index."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from dcmrm.engine.client import Json
from dcmrm.engine.documents import PAGE_SIZE, batches
from pictag.face import FACES
from pictag.photo import StoredPhoto
from pictag.store.face_source import NEW, Sheet, face_key, sheet_of
from pictag.store.photos import LISTED
from pictag.store.store import Store

_RECORD = "people"
_PAGE_SIZE = 2_000
_WITH_FACES: Json = {"exists": {"field": "face_mark"}}


class Faces:
    def __init__(self, store: Store) -> None:
        self._store, self._photos, self._state = store, store.photos, store.state

    def unsettled(self) -> Json | None:
        """A summary of all that names and groups depend on, unless it is the one that was settled last."""
        aggs = {"sum": {"sum": {"field": "face_mark"}}, "new": {"filter": {"term": {"face_keys": NEW}}}}
        sums = self._photos.documents.search({"size": 0, "aggs": aggs})["aggregations"]
        summary = {
            "sum": int(sums["sum"]["value"]),
            "options": self._store.settings.extractor_options.get(FACES),
        }
        return summary if sums["new"]["doc_count"] or self._record().get("summary") != summary else None

    def settle(self, summary: Json) -> None:
        self._state.put([self._record() | {"summary": summary}])

    def next_number(self) -> int:
        """No group has had this number, so one that somebody has just read never means another person."""
        return int(self._record().get("next", 1))

    def use_numbers(self, last: int) -> None:
        """Call it with the lease held."""
        if last >= self.next_number():
            self._state.put([self._record() | {"next": last + 1}])

    def _record(self) -> Json:
        found = self._state.get([_RECORD])
        return found[_RECORD].source if found else {"id": _RECORD}

    def sheets(self, kind: str | None = None, who: object = None) -> Iterator[Sheet]:
        """Those of all photos with faces, or of those with a key. Missing photos are among them."""
        query = {"term": {"face_keys": face_key(kind, who)}} if kind else _WITH_FACES
        body = {"query": query, "stored_fields": "_none_", "docvalue_fields": ["face_sheet"]}
        return (
            sheet_of(hit["fields"]["face_sheet"][0]) for hit in self._photos.documents.hits(body, _PAGE_SIZE)
        )

    def counts(self) -> dict[str, dict[str, int]]:
        """How many listed photos have each key, by the key's kind and the rest of it."""
        counts: dict[str, dict[str, int]] = defaultdict(dict)
        for key, count in self._photos.value_counts("face_keys", LISTED).items():
            kind, _, who = key.partition(" ")
            counts[kind][who] = count
        counts["people"] = self._photos.value_counts("people", LISTED)
        return counts

    def photos(self, kinds: Sequence[str], who: object, limit: int | None = None) -> Iterator[StoredPhoto]:
        """The listed photos that have one of these keys."""
        query = {
            "bool": {"filter": [LISTED, {"terms": {"face_keys": [face_key(own, who) for own in kinds]}}]}
        }
        return (
            own.photo for own in islice(self._photos.scan(query, min(limit or PAGE_SIZE, PAGE_SIZE)), limit)
        )

    def naming(self, name: str) -> list[str]:
        """The ids of the photos of which somebody has said that they show a person, or do not."""
        query = {
            "bool": {"should": [{"term": {field: name}} for field in ("keyword_words", "rejected_words")]}
        }
        return [
            hit["sort"][0] for hit in self._photos.documents.hits({"query": query, "stored_fields": "_none_"})
        ]

    def count(self) -> int:
        """Of the photos with faces."""
        return self._photos.count(_WITH_FACES)

    def renew_copies(self) -> None:
        """Write the home's copy of every photo again, as the index has it now."""
        if mirror := self._store.mirror:
            for page in batches(mirror.hashes("photos"), PAGE_SIZE):
                self._photos.copy(list(self._photos.get(page).values()))
