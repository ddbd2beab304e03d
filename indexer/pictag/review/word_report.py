"""All that is known of one word, and the photos that would teach it most."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from dcmrm.model.explanation import Step
from dcmrm.model.learning import BACKGROUND_SIZE
from dcmrm.model.screening import rankings
from dcmrm.model.selection import TAG_FROM
from dcmrm.model.tagger import Accuracy
from dcmrm.words import Word, reach, word_key
from pictag.collection import Collection
from pictag.photo import StoredPhoto
from pictag.query.syntax import field_term
from pictag.retrieval.view import View
from pictag.review.word_photos import count, engine_query, query_of
from pictag.store.teaching import Teaching
from pictag.store.word_counts import checked_tags, words_on
from pictag.tagging.annotator import Tagging, records_of
from pictag.tagging.reasons import Reasons, explain_photo, why_withheld
from pictag.tagging.retag import vectors_of

MAX_QUESTIONS = 200
ENOUGH = 10
"""With fewer judged photos than this, one more would move a share by over ten points, and none is given."""
_RELATED, _COMPANIONS = 12, 200


@dataclass(frozen=True)
class WordCounts:
    """How many photos have the word or one below it as a tag and as a keyword, and on how many it is rejected."""

    tagged: int
    keyworded: int
    rejected: int


@dataclass(frozen=True)
class Link:
    """A number, and the search whose total it is."""

    label: str
    count: int
    query: str


@dataclass(frozen=True)
class Checked:
    """Of the photos that had the word as a tag when the owner judged it: those confirmed, and those rejected."""

    right: int
    wrong: int


@dataclass(frozen=True)
class Relative:
    """A word that shares photos with another."""

    word: str
    strength: float
    together: int
    """On how many photos or passages the two meet in `source`."""
    source: str
    """The model's `said`, `seen` or `corpus`. With `photos`, the strength is the shared part of the two's photos."""
    photos: int
    query: str
    """The search for the `photos` that have both."""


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
    """On the owner's keywords, each held out in turn. None with fewer than ten. It moves as the model learns."""
    related: tuple[Relative, ...]
    links: tuple[Link, ...]
    """All its photos, the owner's keywords, the model's tags, and the rejections."""
    checked: Checked | None
    """None with fewer than ten."""


@dataclass(frozen=True)
class Question:
    """A photo on which the model could go either way."""

    photo: StoredPhoto
    probability: float
    is_tagged: bool


def count_word(view: View, word: Word) -> WordCounts:
    return WordCounts(*count(view, (field_term(own, word.word) for own in ("tag", "keyword", "rejected"))))


def report_word(view: View, word: Word) -> WordReport:
    """It needs no model that knows the word, so it never has to wait for one."""
    term, keyword = query_of(view, word), field_term("keyword", word.word)
    guess = field_term("person" if word.kind == "person" else "tag", word.word)
    queries = {
        "All photos": term,
        "Your keywords": keyword,
        "Recognised faces" if word.kind == "person" else "Tags by the model": f"{guess} -{keyword}",
        "Rejected": field_term("rejected", word.word),
    }
    links = tuple(map(Link, queries, count(view, queries.values()), queries.values()))
    right, wrong = checked_tags(view.photos, word.word)
    rows, model = view.model or ({}, None)
    accuracy = model.accuracy.get(rows.get(word.word, -1)) if model else None
    withheld = None if word.word in view.unlearnt else why_withheld(word)
    return WordReport(
        word.word,
        term,
        word.parents,
        tuple(other.word for other in view.meanings.words.values() if word.word in other.parents),
        word.forms,
        word.is_name,
        withheld,
        count_word(view, word),
        1.0 if withheld else TAG_FROM,
        accuracy if accuracy and accuracy.examples >= ENOUGH else None,
        _relatives(view, word, links[0]),
        links,
        Checked(right, wrong) if right + wrong >= ENOUGH else None,
    )


def _relatives(view: View, word: Word, own: Link) -> tuple[Relative, ...]:
    """The model's relations, and then the words that share the greatest part of their photos with this one."""
    words, (rows, model) = view.meanings.words, view.model or ({}, None)
    shared = words_on(view.photos, engine_query(view, own.query), _COMPANIONS)
    names = list(rows)
    relations = model.related(rows[word.word], _RELATED) if model and word.word in rows else []
    learnt = {names[each.row]: each for each in relations if names[each.row] in words}

    def share(name: str) -> float:
        return shared[name] / (own.count + max(view.present().get(name, 0), shared[name]) - shared[name])

    # The words above it are on every photo of it.
    above = set(reach([word.word], {name: each.parents for name, each in words.items()}))
    others = [name for name in shared if name in words and name not in above and name not in learnt]
    others.sort(key=lambda name: (-share(name), name))
    chosen = [*learnt, *others[:_RELATED]] if own.count else []
    queries = [f"{own.query} {query_of(view, words[name])}" for name in chosen]
    found = []
    for name, photos, query in zip(chosen, count(view, queries), queries, strict=True):
        if photos and (relation := learnt.get(name)):
            strength = round(relation.strength, 4)
            found.append(Relative(name, strength, relation.pair_count, relation.source, photos, query))
        elif photos:
            found.append(Relative(name, round(share(name), 4), photos, "photos", photos, query))
    return tuple(found[:_RELATED])


def explain_word(collection: Collection, tagging: Tagging | None, photo: StoredPhoto, word: Word) -> Reasons:
    """Why the photo has the word or lacks it, also before the model has learnt the word."""
    if tagging and word.word in tagging.annotator.lexicon:
        return explain_photo(collection, photo, word.word, tagging)[0]
    summary = "The model has yet to learn this word."
    reasons = Reasons(word.word, False, "unknown", summary, 0, TAG_FROM, (), (), (), ())
    if word_key(word.word) not in {word_key(own.word) for own in photo.keywords()}:
        return reasons
    summary, steps = f"It is a keyword of this photo. {summary}", (Step("its own keywords", 1, 1),)
    return replace(reasons, verdict="keyword", summary=summary, score=1, steps=steps)


def questions(collection: Collection, tagging: Tagging | None, word: Word) -> list[Question]:
    """The photos that nobody has judged, those nearest to the word's threshold first."""
    store = collection.store
    if tagging is None or (row := tagging.annotator.rows.get(word.word)) is None:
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
