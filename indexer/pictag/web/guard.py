"""Who may ask: checks of the Host, the Origin and the token, before any route sees a request."""

import hmac
import ipaddress
import os
import re
import secrets
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import psutil
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dcmrm.errors import UsageError
from pictag.web.error_page import STYLE_SOURCE, is_navigation
from pictag.web.problems import problem

# The largest request, a correction of 5,000 photos, takes a third of this.
MAX_BODY_BYTES = 1_000_000
_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,200}")
_LOOPBACK_HOST = re.compile(
    r"(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:(?P<port>[0-9]{1,5}))?", re.IGNORECASE
)
_PROXY_HEADER = re.compile(r"via$|(x-)?forwarded|x-original-|cf-|tailscale-|.*(real|client)-ip$")
_COOKIE_SECONDS = 30 * 24 * 3600
# Trusted Types make the browser refuse any string as markup, so users' text cannot become any.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' {style}; img-src {images}; "
    "connect-src 'self'; media-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Access:
    """The token of a gallery on this IP address, made up unless it is given, and what may stand in for it.

    A browser sends a host's cookies to all its ports, and so to any other user's server there. It therefore never
    holds the token, but two halves that work only together: a cookie, and a key in the page's own storage.
    """

    def __init__(
        self,
        address: str,
        token: str | None = None,
        allowed_hosts: Sequence[str] = (),
        *,
        has_proxy: bool = False,
    ) -> None:
        if token is not None and not _TOKEN.fullmatch(token):
            raise UsageError("The token must be 16 to 200 letters, digits or any of ._~+/=-. Choose another.")
        self.token = token or secrets.token_urlsafe(24)
        self.cookie, self.key = (
            hmac.new(self.token.encode(), half, "sha256").hexdigest() for half in (b"c", b"k")
        )
        self.tickets: set[str] = set()
        """Each lets in one browser, if that runs as the gallery's own user."""
        self._is_shared = bool(token or allowed_hosts) or not ipaddress.ip_address(address).is_loopback
        self._has_proxy = has_proxy
        machine = socket.gethostname()
        self._hosts = {name.lower() for name in (machine, f"{machine}.local", *allowed_hosts)}

    def allows(self, host: str) -> bool:
        """A page of another site can point its own name at this machine, but it cannot pose as an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if name == "localhost":
            return True
        with suppress(ValueError):
            return ipaddress.ip_address(name).is_loopback or self._is_shared
        return self._is_shared and name in self._hosts

    def is_owner(self, request: Request) -> bool:
        """Whether a request that has passed the guard comes straight from this user's program on this computer.

        A proxy here may well run as this user, so any sign of one counts against it.
        """
        headers, client, server = request.headers, request.scope["client"], request.scope["server"]
        # Unless told otherwise, nginx adds no header, but speaks HTTP/1.0.
        if (
            self._has_proxy
            or request.scope["http_version"] == "1.0"
            or any(map(_PROXY_HEADER.match, headers))
        ):
            return False
        host = _LOOPBACK_HOST.fullmatch(headers.get("host", ""))
        # A tunnel shows in the port, and a proxy that rewrites the Host in the page's own address.
        return bool(
            host
            and int(host["port"] or 80) == server[1]
            and headers.get("referer", f"http://{host[0]}/").startswith(f"http://{host[0]}/")
            and _is_own_connection(client, server)
        )


class Guard:
    """Plain ASGI, which costs far less a request than Starlette's `BaseHTTPMiddleware`."""

    def __init__(self, app: ASGIApp, access: Access, image_origin: str | None = None) -> None:
        """`image_origin` is the one other site whose pictures a page may show."""
        self._app = app
        self._access = access
        images = f"'self' {image_origin}" if image_origin else "'self'"
        policy = _POLICY.format(style=STYLE_SOURCE, images=images)
        self._headers = [(b"content-security-policy", policy.encode()), *_HEADERS]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = [*message["headers"], *self._headers]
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
        access, query, path = self._access, request.query_params, request.scope["path"]
        # A plus sign that was pasted into an address arrives as a space. A paste into the form may bring spaces.
        given = query.get("token", "")
        is_given = any(_equal(own, access.token) for own in (given.replace(" ", "+"), given.strip()))
        if request.method == "GET" and (is_given or self._takes_ticket(request)):
            return _remember(request, access)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        cookie = request.cookies.get(_cookie_name(request), "")
        if _equal(bearer if scheme.lower() == "bearer" else cookie, access.token):
            return None
        shows_nothing = not path.startswith("/api/") or path == "/api/openapi.json"
        key = request.headers.get("pictag-key") or query.get("key", "")
        if _equal(cookie, access.cookie) and (shows_nothing or _equal(key, access.key)):
            return None
        return problem(
            "unauthorized",
            "This gallery needs its token. Open its address with `?token=TOKEN` at the end, as `pictag serve` "
            "printed it, or send the header `Authorization: Bearer TOKEN`.",
        )

    def _takes_ticket(self, request: Request) -> bool:
        """A ticket is on the browser's command line, where every user can read it."""
        ticket = request.query_params.get("ticket")
        # That header makes the server report another client than the one that is connected.
        if ticket not in self._access.tickets or "x-forwarded-for" in request.headers:
            return False
        if not _is_own_connection(request.scope["client"], request.scope["server"]):
            return False
        self._access.tickets.remove(ticket)
        return True


def _is_own_connection(client: tuple[str, int], server: tuple[str, int]) -> bool:
    """Whether a program of this user on this computer has made it. Root counts too: it relays for WSL."""
    if client[0] != server[0] and not ipaddress.ip_address(client[0]).is_loopback:
        return False
    if sys.platform == "linux":
        tables = "".join(table.read_text() for table in Path("/proc/net").glob("tcp*"))
        # A row has both addresses, the state (01 is established), three more columns and the user.
        row = rf":{client[1]:04X} \w+:{server[1]:04X} (\w+)(?: +\S+){{3}} +(\d+)"
        states, users = zip(("", "0"), *re.findall(row, tables), strict=True)
        return "01" in states and set(users) <= {"0", str(os.geteuid())}
    user = psutil.Process().username()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.username() == user and any(
                own.laddr == tuple(client) for own in process.net_connections()
            ):
                return True
    return False


def _equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _cookie_name(request: Request) -> str:
    return f"pictag-token-{request.scope['server'][1]}"


def _check_length(request: Request) -> Response | None:
    """Starlette's own limit would refuse a stated length in plain text, unlike every other failure."""
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and float(stated) > MAX_BODY_BYTES:
        return problem("too_large", f"The request is over {MAX_BODY_BYTES:,} bytes. Send it in parts.")
    return None


def _remember(request: Request, access: Access) -> Response:
    """Take the token out of the address, which people bookmark and pass on. The page's script takes the key out."""
    address = request.url.remove_query_params(["token", "ticket"])
    is_browser = is_navigation(request)
    query = (address.include_query_params(key=access.key) if is_browser else address).query
    # A target that starts with two slashes would name another host.
    path = quote("/" + request.scope["path"].lstrip("/"))
    response = RedirectResponse(f"{path}?{query}" if query else path, 303)
    response.set_cookie(
        _cookie_name(request),
        access.cookie if is_browser else access.token,
        _COOKIE_SECONDS,
        secure=request.url.scheme == "https",
        httponly=True,
    )
    return response
