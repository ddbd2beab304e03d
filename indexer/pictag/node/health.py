"""Asking the node whether it can serve, and reading from its log why it cannot."""

import http.client
import json
import re
from contextlib import closing
from enum import Enum, auto
from pathlib import Path

from pictag.node.layout import Layout

# Text that the log may hold, and what to do then. The first match counts.
REMEDIES = (
    ("No space left on device", "Make room on that disk."),
    ("failed to obtain node locks", "Check that {data} is writable and that no other engine uses it."),
    ("AccessDenied|Permission denied", "Check the owner of {root}, and that its disk lets programs run."),
    ("OutOfMemory|insufficient memory|Could not reserve", "Close other programs to free 1 GB of memory."),
    ("Corrupt|IndexFormatToo", "Move {data} aside, then restore a backup or index again."),
    ("ClassNotFound|NoClassDefFound|ZipException|JAR|jar", "Delete {runtime} to have it installed again."),
)
DEFAULT_REMEDY = "Run the command again; if that fails, delete {runtime} to have it installed again."


class Health(Enum):
    SILENT = auto()
    RECOVERING = auto()
    DAMAGED = auto()
    USABLE = auto()


def check(port: int, name: str) -> Health:
    """How the node called `name` is doing. Anything else that answers on `port` counts as silence."""
    # Not urllib, which would send this through the user's HTTP proxy.
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/_cluster/health?local=true")
            health = json.load(connection.getresponse())
    except (OSError, http.client.HTTPException, ValueError):
        return Health.SILENT
    if not isinstance(health, dict) or health.get("cluster_name") != name:
        return Health.SILENT
    if health["status"] != "red":
        return Health.USABLE
    busy = health["initializing_shards"] or health["number_of_in_flight_fetch"]
    return Health.DAMAGED if health["unassigned_shards"] and not busy else Health.RECOVERING


def explain_exit(layout: Layout) -> str:
    """The cause and the remedy for a node that has ended by itself."""
    failure = _failure_lines(layout.log)
    causes = [
        line
        for line in failure
        if re.match(r"(Caused by: |Likely root cause: )?[\w.$]+(Exception|Error)", line)
    ]
    if causes:
        cause = causes[-1].removeprefix("Caused by: ")
    else:
        cause = failure[0] if failure else "it was ended from outside, perhaps for lack of memory"
    text = "\n".join(failure)
    remedy = next((remedy for sign, remedy in REMEDIES if re.search(sign, text)), DEFAULT_REMEDY)
    remedy = remedy.format(root=layout.root, data=layout.data, runtime=layout.runtime)
    return f"{cause[:400].rstrip('.')}. {remedy} The log is {layout.log}."


def _failure_lines(log: Path) -> list[str]:
    """The log from its first error on, without stack frames."""
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    lines = [line for line in lines if line and not line[0].isspace()]
    for number, line in enumerate(lines):
        if re.search(r"\[ERROR|Error|Exception|insufficient memory", line):
            return lines[number:]
    return []
