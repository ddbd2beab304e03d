"""First runs, rescans and retags of real files at several sizes: time and the indexer's peak memory.

Usage: python -m benchmarks.rescan JPEGS [--sizes N...] [--encoder NAME] [--sample N]

With --sample it takes minutes. The first run's time is then an estimate, from the encoder's pace on N files.
The files that are rescanned are real, but were indexed by `classic`: a rescan reads no vector.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import harness


def first_run(originals, work, size, encoder):
    folder, own = harness.copies(originals, Path(work, str(size)), size), harness.collection()
    run = harness.pictag(own, "index", folder, "--encoder", encoder)
    assert run.result["added"] == size
    return own, folder, run


def rescan_seconds(own, folder, size):
    runs = [harness.pictag(own, "index", folder) for _ in range(5)]
    assert all(run.result["unchanged"] == size for run in runs)
    return median(run.seconds for run in runs)


def measure(arguments):
    print("| files | first run, s | peak MB | rescan, s | times faster | retag, s | times faster |")
    print("|---|---|---|---|---|---|---|")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as work:
            own, folder, first = first_run(arguments.originals, work, size, arguments.encoder)
            rescan = rescan_seconds(own, folder, size)
            # Another number of tags makes it write every photo, which is the worst case.
            retag = harness.pictag(own, "retag", "--top", "7").seconds
        print(
            f"| {size:,} | {first.seconds:.0f} | {first.megabytes:.0f} | {rescan:.2f} | {first.seconds / rescan:.0f} "
            f"| {retag:.1f} | {first.seconds / retag:.0f} |",
            flush=True,
        )


def estimate(arguments):
    with tempfile.TemporaryDirectory() as work:
        # The shorter run takes the start out of the pace.
        counts = arguments.sample // 10, arguments.sample
        short, long = (first_run(arguments.originals, work, own, arguments.encoder)[2] for own in counts)
    pace = (long.seconds - short.seconds) / (counts[1] - counts[0])
    print(
        f"{1000 * pace:.1f} ms a file. Peak MB: {short.megabytes:.0f} and {long.megabytes:.0f} for {counts} files.\n"
    )
    print("| files | first run, s, estimated | rescan, s | times faster |\n|---|---|---|---|")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as work:
            rescan = rescan_seconds(*first_run(arguments.originals, work, size, "classic")[:2], size)
        first = long.seconds + pace * (size - arguments.sample)
        print(f"| {size:,} | {first:.0f} | {rescan:.2f} | {first / rescan:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("originals", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000])
    parser.add_argument("--encoder", default="siglip2")
    parser.add_argument("--sample", type=int, metavar="N")
    arguments = parser.parse_args()
    print(f"{harness.hardware()}, {arguments.encoder}\n")
    (estimate if arguments.sample else measure)(arguments)
    harness.collection()


if __name__ == "__main__":
    main()
