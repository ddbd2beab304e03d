"""`pictag serve`."""

import logging
import os
import sys
import threading
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlencode

import typer

from pictag.cli.annotate import Into, Roots
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, say


@command
def serve(
    shared: Shared,
    host: Annotated[
        str,
        typer.Option(help="The address to listen on."),
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also answer to this host name, as behind a proxy."),
    ] = None,
    open_browser: Annotated[bool, typer.Option("--open", help="Open the gallery in the browser.")] = False,
    tiles: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Draw the map with this server's tiles: an address with {z}, {x} and {y}."
        ),
    ] = None,
    annotate: Annotated[
        str | None, typer.Option(metavar="INDEX", help="Also tag documents for this index of your own.")
    ] = None,
    root: Roots = None,
    into: Into = "dcmrm",
) -> None:
    """Search, see and correct the photos in a browser."""
    import webbrowser

    from pictag.tagging.foreign import document_tagger
    from pictag.web.server import Server

    tagger = document_tagger(shared.collection, annotate, into, root=root) if annotate else None
    own_token = os.environ.get("PICTAG_TOKEN") or None
    server = Server(
        shared.collection,
        host,
        port,
        token=own_token,
        allowed_hosts=allow_host or (),
        tagger=tagger,
        tiles=tiles,
    )
    # A token that was made up is shown this once. The owner's own stays out of whatever keeps the output.
    url = server.url if own_token else f"{server.url}?{urlencode({'token': server.token})}"
    if shared.json:
        print_json({"url": url})
    else:
        say(f"The gallery is at {url}")
        say(f"{'Add ?token= and your token to it once. ' if own_token else ''}Press Ctrl-C to stop.")
    sys.stdout.flush()
    # The page of a request that has crashed sends its reader to the terminal.
    crashes = logging.StreamHandler()
    crashes.setLevel(logging.ERROR)
    logging.getLogger("uvicorn.error").addHandler(crashes)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(server.invitation(),), daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
