"""First runs, rescans and retags of real files at several sizes: time and the indexer's peak memory.

Usage: python -m benchmarks.rescan JPEGS [--sizes N...] [--encoder NAME]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import harness


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("originals", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000])
    parser.add_argument("--encoder", default="siglip2")
    arguments = parser.parse_args()
    print(f"{harness.hardware()}, {arguments.encoder}\n")
    print("| files | first run, s | peak MB | rescan, s | times faster | retag, s | times faster |")
    print("|---|---|---|---|---|---|---|")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as work:
            folder, own = harness.copies(arguments.originals, Path(work), size), harness.collection()
            first = harness.pictag(own, "index", folder, "--encoder", arguments.encoder)
            rescans = [harness.pictag(own, "index", folder) for _ in range(3)]
            assert first.result["added"] == size
            assert all(run.result["unchanged"] == size for run in rescans)
            rescan = median(run.seconds for run in rescans)
            # Another number of tags makes it write every photo, which is the worst case.
            retag = harness.pictag(own, "retag", "--top", "7").seconds
        print(
            f"| {size:,} | {first.seconds:.0f} | {first.megabytes:.0f} | {rescan:.2f} | {first.seconds / rescan:.0f} "
            f"| {retag:.1f} | {first.seconds / retag:.0f} |",
            flush=True,
        )
    harness.collection()


if __name__ == "__main__":
    main()
