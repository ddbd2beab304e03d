"""What bounds indexing: the decoder alone, each encoder alone, and the machine's int8 matrix rate.

Usage: python benchmarks/encoder_limits.py FOLDER [--home HOME] [--photos N] [--encoders NAME...]

Each runs on one thread a core, after a warm-up, on the folder's photos repeated to N. Prints JSON.
"""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from recipe import HOME, photos_in

from pictag.encoders.catalog import open_encoder
from pictag.encoders.graph import Graph, Int8Products, Linear, write_overflow_check
from pictag.encoders.model_files import MODEL_FILE, OVERFLOW_FILE
from pictag.encoders.runtime import open_model
from pictag.machine import cores
from pictag.media.files import PhotoFile
from pictag.media.read import open_picture, read_photo

# The shape of the encoder's largest product.
ROWS, INPUTS, OUTPUTS = 196, 768, 3072


def timed(work, items, count):
    """The rate over all cores, and the CPU time of one item."""
    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(work, islice(cycle(items), 2 * cores())))
        start, cpu_start = time.perf_counter(), time.process_time()
        for _ in pool.map(work, islice(cycle(items), count)):
            pass
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    return {"per_second": round(count / seconds, 2), "cpu_ms": round(1000 * cpu / count, 3)}


def decode(path, side):
    """What the indexer does to a file before it encodes: digest, metadata and a reduced decode."""
    return read_photo(PhotoFile(str(path), "")).picture(side)


def int8_gmac_per_second(count):
    random = np.random.default_rng(0)
    linear = Linear(random.standard_normal((OUTPUTS, INPUTS), np.float32), np.zeros(OUTPUTS, np.float32))
    with tempfile.TemporaryDirectory() as folder:
        graph = Graph(Path(folder, MODEL_FILE))
        graph.save(Int8Products(graph).of_normalised(graph.input("rows", np.float32, [ROWS, INPUTS]), linear))
        write_overflow_check(Path(folder, OVERFLOW_FILE))
        model = open_model(Path(folder, MODEL_FILE))
        rows = random.standard_normal((ROWS, INPUTS), np.float32)
        rate = timed(lambda rows: model.run(rows=rows).shape, [rows], count)["per_second"]
    return round(rate * ROWS * INPUTS * OUTPUTS / 1e9)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--home", type=Path, default=HOME)
    parser.add_argument("--photos", type=int, default=128)
    parser.add_argument("--encoders", nargs="+", default=["siglip2", "siglip2-fast"])
    arguments = parser.parse_args()
    paths, count = photos_in(arguments.folder)[: arguments.photos], arguments.photos

    result = {"cores": cores(), "decoder": {}, "encoder": {}, "with_regions": {}}
    for name in arguments.encoders:
        encoder = open_encoder(name, arguments.home)
        result["decoder"][name] = timed(partial(decode, side=encoder.side), paths, count)
        pictures = [open_picture(path, encoder.side) for path in paths]
        result["encoder"][name] = timed(encoder.encode_picture, pictures, count)
        result["with_regions"][name] = timed(encoder.encode_regions, pictures, count)
    result["int8_gmac_per_second"] = int8_gmac_per_second(20 * count)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
