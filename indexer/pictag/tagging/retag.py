"""Learning from the index and tagging its photos from their stored vectors: all of them, or after a correction."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from threadpoolctl import threadpool_limits

from dcmrm.engine.client import Json
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.engine.models import ModelHead, Models, Verdicts
from dcmrm.engine.scroll import WHOLE, Share
from dcmrm.errors import StateError
from dcmrm.model.learning import BACKGROUND_SIZE
from dcmrm.model.screening import Vectors
from dcmrm.model.tagger import Model, UnreadableModel
from dcmrm.model.zero_shot import zero_shot_of
from dcmrm.tagging.admission import admit
from dcmrm.tagging.service import Annotator, Evidence, Record, Tagger
from dcmrm.words import Word, word_key
from pictag.collection import Collection
from pictag.people.update import update_people
from pictag.photo import StoredPhoto
from pictag.store.photo_source import verdicts_of
from pictag.store.teaching import Teaching
from pictag.store.vector_cache import VectorCache
from pictag.tagging.annotator import Tagging, reader_of, records_of
from pictag.tagging.basis import MODEL_VERSION, current_basis, digest, is_in_step
from pictag.tagging.top import set_top

logger = logging.getLogger(__name__)

# A retag copies the vectors of such a collection to the local disk, so that its first correction need not.
_CACHED_SIZES = range(5_000, 1_000_000)


@dataclass(frozen=True)
class RetagReport:
    """How many photos were tagged, how many of them taught, and how many now have other tags."""

    photos: int
    examples: int
    changed: int
    words: int


def retag(collection: Collection, *, top: int | None = None, shard: tuple[int, int] = (0, 1)) -> RetagReport:
    """Learn from the keywords and rejections, and tag every photo again. No photo file is read.

    `top` gives every photo exactly that many tags from now on; 0 goes back to the words' thresholds.
    `shard` is this worker's number, from 0, and the number of workers. The first learns, and each tags its share.
    """
    share, store = Share(*shard), collection.writable_store()
    with store.lease.held(collection.progress):
        store.reload()
        set_top(collection, top)
        Teaching(store).catch_up()
        verdicts, models = Teaching(store).verdicts(), Models(store.state)
        basis, head, examples = current_basis(store, verdicts), models.head(), 0
        total = basis["photos"]
        is_learnt = share != WHOLE and head and head.learnt_from == basis
        if not (tagging := stored_tagging(collection) if is_learnt else None):
            annotator, evidence = gather_evidence(collection, total)
            if not evidence.background:
                return RetagReport(0, 0, 0, len(annotator.lexicon))
            with collection.progress.task("Learning"):
                tagger, examples = (
                    Tagger.learn(annotator, evidence, store.settings.top),
                    len(evidence.examples),
                )
                tagging = _save(collection, tagger, verdicts, None, basis)
            del evidence
        if share == WHOLE:
            photos, changed = _apply(collection, tagging, share, total)
            _finish(collection, tagging, basis)
    if share != WHOLE:
        photos, changed = _apply(collection, tagging, share, total // share.workers)
        with store.lease.held(collection.progress):
            if models.finish_share(_still_stored(collection, tagging), share):
                _finish(collection, tagging, basis)
    elif total in _CACHED_SIZES:
        vectors_of(collection)
    logger.info("Retagged %s: %d photos, %d examples, %d changed", store.name, photos, examples, changed)
    return RetagReport(photos, examples, changed, len(tagging.annotator.lexicon))


def _apply(collection: Collection, tagging: Tagging, share: Share, expected: int) -> tuple[int, int]:
    """Returns how many photos were tagged, and how many of them now have other tags."""

    def edit(photos: list[StoredPhoto]) -> list[StoredPhoto]:
        if share != WHOLE:
            _still_stored(collection, tagging)
        return tagging.apply(photos)

    photos, count, changed = collection.store.photos, 0, 0
    # The engine needs a core of its own, which idle BLAS threads would take by spinning.
    with collection.progress.task("Tagging", expected, "photos") as advance, threadpool_limits(1):
        for read, saved in photos.change_all(photos.usable, edit, share):
            count += len(read)
            changed += sum(
                _tag_words(saved.get(old.photo.id, old.photo)) != _tag_words(old.photo) for old in read
            )
            advance(len(read))
    return count, changed


def _still_stored(collection: Collection, tagging: Tagging) -> ModelHead:
    """Workers tag without the lease, and must not write over the tags of a newer model."""
    head = Models(collection.store.state).head()
    if not (head and tagging.head and head.digest == tagging.head.digest):
        raise StateError("Another command has learnt a newer model meanwhile. Run this share again.")
    return head


def retag_if_needed(collection: Collection, tagged_by: ModelHead | None = None) -> None:
    """Bring the tags in step by the shortest way, also after waiting for another command's retag."""
    store = collection.store
    if not is_in_step(store, tagged_by):
        with store.lease.held(collection.progress):
            if not is_in_step(store, tagged_by, but_for_corrections=True):
                retag(collection)
            elif not is_in_step(store, tagged_by):
                learn_corrections(collection)


