"""Making an index."""

import re

from dcmrm.engine.client import Engine, Json
from dcmrm.errors import EngineError

# A new shard starts within a second or two. One that takes longer for another cause is waited for later.
_SHARD_SECONDS = 10
_NOT_SERVERLESS = re.compile(r"Settings \[([^]]*)\] are not available when running in serverless mode")


def put_index(engine: Engine, index: str, body: Json) -> None:
    """Elasticsearch accepts an index on full disks, and then lets every write to it wait for a shard."""
    try:
        answer = engine.request("PUT", f"/{index}", body, {"timeout": f"{_SHARD_SECONDS}s"})
    except EngineError as error:
        # Elastic Serverless chooses the shards and replicas itself, and lists the settings that it refuses.
        listed = _NOT_SERVERLESS.search(str(error))
        refused = {own.strip().removeprefix("index.") for own in listed[1].split(",")} if listed else set()
        if not refused & body.get("settings", {}).keys():
            raise
        kept = {name: value for name, value in body["settings"].items() if name not in refused}
        put_index(engine, index, body | {"settings": kept})
        return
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
