"""A keyword search from the command line, beside the time that Python needs to import the engine's client.

Usage: python -m benchmarks.search_start JPEGS [--photos N] [--word WORD] [--rounds N]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import harness


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("originals", type=Path)
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--word", default="person")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    own = harness.collection()

    def timed(*command):
        start = time.perf_counter()
        run = subprocess.run(
            [sys.executable, *command], env=harness.environment(own), capture_output=True, check=True
        )
        return time.perf_counter() - start, len(run.stdout.splitlines())

    with tempfile.TemporaryDirectory() as work:
        harness.pictag(own, "index", harness.copies(arguments.originals, Path(work), arguments.photos))
        search = ("-m", "pictag", "search", arguments.word, "--index", own.name)
        if not (hits := timed(*search)[1]):
            sys.exit(f"No photo matches {arguments.word}. Give another --word.")
        pairs = [(timed(*search)[0], timed("-c", "import elasticsearch")[0]) for _ in range(arguments.rounds)]
    harness.collection()
    searching, importing = map(median, zip(*pairs, strict=True))
    print(
        f"{harness.hardware()}\nA search with {hits} hits: {searching:.2f} s. The import: {importing:.2f} s."
    )
    print(f"The search takes {searching / importing:.2f} times as long.")


if __name__ == "__main__":
    main()
