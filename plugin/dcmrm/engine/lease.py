"""A lock kept in the engine, for work that must not overlap even between machines."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psutil

from dcmrm.engine.bulk import Action
from dcmrm.engine.documents import Document, Documents
from dcmrm.errors import EngineError, StateError
from dcmrm.progress import SILENT, Progress

LEASE_ID = "lease"
_BEAT_SECONDS = 2.0
# Measured on the waiter's own clock, so the machines' clocks need not agree.
_ABANDONED_SECONDS = 30.0
_POLL_SECONDS = 0.2


class Lease:
    """The holder rewrites one document every few seconds; one that stops is taken for dead."""

    def __init__(self, state: Documents) -> None:
        self._state = state
        self._lock = threading.RLock()
        self._owner: str | None = None

    @contextmanager
    def held(self, progress: Progress = SILENT) -> Iterator[None]:
        """Wait for the lease and hold it. A thread that holds it may ask again."""
        with self._lock:
            if self._owner:
                yield
                return
            owner = self._owner = uuid.uuid4().hex
            done = threading.Event()
            heart = threading.Thread(target=self._beat, args=(owner, done), daemon=True)
            try:
                self._acquire(owner, progress)
                heart.start()
                yield
            finally:
                self._owner = None
                done.set()
                if heart.is_alive():
                    heart.join()
                self._release(owner)

    def check(self) -> None:
        """Before a step that cannot be undone: a holder that stalled, as in a sleeping laptop, may have lost it."""
        if not (self._owner and _renew(self._state, self._owner)):
            raise StateError("Another command took over the index while this one was stalled. Run it again.")

    def _acquire(self, owner: str, progress: Progress) -> None:
        seen, since = None, time.monotonic()
        with ExitStack() as waiting:
            while (current := _read(self._state)) is None or current.source["owner"] != owner:
                if current is None:
                    self._state.write([Action("create", LEASE_ID, _claim(owner))]).raise_failures()
                    continue
                if seen is None:
                    advance = waiting.enter_context(
                        progress.task("Waiting for another command that works on this index")
                    )
                if current.version != seen:
                    seen, since = current.version, time.monotonic()
                if _has_died(current) or time.monotonic() > since + _ABANDONED_SECONDS:
                    self._state.write([Action("index", LEASE_ID, _claim(owner), current.version)])
                else:
                    # A report lets the caller give up waiting.
                    advance(0)
                    time.sleep(_POLL_SECONDS)

    def _beat(self, owner: str, done: threading.Event) -> None:
        while not done.wait(_BEAT_SECONDS):
            with suppress(EngineError):
                if not _renew(self._failing_fast(), owner):
                    return

    def _release(self, owner: str) -> None:
        state = self._failing_fast()
        with suppress(EngineError):
            if (current := _read(state)) and current.source["owner"] == owner:
                state.write([Action("delete", LEASE_ID, None, current.version)])

    def _failing_fast(self) -> Documents:
        """An engine that has gone must not hold up the error that says so: the lease lapses by itself."""
        return Documents(self._state.engine.failing_fast(), self._state.name)


def _read(state: Documents) -> Document | None:
    return state.get([LEASE_ID]).get(LEASE_ID)


def _renew(state: Documents, owner: str) -> bool:
    while (current := _read(state)) and current.source["owner"] == owner:
        if not state.write([Action("index", LEASE_ID, _claim(owner), current.version)]).conflicts:
            return True
    return False


def _claim(owner: str) -> dict[str, object]:
    return {"id": LEASE_ID, "owner": owner, "machine": _machine(), "pid": os.getpid()}


def _machine() -> str:
    """Containers can share a host name and still not see each other's processes."""
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace}"


def _has_died(lease: Document) -> bool:
    return lease.source["machine"] == _machine() and not psutil.pid_exists(lease.source["pid"])
