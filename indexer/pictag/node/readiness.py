"""Asking the node whether it can serve, and reading from its log why it cannot."""

import http.client
import json
import re
from contextlib import closing
from pathlib import Path
from typing import Any

from pictag.node.configuration import Layout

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


def ask(port: int, path: str, headers: dict[str, str]) -> tuple[int | None, Any]:
    """The status and JSON of the answer, or two Nones."""
    # Not urllib, which would send this through the user's HTTP proxy.
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, json.load(response)
    except (OSError, http.client.HTTPException, ValueError):
        return None, None


def unopened_indices(port: int, headers: dict[str, str]) -> list[str] | None:
    """The indices that the node has given up opening. None while it is silent or still at work on any."""
    status, health = ask(port, "/_cluster/health?local=true", headers)
    if status != 200:
        return None
    if health["status"] != "red":
        return []
    status, state = ask(port, "/_cluster/state/routing_table?local=true", headers)
    return given_up(state["routing_table"]) if status == 200 else None


def given_up(routing_table: dict[str, Any]) -> list[str] | None:
    """Only the node's own verdict counts: on a busy computer a healthy shard may wait any time for its turn."""
    waiting = [
        copy
        for index in routing_table["indices"].values()
        for copies in index["shards"].values()
        for copy in copies
        if copy["primary"] and copy["state"] != "STARTED"
    ]
    verdicts = {copy.get("unassigned_info", {}).get("allocation_status") for copy in waiting}
    if waiting and verdicts <= {"no_valid_shard_copy", "deciders_no"}:
        return sorted({copy["index"] for copy in waiting})
    return None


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
