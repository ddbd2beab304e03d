"""What the engine says of itself and of a collection. An answer is None where the user lacks the privilege to ask."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Engine, Json
from dcmrm.engine.documents import Documents
from dcmrm.engine.refusals import WITHHELD
from dcmrm.errors import EngineError
from pictag.store.indices import alias_of, index_of
from pictag.store.passages import PASSAGES
from pictag.store.photos import PRESENT
from pictag.store.schema import ANALYSED_PARTS, PARTS, index_body
from pictag.store.store import Store


class PhotoCounts(NamedTuple):
    """All photos, those that a search can find, and those that have keywords or rejections."""

    total: int
    present: int
    with_keywords: int
    with_rejections: int


def photo_counts(engine: Engine, name: str) -> PhotoCounts:
    """For an index of any format."""
    photos = Documents(engine, name)
    taught = (photos.count({"exists": {"field": field}}) for field in ("keywords", "rejections"))
    return PhotoCounts(photos.count(), photos.count(PRESENT), *taught)


def word_and_passage_counts(store: Store) -> tuple[int, int]:
    return store.lexicon.documents.count({"term": {"removed": False}}), store.texts.count(PASSAGES)


def size_in_bytes(store: Store) -> int | None:
    """On disk, without replicas."""
    answer = _ask(store.engine, f"/{_aliases(store)}/_stats/store")
    return int(answer["_all"]["primaries"]["store"]["size_in_bytes"]) if answer else None


def node_versions(engine: Engine) -> list[str] | None:
    answer = _ask(engine, "/_nodes", filter_path="nodes.*.version")
    return [node["version"] for node in answer["nodes"].values()] if answer else None


def privileges(engine: Engine, name: str, store: Store | None) -> dict[str, bool]:
    """Each probe is authorised first and then fails by itself, whatever the engine's security plugin."""
    impossible = {"settings": {"number_of_shards": 0}}
    probes: dict[str, Callable[[], object]] = {
        "manage": lambda: engine.request("PUT", f"/{index_of(name, 'photos', 0)}", impossible)
    }
    if store:
        parts = [store.documents(part) for part in PARTS]
        probes["read"] = lambda: [part.count() for part in parts]
        probes["write"] = lambda: [part.write([Action("update", "-", {"doc": {}})]) for part in parts]
    allowed = dict.fromkeys(probes, True)
    for privilege, probe in probes.items():
        try:
            probe()
        except EngineError as error:
            allowed[privilege] = error.status != 403 or error.kind == "cluster_block_exception"
    return allowed


def is_disk_full(engine: Engine, name: str) -> bool:
    """The engine marks its indices when a disk is full, and takes the mark off when there is room again."""
    mark = {"filter_path": "*.settings.index.blocks.read_only_allow_delete"}
    marked = engine.request("GET", f"/{name}--*/_settings", None, mark).values()
    return any(own["settings"]["index"]["blocks"]["read_only_allow_delete"] == "true" for own in marked)


def fullest_disk(engine: Engine) -> tuple[int, int] | None:
    """Its free bytes and its size."""
    answer = _ask(engine, "/_nodes/data:true/stats/fs")
    disks = [node["fs"]["total"] for node in answer["nodes"].values()] if answer else []
    return min(((own["available_in_bytes"], own["total_in_bytes"]) for own in disks), default=None)


def shard_health(store: Store) -> str | None:
    """`green`, `yellow` or `red`. None also when a part is gone."""
    with suppress(EngineError):
        if answer := _ask(store.engine, f"/_cluster/health/{_aliases(store)}", timeout="1s"):
            return str(answer["status"])
    return None


def wrong_fields(store: Store) -> list[str]:
    """Those that are missing or of another type. Fields that somebody has added do no harm."""
    wrong = []
    for part in ANALYSED_PARTS:
        wanted = _types(index_body(store.name, part, store.settings, store.dialect)["mappings"])
        (index,) = store.engine.request("GET", f"/{alias_of(store.name, part)}/_mapping").values()
        wrong += sorted(field for field, _ in wanted - _types(index["mappings"]))
    return wrong


def _types(mapping: Json, prefix: str = "") -> set[tuple[str, str]]:
    types = set()
    for name, field in mapping.get("properties", {}).items():
        types |= {(prefix + name, field.get("type", "object")), *_types(field, f"{prefix}{name}.")}
    return types


def _aliases(store: Store) -> str:
    return ",".join(alias_of(store.name, part) for part in PARTS)


def _ask(engine: Engine, path: str, **params: str) -> Any:
    try:
        return engine.request("GET", path, None, params)
    except EngineError as error:
        if error.status not in WITHHELD:
            raise
        return None
