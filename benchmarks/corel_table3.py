"""The paper's Table 3: MBRM's annotations refined by each word correlation through Eq. 6."""

from collections import Counter, defaultdict
from functools import cache

import numpy as np

from benchmarks.corel_data import held_out
from dcmrm.model.metrics import best_columns, measure
from dcmrm.model.relations import EPSILON, GAMMA, spread, visual_correlations
from dcmrm.model.word_to_word import combined_correlation, normalized_google_distance, statistical_correlation

WEIGHTS = (0.03, 0.1, 0.3, 1)


def table3(trial, regions, wordnet=None):
    """Rows of (model, P, R, F1, N+, weight). Each weight is chosen on held-out training photos."""
    results = []
    for split in (held_out(trial), trial):
        scores, truth = split.run_baseline("MBRM", regions).scores, split.keywords(split.test)
        qualities = {"MBRM": {0: measure(scores, best_columns(scores, 5), truth)}}
        for name, correlation in correlations(split, wordnet).items():
            np.fill_diagonal(correlation, 0)
            transition = correlation / (1 + correlation.sum(axis=1, keepdims=True))
            refined = {weight: spread(scores, transition, weight) for weight in WEIGHTS}
            qualities[f"+{name}"] = {
                weight: measure(each, best_columns(each, 5), truth) for weight, each in refined.items()
            }
        results.append(qualities)
    for name, tried in results[0].items():
        weight = max(tried, key=lambda weight: tried[weight].f1)
        found = results[1][name][weight]
        yield name, found.precision, found.recall, found.f1, found.words_found, str(weight)


def correlations(trial, wordnet):
    """Each correlation (V, V) within 0 and 1, from the training photos."""
    keywords = trial.keywords(trial.train).astype(float)
    both, single, size = keywords.T @ keywords, keywords.sum(axis=0), keywords.shape[1]
    sc = both / np.maximum(np.minimum.outer(single, single), 1)
    scs = statistical_correlation(
        normalized_google_distance(single[:, None], single, both, len(keywords)), GAMMA
    )
    ccs = np.full((size, size), np.nan)
    ccs[both > 0] = visual_correlations(trial.train, np.argwhere(both > 0), size)
    combined = combined_correlation(scs, ccs, EPSILON)
    found = {
        "SC": sc,
        "SCS": scs,
        "CCS": np.nan_to_num(ccs),
        "SCS-CCS": combined,
        "SC-SCS-CCS": (sc + 2 * combined) / 3,
    }
    words = [word.word for word in trial.vocabulary.words]
    return ({"WNC": jiang_conrath(wordnet, words, single)} if wordnet else {}) | found


def jiang_conrath(folder, words, counts):
    """exp(-distance) between the closest noun senses, with information content from the keywords' counts."""
    parents, senses = _read_nouns(folder)

    @cache
    def above(synset):
        return frozenset([synset]).union(*map(above, parents[synset]))

    own = [
        senses.get(word) or senses.get(word.removesuffix("s")) or senses[word.removesuffix("es")]
        for word in words
    ]
    mass = Counter()
    for synsets, count in zip(own, counts + 1, strict=True):
        for synset in synsets:
            mass.update(dict.fromkeys(above(synset), count / len(synsets)))
    content = {synset: np.log(sum(counts + 1) / count) for synset, count in mass.items()}
    # For each word, the least information that lies between one of its senses and each synset above it.
    climbs = [defaultdict(lambda: np.inf) for _ in words]
    for climb, synsets in zip(climbs, own, strict=True):
        for synset in synsets:
            for ancestor in above(synset):
                climb[ancestor] = min(climb[ancestor], content[synset] - content[ancestor])
    distance = [
        [min((x[at] + y[at] for at in x.keys() & y.keys()), default=np.inf) for y in climbs] for x in climbs
    ]
    return np.exp(-np.array(distance))


@cache
def _read_nouns(folder):
    """The hypernyms of each synset of data.noun, and the synsets of each word."""
    parents, senses = {}, defaultdict(list)
    for line in (folder / "data.noun").read_text().splitlines():
        if not line.startswith(" "):
            fields = line.partition(" | ")[0].split()
            parents[fields[0]] = [fields[at + 1] for at, sign in enumerate(fields) if sign in ("@", "@i")]
            for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]:
                senses[word.lower()].append(fields[0])
    return parents, senses
