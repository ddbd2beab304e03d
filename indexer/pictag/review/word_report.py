"""All that is known of one word, and the photos that would teach it most."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from dcmrm.model.learning import BACKGROUND_SIZE
from dcmrm.model.screening import rankings
from dcmrm.model.selection import TAG_FROM
from dcmrm.model.tagger import Accuracy
from dcmrm.words import Word, word_key
from pictag.collection import Collection
from pictag.photo import StoredPhoto
from pictag.query.syntax import field_term
from pictag.store.store import Store
from pictag.store.teaching import Teaching, WordCounts
from pictag.tagging.annotator import Tagging, records_of
from pictag.tagging.reasons import why_withheld
from pictag.tagging.retag import vectors_of

MAX_QUESTIONS = 200
_RELATED = 12
_SUGGESTIONS = 6


@dataclass(frozen=True)
class Relative:
    """A related word, on how many photos or passages the two meet, and whose counts those are."""

    word: str
    strength: float
    together: int
    source: str


@dataclass(frozen=True)
class WordReport:
    word: str
    term: str
    """The search for its photos."""
    parents: tuple[str, ...]
    kinds: tuple[str, ...]
    forms: tuple[str, ...]
    is_name: bool
    withheld: str | None
    """Why it does not spread to other photos, or None if it does."""
    counts: WordCounts
    threshold: float
    """The probability from which it is a tag."""
    accuracy: Accuracy | None
    """On the owner's keywords, each held out in turn. None with fewer than two."""
    related: tuple[Relative, ...]


@dataclass(frozen=True)
class Question:
    """A photo on which the model could go either way."""

    photo: StoredPhoto
    probability: float
    is_tagged: bool


def report_word(store: Store, tagging: Tagging, word: Word) -> WordReport:
    words, model, row = tagging.annotator.words, tagging.model, tagging.annotator.rows.get(word.word)
    return WordReport(
        word.word,
        field_term("keyword" if word.kind else "tag", word.word),
        word.parents,
        tuple(other.word for other in tagging.annotator.lexicon.values() if word.word in other.parents),
        word.forms,
        word.is_name,
        why_withheld(word),
        Teaching(store).count(word.word),
        1.0 if row is None else TAG_FROM,
        None if row is None else model.accuracy.get(row),
        tuple(
            Relative(words[own.row].word, round(own.strength, 4), own.pair_count, own.source)
            for own in (() if row is None else model.related(row, _RELATED))
        ),
    )


def questions(collection: Collection, tagging: Tagging, word: Word) -> list[Question]:
    """The photos that nobody has judged, those nearest to the word's threshold first."""
    store, row = collection.store, tagging.annotator.rows.get(word.word)
    if row is None:
        return []
    if store.photos.count() < BACKGROUND_SIZE:
        photos = Teaching(store).first(BACKGROUND_SIZE)
    else:
        vectors, ids = vectors_of(collection), Teaching(store).border(word.word, MAX_QUESTIONS)
        for ranking in rankings(tagging.model, np.array([row]), vectors):
            ids += vectors.ids[ranking[:MAX_QUESTIONS]].astype(str).tolist()
        photos = [found.photo for found in store.photos.get(ids).values()]
    photos = [photo for photo in photos if photo.is_listed and photo.recipe == tagging.recipe]
    scores = tagging.model.probabilities(tagging.annotator.evidence(records_of(photos)))[:, row]
    # What the owner said has the probability 0 or 1, and so an infinite margin.
    margins = np.abs(logit(scores) - logit(TAG_FROM))
    return [
        Question(
            photo, float(scores[at]), word.word in dict(photo.annotation.tags + photo.annotation.parents)
        )
        for at in np.argsort(margins, kind="stable")[:MAX_QUESTIONS]
        if np.isfinite(margins[at]) and (photo := photos[at])
    ]


def words_starting(store: Store, tagging: Tagging | None, typed: str) -> list[tuple[str, int]]:
    """Keywords and words of the lexicon, with how often the owner has used each."""
    start = word_key(typed)
    counts = dict.fromkeys(tagging.annotator.lexicon, 0) if tagging else {}
    counts |= store.photos.value_counts("keywords")
    tagged = store.photos.value_counts("tag_words")
    found = [own for own in counts.items() if f" {start}" in f" {word_key(own[0])}"]
    return sorted(found, key=lambda own: (-own[1], -tagged.get(own[0], 0), len(own[0]), own[0]))[
        :_SUGGESTIONS
    ]
