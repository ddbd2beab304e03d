"""Serving the gallery."""

import errno
import ipaddress
import os
import socket
from collections.abc import Sequence
from typing import Any

import uvicorn

from dcmrm.errors import DcmrmError, UsageError
from pictag.collection import Collection
from pictag.web.app import create_app
from pictag.web.guard import Access

_SHUTDOWN_SECONDS = 5


class Server:
    """Making one takes the port. Port 0 is any free one.

    A token is needed on an address other than the loopback, and with `allowed_hosts`, which are for a proxy or
    a name on the network. Where it is needed and not given, one is made up.
    """

    def __init__(
        self,
        collection: Collection,
        host: str = "127.0.0.1",
        port: int = 0,
        *,
        token: str | None = None,
        allowed_hosts: Sequence[str] = (),
    ) -> None:
        family, address = _resolve(host, port)
        bound = ipaddress.ip_address(address[0])
        # A name that leads to the network is one that people there will use.
        names = allowed_hosts if bound.is_loopback else [*allowed_hosts, host]
        access = Access.at(address[0], token, names)
        self._socket = _listen(family, address)
        shown = (
            socket.gethostname() if bound.is_unspecified else f"[{bound}]" if bound.version == 6 else bound
        )
        self.url = f"http://{shown}:{self._socket.getsockname()[1]}/"
        self.token = access.token
        # An access log would hold the token and the owner's searches.
        config = uvicorn.Config(
            create_app(collection, access),
            log_level="error",
            access_log=False,
            server_header=False,
            # Unlike httptools, it bounds the size of a request's address and headers.
            http="h11",
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Answer until Ctrl-C, SIGTERM or `stop`."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        """Make `run` return, from any thread."""
        self._server.should_exit = True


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
            raise DcmrmError(
                f"{place} is in use, perhaps by another `pictag serve`. Stop that, or choose another with --port."
            ) from None
        reason = os.strerror(error.errno or 0).lower()
        raise DcmrmError(f"{place} cannot be used: {reason}. Check --host and --port.") from None
    # Without this an answer's body can wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
