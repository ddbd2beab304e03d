"""Finding out what is wrong, and what to do about it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Engine, Json
from dcmrm.engine.connection import Connection
from dcmrm.engine.refusals import EngineError
from dcmrm.errors import DcmrmError
from dcmrm.model.tagger import Model
from pictag.admin.status import model_state
from pictag.collection import Collection
from pictag.encoders.store import ModelStore
from pictag.store import indices
from pictag.store.indices import alias_of, index_of
from pictag.store.models import Models
from pictag.store.schema import ANALYSED_PARTS, FORMAT, PARTS, index_body
from pictag.store.store import NoIndex, Store
from pictag.tagging.basis import MODEL_VERSION


@dataclass(frozen=True)
class Finding:
    """A `problem` stops some command from working. A `warning` does not, or not yet."""

    check: str
    status: Literal["ok", "warning", "problem", "skipped"]
    detail: str
    remedy: str | None = None


def doctor(collection: Collection) -> list[Finding]:
    """Check the connection, privileges, disk, index, mapping, encoder and model. A failure is a finding."""
    findings = _run("connection", partial(_check_connection, collection))
    if any(finding.status == "problem" for finding in findings):
        return findings
    engine, name, store = collection.engine.impatient(), collection.name, None
    try:
        store = Store.open(engine, name)
    except NoIndex as error:
        findings.append(Finding("index", "warning", *_detail_and_remedy(error)))
    except DcmrmError as error:
        findings.append(Finding("index", "problem", *_detail_and_remedy(error)))
    findings += _run("privileges", partial(check_privileges, engine, name, store))
    findings += _run("disk", partial(check_disk, engine, name, not collection.url))
    if store:
        findings += _run("shards", partial(check_shards, store))
        findings += _run("index", partial(check_index, store))
        findings += _run("mapping", partial(check_mapping, store))
        findings += _run("encoder", partial(check_encoder, collection, store))
        findings += _run("model", partial(check_model, store))
    return findings


def _check_connection(collection: Collection) -> Iterator[Finding]:
    yield from check_connection(collection.engine.impatient())
    if isinstance(collection.url, Connection) and not collection.url.verify:
        remedy = "Give the CA file with --ca-file, and unset PICTAG_VERIFY_TLS."
        yield Finding("connection", "warning", "The engine's certificate is not verified.", remedy)


def _run(name: str, check: Callable[[], Iterable[Finding]]) -> list[Finding]:
    try:
        return list(check())
    except DcmrmError as error:
        return [Finding(name, "problem", *_detail_and_remedy(error))]


def _detail_and_remedy(error: DcmrmError) -> tuple[str, str]:
    """An error's last sentence is its remedy, unless the engine refused for a reason that pictag does not know."""
    detail, _, remedy = str(error).rpartition(". ")
    return (f"{detail}.", remedy) if detail else (remedy, "Look for the cause in the engine's log.")


# By default an engine takes no more writes when 5% of its disk is left, but never asks for more than this.
_LOW_SHARE, _AMPLE_BYTES = 0.1, 150e9
# The local node takes none from 300 MB.
_LOW_BYTES = 2e9


def check_connection(engine: Engine) -> Iterator[Finding]:
    """A user who may not ask for the version has still been let in."""
    versions = ""
    try:
        nodes = engine.request("GET", "/_nodes", None, {"filter_path": "nodes.*.version"})["nodes"].values()
        versions = f": version {', '.join(sorted({node['version'] for node in nodes}))}, nodes: {len(nodes)}"
    except EngineError as error:
        if error.status != 403:
            raise
    yield Finding("connection", "ok", f"The engine at {engine.address} answers{versions}.")


def check_privileges(engine: Engine, name: str, store: Store | None) -> Iterator[Finding]:
    """Each probe is authorised first and then fails by itself, whatever the engine's security plugin."""
    impossible = {"settings": {"number_of_shards": 0}}
    probes: dict[str, Callable[[], object]] = {
        "manage": lambda: engine.request("PUT", f"/{index_of(name, 'photos', 0)}", impossible)
    }
    if store:
        parts = [store.documents(part) for part in PARTS]
        probes["read"] = lambda: [part.count() for part in parts]
        probes["write"] = lambda: [part.write([Action("update", "-", {"doc": {}})]) for part in parts]
    lacking = []
    for privilege, probe in probes.items():
        try:
            probe()
        except EngineError as error:
            if error.status == 403 and error.kind != "cluster_block_exception":
                lacking.append(privilege)
    if lacking:
        remedy = f"Give the user or API key `read`, `write` and `manage` on {name} and {name}--*."
        yield Finding("privileges", "problem", f"Forbidden (403): {', '.join(sorted(lacking))}.", remedy)
    else:
        yield Finding("privileges", "ok", f"Allowed: {', '.join(sorted(probes))}.")


def check_disk(engine: Engine, name: str, is_local: bool) -> Iterator[Finding]:
    """The engine marks its indices when a disk is full, and takes the mark off when there is room again."""
    mark = {"filter_path": "*.settings.index.blocks.read_only_allow_delete"}
    marked = engine.request("GET", f"/{name}--*/_settings", None, mark).values()
    remedy = "Free some space on it. Searches and `pictag admin backup` work even when it is full."
    if any(own["settings"]["index"]["blocks"]["read_only_allow_delete"] == "true" for own in marked):
        yield Finding("disk", "problem", "The engine's disk is full, so it takes no writes.", remedy)
        return
    try:
        nodes = engine.request("GET", "/_nodes/data:true/stats/fs")["nodes"].values()
    except EngineError as error:
        if error.status != 403:
            raise
        yield Finding("disk", "skipped", "Seeing the free space takes the cluster privilege `monitor`.")
        return
    free, total = min(
        (own["fs"]["total"]["available_in_bytes"], own["fs"]["total"]["total_in_bytes"]) for own in nodes
    )
    detail = f"{free / 1e9:,.1f} of {total / 1e9:,.1f} GB are free on the engine's fullest disk."
    if free < (_LOW_BYTES if is_local else max(_LOW_BYTES, min(_LOW_SHARE * total, _AMPLE_BYTES))):
        yield Finding("disk", "warning", detail, remedy)
    else:
        yield Finding("disk", "ok", detail)


