"""Starting the node on Linux and macOS, as another user where the caller is root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil

from dcmrm.progress import Progress
from pictag.home import NODE_ID, is_dedicated
from pictag.node.configuration import Layout, java_environment

assert sys.platform != "win32"

# The folder that Linux keeps for temporary mounts. Only the node sees anything mounted there.
MOUNT_POINT = Path("/mnt")
# Lasting storage that every user can reach, on Linux and on macOS.
SYSTEM_FOLDER = Path("/var/lib/pictag")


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


def spawn(command: list[str], layout: Layout, seen_as: Path) -> None:
    """Leave the node running in a session of its own."""
    account = node_account(layout.root)
    if account:
        for folder in (layout.run, layout.data):
            _hand_over(folder, account)
    mount = layout.root if seen_as == MOUNT_POINT else None
    _detach(command, Layout(seen_as).server, account, mount, layout.log)


def is_owners(process: psutil.Process, layout: Layout) -> bool:
    """Whether the process is run by somebody whose node this is."""
    folders = (layout.root, layout.run, layout.data)
    return process.uids().real in {path.stat().st_uid for path in folders if path.exists()}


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
        "environment": java_environment(),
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
