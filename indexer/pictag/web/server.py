"""Serving the gallery."""

import asyncio
import errno
import ipaddress
import os
import secrets
import socket
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from dcmrm.errors import StateError, UsageError
from dcmrm.foreign.tagger import DocumentTagger
from pictag.collection import Collection
from pictag.web.api import (
    correction_routes,
    download_routes,
    duplicate_routes,
    ingest_routes,
    people_routes,
    photo_routes,
    scan_routes,
    search_routes,
    word_routes,
)
from pictag.web.gallery import Gallery
from pictag.web.guard import MAX_BODY_BYTES, Access, Guard
from pictag.web.problems import HANDLED, Problem, answer_crash, answer_error
from pictag.web.tiles import tile_origin

_STATIC = Path(__file__).with_name("static")
_PAGES = ("/", "/words", "/review", "/people", "/map", "/duplicates", "/proposals", "/folders")
_SHUTDOWN_SECONDS = 5


class _Config(uvicorn.Config):
    def configure_logging(self) -> None:
        """uvicorn's loggers are the whole program's, which may run another server."""


class _Protocol(H11Protocol):
    """Unlike httptools, h11 bounds the size of a request's address and headers."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # An access log would hold the token and the owner's searches.
        self.access_log = False


class _StaticFiles(StaticFiles):
    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        # Windows takes the type from its registry, where it is often wrong, and browsers then refuse the modules.
        if Path(full_path).suffix == ".js":
            response.headers["content-type"] = "text/javascript; charset=utf-8"
        return response


class Server:
    """Making one takes the port. Port 0 is any free one.

    Every request needs `token`, which is made up unless it is given. `allowed_hosts` are for a proxy or a name on
    the network. `tagger` answers `POST /api/annotate`. `tiles` is the address of the map's tiles, with `{z}`,
    `{x}` and `{y}` in it.
    """

    def __init__(
        self,
        collection: Collection,
        host: str = "127.0.0.1",
        port: int = 0,
        *,
        token: str | None = None,
        allowed_hosts: Sequence[str] = (),
        tagger: DocumentTagger | None = None,
        tiles: str | None = None,
    ) -> None:
        image_origin = None if tiles is None else tile_origin(tiles)
        family, address = _resolve(host, port)
        bound = ipaddress.ip_address(address[0])
        # A name that leads to the network is one that people there will use.
        names = allowed_hosts if bound.is_loopback else [*allowed_hosts, host]
        self._access = Access(address[0], token, names, has_proxy=bool(allowed_hosts))
        self._socket = _listen(family, address)
        shown = (
            socket.gethostname() if bound.is_unspecified else f"[{bound}]" if bound.version == 6 else bound
        )
        self.url = f"http://{shown}:{self._socket.getsockname()[1]}/"
        self.token = self._access.token
        self._gallery = Gallery(collection)
        self._running = threading.RLock()
        config = _Config(
            Guard(_application(self._gallery, self._access, tagger, tiles), self._access, image_origin),
            server_header=False,
            http=_Protocol,
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        self._server = uvicorn.Server(config)

    def invitation(self) -> str:
        """An address to open a browser with. It works once, and only for this user on this computer."""
        self._access.tickets.add(ticket := secrets.token_urlsafe(24))
        return f"{self.url}?ticket={ticket}"

    def run(self) -> None:
        """Answer until Ctrl-C, SIGTERM or `stop`. Every thread that it has started ends before it returns."""
        with self._running, self._socket:
            if self._server.should_exit:
                return
            warming = threading.Thread(target=self._gallery.warm_up, name="warm-up")
            warming.start()
            try:
                with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
                    loop = runner.get_loop()
                    runner.run(self._server.serve([self._socket]))
            finally:
                self._gallery.close()
                warming.join()
                # AnyIO tells the threads that ran a loop's requests to end, and does not wait for them.
                for thread in threading.enumerate():
                    if getattr(thread, "loop", None) is loop:
                        thread.join()

    def stop(self) -> None:
        """Make `run` return. From another thread than the one that runs it, wait for that."""
        self._server.should_exit = True
        with self._running:
            pass


def _application(
    gallery: Gallery, access: Access, tagger: DocumentTagger | None, tiles: str | None
) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        # SIGTERM ends the process before `run` returns.
        gallery.close()

    app = FastAPI(
        title="pictag",
        version=version("pictag"),
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        # FastAPI's own documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # Traces would hold the owner's searches, so no variable of the environment may turn them on.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        max_body_size=MAX_BODY_BYTES,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={"default": {"model": Problem, "description": "Any failure."}},
        exception_handlers={**dict.fromkeys(HANDLED, answer_error), Exception: answer_crash},
    )
    app.state.gallery, app.state.access = gallery, access
    app.state.tagger, app.state.tiles = tagger, tiles
    for routes in (
        search_routes,
        photo_routes,
        correction_routes,
        word_routes,
        people_routes,
        duplicate_routes,
        download_routes,
        scan_routes,
        ingest_routes,
    ):
        app.include_router(routes.router, prefix="/api")
    for path in _PAGES:
        app.add_api_route(path, _page, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/static", _StaticFiles(directory=_STATIC))
    return app


async def _page() -> FileResponse:
    return FileResponse(_STATIC / "index.html")


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise UsageError(f"The host {host!r} is not known. Give --host an address of this machine.") from None
    return family, address


def _listen(family: socket.AddressFamily, address: Any) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        place = f"Port {address[1]} of {address[0]}"
        if error.errno == errno.EADDRINUSE:
            raise StateError(
                f"{place} is in use, perhaps by another `pictag serve`. Stop that, or choose another with --port."
            ) from None
        reason = os.strerror(error.errno or 0).lower()
        raise StateError(f"{place} cannot be used: {reason}. Check --host and --port.") from None
    # Without this an answer's body can wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
