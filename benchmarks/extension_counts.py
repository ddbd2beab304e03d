"""What word counts add to untaught tags on COCO's photos: as the prior P(v), and as the relations P(w|v).

python -m benchmarks.extension_counts DATA VECTORS [--half tune]
"""

import re
from dataclasses import replace

import numpy as np
from scipy.special import expit

from benchmarks import everyday_data
from benchmarks.cached_index import embeddings, make_parser
from dcmrm.arrays import unpack_vector
from dcmrm.model.evidence import Photo, Statistics, count, stack
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.metrics import average_precision
from dcmrm.model.relations import Relations, spread
from dcmrm.model.zero_shot import RARE, ZeroShot
from dcmrm.regions import Regions
from dcmrm.words import MATCH_FROM
from pictag.encoders.catalog import DEFAULT_ENCODER, open_encoder
from pictag.tagging.annotator import vocabulary_of
from pictag.vocabulary.lexicon import default_lexicon

# A caption names about a third of what its photo shows. Chosen on the tuning half, as were the weights.
UNSAID, EVEN_SHARE = 3, 0.003
NGD_WEIGHT, CONDITIONAL_WEIGHT = 0.1, 0.05


def words_in(line, rows):
    tokens, found, at = re.findall("[a-z]+", line.lower()), set(), 0
    while at < len(tokens):
        for length in (2, 1):
            key = " ".join(tokens[at : at + length])
            if (row := rows.get(key, rows.get(key.removesuffix("s")))) is not None:
                found.add(row)
                break
        at += length
    return found


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--half", choices=("report", "tune"), default="report")
    arguments = parser.parse_args()
    encoder, words = open_encoder(DEFAULT_ENCODER, arguments.home), default_lexicon()
    things = everyday_data.coco(arguments.data, arguments.half)
    photos = [
        Photo(
            id,
            unpack_vector(own.packed_vector),
            regions=Regions(b"".join(part.packed_vector for part in own.parts)),
        )
        for id, own in embeddings(encoder, list(things), arguments.vectors).values()
    ]
    rows = {own.lower(): row for row, word in enumerate(words) for own in (word.word, *word.forms)}
    names = sorted(set().union(*things.values()))
    columns = [rows[everyday_data.SPELLINGS.get(name, name)] for name in names]
    truth = np.array([[name in own for name in names] for own in things.values()])
    vocabulary, hierarchy, size = vocabulary_of(words, encoder), Hierarchy.of(words), len(words)
    lines = (arguments.data / "text" / "corpora" / "en_photo_captions.txt").read_text("utf-8").splitlines()
    corpus = count(words_in(line, rows) for line in set(lines))
    uses = np.array([corpus.single.get(row, 0) for row in range(size)], np.float32)
    counted, shipped = UNSAID * uses / corpus.total + RARE, vocabulary.shares

    def with_prior(shares):
        return expit(ZeroShot.of(replace(vocabulary, shares=shares)).log_odds(photos, hierarchy))

    def by_ngd(counts):
        return spread(base, Relations.of(Statistics(said=counts), [], size).transition, NGD_WEIGHT)

    base, conditional = with_prior(shipped), np.zeros((size, size))
    for (one, other), both in corpus.pairs.items():
        conditional[one, other], conditional[other, one] = both / (uses[[one, other]] + 5)
    trials = {
        "no prior": with_prior(np.full(size, EVEN_SHARE, np.float32)),
        "P(v) from the captions": with_prior(counted),
        "pictag's own P(v)": base,
        "and the captions' for words that it lacks": with_prior(np.where(shipped > 0, shipped, counted)),
        "and P(w|v) from the captions": spread(base, conditional, CONDITIONAL_WEIGHT),
        "and NGD from the captions": by_ngd(corpus),
        "and NGD from the encoder's guesses": by_ngd(
            count(ZeroShot.of(vocabulary).seen_words(stack(photos)))
        ),
    }
    print("| counts | AP over all words | F1 of searches |")
    for name, probabilities in trials.items():
        scores = hierarchy.lift(probabilities.astype(np.float32))[:, columns]
        found = scores >= MATCH_FROM
        f1 = 2 * (found & truth).sum() / (found.sum() + truth.sum())
        print(f"| {name} | {average_precision(scores.ravel(), truth.ravel()):.3f} | {f1:.3f} |")


if __name__ == "__main__":
    main()
