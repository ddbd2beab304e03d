"""Reading and writing the documents of one index."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from dcmrm.engine.bulk import Action, Written, bulk
from dcmrm.engine.client import Engine, Json
from dcmrm.engine.damage import diagnosed
from dcmrm.engine.refusals import refusal
from dcmrm.errors import DamagedIndex, EngineError, EngineUnavailable

_T = TypeVar("_T")

PAGE_SIZE = 500
_PAGES_A_RANGE = 10
EVERYTHING: Json = {"match_all": {}}


@dataclass(frozen=True)
class Document:
    """A document as it was read."""

    id: str
    source: Json
    version: Mapping[str, int]
    """As an action's options, it makes the write fail if the document has changed since."""


class Documents:
    """An index whose documents each have a keyword field `id` equal to their `_id`."""

    def __init__(
        self,
        engine: Engine,
        name: str,
        *,
        is_alias: bool = True,
        shard: int | None = None,
        preference: str | None = None,
        on_damage: Callable[[], DamagedIndex] | None = None,
    ) -> None:
        """Searches ask only `shard`, if one is given. Those with one `preference` ask the same copies of the shards.

        `on_damage` gives an error in the caller's own terms.
        """
        self._on_damage = on_damage
        preference = preference if shard is None else f"_shards:{shard}"
        self.preference = {"preference": preference} if preference else {}
        self.engine = engine
        self.name = name
        # Without this, a write that comes after the index was dropped would make a new one with no mapping.
        self._write_params = {"require_alias": "true"} if is_alias else {}

    def get(self, ids: Iterable[str]) -> dict[str, Document]:
        """Those of the documents that exist, as last written: no refresh is needed."""

        def attempt(page: list[str]) -> dict[str, Document]:
            answers = self.engine.send("POST", f"/{self.name}/_mget", {"ids": page})["docs"]
            for answer in answers:
                if error := answer.get("error"):
                    status = 404 if error.get("type") == "index_not_found_exception" else 503
                    raise refusal(self.engine.address, f"a read from {self.name}", status, error)
            return {answer["_id"]: document_of(answer) for answer in answers if answer["found"]}

        found: dict[str, Document] = {}
        for page in batches(dict.fromkeys(ids), PAGE_SIZE):
            found |= self.read(lambda page=page: attempt(page))  # type: ignore[misc]
        return found

    def search(self, body: Json, params: Mapping[str, Any] | None = None) -> Json:
        """The answer of all shards, or an error: never a part."""
        params = {"allow_partial_search_results": "false", **self.preference, **(params or {})}
        return self.read(lambda: self.whole(self.engine.send("POST", f"/{self.name}/_search", body, params)))

    def count(self, query: Json = EVERYTHING) -> int:
        """How many documents match."""
        answer = self.search({"query": query, "size": 0, "track_total_hits": True})
        return int(answer["hits"]["total"]["value"])

    def hits(self, body: Json, page_size: int = PAGE_SIZE) -> Iterator[Json]:
        """Every hit of a search, in the order of the ids.

        For each page the engine sorts all that match. Ids are hashes, so cutting them into even ranges of a
        few pages keeps the whole scan linear.
        """
        query = body.get("query", EVERYTHING)
        body = {**body, "size": page_size, "sort": ["id"], "track_total_hits": False}
        page = self.search(body)["hits"]["hits"]
        yield from page
        if len(page) < page_size:
            return
        after, ranges = page[-1]["sort"][0], self.count(query) // (_PAGES_A_RANGE * page_size) + 1
        ends = [f"{number * 16**8 // ranges:08x}" for number in range(1, ranges)]
        for end in [*(end for end in ends if end > after), None]:
            while True:
                within = {"range": {"id": {"gt": after, "lte": end}}}
                page = self.search(body | {"query": {"bool": {"filter": [query, within]}}})["hits"]["hits"]
                yield from page
                if len(page) < page_size:
                    break
                after = page[-1]["sort"][0]
            after = end

    def scan(self, query: Json = EVERYTHING, page_size: int = PAGE_SIZE) -> Iterator[Document]:
        """Every matching document, in the order of the ids."""
        return map(document_of, self.hits({"query": query, "seq_no_primary_term": True}, page_size))

    def write(self, actions: Sequence[Action], *, refresh: bool = False) -> Written:
        """Apply the actions. Searches see them after a refresh."""
        params = self._write_params | ({"refresh": "true"} if refresh else {})
        with self._naming_damage():
            return bulk(self.engine, self.name, actions, params)

    def put(self, sources: Iterable[Json]) -> None:
        """Write documents under their `id`, over whatever is there."""
        for page in batches(sources, PAGE_SIZE):
            self.write([Action("index", source["id"], source) for source in page]).raise_failures()

    def delete(self, ids: Iterable[str]) -> None:
        """Delete those of the documents that exist."""
        for page in batches(ids, PAGE_SIZE):
            self.write([Action("delete", identifier) for identifier in page]).raise_failures()

    def refresh(self) -> None:
        """Make all writes so far visible to searches."""
        self.read(lambda: self.whole(self.engine.send("POST", f"/{self.name}/_refresh")))

    def read(self, attempt: Callable[[], _T]) -> _T:
        """A rebuild's switch deletes the index under the reads in flight. A second try meets the new one."""

        def checked() -> _T:
            try:
                return attempt()
            except EngineError as error:
                raise diagnosed(self.engine, self.name, error) from None

        with self._naming_damage():
            try:
                return self.engine.retry(checked)
            except EngineError as error:
                if error.status != 404:
                    raise
            return self.engine.retry(checked)

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except DamagedIndex as error:
            if self._on_damage:
                raise self._on_damage() from error
            raise

    def whole(self, answer: Json) -> Json:
        """The answer, if every shard took part in it."""
        if answer.get("timed_out") or answer.get("_shards", {}).get("failed"):
            raise EngineUnavailable(
                f"Some shards of {self.name} at {self.engine.address} do not answer. "
                "Check the cluster's health and run the command again.",
                kind="shard_failure",
            )
        return answer


def batches(items: Iterable[_T], size: int) -> Iterator[list[_T]]:
    """`itertools.batched`, which Python 3.11 lacks."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def document_of(hit: Json) -> Document:
    version = {"if_seq_no": hit["_seq_no"], "if_primary_term": hit["_primary_term"]}
    return Document(hit["_id"], hit["_source"], version)
