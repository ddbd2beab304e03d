"""Fetching the stored photos that a batch of files may concern."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice

from dcmrm.engine.documents import PAGE_SIZE, batches
from pictag.media.files import is_gone
from pictag.store.photos import Found
from pictag.store.store import Store
from pictag.sync.placement import UNSETTLED
from pictag.sync.reading import Reading
from pictag.sync.survey import Survey


class Relatives:
    """Thousands of files can show one picture, so only the twins that have something to give are fetched."""

    def __init__(self, store: Store | None, survey: Survey) -> None:
        self._store = store
        self._unmet = dict(survey.unmet)
        self._is_gone = cache(is_gone)

    def has_left(self, path: str) -> bool:
        """An old path can still open after a move: through a link, or where letter case does not count."""
        return path in self._unmet or self._is_gone(path)

    def of(self, readings: Sequence[Reading]) -> dict[str, Found]:
        """The photos that the files hold or held, and the twins of the new ones."""
        if self._store is None:
            return {}
        photos = self._store.photos
        found = photos.get(identifier for own in readings for identifier in (own.photo.id, *own.holders))
        ids = [
            own.photo.predecessor
            for own in found.values()
            if own.photo.predecessor and any(file.stamp == UNSETTLED for file in own.photo.files)
        ]
        new = [own.photo.picture for own in readings if own.photo.id not in found]
        if new:
            query = {"bool": {"filter": [{"terms": {"picture": new}}, {"term": {"corrected": True}}]}}
            ids += islice(
                (hit["_id"] for hit in photos.documents.hits({"query": query, "_source": False})), PAGE_SIZE
            )
            ids += [self._unmet_twins[picture].pop() for picture in new if self._unmet_twins.get(picture)]
        return photos.get(ids) | found

    @cached_property
    def _unmet_twins(self) -> dict[str, list[str]]:
        """The ids of the photos whose path the walk did not come to, by their picture."""
        twins = defaultdict(list)
        for page in batches(
            {stamp.id: None for stamps in self._unmet.values() for stamp in stamps}, PAGE_SIZE
        ):
            for found in self._store.photos.get(page).values() if self._store else ():
                twins[found.photo.picture].append(found.photo.id)
        return twins
