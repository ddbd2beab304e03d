"""Throwaway Elasticsearch and OpenSearch servers on loopback, from their makers' own builds.

`python -m tests.support.engines NAME` starts one, prints its URL, and stops it when ended.
"""

import base64
import hashlib
import http.client
import json
import os
import shutil
import signal
import ssl
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
import psutil
from filelock import FileLock

from dcmrm.engine.connection import Connection
from pictag.node import configuration
from pictag.node.configuration import Layout
from pictag.node.local import LocalNode
from tests.support.system import IS_ROOT

# Maven coordinates and SHA-256. Elastic's zip is the real server with security, but no other module.
ARCHIVES = {
    "elasticsearch-8": (
        "org.elasticsearch.distribution.integ-test-zip:elasticsearch:8.19.21:zip",
        "215d5f3dbf0609a149f6218a9e47b6ae2df34ebbff3c5754e35f15a5e5393c8a",
    ),
    "elasticsearch-9": (
        "org.elasticsearch.distribution.integ-test-zip:elasticsearch:9.5.3:zip",
        "bec49f3b8d00e75c8d1cec85c35298635ec9fbd3ae80ef5aeb6bc05abdb3db2d",
    ),
    "opensearch-knn": (
        "org.opensearch.plugin:opensearch-knn:3.5.0.0:zip",
        "99fdf3ac9ef95974e276298b83a58532bf21ba13bd5fd96a4b59465b7e613309",
    ),
}
NAMES = (*ARCHIVES, "opensearch", "opensearch-cluster")
USER, PASSWORD = "tester", "correct-horse-7"
# The privileges that docs/engines.md lists, on the tests' indices. Each role has a user of its name.
ROLES = {
    "writer": ["read", "write", "manage"],
    "reader": ["read", "view_index_metadata", "indices:admin/analyze"],
}
START_SECONDS = 300
# These servers live for seconds, so a quick start matters more than peak speed.
QUICK_JAVA = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
COMMON_SETTINGS = {
    "cluster.name": "tests",
    "network.host": "127.0.0.1",
    "http.port": "0",
    "transport.port": "0",
    "node.portsfile": "true",
    "cluster.routing.allocation.disk.watermark.low": "3mb",
    "cluster.routing.allocation.disk.watermark.high": "2mb",
    "cluster.routing.allocation.disk.watermark.flood_stage": "1mb",
    "indices.breaker.total.use_real_memory": "false",
}


class UnavailableError(Exception):
    """This machine lacks what it takes to fetch a server."""


