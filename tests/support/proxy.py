"""A proxy on loopback that puts faults between the product and a real engine."""

import http.client
import json
import threading
from collections import Counter
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from dcmrm.engine.connection import Connection


class Exchange(BaseHTTPRequestHandler):
    """One request. Each public method is one way to answer it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        self._reply(*self._ask(self.body))

    def too_many_requests(self):
        self._refuse(429, "es_rejected_execution_exception", "rejected execution of coordinating operation")

    def unavailable(self):
        self._reply(503, {}, b"no healthy upstream")

    def gateway_timeout_after(self):
        self._ask(self.body)
        self._reply(504, {"Content-Type": "text/html"}, b"<h1>504 Gateway Time-out</h1>")

    def drop_before(self):
        self.close_connection = True

    def drop_after(self):
        self._ask(self.body)
        self.drop_before()

    def cut_answer(self):
        status, headers, body = self._ask(self.body)
        self._reply(status, headers, body, len(body) // 2)
        self.drop_before()

    def hang_before(self):
        """Silence, until the client gives up."""
        self.rfile.read()
        self.drop_before()

    def hang_after(self):
        self._ask(self.body)
        self.hang_before()

    def arrive_late(self):
        """The request reaches the engine when the client has given up and is sending it again."""
        self.hang_before()
        self._ask(self.body)

    def reject_some_items(self):
        """As a busy shard does: the bulk request succeeds, without every second item."""
        if "/_bulk" not in self.path:
            return self.too_many_requests()
        lines, items = iter(self.body.splitlines(keepends=True)), []
        for line in lines:
            [operation] = json.loads(line)
            items.append((operation, line if operation == "delete" else line + next(lines)))
        status, headers, body = self._ask(b"".join(text for _, text in items[::2]))
        applied = iter(json.loads(body)["items"])
        rejected = {
            "status": 429,
            "error": {"type": "es_rejected_execution_exception", "reason": "queue is full"},
        }
        results = [
            {operation: rejected} if at % 2 else next(applied) for at, (operation, _) in enumerate(items)
        ]
        return self._reply(status, headers, json.dumps({"errors": True, "items": results}).encode())

    def too_large(self):
        self._reply(413, {"Content-Type": "text/html"}, b"<h1>413 Request Entity Too Large</h1>")

    def echo_headers(self):
        self._reply(
            400, {"Content-Type": "text/plain"}, f"Bad header {self.headers['Authorization']}".encode()
        )

    def unauthorized(self):
        self._refuse(401, "security_exception", "unable to authenticate user")

    def forbidden(self):
        self._refuse(403, "security_exception", "no permissions for [indices:data/write/bulk]")

    def serverless(self):
        """Elastic Serverless, in its own words: it has no shard settings and no endpoints for nodes or statistics."""
        mode = "not available when running in serverless mode"
        settings = json.loads(self.body).get("settings", {}) if self.command == "PUT" and self.body else {}
        if refused := [f"index.{name}" for name in settings if name.endswith(("_shards", "_replicas"))]:
            self._refuse(400, "illegal_argument_exception", f"Settings [{','.join(refused)}] are {mode}")
        elif any(part in self.path for part in ("/_nodes", "/_cluster", "/_stats")):
            self._refuse(410, "api_not_available_exception", f"Request for uri [{self.path}] is {mode}")
        else:
            self.forward()

    def _handle(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            fault = self.server.choose(self) or Exchange.forward
            self.server.served[fault] += 1
        with suppress(ConnectionError):
            fault(self)

    do_GET = do_PUT = do_POST = do_DELETE = _handle

    def _ask(self, body):
        headers = {name.lower(): value for name, value in self.headers.items() if name.lower() in _PASSED_ON}
        headers |= self.server.login
        with closing(http.client.HTTPConnection(self.server.engine, timeout=120)) as connection:
            connection.request(self.command, self.path, body or None, headers)
            answer = connection.getresponse()
            headers = {name: value for name, value in answer.getheaders() if name.lower() in _PASSED_ON}
            return answer.status, headers, answer.read()

    def _refuse(self, status, kind, reason):
        body = json.dumps({"error": {"type": kind, "reason": reason}, "status": status}).encode()
        self._reply(status, {"Content-Type": "application/json"}, body)

    def _reply(self, status, headers, body, sent=None):
        self.send_response_only(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:sent])


_PASSED_ON = {"accept", "authorization", "content-type", "x-elastic-product"}
PASSING_FAULTS = (
    Exchange.too_many_requests,
    Exchange.unavailable,
    Exchange.gateway_timeout_after,
    Exchange.drop_before,
    Exchange.drop_after,
    Exchange.cut_answer,
    Exchange.reject_some_items,
)
TIME_OUTS = (Exchange.hang_before, Exchange.hang_after, Exchange.arrive_late)


@contextmanager
def proxy(engine_url, choose):
    """A server with `url`, and `served`, which counts the answers of each kind. It signs in by itself.

    `choose(exchange)` returns the method of `Exchange` that answers a request, or None to forward it.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Exchange) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.engine, server.choose = urlsplit(engine_url).netloc.rpartition("@")[2], choose
        server.login = Connection(engine_url).headers()
        server.served, server.lock = Counter(), threading.Lock()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
