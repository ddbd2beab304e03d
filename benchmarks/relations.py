"""How well the word relations agree with people's ratings in MEN-3000. A part of `benchmarks.corel`."""

import re

import numpy as np
from scipy.stats import spearmanr

from benchmarks.corel_data import print_table
from dcmrm.model.evidence import Statistics, count
from dcmrm.model.learning import statistics_of
from dcmrm.model.relations import GAMMA, Relations
from dcmrm.model.word_to_word import normalized_google_distance, statistical_correlation
from dcmrm.words import Word
from pictag.encoders.catalog import open_encoder
from pictag.tagging.annotator import vocabulary_of

# A pair is judged where both words were counted this often.
LEAST_COUNT = 5


def print_agreement(arguments, trial):
    lines = [line.split("\t") for line in (arguments.data / "wordsim/men3000.tsv").read_text().splitlines()]
    words = sorted({word for line in lines for word in line[:2]})
    row_of = {word: row for row, word in enumerate(words)}
    ratings = {tuple(sorted((row_of[x], row_of[y]))): float(rating) for x, y, rating in lines}

    def rows(tokens):
        return {
            row_of[form] for token in tokens for form in (token, token.removesuffix("s")) if form in row_of
        }

    vocabulary = vocabulary_of([Word(word) for word in words], open_encoder("siglip2", arguments.home))
    spelled = [word.word for word in trial.vocabulary.words]
    captions = (arguments.data / "text/corpora/en_photo_captions.txt").read_text().lower().splitlines()
    sources = {
        "Corel5k's training keywords": count(
            rows(spelled[row] for row in own.keywords) for own in trial.train
        ),
        "the words seen in those photos": statistics_of(vocabulary, trial.train).seen,
        "a corpus of photo captions": count(rows(re.findall("[a-z]+", line)) for line in captions),
    }
    table = []
    for name, counts in sources.items():
        pairs = [pair for pair in ratings if min(counts.single[row] for row in pair) >= LEAST_COUNT]
        x, y = np.array(pairs).T
        f_x, f_y, f_xy = zip(
            *((counts.single[a], counts.single[b], counts.pairs[a, b]) for a, b in pairs), strict=True
        )
        measures = (
            statistical_correlation(normalized_google_distance(f_x, f_y, f_xy, counts.total), GAMMA),
            Relations.of(Statistics(said=counts), [], len(words)).correlation[x, y],
            (vocabulary.vectors[x] * vocabulary.vectors[y]).sum(axis=1),
        )
        people = [ratings[pair] for pair in pairs]
        table.append((name, len(pairs), *(float(spearmanr(each, people).statistic) for each in measures)))
    print_table(
        "Spearman's ρ with MEN-3000", ("counted in", "pairs", "SCS", "as stored", "word vectors"), table
    )
