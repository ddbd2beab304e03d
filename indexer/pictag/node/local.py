"""The OpenSearch node that pictag installs and runs for a user who has no engine."""

import logging
import os
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs
import psutil

from dcmrm.engine.client import Engine
from dcmrm.engine.connection import Connection
from dcmrm.errors import EngineError, EngineUnavailable
from dcmrm.progress import SILENT, Progress
from pictag.home import close_home, make_home
from pictag.node import gate, process, readiness
from pictag.node.configuration import VERSION, Layout

logger = logging.getLogger(__name__)

# A start takes seconds. This allows for a slow disk replaying a large write-ahead log on a busy computer.
START_SECONDS = 300
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class NodeStatus:
    """`url` is None unless the node listens, and `pid` unless it runs. The URL lacks the secret."""

    installed: bool
    running: bool
    url: str | None
    pid: int | None
    version: str
    data: Path
    log: Path


@dataclass(frozen=True)
class _Running:
    process: psutil.Process
    port: int
    secrets: gate.Secrets


class LocalNode:
    """The node of one pictag home. Any number of processes and threads may use it at once."""

    def __init__(self, home: Path, progress: Progress = SILENT) -> None:
        self._home = home.absolute()
        self._layout = Layout(self._home / "node")
        self._progress = progress

    def start(self) -> str:
        """Return the node's URL, with its secret, once its indices are usable. Install and launch it if need be."""
        running = self._start()
        return _url(running.port, running.secrets.lasting)

    def engine(self, url: str | Connection | None = None) -> Engine:
        """The engine at `url`, unless there is none or it names this node: then this node.

        The node is started now, and again whenever it has died. It stays stopped after `stop`.
        """
        given = url if isinstance(url, Connection) else Connection(url)
        if url and not self.is_named_by(url):
            self.secure()
            return Engine(url)
        running = self._start()

        def locate() -> Connection:
            nonlocal running
            # Once the process is gone, its port may be anybody's.
            if not process.node_arguments(running.process, self._layout) or self._has_lost_its_data():
                running = self._start(unless_stopped=True)
            return replace(given, url=_url(running.port, running.secrets.passing))

        return Engine(locate)

    def secure(self) -> None:
        """Restart the node if it runs without wanting the stored secret. A stopped node stays stopped."""
        with self._reporting_errors():
            # A home that cannot be read is no error here: the command may be for another engine.
            if os.path.exists(self._layout.ports) and (node := self._find()) and not self._secrets(node):
                self._start()

    def refuses_strangers(self) -> bool | None:
        """Whether a request without the secret is refused. None if the node does not run or does not answer."""
        with self._reporting_errors():
            port = self._find() and self._port()
        status = readiness.ask(port, "/", {})[0] if port else None
        return None if status is None else status == 401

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
            if self._find() is None and not self._layout.pid.exists():
                return False
            with self._locked():
                self._layout.pid.unlink(missing_ok=True)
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

    def _start(self, unless_stopped: bool = False) -> _Running:
        with self._reporting_errors():
            close_home(self._home)
            if (node := self._find()) and not self._has_lost_its_data() and (ready := self._ready(node)):
                return ready[0]
            with self._locked():
                node = self._find()
                if node and (self._has_lost_its_data() or not self._secrets(node)):
                    self._progress.note(
                        "The local engine restarts, since its data was deleted."
                        if self._has_lost_its_data()
                        else "The local engine restarts, so that it answers only to its owner's secret."
                    )
                    process.end(node)
                    node = None
                elif unless_stopped and not node:
                    if not self._layout.pid.exists():
                        raise EngineUnavailable(
                            "The local engine was stopped. Start it with `pictag engine start`."
                        )
                    self._progress.note("The local engine has died, and is started again.")
                return self._await_ready(node or self._launch())

    def is_named_by(self, url: str | Connection) -> bool:
        """Whether `url` is what `start` returns, or the address of the running node without its secret."""
        given = url if isinstance(url, Connection) else Connection(url)
        with suppress(OSError):
            if given.url and not (given.user or given.password or given.api_key) and (port := self._port()):
                if (address := given.url.rstrip("/")) == _url(port):
                    return self._find() is not None
                return address == _url(port, gate.read_secret(self._layout))
        return False

    def _has_lost_its_data(self) -> bool:
        """A node whose files were deleted goes on answering searches, and fails every write."""
        return self._layout.ports.exists() and not self._layout.data_lock.exists()

    def _find(self) -> psutil.Process | None:
        if not self._layout.root.is_dir():
            return None
        return process.find_node(self._layout, _last_number(self._layout.pid))

    def _port(self) -> int | None:
        """The port of the latest launch, whether or not that node still runs."""
        return _last_number(self._layout.ports)

    def _secrets(self, node: psutil.Process) -> gate.Secrets | None:
        return gate.secrets_of(self._layout, process.node_arguments(node, self._layout))

    def _ready(self, node: psutil.Process) -> tuple[_Running, list[str]] | None:
        """The node and the indices that it cannot open, once it has opened all that it can."""
        if (port := self._port()) and (secrets := self._secrets(node)):
            unopened = readiness.unopened_indices(port, gate.signature(secrets.passing))
            if unopened is not None:
                return _Running(node, port, secrets), unopened
        return None

    def _make_root(self) -> None:
        layout = self._layout
        if layout.root.is_symlink() and not layout.root.exists():
            raise EngineError(
                f"The local engine's folder {layout.root} links to {layout.root.readlink()}, which is gone. "
                "Put that folder back, or delete the link to begin with an empty engine."
            )
        layout.root.mkdir(0o700, exist_ok=True)

    def _install(self) -> None:
        if not self._layout.java.exists():
            from pictag.node.install import install_runtime  # rattler is slow to import.

            install_runtime(self._layout, self._progress)
        self._layout.trim()
        # Earlier releases kept the downloads there.
        shutil.rmtree(platformdirs.user_cache_path("pictag") / "conda", ignore_errors=True)

    def _launch(self) -> psutil.Process:
        layout, last_port = self._layout, self._port()
        self._make_root()
        # What is left of the last launch tells `close_home` that its node still needs the way open.
        shutil.rmtree(layout.run, ignore_errors=True)
        close_home(self._home)
        seen_as = process.reachable_root(layout.root, self._progress)
        self._install()
        gate.install_gate(layout, self._progress)
        # Whoever has taken the port may have been sent the secret by the owner's other programs.
        secrets = gate.new_secrets(layout, keep_lasting=not last_port or _is_free(last_port))
        layout.pid.unlink(missing_ok=True)
        layout.pid.touch()
        process.launch(layout, seen_as, last_port, secrets.java_options())
        node = process.find_node(layout)
        if node is None:
            raise self._exit_error()
        logger.info("Launched the local engine as process %d.", node.pid)
        layout.pid.write_text(f"{node.pid}\n", encoding="ascii")
        return node

    def _await_ready(self, node: psutil.Process) -> _Running:
        deadline = time.monotonic() + START_SECONDS
        with self._progress.task("Starting the search engine"):
            while not (ready := self._ready(node)):
                if not process.node_arguments(node, self._layout):
                    raise self._exit_error()
                if time.monotonic() > deadline:
                    raise EngineError(
                        f"The local engine (process {node.pid}) is still starting after {START_SECONDS} seconds. "
                        f"Run the command again to wait longer, or see its log, {self._layout.log}."
                    )
                time.sleep(POLL_SECONDS)
        running, unopened = ready
        if unopened:
            # Refusing here would also lock out the other indices, and the commands that repair.
            self._progress.note(
                f"The local engine cannot open {', '.join(unopened)}: see {self._layout.log}. "
                "Run `pictag admin doctor`."
            )
        return running

    def _exit_error(self) -> EngineError:
        return EngineError(f"The local engine stopped while starting: {readiness.explain_exit(self._layout)}")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout  # Slow to import, and a running node needs no lock.

        lock = FileLock(make_home(self._home) / "node.lock", mode=0o600)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            with self._progress.task("Waiting for the search engine"):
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
            raise EngineError(
                f"The local engine (process {error.pid}) belongs to another user. Run this as that user."
            ) from error
        except OSError as error:
            raise EngineError(
                f"Cannot use {error.filename or self._home} for the local engine: {error.strerror or error}. "
                "Set PICTAG_HOME to a folder that you can write to, or use an engine of your own with --url."
            ) from error


def _url(port: int, secret: str | None = None) -> str:
    return f"http://{gate.USER}:{secret}@127.0.0.1:{port}" if secret else f"http://127.0.0.1:{port}"


def _is_free(port: int) -> bool:
    with suppress(OSError, OverflowError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def _last_number(file: Path) -> int | None:
    """The process id in a file, or the port of its `host:port`. None where it is missing or spoilt."""
    with suppress(FileNotFoundError, ValueError):
        number = int(file.read_bytes().rpartition(b":")[2])
        if 0 < number < 2**31:
            return number
    return None
