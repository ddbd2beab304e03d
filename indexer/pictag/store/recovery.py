"""Keeping an index and the home's copy of its work in step, and replacing the parts of it that are lost."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.damage import shard_damage
from dcmrm.engine.dialect import Dialect
from dcmrm.engine.documents import PAGE_SIZE, Documents, batches
from dcmrm.errors import DamagedIndex, EngineError
from dcmrm.progress import Progress
from dcmrm.words import Word, word_key
from pictag.media.files import is_gone
from pictag.photo import StoredPhoto
from pictag.store import indices
from pictag.store.extensions import read_runs
from pictag.store.migration import UNFINISHED, photo_of
from pictag.store.mirror import Copy, Mirror, Mirrors
from pictag.store.photos import Found, holds_work
from pictag.store.rebuild import text_sources
from pictag.store.schema import ANALYSED_PARTS, FORMAT, PARTS
from pictag.store.store import Store
from pictag.store.stored_lexicon import word_id, word_of

_log = logging.getLogger(__name__)

_WITH_WORK: Json = {"exists": {"field": "work"}}


def survivor(engine: Engine, name: str, mirrors: Mirrors) -> Mirror | None:
    """The copy of an index that is gone, unless it was dropped or belongs to another cluster at this address."""
    for mirror in _undropped(engine, name, mirrors):
        if "lineage" in (notes := mirror.notes()) and (
            mirrors.is_local or notes.get("cluster") == indices.cluster_name(engine)
        ):
            return mirror
    return None


def words_in(mirror: Mirror | None) -> list[Word]:
    """The whole lexicon, or nothing."""
    has_all = mirror and "synced" in mirror.notes()
    return [word_of(copy.source) for copy in mirror.get("lexicon")] if mirror and has_all else []


def reconcile(store: Store, progress: Progress) -> None:
    """Bring back what the index has lost, and copy what the mirror lacks. Where both have a photo, the index is right.

    The exception is an index that has gone back in time: one made from a backup or from another computer's copy,
    or whose files were put back from an earlier day.
    """
    if not (store.mirrors and (mirror := store.mirror)):
        return
    # A command that keeps running, such as `index --watch`, fills a copy that failed earlier.
    mirror.has_failed = False
    started, notes, as_of = time.time(), mirror.notes(), store.index.mark.get("as_of")
    if "synced" not in notes:
        for other in _undropped(store.engine, store.name, store.mirrors):
            if other.path != mirror.path:
                progress.note(
                    f"The work on an earlier index named {store.name} stays apart, in {other.path}."
                )
    is_shared = store.enrol()
    since = as_of[0] if as_of and as_of != notes.get("as_of") else float("inf")
    words = _reconcile_words(store, mirror, is_shared, since)
    photos = _reconcile_photos(store, mirror, is_shared, since, progress)
    if not mirror.has_failed:
        mirror.note(synced=started, as_of=as_of, settings=asdict(store.settings))
    if photos or words:
        _log.info("Brought back %d photos and %d words of %s", photos, words, store.name)
        counts = {f"the keywords and corrections of {photos:,} photos": photos, f"{words:,} words": words}
        what = " and ".join(filter(counts.get, counts))
        progress.note(f"Restored {what}, which the index {store.name} had lost, from {mirror.path.parent}.")


def is_behind(store: Store) -> bool:
    """Whether the index was made anew since it was last reconciled. A write before that could hide newer work."""
    notes = store.mirror.notes() if store.mirror else {}
    return "synced" in notes and notes["as_of"] != store.index.mark.get("as_of")


def _reconcile_words(store: Store, mirror: Mirror, is_shared: bool, since: float) -> int:
    lexicon, known = store.lexicon, mirror.hashes("lexicon")
    if not is_shared and since == float("inf") and lexicon.count() == len(known):
        return 0
    stored = {word_id(word.word): word for word in lexicon.words()}
    copies = {copy.source["id"]: (word_of(copy.source), copy.time) for copy in mirror.get("lexicon")}
    lost = [
        word
        for key, (word, written) in copies.items()
        if (key not in stored and not (is_shared and stored))
        or (written > since and _is_owners(word) and stored.get(key) != word)
        if not (is_shared and key in stored and _is_owners(stored[key]))
        if _is_owners(word) or since == float("inf") or not stored
    ]
    if lost:
        lexicon.put(lost)
    stored |= {word_id(word.word): word for word in lost}
    lexicon.copy([word for key, word in stored.items() if key not in copies or copies[key][0] != word])
    mirror.delete("lexicon", copies.keys() - stored.keys())
    return len(lost)


def _is_owners(word: Word) -> bool:
    return word.origin == "user" or word.removed


def _reconcile_photos(store: Store, mirror: Mirror, is_shared: bool, since: float, progress: Progress) -> int:
    photos, known, restored = store.photos, mirror.hashes("photos"), 0
    photos.documents.refresh()
    body = {"query": _WITH_WORK, "size": 0, "track_total_hits": True}
    answer = photos.documents.search(body | {"aggs": {"all": {"sum": {"field": "work"}}}})
    listed = [own for own in known.values() if own is not None]
    sums = answer["hits"]["total"]["value"], int(answer["aggregations"]["all"]["value"])
    if sums == (len(listed), sum(listed)) and since == float("inf"):
        return 0
    body = {"query": _WITH_WORK, "stored_fields": "_none_", "docvalue_fields": ["work"]}
    stored = {hit["sort"][0]: hit["fields"]["work"][0] for hit in photos.documents.hits(body, 5_000)}
    ids = [own for own in known | stored if own not in stored or stored[own] != known.get(own)]
    with progress.task("Comparing with the second copy", len(ids), "photos") as advance, photos.many_writes():
        for page in batches(ids, PAGE_SIZE):
            found = photos.get(page)
            mirror.delete("photos", store.deleted_elsewhere([own for own in page if own not in found]))
            back = []
            for copy in mirror.get("photos", page):
                photo, own = photo_of(copy.source, copy.format), found.get(copy.source["id"])
                if own is None:
                    back.append(_as_on_disk(photo))
                elif copy.time > since or _has_gone_back(store, own, copy):
                    back.append(_with_work_of(own.photo, photo, is_shared))
            back = [own for own in back if own.id not in found or own != found[own.id].photo]
            written = photos.save(back, found)
            written.raise_failures()
            restored += sum(holds_work(own) and own.id not in written.conflicts for own in back)
            saved = {own.id for own in back}
            photos.copy([own for key, own in found.items() if key not in saved])
            advance(len(page))
    return restored


def _has_gone_back(store: Store, found: Found, copy: Copy) -> bool:
    return copy.uuid == store.index.uuid and found.version["if_seq_no"] <= copy.replaced


def _as_on_disk(photo: StoredPhoto) -> StoredPhoto:
    """No run may come to a folder that has gone meanwhile, and its files must not be found by searches."""
    files = (
        replace(file, state="missing") if file.state == "present" and is_gone(file.path) else file
        for file in photo.files
    )
    return replace(photo, files=tuple(files))


def _with_work_of(photo: StoredPhoto, copy: StoredPhoto, is_shared: bool) -> StoredPhoto:
    """On a shared index somebody else may have spoken since, so only words of which it says nothing are added."""
    if not is_shared:
        return replace(copy, extractions=photo.extractions, annotation=photo.annotation, faces=photo.faces)
    said = {word_key(own.word) for own in photo.added_keywords + photo.rejections}
    added, rejections = (
        tuple(own for own in words if word_key(own.word) not in said)
        for words in (copy.added_keywords, copy.rejections)
    )
    return replace(
        photo,
        added_keywords=photo.added_keywords + added,
        rejections=photo.rejections + rejections,
        sheet_rows=tuple(dict.fromkeys(photo.sheet_rows + copy.sheet_rows)),
        judged_tags=tuple(sorted({*photo.judged_tags, *copy.judged_tags})),
        is_passed=photo.is_passed or copy.is_passed,
        face_labels=tuple(dict.fromkeys(copy.face_labels + photo.face_labels)),
    )


def _undropped(engine: Engine, name: str, mirrors: Mirrors) -> list[Mirror]:
    """Copies of what was dropped from another computer are deleted."""
    for lineage in indices.dropped_lineages(engine, name) if mirrors.all() else ():
        mirrors.of(lineage).path.unlink(missing_ok=True)
    return mirrors.all()


def lost_parts(store: Store, *, with_noted: bool = True) -> list[str]:
    """The parts that are gone, or damaged beyond what waiting mends.

    The cluster's own account takes the privilege `monitor`. Noted parts are those in which a read has met damage.
    """
    damage = shard_damage(store.engine, ",".join(indices.alias_of(store.name, part) for part in PARTS))
    listed = {indices.part_of(index): is_damaged for index, is_damaged in damage.items()}
    noted = store.mirror.notes().get("damaged", {}) if store.mirror and with_noted else {}

    def uuids(part: str) -> list[str]:
        return [own.uuid for own in indices.describe(store.engine, indices.alias_of(store.name, part))]

    def is_lost(part: str) -> bool:
        is_absent = bool(listed) and part not in listed and not uuids(part)
        return listed.get(part) or is_absent or (part in noted and noted[part] in uuids(part))

    return list(filter(is_lost, PARTS))


def readable(store: Store, part: str) -> Iterator[Json]:
    """The documents that the shards of a damaged part still give."""
    for shard in range(store.settings.shards if part in ANALYSED_PARTS else 1):
        documents = Documents(store.engine, indices.alias_of(store.name, part), shard=shard)
        try:
            yield from (
                document.source for document in documents.scan(page_size=4 if part == "state" else 100)
            )
        except EngineError as error:
            if not isinstance(error, DamagedIndex) and error.status != 404:
                raise


def repair(store: Store, progress: Progress, lexicon: Callable[[], Sequence[Word]] | None = None) -> bool:
    """Replace the lost parts, and return whether there were any.

    Without `lexicon`, which gives the words to begin again with, it raises unless nothing is lost by doing so.
    """
    if not (lost := lost_parts(store)):
        return False
    if not lexicon and "photos" in lost and "photos" not in lost_parts(store, with_noted=False):
        # Its shards run, and may well serve this command.
        return False
    words = words_in(store.mirror)
    spare = [part for part in lost if _is_spare(store, part, lost)]
    loses_nothing = {"photos": False, "lexicon": words, "texts": "texts" in spare, "state": True}
    for part in lost:
        if not (lexicon or loses_nothing[part]):
            raise store.damaged(part)
    generation = time.time_ns() // 1_000_000
    # The photos' index holds the analyzer, which the others need.
    for part in lost:
        start = words or (lexicon() if lexicon and part == "lexicon" else [])
        try:
            kept = _replace(store, part, generation, part in spare, start)
        except EngineError as error:
            if error.status == 403 and not lexicon:
                raise store.damaged(part) from error
            raise
        _log.warning("Replaced the lost part %s of %s", part, store.name)
        progress.note(
            f"The {part} part of the index {store.name} was damaged or gone, and has been made anew."
        )
        if kept:
            progress.note(f"The damaged index {kept} is kept, since it may hold work that is nowhere else.")
    if store.mirror and store.mirror.notes():
        store.mirror.note(damaged={})
    if "state" in lost:
        store.enrol()
    return True


def _is_spare(store: Store, part: str, lost: Sequence[str]) -> bool:
    """Whether all of people's work in a lost part is certain to be elsewhere."""
    if part in ("texts", "state"):
        # Only an extension puts anything there that cannot be derived, and it leaves a trace in both.
        if "state" not in lost:
            return not read_runs(store)
        return "texts" not in lost and not store.texts.count() and not store.settings.forms
    if not (store.mirrors and (mirror := store.mirror) and mirror.is_whole(part)):
        return False
    if "state" in lost:
        return store.mirrors.is_local and not mirror.notes().get("is_shared")
    return not store.is_shared()


