"""What can be checked of docker/ without Docker: that its files agree with each other and with the program."""

import os
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import typer
import yaml

from pictag import machine
from pictag.cli.main import app
from pictag.web import server

ROOT = Path(__file__).resolve().parents[1]
DOCKER = ROOT / "docker"


def load(name):
    return yaml.safe_load((DOCKER / name).read_text("utf-8"))


def parse(arguments):
    """The options as the command line reads them. It raises on any that it does not know."""
    name, *rest = arguments
    return typer.main.get_command(app).commands[name].make_context(name, rest).params


def test_the_build_is_given_all_that_it_copies():
    lines = (DOCKER / "Dockerfile").read_text("utf-8").splitlines()
    sources = {source for line in lines if line.startswith("COPY ") for source in line.split()[1:-1]}
    allowed = re.findall(r"^!(.+)$", (DOCKER / "Dockerfile.dockerignore").read_text("utf-8"), re.MULTILINE)
    assert sources == set(allowed)
    assert [source for source in sources if not (ROOT / source).exists()] == []


@pytest.mark.parametrize(
    ("file", "engine"), [("compose.yml", "elasticsearch"), ("compose.opensearch.yml", "opensearch")]
)
def test_compose_indexes_the_photos_into_its_engine(file, engine):
    services = load(file)["services"]
    base = load(services["pictag"]["extends"]["file"])["services"]["pictag"]
    photos = base["volumes"][0]
    assert (list(parse(base["command"])["paths"]), photos["read_only"]) == ([photos["target"]], True)
    assert services["pictag"]["environment"]["PICTAG_URL"] == f"http://{engine}:9200"
    assert services["pictag"]["depends_on"] == {engine: {"condition": "service_healthy"}}
    assert all(port.startswith("127.0.0.1:") for port in services[engine].get("ports", []))


@pytest.mark.parametrize("file", ["job.yml", "retag.yml"])
def test_the_jobs_workers_cover_every_share(file):
    job = load(file)["spec"]
    [container] = job["template"]["spec"]["containers"]
    options = parse(container["args"])
    assert job["completionMode"] == "Indexed"
    assert options["shard"] == f"$(JOB_COMPLETION_INDEX)/{job['completions']}"
    assert container["env"] == [
        {"name": "OPENBLAS_NUM_THREADS", "value": container["resources"]["limits"]["cpu"]}
    ]
    for path in options.get("paths", ()):
        assert {"name": "photos", "mountPath": path, "readOnly": True} in container["volumeMounts"]


@pytest.mark.parametrize(("quota", "cores"), [("200000 100000", 2), ("50000 100000", 1), ("max 100000", 64)])
def test_a_container_counts_the_cores_of_its_limit(quota, cores, tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text(f"{quota}\n")
    monkeypatch.setattr(machine, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert machine.cores() == cores


def test_the_gallery_in_compose_prints_an_address_of_the_host(collection, monkeypatch):
    monkeypatch.setattr(
        socket, "gethostname", lambda: load("compose.pictag.yml")["services"]["pictag"]["hostname"]
    )
    monkeypatch.setattr(server, "_listen", lambda *_: socket.create_server(("127.0.0.1", 0)))
    gallery = server.Server(collection, "0.0.0.0")
    gallery.stop()
    gallery.run()
    assert urlsplit(gallery.url).hostname == "localhost"
