"""What tagging a HEIC from its thumbnail costs in accuracy, and how many stale previews are noticed.

Usage: python -m benchmarks.previews DATA [--half tune]

COCO's photos are written as tiled HEICs with a thumbnail like an iPhone's, and searched as `benchmarks.everyday`
searches the originals.
"""

import argparse
import io
import os
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pillow_heif
from PIL import Image, ImageEnhance, ImageOps

import pictag
from benchmarks import everyday, everyday_data
from pictag.media.content import Content
from pictag.media.formats.boxes import Items
from pictag.media.formats.previews import shows
from tests.support.pictures import save_tiled_heic

# Three iPhones' thumbnails have this shorter edge. The quality gives about as many bytes as theirs.
THUMBNAIL_SIDE, QUALITY = 240, 45
EDITS = {
    "nothing": lambda image: image,
    "turned by half": lambda image: image.rotate(180),
    "mirrored": ImageOps.mirror,
    "a fifth cropped": lambda image: ImageOps.fit(image, image.size, bleed=0.1),
    "30% brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "made grey": lambda image: image.convert("L"),
}


def write_heic(original, folder):
    image, path = Image.open(original).convert("RGB"), folder / f"{original.stem}.heic"
    scale = THUMBNAIL_SIDE / min(image.size)
    thumbnail = image.resize([2 * round(scale * edge / 2) for edge in image.size])
    return save_tiled_heic(path, image, thumbnail, tile_size=128, quality=QUALITY)


def report_stale(paths):
    """Each main image is edited under its old thumbnail, and checked where a HEIC and a JPEG would be."""
    kept, sizes = {name: [] for name in EDITS}, []
    for path in paths:
        with path.open("rb") as file:
            items = Items(Content(str(path), file))
        if not (item := items.thumbnail(224)):
            continue
        sizes.append(sum(end - start for start, end in items._extents()[item]))
        main = pillow_heif.open_heif(io.BytesIO(path.read_bytes()))[0]
        main, thumbnail = main.to_pillow(), main.get_thumbnail(0).to_pillow()
        for name, edit in EDITS.items():
            boxes, edited = (items.grid().sample()[1], (0, 0, 1, 1 / 8)), edit(main)
            parts = (edited.crop(tuple(np.multiply(box, 2 * main.size))) for box in boxes)
            kept[name].append([shows(thumbnail, *pair) for pair in zip(parts, boxes, strict=True)])
    print(f"{len(sizes)} thumbnails, of {median(sizes):,.0f} bytes in the median")
    print("| edit | refused by a tile | refused by the top rows |\n|---|---|---|")
    for name, own in kept.items():
        print("| {} | {:.0%} | {:.0%} |".format(name, *(1 - np.mean(own, axis=0))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=("report", "tune"), default="report")
    parser.set_defaults(index="previews", encoder=None, processes=False, keep=False)
    arguments = parser.parse_args()
    arguments.home = pictag.Collection(home=os.environ.get("PICTAG_HOME")).home
    things = everyday_data.coco(arguments.data, arguments.half)
    words = sorted(set().union(*things.values()))
    truth = np.array([[word in own for word in words] for own in things.values()])
    with tempfile.TemporaryDirectory() as work:
        heics = [write_heic(path, Path(work).resolve()) for path in things]
        report_stale(heics)
        for name, paths in (("originals", list(things)), ("thumbnails", heics)):
            print(f"\nFrom the {name}")
            with everyday.Index(arguments, name, paths[0].parent) as index:
                everyday.report_things(index, paths, words, truth)


if __name__ == "__main__":
    main()
