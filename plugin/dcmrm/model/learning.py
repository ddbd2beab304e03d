"""From evidence to a model, with the choices that are made on the owner's own keywords."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from dcmrm.arrays import Bools, Floats, Ints
from dcmrm.model.calibration import FITTED, PROMINENCE, Calibration, Sample
from dcmrm.model.evidence import BATCH, Photo, Settings, Statistics, Vocabulary, batches, count, stack
from dcmrm.model.exemplars import Exemplars, Lesson, Readings, lessons_from, teach
from dcmrm.model.hierarchy import Hierarchy, columns, indicator
from dcmrm.model.metrics import average_precision
from dcmrm.model.relations import Relations
from dcmrm.model.scoring import Scorer
from dcmrm.model.selection import Selection, picked
from dcmrm.model.tagger import Memory, Model
from dcmrm.model.zero_shot import zero_shot_of
from dcmrm.regions import NO_REGIONS, Regions

BACKGROUND_SIZE = 2000

# The first is the default. True captions would bear an η2 of 4; at 2, a word in a file name gains ninefold at most.
_TEXT_WEIGHTS = (2.0, 0.0, 1.0, 3.0)
_RELATION_WEIGHTS = (0.1, 0.0, 0.3, 1.0)
_RICH_VOCABULARY = 20
_TRIAL_PHOTOS = 1000
# A default gives way only to this many keywords, and to this gain in average precision.
_ENOUGH_KEYWORDS = 50
_CLEAR_GAIN = 0.002


def statistics_of(vocabulary: Vocabulary, photos: Iterable[Photo]) -> Statistics:
    """The counts over a collection, which is read once, without an outside corpus."""
    said: list[tuple[int, ...]] = []
    seen: list[tuple[int, ...]] = []
    text: list[tuple[int, ...]] = []
    for batch in batches(photos, len(vocabulary.words)):
        said += filter(None, (photo.keywords + photo.captioned for photo in batch))
        seen += zero_shot_of(vocabulary).seen_words(stack(batch))
        text += (tuple(photo.text) for photo in batch)
    return Statistics(said=count(said), seen=count(seen), text=count(text, pairs=False))


def learn(
    vocabulary: Vocabulary,
    examples: Sequence[Photo],
    background: Sequence[Photo],
    statistics: Statistics,
    settings: Settings | None = None,
) -> Model:
    """Learn from every photo that people spoke of and a sample of the whole collection.

    Where only some photos are used, they are the first by id, so ids should be hashes. Order does not matter.
    """
    settings, size = settings or Settings(), len(vocabulary.words)
    examples = sorted(examples, key=lambda photo: photo.id)
    zero_shot, hierarchy = zero_shot_of(vocabulary), Hierarchy.of(vocabulary.words)
    lessons = lessons_from(examples, zero_shot, hierarchy)
    exemplars, calibration, sample, memory = _fit(vocabulary, hierarchy, lessons, background, settings)
    text_counts = np.zeros(size, np.float32)
    text_counts[list(statistics.text.single)] = list(statistics.text.single.values())
    scorer = Scorer(
        zero_shot,
        hierarchy,
        exemplars,
        calibration,
        Relations.of(statistics, examples, size),
        text_counts,
        statistics.text.total,
        _TEXT_WEIGHTS[0] if settings.text_weight is None else settings.text_weight,
        _RELATION_WEIGHTS[0] if settings.relation_weight is None else settings.relation_weight,
    )
    if settings.text_weight is None and any(photo.text for photo in examples):
        scorer = best_scorer(sample, [replace(scorer, text_weight=weight) for weight in _TEXT_WEIGHTS])
    if settings.relation_weight is None:
        scorer = best_scorer(
            sample, [replace(scorer, relation_weight=weight) for weight in _RELATION_WEIGHTS]
        )

    return _model(scorer, sample, examples, memory)


def relearn(
    model: Model,
    vocabulary: Vocabulary,
    moved: Ints,
    altered: Sequence[int],
    photos: Sequence[Photo],
    background: Sequence[Photo],
    gone: Collection[str] = (),
    settings: Settings | None = None,
) -> tuple[Model, Bools]:
    """The model with these photos' lessons in place of their earlier ones, and the words (V,) that this touches.

    `moved` has the row in `vocabulary` of each of the model's words, or -1, and `altered` the rows of new and
    changed words. Other words keep their calibration, so their scores move only on photos that look like these.
    """
    old, size = model.scorer, len(vocabulary.words)
    zero_shot, hierarchy = zero_shot_of(vocabulary), Hierarchy.of(vocabulary.words)
    known, nothing = _remembered(model, moved, hierarchy, background), Lesson(background[0], set(), set())
    new = {lesson.photo.id: lesson for lesson in lessons_from(photos, zero_shot, hierarchy)}
    touched = np.isin(np.arange(size), altered)
    for id in {*gone, *(photo.id for photo in photos)}:
        before, after = known.pop(id, nothing), new.get(id, nothing)
        touched[list((before.given ^ after.given) | (before.rejected ^ after.rejected))] = True
    lessons = sorted((known | new).values(), key=lambda lesson: lesson.photo.id)
    exemplars, calibration, sample, memory = _fit(
        vocabulary, hierarchy, lessons, background, settings or Settings(), old.calibration.weights
    )
    # Only the most used words have a fitted α, and a calibration holds only with or only without one.
    fitted = [own.rows[: own.alpha.shape[1]] for own in (old.exemplars, exemplars)]
    touched |= np.isin(np.arange(size), np.setxor1d(moved[fitted[0]], fitted[1]))
    touched |= np.isin(np.arange(size), np.setxor1d(moved[old.exemplars.rows], exemplars.rows))

    def kept(fresh: Floats, rows: Ints, earlier: Floats, earlier_rows: Ints) -> Floats:
        by_row = np.zeros(size + 1, np.float32)
        by_row[earlier_rows] = earlier
        return np.where(touched[rows], fresh, by_row[rows]).astype(np.float32)

    rows, examples = np.arange(size), [lesson.photo for lesson in lessons]
    taught = moved[old.exemplars.rows]
    arrays = {
        own: kept(getattr(calibration, own), exemplars.rows, getattr(old.calibration, own), taught)
        for own in FITTED
    }
    mentions = np.bincount([row for photo in photos for row in photo.text], minlength=size).astype(np.float32)
    mentions[moved[moved >= 0]] = old.text_counts[moved >= 0]
    scorer = replace(
        old,
        zero_shot=zero_shot,
        hierarchy=hierarchy,
        exemplars=exemplars,
        calibration=replace(calibration, **arrays),  # type: ignore[arg-type]
        relations=old.relations.renewed(moved, touched, examples),
        text_counts=mentions,
    )
    fresh = _model(scorer, sample, examples, memory)
    frequency, confidence, discounts = (
        kept(getattr(fresh.selection, own), rows, getattr(model.selection, own), moved)
        for own in ("frequency", "confidence", "discounts")
    )
    is_own, others_weight = fresh.selection.is_own, model.selection.others_weight
    selection = Selection(frequency, confidence, discounts, is_own, others_weight)
    return replace(fresh, selection=selection), touched


def _fit(
    vocabulary: Vocabulary,
    hierarchy: Hierarchy,
    lessons: Sequence[Lesson],
    background: Sequence[Photo],
    settings: Settings,
    weights: Floats | None = None,
) -> tuple[Exemplars, Calibration, Sample, Memory]:
    size, zero_shot = len(vocabulary.words), zero_shot_of(vocabulary)
    background, photos = sorted(background, key=lambda photo: photo.id), [lesson.photo for lesson in lessons]
    exemplars, places = teach(lessons, background, vocabulary, settings)
    sample = Sample.of(lessons, background[:BACKGROUND_SIZE], zero_shot, hierarchy, exemplars)
    is_name = np.array([vocabulary.words[row].is_name for row in exemplars.rows], bool)
    has_vector = zero_shot.known[exemplars.rows]
    named = set(exemplars.ids[np.unique(exemplars.given[is_name].indices)].tolist()) if is_name.any() else ()
    regions = [photo.regions if photo.id in named else NO_REGIONS for photo in photos]
    memory = Memory(
        np.array([photo.id.encode() for photo in photos], np.bytes_),
        np.array([places[photo.id] for photo in photos], np.int64),
        np.array([photo.is_corrected for photo in photos], bool),
        indicator([photo.keywords for photo in photos], size),
        indicator([photo.rejections for photo in photos], size),
        indicator([photo.captioned for photo in photos], size),
        indicator([lesson.given for lesson in lessons], size),
        np.frombuffer(b"".join(own.packed for own in regions), np.uint8),
        np.cumsum([0, *(len(own.packed) for own in regions)]),
        np.array([own.are_frames for own in regions], bool),
    )
    calibration = Calibration.fit(
        exemplars, sample, has_vector, is_name, vocabulary.profile.teaching, weights
    )
    return exemplars, calibration, sample, memory


def _remembered(
    model: Model, moved: Ints, hierarchy: Hierarchy, background: Sequence[Photo]
) -> dict[str, Lesson]:
    """The model's lessons in the new rows. A photo that is no landmark gets the vector of its landmark."""
    sampled = {photo.id: photo.regions for photo in background}
    memory, exemplars, rows = model.memory, model.scorer.exemplars, moved.tolist()
    landmarks, lessons = exemplars.ids.tolist(), {}
    tables = (memory.keywords, memory.rejections, memory.captioned, memory.given)
    for at, (encoded, place) in enumerate(zip(memory.ids.tolist(), memory.places.tolist(), strict=True)):
        keywords, rejections, captioned, given = (
            tuple(rows[row] for row in columns(table, at).tolist() if rows[row] >= 0) for table in tables
        )
        if given or rejections:
            id, vector = encoded.decode(), exemplars.vectors[place]
            landmark = None if landmarks[place] == id else landmarks[place]
            packed = memory.regions[memory.region_starts[at] : memory.region_starts[at + 1]].tobytes()
            regions = sampled.get(id, Regions(packed, bool(memory.are_frames[at])))
            photo = Photo(id, vector, keywords, rejections, captioned, {}, bool(memory.is_corrected[at]))
            photo = photo if landmark else replace(photo, regions=regions)
            lessons[id] = Lesson(photo, set(given), hierarchy.ruled_out(photo), landmark)
    return lessons


