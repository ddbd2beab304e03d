"""The node's files, settings and command line, made for one person's computer."""

import json
import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

VERSION = "3.5.0"
MAIN_CLASS = "org.opensearch.bootstrap.OpenSearch"

JAVA_OPTIONS = (
    # The heap grows only when needed. Stored vectors and postings are mapped files, outside it.
    "-Xms192m",
    "-Xmx1g",
    "-XX:MaxDirectMemorySize=512m",
    # The encoder needs the cores more than the engine does: one collector thread, and the quick compiler.
    # The optimising compiler costs more than it saves even at 100,000 photos, in both CPU and memory.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseCompactObjectHeaders",
    "-XX:-UsePerfData",
    # The rest is what OpenSearch's own launcher sets, which takes three more Java processes to work it out.
    "-Xss1m",
    "-javaagent:agent/opensearch-agent.jar",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
    "-Djava.awt.headless=true",
    "-Djava.locale.providers=SPI,CLDR",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    "-Dio.netty.allocator.numDirectArenas=0",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
    "-Dopensearch.distribution.type=tar",
    "-Dopensearch.bundled_jdk=false",
)

# Everything goes to standard output, so that Java's own complaints and the engine's are in one file.
LOGGING = """\
status = error
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1}]%marker %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
logger.deprecation.name = org.opensearch.deprecation
logger.deprecation.level = error
"""


@dataclass(frozen=True)
class Layout:
    """The paths under one node's folder. Only `data` cannot be made again."""

    root: Path

    @property
    def runtime(self) -> Path:
        """The conda prefix with OpenSearch and its Java."""
        return self.root / f"opensearch-{VERSION}"

    @property
    def java(self) -> Path:
        if sys.platform == "win32":
            return self.runtime / "Library" / "lib" / "jvm" / "bin" / "java.exe"
        return self.runtime / "lib" / "jvm" / "bin" / "java"

    @property
    def server(self) -> Path:
        return self.runtime / "libexec" / "opensearch"

    @property
    def unused_modules(self) -> Path:
        """The server's modules that the node does not load. A plugin may need one of them."""
        return self.server / "unused-modules"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def data_lock(self) -> Path:
        """OpenSearch makes it before it listens, and never again while it runs."""
        return self.data / "nodes" / "0" / "node.lock"

    @property
    def run(self) -> Path:
        """The settings and temporary files of one launch, made anew for each."""
        return self.root / "run"

    @property
    def log(self) -> Path:
        return self.root / "engine.log"

    @property
    def ports(self) -> Path:
        """Where the node writes `host:port` once it listens."""
        return self.run / "http.ports"

    @property
    def pid(self) -> Path:
        """There from a launch until a deliberate stop, so a node that is gone while it is there has died."""
        return self.root / "pid"

    @property
    def secret(self) -> Path:
        return self.root / "secret"

    def trim(self) -> None:
        """Delete Java's sources and linker files, and the tables of where IP addresses lie."""
        jdk = self.java.parents[1]
        with suppress(OSError):
            (jdk / "lib" / "src.zip").unlink()
        for folder in (jdk / "jmods", self.unused_modules / "ingest-geoip"):
            shutil.rmtree(folder, ignore_errors=True)


def engine_settings(name: str, last_port: int | None) -> dict[str, str]:
    """What goes into opensearch.yml. `name` is the cluster's, and tells this node from any other."""
    return {
        "cluster.name": name,
        "node.name": "local",
        # Such a node neither looks for others nor lets them join.
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        # Port 0 has the system choose, which no other program can race. Later starts take the first free
        # port from the last one on, which keeps the URL stable.
        "http.port": f"{last_port}-65535" if last_port and last_port < 65_000 else "0",
        "transport.port": "0",
        # Gate.java: HTTP wants the secret, and the binary protocol opens no port.
        "http.type": "pictag",
        "transport.type": "pictag",
        "node.portsfile": "true",
        # The defaults are percentages, which would refuse writes with 100 GB free on a 2 TB disk.
        "cluster.routing.allocation.disk.watermark.low": "500mb",
        "cluster.routing.allocation.disk.watermark.high": "400mb",
        "cluster.routing.allocation.disk.watermark.flood_stage": "300mb",
        "cluster.default_number_of_replicas": "0",
        # That breaker counts garbage as used, and only knows how to make the G1 collector clear it.
        "indices.breaker.total.use_real_memory": "false",
    }


def write_config(layout: Layout, settings: dict[str, str]) -> None:
    for folder in ("config", "tmp"):
        (layout.run / folder).mkdir(parents=True)
    (layout.run / "config" / "opensearch.yml").write_text(json.dumps(settings, indent=2), encoding="utf-8")
    (layout.run / "config" / "log4j2.properties").write_text(LOGGING, encoding="utf-8")


def java_environment() -> dict[str, str]:
    """The caller's secrets and Java options stay out."""
    if sys.platform == "win32":
        # Sockets need the first, and Java's selectors keep a socket file in the second.
        return {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP") if name in os.environ}
    # Java takes the encoding of file names from the locale.
    return {"LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"}


def marker(name: str) -> str:
    """The argument by which the node's process is known."""
    return f"-Dpictag.node={name}"


def command(layout: Layout, name: str, *java_options: str) -> list[str]:
    """The command line, to be run in `layout.server`."""
    return [
        str(layout.java),
        marker(name),
        *JAVA_OPTIONS,
        *java_options,
        f"-Djava.io.tmpdir={layout.run / 'tmp'}",
        f"-XX:ErrorFile={layout.run / 'crash.log'}",
        f"-Dopensearch.path.home={layout.server}",
        f"-Dopensearch.path.conf={layout.run / 'config'}",
        "-cp",
        "lib/*",
        MAIN_CLASS,
        f"-Epath.data={layout.data}",
        f"-Epath.logs={layout.run}",
    ]