def _replace(store: Store, part: str, generation: int, is_spare: bool, words: Sequence[Word]) -> str | None:
    """Returns the name of the damaged index if it is kept. The lease may be lost too, so the aliases decide a race."""
    engine, alias = store.engine, indices.alias_of(store.name, part)
    old, name = indices.describe(engine, alias), indices.index_of(store.name, part, generation)
    dialect = Dialect() if part == "photos" and store.settings.metric == "cosine" else store.dialect
    indices.create_index(engine, store.name, part, generation, store.settings, dialect)
    new = Documents(engine, name, is_alias=False)
    actions: list[Json] = [{"add": {"index": name, "alias": alias, "is_write_index": True}}]
    try:
        if part == "photos":
            _fill_photos(store, Store(engine, store.name, indices.describe(engine, name)[0], by_alias=False))
            actions.append({"add": {"index": name, "alias": indices.write_alias(name)}})
        elif part == "texts":
            new.put(text_sources(store, list(readable(store, part))))
        elif part == "lexicon":
            new.put(store.lexicon.sources(words))
        new.refresh()
        for index in old:
            moved = index.aliases - {alias, indices.write_alias(index.name)}
            actions += [{"remove": {"index": index.name, "alias": own}} for own in index.aliases]
            actions.append({"add": {"index": index.name, "alias": indices.damaged_alias(index.name)}})
            for own, options in indices.alias_options(engine, index.name).items() if moved else ():
                actions += [{"add": {**options, "index": name, "alias": own}}] * (own in moved)
        engine.request("POST", "/_aliases", {"actions": actions})
    except EngineError:
        present = [index.name for index in indices.describe(engine, alias)]
        if present != [name]:
            with suppress(EngineError):
                indices.delete_index(engine, name)
        if present == [index.name for index in old]:
            raise
    if old and is_spare:
        indices.delete_index(engine, old[0].name)
    store.reload()
    return old[0].name if old and not is_spare else None


def _fill_photos(store: Store, new: Store) -> None:
    """With what can be read. The new `as_of` makes the next writer fetch the rest from the mirror."""
    format, mirror, read = store.index.mark["format"], store.mirror, 0
    for page in batches(readable(store, "photos"), PAGE_SIZE):
        new.photos.documents.put(new.photos.sources([photo_of(source, format) for source in page]))
        read += len(page)
    synced = mirror.notes().get("synced", 0) if mirror else 0
    mark = store.heritage | (UNFINISHED if format < FORMAT or store.index.mark.get("upgrading") else {})
    # Other computers' copies may be newer than this one, but not than a shard that could be read.
    new.remember(store.settings, **mark | {"as_of": [time.time() if read else synced, time.time()]})
