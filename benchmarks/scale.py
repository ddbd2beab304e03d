"""`retag`, learning included, and the index's size, on made-up collections of several sizes.

Usage: python -m benchmarks.scale [--sizes N...] [--keep]

A tenth of the photos have a keyword. The first retag writes every photo twice; the second follows one
correction.
"""

import argparse

from benchmarks import harness
from benchmarks.synthetic import fill
from pictag.tagging.corrections import confirm


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--keep", action="store_true", help="leave the last index for the search benchmark")
    arguments = parser.parse_args()
    print(f"{harness.hardware()}\n")
    print("| photos | first retag, photos/s | second retag, photos/s | peak MB | index bytes a photo |")
    print("|---|---|---|---|---|")
    for size in arguments.sizes:
        own = harness.collection()
        fill(own, size)
        first = harness.pictag(own, "retag")
        confirm(own, next(own.store.photos.scan()).photo.files[0].path, "Rex", learn=False)
        second = harness.pictag(own, "retag")
        shards = own.engine.request("GET", f"/{own.name}/_stats/store,docs")["_all"]["primaries"]
        # Replaced documents wait on disk for a merge.
        each = shards["store"]["size_in_bytes"] / (shards["docs"]["count"] + shards["docs"]["deleted"])
        print(
            f"| {size:,} | {size / first.seconds:.0f} | {size / second.seconds:.0f} "
            f"| {max(first.megabytes, second.megabytes):.0f} | {each:.0f} |",
            flush=True,
        )
    if not arguments.keep:
        harness.collection()


if __name__ == "__main__":
    main()
