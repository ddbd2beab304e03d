"""Making a collection from a backup."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.engine.refusals import EngineError
from dcmrm.errors import DcmrmError
from dcmrm.progress import Progress
from pictag.admin.archive import damaged, is_archive, read_archive, too_new
from pictag.admin.backup import BackupReport
from pictag.collection import Collection
from pictag.photo import AnyPath
from pictag.store import indices
from pictag.store.migration import UNFINISHED, photo_of
from pictag.store.rebuild import text_sources
from pictag.store.schema import FORMAT, PARTS, IndexSettings
from pictag.store.store import Store
from pictag.store.words import word_of


def restore(
    collection: Collection, path: AnyPath, *, shards: int | None = None, replicas: int | None = None
) -> BackupReport:
    """Make the collection, which must not exist, from a backup of either engine. It appears whole or not at all."""
    source = _check_source(Path(path).expanduser().absolute())
    with source.open("rb") as file:
        with collection.progress.task("Checking the backup"):
            records = _records(file)
            _, (settings, _) = next(records)
            counts = Counter(part for part, _ in records)
        settings = replace(
            settings,
            shards=shards or settings.shards,
            replicas=settings.replicas if replicas is None else replicas,
        )
        engine, name = collection.engine, collection.name
        _refuse_existing(engine, name)
        # With a generation of its own, no other command takes up what a killed restore has left.
        generation = time.time_ns() // 1_000_000
        try:
            Store.create(
                engine, name, settings, lambda new: _fill(new, file, counts, collection.progress), generation
            )
        except BaseException:
            with suppress(EngineError):
                _clean_up(engine.impatient(), name, generation)
            raise
    collection.forget_store()
    for index in indices.own_indices(engine, name):
        if not index.aliases and index.generation < generation:
            indices.delete_index(engine, index.name)
    return BackupReport.of(source, name, counts)


def _check_source(path: Path) -> Path:
    if not path.exists():
        raise DcmrmError(f"The backup {path} does not exist. Check the path.")
    if not (path.is_file() and is_archive(path)):
        raise DcmrmError(
            f"{path} is not a pictag backup, or is cut off at its start. "
            "Give a file that `pictag admin backup` wrote, without unpacking it."
        )
    return path


def _records(file: BinaryIO) -> Iterator[tuple[str, Any]]:
    """The settings with the format, and then each document as what it stands for."""
    records = read_archive(file)
    try:
        _, header = next(records)
        if header["format"] > FORMAT:
            raise too_new(file.name)
        yield "header", (IndexSettings(**header["settings"]), header["format"])
        photo = partial(photo_of, format=header["format"])
        readers: dict[str, Callable[[Json], object]] = {
            "photos": photo,
            "lexicon": word_of,
            "texts": _document,
            "state": _document,
        }
        yield from ((part, readers[part](source)) for part, source in records)
    except (KeyError, TypeError, ValueError):
        raise damaged(file.name, "it holds a record that pictag did not write") from None


def _document(source: Json) -> Json:
    return source | {"id": str(source["id"])}


def _refuse_existing(engine: Engine, name: str) -> None:
    for part in PARTS:
        for index in indices.describe(engine, indices.alias_of(name, part)):
            indices.refuse_foreign(engine, name, index)
            raise DcmrmError(
                f"The index {name} already exists at {engine.address}, and is left alone. Restore under "
                "another name with --index, or first delete it with `pictag admin drop --yes`."
            )


def _fill(store: Store, file: BinaryIO, counts: Counter[str], progress: Progress) -> None:
    with progress.task("Restoring", counts["photos"], "photos") as advance:
        for part, records in groupby(_records(file), key=lambda record: record[0]):
            for batch in batches((record for _, record in records), 1 if part == "state" else PAGE_SIZE):
                if part == "photos":
                    store.photos.documents.put(store.photos.sources(batch))
                    advance(len(batch))
                elif part == "header" and batch[0][1] < FORMAT:
                    store.remember(store.settings, **UNFINISHED)
                elif part == "texts":
                    store.texts.put(text_sources(store, batch))
                elif part == "lexicon":
                    store.lexicon.put(batch)
                elif part == "state":
                    store.state.put(batch)
    for part in PARTS:
        store.documents(part).refresh()
    # Another command may have made it meanwhile.
    _refuse_existing(store.engine, store.name)


def _clean_up(engine: Engine, name: str, generation: int) -> None:
    for part in PARTS:
        for index in indices.describe(engine, indices.index_of(name, part, generation)):
            if not index.aliases:
                indices.delete_index(engine, index.name)
