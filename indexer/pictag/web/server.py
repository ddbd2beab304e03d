"""Serving the gallery."""

import errno
import ipaddress
import re
import secrets
import socket
from collections.abc import Sequence

import uvicorn

from dcmrm.errors import DcmrmError, UsageError
from pictag.jobs.collection import Collection
from pictag.web.app import create_app
from pictag.web.guard import Access

_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,200}")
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
        if token is not None and not _TOKEN.fullmatch(token):
            raise UsageError("The token must be 16 to 200 letters, digits or any of ._~+/=-. Choose another.")
        self._socket = _listen(host, port)
        address = ipaddress.ip_address(self._socket.getsockname()[0])
        machine = socket.gethostname()
        is_exposed = not address.is_loopback or bool(allowed_hosts)
        self.token = token or (secrets.token_urlsafe(24) if is_exposed else None)
        shown = machine if address.is_unspecified else f"[{address}]" if address.version == 6 else address
        self.url = f"http://{shown}:{self._socket.getsockname()[1]}/"
        names = frozenset(name.lower() for name in (host, machine, f"{machine}.local", *allowed_hosts))
        # An access log would hold the token and the owner's searches.
        config = uvicorn.Config(
            create_app(collection, Access(self.token, names)),
            log_level="error",
            access_log=False,
            server_header=False,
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


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise DcmrmError(
                f"Port {port} of {host} is in use, perhaps by another `pictag serve`. "
                "Stop that, or choose another with --port."
            ) from None
        reason = getattr(error, "strerror", None) or error
        raise DcmrmError(
            f"Cannot listen on {host!r}, port {port}: {reason}. Check --host and --port."
        ) from None
    # asyncio sets this only on sockets of its own. Without it an answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
