"""The local node's whole life, in homes of these tests' own. A start takes seconds, so they share a few."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from dcmrm.errors import DcmrmError
from pictag.node.layout import Layout
from pictag.node.local import LocalNode
from tests.support.command import Command

START = """
import pathlib, sys
from pictag.node.local import LocalNode
print(LocalNode(pathlib.Path(sys.argv[1])).start(), flush=True)
sys.stdin.read()
"""


def command(home, python=sys.executable, **options):
    """A process in a group of its own that starts the node, prints its URL and waits."""
    return subprocess.Popen(
        [python, "-c", START, home],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def kill_group(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def ask(url, body=None):
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def processes_of(pid):
    """Every process with the same mark as the node `pid`."""
    mark = psutil.Process(pid).cmdline()[1]
    return [other.pid for other in psutil.process_iter(["cmdline"]) if mark in (other.info["cmdline"] or [])]


@pytest.fixture(scope="module")
def first_use(tmp_path_factory):
    """After an install that was killed, two commands at once, whose process groups are then killed too.

    pytest's folder is closed to other users, as /root is, and this one's name is awkward.
    """
    home = tmp_path_factory.mktemp("node") / "Zoë's photos, 2024"
    node = LocalNode(home)
    interrupted = command(home)
    while not any((home / "node" / "installing").glob("*/lib")):
        assert interrupted.poll() is None
        time.sleep(0.01)
    kill_group(interrupted)
    after_interruption = node.status()
    both = [command(home), command(home, env=os.environ | {"PICTAG_PASSWORD": "hunter2"})]
    try:
        urls = [process.stdout.readline().strip() for process in both]
    finally:
        for process in both:
            kill_group(process)
    yield node, after_interruption, urls
    node.stop()
    shutil.rmtree((home / "node").resolve())


def test_an_interrupted_install_counts_as_none_and_repairs_itself(first_use):
    node, after_interruption, _ = first_use
    assert not after_interruption.installed
    assert node.status().installed
    assert not (node.status().data.parent / "installing").exists()


def test_two_commands_start_one_node_that_outlives_them(first_use):
    node, _, urls = first_use
    status = node.status()
    assert urls == [status.url, status.url]
    assert processes_of(status.pid) == [status.pid]
    assert ask(status.url)["version"]["distribution"] == "opensearch"


def test_the_node_is_unprivileged_on_loopback_with_private_data(first_use):
    status = first_use[0].status()
    process = psutil.Process(status.pid)
    listening = {each.laddr.ip for each in process.net_connections() if each.status == psutil.CONN_LISTEN}
    assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
    assert 0 not in process.uids()
    assert list(process.environ()) == ["LC_ALL"]
    assert status.data.stat().st_mode & 0o077 == 0


def pictag_engine(home, *arguments):
    return Command(SimpleNamespace(url="", home=home, name="photos"))("engine", *arguments).stdout


def test_the_commands_report_the_running_node(first_use):
    status = first_use[0].status()
    home = status.data.parents[1]
    assert pictag_engine(home, "start") == f"{status.url}\n"
    shown = json.loads(pictag_engine(home, "status", "--json"))
    assert (shown["running"], shown["url"], shown["pid"]) == (True, status.url, status.pid)


def test_a_crash_a_stale_pid_file_and_a_taken_port_lose_nothing(first_use):
    node = first_use[0]
    before = node.status()
    ask(f"{before.url}/kept/_doc/1", {"keyword": "Rex"})
    psutil.Process(before.pid).kill()
    with suppress(psutil.TimeoutExpired):
        psutil.Process(before.pid).wait(2)
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
        socket.create_server(("127.0.0.1", urlsplit(before.url).port)),
    ):
        Layout(before.data.parent).pid.write_text(f"{bystander.pid}\n")
        assert (node.status().running, node.status().url, node.stop()) == (False, None, False)
        url = node.start()
        assert bystander.poll() is None
    assert url != before.url
    assert ask(f"{url}/kept/_doc/1")["_source"] == {"keyword": "Rex"}

    Layout(before.data.parent).pid.write_bytes(b"\0\xff")
    assert pictag_engine(before.data.parents[1], "stop") == "The local node has stopped.\n"
    assert (node.status().running, node.stop()) == (False, False)


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_an_ordinary_user_without_a_home_folder_runs_the_node(home):
    # That user may not be able to reach this interpreter, but the system's can read the same packages.
    python = shutil.which(f"python3.{sys.version_info.minor}", path=os.defpath)
    account = {"user": 4321, "group": 4321, "extra_groups": [], "cwd": "/"}
    account["env"] = {"HOME": "/nonexistent", "PYTHONPATH": os.pathsep.join(sys.path)}
    if not python or subprocess.run([python, "-c", "import pictag.node.local"], **account).returncode:
        pytest.skip("no other user can run this checkout")
    with tempfile.TemporaryDirectory() as folder:
        own = Path(folder)
        shutil.copytree(LocalNode(home).install(), Layout(own / "node").runtime, symlinks=True)
        for path in (own, own / "node"):
            os.chown(path, 4321, 4321)
        process = command(own, python, **account)
        try:
            url = process.communicate()[0].strip()
            assert ask(url)["version"]["distribution"] == "opensearch"
            assert set(psutil.Process(LocalNode(own).status().pid).uids()) == {4321}
        finally:
            LocalNode(own).stop()


def test_asking_and_stopping_make_no_files(tmp_path):
    assert pictag_engine(tmp_path / "home", "status").startswith("state\tnot installed\n")
    assert json.loads(pictag_engine(tmp_path / "home", "stop", "--json"))["stopped"] is False
    assert not any(tmp_path.iterdir())


def test_a_home_that_is_a_file_is_named_with_the_remedy(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(DcmrmError, match=r"Cannot use .*home for the local engine.*Set PICTAG_HOME"):
        LocalNode(tmp_path / "home").start()


def test_a_link_to_a_lost_folder_is_not_replaced_by_an_empty_engine(tmp_path):
    (tmp_path / "node").symlink_to(tmp_path / "unplugged")
    with pytest.raises(DcmrmError, match="unplugged, which is gone"):
        LocalNode(tmp_path).start()


def test_a_full_disk_is_refused_before_the_download(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=200_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(DcmrmError, match=r"needs 1.5 GB .* 0.2 GB is free"):
        LocalNode(tmp_path).install()


def test_a_failed_download_gives_the_cause_and_the_remedy(tmp_path, monkeypatch):
    from pictag.node import install

    monkeypatch.setattr(install, "CHANNEL", (tmp_path / "no-channel").as_uri())
    with pytest.raises(DcmrmError, match=r"Cannot install the local engine.*no-channel.*--url"):
        LocalNode(tmp_path).install()
    assert not LocalNode(tmp_path).status().installed


def test_a_node_that_dies_while_starting_says_why(tmp_path):
    java = Layout(tmp_path / "node").java
    java.parent.mkdir(parents=True)
    Layout(tmp_path / "node").server.mkdir(parents=True)
    java.write_text("#!/bin/sh\necho 'java.io.IOException: No space left on device'\nexit 1\n")
    java.chmod(0o755)
    with pytest.raises(DcmrmError, match=r"No space left on device\. Make room on that disk\. The log is"):
        LocalNode(tmp_path).start()
