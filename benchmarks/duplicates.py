"""How many planted copies `pictag duplicates` finds, and how its comparisons grow with the collection.

python benchmarks/duplicates.py PHOTOS [--encoder NAME] [--sizes 10000 100000]
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from harness import collection, hardware
from PIL import Image, ImageEnhance

import pictag
from dcmrm.profile import SIGLIP2
from pictag.admin.duplicates import Likeness
from pictag.store.outlines import Outline

EDITS = {
    "half the size": lambda photo: (photo.reduce(2), 80),
    "quality 40": lambda photo: (photo, 40),
    "brighter": lambda photo: (ImageEnhance.Brightness(photo).enhance(1.15), 90),
    "5% cropped": lambda photo: (photo.crop((photo.width // 20, photo.height // 20, *photo.size)), 90),
}


def planted(photos: Path, encoder: str) -> None:
    """Every photo gets one copy, by each edit in turn."""
    own, made = collection(), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(sorted(photos.glob("*.jpg"))):
            name = list(EDITS)[number % len(EDITS)]
            picture, quality = EDITS[name](Image.open(path).convert("RGB"))
            picture.save(f"{folder}/{number}.{name}.jpg", quality=quality)
            shutil.copy(path, f"{folder}/{number}.original.jpg")
            made[name] += 1
        pictag.index(own, folder, encoder=encoder)
        groups = [[Path(file.path).name.split(".")[:2] for file in group] for group in pictag.duplicates(own)]
    right = [group for group in groups if len({number for number, _ in group}) == 1]
    found = Counter(name for group in right for _, name in group)
    for name, count in made.items():
        print(f"{name}: {found[name]} of {count}")
    print(f"groups that mix photos: {len(groups) - len(right)}")
    pictag.drop(own)


def scale(count: int) -> None:
    """Made-up vectors in clusters of fifty, with no sketches. One in ten has a twin at a cosine of 0.97."""
    chance, twins = np.random.default_rng(0), count // 10

    def noise(rows: int) -> np.ndarray:
        values = chance.standard_normal((rows, 768), np.float32) / np.sqrt(
            np.arange(5, 773, dtype=np.float32)
        )
        return values / np.linalg.norm(values, axis=1, keepdims=True)

    vectors = (
        0.7 * noise(1)
        + 0.55 * noise(count // 50)[chance.integers(count // 50, size=count)]
        + 0.45 * noise(count)
    )
    vectors[:twins] = vectors[-twins:] + 0.24 * noise(twins)
    rows = np.arange(count)
    likeness = Likeness([Outline("", 1, b"", None)] * count, vectors, rows, SIGLIP2)
    start = time.process_time()
    graph = likeness.graph()
    seconds = time.process_time() - start
    close = [row for row in range(twins) if likeness.closeness(rows[[row]], rows[[row - twins]]).any()]
    found = np.mean([graph[row, count - twins + row] for row in close])
    print(f"{count:,} photos: {seconds:.1f} CPU seconds, {found:.1%} of {len(close):,} close pairs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--encoder", default="siglip2")
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000])
    arguments = parser.parse_args()
    print(hardware())
    planted(arguments.photos, arguments.encoder)
    for size in arguments.sizes:
        scale(size)
