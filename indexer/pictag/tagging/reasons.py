"""Why a photo has a tag, or lacks it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dcmrm.errors import NotFound
from dcmrm.model import explanation
from dcmrm.model.explanation import Explanation, Step, Support, Verdict
from dcmrm.words import MATCH_FROM, Annotation, Word
from pictag.collection import Collection
from pictag.face import FACES
from pictag.people.reasons import FaceReasons, explain_name
from pictag.photo import EMBEDDING, AnyPath, Part, StoredPhoto
from pictag.store.lookup import locate
from pictag.tagging.annotator import Tagging, records_of
from pictag.tagging.retag import learnt_tagging

# Without a word, this many near misses follow the tags.
NEAR_MISSES = 3
_KINDS = {
    "place": "a place",
    "date": "a date or an occasion",
    "mark": "a mark of your own",
}


@dataclass(frozen=True)
class Exemplar:
    """A photo that carries the word, or on which it was rejected. The numbers are those of `Neighbour`."""

    id: str
    path: str | None
    """None if the photo has left the index since the last retag."""
    rejected: bool
    similarity: float
    share: float
    fitted: float


@dataclass(frozen=True)
class TextWord:
    """A word of the photo's text, with β and S_WWR of Eq. 8."""

    word: str
    weight: float
    correlation: float
    added: float


@dataclass(frozen=True)
class RelatedWord:
    """A word y that passed some of its probability on to the word x that is explained."""

    word: str
    probability: float
    added: float
    f_x: int
    f_y: int
    f_xy: int
    total: int
    ngd: float
    ccs: float | None
    source: str


@dataclass(frozen=True)
class Reasons:
    """One word for one photo. The steps' `added` sum to `score`."""

    word: str
    tagged: bool
    verdict: Verdict | Literal["withheld"]
    """`withheld`: the word is never guessed."""
    summary: str
    score: float
    threshold: float
    steps: tuple[Step, ...]
    exemplars: tuple[Exemplar, ...]
    text: tuple[TextWord, ...]
    related: tuple[RelatedWord, ...]
    box: tuple[float, ...] | None = None
    """The region that shows it best: left, top, width and height, as fractions of the upright picture."""
    time: float | None = None
    """Of a video: the second that shows it best."""
    face: FaceReasons | None = None
    """For a person's name, in an index that looks for faces."""


def explain(collection: Collection, path: AnyPath, word: str | None = None) -> list[Reasons]:
    """The reasons for a word in any of its forms, or else for each tag and the nearest misses."""
    return explain_photo(collection, locate(collection.store, path)[0], word)


def explain_photo(
    collection: Collection, photo: StoredPhoto, word: str | None = None, tagging: Tagging | None = None
) -> list[Reasons]:
    """`explain` for a stored photo. Pass `tagging` to save loading the model."""
    tagging = tagging or learnt_tagging(collection)
    annotator, model = tagging.annotator, tagging.model
    ((evidence, annotation),) = annotator.read(records_of([photo]))
    if word is None:
        scores = model.probabilities([evidence])[0]
        rows = model.choose(scores, tagging.top)
        best = (-scores).argsort(kind="stable")[: len(rows) + NEAR_MISSES].tolist()
        rows += [row for row in best if row not in rows and scores[row] > 0][:NEAR_MISSES]
        words = [
            *([] if tagging.top else dict(annotation.tags)),
            *(name for name in photo.people if name in annotator.lexicon),
            *(annotator.words[row].word for row in rows),
        ]
    elif not (words := list(annotator.meanings(word))):
        raise NotFound(
            f"{word!r} is not in the lexicon, so no photo gets it. "
            "Add it with `pictag words add`, or teach it with `pictag confirm`."
        )
    guessed = [own for own in words if own in annotator.rows and own not in dict(annotation.tags)]
    found = {own: explanation.explain(model, evidence, annotator.rows[own], tagging.top) for own in guessed}
    stored = collection.store.photos.get({each.id for one in found.values() for each in one.exemplars})
    paths = {
        id: file.path
        for id, each in stored.items()
        for file in (each.photo.present_files or each.photo.current_files)[:1]
    }
    return [
        _spelled_out(found[own], tagging, paths, photo.extractions[EMBEDDING].parts)
        if own in found
        else _by_face(collection, photo, own)
        if annotator.lexicon[own].kind == "person" and FACES in collection.store.settings.extractor_options
        else _said(annotator.lexicon[own], annotation, tagging)
        for own in dict.fromkeys(words)
    ]