@dataclass
class Node:
    process: subprocess.Popen
    run: Path
    scheme: str = "http"

    def address(self, kind):
        """`host:port` of "http" or "transport", once the node listens there."""
        file = self.run / f"{kind}.ports"
        deadline = time.monotonic() + START_SECONDS
        while not file.exists():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(
                    f"The server did not start:\n{(self.run / 'out.log').read_text('utf-8')[-4000:]}"
                )
            time.sleep(0.2)
        return file.read_text("utf-8").split()[0]

    @property
    def url(self):
        return f"{self.scheme}://{self.address('http')}"

    def kill(self):
        """End the node as a power cut would. Elasticsearch's server is a child of its launcher."""
        if self.process.returncode is None:
            for child in psutil.Process(self.process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            self.process.kill()
            self.process.wait()


@dataclass
class Server:
    """One node or a cluster. With a `ca_file` it wants TLS and a login, and USER may do everything."""

    nodes: list[Node] = field(default_factory=list)
    ca_file: Path | None = None

    @property
    def url(self):
        return next(node.url for node in self.nodes if node.process.poll() is None)

    def connection(self, user="writer"):
        """To all nodes, as a user with no more than the documented privileges."""
        url = ",".join(node.url for node in self.nodes)
        if self.ca_file:
            return Connection(url, user=user, password=PASSWORD, ca_file=self.ca_file)
        return Connection(url)

    def ask(self, method, path, body=None):
        """The status and JSON of one request, made without the product's client."""
        host = urlsplit(self.url).netloc
        headers = {"Content-Type": "application/json"}
        if self.ca_file:
            context = ssl.create_default_context(cafile=self.ca_file)
            connection = http.client.HTTPSConnection(host, timeout=120, context=context)
            headers["Authorization"] = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        else:
            connection = http.client.HTTPConnection(host, timeout=120)
        with closing(connection):
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, json.load(response)


@contextmanager
def running(name, home, certificates=None):
    """Run the server called `name`. `certificates` (tests.support.tls) turns on Elasticsearch's security."""
    archive = fetch(*ARCHIVES[name], home) if name in ARCHIVES else None
    installed = LocalNode(home).install()
    # Under root the servers run as `nobody`, who may not be able to reach the tests' home.
    # Elasticsearch's security module refuses to start from under /tmp.
    with (
        tempfile.TemporaryDirectory(prefix="pictag-engine-", dir="/var/tmp") as temporary,
        ExitStack() as stack,
    ):
        folder = Path(temporary)
        folder.chmod(0o755)
        layout = Layout(folder)
        shutil.copytree(installed, layout.runtime, symlinks=True, copy_function=link_or_copy)
        if name.startswith("elasticsearch"):
            launches = [_elasticsearch(archive, layout, certificates)]
        else:
            if archive:
                _add_knn_plugin(archive, layout)
            count = 3 if name == "opensearch-cluster" else 1
            launches = [_opensearch(layout, number, count) for number in range(count)]
        server = Server(ca_file=certificates and certificates.ca_file)
        for launch in launches:
            server.nodes.append(_start(*launch, "https" if certificates else "http"))
            stack.callback(server.nodes[-1].kill)
        _await_cluster(server)
        yield server


def fetch(coordinates, checksum, home):
    """The checked archive, kept in the tests' home. Maven knows which repository this machine uses."""
    _, artifact, version, kind = coordinates.split(":")
    folder = home / "engines"
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"{artifact}-{version}.{kind}"
    with FileLock(folder / "lock"):
        if _checksum(archive) != checksum:
            if not shutil.which("mvn"):
                raise UnavailableError(f"fetching {coordinates} needs Maven (mvn)")
            archive.unlink(missing_ok=True)
            goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"
            command = ["mvn", "-q", "-B", goal, f"-Dartifact={coordinates}", f"-DoutputDirectory={folder}"]
            subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
            if (found := _checksum(archive)) != checksum:
                raise RuntimeError(f"{archive} has the SHA-256 {found}, not {checksum}")
    return archive


def _checksum(file):
    with suppress(FileNotFoundError), file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _unpack(archive, folder):
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)


def _add_knn_plugin(archive, layout):
    _unpack(archive, layout.server / "plugins" / "opensearch-knn")
    (layout.unused_modules / "transport-grpc").rename(layout.server / "modules" / "transport-grpc")


def _opensearch(shared, number, count):
    layout = Layout(shared.root / f"node-{number}")
    layout.root.mkdir()
    layout.runtime.symlink_to(shared.runtime)
    if count == 1:
        discovery = {"discovery.type": "single-node"}
    else:
        # That file is read again and again, so it can be written once the system has chosen the ports.
        discovery = {
            "discovery.seed_providers": "file",
            # A node tells its ports only after this wait for the others, which is 30 seconds by default.
            "discovery.initial_state_timeout": "0s",
            "cluster.initial_cluster_manager_nodes": [f"node-{other}" for other in range(count)],
        }
    configuration.write_config(layout, COMMON_SETTINGS | discovery | {"node.name": f"node-{number}"})
    java, *arguments = configuration.command(layout, "tests")
    return [java, *QUICK_JAVA, *arguments], layout.server, {}, layout


