"""CPU time to read and decode camera files, and peak memory for panoramas.

python benchmarks/decoding.py DATA/camera [--megapixels 200]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pillow_heif
import psutil
from PIL import Image, ImageOps

from pictag.media.files import PhotoFile
from pictag.media.read import read_photo

SIDE = 224
PANORAMAS = {
    "baseline.jpg": {},
    "progressive.jpg": {"progressive": True},
    "a.png": {"compress_level": 1},
    "uncompressed.tif": {},
    "packbits.tif": {"compression": "packbits"},
}


def milliseconds(work, *arguments):
    times = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments)
        times.append(1000 * (time.process_time() - start))
    return min(times)


def compare_times(folder):
    pillow_heif.register_heif_opener()
    print(
        f"{'CPU ms, best of 3':28} {'digest, metadata':>17} {'picture':>8} {'Pillow draft':>13} {'in full':>8}"
    )
    rows = []
    for path in [*sorted(folder.glob("fullsize/*")), *sorted(folder.glob("*/*.heic"))]:
        file = PhotoFile(str(path), "")
        row = [milliseconds(read_photo, file), milliseconds(read_photo(file).picture, SIDE)]
        row += [milliseconds(with_pillow, path, size) for size in ((SIDE, SIDE), None)]
        rows += [row] * (path.suffix == ".jpg")
        print_row(path.name, row)
    print_row("mean of the JPEGs", [sum(column) / len(rows) for column in zip(*rows, strict=True)])


def print_row(name, row):
    print(f"{name:28} {row[0]:17.1f} {row[1]:8.1f} {row[2]:13.1f} {row[3]:8.1f}")


def with_pillow(path, size):
    image = Image.open(path)
    image.draft("RGB", size)
    return ImageOps.exif_transpose(image).convert("RGB")


def save_panorama(source, path, megapixels):
    Image.MAX_IMAGE_PIXELS = None
    width = int((2e6 * megapixels) ** 0.5)
    image = Image.open(source).resize((width, int(1e6 * megapixels / width)), Image.Resampling.NEAREST)
    image.save(path, **PANORAMAS[path.name])


def read_in_two_threads(path):
    before, start = psutil.Process().memory_info().rss, time.process_time()
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda file: read_photo(file).picture(SIDE), [PhotoFile(str(path), "")] * 2))
    # Linux counts in kilobytes.
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (peak - before) / 1e6, (time.process_time() - start) / 2


def measure_panoramas(source, megapixels):
    print(f"{megapixels} megapixels, two at once: file MB, peak MB above the idle process, CPU s each")
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        for name in PANORAMAS:
            path = Path(folder, name)
            pool.submit(save_panorama, source, path, megapixels).result()
            peak, seconds = pool.submit(read_in_two_threads, path).result()
            print(f"{name:28} {path.stat().st_size / 1e6:6.0f} {peak:6.0f} {seconds:6.1f}", flush=True)
            path.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("camera", type=Path, help="a folder with camera JPEGs in fullsize/")
    parser.add_argument("--megapixels", type=int, default=200)
    options = parser.parse_args()
    # First, because a child process inherits its parent's peak.
    measure_panoramas(min(options.camera.glob("fullsize/*")), options.megapixels)
    compare_times(options.camera)
