"""A gallery that runs in a thread of the tests."""

import threading
import time
from contextlib import contextmanager

import httpx2

from pictag.web.server import Server
from tests.support.pictures import BLUE, RED, drawing

MARKUP = "<img src=x onerror=alert(1)>"


class Client(httpx2.Client):
    def read(self, path, /, **parameters):
        response = self.get(f"/api/{path}", params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def ids(self, q=""):
        """The ids of the matches, by file name."""
        return {photo["name"]: photo["id"] for photo in self.read("search", q=q, limit=1000)["photos"]}

    def correct(self, names, word, verdict):
        """Returns the id by which to undo it."""
        ids = self.ids()
        body = {"ids": [ids[name] for name in names], "word": word, "verdict": verdict}
        response = self.post("/api/corrections", json=body)
        assert response.status_code == 200, response.text
        return response.json()["id"]

    def settle(self):
        """Wait for the retag in the background."""
        deadline = time.monotonic() + 120
        while (status := self.read("status"))["learning"]:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert status["failure"] is None


@contextmanager
def serving(collection, *arguments, **options):
    """Yields a client. Its `server` is the running one."""
    server = Server(collection, *arguments, **options)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        signed = {"authorization": f"Bearer {server.token}"}
        with Client(base_url=server.url, headers=signed, trust_env=False, timeout=120) as client:
            client.server = server
            yield client
    finally:
        server.stop()
        thread.join()


def add_reds_and_blues(library, count=6):
    """`red0.jpg`, `blue0.jpg` and so on, which the classic encoder tells apart. Each colour is one scene."""
    for number in range(count):
        for name, scene in (("red", drawing(0, colour=RED)), ("blue", drawing(100, colour=BLUE))):
            library.add(f"{name}{number}.jpg", scene.crop((3 * number, 0, 140 + 3 * number, 120)))
