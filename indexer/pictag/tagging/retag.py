"""Learning from the index, and tagging every photo from its stored vector."""

from dataclasses import dataclass
from functools import partial

from threadpoolctl import threadpool_limits

from dcmrm.engine.counts import count_words
from dcmrm.errors import DcmrmError, UsageError
from dcmrm.model.evidence import Photo, Statistics
from dcmrm.model.learning import BACKGROUND_SIZE, learn
from dcmrm.model.tagger import Model
from pictag.collection import Collection
from pictag.photo import StoredPhoto
from pictag.store.models import ModelHead, Models
from pictag.store.passages import corpus_counts
from pictag.store.photos import Edit
from pictag.store.store import Store
from pictag.tagging.annotator import Annotator, Tagging
from pictag.tagging.basis import MODEL_VERSION, current_basis, is_in_step
from pictag.tagging.keyword_words import with_keywords

# Bounds the memory of learning. Photos with a correction are taken beyond it.
MAX_EXAMPLES = 50_000


@dataclass(frozen=True)
class RetagReport:
    """How many photos were tagged, how many of them taught, and how many now have other tags."""

    photos: int
    examples: int
    changed: int
    words: int


@dataclass(frozen=True)
class Evidence:
    """All that the model is learnt from."""

    annotator: Annotator
    examples: list[Photo]
    background: list[Photo]
    statistics: Statistics


def retag(collection: Collection, *, top: int | None = None) -> RetagReport:
    """Learn from the keywords and rejections, and tag every photo again. No photo file is read.

    `top` gives every photo exactly that many tags from now on; 0 goes back to the words' thresholds.
    """
    store = collection.writable_store()
    with store.lease.held(collection.progress):
        store.reload()
        set_top(collection, top)
        store.photos.documents.refresh()
        basis = current_basis(store)
        evidence = gather_evidence(collection, basis["photos"])
        words = evidence.annotator.words
        if not evidence.background:
            return RetagReport(0, 0, 0, len(words))
        with collection.progress.task("Learning"):
            model = learn(
                evidence.annotator.vocabulary, evidence.examples, evidence.background, evidence.statistics
            )
        tagging, examples = Tagging(evidence.annotator, model, store.settings.top), len(evidence.examples)
        del evidence
        models = Models(store.state)
        head = models.save(words, model.to_bytes(), MODEL_VERSION, store.settings.recipe)
        changed = _apply_to_all(
            collection, "Tagging", basis["photos"], partial(tagging.apply, are_described=True)
        )
        store.lease.check()
        models.finish(head, basis)
        return RetagReport(basis["photos"], examples, changed, len(words))


def retag_if_needed(collection: Collection, tagged_by: ModelHead | None = None) -> None:
    """Retag unless the tags are in step, also after waiting for another command's retag."""
    store = collection.store
    if not is_in_step(store, tagged_by):
        with store.lease.held(collection.progress):
            if not is_in_step(store, tagged_by):
                retag(collection)


def gather_evidence(collection: Collection, total: int | None = None) -> Evidence:
    """Bring the lexicon and the counted words in step with the keywords, and read the evidence."""
    store = collection.store
    with store.lease.held(collection.progress):
        words = with_keywords(store, store.lexicon.words(), collection.encoder)
        store.lexicon.replace(words)
        annotator = Annotator(
            [word for word in words if not word.removed], store.analyzer, collection.encoder
        )
        examples: dict[str, Photo] = {}
        background: dict[str, Photo] = {}

        def describe(photos: list[StoredPhoto]) -> list[StoredPhoto]:
            evidence = annotator.evidence(photos)
            for photo, own in zip(photos, evidence, strict=True):
                if len(background) < BACKGROUND_SIZE:
                    background[own.id] = own
                is_corrected = own.rejections or any(added.origin == "user" for added in photo.added_keywords)
                if is_corrected or ((own.keywords or own.captioned) and len(examples) < MAX_EXAMPLES):
                    examples[own.id] = own
            return annotator.describe(photos, evidence)

        _apply_to_all(collection, "Reading the index", total, describe)
        return Evidence(
            annotator, [*examples.values()], [*background.values()], _statistics(store, annotator)
        )


def stored_tagging(collection: Collection) -> Tagging | None:
    """The model of the last retag, or None if there has been none with this encoder."""
    store = collection.store
    if (loaded := Models(store.state).load(MODEL_VERSION)) and loaded[0].recipe == store.settings.recipe:
        head, words, data = loaded
        annotator = Annotator(words, store.analyzer, collection.encoder)
        return Tagging(annotator, Model.from_bytes(data), store.settings.top, head.digest)
    return None


def learnt_tagging(collection: Collection) -> Tagging:
    """The model of the last retag, which is run first if there has been none."""
    tagging = stored_tagging(collection)
    if tagging is None:
        retag(collection)
        tagging = stored_tagging(collection)
    if tagging is None:
        raise DcmrmError(
            f"The index {collection.name} has no photos yet. Add some with `pictag index FOLDER`."
        )
    return tagging


def _statistics(store: Store, annotator: Annotator) -> Statistics:
    documents, usable, rows = store.photos.documents, store.photos.usable, annotator.rows
    return Statistics(
        said=count_words(
            documents, "said", rows, {"bool": {"filter": [usable, {"exists": {"field": "said"}}]}}
        ),
        seen=count_words(documents, "seen", rows, usable),
        corpus=corpus_counts(store, rows),
        text=count_words(documents, "mentioned", rows, usable, pairs=False),
    )


def _apply_to_all(collection: Collection, title: str, total: int | None, edit: Edit) -> int:
    """Returns how many photos got other tags."""
    photos, changed = collection.store.photos, 0
    # The engine needs a core of its own, which idle BLAS threads would take by spinning.
    with collection.progress.task(title, total, "photos") as advance, threadpool_limits(1):
        for read, saved in photos.change_all(photos.usable, edit):
            changed += sum(
                _tag_words(saved.get(old.photo.id, old.photo)) != _tag_words(old.photo) for old in read
            )
            advance(len(read))
    photos.documents.refresh()
    return changed


def _tag_words(photo: StoredPhoto) -> set[str]:
    return {word for word, _ in photo.annotation.tags}


MAX_TOP = 100


def set_top(collection: Collection, top: int | None) -> None:
    """Store `--top`, if it is given."""
    store = collection.store
    if top is not None and (check_top(top) or None) != store.settings.top:
        with store.lease.held(collection.progress):
            store.reload()
            store.set_top(top or None)


def check_top(top: int) -> int:
    """Refuse a number of tags that makes no sense."""
    if not 0 <= top <= MAX_TOP:
        raise UsageError(f"--top must be from 1 to {MAX_TOP}, or 0 for the words' own thresholds.")
    return top