def gather_evidence(
    collection: Collection, total: int | None = None, *, trial: bool = False
) -> tuple[Annotator, Evidence]:
    """Bring the lexicon and the counted words in step with the keywords, and read the evidence.

    A `trial` writes nothing, and takes every keyword as taught on purpose.
    """
    store, reader, progress = collection.store, reader_of(collection), collection.progress
    teaching = Teaching(store)

    def records(
        pages: Iterable[Iterable[StoredPhoto]], title: str, total: int | None = None
    ) -> Iterator[list[Record]]:
        with progress.task(title, total, "photos") as advance:
            for page in map(records_of, pages):
                yield page
                advance(len(page))

    def describe(photos: list[StoredPhoto]) -> list[StoredPhoto]:
        readings = annotator.describe(records_of(photos), zero_shot)
        return [
            replace(
                photo,
                annotation=replace(photo.annotation, said=new.said, seen=new.seen, mentioned=new.mentioned),
            )
            for photo, (_, new) in zip(photos, readings, strict=True)
        ]

    with store.lease.held(progress), threadpool_limits(1):
        if store.settings.closed:
            words = [word for word in store.lexicon.words() if word.origin != "keyword" or word.removed]
        else:
            sample, keyworded = records_of(teaching.first(PAGE_SIZE)), teaching.pages(keyworded=True)
            words = admit(
                store.lexicon.words(),
                reader,
                records(keyworded, "Reading keywords"),
                sample,
                all_taught=trial,
            )
        annotator = Annotator(words, reader)
        pages: Iterable[Iterable[StoredPhoto]] = teaching.pages()
        if not trial:
            store.lexicon.replace(words)
            zero_shot = zero_shot_of(annotator.vocabulary())
            pages = (saved.values() for _, saved in store.photos.change_all(teaching.studied, describe))
            total = store.photos.count(teaching.studied)
        counts = partial(teaching.statistics, annotator.rows)
        return annotator, annotator.gather(records(pages, "Reading the index", total), counts)


def learn_corrections(collection: Collection, loaded: Tagging | None = None) -> Tagging | None:
    """Relearn the words of the corrections that the model has not seen, and rewrite the photos whose tags change.

    Whoever made them, they are found by comparing the index with the model. Only an index with no finished model
    gets a full retag. `loaded` saves loading the model, if it is still the stored one.
    """
    store = collection.store
    with store.lease.held(collection.progress):
        store.reload()
        old, teaching = stored_tagging(collection, loaded), Teaching(store)
        if old is None or old.head is None or old.head.basis is None:
            retag(collection)
            return stored_tagging(collection)
        listed = teaching.verdicts()
        pending = {id for id in listed.keys() | old.verdicts.keys() if listed.get(id) != old.verdicts.get(id)}
        if not pending:
            return old
        found = (own.photo for own in store.photos.get(sorted(pending)).values())
        photos = {photo.id: photo for photo in found if photo.current_files and photo.recipe == old.recipe}
        verdicts = {id: own for id, own in old.verdicts.items() if id not in pending}
        verdicts |= {id: own for id, photo in photos.items() if (own := verdicts_of(photo))}
        said = {
            verdict for id in pending for verdict in {*verdicts.get(id, ())} ^ {*old.verdicts.get(id, ())}
        }

        with collection.progress.task("Learning"):
            sample = teaching.first(BACKGROUND_SIZE)
            background = records_of(sample)
            annotator, concerned = _readmit(collection, old.annotator, said, background)
            photos = {photo.id: photo for photo in concerned} | photos
            # A small collection is its own sample, and each of its photos is simply asked again.
            vectors = vectors_of(collection) if len(sample) == BACKGROUND_SIZE else None
            tagger, touched, ids = old.relearn(
                annotator, records_of(photos.values()), background, pending - photos.keys(), vectors
            )
        if vectors is None:
            ids = [photo.id for photo in sample]
        else:
            ids += teaching.holders(
                sorted(old.annotator.rows.keys() - annotator.rows.keys()), missing=touched
            )
        tagging = _save(collection, tagger, verdicts, old.head)
        _rewrite(collection, tagging, sorted({*ids, *photos}), pending)
        logger.info("Relearnt %s from %d photos, and tagged %d again", touched, len(pending), len(ids))
        return _finish(collection, tagging, old.head.basis | {"verdicts": digest(verdicts)})


