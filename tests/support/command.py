"""Running `pictag` as users do."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

from tests.support import fork_server


def run_afresh(
    arguments: Sequence[str | os.PathLike[str]],
    environment: Mapping[str, str],
    cwd: str | os.PathLike[str] = os.curdir,
    stdin: int = subprocess.DEVNULL,
) -> subprocess.CompletedProcess[str]:
    """As `fork_server.run`, in a new interpreter."""
    return subprocess.run(
        [sys.executable, "-m", "pictag", *map(os.fspath, arguments)],
        env=environment,
        cwd=cwd,
        stdin=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=fork_server.TIMEOUT_SECONDS,
        check=False,
    )


# Windows cannot fork, and on macOS a fork is unsafe once the system's frameworks are loaded.
run = fork_server.run if sys.platform == "linux" else run_afresh


class Command:
    def __init__(self, collection):
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith("PICTAG_")}
        self.environment |= {
            "PICTAG_HOME": str(collection.home),
            "PICTAG_URL": collection.url,
            "PICTAG_INDEX": collection.name,
        }

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "pictag", *map(os.fspath, arguments)],
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
            **options,
        )

    def __call__(self, *arguments, status=0, **options):
        done = run(arguments, self.environment, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        """The lines of the output with `--json`."""
        return [json.loads(line) for line in self(*arguments, "--json", **options).stdout.split("\n") if line]
