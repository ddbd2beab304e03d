"""Keeping the home, with its indices, caches and secrets, from the computer's other users.

Folders are closed rather than files, so whatever is written into them later is private too, whatever the umask.
"""

import logging
import stat
from contextlib import suppress
from pathlib import Path

logger = logging.getLogger(__name__)

FOLDERS = ("corrections", "extension", "models", "thumbnails", "vectors")
"""All that pictag keeps in a home is in one of these, or belongs to the local node."""
NODE_ID = 65520
"""The user and group of a node that root starts. Debian and systemd give this number to no account."""


def make_home(home: Path) -> Path:
    """Make `home` if need be, and close it. Whoever then writes to a home that cannot be made reports that."""
    with suppress(OSError):
        home.mkdir(0o700, parents=True, exist_ok=True)
        if not is_dedicated(home):
            for name in FOLDERS:
                with suppress(FileExistsError):
                    (home / name).mkdir(0o700)
    close_home(home)
    return home


def close_home(home: Path) -> None:
    """Close what exists of pictag's. A home that also holds other things is otherwise left as it is."""
    paths = [home / name for name in (*FOLDERS, "node.lock")]
    with suppress(OSError):
        if not _node_would_be_shut_out(home / "node"):
            paths += [home / "node", home] if is_dedicated(home) else [home / "node"]
    for path in paths:
        try:
            status = path.stat()
            excess = status.st_mode & (0o067 if status.st_gid == NODE_ID else 0o077)
            if excess:
                path.chmod(stat.S_IMODE(status.st_mode) & ~excess)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            logger.warning("Cannot close %s to other users: %s.", path, error.strerror)


def is_dedicated(home: Path) -> bool:
    """Whether `home` holds nothing but pictag's, and is no common folder such as /tmp."""
    names = {path.name for path in home.iterdir()}
    return names <= {*FOLDERS, "node", "node.lock", ".DS_Store"} and not home.stat().st_mode & stat.S_ISVTX


def _node_would_be_shut_out(node: Path) -> bool:
    """A node that runs as `nobody` needs its way open until it has been stopped. Its next launch closes it."""
    return (node / "run").exists() and (node / "run").stat().st_uid not in (node.stat().st_uid, NODE_ID)
