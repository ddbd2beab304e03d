"""A server of files on loopback, which also stands in for S3."""

import hashlib
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _handle(self):
        self.server.asked.append((self.command, self.path))
        self.server.ports.add(self.client_address[1])
        file = self.server.files.get(unquote(urlsplit(self.path).path))
        status = 404 if file is None else 302 if isinstance(file, str) else 200
        self.send_response_only(status)
        if isinstance(file, str):
            self.send_header("Location", file)
        if isinstance(file, list):
            self.send_header("Connection", "close")
            pieces = file
        else:
            pieces = [file if status == 200 else b""]
            self.send_header("Content-Length", str(len(pieces[0])))
            self.send_header("ETag", hashlib.md5(pieces[0]).hexdigest())
        self.end_headers()
        with suppress(ConnectionError):
            for piece in pieces if self.command == "GET" else ():
                self.wfile.write(piece)
                time.sleep(0.02 * (len(pieces) > 1))

    do_GET = do_HEAD = _handle


@contextmanager
def file_server(files):
    """By path, the bytes to send, a list of pieces to send slowly with no length, or a string to redirect to.

    The server has `url`, `files`, `asked`, which lists the requests, and `ports`, which has one for each connection.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.files = f"http://127.0.0.1:{server.server_port}", files
        server.asked, server.ports = [], set()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
