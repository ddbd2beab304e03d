"""The usual recipe: a full Pillow decode, then SigLIP in fp32 on every core, one photo after another.

Usage: python benchmarks/recipe.py FOLDER [--home HOME]

Prints {"photos", "seconds"}. The seconds cover loading the model and all the photos, but not the model's
one-time download and build. No engine is involved.
"""

import argparse
import json
import os
import time
from pathlib import Path

import numpy as np
import pillow_heif
import platformdirs
import psutil
from PIL import Image, ImageOps

from dcmrm.progress import SILENT
from pictag.encoders.model_files import ModelStore
from pictag.encoders.runtime import open_model
from pictag.encoders.variants import VARIANTS

HOME = Path(os.environ.get("PICTAG_HOME") or platformdirs.user_data_dir("pictag"))


def photos_in(folder):
    return sorted(
        path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png", ".heic")
    )


def core_count():
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--home", type=Path, default=HOME)
    arguments = parser.parse_args()
    path = ModelStore(arguments.home, SILENT).picture_model(VARIANTS["siglip-fp32"])
    pillow_heif.register_heif_opener()

    start = time.perf_counter()
    model, vectors = open_model(path, threads=core_count()), []
    for photo in photos_in(arguments.folder):
        with Image.open(photo) as image:
            ImageOps.exif_transpose(image, in_place=True)
            picture = image.convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
        vectors.append(model.run(pixels=np.asarray(picture)))
    print(json.dumps({"photos": len(vectors), "seconds": round(time.perf_counter() - start, 3)}))


if __name__ == "__main__":
    main()
