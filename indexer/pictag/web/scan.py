"""An `index` run that was started from the browser.

It has a process of its own, so it shares no interpreter lock with the searches, gives its memory back, can be
ended during a download, and cannot take the gallery down with a decoder that crashes.
"""

import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from dcmrm.errors import StateError
from pictag.collection import Collection

# How long a run may take to write what it has. After that it is killed, which `index` is made to survive.
GRACE_SECONDS = 10.0
SHOWN = 50


class FailedFile(BaseModel):
    path: str
    reason: str


class Scan(BaseModel):
    """How far a run has come."""

    folder: str
    state: Literal["running", "done", "failed", "stopped"] = "running"
    task: str = Field(default="Starting", description="The step that it is at.")
    done: int = 0
    total: int | None = None
    unit: str = Field(default="", description="Of `done` and `total`, such as `photos` or `bytes`.")
    notes: list[str] = Field(default=[], description=f"The last {SHOWN} warnings and remarks.")
    message: str | None = Field(default=None, description="Why it has failed.")
    added: int = 0
    failed: list[FailedFile] = Field(
        default=[], description=f"The first {SHOWN} files that could not be read."
    )
    failures: int = Field(default=0, description="The number of all those.")


class Scanner:
    """Runs one scan at a time. It is safe to share between threads."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._lock = threading.Lock()
        self._run: _Run | None = None
        self._is_closed = False

    @property
    def scan(self) -> Scan | None:
        """The one that runs, or else the last."""
        return self._run.scan if self._run else None

    def start(self, folder: str, scan: Scan, *, faces: bool, text: bool) -> None:
        """An option that is false stays as the index remembers it."""
        with self._lock:
            if self._is_closed:
                raise StateError("The gallery is stopping. Start it again with `pictag serve`.")
            if self.scan and self.scan.state == "running":
                raise StateError(f"{self.scan.folder} is still being scanned. Wait for that, or stop it.")
            own, options = self._collection, {"faces": faces or None, "text": text or None}
            self._run = _Run(scan, (own.name, own.url, own.home, folder, options, scan))

    def stop(self) -> None:
        """Returns when the run has ended. The photos that it has done are kept."""
        if run := self._run:
            run.stop()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        self.stop()


class _Run:
    """The worker reads its order, writes a `Scan` a line, and stops when its input ends: also if the gallery dies."""

    def __init__(self, scan: Scan, order: object) -> None:
        self.scan, self._is_stopping = scan, False
        # -P keeps the current folder's files from being imported. In a session of its own, Ctrl-C reaches it once.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pictag.web.scan_worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin
        # The order may hold the engine's password, which a command line would show to every user.
        with suppress(OSError):
            pickle.dump(order, self._process.stdin)
            self._process.stdin.flush()
        self._follower = threading.Thread(target=self._follow, name="scan")
        self._follower.start()

    def stop(self) -> None:
        assert self._process.stdin
        self._is_stopping = True
        with suppress(OSError):
            self._process.stdin.close()
        self._follower.join(GRACE_SECONDS)
        self._process.kill()
        self._follower.join()

    def _follow(self) -> None:
        """A run counts as running until its process is gone, so that two never overlap."""
        assert self._process.stdout
        last = self.scan
        with suppress(OSError), self._process:
            for line in self._process.stdout:
                # A worker that is killed may leave half a line.
                with suppress(ValidationError):
                    last = Scan.model_validate_json(line)
                    self.scan = last.model_copy(update={"state": "running"})
        if last.state == "running" and self._is_stopping:
            last.state = "stopped"
        elif last.state == "running":
            last.state = "failed"
            last.message = (
                f"The scan ended with status {self._process.returncode}, perhaps for want of memory. The photos "
                "done so far are kept: scan the folder again to go on. The gallery's terminal may show the cause."
            )
        self.scan = last
