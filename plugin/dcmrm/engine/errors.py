"""What an engine's refusals mean, and which of them pass with time."""

from typing import Any

from dcmrm.errors import DcmrmError

_PASSING_STATUSES = frozenset({408, 429, 502, 503, 504})
# A node that leaves the cluster in mid-request shows as one of these, whatever the status.
_PASSING_KINDS = frozenset(
    {
        "no_shard_available_action_exception",
        "node_closed_exception",
        "node_disconnected_exception",
        "node_not_connected_exception",
        "unavailable_shards_exception",
        "illegal_index_shard_state_exception",
    }
)


class EngineError(DcmrmError):
    """The engine refused a request or did not answer. `kind` is its own name for the cause."""

    def __init__(self, message: str, status: int | None = None, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


class PassingError(EngineError):
    """A failure that the same request may not meet a moment later."""


def refusal(address: str, action: str, status: int, error: Any) -> EngineError:
    """The error for an answer's, or a bulk item's, status and `error` member."""
    kind, reason = cause(error)
    said = f"{reason} ({kind or status})"
    if kind == "cluster_block_exception" and ("disk" in reason or "read-only-allow-delete" in reason):
        return EngineError(
            f"The disk of the engine at {address} is full, so it takes no writes: {said}. "
            "Free some space and run the command again.",
            status,
            kind,
        )
    if kind == "cluster_block_exception":
        # An index is blocked for a moment while it is switched for its rebuilt copy.
        return PassingError(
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
    if status in _PASSING_STATUSES or kind in _PASSING_KINDS:
        return PassingError(
            f"The engine at {address} stayed too busy or unavailable for {action}: {said}. "
            "Check its health and run the command again.",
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
