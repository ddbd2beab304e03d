"""`pictag index` beside the usual recipe, a peer and the machine's limits, in turns, on the same cores.

Usage: python -m benchmarks.speed CAMERA_JPEGS SMALL_JPEGS [--photos N] [--rounds N] [--no-peer]

pictag is timed as a whole process into a new index, with the engine, learning and tagging included. The
recipe is slow, so it gets a share of the same files.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks import harness

RATIOS = (
    ("pictag", "recipe"),
    ("pictag --fast", "recipe"),
    ("pictag", "peer"),
    ("pictag --fast", "peer"),
    ("pictag, small photos", "encoder alone"),
)


def script(name, *arguments):
    command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def indexed(label, folder, *options):
    run = harness.pictag(harness.collection(), "index", folder, *options)
    count = run.result["added"]
    return {
        label: count / run.seconds,
        f"{label}: peak MB": run.megabytes,
        f"{label}: CPU ms a photo": 1000 * run.cpu / count,
        f"{label}: engine CPU ms a photo": 1000 * run.engine_cpu / count,
    }


def one_round(camera, few, small, with_peer):
    recipe = script("recipe", few)
    figures = {"recipe": recipe["photos"] / recipe["seconds"]}
    figures |= indexed("pictag", camera) | indexed("pictag --fast", camera, "--fast")
    if with_peer:
        peer = script("peer", camera)
        print(f"peer: {peer['peer']}, {peer['weights']} weights", file=sys.stderr)
        figures["peer"] = peer["photos"] / peer["seconds"]
    figures |= indexed("pictag, small photos", small)
    limits = script("encoder_limits", few)
    return figures | {
        "encoder alone": limits["encoder"]["siglip2"]["per_second"],
        "fast encoder alone": limits["encoder"]["siglip2-fast"]["per_second"],
        "decoder alone": limits["decoder"]["siglip2"]["per_second"],
        "int8 GMAC/s": limits["int8_gmac_per_second"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("camera", type=Path)
    parser.add_argument("small", type=Path)
    parser.add_argument("--photos", type=int, default=800, help="camera JPEGs; twice as many small ones")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as work:
        camera = harness.copies(arguments.camera, Path(work, "1"), arguments.photos)
        few = harness.copies(arguments.camera, Path(work, "2"), max(arguments.photos // 10, 8))
        small = harness.copies(arguments.small, Path(work, "3"), 2 * arguments.photos)
        # Downloads, builds and the lexicon's vectors are paid for once a machine.
        for options in ((), ("--fast",)):
            indexed("warm-up", few, *options)
        for _ in range(arguments.rounds):
            own = one_round(camera, few, small, not arguments.no_peer)
            own |= {f"{x} / {y}": own[x] / own[y] for x, y in RATIOS if y in own}
            for name, value in own.items():
                figures[name].append(value)
    harness.collection()
    print(
        f"{harness.hardware()}\n\n| photos a second, or as named | median | least | most |\n|---|---|---|---|"
    )
    for name, values in figures.items():
        print(f"| {name} | {median(values):.2f} | {min(values):.2f} | {max(values):.2f} |")


if __name__ == "__main__":
    main()
