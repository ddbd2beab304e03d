"""Accuracy on the owner's own keywords, by cross-validation or on a train and a test file."""

from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Bools
from dcmrm.errors import DcmrmError, UsageError
from dcmrm.model.baselines import BASELINES
from dcmrm.model.evidence import Photo
from dcmrm.model.metrics import Reliability, WordQuality, measure, reliability
from dcmrm.model.trials import Outcome, Trial, pooled
from pictag.jobs.collection import AnyPath, Collection
from pictag.jobs.evaluate_labels import labelled_photos
from pictag.jobs.retag import gather_evidence
from pictag.jobs.top import MAX_TOP
from pictag.photos.files import Failure

MODEL = "DCMRM"
MAX_FOLDS = 20
# Bounds the tables of photos by words. Beyond it a fixed sample is tested, and the others only teach.
MAX_TEST_PHOTOS = 10_000


@dataclass(frozen=True)
class SystemReport:
    """The measures of `dcmrm.model.metrics.Quality`, with the words spelled out."""

    system: str
    precision: float
    recall: float
    f1: float
    words_found: int
    mean_average_precision: float
    precision_at: dict[int, float]
    at_thresholds: Reliability | None
    words: dict[str, WordQuality]


@dataclass(frozen=True)
class Evaluation:
    """`folds` is 1 for a test file. `failed` lists the rows of the files that could not be used."""

    test_photos: int
    folds: int
    top: int
    systems: tuple[SystemReport, ...]
    failed: tuple[Failure, ...]


def evaluate(
    collection: Collection,
    *,
    train: AnyPath | None = None,
    test: AnyPath | None = None,
    folds: int = 5,
    top: int = 5,
    baselines: bool = False,
) -> Evaluation:
    """Measure how well held-out keywords are foretold. No keyword or tag of the index changes.

    `train` stands in for the index's keywords. Without `test`, each of `folds` parts is held out in turn.
    """
    if not (2 <= folds <= MAX_FOLDS and 1 <= top <= MAX_TOP):
        raise UsageError(f"--folds must be from 2 to {MAX_FOLDS}, and --top from 1 to {MAX_TOP}.")
    collection.writable_store()
    evidence = gather_evidence(collection)
    vocabulary, (taught, tested), failed = labelled_photos(collection, evidence.annotator, train, test)
    examples = evidence.examples if taught is None else taught
    parts = [tested[:MAX_TEST_PHOTOS]] if tested else _folds(examples, folds)
    rows = np.unique([row for photo in (*examples, *(tested or ())) for row in photo.keywords])
    trials = [Trial(vocabulary, _without(examples, part), part, rows, top) for part in parts]
    if baselines and not all(any(photo.keywords for photo in trial.train) for trial in trials):
        raise DcmrmError("The baselines learn from photos with keywords, and there are none. Pass --train.")

    names = (MODEL, *BASELINES) if baselines else (MODEL,)
    regions = collection.encoder.dimensions // 64 if collection.encoder.name == "classic" else 1
    truth = np.concatenate([trial.keywords(trial.test) for trial in trials])
    words = [vocabulary.words[row].word for row in rows]
    systems = []
    with collection.progress.task("Evaluating", len(names) * len(trials), "trials") as advance:
        for name in names:
            outcomes = []
            for trial in trials:
                if name == MODEL:
                    outcomes.append(trial.run(evidence.statistics, evidence.background))
                else:
                    outcomes.append(trial.run_baseline(name, regions))
                advance(1)
            systems.append(report(name, pooled(outcomes), truth, words))
    return Evaluation(len(truth), len(trials), top, tuple(systems), failed)


def report(system: str, outcome: Outcome, truth: Bools, words: list[str]) -> SystemReport:
    """The measures of an outcome whose columns are `words`."""
    quality = measure(outcome.scores, outcome.tagged, truth)
    return SystemReport(
        system,
        quality.precision,
        quality.recall,
        quality.f1,
        quality.words_found,
        quality.mean_average_precision,
        quality.precision_at,
        None if outcome.deserved is None else reliability(outcome.scores, outcome.deserved, truth),
        {words[column]: each for column, each in quality.words.items()},
    )


def _folds(examples: list[Photo], folds: int) -> list[list[Photo]]:
    """Ids are hashes, so the parts are random and the same every time."""
    labelled = sorted((photo for photo in examples if photo.keywords), key=lambda photo: photo.id)
    if len(labelled) < 2:
        raise DcmrmError(
            f"Cross-validation needs two photos with keywords, and there are {len(labelled)}. "
            "Add keywords with `pictag confirm` or `pictag index --labels`, or pass --test."
        )
    return [labelled[fold:MAX_TEST_PHOTOS:folds] for fold in range(min(folds, len(labelled)))]


def _without(photos: list[Photo], others: list[Photo]) -> list[Photo]:
    ids = {photo.id for photo in others}
    return [photo for photo in photos if photo.id not in ids]
