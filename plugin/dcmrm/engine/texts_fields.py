"""Reading a text field of somebody's own index as a corpus."""

from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.errors import EngineError
from dcmrm.errors import DcmrmError

# Tagging a page of long documents can take minutes.
_KEEP_ALIVE = "30m"
_PAGE_SIZE = 100


def read_field(engine: Engine, index: str, field: str) -> Iterator[tuple[str, Json]]:
    """Each document's id and its source cut down to the field.

    A scroll needs no field to sort by, and is the same in both engines.
    """
    body = {"size": _PAGE_SIZE, "sort": ["_doc"], "_source": [field]}
    try:
        answer = engine.request("POST", f"/{quote(index, safe='*,')}/_search", body, {"scroll": _KEEP_ALIVE})
    except EngineError as error:
        if error.kind == "index_not_found_exception":
            raise DcmrmError(
                f"There is no index {index} at {engine.address} to read. Check its name."
            ) from error
        raise
    try:
        while hits := answer["hits"]["hits"]:
            if answer["_shards"]["failed"]:
                raise DcmrmError(f"Some shards of {index} do not answer. Check the cluster's health.")
            yield from ((hit["_id"], hit.get("_source", {})) for hit in hits)
            # Sent once: a second try would skip a page.
            answer = engine.send(
                "POST", "/_search/scroll", {"scroll": _KEEP_ALIVE, "scroll_id": answer["_scroll_id"]}
            )
    finally:
        with suppress(EngineError, KeyError):
            engine.send("DELETE", "/_search/scroll", {"scroll_id": answer["_scroll_id"]})
