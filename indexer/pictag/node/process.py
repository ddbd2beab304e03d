"""The node's process: launching it, as another user where the caller is root, finding it and ending it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from dcmrm.progress import Progress
from pictag.home import NODE_ID, is_dedicated
from pictag.node import configuration
from pictag.node.configuration import Layout

# The folder that Linux keeps for temporary mounts. Only the node sees anything mounted there.
MOUNT_POINT = Path("/mnt")
# Lasting storage that every user can reach, on Linux and on macOS.
SYSTEM_FOLDER = Path("/var/lib/pictag")
# A node flushes its indices on the way down. Killing it after that loses nothing: it has a write-ahead log.
STOP_SECONDS = 30


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int


def node_account(root: Path) -> Account | None:
    """Whom the node must run as, or None for the caller.

    OpenSearch refuses to run as root, and as `nobody` it would share its files with other services.
    """
    if os.geteuid() != 0:
        return None
    owner = root.stat()
    return Account(owner.st_uid, owner.st_gid) if owner.st_uid != 0 else Account(NODE_ID, NODE_ID)


def reachable_root(root: Path, progress: Progress) -> Path:
    """Close `root` to all but its owner and the node's user, and return the path by which that user reaches it.

    Under a closed folder that is a private mount. Where mounts are not allowed, as in most containers, the home
    lets the node's group through. If a folder above the home is closed too, as /root is, `root` moves to
    SYSTEM_FOLDER and a link stays behind. No folder of the user's is opened.
    """
    account, home = node_account(root), root.parent
    _close(root, account)
    if account is None or _can_enter(root.resolve(), account):
        return root.resolve()
    if _can_enter(MOUNT_POINT, account, mount=root):
        return MOUNT_POINT
    if home.stat().st_uid == 0 and is_dedicated(home) and _can_enter(home.resolve().parent, account):
        _close(home, account)
        if _can_enter(root.resolve(), account):
            return root.resolve()
    SYSTEM_FOLDER.mkdir(parents=True, exist_ok=True)
    SYSTEM_FOLDER.chmod(0o755)
    target = Path(tempfile.mkdtemp(prefix="node-", dir=SYSTEM_FOLDER))
    _move_behind_link(root, target)
    _close(target, node_account(target))
    progress.note(
        f"The local engine runs as an unprivileged user, who cannot enter {home}. "
        f"Its files are in {target} instead: keep that folder."
    )
    return target.resolve()


def _close(folder: Path, account: Account | None) -> None:
    folder.chmod(0o700)
    if account and account.gid == NODE_ID:
        os.chown(folder, -1, NODE_ID)
        folder.chmod(0o710)


def _can_enter(folder: Path, account: Account, mount: Path | None = None) -> bool:
    return _detach(["/bin/sh", "-c", ":"], folder, account, mount).returncode == 0


def _move_behind_link(root: Path, target: Path) -> None:
    # Copied first and swapped by two renames, so that an interruption leaves a whole folder.
    shutil.copytree(root, target, symlinks=True, dirs_exist_ok=True)
    former = root.rename(root.with_name(target.name))
    root.symlink_to(target)
    shutil.rmtree(former)


def launch(layout: Layout, seen_as: Path, last_port: int | None, java_options: list[str]) -> None:
    """Start the node in a session of its own. `seen_as` is what `reachable_root` returned."""
    account, name = node_account(layout.root), node_name(layout.root)
    configuration.write_config(layout, configuration.engine_settings(name, last_port))
    layout.data.mkdir(mode=0o700, exist_ok=True)
    if account:
        for folder in (layout.run, layout.data):
            _hand_over(folder, account)
    if layout.log.exists():
        layout.log.replace(layout.log.with_suffix(".previous.log"))
    inside = Layout(seen_as)
    mount = layout.root if seen_as == MOUNT_POINT else None
    _detach(configuration.command(inside, name, *java_options), inside.server, account, mount, layout.log)


def _hand_over(folder: Path, account: Account) -> None:
    for path in (*folder.rglob("*"), folder):
        os.chown(path, account.uid, account.gid, follow_symlinks=False)


def _detach(
    command: list[str],
    cwd: Path,
    account: Account | None,
    mount: Path | None = None,
    log: Path = Path(os.devnull),
) -> subprocess.CompletedProcess[bytes]:
    arguments = {
        "command": command,
        "cwd": str(cwd),
        "mount": mount and [str(mount), str(MOUNT_POINT)],
        "account": account and [account.uid, account.gid],
    }
    with log.open("ab") as output:
        return subprocess.run(
            [sys.executable, "-I", "-S", Path(__file__).with_name("detach.py"), json.dumps(arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=output,
            start_new_session=True,
            check=False,
        )


def node_name(root: Path) -> str:
    """A name that follows the folder when it is moved, and that a copy of the folder does not share."""
    folder = root.stat()
    return f"pictag-{folder.st_dev:x}-{folder.st_ino:x}"


def node_arguments(process: psutil.Process, layout: Layout) -> list[str]:
    """The command line of `process` if it is this folder's live node, and otherwise an empty list."""
    with suppress(psutil.Error, FileNotFoundError):
        arguments = process.cmdline()
        if (
            arguments[1:2] == [configuration.marker(node_name(layout.root))]
            and configuration.MAIN_CLASS in arguments
        ):
            # Anybody can give a process the same command line.
            owners = {path.stat().st_uid for path in (layout.root, layout.run, layout.data) if path.exists()}
            if process.uids().real in owners:
                return arguments
    return []


def find_node(layout: Layout, likely_pid: int | None = None) -> psutil.Process | None:
    """The node's live process. A recorded process id is only where the search begins."""
    for pid in [likely_pid, *psutil.pids()] if likely_pid else psutil.pids():
        with suppress(psutil.Error):
            if node_arguments(process := psutil.Process(pid), layout):
                return process
    return None


def end(process: psutil.Process) -> None:
    """Return once `process` has let go of its files. psutil checks that its id has not been reused."""
    with suppress(psutil.NoSuchProcess):
        for send in (process.terminate, process.kill):
            send()
            deadline = time.monotonic() + STOP_SECONDS
            while time.monotonic() < deadline:
                if _has_ended(process):
                    return
                time.sleep(0.05)


def _has_ended(process: psutil.Process) -> bool:
    # In a container without an init process, nobody collects an orphan, and it stays a zombie for good.
    return not process.is_running() or (
        process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    )
