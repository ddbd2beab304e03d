"""Reaching a conda channel, also from behind a SOCKS proxy."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import getproxies

from rattler import Channel, Client, Config

# Naming any proxy makes rattler ignore those of the environment. This one is for HTTPS, which the relay is not.
_DIRECT = '[proxy-config]\nhttps = "http://127.0.0.1"'
_TIMEOUT_SECONDS = 60


@contextmanager
def open_channel(name: str) -> Iterator[tuple[str, Client]]:
    """The channel's address, which ends in a slash, and a client for it.

    rattler knows only HTTP proxies. Behind a SOCKS proxy it is given a relay on this computer instead.
    """
    address, proxies = Channel(name).base_url.rstrip("/") + "/", getproxies()
    if not proxies.get("https", proxies.get("all", "")).startswith("socks"):
        yield address, Client.default_client()
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), _relay_to(address)) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield (
                f"http://127.0.0.1:{relay.server_port}/channel/",
                Client.from_config(Config.from_toml(_DIRECT)),
            )
        finally:
            relay.shutdown()


def _relay_to(address: str) -> type[BaseHTTPRequestHandler]:
    import httpx2

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url, has_begun = address + self.path.removeprefix("/channel/"), False
            try:
                with httpx2.stream(
                    self.command, url, follow_redirects=True, timeout=_TIMEOUT_SECONDS
                ) as answer:
                    self.send_response(answer.status_code)
                    self.end_headers()
                    has_begun = True
                    for part in answer.iter_bytes():
                        self.wfile.write(part)
            except (httpx2.HTTPError, OSError):
                # A download that is cut short fails its checksum.
                if not has_begun:
                    with suppress(OSError):
                        self.send_error(502)

        do_HEAD = do_GET

        def log_message(self, *_: object) -> None:
            pass

    return Relay
