"""Building a collection's analysed indices anew beside the old ones, and switching the aliases."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby

from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Json
from dcmrm.engine.dialect import Dialect
from dcmrm.engine.documents import Documents, batches
from dcmrm.errors import EngineError
from dcmrm.progress import SILENT, Advance, Progress
from pictag.photo import StoredPhoto
from pictag.store import indices
from pictag.store.photo_source import from_source
from pictag.store.photos import Photos
from pictag.store.schema import ANALYSED_PARTS, FORMAT, IndexSettings
from pictag.store.store import Store

Convert = Callable[[list[StoredPhoto], Photos], Sequence[StoredPhoto]]
"""Changes a batch of photos on its way. The second argument holds what has been copied so far."""

_VERSIONS_PAGE_SIZE = 5_000
# All that a kill costs where photos are encoded again: about ten seconds on two cores.
_BATCH_SIZE = 128


def rebuild(
    store: Store,
    settings: IndexSettings,
    progress: Progress = SILENT,
    convert: Convert | None = None,
    read: Callable[[Json], StoredPhoto] = from_source,
    mark: Json | None = None,
) -> None:
    """Give the store other settings. Searches go on throughout; writers wait only for the last catch-up.

    A failure leaves the store as it was, and a second call with the same settings goes on from the documents
    that the first one copied. `read` gives the photo in an old document, and `mark` adds to the new index's.
    """
    with store.lease.held(progress):
        store.reload()
        recover(store)
        target = _next_generation(store, settings)
        target.remember(settings, **store.heritage | (mark or {}))
        catch_up = partial(_catch_up, store, target, convert, read)
        for documents in (store.photos.documents, target.photos.documents):
            documents.refresh()
        left = max(0, store.photos.documents.count() - target.photos.documents.count())
        with progress.task("Rebuilding the index", left, "photos") as advance:
            catch_up(advance)
        catch_up()
        try:
            indices.block_writes(store.engine, store.index.name, True)
            catch_up()
            store.lease.check()
            _switch(store, target)
        except BaseException:
            with suppress(EngineError):
                indices.block_writes(store.engine.failing_fast(), store.index.name, False)
            raise
        store.reload()
        store.note_settings()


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
    passages = [source for source in sources if "text" in source]
    originals = [passage.pop("original", passage["text"]) for passage in passages]
    for passage, original, text in zip(passages, originals, store.analyzer.prepare(originals), strict=True):
        passage |= {"text": text} if text == original else {"text": text, "original": original}
    return sources


def _next_generation(store: Store, settings: IndexSettings) -> Store:
    """Whatever else earlier rebuilds and restores have left is deleted."""
    engine, generation = store.engine, store.index.generation + 1
    name = indices.index_of(store.name, "photos", generation)
    leftovers = [index for index in indices.own_indices(engine, store.name) if not index.aliases]
    goes_on = any(
        Store(engine, store.name, index).settings == replace(settings, forms=dict(settings.forms))
        for index in leftovers
        if index.name == name and index.mark["format"] == FORMAT
    )
    for index in leftovers:
        if not (goes_on and index.generation == generation):
            indices.delete_index(engine, index.name)
    dialect = Dialect() if settings.metric == "cosine" else Dialect(nearest=None)
    for part in ANALYSED_PARTS:
        dialect = indices.create_index(engine, store.name, part, generation, settings, dialect)
    return Store(engine, store.name, indices.describe(engine, name)[0], by_alias=False)


def _catch_up(
    store: Store,
    target: Store,
    convert: Convert | None,
    read: Callable[[Json], StoredPhoto],
    advance: Advance | None = None,
) -> None:
    def photo_sources(sources: list[Json]) -> list[Json]:
        photos = [read(source) for source in sources]
        converted = convert(photos, target.photos) if convert else photos
        if advance:
            advance(len(photos))
        return target.photos.sources(converted)

    _copy(store.documents("photos"), target.documents("photos"), photo_sources)
    _copy(store.texts, target.texts, partial(text_sources, target))


def _copy(old: Documents, new: Documents, convert: Callable[[list[Json]], list[Json]]) -> None:
    """A copy's version is its original's sequence number, so comparing the two finds what has changed."""
    old.refresh()
    new.refresh()
    for ids in batches(_differences(old, new), _BATCH_SIZE):
        originals = old.get(ids)
        sources = convert([original.source for original in originals.values()])
        actions = [
            Action(
                "index",
                original.id,
                source,
                {"version": original.version["if_seq_no"] + 1, "version_type": "external_gte"},
            )
            for original, source in zip(originals.values(), sources, strict=True)
        ]
        new.write(actions).raise_failures()
        new.delete(identifier for identifier in ids if identifier not in originals)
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


def _switch(store: Store, target: Store) -> None:
    """One atomic step. Aliases that users gave the old indices move too."""
    actions: list[Json] = [
        {"add": {"index": target.index.name, "alias": indices.write_alias(target.index.name)}}
    ]
    for part in ANALYSED_PARTS:
        old = indices.describe(store.engine, indices.alias_of(store.name, part))[0].name
        new, aliases = target.documents(part).name, indices.alias_options(store.engine, old)
        aliases.pop(indices.write_alias(old), None)
        actions += [{"add": {**options, "index": new, "alias": alias}} for alias, options in aliases.items()]
        actions.append({"remove_index": {"index": old}})
    try:
        store.engine.request("POST", "/_aliases", {"actions": actions})
    except EngineError:
        # The answer to a first attempt that succeeded may have been lost.
        if [index.name for index in indices.describe(store.engine, store.name)] != [target.index.name]:
            raise
