"""Writing a collection into one file."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from dcmrm.engine.client import Json
from dcmrm.engine.documents import PAGE_SIZE, Documents
from dcmrm.engine.refusals import EngineError
from dcmrm.engine.scroll import scroll
from dcmrm.errors import DcmrmError
from dcmrm.progress import Advance
from pictag.admin.archive import Record, is_archive, write_archive
from pictag.collection import Collection
from pictag.photo import AnyPath
from pictag.store.lease import LEASE_ID
from pictag.store.schema import PARTS
from pictag.store.store import Store

# They differ between the engines, and a restore derives them again.
_ENGINES_OWN = ["nearest", "weights", "text"]
# The parts of the model are megabytes each.
_STATE_PAGE_SIZE = 4


@dataclass(frozen=True)
class BackupReport:
    """What an archive holds."""

    path: str
    index: str
    photos: int
    words: int
    texts: int
    bytes: int

    @classmethod
    def of(cls, path: Path, index: str, counts: Counter[str]) -> "BackupReport":
        return cls(
            str(path), index, counts["photos"], counts["lexicon"], counts["texts"], path.stat().st_size
        )


def backup(collection: Collection, path: AnyPath) -> BackupReport:
    """Write all that the index holds to `path`, in place of an earlier backup there. Photo files are not in it."""
    target = _check_target(Path(path).expanduser().resolve())
    store, progress = collection.store, collection.progress
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        try:
            stack.enter_context(store.lease.held(progress))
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
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "settings": asdict(store.settings),
        }
        advance = stack.enter_context(progress.task("Backing up", store.photos.documents.count(), "photos"))
        try:
            write_archive(target, header, _records(store, counts, advance))
        except OSError as error:
            raise DcmrmError(
                f"Cannot write the backup {target}: {error.strerror}. Choose another place, or make room."
            ) from error
    return BackupReport.of(target, store.name, counts)


def _check_target(path: Path) -> Path:
    if path.is_dir():
        raise DcmrmError(f"{path} is a folder. Name a file, such as {path / 'photos.backup'}.")
    if not path.parent.is_dir():
        raise DcmrmError(f"The folder {path.parent} does not exist. Make it, or choose another place.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_archive(path))):
        raise DcmrmError(
            f"{path} exists and is not a pictag backup, so it is left alone. Choose another name."
        )
    return path


def _records(store: Store, counts: Counter[str], advance: Advance) -> Iterator[Record]:
    # The photos come first, so the lexicon is at least as new as their keywords.
    for part in PARTS:
        body: Json = {"size": _STATE_PAGE_SIZE if part == "state" else PAGE_SIZE}
        if part == "photos":
            body["_source"] = {"excludes": _ENGINES_OWN}
        for source in _sources(store.documents(part), body):
            if (part, source["id"]) != ("state", LEASE_ID):
                counts[part] += 1
                advance(part == "photos")
                yield part, source


def _sources(documents: Documents, body: Json) -> Iterator[Json]:
    """A scroll shows one moment. Paging would lose a correction that `index` moves to a photo already passed."""
    last = ""

    def rest() -> Json:
        return body | {"sort": ["id"], "query": {"range": {"id": {"gt": last}}}}

    try:
        documents.refresh()
    except EngineError as error:
        # The engine refreshes by itself every second.
        if error.status != 403:
            raise
    for page in scroll(documents, rest):
        yield from (hit["_source"] for hit in page)
        last = page[-1]["_id"]