def check_shards(store: Store) -> Iterator[Finding]:
    """Without the privilege to ask, a lost shard still fails the other checks."""
    aliases = ",".join(alias_of(store.name, part) for part in PARTS)
    health = None
    with suppress(EngineError):
        health = store.engine.request("GET", f"/_cluster/health/{aliases}", None, {"timeout": "1s"})["status"]
    if health == "red":
        remedy = (
            "Bring back the node that left, or restore a backup. GET /_cluster/allocation/explain says why."
        )
        yield Finding("shards", "problem", "A shard of the index is on no node.", remedy)
    elif health == "yellow":
        remedy = "Add a node, or ask for fewer with `pictag admin migrate --replicas N`."
        yield Finding("shards", "warning", "A replica has no node to live on.", remedy)
    elif health:
        yield Finding("shards", "ok", "Every shard is on a node.")
    else:
        yield Finding("shards", "skipped", "Seeing the shards' health takes the cluster privilege `monitor`.")


_MIGRATE = "Run `pictag admin migrate`."


def check_index(store: Store) -> Iterator[Finding]:
    """Its four parts, and what an interrupted command may have left."""
    own = indices.own_indices(store.engine, store.name)
    aliases = {alias for index in own for alias in index.aliases}
    leftovers = [index for index in own if not index.aliases]
    lost = [alias for part in PARTS if (alias := indices.alias_of(store.name, part)) not in aliases]
    if lost:
        remedy = "Point the alias at its index again, or restore a backup under another --index."
        yield Finding("index", "problem", f"A part of the index is gone: {', '.join(lost)}.", remedy)
    elif store.index.is_blocked:
        remedy = (
            "Run `pictag retag`: it waits for a migration that is running, and lifts the block of one that was killed."
            if leftovers
            else f"Set index.blocks.write to null on {store.index.name}."
        )
        yield Finding("index", "problem", "Writes to the photos are blocked.", remedy)
    else:
        yield Finding("index", "ok", f"{store.name} has format {store.index.mark['format']}.")
    if leftovers:
        yield Finding(
            "index",
            "warning",
            f"A migration or restore has not finished: {', '.join(sorted(index.name for index in leftovers))}.",
            "Unless it is running, repeat it to go on, or run `pictag admin migrate` with no option to discard it.",
        )


def check_mapping(store: Store) -> Iterator[Finding]:
    """Fields that somebody has added do no harm."""
    wrong = []
    for part in ANALYSED_PARTS:
        wanted = _types(index_body(store.name, part, store.settings, store.dialect)["mappings"])
        (index,) = store.engine.request("GET", f"/{store.documents(part).name}/_mapping").values()
        wrong += sorted(field for field, _ in wanted - _types(index["mappings"]))
    if wrong:
        yield Finding("mapping", "problem", f"Missing or of another type: {', '.join(wrong)}.", _MIGRATE)
    elif store.index.mark["format"] < FORMAT:
        yield Finding("mapping", "warning", f"This pictag writes format {FORMAT}.", _MIGRATE)
    else:
        yield Finding("mapping", "ok", "Every field is as this pictag expects it.")


def check_encoder(collection: Collection, store: Store) -> Iterator[Finding]:
    """Loads the model if this machine has it, and never downloads it."""
    encoder, stored = collection.open_encoder(store.settings.encoder), store.settings.recipe
    folder = ModelStore(collection.home, collection.progress).folder
    if encoder.recipe != stored:
        detail = f"The vectors were made by {stored}, and this pictag makes {encoder.recipe}."
        yield Finding("encoder", "problem", detail, _MIGRATE)
        return
    if encoder.reads_text and not (folder / encoder.recipe).is_dir():
        remedy = "The next `pictag index` downloads it, which needs the network."
        yield Finding("encoder", "warning", f"The model of {encoder.name} is not in {folder}.", remedy)
    else:
        encoder.load()
        yield Finding("encoder", "ok", f"{encoder.name} loads.")
    if waiting := store.photos.documents.count(store.photos.to_encode):
        detail = f"Photos that still have an earlier encoder's vector: {waiting:,}."
        yield Finding(
            "encoder", "warning", detail, "Connect their drive and run `pictag index` on their folder."
        )


def check_model(store: Store) -> Iterator[Finding]:
    """Whether the stored model can be read, and the tags are in step with the keywords."""
    if stored := Models(store.state).load(MODEL_VERSION):
        try:
            Model.from_bytes(stored[2])
        except DcmrmError:
            yield Finding("model", "problem", "The stored model cannot be read.", "Run `pictag retag`.")
            return
    if model_state(store) == "current":
        yield Finding("model", "ok", "The tags follow from the latest keywords and rejections.")
    elif store.photos.documents.count(store.photos.usable):
        detail = "The tags do not yet follow from the latest photos, keywords and rejections."
        yield Finding("model", "warning", detail, "Run `pictag retag`.")
    else:
        yield Finding("model", "skipped", "There are no photos to learn from.")


def _types(mapping: Json, prefix: str = "") -> set[tuple[str, str]]:
    types = set()
    for name, field in mapping.get("properties", {}).items():
        types |= {(prefix + name, field.get("type", "object")), *_types(field, f"{prefix}{name}.")}
    return types