def _elasticsearch(archive, shared, certificates):
    layout = Layout(shared.root / "node")
    _unpack(archive, layout.root)
    server = layout.root / archive.stem
    config = shutil.copytree(server / "config", layout.run / "config")
    (layout.run / "tmp").mkdir()
    opens = [
        line
        for line in (config / "jvm.options").read_text("utf-8").splitlines()
        if line.startswith("--add-opens")
    ]
    (config / "jvm.options").write_text("\n".join(("-Xms512m", "-Xmx512m", *QUICK_JAVA, *opens)))
    (config / "log4j2.properties").write_text(configuration.LOGGING)
    values = COMMON_SETTINGS | {
        "discovery.type": "single-node",
        "path.data": str(layout.data),
        "path.logs": str(layout.run),
        "xpack.security.enabled": bool(certificates),
    }
    if certificates:
        values |= {
            "xpack.security.http.ssl.enabled": True,
            "xpack.security.http.ssl.certificate": str(shutil.copy(certificates.certificate, config)),
            "xpack.security.http.ssl.key": str(shutil.copy(certificates.key, config)),
        }
        _write_users(config)
    (config / "elasticsearch.yml").write_text(json.dumps(values, indent=2))
    environment = {
        "ES_JAVA_HOME": str(shared.java.parents[1]),
        "ES_PATH_CONF": str(config),
        "ES_TMPDIR": str(layout.run / "tmp"),
        "CLI_JAVA_OPTS": "-XX:TieredStopAtLevel=1",
    }
    return [server / "bin" / "elasticsearch"], server, environment, layout


def _write_users(config):
    users = {"superuser": USER} | {role: role for role in ROLES}
    roles = {
        role: {"indices": [{"names": ["test-*", "dcmrm-test-*"], "privileges": own}]}
        for role, own in ROLES.items()
    }
    (config / "roles.yml").write_text(
        "".join(f"{name}: {json.dumps(role)}\n" for name, role in roles.items())
    )
    (config / "users").write_text("".join(f"{user}:{_password_hash(PASSWORD)}\n" for user in users.values()))
    (config / "users_roles").write_text("".join(f"{role}:{user}\n" for role, user in users.items()))


def _password_hash(password):
    """An entry of Elasticsearch's `users` file."""
    salt, rounds = os.urandom(32), 1000
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, rounds, 32)
    return f"{{PBKDF2}}{rounds}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def _start(command, cwd, environment, layout, scheme):
    account = {}
    if IS_ROOT:
        account = {"user": "nobody", "extra_groups": []}
        for path in (layout.root, *layout.root.rglob("*")):
            if not path.is_symlink():
                shutil.chown(path, "nobody")
    with (layout.run / "out.log").open("wb") as log:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={"PATH": os.defpath, "LC_ALL": "C.UTF-8"} | environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **account,
        )
    return Node(process, layout.run, scheme)


def _await_cluster(server):
    if len(server.nodes) > 1:
        seeds = "\n".join(node.address("transport") for node in server.nodes)
        for node in server.nodes:
            file = node.run / "config" / "unicast_hosts.txt"
            file.write_text(seeds)
            file.chmod(0o644)
    wanted = f"wait_for_nodes={len(server.nodes)}&wait_for_status=yellow&timeout=100s"
    status, answer = server.ask("GET", f"/_cluster/health?{wanted}")
    if status != 200:
        raise RuntimeError(f"The server is not ready: {answer}")


def main():
    if len(sys.argv) != 2 or sys.argv[1] not in NAMES:
        sys.exit(f"Usage: python -m tests.support.engines {'|'.join(NAMES)}")
    home = Path(os.environ.get("PICTAG_TEST_HOME") or platformdirs.user_cache_dir("pictag-tests"))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(sys.argv[1], home) as server:
        print(",".join(node.url for node in server.nodes), flush=True)
        print(f"Stop it with Ctrl-C or `kill {os.getpid()}`.", file=sys.stderr)
        signal.pause()


if __name__ == "__main__":
    main()
