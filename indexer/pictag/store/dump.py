"""A collection as a stream of records, and back."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.documents import PAGE_SIZE, Documents, batches
from dcmrm.engine.lease import LEASE_ID
from dcmrm.engine.scroll import scroll
from dcmrm.errors import DamagedIndex, EngineError, StateError
from dcmrm.progress import Advance
from pictag.store import indices
from pictag.store.rebuild import text_sources
from pictag.store.recovery import readable, words_in
from pictag.store.schema import ENGINES_OWN, PARTS, IndexSettings
from pictag.store.store import MIRROR_PREFIX, Store

Record = tuple[str, Json]
"""A part of the collection, and one of its documents."""

# The parts of the model are megabytes each.
_STATE_PAGE_SIZE = 4


def dump(store: Store, lost: list[str]) -> Iterator[Record]:
    """The documents of an index of any format. A part that turns out to be damaged is added to `lost`.

    Of such a part comes what can be read, and then what the mirror has besides.
    """
    # The photos come first, so the lexicon is at least as new as their keywords.
    for part in PARTS:
        for source in _whole_or_rest(store, part, lost):
            if part != "state" or not (source["id"] == LEASE_ID or source["id"].startswith(MIRROR_PREFIX)):
                yield part, source


def _whole_or_rest(store: Store, part: str, lost: list[str]) -> Iterator[Json]:
    last = ""
    if part not in lost:
        body: Json = {"size": _STATE_PAGE_SIZE if part == "state" else PAGE_SIZE}
        if part == "photos":
            body["_source"] = {"excludes": list(ENGINES_OWN)}
        try:
            for source in _at_one_moment(store.documents(part), body):
                last = source["id"]
                yield source
            return
        except DamagedIndex:
            lost.append(part)
    read = set()
    for source in readable(store, part):
        if source["id"] > last:
            read.add(source["id"])
            yield source
    if (mirror := store.mirror) and (part != "lexicon" or words_in(mirror)):
        ids = [own for own in mirror.hashes(part) if own > last and own not in read]
        yield from (copy.source for copy in mirror.get(part, ids))


def _at_one_moment(documents: Documents, body: Json) -> Iterator[Json]:
    """Paging would lose a correction that `index` moves to a photo already passed."""
    last = ""

    def rest() -> Json:
        return body | {"sort": ["id"], "query": {"range": {"id": {"gt": last}}}}

    try:
        documents.refresh()
    except EngineError as error:
        # The engine refreshes by itself too.
        if error.status != 403:
            raise
    for page in scroll(documents, rest):
        yield from (hit["_source"] for hit in page)
        last = page[-1]["_id"]


def load(
    engine: Engine,
    name: str,
    settings: IndexSettings,
    mark: Json,
    records: Callable[[], Iterable[tuple[str, Any]]],
    advance: Advance,
) -> None:
    """Make a collection, whole or not at all, of photos, words and the other parts' documents."""

    def fill(store: Store) -> None:
        store.remember(settings, **mark)
        for part, own in groupby(records(), key=lambda record: record[0]):
            for batch in batches((record for _, record in own), 1 if part == "state" else PAGE_SIZE):
                if part == "photos":
                    store.photos.documents.put(store.photos.sources(batch))
                    advance(len(batch))
                elif part == "lexicon":
                    store.lexicon.put(batch)
                elif part in PARTS:
                    store.documents(part).put(text_sources(store, batch) if part == "texts" else batch)
        for part in PARTS:
            store.documents(part).refresh()
        # Another command may have made it meanwhile.
        _refuse_existing(engine, name)

    _refuse_existing(engine, name)
    # With a generation of its own, no other command takes up what a killed restore has left.
    generation = time.time_ns() // 1_000_000
    try:
        if Store.create(engine, name, settings, fill, generation).index.generation != generation:
            _refuse_existing(engine, name)
    except BaseException:
        with suppress(EngineError):
            _clean_up(engine.failing_fast(), name, lambda own: own == generation)
        raise
    _clean_up(engine, name, lambda own: own < generation)


def _refuse_existing(engine: Engine, name: str) -> None:
    for part in PARTS:
        for index in indices.describe(engine, indices.alias_of(name, part)):
            indices.refuse_foreign(engine, name, index)
            raise StateError(
                f"The index {name} already exists at {engine.address}, and is left alone. "
                "Restore under another name with --index."
            )


def _clean_up(engine: Engine, name: str, is_meant: Callable[[int], bool]) -> None:
    for index in indices.own_indices(engine, name):
        if not index.aliases and is_meant(index.generation):
            indices.delete_index(engine, index.name)
