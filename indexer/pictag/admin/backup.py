"""Writing a collection into one file, and making a collection from that file."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from dcmrm.engine.client import Json
from dcmrm.errors import DamagedIndex, EngineError, FileError
from pictag.admin.archive import damaged, is_archive, read_archive, too_new, write_archive
from pictag.collection import Collection
from pictag.photo import AnyPath
from pictag.store.dump import Record, dump, load
from pictag.store.migration import UNFINISHED, photo_of
from pictag.store.recovery import lost_parts, reconcile, survivor
from pictag.store.schema import FORMAT, IndexSettings
from pictag.store.store import Store
from pictag.store.stored_lexicon import word_of


@dataclass(frozen=True)
class BackupReport:
    """What an archive holds."""

    path: str
    index: str
    photos: int
    words: int
    texts: int
    bytes: int
    kept: str | None = None
    """The new name of the earlier backup, if it has work that this one lacks."""

    @classmethod
    def of(cls, path: Path, index: str, counts: Counter[str], kept: Path | None = None) -> "BackupReport":
        sizes = counts["photos"], counts["lexicon"], counts["texts"], path.stat().st_size
        return cls(str(path), index, *sizes, str(kept) if kept else None)


def backup(collection: Collection, path: AnyPath) -> BackupReport:
    """Write all that the index holds to `path`. Photo files are not in it.

    An earlier backup there is replaced, or renamed if it has work that the new one lacks. Of a damaged index
    the file gets what can be read, and then `DamagedIndex` is raised if that may not be all of its work.
    """
    target = _check_target(Path(path).expanduser().resolve())
    store, progress = Store.open(collection.engine, collection.name, collection.mirrors), collection.progress
    lost, counts = lost_parts(store), Counter[str]()

    def records() -> Iterator[Record]:
        for part, source in dump(store, lost):
            counts[part] += 1
            advance(part == "photos")
            yield part, source

    with ExitStack() as stack:
        try:
            if "state" not in lost:
                stack.enter_context(store.lease.held(progress))
        except DamagedIndex:
            lost.append("state")
        except EngineError as error:
            # A full disk is when a backup is needed most, and a user may be allowed only to read.
            if error.status != 403 and error.kind != "cluster_block_exception":
                raise
            progress.note(
                "Warning: the index takes no writes from here, so it is backed up without its lock."
            )
        store.reload()
        header = {
            "format": store.index.mark["format"],
            "index": store.name,
            "created": datetime.now(UTC).isoformat(),
            "settings": asdict(store.settings),
        }
        total = None
        with suppress(DamagedIndex):
            total = store.photos.count()
        advance = stack.enter_context(progress.task("Backing up", total, "photos"))
        try:
            kept = write_archive(target, header, records())
        except OSError as error:
            raise FileError(
                f"Cannot write the backup {target}: {error.strerror}. Choose another place, or make room."
            ) from error
    if kept:
        progress.note(f"The earlier backup has work that this one lacks, and is kept as {kept}.")
    for part in lost:
        saved = f"What could be read of it, and the home's copy of your work, is in {target}."
        if part == "photos" or (part == "lexicon" and not counts[part]):
            raise DamagedIndex(f"{store.damaged(part)} {saved}")
        progress.note(f"Warning: {store.damaged(part)} {saved}")
    return BackupReport.of(target, store.name, counts, kept)


def _check_target(path: Path) -> Path:
    if path.is_dir():
        raise FileError(f"{path} is a folder. Name a file, such as {path / 'photos.backup'}.")
    if not path.parent.is_dir():
        raise FileError(f"The folder {path.parent} does not exist. Make it, or choose another place.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_archive(path))):
        raise FileError(
            f"{path} exists and is not a pictag backup, so it is left alone. Choose another name."
        )
    return path


def restore(
    collection: Collection, path: AnyPath, *, shards: int | None = None, replicas: int | None = None
) -> BackupReport:
    """Make the collection, which must not exist, from a backup of either engine. It appears whole or not at all.

    If an index of this name was lost, not dropped, then the work done on it since the backup comes back too.
    """
    source = _check_source(Path(path).expanduser().absolute())
    name, progress = collection.name, collection.progress
    with source.open("rb") as file:
        with progress.task("Checking the backup"):
            records = _records(file)
            _, (settings, format, created) = next(records)
            counts = Counter(part for part, _ in records)
        settings = replace(
            settings,
            shards=shards or settings.shards,
            replicas=settings.replicas if replicas is None else replicas,
        )
        engine, mark = collection.engine, dict(UNFINISHED) if format < FORMAT else {}
        if mirror := survivor(engine, name, collection.mirrors):
            mark |= {"lineage": mirror.notes()["lineage"], "as_of": [created, time.time()]}
        with progress.task("Restoring", counts["photos"], "photos") as advance:
            load(engine, name, settings, mark, partial(_records, file), advance)
    collection.forget_store()
    reconcile(Store.open(engine, name, collection.mirrors), progress)
    return BackupReport.of(source, name, counts)


def _check_source(path: Path) -> Path:
    if not path.exists():
        raise FileError(f"The backup {path} does not exist. Check the path.")
    if not (path.is_file() and is_archive(path)):
        raise FileError(
            f"{path} is not a pictag backup, or is cut off at its start. "
            "Give a file that `pictag admin backup` wrote, without unpacking it."
        )
    return path


def _records(file: BinaryIO) -> Iterator[tuple[str, Any]]:
    """The settings with the format and the time, and then each document as what it stands for."""
    records = read_archive(file)
    try:
        _, header = next(records)
        if header["format"] > FORMAT:
            raise too_new(file.name)
        created = datetime.fromisoformat(header["created"]).timestamp()
        yield "header", (IndexSettings(**header["settings"]), header["format"], created)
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
