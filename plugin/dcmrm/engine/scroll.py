"""Reading an index as it was at one moment. A scroll needs no field to sort by, and is the same in both engines."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.documents import Documents
from dcmrm.engine.errors import EngineError, PassingError

# Encoding a page of large photos can take minutes.
_KEEP_ALIVE = "15m"


def scroll(documents: Documents, rest: Callable[[], Json]) -> Iterator[list[Json]]:
    """The hits of a search, in pages.

    A scroll's request cannot be sent again, since the engine may have moved on. So after a failure the scroll
    starts anew, and `rest` has to give the search for what the caller has not yet dealt with.
    """
    engine = documents.engine
    while True:
        answer: Json | None = documents.search(rest(), {"scroll": _KEEP_ALIVE})
        cursor = answer and answer.get("_scroll_id")
        try:
            while answer:
                if not answer["hits"]["hits"]:
                    return
                yield answer["hits"]["hits"]
                cursor = answer["_scroll_id"]
                answer = _next_page(engine, cursor)
        finally:
            with suppress(EngineError):
                engine.send("DELETE", "/_search/scroll", {"scroll_id": cursor})


def _next_page(engine: Engine, cursor: str) -> Json | None:
    try:
        answer: Json = engine.send("POST", "/_search/scroll", {"scroll": _KEEP_ALIVE, "scroll_id": cursor})
    except EngineError as error:
        # 404: the scroll has lapsed, or went with its node.
        if isinstance(error, PassingError) or error.status in (404, 500):
            return None
        raise
    return None if answer["timed_out"] or answer["_shards"]["failed"] else answer
