"""`pictag engine`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, say, tell

if TYPE_CHECKING:
    from pictag.node.local import LocalNode

app = typer.Typer(help="The local node, which serves when no URL is set.", no_args_is_help=True)


@app.command()
@command
def start(shared: Shared) -> None:
    """Install and start the local node if need be, and print its URL without the secret."""
    node = _node(shared)
    node.start()
    if shared.json:
        print_json(node.status())
    else:
        say(str(node.status().url))


@app.command()
@command
def url(shared: Shared) -> None:
    """Print the local node's URL with its secret, for curl and other programs. Starts the node if need be."""
    signed = _node(shared).start()
    if shared.json:
        print_json({"url": signed})
    else:
        say(signed)


@app.command()
@command
def stop(shared: Shared) -> None:
    """Stop the local node. Its indices stay."""
    node = _node(shared)
    stopped = node.stop()
    if shared.json:
        print_json(vars(node.status()) | {"stopped": stopped})
    else:
        say("The local node has stopped." if stopped else "The local node was not running.")


@app.command()
@command
def status(shared: Shared) -> None:
    """Show whether the local node runs, and where its files are. A stopped node stays stopped."""
    local = _node(shared)
    local.secure()
    node = local.status()
    if shared.json:
        print_json(node)
        return
    if node.running:
        state = "running" if node.url else "starting"
    else:
        state = "stopped" if node.installed else "not installed"
    rows = {
        "state": state,
        "url": node.url,
        "process": node.pid,
        "version": f"OpenSearch {node.version}",
        "data": node.data,
        "log": node.log,
    }
    print_table(None, ((name, value) for name, value in rows.items() if value))


def _node(shared: Shared) -> LocalNode:
    if shared.collection.url:
        tell("This command is about the local node, not the engine that the URL or Cloud ID names.")
    return shared.collection.node
