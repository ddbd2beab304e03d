"""Bulk writes that account for every item."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.damage import diagnosed
from dcmrm.engine.refusals import cause, refusal
from dcmrm.errors import EngineError, EngineUnavailable

# Far below the engines' limit of 100 MB, and small beside a node's heap.
MAX_REQUEST_BYTES = 5_000_000
# The engine would wait a minute for a shard. The request is sent again unless the shard turns out to be damaged.
_SHARD_WAIT = "5s"
POSITIONS = {"filter_path": "items.*.status,items.*.error,items.*._seq_no,items.*._version"}


@dataclass(frozen=True)
class Action:
    """One write. It has to be safe to repeat, since an answer can be lost after the write was made."""

    operation: Literal["index", "create", "update", "delete"]
    id: str
    body: Json | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """More of the action line, such as `if_seq_no` or `routing`."""


@dataclass
class Written:
    """The actions that did not apply, by id. All others did."""

    conflicts: set[str] = field(default_factory=set)
    """Somebody else changed, made or deleted the document first."""
    failures: dict[str, str] = field(default_factory=dict)
    """The engine's reason for refusing this one document."""
    positions: dict[str, tuple[int, int]] = field(default_factory=dict)
    """With the parameters `POSITIONS`: the sequence number and the version that each write gave its document."""

    def raise_failures(self) -> None:
        """For documents that the engine has no good reason to refuse."""
        for identifier, reason in self.failures.items():
            raise EngineError(f"The engine refused the document {identifier}: {reason}.")


def bulk(
    engine: Engine, index: str, actions: Sequence[Action], params: Mapping[str, Any] | None = None
) -> Written:
    """Apply the actions. Items that meet a busy engine are sent again; a full disk or a 403 raises."""
    written = Written()
    for pending in _requests(actions):
        _deliver(engine, index, pending, params, written)
    return written


def _deliver(
    engine: Engine,
    index: str,
    pending: list[tuple[Action, bytes]],
    params: Mapping[str, Any] | None,
    written: Written,
) -> None:
    try:
        engine.retry(lambda: _send(engine, index, pending, params, written))
    except EngineError as error:
        # A proxy may take far less than the engine does: nginx's default is 1 MB.
        if error.status != 413 or len(pending) == 1:
            raise
        for half in (pending[: len(pending) // 2], pending[len(pending) // 2 :]):
            _deliver(engine, index, half, params, written)


def _requests(actions: Sequence[Action]) -> Iterator[list[tuple[Action, bytes]]]:
    request: list[tuple[Action, bytes]] = []
    size = 0
    for action in actions:
        lines = orjson.dumps({action.operation: {"_id": action.id, **action.options}}) + b"\n"
        if action.body is not None:
            lines += orjson.dumps(action.body, option=orjson.OPT_SERIALIZE_NUMPY) + b"\n"
        if request and size + len(lines) > MAX_REQUEST_BYTES:
            yield request
            request, size = [], 0
        request.append((action, lines))
        size += len(lines)
    if request:
        yield request


def _send(
    engine: Engine,
    index: str,
    pending: list[tuple[Action, bytes]],
    params: Mapping[str, Any] | None,
    written: Written,
) -> None:
    """One attempt, which leaves in `pending` what is to be sent again."""
    answer = engine.send(
        "POST",
        f"/{index}/_bulk",
        b"".join(lines for _, lines in pending),
        {"filter_path": "items.*.status,items.*.error", "timeout": _SHARD_WAIT, **(params or {})},
    )
    again, passing = [], None
    for (action, lines), item in zip(pending, answer["items"], strict=True):
        result = item[action.operation]
        if "_seq_no" in result:
            written.positions[action.id] = result["_seq_no"], result["_version"]
        if "error" not in result:
            continue
        error = refusal(engine.address, f"a write to {index}", result["status"], result["error"])
        if result["status"] == 409 or error.kind == "document_missing_exception":
            written.conflicts.add(action.id)
        elif isinstance(error, EngineUnavailable):
            again.append((action, lines))
            passing = error
        elif result["status"] == 400 and error.kind != "index_closed_exception":
            written.failures[action.id] = cause(result["error"])[1]
        else:
            raise error
    pending[:] = again
    if passing:
        raise diagnosed(engine, index, passing)