def _readmit(
    collection: Collection, annotator: Annotator, verdicts: set[str], background: Sequence[Record]
) -> tuple[Annotator, list[StoredPhoto]]:
    """Judges the verdicts' keywords again, and also returns the photos that spell a word which has changed."""
    store, known = collection.store, annotator.lexicon
    owners = {word_key(word.word) for word in known.values() if word.origin == "keyword"}
    typed = {own[1:] for own in verdicts if word_key(own[1:]) in owners or (own[1:] not in known)}
    if not typed or store.settings.closed:
        return annotator, []
    teaching, stored = Teaching(store), store.lexicon.words()
    photos = teaching.spelling(typed)
    words = admit(stored, annotator.reader, [records_of(photos)], background, set(map(word_key, typed)))
    if new := {*words} - {*stored}:
        store.lexicon.put(list(new))
    if gone := {word.word for word in stored} - {word.word for word in words}:
        store.lexicon.delete(gone)
    # Other differences from the model's words belong to a retag that is due anyway.
    keys = set(map(word_key, typed))

    def is_judged(word: Word) -> bool:
        return word.origin == "keyword" and not word.removed and word_key(word.word) in keys

    before, after = ({*filter(is_judged, own)} for own in (known.values(), words))
    if before == after:
        return annotator, []
    lexicon = sorted({*known.values()} - before | after, key=lambda word: word.word)
    return Annotator(lexicon, annotator.reader), photos + teaching.spelling(
        {word.word for word in before ^ after}, in_text=True
    )


def _rewrite(collection: Collection, tagging: Tagging, ids: Sequence[str], corrected: set[str]) -> None:
    def edit(photos: list[StoredPhoto]) -> list[StoredPhoto]:
        return [
            old if old.id not in corrected and old.annotation.is_like(new.annotation) else new
            for old, new in zip(photos, tagging.apply(photos), strict=True)
        ]

    photos = collection.store.photos
    with collection.progress.task("Tagging", len(ids), "photos") as advance:
        for page in batches(ids, BACKGROUND_SIZE):
            photos.change([own for own in photos.get(page).values() if own.photo.current_files], edit)
            advance(len(page))


def _save(
    collection: Collection,
    tagger: Tagger,
    verdicts: Verdicts,
    earlier: ModelHead | None,
    learnt_from: Json | None = None,
) -> Tagging:
    store, annotator = collection.store, tagger.annotator
    words = [*annotator.words, *(word for word in annotator.lexicon.values() if word.kind)]
    recipe = store.settings.recipe
    head = Models(store.state).save(
        words, tagger.model.to_bytes(), MODEL_VERSION, recipe, verdicts, earlier, learnt_from
    )
    return Tagging(annotator, tagger.model, tagger.top, recipe=recipe, head=head, verdicts=verdicts)


def _finish(collection: Collection, tagging: Tagging, basis: Json) -> Tagging:
    assert tagging.head is not None
    collection.store.lease.check()
    tagging = replace(tagging, head=Models(collection.store.state).finish(tagging.head, basis))
    update_people(collection)
    return tagging


def _tag_words(photo: StoredPhoto) -> set[str]:
    return {word for word, _ in photo.annotation.tags}


def vectors_of(collection: Collection) -> Vectors:
    """All photos' vectors, from the local disk."""
    cached = VectorCache.of(collection.store, collection.home, collection.progress).current()
    return Vectors(cached.ids, cached.vectors, cached.regions)


def stored_tagging(collection: Collection, loaded: Tagging | None = None) -> Tagging | None:
    """The stored model, or None if there is none for this encoder. `loaded` is used if it is still that one."""
    store = collection.store
    models, settings = Models(store.state), store.settings
    if (
        loaded
        and loaded.head
        and (head := models.head())
        and (head.digest, head.recipe) == (loaded.head.digest, settings.recipe)
    ):
        return replace(loaded, head=head, top=settings.top)
    if (stored := models.load(MODEL_VERSION)) is None or stored.head.recipe != settings.recipe:
        return None
    try:
        model = Model.from_bytes(stored.model)
    except UnreadableModel as error:
        raise UnreadableModel("The index's model cannot be read. Run `pictag retag` to renew it.") from error
    annotator = Annotator(stored.words, reader_of(collection))
    return Tagging(
        annotator, model, settings.top, recipe=settings.recipe, head=stored.head, verdicts=stored.verdicts
    )


def untaught_tagging(collection: Collection) -> Tagging:
    """A model from the lexicon alone, which has to do until the first run ends and learns from all photos."""
    store = collection.store
    annotator = Annotator(store.lexicon.words(), reader_of(collection))
    model = Tagger.learn(annotator, annotator.gather([])).model
    return Tagging(annotator, model, store.settings.top, recipe=store.settings.recipe)


def learnt_tagging(collection: Collection) -> Tagging:
    """The stored model. A retag is run first if there is none."""
    tagging = stored_tagging(collection)
    if tagging is None:
        retag(collection)
        tagging = stored_tagging(collection)
    if tagging is None:
        raise StateError(
            f"The index {collection.name} has no photos yet. Add some with `pictag index FOLDER`."
        )
    return tagging
