"""What the benchmarks of whole `pictag` processes share."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import psutil

from dcmrm.engine.client import Engine
from pictag.collection import Collection
from pictag.node.local import LocalNode
from pictag.store.store import drop

INDEX = "benchmark"
JPEGS = "*.jp*g"


@dataclass(frozen=True)
class Run:
    """One process. `engine_cpu` is what the local node used meanwhile."""

    result: dict
    seconds: float
    cpu: float
    engine_cpu: float
    megabytes: float


def collection() -> Collection:
    """The benchmarks' own index on the local node, emptied."""
    own = Collection(INDEX, home=os.environ.get("PICTAG_HOME"))
    drop(own.engine, INDEX, own.mirrors)
    return own


def pictag(own: Collection, *arguments: str | Path) -> Run:
    """Run a command to its end, with `--json`."""
    node = psutil.Process(LocalNode(own.home).status().pid)
    engine_cpu, start = sum(node.cpu_times()[:2]), time.perf_counter()
    with _start(own, *arguments, "--json") as process:
        peak = 0
        # A child's `ru_maxrss` starts at its parent's size, so the peak is sampled.
        child = psutil.Process(process.pid)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.02)
        seconds, output = time.perf_counter() - start, process.stdout.read()
    if ended[1]:
        sys.exit(f"pictag {arguments[0]} failed")
    cpu = ended[2].ru_utime + ended[2].ru_stime
    return Run(json.loads(output), seconds, cpu, sum(node.cpu_times()[:2]) - engine_cpu, peak / 1e6)


def settle(engine: Engine, index: str) -> None:
    """Otherwise the next timing would pay for the merges of the last writes."""
    engine.request("POST", f"/{index}/_refresh")
    while engine.request("GET", f"/{index}/_stats/merge")["_all"]["total"]["merges"]["current"]:
        time.sleep(0.5)
    engine.request("POST", f"/{index}/_flush")


def engine_cpu(engine: Engine) -> float:
    """The seconds that its nodes have used so far."""
    nodes = engine.request("GET", "/_nodes/stats/process")["nodes"].values()
    return sum(node["process"]["cpu"]["total_in_millis"] for node in nodes) / 1000


def exported(own: Collection) -> list[dict]:
    """What `pictag export` prints."""
    with _start(own, "export", "--format", "jsonl") as process:
        return [json.loads(line) for line in process.stdout]


@contextmanager
def serving(own: Collection) -> Iterator[tuple[str, str]]:
    """The address and the token of a `pictag serve`."""
    with _start(own, "serve", "--json", "--port", "0") as server:
        try:
            url, _, token = json.loads(server.stdout.readline())["url"].partition("?token=")
            yield url, token
        finally:
            server.terminate()


def _start(own: Collection, *arguments: str | Path) -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-m", "pictag", *arguments, "--index", own.name],
        env=environment(own),
        stdout=subprocess.PIPE,
    )


def environment(own: Collection) -> dict[str, str]:
    """An installed pictag has its bytecode, so a checkout has to be allowed to keep its own."""
    ignored = ("PICTAG_", "PYTHONDONTWRITEBYTECODE")
    kept = {key: value for key, value in os.environ.items() if not key.startswith(ignored)}
    return kept | {"PICTAG_HOME": str(own.home)}


def copies(originals: Path, folder: Path, count: int, pattern: str = JPEGS) -> Path:
    """`count` JPEGs or HEICs that each differ by a comment, so that every one is decoded and encoded."""
    for number, original in zip(range(count), cycle(sorted(originals.rglob(pattern)))):
        content, comment = original.read_bytes(), f"{number:010d}".encode()
        path = folder / f"{number // 500:03d}" / f"IMG_{number:06d}{original.suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if original.suffix == ".heic":
            path.write_bytes(content + b"\0\0\0\x12free" + comment)
        else:
            path.write_bytes(content[:2] + b"\xff\xfe\x00\x0c" + comment + content[2:])
    return folder


def hardware() -> str:
    """The processor, the cores in use and the memory."""
    name = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).exists():
        lines = info.read_text().splitlines()
        name = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), name)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{name}, {cores} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, Python {platform.python_version()}"
