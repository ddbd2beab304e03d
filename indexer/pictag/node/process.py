"""The node's process: launching it, finding it and ending it."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from pictag.node import configuration
from pictag.node.configuration import Layout

if sys.platform == "win32":
    from pictag.node import windows as system
else:
    from pictag.node import posix as system

reachable_root = system.reachable_root

# A node flushes its indices on the way down. Killing it loses nothing, since it has a write-ahead log.
# On Windows that is the only way to end it.
STOP_SECONDS = 30


def launch(layout: Layout, seen_as: Path, last_port: int | None, java_options: list[str]) -> None:
    """Start the node so that it outlives the caller. `seen_as` is what `reachable_root` returned."""
    name = node_name(layout.root)
    configuration.write_config(layout, configuration.engine_settings(name, last_port))
    layout.data.mkdir(mode=0o700, exist_ok=True)
    if layout.log.exists():
        layout.log.replace(layout.log.with_suffix(".previous.log"))
    system.spawn(configuration.command(Layout(seen_as), name, *java_options), layout, seen_as)


def node_name(root: Path) -> str:
    """A name that follows the folder when it is moved, and that a copy of the folder does not share."""
    folder = root.stat()
    return f"pictag-{folder.st_dev:x}-{folder.st_ino:x}"


def node_arguments(process: psutil.Process, layout: Layout) -> list[str]:
    """The command line of `process` if it is this folder's live node, and otherwise an empty list."""
    with suppress(psutil.Error, FileNotFoundError):
        arguments = process.cmdline()
        if (
            arguments[1:2] == [configuration.marker(node_name(layout.root))]
            and configuration.MAIN_CLASS in arguments
            # Anybody can give a process the same command line.
            and system.is_owners(process, layout)
        ):
            return arguments
    return []


def find_node(layout: Layout, likely_pid: int | None = None) -> psutil.Process | None:
    """The node's live process. A recorded process id is only where the search begins."""
    for pid in [likely_pid, *psutil.pids()] if likely_pid else psutil.pids():
        with suppress(psutil.Error):
            if node_arguments(process := psutil.Process(pid), layout):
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
