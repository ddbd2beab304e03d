"""What an engine's refusals mean, and which of them pass with time."""

import re
from typing import Any

from dcmrm.errors import DamagedIndex, EngineError, EngineUnavailable

WITHHELD = frozenset({403, 410})
"""The user lacks the privilege for this endpoint, or the engine is serverless and has none such."""

_TRANSIENT_STATUSES = frozenset({408, 429, 502, 503, 504})
# A node that leaves the cluster in mid-request shows as one of these, whatever the status.
_TRANSIENT_KINDS = frozenset(
    {
        "already_closed_exception",
        "connect_transport_exception",
        "illegal_index_shard_state_exception",
        "no_shard_available_action_exception",
        "node_closed_exception",
        "node_disconnected_exception",
        "node_not_connected_exception",
        "retry_on_primary_exception",
        "search_context_missing_exception",
        "shard_not_found_exception",
        "unavailable_shards_exception",
    }
)
# OpenSearch also blocks new indices, without saying why, when every node's disk is past the high watermark.
_FULL_DISK = re.compile("disk|read.only.{1,3}allow.delete|create-index blocked")
_CORRUPTION = re.compile(r"^corrupt_index_exception|\bCorruptIndexException[\[:]|\(resource=.*IndexInput")


def refusal(address: str, action: str, status: int, error: Any) -> EngineError:
    """The error for an answer's, or a bulk item's, status and `error` member."""
    kind, reason = cause(error)
    said = f"{reason} ({kind or status})"
    is_block = kind.endswith("_block_exception")
    if status == 507 or "No space left on device" in reason or (is_block and _FULL_DISK.search(reason)):
        return EngineError(
            f"The disk of the engine at {address} is full, so it takes no writes: {said}. "
            "Free some space and run the command again.",
            status,
            kind,
        )
    if _CORRUPTION.search(f"{kind} {reason}"):
        return DamagedIndex(
            f"The engine at {address} met damaged files during {action}: {said}.", status, kind
        )
    if is_block:
        # Block 8 is set for a moment while an index is switched for its rebuilt copy. A 503 is an election.
        return (EngineUnavailable if "FORBIDDEN/8/" in reason or status == 503 else EngineError)(
            f"The engine at {address} blocks {action}: {said}. Lift the block and run the command again.",
            status,
            kind,
        )
    if status == 401:
        return EngineError(
            f"The engine at {address} did not accept the credentials (401 Unauthorized). "
            "Check the API key, or the user and password.",
            status,
            kind,
        )
    if status == 403:
        return EngineError(
            f"The engine at {address} forbids {action} (403 Forbidden): {reason}. "
            "Give this user or API key the privilege.",
            status,
            kind,
        )
    if status in _TRANSIENT_STATUSES or kind in _TRANSIENT_KINDS:
        return EngineUnavailable(
            f"The engine at {address} stayed too busy or unavailable for {action}: {said}. "
            "Check its health and free disk space, and run the command again.",
            status,
            kind,
        )
    return EngineError(f"The engine at {address} refused {action}: {said}.", status, kind)


def cause(error: Any) -> tuple[str, str]:
    """The kind and the reason in an `error` member, which a proxy may have replaced by any text."""
    if not isinstance(error, dict):
        return "", " ".join(str(error or "no reason given").split())[:200]
    if roots := error.get("root_cause"):
        error = roots[0]
    reason = str(error.get("reason") or "no reason given")
    if deeper := (error.get("caused_by") or {}).get("reason"):
        reason += f": {deeper}"
    return str(error.get("type", "")), reason[:600]
