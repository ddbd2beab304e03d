"""The little of every present photo that comparing them needs."""

import base64
from collections.abc import Iterator
from typing import NamedTuple

from pictag.store.photos import PRESENT
from pictag.store.store import Store

_PAGE_SIZE = 2_000


class Outline(NamedTuple):
    id: str
    paths: int
    """How many it has, be they present or missing."""
    sketch: bytes
    """Empty for a video, and for a photo that `index` has not read since an upgrade."""
    duration: float | None
    is_listed: bool = True
    """False for a RAW file or a clip that is one shot with a still."""


def outlines(store: Store) -> Iterator[Outline]:
    body = {"query": PRESENT, "_source": ["path", "extractions.sketch.vector", "duration", "listed"]}
    for hit in store.photos.documents.hits(body, _PAGE_SIZE):
        source = hit["_source"]
        sketch = source.get("extractions", {}).get("sketch", {})
        yield Outline(
            hit["_id"],
            len(source["path"]),
            base64.b64decode(sketch.get("vector") or ""),
            source.get("duration"),
            source["listed"],
        )
