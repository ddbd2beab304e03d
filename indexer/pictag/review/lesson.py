"""Learning one word in about a second, whatever the size of the collection.

A small model is learnt from that word's photos and a sample of the others, and is asked about the few photos
whose tag could change. It stands in for the next retag, which learns from everything.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.special import logit

from dcmrm.engine.client import Json
from dcmrm.model.evidence import Statistics
from dcmrm.model.learning import learn
from pictag.collection import Collection
from pictag.photo import StoredPhoto
from pictag.query.syntax import field_term
from pictag.retrieval.searcher import Searcher
from pictag.store.photos import PRESENT, Found
from pictag.store.store import Store
from pictag.tagging.annotator import Annotator, Tagging
from pictag.tagging.keyword_words import with_keywords

MAX_QUESTIONS = 200
# Chosen to keep a pass near a second of one core, which benchmarks/gallery.py measures.
_SAMPLE = 300
_EXAMPLES = 200
_BORDER = 300
_SEEDS, _NEIGHBOURS = 6, 100

_Scored = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Question:
    """A photo on which the model could go either way."""

    photo: StoredPhoto
    probability: float
    is_tagged: bool


def learn_word(collection: Collection, stored: Tagging, word: str, corrected: Sequence[str]) -> Tagging:
    """A model that is up to date on this word. `corrected` are the ids of photos that it must not miss."""
    store = collection.store
    annotator = _knowing(collection, stored.annotator, word)
    spellings = [word, *(annotator.words[row].word for row in annotator.rows_meant(word))]
    sample = _first(store, store.photos.usable, _SAMPLE)
    spoken = [found.photo for found in store.photos.get(corrected[:_EXAMPLES]).values()]
    for fields in (("keywords", "keyword_words", "said"), ("rejections", "rejected_words")):
        spoken += _first(
            store, {"bool": {"should": [{"terms": {own: spellings}} for own in fields]}}, _EXAMPLES
        )
    photos = {photo.id: photo for photo in sample + spoken if photo.recipe == annotator.recipe}
    evidence = annotator.evidence(list(photos.values()))
    examples = [photo for photo in evidence if photo.keywords or photo.rejections or photo.captioned]
    model = learn(annotator.vocabulary, examples, evidence[: len(sample)], Statistics())
    return Tagging(annotator, model, stored.top)


def candidates(store: Store, searcher: Searcher, word: str, corrected: Sequence[str]) -> list[Found]:
    """The photos on either side of the word's threshold, and those that look like the latest corrections."""
    if store.photos.documents.count(PRESENT) <= 2 * _BORDER:
        return list(store.photos.scan({"bool": {"filter": [PRESENT, store.photos.usable]}}))
    tagged = {"term": {"tag_words": word}}
    weakest = {
        "query": {"bool": {"must": store.dialect.weight_query("weights", word), "filter": [PRESENT, tagged]}},
        "sort": [{"_score": "asc"}],
        "size": _BORDER,
        "_source": False,
    }
    ids = [hit["_id"] for hit in store.photos.documents.search(weakest)["hits"]["hits"]]
    untagged = f"-{field_term('tag', word)}"
    ids += [hit.id for hit in searcher.search(f"{untagged} {word}", limit=_BORDER, cut_off=False).hits]
    seeds = [found.photo for found in store.photos.get(corrected[:_SEEDS]).values()]
    for seed in seeds or _first(store, {"term": {"keyword_words": word}}, _SEEDS):
        ids += searcher.nearest(seed.vector, _NEIGHBOURS)
    found = store.photos.get([*ids, *corrected[:_EXAMPLES]]).values()
    return [own for own in found if own.photo.recipe == store.settings.recipe]


def apply_word(store: Store, tagging: Tagging, row: int, pool: Sequence[Found]) -> list[Question]:
    """Give the word to those of the photos that now deserve it, take it from the rest, and return `questions`."""
    word = tagging.annotator.words[row].word
    scores: dict[str, float] = {}

    def edit(photos: list[StoredPhoto]) -> list[StoredPhoto]:
        evidence = tagging.annotator.evidence(photos)
        photos = tagging.annotator.describe(photos, evidence)
        probabilities = tagging.model.probabilities(evidence)
        scores.update((photo.id, float(own[row])) for photo, own in zip(photos, probabilities, strict=True))
        return [
            _with_word(tagging, photo, retagged, word)
            for photo, retagged in zip(photos, map(tagging.tagged, photos, probabilities), strict=True)
        ]

    saved = list(store.photos.change(pool, edit).values())
    store.photos.documents.refresh()
    return _least_certain(tagging, row, saved, [scores[photo.id] for photo in saved])


def questions(tagging: Tagging, row: int, pool: Sequence[Found]) -> list[Question]:
    """The photos that nobody has judged, those nearest to the word's threshold first."""
    photos = [found.photo for found in pool]
    scores = tagging.model.probabilities(tagging.annotator.evidence(photos))[:, row]
    return _least_certain(tagging, row, photos, scores.tolist())


def _with_word(tagging: Tagging, photo: StoredPhoto, retagged: StoredPhoto, word: str) -> StoredPhoto:
    """The word as `retagged` has it. Other words keep the full model's verdict, unless their number is fixed."""
    old, new, rows = photo.annotation, retagged.annotation, tagging.annotator.rows
    if (word in dict(old.tags), word in dict(old.likely)) == (
        word in dict(new.tags),
        word in dict(new.likely),
    ):
        return photo
    if tagging.top:
        return retagged

    def merged(before: _Scored, after: _Scored) -> _Scored:
        kept = [own for own in before if own[0] != word] + [own for own in after if own[0] == word]
        return tuple(sorted(kept, key=lambda own: -own[1]))

    tags = [(rows[own], score) for own, score in merged(old.tags, new.tags) if own in rows]
    photo = replace(photo, annotation=replace(old, likely=merged(old.likely, new.likely)))
    return tagging.annotator.with_tags(photo, tags)


def _least_certain(
    tagging: Tagging, row: int, photos: Sequence[StoredPhoto], scores: Sequence[float]
) -> list[Question]:
    word = tagging.annotator.words[row].word
    # What the owner said has the probability 0 or 1, and so an infinite margin.
    margins = np.abs(logit(scores) - logit(tagging.model.thresholds[row]))
    order = [at for at in np.argsort(margins, kind="stable") if np.isfinite(margins[at])]
    return [
        Question(
            photos[at], scores[at], word in dict(photos[at].annotation.tags + photos[at].annotation.parents)
        )
        for at in order
        if photos[at].present_files
    ][:MAX_QUESTIONS]


def _knowing(collection: Collection, annotator: Annotator, word: str) -> Annotator:
    """The annotator, with a word that the owner has just made up."""
    if word in annotator.rows:
        return annotator
    store = collection.store
    lexicon = store.lexicon.words()
    known = {own.word for own in lexicon}
    derived = with_keywords(store, lexicon, collection.encoder, {"term": {"keywords": word}})
    new = [own for own in derived if own.word not in known]
    # Searches find a tag through the lexicon. No lease is needed: a retag derives the same words again.
    store.lexicon.put(new)
    added = [own for own in (*lexicon, *new) if not own.removed and own.word not in annotator.rows]
    return Annotator([*annotator.words, *added], store.analyzer, collection.encoder) if added else annotator


def _first(store: Store, query: Json, count: int) -> list[StoredPhoto]:
    """A sample: ids are hashes."""
    return [found.photo for found in islice(store.photos.scan(query), count)]
