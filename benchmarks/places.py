"""Whether well-known sites get their country and city, and what places cost a scan.

python benchmarks/places.py PHOTOS [--encoder NAME]
"""

import argparse
import csv
import os
import time
from pathlib import Path

import numpy as np
import psutil
from harness import hardware

import pictag
from pictag.extractors.embedding import Embedding
from pictag.extractors.places import Places
from pictag.media.files import PhotoFile
from pictag.media.metadata import Metadata
from pictag.media.read import read_photo
from pictag.places.towns import Towns

with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
    SITES = list(csv.DictReader((line for line in file if line[0] != "#"), delimiter="\t"))
POINTS = np.array([(site["latitude"], site["longitude"]) for site in SITES], float)


def accuracy() -> None:
    found = list(zip(SITES, map(Towns().place_at, map(tuple, POINTS.tolist())), strict=True))
    for name in dict.fromkeys(site["list"] for site in SITES):
        own = [(site, place) for site, place in found if site["list"] == name]
        countries = sum(place.country == site["country"] for site, place in own)
        wrong = {site["site"]: place.city for site, place in own if place.city not in site["city"].split(";")}
        print(f"{name}: {len(own)} sites, {countries} countries, {len(own) - len(wrong)} cities; not {wrong}")


def cost(photos: Path, encoder_name: str, count: int = 1_000) -> None:
    """Of a first scan in which every photo has another position, with the loading of the gazetteer."""
    encoder = pictag.Collection(home=os.environ.get("PICTAG_HOME")).open_encoder(encoder_name)
    points = np.resize(POINTS, (count, 2)) + np.random.default_rng(0).normal(0, 0.05, (count, 2))
    process, places = psutil.Process(), Places(encoder)
    idle, peak, start = process.memory_info().rss, 0, time.process_time()
    for point in points.tolist():
        places.of_metadata(Metadata(location=tuple(point)))
        peak = max(peak, process.memory_info().rss)
    seconds = (time.process_time() - start) / count
    del places
    kept = process.memory_info().rss

    encoder.load()
    paths, start = sorted(photos.glob("*.jpg"))[:20], time.process_time()
    for path in paths:
        Embedding(encoder).of_picture(read_photo(PhotoFile(str(path), "")).picture(encoder.side))
    rest = (time.process_time() - start) / len(paths)
    print(
        f"{1000 * seconds:.2f} CPU ms a photo, {seconds / rest:.1%} of the {1000 * rest:.0f} that decoding and "
        f"encoding take; {(peak - idle) / 1e6:.0f} MB, and {(kept - idle) / 1e6:.0f} MB afterwards"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--encoder", default="siglip2")
    arguments = parser.parse_args()
    print(hardware())
    cost(arguments.photos, arguments.encoder)
    accuracy()
