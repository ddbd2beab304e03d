"""Telling a shard whose files are damaged from one that is recovering, or whose node may come back."""

from dcmrm.engine.client import Engine, Json
from dcmrm.errors import DamagedIndex, EngineError

_GIVEN_UP = ("no_valid_shard_copy", "deciders_no")


def diagnosed(engine: Engine, index: str, error: EngineError) -> EngineError:
    """The error to raise for a failure that would otherwise be waited out."""
    is_of_shards = "shard" in error.kind or error.kind == "search_phase_execution_exception"
    if is_of_shards and any(shard_damage(engine.failing_fast(), index).values()):
        return DamagedIndex(f"A shard of {index} at {engine.address} is damaged.", error.status, error.kind)
    return error


def shard_damage(engine: Engine, pattern: str) -> dict[str, bool]:
    """Whether each matching index has a damaged shard. Empty for a user without the privilege `monitor`."""
    try:
        state = engine.send("GET", f"/_cluster/state/routing_table/{pattern}", None, {"local": "true"})
        return {
            name: any(
                _is_damaged(engine, copy)
                for copies in index["shards"].values()
                for copy in copies
                if copy["primary"]
            )
            for name, index in state.get("routing_table", {}).get("indices", {}).items()
        }
    except EngineError:
        return {}


def _is_damaged(engine: Engine, primary: Json) -> bool:
    why = primary.get("unassigned_info", {})
    if primary["state"] != "UNASSIGNED" or why.get("allocation_status") not in _GIVEN_UP:
        return False
    shard = {"index": primary["index"], "shard": primary["shard"], "primary": True}
    nodes = engine.send("POST", "/_cluster/allocation/explain", shard).get("node_allocation_decisions", ())
    if why["allocation_status"] == "deciders_no":
        # A full disk or an operator's rule holds a sound shard back too.
        refusers = {
            own["decider"] for node in nodes for own in node.get("deciders", ()) if own["decision"] == "NO"
        }
        return refusers == {"max_retry"} and "corrupt" in why.get("details", "").lower()
    if why["reason"] == "NODE_LEFT":
        return False
    if any("store_exception" in node.get("store", {}) for node in nodes):
        return True
    # Files that no node has may be on one that has yet to join, unless there can be no other.
    settings = engine.send(
        "GET", "/_nodes/settings", None, {"filter_path": "nodes.*.settings.discovery.type"}
    )
    return any(
        own["settings"]["discovery"]["type"] == "single-node" for own in settings.get("nodes", {}).values()
    )
