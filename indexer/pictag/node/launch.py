"""Launching the node's process, as another user where the caller is root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from dcmrm.errors import DcmrmError
from dcmrm.progress import Progress
from pictag.node import settings
from pictag.node.layout import Layout

# The folder that Linux keeps for temporary mounts. Only the node sees anything mounted there.
MOUNT_POINT = Path("/mnt")
# Lasting storage that every user can reach, on Linux and on macOS.
SYSTEM_FOLDER = Path("/var/lib/pictag")


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int


def node_account(root: Path) -> Account | None:
    """Whom the node must run as, or None for the caller. OpenSearch refuses to run as root."""
    import pwd  # Windows has no such module, and must get as far as its own error.

    if os.geteuid() != 0:
        return None
    owner = root.stat()
    if owner.st_uid != 0:
        return Account(owner.st_uid, owner.st_gid)
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise DcmrmError(
            "The local engine cannot run as root, and this system has no user `nobody` to run it as. "
            "Run pictag as an ordinary user, or use an engine of your own with --url."
        ) from None
    return Account(nobody.pw_uid, nobody.pw_gid)


def reachable_root(root: Path, progress: Progress) -> Path:
    """Make sure that the node's user can reach `root`, and return the path by which it does.

    Under a closed folder such as /root, that is a private mount. Where mounts are not allowed, as in most
    containers, the folder moves to SYSTEM_FOLDER and a link stays behind. No folder of the user's is opened.
    """
    account = node_account(root)
    if account is None:
        return root.resolve()
    root.chmod(0o755)
    if _detach(["/bin/sh", "-c", ":"], root.resolve(), account).returncode == 0:
        return root.resolve()
    if _detach(["/bin/sh", "-c", ":"], MOUNT_POINT, account, mount=root).returncode == 0:
        return MOUNT_POINT
    SYSTEM_FOLDER.mkdir(parents=True, exist_ok=True)
    SYSTEM_FOLDER.chmod(0o755)
    target = Path(tempfile.mkdtemp(prefix="node-", dir=SYSTEM_FOLDER))
    _move_behind_link(root, target)
    progress.note(
        f"The local engine runs as an unprivileged user, who cannot enter {root.parent}. "
        f"Its files are in {target} instead: keep that folder."
    )
    return target.resolve()


def _move_behind_link(root: Path, target: Path) -> None:
    # Copied first and swapped by two renames, so that an interruption leaves a whole folder.
    shutil.copytree(root, target, symlinks=True, dirs_exist_ok=True)
    former = root.rename(root.with_name(target.name))
    root.symlink_to(target)
    shutil.rmtree(former)


def launch(layout: Layout, seen_as: Path, name: str, last_port: int | None) -> None:
    """Start the node in a session of its own. `seen_as` is what `reachable_root` returned."""
    account = node_account(layout.root)
    shutil.rmtree(layout.run, ignore_errors=True)
    settings.write_config(layout, settings.engine_settings(name, last_port))
    layout.data.mkdir(mode=0o700, exist_ok=True)
    if account:
        for folder in (layout.run, layout.data):
            _hand_over(folder, account)
    if layout.log.exists():
        layout.log.replace(layout.log.with_suffix(".previous.log"))
    inside = Layout(seen_as)
    mount = layout.root if seen_as == MOUNT_POINT else None
    _detach(settings.command(inside, name), inside.server, account, mount, layout.log)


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
