"""A peer: rclip's own indexing, in an environment of its own, with a CLIP ViT-B/32 at 256 px.

Usage: python benchmarks/peer.py FOLDER [--work DIR] [--random-weights]

Prints {"photos", "seconds", "peer", "weights"}. The seconds are those of a process that indexes the folder
into an empty database, without the one-time install and download. Copies of a photo must differ in some
byte, or rclip encodes them once.

Where rclip's model cannot be downloaded, the same architecture is timed with random weights, and
"weights" says so. Weights do not change the time of an fp32 model.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import time
import venv
from contextlib import closing
from pathlib import Path

import numpy as np
import platformdirs

from pictag.encoders.graph import Graph

PEER = "rclip==3.3.0"
MODELS = "ViT-B-32-256-datacomp_s34b_b86k"
DOWNLOAD = "from rclip.model_download import ensure_downloaded; ensure_downloaded()"
# What the rclip command does before it searches, with its default batch of 8.
INDEX = "import sys; from rclip.main import init_rclip; init_rclip(sys.argv[1], 8)[0].close()"


def write_random_model(path):
    """CLIP ViT-B/32 at 256 px, with its attention already fused, which can only favour the peer."""
    graph, random = Graph(path), np.random.default_rng(0)
    node = graph.node

    def weights(*shape):
        return 0.02 * random.standard_normal(shape, np.float32)

    def linear(rows, inputs, outputs):
        return node("Add", node("MatMul", rows, weights(inputs, outputs)), weights(outputs))

    def norm(rows):
        return node("LayerNormalization", rows, 1 + weights(768), weights(768))

    pixels = graph.input("input", np.float32, ["photos", 3, 256, 256])
    patches = node("Reshape", node("Conv", pixels, weights(768, 3, 32, 32), strides=[32, 32]), [0, 768, -1])
    with_class_token = node("Pad", node("Transpose", patches, perm=[0, 2, 1]), [0, 1, 0, 0, 0, 0])
    rows = norm(node("Add", with_class_token, weights(65, 768)))
    for _ in range(12):
        parts = graph.nodes(3, "Split", linear(norm(rows), 768, 2304), axis=2, num_outputs=3)
        attended = node("com.microsoft.MultiHeadAttention", *parts, num_heads=12)
        rows = node("Add", rows, linear(attended, 768, 768))
        rows = node("Add", rows, linear(node("Gelu", linear(norm(rows), 768, 3072)), 3072, 768))
    graph.save(node("MatMul", norm(node("Gather", rows, 0, axis=1)), weights(768, 512)))


def install(folder):
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (folder / PEER).exists():
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True, stdout=sys.stderr)
        (folder / PEER).touch()
    return python


def environment(data):
    return os.environ | {"RCLIP_DATADIR": str(data), "ORT_DISABLE_TELEMETRY": "1", "TQDM_DISABLE": "1"}


def prepare_models(python, work, random_weights):
    """rclip's data folder, which is named for the kind of weights in it."""
    published, stand_in = work / "published", work / "random"
    if not random_weights:
        download = subprocess.run([python, "-c", DOWNLOAD], env=environment(published), capture_output=True)
        if download.returncode == 0:
            return published
    if not (stand_in / MODELS / "textual.onnx").exists():
        for name in (MODELS, "tokenizer"):
            (stand_in / name).mkdir(parents=True, exist_ok=True)
        write_random_model(stand_in / MODELS / "visual.onnx")
        # Indexing checks that these exist, and reads neither.
        (stand_in / "tokenizer" / "bpe_simple_vocab_16e6.txt.gz").touch()
        (stand_in / MODELS / "textual.onnx").touch()
    return stand_in


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, default=platformdirs.user_cache_path("pictag-peer"))
    parser.add_argument("--random-weights", action="store_true", help="do not try the download")
    arguments = parser.parse_args()
    python = install(arguments.work / "venv")
    data = prepare_models(python, arguments.work, arguments.random_weights)
    (data / "db.sqlite3").unlink(missing_ok=True)

    start = time.perf_counter()
    subprocess.run([python, "-c", INDEX, arguments.folder.resolve()], env=environment(data), check=True)
    seconds = round(time.perf_counter() - start, 3)
    with closing(sqlite3.connect(data / "db.sqlite3")) as database:
        (photos,) = database.execute("SELECT count(*) FROM images").fetchone()
    print(json.dumps({"photos": photos, "seconds": seconds, "peer": PEER, "weights": data.name}))


if __name__ == "__main__":
    main()
