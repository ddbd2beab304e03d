"""The OpenSearch node that pictag installs and runs for a user who has no engine."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from dcmrm.engine.client import Engine
from dcmrm.engine.connection import Connection
from dcmrm.errors import DcmrmError
from dcmrm.progress import SILENT, Progress
from pictag.node import health, launch, process, settings
from pictag.node.health import Health
from pictag.node.layout import VERSION, Layout

# A start takes seconds. This allows for a slow disk replaying a large write-ahead log on a busy computer.
START_SECONDS = 300
# A shard is briefly unassigned between the steps of its recovery; one that stays so will not open.
DAMAGED_SECONDS = 5
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class NodeStatus:
    """`url` is None unless the node listens, and `pid` unless it runs."""

    installed: bool
    running: bool
    url: str | None
    pid: int | None
    version: str
    data: Path
    log: Path


class LocalNode:
    """The node of one pictag home. Any number of processes and threads may use it at once."""

    def __init__(self, home: Path, progress: Progress = SILENT) -> None:
        self._home = home.absolute()
        self._layout = Layout(self._home / "node")
        self._progress = progress

    def start(self) -> str:
        """Return the node's URL once its indices are usable, installing and launching it if need be."""
        with self._reporting_errors():
            port = self._port() if self._find() else None
            if port is None or self._check(port) is not Health.USABLE:
                with self._locked():
                    port = self._await_usable(self._find() or self._launch())
            return _url(port)

    def engine(self, url: str | Connection | None = None) -> Engine:
        """The engine at `url`, or else this node."""
        return Engine(url or self.start())

    def install(self) -> Path:
        """Return the folder of OpenSearch and its Java, fetching them if need be. Nothing is started."""
        with self._reporting_errors():
            if not self._layout.java.exists():
                with self._locked():
                    self._make_root()
                    self._install()
            return self._layout.runtime

    def stop(self) -> bool:
        """End the node and return whether it was running. Its data stays."""
        with self._reporting_errors():
            if self._find() is None:
                return False
            with self._locked():
                if node := self._find():
                    process.end(node)
                return node is not None

    def status(self) -> NodeStatus:
        """Report on the node without changing anything."""
        with self._reporting_errors():
            node = self._find()
            port = self._port() if node else None
            return NodeStatus(
                installed=self._layout.java.exists(),
                running=node is not None,
                url=_url(port) if port else None,
                pid=node.pid if node else None,
                version=VERSION,
                data=self._layout.data,
                log=self._layout.log,
            )

    def _find(self) -> psutil.Process | None:
        if not self._layout.root.is_dir():
            return None
        return process.find_node(process.node_name(self._layout.root), _last_number(self._layout.pid))

    def _port(self) -> int | None:
        """The port of the latest launch, whether or not that node still runs."""
        return _last_number(settings.ports_file(self._layout))

    def _check(self, port: int) -> Health:
        return health.check(port, process.node_name(self._layout.root))

    def _make_root(self) -> None:
        if sys.platform == "win32":
            raise DcmrmError(
                "The local engine runs on Linux and macOS, not on Windows. Run pictag under WSL, or start "
                "Elasticsearch or OpenSearch yourself and give its address with --url."
            )
        layout = self._layout
        if layout.root.is_symlink() and not layout.root.exists():
            raise DcmrmError(
                f"The local engine's folder {layout.root} links to {layout.root.readlink()}, which is gone. "
                "Put that folder back, or delete the link to begin with an empty engine."
            )
        layout.root.mkdir(exist_ok=True)

    def _install(self) -> None:
        if not self._layout.java.exists():
            from pictag.node.install import install_runtime  # rattler is slow to import.

            install_runtime(self._layout, self._progress)

    def _launch(self) -> psutil.Process:
        layout = self._layout
        self._make_root()
        seen_as = launch.reachable_root(layout.root, self._progress)
        self._install()
        name = process.node_name(layout.root)
        launch.launch(layout, seen_as, name, self._port())
        node = process.find_node(name)
        if node is None:
            raise self._exit_error()
        layout.pid.unlink(missing_ok=True)
        layout.pid.write_text(f"{node.pid}\n", encoding="ascii")
        return node

    def _await_usable(self, node: psutil.Process) -> int:
        name = process.node_name(self._layout.root)
        began = undamaged = time.monotonic()
        with self._progress.task("Starting the search engine"):
            while (now := time.monotonic()) < began + START_SECONDS:
                if not process.is_node(node, name):
                    raise self._exit_error()
                if port := self._port():
                    state = self._check(port)
                    if state is Health.USABLE:
                        return port
                    if state is not Health.DAMAGED:
                        undamaged = now
                    elif now > undamaged + DAMAGED_SECONDS:
                        # Refusing here would also lock out the other indices, and the commands that repair.
                        self._progress.note(
                            f"The local engine cannot open one of its indices: see {self._layout.log}. "
                            "Restore a backup, or drop that index and index the photos again."
                        )
                        return port
                else:
                    undamaged = now
                time.sleep(POLL_SECONDS)
        raise DcmrmError(
            f"The local engine (process {node.pid}) was not ready after {START_SECONDS} seconds. "
            f"Run `pictag engine stop` and try again. The log is {self._layout.log}."
        )

    def _exit_error(self) -> DcmrmError:
        return DcmrmError(f"The local engine stopped while starting: {health.explain_exit(self._layout)}")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout  # Slow to import, and a running node needs no lock.

        self._home.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._home / "node.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            with self._progress.task("Waiting for another command that is starting the search engine"):
                lock.acquire(poll_interval=POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except psutil.AccessDenied as error:
            raise DcmrmError(
                f"The local engine (process {error.pid}) belongs to another user. Run this as that user."
            ) from error
        except OSError as error:
            raise DcmrmError(
                f"Cannot use {error.filename or self._home} for the local engine: {error.strerror or error}. "
                "Set PICTAG_HOME to a folder that you can write to, or use an engine of your own with --url."
            ) from error


def _url(port: int) -> str:
    return f"http://127.0.0.1:{port}"


def _last_number(file: Path) -> int | None:
    """The process id in a file, or the port of its `host:port`. None where it is missing or spoilt."""
    with suppress(FileNotFoundError, ValueError):
        number = int(file.read_bytes().rpartition(b":")[2])
        if 0 < number < 2**31:
            return number
    return None
