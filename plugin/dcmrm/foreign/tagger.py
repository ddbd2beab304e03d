"""Tagging documents by the stored model: in a run, at ingest, and after a correction."""

import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.engine.client import Json
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.engine.models import ModelHead
from dcmrm.errors import NotFound, StateError, UsageError
from dcmrm.foreign.foreign_index import ForeignIndex, Where
from dcmrm.foreign.items import Fields, Images, Item, ItemReader
from dcmrm.foreign.state import State, Verdict
from dcmrm.foreign.tag_field import DEFAULT_FIELD, EMPTIED, Spellings, TagField, changes, tag_values
from dcmrm.foreign.vectors import Vectors
from dcmrm.model.tagger import FORMAT, Model
from dcmrm.profile import CLASSIC, Metric
from dcmrm.tagging.service import Annotator, Reader, Tagger
from dcmrm.words import Annotation, check_word, word_key


@dataclass(frozen=True)
class Settings:
    """How a run reads and tags. They are stored with its model, for tags at ingest and for queries."""

    fields: Fields
    metric: Metric
    top: int | None
    knn: bool
    encoder: str
    """The caller's name for the model that made the vectors."""
    recipe: str

    @classmethod
    def of(cls, head: ModelHead) -> "Settings":
        stored = (head.learnt_from or {})["settings"]
        return cls(**stored | {"fields": Fields(**stored["fields"])})

    def reader(self, state: State, images: Images | None, expected: int = 0) -> ItemReader:
        if images and images.recipe != self.recipe:
            raise StateError(
                f"The model was learnt from vectors of {self.recipe or 'the documents'}, and these images give "
                f"{images.recipe}. Use the same encoder, or annotate the index again."
            )
        vectors = Vectors(state, self.recipe, expected)
        return ItemReader(self.fields, vectors, self.recipe, self.metric == "cosine", self.knn, images)


class Tagged(NamedTuple):
    """One document's tags."""

    field: Json | None
    """The value for the tags' field. None for a document without a usable image or vector."""
    problem: str | None = None


@dataclass(frozen=True)
class Learnt:
    """A stored model."""

    head: ModelHead
    tagger: Tagger

    @classmethod
    def load(cls, state: State) -> "Learnt | None":
        if not (stored := state.models.load(FORMAT)):
            return None
        # A model carries its own constants and word vectors, so the reader's are never asked for.
        annotator = Annotator(stored.words, Reader(OfflineAnalyzer(), CLASSIC, None))
        return cls(
            stored.head, Tagger(annotator, Model.from_bytes(stored.model), Settings.of(stored.head).top)
        )

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.tagger.annotator.lexicon)

    def tag(self, items: Sequence[Item]) -> list[Tagged]:
        dimensions = (self.head.learnt_from or {})["dimensions"]
        usable = [item for item in items if item.picture and len(item.picture.vector) == dimensions]
        annotations = dict(zip(usable, self.tagger.annotate([item.record() for item in usable]), strict=True))
        tagged = []
        for item in items:
            if item in annotations:
                values = tag_values(self._with_new_keywords(item, annotations[item]), self.spellings)
                tagged.append(Tagged(values | ({"key": item.key} if item.key else {}), item.problem))
            elif item.picture:
                tagged.append(
                    Tagged(None, f"its vector has {len(item.picture.vector)} dimensions, not {dimensions}")
                )
            else:
                tagged.append(Tagged(None, item.problem))
        return tagged

    def update(self, item: Item, tagged: Tagged, run: str) -> Json | None:
        """The partial update that a document needs, if any. One that has lost its picture loses its tags."""
        if tagged.field:
            is_tagged = item.stored.get("run") not in (None, EMPTIED)
            members = changes(item.stored, tagged.field) if is_tagged else tagged.field
        else:
            members = None if item.is_away else changes(item.stored, tag_values(Annotation(), self.spellings))
        name = (self.head.learnt_from or {})["settings"]["fields"]["tags"]
        return members and {"doc": {name: members | {"run": run if tagged.field else EMPTIED}}}

    def _with_new_keywords(self, item: Item, annotation: Annotation) -> Annotation:
        """A keyword that the model has not met is a tag of its own document at once."""
        if self.tagger.top or not item.keywords:
            return annotation
        rejected, meanings = set(map(word_key, item.rejections)), self.tagger.annotator.meanings
        new = {
            own.word: 1.0
            for own in item.keywords
            if not (meanings(own.word) or word_key(own.word) in rejected)
        }
        return replace(annotation, tags=(*new.items(), *annotation.tags))


