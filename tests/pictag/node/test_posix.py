"""How root, whom OpenSearch refuses, gets the node's user to its files."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from dcmrm.progress import SILENT, Progress
from pictag.collection import Collection
from pictag.home import NODE_ID
from tests.support.system import IS_ROOT

if not IS_ROOT:
    pytest.skip("needs root", allow_module_level=True)

from pictag.node import posix


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


def can_enter(folder, user):
    return subprocess.run(["test", "-x", folder], user=user, group=user, extra_groups=[]).returncode == 0


def test_without_mounts_a_private_home_keeps_the_node_and_lets_only_its_user_through(
    open_folder, monkeypatch
):
    home = Collection(home=open_folder / "volume").home
    (home / "node").mkdir()
    monkeypatch.setattr(posix, "SYSTEM_FOLDER", open_folder / "system")
    monkeypatch.setattr(posix, "MOUNT_POINT", open_folder / "missing")
    assert posix.reachable_root(home / "node", SILENT) == home / "node"
    Collection(home=home)
    assert (can_enter(home / "node", NODE_ID), can_enter(home, 65534)) == (True, False)


def test_a_reachable_folder_is_used_where_it_is(open_folder):
    assert posix.reachable_root(open_folder, SILENT) == open_folder


def test_under_sudo_the_node_runs_as_the_folders_owner(open_folder):
    os.chown(open_folder, 4321, 4322)
    assert posix.node_account(open_folder) == posix.Account(4321, 4322)


def test_without_mounts_a_closed_folder_moves_behind_a_link_and_stays_closed(open_folder, monkeypatch):
    closed = open_folder / "closed"
    home = closed / "home"
    (home / "node" / "data").mkdir(parents=True)
    (home / "node" / "data" / "segment").write_text("keywords")
    closed.chmod(0o700)
    monkeypatch.setattr(posix, "SYSTEM_FOLDER", open_folder / "system")
    # As in a container, the mount fails: here because its target is missing.
    monkeypatch.setattr(posix, "MOUNT_POINT", open_folder / "missing")
    notes = []
    progress = Progress()
    progress.note = notes.append

    moved = posix.reachable_root(home / "node", progress)

    assert moved.parent == open_folder / "system"
    assert [path.name for path in home.iterdir()] == ["node"]
    assert (home / "node" / "data" / "segment").read_text("utf-8") == "keywords"
    assert (can_enter(moved, NODE_ID), can_enter(moved, 65534)) == (True, False)
    assert closed.stat().st_mode & 0o777 == 0o700
    assert str(moved) in notes[0]
    assert posix.reachable_root(home / "node", progress) == moved
    assert len(notes) == 1
