"""How root, whom OpenSearch refuses, gets the node's user to its files."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from dcmrm.progress import SILENT, Progress
from pictag.node import launch

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


def test_a_reachable_folder_is_used_where_it_is(open_folder):
    assert launch.reachable_root(open_folder, SILENT) == open_folder


def test_under_sudo_the_node_runs_as_the_folders_owner(open_folder):
    os.chown(open_folder, 4321, 4322)
    assert launch.node_account(open_folder) == launch.Account(4321, 4322)


def test_without_mounts_a_closed_folder_moves_behind_a_link_and_stays_closed(open_folder, monkeypatch):
    closed = open_folder / "closed"
    (closed / "node" / "data").mkdir(parents=True)
    (closed / "node" / "data" / "segment").write_text("keywords")
    closed.chmod(0o700)
    monkeypatch.setattr(launch, "SYSTEM_FOLDER", open_folder / "system")
    # As in a container, the mount fails: here because its target is missing.
    monkeypatch.setattr(launch, "MOUNT_POINT", open_folder / "missing")
    notes = []
    progress = Progress()
    progress.note = notes.append

    moved = launch.reachable_root(closed / "node", progress)

    assert moved.parent == open_folder / "system"
    assert [path.name for path in closed.iterdir()] == ["node"]
    assert (closed / "node" / "data" / "segment").read_text() == "keywords"
    assert subprocess.run(["test", "-x", moved], user="nobody").returncode == 0
    assert closed.stat().st_mode & 0o777 == 0o700
    assert str(moved) in notes[0]
    assert launch.reachable_root(closed / "node", progress) == moved
    assert len(notes) == 1