def with_corrections(state: State, items: Sequence[Item]) -> list[Item]:
    """The items with what `correct` has been told of them."""
    found = state.corrections(item.address.id for item in items if item.address.id)
    return [item.corrected(found[item.address.id]) if item.address.id in found else item for item in items]


class DocumentTagger:
    """Tags documents before they are indexed, by the model and the fields of the index's last `annotate`.

    It takes up a newer model by itself. Threads may share it.
    """

    def __init__(
        self, where: Where, index: str, field: str = DEFAULT_FIELD, *, images: Images | None = None
    ) -> None:
        self.field = field
        self._state = State.of(TagField(ForeignIndex(where, index), field))
        self._images, self._lock = images, threading.Lock()
        self._learnt, self._reader = _current(self._state, images)
        if self._reader.fields.image and not images:
            raise UsageError(f"The index {index} is tagged by its images. Say where they come from.")

    def annotate(self, documents: Sequence[Json], ids: Sequence[str | None] | None = None) -> list[Tagged]:
        """The tags of each `_source`. With its id, a document that is indexed again keeps its corrections."""
        if ids is not None and len(ids) != len(documents):
            raise UsageError(f"There are {len(ids)} ids for {len(documents)} documents. Give one for each.")
        with self._lock:
            if self._state.models.head() != self._learnt.head:
                self._learnt, self._reader = _current(self._state, self._images)
            learnt, reader = self._learnt, self._reader
        hits = (
            {"_index": "", "_id": own or "", "_source": document}
            for document, own in zip(documents, ids or [None] * len(documents), strict=True)
        )
        results = []
        for page in batches(hits, PAGE_SIZE):
            results += learnt.tag(with_corrections(self._state, reader.loaded(reader.named(page))))
        absent = f"it has no {reader.fields.inputs[0]}"
        return [
            Tagged(field | {"run": "ingest"}, problem) if field else Tagged(None, problem or absent)
            for field, problem in results
        ]


def _current(state: State, images: Images | None) -> tuple[Learnt, ItemReader]:
    if not (learnt := Learnt.load(state)):
        raise StateError("The index has no model that this version can use. Annotate it again.")
    return learnt, Settings.of(learnt.head).reader(state, images)


def correct(
    where: Where,
    index: str,
    ids: Sequence[str],
    word: str,
    verdict: Verdict = "reject",
    field: str = DEFAULT_FIELD,
) -> int:
    """Reject or confirm a word for the documents with these ids, or `forget` that. Returns how many there are.

    Their tags change at once, and those of similar documents with the next `annotate`.
    """
    if verdict not in ("confirm", "reject", "forget"):
        raise UsageError(f"There is no verdict {verdict!r}. Give `confirm`, `reject` or `forget`.")
    word, ids = check_word(word), [ids] if isinstance(ids, str) else list(ids)
    tags = TagField(ForeignIndex(where, index), field)
    tags.check_writable()
    state = State.of(tags)
    learnt, reader = _current(state, None)
    tags.index.documents.refresh()
    hits = [
        hit
        for some in batches(ids, PAGE_SIZE)
        for page in tags.index.pages({"ids": {"values": some}}, reader.fields.read, PAGE_SIZE)
        for hit in page
    ]
    if verdict != "forget" and (absent := {*ids} - {hit["_id"] for hit in hits}):
        raise NotFound(f"The index {index} has no document with the id {min(absent)!r}. Nothing was changed.")

    def meant(typed: str) -> str:
        return word_key(next(iter(learnt.tagger.annotator.meanings(typed)), typed))

    said = {own for old in state.corrections(ids).values() for own in (*old.confirmed, *old.rejected)}
    state.correct(ids, [own for own in {*said, word} if meant(own) == meant(word)], word, verdict)
    run = uuid.uuid4().hex
    for page in batches(hits, PAGE_SIZE):
        items = with_corrections(state, reader.loaded(reader.named(page)))
        pairs = zip(items, learnt.tag(items), strict=True)
        bodies = {
            item.address: body for item, own in pairs if own.field and (body := learnt.update(item, own, run))
        }
        for address, reason in tags.index.update(bodies).refused.items():
            raise StateError(f"The correction is saved, but {address.id} keeps its tags for now: {reason}.")
    tags.index.documents.refresh()
    return len(hits)