def _model(scorer: Scorer, sample: Sample, examples: Sequence[Photo], memory: Memory) -> Model:
    probabilities = held_out_probabilities(sample, scorer)
    precisions = average_precisions(sample, probabilities[:, scorer.exemplars.rows])
    return Model(scorer, _selection(scorer, probabilities, examples), precisions, memory)


def _selection(scorer: Scorer, probabilities: Floats, examples: Sequence[Photo]) -> Selection:
    exemplars, size = scorer.exemplars, probabilities.shape[1]
    is_own = np.isin(np.arange(size), [row for photo in examples for row in photo.keywords])
    discounts = np.full(size, np.exp(-PROMINENCE), np.float32)
    discounts[exemplars.rows] **= 1 - scorer.calibration.completeness
    chances = picked(probabilities, discounts)
    expected = chances.sum(axis=0) + 0.01
    confidence = np.einsum("ij,ij->j", chances, chances) / expected
    completeness = exemplars.counts @ scorer.calibration.completeness / max(exemplars.counts.sum(), 1)
    others_weight = float(1 - completeness * is_own.sum() / (is_own.sum() + _RICH_VOCABULARY))
    return Selection(expected / (len(probabilities) + 1), confidence, discounts, is_own, others_weight)


def held_out_probabilities(sample: Sample, scorer: Scorer, limit: int | None = None) -> Floats:
    """(n, V) for the first `limit` photos."""
    result, read = np.empty_like(sample.zero_shot_odds[:limit]), sample.readings
    for start in range(0, len(result), BATCH):
        part = slice(start, min(start + BATCH, len(result)))
        readings = Readings(*(table[part] for table in vars(read).values()))
        result[part] = scorer.steps(sample.photos[part], sample.zero_shot_odds[part], readings).popitem()[1]
    return result


