"""Finding and ending the node's process, and never another."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from pictag.node import settings

# A node flushes its indices on the way down. Killing it after that loses nothing: it has a write-ahead log.
STOP_SECONDS = 30


def node_name(root: Path) -> str:
    """A name that follows the folder when it is moved, and that a copy of the folder does not share."""
    folder = root.stat()
    return f"pictag-{folder.st_dev:x}-{folder.st_ino:x}"


def is_node(process: psutil.Process, name: str) -> bool:
    try:
        arguments = process.cmdline()
    except psutil.Error:
        return False
    return arguments[1:2] == [settings.marker(name)] and settings.MAIN_CLASS in arguments


def find_node(name: str, likely_pid: int | None = None) -> psutil.Process | None:
    """The live process of the node called `name`. A recorded process id is only where the search begins."""
    if likely_pid is not None:
        with suppress(psutil.Error):
            if is_node(process := psutil.Process(likely_pid), name):
                return process
    for pid in psutil.pids():
        with suppress(psutil.Error):
            if is_node(process := psutil.Process(pid), name):
                return process
    return None


def end(process: psutil.Process) -> None:
    """Return once `process` has let go of its files. psutil checks that its id has not been reused."""
    with suppress(psutil.NoSuchProcess):
        for send in (process.terminate, process.kill):
            send()
            deadline = time.monotonic() + STOP_SECONDS
            while time.monotonic() < deadline:
                if _has_ended(process):
                    return
                time.sleep(0.05)


def _has_ended(process: psutil.Process) -> bool:
    # In a container without an init process, nobody collects an orphan, and it stays a zombie for good.
    return not process.is_running() or (
        process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    )
