"""Marks for the tests that not every system can run."""

import os
import sys
import tempfile
from pathlib import Path

import pytest

IS_POSIX = sys.platform != "win32"
IS_ROOT = sys.platform != "win32" and os.geteuid() == 0


def _can_link() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        try:
            link.symlink_to(folder)
        except OSError:
            return False
        return link.is_symlink()


def needs_posix(feature: str) -> pytest.MarkDecorator:
    return pytest.mark.skipif(not IS_POSIX, reason=f"needs POSIX {feature}")


needs_links = pytest.mark.skipif(
    not _can_link(), reason="needs symbolic links, which Windows allows in Developer Mode"
)
needs_any_name = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a file name")