def best_scorer(sample: Sample, scorers: Sequence[Scorer]) -> Scorer:
    """The scorer that ranks the held-out photos of each word best, or the first where that is not clear.

    One ranking over all words would favour whatever raises the common ones.
    """
    judged = sample.judged[:_TRIAL_PHOTOS]
    truth = sample.given[:_TRIAL_PHOTOS] & judged
    if truth.sum() < _ENOUGH_KEYWORDS:
        return scorers[0]

    def mean_precision(scorer: Scorer) -> float:
        scores = held_out_probabilities(sample, scorer, _TRIAL_PHOTOS)[:, scorer.exemplars.rows]
        words = zip(scores.T, truth.T, judged.T, strict=True)
        return float(np.mean([average_precision(own[at], true[at]) for own, true, at in words if true.any()]))

    results = list(map(mean_precision, scorers))
    results[0] += _CLEAR_GAIN
    return scorers[int(np.argmax(results))]


def average_precisions(sample: Sample, probabilities: Floats) -> Floats:
    """For each taught word, from (n, T). NaN below two exemplars."""
    spoken = sample.given.any(axis=1)
    # Where every photo with keywords has this one, the rest of the collection is all there is to beat.
    return np.array(
        [
            average_precision(scores[among], truth[among]) if truth.sum() > 1 else np.nan
            for scores, truth in zip(probabilities.T, sample.given.T, strict=True)
            for among in [spoken if 2 * truth.sum() < spoken.sum() else slice(None)]
        ],
        np.float32,
    )
