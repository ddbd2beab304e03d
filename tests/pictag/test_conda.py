"""Downloads from behind a SOCKS proxy, which rattler itself cannot use."""

import asyncio
import socket
import socketserver
import threading

import pytest
from rattler.package_streaming import download_bytes

from pictag.conda import open_channel

CONTENT = bytes(range(256)) * 1000


class Proxy(socketserver.StreamRequestHandler):
    """Speaks SOCKS 5, and then answers in the place of the host that was asked for."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        host = self.rfile.read(self.rfile.read(5)[4])
        self.rfile.read(2)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        self.server.asked.append((host.decode(), self.rfile.readline().decode().split()[1]))
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(CONTENT) + CONTENT)


def download_through(port, monkeypatch):
    for name in ("http", "https", "all"):
        monkeypatch.setenv(f"{name}_proxy", f"socks5h://127.0.0.1:{port}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with open_channel("http://localhost/forge") as (channel, client):
        return asyncio.run(download_bytes(client, channel + "noarch/a.conda"))


def test_a_package_comes_through_the_proxy(monkeypatch):
    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.asked = []
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        assert download_through(proxy.server_address[1], monkeypatch) == CONTENT
    assert proxy.asked == [("localhost", "/forge/noarch/a.conda")]


def test_a_proxy_that_refuses_is_an_error(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(Exception, match="502"):
            download_through(closed.getsockname()[1], monkeypatch)
