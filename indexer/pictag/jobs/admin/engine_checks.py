"""The checks of `doctor` on the engine. None of them changes anything."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Engine
from dcmrm.engine.errors import EngineError
from dcmrm.engine.indices import alias_of, index_of
from dcmrm.engine.schema import PARTS
from dcmrm.engine.store import Store
from pictag.jobs.admin.finding import Finding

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
