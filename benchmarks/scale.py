"""A full retag beside single corrections, and the index's size, on made-up collections of several sizes.

Usage: python -m benchmarks.scale [--sizes N...] [--keep] [--reuse]

A tenth of the photos have a keyword. After a first retag, a new name is confirmed on three photos and the most
common word is rejected on one. Then a second retag learns everything afresh. A correction's agreement is the
share of the photos that have its word as a tag before or after that retag which have it both times.
All times are those of whole commands.
"""

import argparse
import os

from benchmarks import harness
from benchmarks.synthetic import LOOK_ALIKES, Scenes, fill, path_of
from pictag.admin.status import status
from pictag.collection import Collection
from pictag.tagging.corrections import forget


def tagged(own, word):
    body = {"query": {"term": {"tags": word}}, "_source": False}
    return {hit["_id"] for hit in own.store.photos.documents.hits(body, 10_000)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--keep", action="store_true", help="leave the last index for the search benchmark")
    parser.add_argument(
        "--reuse", action="store_true", help="take the index that --keep left, without its corrections"
    )
    arguments = parser.parse_args()
    print(f"{harness.hardware()}\n")
    for size in arguments.sizes:
        pet, scene = [path_of(number * LOOK_ALIKES) for number in range(3)], [path_of(1)]
        retags, common = {}, Scenes.of(Collection(home=os.environ.get("PICTAG_HOME"))).common_word
        if arguments.reuse:
            own = Collection(harness.INDEX, home=os.environ.get("PICTAG_HOME"))
            forget(own, pet, "Rex", learn=False)
            forget(own, scene, common)
        else:
            own = harness.collection()
            fill(own, size)
            retags["first `retag`"] = harness.pictag(own, "retag")
        corrections = []
        for command, paths, word in (("confirm", pet, "Rex"), ("reject", scene, common)):
            before = tagged(own, word)
            run = harness.pictag(own, command, *paths, word)
            corrections.append((command, word, run, before, tagged(own, word)))
        assert status(own).model == "current"
        second = retags["second `retag`"] = harness.pictag(own, "retag")
        shards = own.engine.request("GET", f"/{own.name}/_stats/store,docs")["_all"]["primaries"]
        # Replaced documents wait on disk for a merge.
        each = shards["store"]["size_in_bytes"] / (shards["docs"]["count"] + shards["docs"]["deleted"])
        print(f"{size:,} photos, {each:.0f} bytes each in the index\n")
        print("| command | seconds | peak MB | times faster | photos with the tag | agreement |")
        print("|---|---|---|---|---|---|")
        for name, run in retags.items():
            print(f"| {name} | {run.seconds:.1f} | {run.megabytes:.0f} | | | |")
        for command, word, run, before, after in corrections:
            final = tagged(own, word)
            print(
                f"| `{command} {word}` | {run.seconds:.1f} | {run.megabytes:.0f} | {second.seconds / run.seconds:.1f} "
                f"| from {len(before):,} to {len(after):,} | {len(after & final) / len(after | final):.2%} |",
                flush=True,
            )
    if not arguments.keep:
        harness.collection()


if __name__ == "__main__":
    main()
