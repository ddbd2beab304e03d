"""Starting the node on Windows, where it always runs as the caller."""

import ctypes
import subprocess
import sys
import warnings
from pathlib import Path

import psutil

from dcmrm.errors import EngineError
from dcmrm.progress import Progress
from pictag.node.configuration import Layout, java_environment

assert sys.platform == "win32"

_LONGEST_PATH = 32_768


def reachable_root(root: Path, progress: Progress) -> Path:
    """The path by which Java reaches `root`. It reads its own path and its arguments in the system's code page."""
    short = ctypes.create_unicode_buffer(_LONGEST_PATH)
    ctypes.windll.kernel32.GetShortPathNameW(str(root), short, _LONGEST_PATH)
    for path in (str(root), short.value):
        if path and path.encode("mbcs", "replace").decode("mbcs") == path:
            return Path(path)
    raise EngineError(
        f"Java cannot read the name {root} on this computer. Set PICTAG_HOME to a folder named in plain letters."
    )


def spawn(command: list[str], layout: Layout, seen_as: Path) -> None:
    """Leave the node running with a hidden console of its own, which Ctrl-C and a closed terminal do not reach."""
    # Python warns of a child that nobody waits for.
    with layout.log.open("ab") as output, warnings.catch_warnings(action="ignore", category=ResourceWarning):
        subprocess.Popen(
            command,
            cwd=Layout(seen_as).server,
            env=java_environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            creationflags=subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP,
        )


def is_owners(process: psutil.Process, layout: Layout) -> bool:
    """Whether the process is run by somebody whose node this is."""
    return process.username() == psutil.Process().username()
