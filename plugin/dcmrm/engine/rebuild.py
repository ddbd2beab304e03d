"""Building a collection's analysed indices anew beside the old ones, and switching the aliases."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby

from dcmrm.engine import indices
from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Json
from dcmrm.engine.dialect import Dialect
from dcmrm.engine.documents import PAGE_SIZE, Documents, batches
from dcmrm.engine.errors import EngineError
from dcmrm.engine.photo_source import from_source
from dcmrm.engine.schema import ANALYSED_PARTS, IndexSettings
from dcmrm.engine.store import Store
from dcmrm.progress import SILENT, Progress
from dcmrm.records import StoredPhoto

Convert = Callable[[list[StoredPhoto]], Sequence[StoredPhoto]]
_VERSIONS_PAGE_SIZE = 5_000


def rebuild(
    store: Store, settings: IndexSettings, progress: Progress = SILENT, convert: Convert = list
) -> None:
    """Give the store other settings. Searches go on throughout; writers wait only for the last catch-up.

    `convert` changes a batch of photos on its way. A failure leaves the store as it was, and a second call
    with the same settings goes on from the documents that the first one copied.
    """
    with store.lease.held(progress):
        store.reload()
        target = _next_generation(store, settings)
        old = {part: indices.index_of(store.name, part, store.index.generation) for part in ANALYSED_PARTS}
        with progress.task("Rebuilding the index", store.photos.documents.count(), "photos") as advance:
            _catch_up(store, target, convert, advance)
        _catch_up(store, target, convert)
        try:
            indices.block_writes(store.engine, old["photos"], True)
            _catch_up(store, target, convert)
            store.lease.check()
            _switch(store, target, old)
        except BaseException:
            with suppress(EngineError):
                indices.block_writes(store.engine.impatient(), old["photos"], False)
            raise
        store.reload()


def recover(store: Store, progress: Progress = SILENT) -> None:
    """Lift the write block of a rebuild that was killed during its switch. Call it before writing."""
    if store.index.is_blocked:
        with store.lease.held(progress):
            store.reload()
            unfinished = indices.index_of(store.name, "photos", store.index.generation + 1)
            if store.index.is_blocked and indices.describe(store.engine, unfinished):
                indices.block_writes(store.engine, store.index.name, False)
                store.reload()


def text_sources(store: Store, sources: list[Json]) -> list[Json]:
    """Documents of another texts index, with each passage prepared for this store's analyzer."""
    originals = {own["id"]: own.pop("original", own["text"]) for own in sources if "text" in own}
    prepared = dict(zip(originals, store.analyzer.prepare(list(originals.values())), strict=True))
    for source in sources:
        if source["id"] in originals:
            source["text"] = prepared[source["id"]]
            if source["text"] != originals[source["id"]]:
                source["original"] = originals[source["id"]]
    return sources


def _next_generation(store: Store, settings: IndexSettings) -> Store:
    engine, generation = store.engine, store.index.generation + 1
    unfinished = [
        index for index in indices.own_indices(engine, store.name) if index.generation == generation
    ]
    photos = [
        Store(engine, store.name, index, by_alias=False) for index in unfinished if "recipe" in index.mark
    ]
    if not (photos and photos[0].settings == replace(settings, forms=dict(settings.forms))):
        for index in unfinished:
            indices.delete_index(engine, index.name)
    dialect = Dialect() if settings.metric == "cosine" else Dialect(nearest=None)
    for part in ANALYSED_PARTS:
        dialect = indices.create_index(engine, store.name, part, generation, settings, dialect)
    (index,) = indices.describe(engine, indices.index_of(store.name, "photos", generation))
    return Store(engine, store.name, index, by_alias=False)


def _catch_up(store: Store, target: Store, convert: Convert, advance: Callable[[int], None] = int) -> None:
    def photo_sources(sources: list[Json]) -> list[Json]:
        return target.photos.sources(convert([from_source(source) for source in sources]))

    _copy(store.documents("photos"), target.documents("photos"), photo_sources, advance)
    _copy(store.texts, target.texts, partial(text_sources, target), int)


def _copy(
    old: Documents,
    new: Documents,
    convert: Callable[[list[Json]], list[Json]],
    advance: Callable[[int], object],
) -> None:
    """A copy's version is its original's sequence number, so comparing the two finds what has changed."""
    old.refresh()
    new.refresh()
    for ids in batches(_differences(old, new), PAGE_SIZE):
        originals = list(old.get(ids).values())
        actions = [
            Action(
                "index",
                original.id,
                source,
                {"version": original.version["if_seq_no"] + 1, "version_type": "external_gte"},
            )
            for original, source in zip(
                originals, convert([original.source for original in originals]), strict=True
            )
        ]
        new.write(actions).raise_failures()
        new.delete(set(ids).difference(original.id for original in originals))
        advance(len(ids))
    new.refresh()


def _differences(old: Documents, new: Documents) -> Iterator[str]:
    originals = old.hits({"_source": False, "seq_no_primary_term": True}, _VERSIONS_PAGE_SIZE)
    copies = new.hits({"_source": False, "version": True}, _VERSIONS_PAGE_SIZE)
    merged = heapq.merge(
        ((hit["_id"], hit["_seq_no"] + 1) for hit in originals),
        ((hit["_id"], hit["_version"]) for hit in copies),
    )
    for identifier, group in groupby(merged, key=lambda entry: entry[0]):
        versions = [version for _, version in group]
        if len(versions) == 1 or versions[0] != versions[1]:
            yield identifier


def _switch(store: Store, target: Store, old: dict[str, str]) -> None:
    """One atomic step. Aliases that users gave the old indices move too."""
    actions: list[Json] = []
    for part, index in old.items():
        aliases = store.engine.request("GET", f"/{index}/_alias")[index]["aliases"]
        new = target.documents(part).name
        actions += [{"add": {**options, "index": new, "alias": alias}} for alias, options in aliases.items()]
        actions.append({"remove_index": {"index": index}})
    try:
        store.engine.request("POST", "/_aliases", {"actions": actions})
    except EngineError:
        # The answer to a first attempt that succeeded may have been lost.
        if [index.name for index in indices.describe(store.engine, store.name)] != [target.index.name]:
            raise
