"""Accuracy on the owner's own keywords, by cross-validation or on a train and a test file."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dcmrm.arrays import Bools
from dcmrm.errors import FileError, StateError, UsageError
from dcmrm.model.baselines import BASELINES
from dcmrm.model.evidence import Photo, Vocabulary
from dcmrm.model.metrics import Reliability, WordQuality, measure, reliability
from dcmrm.model.trials import Outcome, Trial, pooled
from dcmrm.tagging.admission import admit
from dcmrm.tagging.service import Annotator, Record
from dcmrm.tagging.word_kinds import spelled_kind
from dcmrm.words import Keyword, Word, word_key
from pictag.collection import Collection
from pictag.exchange.labels import read_labels
from pictag.media.files import Failure
from pictag.photo import AnyPath, StoredPhoto
from pictag.store.lookup import locate_all, why_unknown
from pictag.tagging.annotator import records_of
from pictag.tagging.retag import gather_evidence
from pictag.tagging.top import MAX_TOP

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
    annotator, evidence = gather_evidence(collection, trial=True)
    vocabulary, (taught, tested), failed = labelled_photos(collection, annotator, train, test)
    examples = evidence.examples if taught is None else taught
    parts = [tested[:MAX_TEST_PHOTOS]] if tested else _folds(examples, folds)
    rows = np.unique([row for photo in (*examples, *(tested or ())) for row in photo.keywords])
    trials = [Trial(vocabulary, _without(examples, part), part, rows, top) for part in parts]
    if baselines and not all(any(photo.keywords for photo in trial.train) for trial in trials):
        raise StateError("The baselines learn from photos with keywords, and there are none. Pass --train.")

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
        raise StateError(
            f"Cross-validation needs two photos with keywords that can be seen, and there are {len(labelled)}. "
            "Add keywords with `pictag confirm` or `pictag index --labels`, or pass --test."
        )
    return [labelled[fold:MAX_TEST_PHOTOS:folds] for fold in range(min(folds, len(labelled)))]


def _without(photos: list[Photo], others: list[Photo]) -> list[Photo]:
    ids = {photo.id for photo in others}
    return [photo for photo in photos if photo.id not in ids]


def labelled_photos(
    collection: Collection, annotator: Annotator, train: AnyPath | None, test: AnyPath | None
) -> tuple[Vocabulary, list[list[Photo] | None], tuple[Failure, ...]]:
    """The vocabulary with the files' new words at its end, each file's photos by id, and the rows left out."""
    failed: list[Failure] = []
    files = [None if path is None else _read(collection, Path(path), failed) for path in (train, test)]
    if new := _new_words(annotator, files[0] or [], files[1] or []):
        annotator = Annotator([*annotator.words, *new], annotator.reader)
    photos = [
        None if file is None else [replace(own, captioned=()) for own in annotator.evidence(file)]
        for file in files
    ]
    return annotator.vocabulary(), photos, tuple(failed)


def _read(collection: Collection, path: Path, failed: list[Failure]) -> list[Record]:
    labels = read_labels(path)
    located = locate_all(collection.store, [str(row.path) for row in labels.rows])
    problems = [(problem.line, problem.reason) for problem in labels.problems]
    photos: dict[str, tuple[StoredPhoto, set[str]]] = {}
    for row in labels.rows:
        if found := located.get(str(row.path)):
            photos.setdefault(found[0].id, (found[0], set()))[1].update(row.keywords)
        else:
            problems.append((row.line, f"{row.path} {why_unknown(str(row.path), collection.name)}"))
    if not any(keywords for _, keywords in photos.values()):
        raise FileError(
            f"{path} gives no keyword to any photo of the index {collection.name}. "
            "Check its paths, and add its photos with `pictag index`."
        )
    failed += [Failure(str(path), f"line {line}: {reason}") for line, reason in sorted(problems)]
    return [
        replace(
            record, keywords=[Keyword(word, "labels") for word in sorted(photos[record.id][1])], rejections=()
        )
        for record in records_of(photos[id][0] for id in sorted(photos))
    ]


def _new_words(annotator: Annotator, train: list[Record], test: list[Record]) -> list[Word]:
    """The files' words that the model lacks. Only the training photos may say what a word is."""

    def unknown(records: list[Record]) -> dict[str, str]:
        typed = sorted({own.word for record in records for own in record.keywords})
        return {
            word_key(word): word for word in typed if not annotator.rows.keys() & annotator.meanings(word)
        }

    taught = unknown(train)
    admitted = admit(annotator.words, annotator.reader, [train], train, taught.keys())
    untaught = (
        word for key, word in unknown(test).items() if key not in taught and not annotator.meanings(word)
    )
    new = [word for word in admitted if word_key(word.word) in taught and word.word not in annotator.rows]
    return new + [Word(word, origin="keyword", kind=spelled_kind(word)) for word in untaught]
