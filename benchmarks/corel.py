"""Rebuilds the paper's Figures 4 and 5 and Tables 1 and 3 on Corel5k, with the ablation and the calibration.

Usage: python -m benchmarks.corel DATA VECTORS [--wordnet FOLDER] [--plots FOLDER] [--parts NAME...]

DATA holds corel5k/ and, for the word relations, wordsim/ and text/. Prints Markdown tables.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.corel_data import load, make_parser, print_table
from benchmarks.corel_table3 import table3
from benchmarks.relations import print_agreement
from dcmrm.model.baselines import BASELINES
from dcmrm.model.evidence import Settings, stack
from dcmrm.model.learning import statistics_of
from dcmrm.model.metrics import DEPTHS, best_columns, queries, query_precision
from dcmrm.model.trials import Outcome, Trial
from dcmrm.words import Word
from pictag.cli.plot import draw_plot
from pictag.evaluation import report

PARTS = ("figures", "teaching", "names", "ablation", "table3", "relations")
REGIONS = {"classic": 5, "siglip2": 1}
HEADINGS = ("P", "R", "F1", "N+", "mAP")
SUBJECTS = ("tiger", "polar", "zebra", "jet", "horses", "swimmers", "locomotive", "formula")
LENGTHS = (1, 2, 3, 4)


def run(trial, **settings):
    statistics = statistics_of(trial.vocabulary, [*trial.train, *trial.test])
    return trial.run(statistics, settings=Settings(**settings))


def measured(name, trial, outcome):
    return report(name, outcome, trial.keywords(trial.test), [word.word for word in trial.vocabulary.words])


def cells(found):
    return (
        found.system,
        found.precision,
        found.recall,
        found.f1,
        found.words_found,
        found.mean_average_precision,
    )


def figures(trial, encoder, plots):
    outcomes = {name: trial.run_baseline(name, REGIONS[encoder]) for name in BASELINES} | {
        "DCMRM": run(trial)
    }
    systems = [measured(name, trial, outcome) for name, outcome in outcomes.items()]
    print_table(f"Figure 4, {encoder}", ("system", *HEADINGS), map(cells, systems))
    print_table(
        f"Figure 5, {encoder}",
        ("system", *(f"P@{depth}" for depth in DEPTHS)),
        [(each.system, *each.precision_at.values()) for each in systems],
    )
    truth, model = trial.keywords(trial.test), outcomes["DCMRM"]
    scores = {name: each.scores for name, each in outcomes.items()} | {
        "DCMRM, five tags": model.scores * model.tagged
    }
    scores["a perfect ranking"] = truth.astype(np.float32)
    print_table(
        f"Table 1, {encoder}: P@5",
        ("system", *(f"{length} ({len(queries(truth, length))} queries)" for length in LENGTHS)),
        [
            (name, *(query_precision(own, truth, length) for length in LENGTHS))
            for name, own in scores.items()
        ],
    )
    print_table(
        f"At the thresholds, {encoder}",
        ("tags a photo", "P", "R", "calibration error"),
        [vars(systems[-1].at_thresholds).values()],
    )
    if plots:
        draw_plot(systems, plots / f"corel-{encoder}.png")


def few(trial, count, whole):
    """`count` training photos a word, with all their keywords or with that word alone."""
    used, train = Counter(), []
    for photo in trial.train:
        if wanted := tuple(row for row in photo.keywords if used[row] < count):
            used.update(wanted)
            train.append(photo if whole else replace(photo, keywords=wanted))
    return replace(trial, train=train)


def teaching(trial):
    random = np.random.default_rng(0)
    sparse = [
        replace(own, keywords=tuple(row for row in own.keywords if random.random() < 0.3))
        for own in trial.train
    ]
    trials = {
        "no keywords": replace(trial, train=[]),
        "one photo a word, that word only": few(trial, 1, whole=False),
        "three photos a word, that word only": few(trial, 3, whole=False),
        "three photos a word, all their keywords": few(trial, 3, whole=True),
        "all photos, 30% of the keywords": replace(trial, train=sparse),
        "all keywords": trial,
    }
    systems = [measured(name, each, run(each)) for name, each in trials.items()]
    print_table(
        "By amount of teaching: five tags a photo, then at the thresholds",
        ("keywords", *HEADINGS, "tags a photo", "P", "R", "calibration error"),
        [(*cells(each), *vars(each.at_thresholds).values()) for each in systems],
    )


def names(trial):
    """Each of `SUBJECTS` in turn is taught under a name, which has no vector, as the only keyword."""
    truth, vocabulary = trial.keywords(trial.test), trial.vocabulary
    rows = [row for row, word in enumerate(vocabulary.words) if word.word in SUBJECTS]
    named = replace(
        vocabulary, words=(Word("Rex", is_name=True),), vectors=0 * vocabulary.vectors[:1], shares=None
    )
    table = []
    for count in (1, 3, 5):
        found = []
        for row in rows:
            train = [replace(own, keywords=(0,)) for own in trial.train if row in own.keywords][:count]
            found.append(run(Trial(named, train, trial.test, np.arange(1))).deserved[:, 0])
        tagged, right = np.transpose(found), truth[:, rows]
        table.append((count, float(right[tagged].mean()), float(tagged[right].mean())))
    print_table("A new name, at its threshold", ("examples", "P", "R"), table)


def ablation(trial):
    def plain(scores):
        return Outcome(scores, best_columns(scores, 5))

    untaught = replace(trial, train=[])
    without, with_all = run(untaught), run(trial)
    outcomes = {
        "the encoder's cosine": plain(stack(trial.test) @ trial.vocabulary.vectors.T),
        "+ word vectors evened out, P(v)": plain(run(untaught, relation_weight=0).scores),
        "+ word relations": plain(without.scores),
        "+ choice of tags (untaught model)": without,
        "word vectors + exemplars, fixed α": plain(
            run(trial, fitted_weights=False, relation_weight=0).scores
        ),
        "+ fitted α": plain(run(trial, relation_weight=0).scores),
        "+ word relations, by validation": plain(with_all.scores),
        "+ choice of tags (taught model)": with_all,
    }
    truth = trial.keywords(trial.test)
    print_table(
        "Ablation",
        ("model", *HEADINGS, "right tags"),
        [
            (*cells(measured(name, trial, own)), float(truth[own.tagged].mean()))
            for name, own in outcomes.items()
        ],
    )


def main():
    parser = make_parser(__doc__)
    parser.add_argument(
        "--wordnet", type=Path, help="the folder of WordNet's data.noun; without it WNC is left out"
    )
    parser.add_argument("--plots", type=Path, help="a folder for Figures 4 and 5")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    trials = {encoder: load(arguments, encoder) for encoder in REGIONS}
    if "figures" in arguments.parts:
        for encoder, trial in trials.items():
            figures(trial, encoder, arguments.plots)
    if "teaching" in arguments.parts:
        teaching(trials["siglip2"])
    if "names" in arguments.parts:
        names(trials["siglip2"])
    if "ablation" in arguments.parts:
        ablation(trials["siglip2"])
    if "table3" in arguments.parts:
        rows = table3(trials["classic"], REGIONS["classic"], arguments.wordnet)
        print_table("Table 3, classic", ("model", *HEADINGS[:4], "weight"), rows)
    if "relations" in arguments.parts:
        print_agreement(arguments, trials["siglip2"])


if __name__ == "__main__":
    main()
