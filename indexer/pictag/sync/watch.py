"""Waiting for files to change."""

import os
import threading
import time
from collections.abc import Iterator, Sequence

from pictag.photo import AnyPath

# A card being copied should give a few runs, not one for each file.
_QUIET_MILLISECONDS = 1_000
_LONGEST_WAIT_MILLISECONDS = 30_000
# Network drives report no changes, and a drive that was mounted again is no longer watched.
_RESCAN_SECONDS = 300


def changes(paths: Sequence[AnyPath], stop: threading.Event | None = None) -> Iterator[None]:
    """Yields once the watch has begun, and again after each change, also one made between two yields."""
    from watchfiles import watch

    existing = [path for path in map(os.path.expanduser, paths) if os.path.exists(path)]
    if not existing:
        yield
        return
    due = 0.0
    for changed in watch(
        *existing,
        watch_filter=None,
        step=_QUIET_MILLISECONDS,
        debounce=_LONGEST_WAIT_MILLISECONDS,
        rust_timeout=_QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
        stop_event=stop,
    ):
        if changed or time.monotonic() > due:
            yield
            due = time.monotonic() + _RESCAN_SECONDS
