"""A script that leaves a command running on its own.

It runs in an interpreter of its own because a mount namespace and a fork are unsafe in a caller with
threads. It needs the standard library alone. Its one argument is a JSON object of `detach`'s parameters.
"""

import ctypes
import json
import os
import sys

assert sys.platform != "win32"

CLONE_NEWNS = 0x20000
MS_BIND = 0x1000
MS_REC = 0x4000
MS_SLAVE = 0x80000


def mount_privately(folder: str, mount_point: str) -> None:
    """Show `folder` at `mount_point` to this process and its children only (Linux)."""
    libc = ctypes.CDLL(None, use_errno=True)
    if (
        libc.unshare(CLONE_NEWNS)
        or libc.mount(None, b"/", None, ctypes.c_ulong(MS_REC | MS_SLAVE), None)
        or libc.mount(os.fsencode(folder), os.fsencode(mount_point), None, ctypes.c_ulong(MS_BIND), None)
    ):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), mount_point)


def detach(
    command: list[str],
    cwd: str,
    environment: dict[str, str],
    mount: list[str] | None,
    account: list[int] | None,
) -> None:
    """Run `command` as the user and group in `account`, with its output on this script's standard error."""
    if mount:
        mount_privately(*mount)
    if account:
        os.setgroups([])
        os.setgid(account[1])
        os.setuid(account[0])
    os.umask(0o077)
    os.chdir(cwd)
    if os.fork():
        return
    # The caller reads to the end of standard output. This copy ends it at the exec, and no sooner, so the
    # caller never sees the process before it bears the command's name.
    os.dup(1)
    os.dup2(2, 1)
    os.execve(command[0], command, environment)


if __name__ == "__main__":
    detach(**json.loads(sys.argv[1]))
