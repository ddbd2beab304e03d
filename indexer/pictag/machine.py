"""What this computer has."""

import os
from contextlib import suppress
from pathlib import Path

# A container sees all of its host's cores. Its limit is here, as microseconds of work and the period for them.
_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def cores() -> int:
    """How many cores this process may use."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, _QUOTA.read_text().split())
        return min(count, -(-quota // period))
    return count
