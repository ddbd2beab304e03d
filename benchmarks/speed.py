"""`pictag index` beside the usual recipe and a peer, in turns, on the same cores.

Usage: python -m benchmarks.speed CAMERA_JPEGS [SMALL_JPEGS] [--heics FOLDER] [--photos N] [--rounds N] [--no-peer]

pictag is timed as a whole process into a new index, with the engine, learning and tagging included. The others
are slower, so each gets a share of the same files. With SMALL_JPEGS it also measures `--fast`, small photos and
the machine's limits.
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

# Each then runs for half as long as pictag or longer.
RECIPE_SHARE, PEER_SHARE = 1 / 15, 1 / 5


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


def shares(originals, pattern, work, count):
    """A folder for each contender. The smaller ones hold each original equally often."""
    kinds = len(list(originals.rglob(pattern)))
    counts = {"pictag": count} | {
        name: kinds * max(1, round(share * count / kinds))
        for name, share in (("recipe", RECIPE_SHARE), ("peer", PEER_SHARE))
    }
    return {name: harness.copies(originals, work / name, own, pattern) for name, own in counts.items()}


def contest(folders, with_peer, with_fast):
    rivals = {name: script(name, folders[name]) for name in ["recipe", "peer"][: 1 + with_peer]}
    if with_peer:
        print("peer: {peer}, {weights} weights".format_map(rivals["peer"]), file=sys.stderr)
    figures = {name: own["photos"] / own["seconds"] for name, own in rivals.items()}
    for label in ["pictag", "pictag --fast"][: 1 + with_fast]:
        figures |= indexed(label, folders["pictag"], *label.split()[1:])
        figures |= {f"{label} / {name}": figures[label] / figures[name] for name in rivals}
    return figures


def limits(camera, small):
    figures, found = indexed("pictag, small photos", small), script("encoder_limits", camera)
    alone = found["encoder"]["siglip2"]["per_second"]
    return figures | {
        "pictag, small photos / encoder alone": figures["pictag, small photos"] / alone,
        "encoder alone": alone,
        "fast encoder alone": found["encoder"]["siglip2-fast"]["per_second"],
        "decoder alone": found["decoder"]["siglip2"]["per_second"],
        "int8 GMAC/s": found["int8_gmac_per_second"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("camera", type=Path)
    parser.add_argument("small", type=Path, nargs="?")
    parser.add_argument("--heics", type=Path, metavar="FOLDER")
    parser.add_argument("--photos", type=int, default=800, help="of each kind; twice as many small ones")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as work:
        kinds = {"JPEG": shares(arguments.camera, harness.JPEGS, Path(work, "jpeg"), arguments.photos)}
        if arguments.heics:
            kinds["HEIC"] = shares(arguments.heics, "*.heic", Path(work, "heic"), arguments.photos)
        few = kinds["JPEG"]["recipe"]
        small = arguments.small and harness.copies(arguments.small, Path(work, "small"), 2 * arguments.photos)
        # Downloads, builds and the lexicon's vectors are paid for once a machine.
        for options in [(), ("--fast",)][: 1 + bool(small)]:
            indexed("warm-up", few, *options)
        for _ in range(arguments.rounds):
            for kind, folders in kinds.items():
                for name, value in contest(folders, not arguments.no_peer, bool(small)).items():
                    figures[f"{kind}: {name}"].append(value)
            for name, value in (limits(few, small) if small else {}).items():
                figures[name].append(value)
    harness.collection()
    print(
        f"{harness.hardware()}\n\n| photos a second, or as named | median | least | most |\n|---|---|---|---|"
    )
    for name, values in figures.items():
        print(f"| {name} | {median(values):.2f} | {min(values):.2f} | {max(values):.2f} |")


if __name__ == "__main__":
    main()
