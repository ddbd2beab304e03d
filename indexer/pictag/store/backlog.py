"""The photos that a slow extractor has yet to see."""

import os
from collections.abc import Iterator, Sequence

from dcmrm.engine.client import Json
from dcmrm.engine.documents import batches
from pictag.store.photo_source import stored_path
from pictag.store.photos import PRESENT, Edit, Found
from pictag.store.store import Store


class Backlog:
    """The present photos under the roots, and perhaps others, that have none of these versions of an extractor."""

    def __init__(self, store: Store, roots: Sequence[str], name: str, versions: Sequence[str]) -> None:
        self._store = store
        # Shell patterns give thousands of roots, more than a query may have clauses.
        prefixes = {os.path.commonpath(own) for own in batches(sorted(roots), len(roots) // 100 + 1)}
        self._query: Json = {
            "bool": {
                "filter": [PRESENT, {"term": {"recipe": store.settings.recipe}}],
                "should": [{"prefix": {"path": stored_path(prefix)}} for prefix in sorted(prefixes)],
                "minimum_should_match": 1,
                "must_not": {"terms": {"extracted": [f"{name} {version}" for version in versions]}},
            }
        }

    def count(self) -> int:
        return self._store.photos.count(self._query)

    def change(self, edit: Edit) -> Iterator[list[Found]]:
        """Apply `edit` to all of them. Yields each batch as it was read."""
        return (read for read, _ in self._store.photos.change_all(self._query, edit))
