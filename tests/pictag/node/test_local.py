"""The local node's whole life, in homes of these tests' own. A start takes seconds, so they share a few."""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest

from dcmrm.errors import DcmrmError
from dcmrm.progress import SILENT
from pictag.admin.doctor import check_access
from pictag.collection import Collection
from pictag.node import configuration, gate, process, readiness
from pictag.node.configuration import Layout
from pictag.node.local import LocalNode
from tests.conftest import Notes
from tests.support.command import Command
from tests.support.system import IS_POSIX, IS_ROOT, needs_links, needs_posix

START = """
import pathlib, sys
from pictag.node import readiness
from pictag.node import configuration, gate, process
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


def kill_group(leader):
    if IS_POSIX:
        os.killpg(leader.pid, signal.SIGKILL)
    else:
        leader.kill()
    leader.communicate()


def ask(url, body=None):
    return httpx2.request("POST" if body else "GET", url, json=body, trust_env=False, timeout=60).json()


def kill(node):
    victim = psutil.Process(node.status().pid)
    victim.kill()
    while not process._has_ended(victim):
        time.sleep(0.05)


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
        urls = [own.stdout.readline().strip() for own in both]
    finally:
        for own in both:
            kill_group(own)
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
    assert urls == [node.start(), node.start()]
    assert processes_of(status.pid) == [status.pid]
    assert ask(urls[0])["version"]["distribution"] == "opensearch"


@needs_posix("users")
def test_the_node_is_unprivileged_on_loopback_with_private_data(first_use):
    status = first_use[0].status()
    java = psutil.Process(status.pid)
    ((address, port),) = [each.laddr for each in java.net_connections() if each.status == psutil.CONN_LISTEN]
    assert f"http://{address.removeprefix('::ffff:')}:{port}" == status.url
    assert 0 not in java.uids()
    assert list(java.environ()) == ["LC_ALL"]
    for private in (status.data, status.data.with_name("secret")):
        assert private.stat().st_mode & 0o077 == 0
    assert status.data.parents[1].stat().st_mode & 0o067 == 0


@pytest.mark.parametrize("login", [None, ("pictag", ""), ("pictag", "0" * 64)])
@pytest.mark.parametrize(
    "asked",
    [
        "GET /",
        "POST /_all/_delete_by_query",
        "PUT /new",
        "OPTIONS /",
        "GET /no/such/path/at/all",
        "GET /?%zz",
    ],
)
def test_the_node_refuses_every_request_without_its_secret(first_use, asked, login):
    method, path = asked.split()
    response = httpx2.request(method, first_use[0].status().url + path, auth=login, trust_env=False)
    assert response.status_code == 401
    assert "www-authenticate" not in response.headers


def test_only_engine_url_shows_the_secret(first_use):
    node, status = first_use[0], first_use[0].status()
    home = status.data.parents[1]
    url = pictag_engine(home, "url").strip()
    secret = urlsplit(url).password
    assert (url, ask(url)["name"], node.refuses_strangers()) == (node.start(), "local", True)
    public = [
        pictag_engine(home, "status"),
        json.dumps([ask(f"{url}/_nodes"), psutil.Process(status.pid).cmdline()]),
        status.log.read_text("utf-8"),
        (Layout(home / "node").run / "config" / "opensearch.yml").read_text("utf-8"),
    ]
    assert not [
        text for text in public if secret in text or gate.signature(secret)["authorization"][6:] in text
    ]


@needs_posix("users")
@pytest.mark.parametrize("use", ["status", "another engine"])
def test_a_node_from_before_the_secret_is_restarted_with_it_and_its_data(
    first_use, monkeypatch, use, engine_url
):
    node = first_use[0]
    layout, port = Layout(node.status().data.parent), urlsplit(node.status().url).port
    node.stop()
    shutil.rmtree(layout.run)
    layout.secret.unlink()
    settings = configuration.engine_settings
    with monkeypatch.context() as earlier:
        plain = {"http.type": "netty4", "transport.type": "netty4"}
        earlier.setattr(configuration, "engine_settings", lambda *own: settings(*own) | plain)
        earlier.setattr(process.system, "NODE_ID", 65534)
        process.launch(layout, process.reachable_root(layout.root, SILENT), port, [])
    while not (layout.ports.exists() and readiness.unopened_indices(port, {}) == []):
        assert node.status().running
        time.sleep(0.1)
    ask(f"{node.status().url}/earlier/_doc/1", {"keyword": use})
    home = layout.root.parent
    assert node.refuses_strangers() is False
    assert [own.status for own in check_access(Collection(home=home))] == ["problem"]

    if use == "status":
        assert pictag_engine(home, "status").startswith("state\trunning\n")
    else:
        assert Collection(home=home, url=engine_url).engine.request("GET", "/")["version"]

    assert node.refuses_strangers() is True
    assert ask(f"{node.start()}/earlier/_doc/1")["_source"] == {"keyword": use}


def test_a_shard_that_waits_its_turn_is_not_called_damaged():
    def table(*verdicts):
        shard = {"index": "photos", "primary": True, "state": "UNASSIGNED"}
        shards = {
            at: [shard | {"unassigned_info": {"allocation_status": own}}] for at, own in enumerate(verdicts)
        }
        return {"indices": {"photos": {"shards": shards}}}

    for slow in ("no_attempt", "fetching_shard_data", "deciders_throttled"):
        assert (
            readiness.given_up(table(slow)) is readiness.given_up(table(slow, "no_valid_shard_copy")) is None
        )
    assert readiness.given_up({"indices": {}}) is None
    assert readiness.given_up(table("no_valid_shard_copy")) == ["photos"]


def pictag_engine(home, *arguments):
    return Command(SimpleNamespace(url="", home=home, name="photos"))("engine", *arguments).stdout


def test_the_commands_report_the_running_node(first_use):
    status = first_use[0].status()
    home = status.data.parents[1]
    assert pictag_engine(home, "start") == f"{status.url}\n"
    assert Collection(home=home, url=status.url).engine.request("GET", "/")["name"] == "local"
    shown = json.loads(pictag_engine(home, "status", "--json"))
    assert (shown["running"], shown["url"], shown["pid"]) == (True, status.url, status.pid)


@needs_posix("programs")
def test_a_run_outlives_a_crash_and_tells_a_stranger_on_the_port_nothing(first_use):
    node = first_use[0]
    before, old_url = node.status(), node.start()
    home = before.data.parents[1]
    engines = [Collection(home=home, url=url).engine for url in (None, old_url)]
    engines[0].request("PUT", "/kept/_doc/1", {"keyword": "Rex"})
    marked = psutil.Process(before.pid).cmdline()[1:2]
    kill(node)
    # As root, the bystander can be another user's with the node's arguments. Its full pipe keeps it waiting.
    posing = {"args": ["cat"]}
    if IS_ROOT:
        posing = {"args": ["echo", *marked, configuration.MAIN_CLASS, *["x" * 100_000] * 3], "user": 4321}
    with (
        subprocess.Popen(stdin=subprocess.PIPE, stdout=subprocess.PIPE, **posing) as bystander,
        socket.create_server(("127.0.0.1", urlsplit(before.url).port)) as stranger,
    ):
        Layout(before.data.parent).pid.write_text(f"{bystander.pid}\n")
        assert (node.status().running, node.status().url) == (False, None)
        for engine in engines:
            assert engine.request("GET", "/kept/_doc/1")["_source"] == {"keyword": "Rex"}
        assert bystander.poll() is None
        assert select.select([stranger], [], [], 0)[0] == []
    assert node.status().url != before.url
    assert urlsplit(node.start()).password != urlsplit(old_url).password


def test_a_deliberate_stop_stays_a_stop_and_a_damaged_index_is_named(first_use):
    node = first_use[0]
    url, layout = node.start(), Layout(node.status().data.parent)
    engine = node.engine().failing_fast()
    engine.request("PUT", "/lost/_doc/1", {"keyword": "Rex"})
    uuid = engine.request("GET", "/lost")["lost"]["settings"]["index"]["uuid"]
    layout.pid.write_bytes(b"\0\xff")
    assert pictag_engine(layout.root.parent, "stop") == "The local node has stopped.\n"
    with pytest.raises(DcmrmError, match="was stopped"):
        engine.request("GET", "/")
    assert (node.status().running, node.stop(), node.refuses_strangers()) == (False, False, None)

    shutil.rmtree(next(layout.data.rglob(uuid)) / "0")
    progress = Notes()
    assert LocalNode(layout.root.parent, progress).start() == url
    (note,) = progress.notes
    assert "cannot open lost:" in note
    assert "drop" not in note
    assert engine.request("DELETE", "/lost")["acknowledged"]


@pytest.mark.skipif(not IS_ROOT, reason="the other tests already run as an ordinary user")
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
        for path in (own, *own.rglob("*")):
            os.chown(path, 4321, 4321, follow_symlinks=False)
        try:
            url = command(own, python, **account).communicate()[0].strip()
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


@needs_links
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


@needs_posix("programs")
def test_a_node_that_dies_while_starting_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "install_gate", lambda *_: None)
    java = Layout(tmp_path / "node").java
    java.parent.mkdir(parents=True)
    Layout(tmp_path / "node").server.mkdir(parents=True)
    java.write_text("#!/bin/sh\necho 'java.io.IOException: No space left on device'\nexit 1\n")
    java.chmod(0o755)
    with pytest.raises(DcmrmError, match=r"No space left on device\. Make room on that disk\. The log is"):
        LocalNode(tmp_path).start()
