"""The time and memory of learning and of tagging, on random clustered vectors, without an engine.

Usage: python -m benchmarks.learning [--photos 50000] [--words 2000] [--taught 1000]
"""

import argparse
import json
import resource
import time

import numpy as np

from dcmrm.model.evidence import Photo, Statistics, Vocabulary, count_said
from dcmrm.model.learning import BACKGROUND_SIZE, learn
from dcmrm.profile import SIGLIP
from dcmrm.words import Word

DIMENSIONS = 768


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=50_000)
    parser.add_argument("--words", type=int, default=2000)
    parser.add_argument("--taught", type=int, default=1000, help="the words used as keywords, or 0")
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(arguments.words, DIMENSIONS)) / DIMENSIONS**0.5).astype(np.float32)
    words = tuple(Word(str(row), (str(row % 50),) * (row >= 50)) for row in range(arguments.words))
    photos = []
    for number in range(arguments.photos):
        rows = np.unique((random.random(3) ** 2 * (arguments.taught or arguments.words)).astype(int))
        vector = vectors[rows].sum(axis=0) + 0.1 + 0.05 * random.standard_normal(DIMENSIONS, np.float32)
        photos.append(Photo(f"{number:064}", vector, tuple(rows.tolist()) if arguments.taught else ()))
    statistics = Statistics(said=count_said(photos))
    examples = [photo for photo in photos if photo.keywords]

    start = time.process_time()
    model = learn(Vocabulary(words, vectors, SIGLIP), examples, photos[:BACKGROUND_SIZE], statistics)
    learnt = time.process_time()
    tagged = len(model.tag(photos[-5000:]))
    result = {
        "learning_cpu_seconds": round(learnt - start, 2),
        "tagged_a_cpu_second": round(tagged / (time.process_time() - learnt)),
        "model_megabytes": round(len(model.to_bytes()) / 1e6, 1),
        # Linux counts in kilobytes.
        "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
