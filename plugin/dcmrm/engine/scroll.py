"""Reading an index as it was at one moment."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.documents import PAGE_SIZE, Document, Documents, document_of
from dcmrm.errors import EngineError, EngineUnavailable, UsageError

# Encoding a page of large photos can take minutes.
_KEEP_ALIVE = "15m"
_DERIVED = "index.knn.derived_source.enabled"

MAX_SLICES = 1_024
"""The engines' limit."""

# Its value says whether it came to the end.
_Pages = Generator[list[Json], None, bool]


@dataclass(frozen=True)
class Share:
    """One worker's part of a job: its number, from 0, and the number of workers."""

    number: int = 0
    workers: int = 1

    def __post_init__(self) -> None:
        if not 0 <= self.number < self.workers <= MAX_SLICES:
            raise UsageError(
                f"There is no worker {self.number} of {self.workers}. "
                f"Give K/N with K from 0 to N-1, and N up to {MAX_SLICES:,}."
            )

    @property
    def slice(self) -> Json:
        """For a scroll's request. A point in time would else be sliced by position, which a merge changes."""
        own = {"field": "_id", "id": self.number, "max": self.workers}
        return {"slice": own} if self.workers > 1 else {}


WHOLE = Share()


def scroll(documents: Documents, rest: Callable[[], Json]) -> Iterator[list[Json]]:
    """The hits of a search that has a `size` and a `sort`, in pages.

    A scroll's request cannot be sent again, since the engine may have moved on. So after a failure the reading
    starts anew, and `rest` has to give the search for what the caller has not yet dealt with.
    """
    pages = _by_point_in_time if _has_derived_source(documents) else _by_scroll
    while not (yield from pages(documents, rest())):
        pass


def read_fields(engine: Engine, index: str, fields: list[str], size: int) -> Iterator[list[Json]]:
    """Some fields of every document of any index or pattern, in pages. After a lost scroll they start again."""
    documents = Documents(engine, quote(index, safe="*,"), is_alias=False)
    return scroll(documents, lambda: {"size": size, "sort": ["_doc"], "_source": fields})


def scan_share(documents: Documents, query: Json, share: Share) -> Iterator[Document]:
    """One worker's matching documents. After a lost scroll they start again."""
    body = {"query": query, "size": PAGE_SIZE, "sort": ["_doc"], "seq_no_primary_term": True} | share.slice
    return (document_of(hit) for page in scroll(documents, lambda: body) for hit in page)


def _has_derived_source(documents: Documents) -> bool:
    """On OpenSearch 3.5 a scroll closes such an index's vector files, and every later read of a shard fails."""
    try:
        path = f"/{documents.name}/_settings/{_DERIVED}"
        indices = documents.engine.request("GET", path, None, {"flat_settings": "true"})
    except EngineError as error:
        if error.status not in (403, 404):
            raise
        return False
    return any(index["settings"].get(_DERIVED) == "true" for index in indices.values())


def _by_scroll(documents: Documents, body: Json) -> _Pages:
    answer: Json | None = documents.search(body, {"scroll": _KEEP_ALIVE})
    cursor = answer and answer.get("_scroll_id")
    try:
        while answer and answer["hits"]["hits"]:
            yield answer["hits"]["hits"]
            cursor = answer["_scroll_id"]
            answer = _next_page(documents, "/_search/scroll", {"scroll": _KEEP_ALIVE, "scroll_id": cursor})
        return answer is not None
    finally:
        with suppress(EngineError):
            documents.engine.send("DELETE", "/_search/scroll", {"scroll_id": cursor})


def _by_point_in_time(documents: Documents, body: Json) -> _Pages:
    """OpenSearch's. Sort values repeat between shards, so a page ends before those of its last hit."""
    engine, params = documents.engine, {"keep_alive": _KEEP_ALIVE, "allow_partial_pit_creation": "false"}
    params |= documents.preference
    body = body | {"track_total_hits": False}
    points: list[str] = []

    def first_page() -> Json:
        """Each attempt takes a new point, since the last one may be what was lost."""
        points.append(engine.send("POST", f"/{documents.name}/_search/point_in_time", None, params)["pit_id"])
        body["pit"] = {"id": points[-1], "keep_alive": _KEEP_ALIVE}
        return documents.whole(
            engine.send("POST", "/_search", body, {"allow_partial_search_results": "false"})
        )

    try:
        # As with a scroll, a failure of the first page is an error, or a lasting one would be retried for ever.
        answer: Json | None = documents.read(first_page)
        while answer and len(hits := answer["hits"]["hits"]) == body["size"]:
            if whole := [hit for hit in hits if hit["sort"] != hits[-1]["sort"]]:
                body["search_after"] = whole[-1]["sort"]
                yield whole
            else:
                body["size"] *= 2
            answer = _next_page(documents, "/_search", body)
        if answer and hits:
            yield hits
        return answer is not None
    finally:
        for point in points:
            with suppress(EngineError):
                engine.send("DELETE", "/_search/point_in_time", {"pit_id": [point]})


def _next_page(documents: Documents, path: str, body: Json) -> Json | None:
    try:
        return documents.whole(documents.engine.send("POST", path, body))
    except EngineError as error:
        # 404: the scroll has lapsed, or went with its node.
        if isinstance(error, EngineUnavailable) or error.status in (404, 500):
            return None
        raise