def why_withheld(word: Word) -> str | None:
    """Why a word does not spread to other photos, or None if it does."""
    if word.kind is None:
        return None
    if word.kind == "person":
        return (
            f"{word.word!r} is the name of a person, which only their face can prove: `pictag index --faces` finds "
            "it on other photos. If it means something else that can be seen, say so with `pictag words add`."
        )
    if word.kind == "unproven":
        return (
            f"{word.word!r} stays on the photos that have it as a keyword: they do not show, over several days or "
            "folders, that it can be seen. Teach it with `pictag confirm`."
        )
    return (
        f"{word.word!r} stays on the photos that have it as a keyword: it is {_KINDS[word.kind]}, which looks "
        "cannot prove. If it means something that can be seen, say so with `pictag words add`."
    )


def _by_face(collection: Collection, photo: StoredPhoto, name: str) -> Reasons:
    """A distance is no probability, so the score says only whether the photo has the name."""
    found = explain_name(collection, photo, name)
    verdict: Verdict = "given" if found.is_named else "below threshold"
    verdict = (
        "keyword" if name in photo.said_people else "rejected" if name in photo.annotation.absent else verdict
    )
    score = float(found.is_named)
    steps = (Step("its own keywords" if verdict == "keyword" else "faces", score, score),)
    return Reasons(name, found.is_named, verdict, found.summary, score, 1, steps, (), (), (), face=found)


def _said(word: Word, annotation: Annotation, tagging: Tagging) -> Reasons:
    """For a word that a photo has just if people gave it."""
    if word.word not in annotation.keyword_words:
        return Reasons(word.word, False, "withheld", f"Not given. {why_withheld(word)}", 0, 1, (), (), (), ())
    summary = f"It is a keyword of this photo. {why_withheld(word) or ''}".strip()
    is_tag = not tagging.top and word.word in dict(annotation.tags)
    return Reasons(word.word, is_tag, "keyword", summary, 1, 1, (Step("its own keywords", 1, 1),), (), (), ())


def _spelled_out(
    found: Explanation, tagging: Tagging, paths: dict[str, str], parts: Sequence[Part]
) -> Reasons:
    words = tagging.annotator.words
    # A word that is not there is nowhere.
    part = Part("") if found.part is None or found.probability < MATCH_FROM else parts[found.part]
    return Reasons(
        words[found.row].word,
        found.tagged,
        found.verdict,
        _summary(found, tagging) + _where(part),
        found.probability,
        found.threshold,
        found.steps,
        tuple(Exemplar(path=paths.get(each.id), **vars(each)) for each in found.exemplars),
        tuple(
            TextWord(words[each.row].word, each.weight, each.correlation, each.added) for each in found.text
        ),
        tuple(_related(words[each.relation.row].word, each) for each in found.related),
        part.box,
        part.time,
    )


def _where(part: Part) -> str:
    if part.time is not None:
        return f" It shows best at {part.time // 60:.0f}:{int(part.time % 60):02}."
    if part.box is None:
        return ""
    left, top, width, height = part.box
    across, down = (int(np.digitize(centre, (0.36, 0.64))) for centre in (left + width / 2, top + height / 2))
    place = f"{('top', '', 'bottom')[down]} {('left', '', 'right')[across]}".strip()
    return f" It shows best at the {place or 'centre'}."


def _related(word: str, support: Support) -> RelatedWord:
    pair = support.relation
    counts = pair.own_count, pair.count, pair.pair_count, pair.total
    return RelatedWord(word, support.probability, support.added, *counts, pair.ngd, pair.ccs, pair.source)


def _summary(found: Explanation, tagging: Tagging) -> str:
    other = None if found.because_of is None else tagging.annotator.words[found.because_of].word
    score, threshold = f"its score of {found.probability:.2f}", f"the threshold of {found.threshold:.2f}"
    main = max(found.steps, key=lambda step: step.added).source
    source = {"word vector": "the word's own meaning", "kinds of it": f"{other!r}, a kind of it"}.get(
        main, f"the {main}"
    )
    passes = f"is among the {tagging.top} that are kept" if tagging.top else f"clears {threshold}"
    lowered = any(step.source == "rejections" and step.added < -0.01 for step in found.steps)
    return {
        "heading": "It is a heading, which is never a tag. A search for it finds the words below it.",
        "keyword": "It, or a kind of it, is a keyword of this photo.",
        "given": f"Given: {score} {passes}. Most of it comes from {source}.",
        "rejected": "Not given: it, or a word above it, was rejected on this photo.",
        "unknown": "Not given: it has no example yet. Teach it with `pictag confirm`.",
        "redundant": f"Not listed: {other!r} already says as much.",
        "below threshold": f"Not given: {score} is below {threshold}."
        + " Rejections on similar photos lowered it." * lowered,
        "outranked": f"Not given: with {score}, other words took the photo's places.",
    }[found.verdict]
