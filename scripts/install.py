"""Makes .venv from a lock file. Run by environment.sh, with the standard library alone."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
# uv installs the libraries in seconds, where pip takes minutes.
UV = "uv==0.13.15"


def succeeds(*command: str | Path, quiet: bool = False) -> bool:
    """Run a command in the checkout."""
    try:
        return subprocess.run(command, cwd=ROOT, capture_output=quiet, check=False).returncode == 0
    except OSError:
        return False


def install(lock: str) -> None:
    """Install the pinned libraries and the project itself."""
    print("Installing pictag's libraries into .venv. This happens once.", flush=True)
    if not succeeds(PYTHON, "-m", "pip", "--version", quiet=True) and not succeeds(
        sys.executable, "-m", "venv", "--clear", VENV
    ):
        sys.exit("Error: cannot make .venv. On Debian and Ubuntu, install the package python3-venv.")
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    uv = (
        PYTHON,
        "-m",
        "uv",
        "pip",
        "install",
        "--quiet",
        "--python",
        PYTHON,
        "--reinstall-package",
        "pictag",
    )
    wanted = ("--no-deps", "--requirement", lock, "--editable", ".")
    # uv leaves compiling to the first import. Where Python may not keep the result, every command would pay for it.
    if sys.dont_write_bytecode:
        os.environ["UV_COMPILE_BYTECODE"] = "1"
    # uv does not read pip's configuration, which may name the only mirror within reach.
    if not ((succeeds(*pip, UV) and succeeds(*uv, *wanted, quiet=True)) or succeeds(*pip, *wanted)):
        sys.exit(
            "Error: the libraries could not be installed; the cause is above. Check the network and try again."
        )


def main(lock: str, stamp: str, wanted: str) -> None:
    """Two commands that start at once install once."""
    with Path(__file__).open() as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        file = Path(stamp)
        if not (PYTHON.exists() and file.exists() and file.read_text() == wanted):
            install(lock)
            file.write_text(wanted)


if __name__ == "__main__":
    main(*sys.argv[1:])
