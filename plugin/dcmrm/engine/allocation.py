"""Creating an index, and noticing when it can never get a disk."""

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.errors import EngineError

# A new shard starts within a second or two. One that takes longer for another cause is waited for later.
_SHARD_SECONDS = 10


def put_index(engine: Engine, index: str, body: Json) -> None:
    """Elasticsearch accepts an index on full disks, and then lets every write to it wait for a shard."""
    answer = engine.request("PUT", f"/{index}", body, {"timeout": f"{_SHARD_SECONDS}s"})
    if not answer.get("shards_acknowledged") and _lacks_room(engine, index):
        # An index without shards would keep the whole cluster red.
        engine.request("DELETE", f"/{index}", None, {"ignore_unavailable": "true"})
        raise EngineError(
            f"The disk of the engine at {engine.address} is full, so it has no room for the index {index} "
            "(every node is above a disk watermark). Free some space and run the command again."
        )


def _lacks_room(engine: Engine, index: str) -> bool:
    try:
        answer = engine.send(
            "POST", "/_cluster/allocation/explain", {"index": index, "shard": 0, "primary": True}
        )
    except EngineError:
        return False  # Asking takes the cluster privilege `monitor`.
    deciders = (
        own for node in answer.get("node_allocation_decisions", ()) for own in node.get("deciders", ())
    )
    return answer.get("can_allocate") == "no" and any(own["decider"] == "disk_threshold" for own in deciders)
