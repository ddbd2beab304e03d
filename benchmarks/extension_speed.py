"""The whole job's rate against spaCy's own, and its peak memory, as the corpus grows.

python -m benchmarks.extension_speed DATA [--megabytes 5 50]
"""

import argparse
import os
import random
import resource
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path

from PIL import Image

from dcmrm.extension.lemmas import BATCH_SIZE
from pictag.collection import Collection
from pictag.corpora.pipelines import load_pipeline
from pictag.extension.judging import Request
from pictag.extension.runs import extend
from pictag.store.store import drop
from pictag.sync.indexing import index

SAMPLE_BYTES = 500_000
RUN_BYTES = 50_000


def write_corpus(data: Path, path: Path, size: float) -> None:
    """Runs of each English corpus in turn, half of them captions. Halves of lines are joined, so few repeat."""
    corpora = {
        file.stem: [
            words for line in file.read_text(encoding="utf-8").splitlines() if len(words := line.split()) > 5
        ]
        for file in sorted((data / "text" / "corpora").glob("en_*.txt"))
    }
    captions, chooser = corpora.pop("en_photo_captions"), random.Random(0)
    runs = cycle([lines for other in corpora.values() for lines in (captions, other)])
    with path.open("wb") as file:
        while file.tell() < size:
            lines, end = next(runs), file.tell() + RUN_BYTES
            while file.tell() < end:
                first, second = chooser.choices(lines, k=2)
                file.write(" ".join([*first[: len(first) // 2], *second[len(second) // 2 :], "\n"]).encode())


def spacy_rate(corpus: Path, home: Path, disable: list[str]) -> float:
    """Bytes a second of CPU, with the model already loaded."""
    pipeline = load_pipeline("en", home)
    with corpus.open(encoding="utf-8") as file:
        lines = file.readlines(SAMPLE_BYTES)
    start = time.process_time()
    for _ in pipeline.pipe(map(str.strip, lines), batch_size=BATCH_SIZE, disable=disable):
        pass
    return len("".join(lines).encode()) / (time.process_time() - start)


def job(arguments: argparse.Namespace, name: str, corpus: Path) -> tuple[float, float, float, dict[str, int]]:
    """Seconds on the clock and of CPU, and peak megabytes. It runs in a process of its own."""
    start = time.perf_counter(), time.process_time()
    collection = Collection(name, url=arguments.url, home=arguments.home)
    report = extend(collection, Request([corpus]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return time.perf_counter() - start[0], time.process_time() - start[1], peak, report.blocks


def prepare(arguments: argparse.Namespace, name: str, folder: Path) -> None:
    Image.new("RGB", (300, 200), "green").save(folder / "photo.jpg")
    index(Collection(name, url=arguments.url, home=arguments.home), folder / "photo.jpg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[5, 50])
    parser.add_argument("--home", type=Path, default=os.environ.get("PICTAG_HOME"))
    parser.add_argument("--url")
    arguments = parser.parse_args()
    collection = Collection(f"benchmark-{uuid.uuid4().hex[:8]}", url=arguments.url, home=arguments.home)
    # A child starts from its parent's peak memory, so the parent does no work itself.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        corpus = Path(folder, "corpus.txt")
        pool.submit(
            write_corpus, arguments.data, corpus, min(SAMPLE_BYTES, arguments.megabytes[0] * 1e6)
        ).result()
        same, least = (
            pool.submit(spacy_rate, corpus, collection.home, off).result() for off in ([], ["ner"])
        )
        print(
            f"spaCy alone: {same / 1e3:.1f} kB/s with the job's components, {least / 1e3:.1f} kB/s without entities"
        )
        print(
            "| MB | seconds | of CPU | share of spaCy's rate, by clock | by CPU | without entities | peak MB | blocks |"
        )
        for megabytes in arguments.megabytes:
            pool.submit(write_corpus, arguments.data, corpus, megabytes * 1e6).result()
            try:
                pool.submit(prepare, arguments, collection.name, Path(folder)).result()
                clock, cpu, peak, blocks = pool.submit(job, arguments, collection.name, corpus).result()
            finally:
                drop(collection.engine, collection.name, collection.mirrors)
            size = corpus.stat().st_size
            shares = " | ".join(
                f"{size / t / rate:.0%}" for t, rate in ((clock, same), (cpu, same), (cpu, least))
            )
            print(
                f"| {megabytes:g} | {clock:.0f} | {cpu:.0f} | {shares} | {peak:.0f} | {blocks} |", flush=True
            )


if __name__ == "__main__":
    main()
