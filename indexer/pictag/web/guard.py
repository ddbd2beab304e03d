"""Who may ask: checks of the Host, the Origin and the token, before any route sees a request."""

import hmac
import ipaddress
import re
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dcmrm.errors import UsageError
from pictag.web.errors import problem

# The largest request, a correction of 5,000 photos, takes a third of this.
MAX_BODY_BYTES = 1_000_000
_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,200}")
_COOKIE_SECONDS = 30 * 24 * 3600
# Trusted Types make the browser refuse any string as markup, so users' text cannot become any.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


@dataclass(frozen=True)
class Access:
    """Without a token, the gallery answers to the loopback's names alone."""

    token: str | None = None
    hosts: frozenset[str] = frozenset()
    """The further names, in lower case, by which a holder of the token may reach it."""

    @classmethod
    def at(cls, address: str, token: str | None = None, allowed_hosts: Sequence[str] = ()) -> "Access":
        """For a gallery on this IP address. Where others can reach it and no token is given, one is made up."""
        if token is not None and not _TOKEN.fullmatch(token):
            raise UsageError("The token must be 16 to 200 letters, digits or any of ._~+/=-. Choose another.")
        is_exposed = bool(allowed_hosts) or not ipaddress.ip_address(address).is_loopback
        machine = socket.gethostname()
        return cls(
            token or (secrets.token_urlsafe(24) if is_exposed else None),
            frozenset(name.lower() for name in (machine, f"{machine}.local", *allowed_hosts)),
        )

    def allows(self, host: str) -> bool:
        """A page of another site can point its own name at this machine, but it cannot pose as an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if name == "localhost":
            return True
        with suppress(ValueError):
            return ipaddress.ip_address(name).is_loopback or self.token is not None
        return self.token is not None and name in self.hosts

    def accepts(self, token: str) -> bool:
        return self.token is None or hmac.compare_digest(token.encode(), self.token.encode())


class Guard:
    """Plain ASGI, which costs far less a request than Starlette's `BaseHTTPMiddleware`."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = [*message["headers"], *_HEADERS]
                if not any(name == b"cache-control" for name, _ in headers):
                    headers.append((b"cache-control", b"private, no-cache"))
                message["headers"] = headers
            await send(message)

        request = Request(scope)
        answer = self._check_source(request) or self._check_token(request) or _check_length(request)
        await (answer or self._app)(scope, receive, send_guarded)

    def _check_source(self, request: Request) -> Response | None:
        headers = request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._access.allows(host):
            return problem(
                "forbidden",
                "The gallery does not answer to this host name. Use the address that `pictag serve` printed, "
                "or start it with `--allow-host NAME`.",
            )
        is_foreign = origin is not None and origin.lower().partition("://")[2] != host.lower()
        # A picture on another site's page is asked for without an Origin. A link from there is welcome.
        is_embedded = (
            headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and headers.get("sec-fetch-dest") != "document"
        )
        if is_foreign or is_embedded:
            return problem("forbidden", "Pages of other sites may not use the gallery. Open it directly.")
        return None

    def _check_token(self, request: Request) -> Response | None:
        if self._access.token is None:
            return None
        # Browsers share cookies between the ports of a host.
        cookie = f"pictag-token-{request.scope['server'][1]}"
        # A plus sign that was pasted into an address arrives as a space.
        pasted = request.query_params.get("token", "").replace(" ", "+")
        if request.method == "GET" and self._access.accepts(pasted):
            return _remember(request, cookie, self._access.token)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self._access.accepts(bearer if scheme.lower() == "bearer" else request.cookies.get(cookie, "")):
            return None
        refusal = problem(
            "unauthorized",
            "This gallery needs its token. Open its address with `?token=TOKEN` at the end, as `pictag serve` "
            "printed it, or send the header `Authorization: Bearer TOKEN`.",
        )
        refusal.headers["www-authenticate"] = "Bearer"
        return refusal


def _check_length(request: Request) -> Response | None:
    """Starlette's own limit would refuse a stated length in plain text, unlike every other failure."""
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and float(stated) > MAX_BODY_BYTES:
        return problem("too_large", f"The request is over {MAX_BODY_BYTES:,} bytes. Send it in parts.")
    return None


def _remember(request: Request, cookie: str, token: str) -> Response:
    """Move the token from the address, which people bookmark and pass on, into a cookie."""
    query = request.url.remove_query_params("token").query
    # A target that starts with two slashes would name another host.
    path = quote("/" + request.scope["path"].lstrip("/"))
    response = RedirectResponse(f"{path}?{query}" if query else path, 303)
    response.set_cookie(cookie, token, _COOKIE_SECONDS, secure=request.url.scheme == "https", httponly=True)
    return response
