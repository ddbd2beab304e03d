"""Bringing an index in step with folders of photos."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from dcmrm.engine.models import ModelHead, Models
from dcmrm.errors import FileError, StateError, UsageError
from dcmrm.words import Word
from pictag.collection import Collection
from pictag.encoders.catalog import DEFAULT_ENCODER
from pictag.encoders.protocol import Encoder
from pictag.exchange.labels import read_labels
from pictag.extractors import SLOW_EXTRACTORS
from pictag.extractors.extractor import Extractors
from pictag.face import FACES
from pictag.media.exclusion import Exclusion, Rule, rules_of
from pictag.media.files import Failure, is_gone
from pictag.media.spelling import disk_paths
from pictag.people.update import update_people
from pictag.photo import AnyPath, FileState
from pictag.store.photo_source import real_path, stored_path
from pictag.store.recovery import reconcile, survivor, words_in
from pictag.store.schema import IndexSettings
from pictag.store.store import NoIndex, Store, drop
from pictag.sync.labelling import apply_labels
from pictag.sync.outcome import Change, IndexReport
from pictag.sync.relocation import relocations_followed
from pictag.sync.shots import join_shots
from pictag.sync.survey import Scope, Survey, set_states, survey
from pictag.tagging.basis import is_in_step
from pictag.tagging.top import check_top, set_top
from pictag.vocabulary.lexicon import default_lexicon, read_lexicon
from pictag.vocabulary.terms import as_terms


def index(
    collection: Collection,
    paths: AnyPath | Sequence[AnyPath],
    *,
    labels: AnyPath | None = None,
    lexicon: AnyPath | None = None,
    language: str | None = None,
    closed: bool | None = None,
    encoder: str | None = None,
    top: int | None = None,
    text: bool | None = None,
    faces: bool | None = None,
    face_model: AnyPath | None = None,
    exclude: Sequence[str | Rule] = (),
    dry_run: bool = False,
    shard: tuple[int, int] = (0, 1),
    shards: int | None = None,
    replicas: int | None = None,
    workers: int | None = None,
    learn: bool = True,
    report: IndexReport | None = None,
) -> IndexReport:
    """Add new photos, follow changed and moved ones, hide missing ones, learn, and tag.

    The index remembers `lexicon`, `encoder`, `top`, `text`, which is whether to read printed text, `faces`, and
    `face_model`, which is a folder or `dlib`.
    It also remembers `closed`, which is whether only the lexicon's terms can be tags. `language` picks the labels
    of a SKOS lexicon. `shards` and `replicas` apply to a new index.
    `shard` is this worker's number, from 0, and the number of workers. Without `learn`, new photos get the
    tags of the stored model until the next `retag`. Give an empty `report` to read it while the run goes on.
    """
    report = report or IndexReport()
    if not 0 <= shard[0] < shard[1]:
        raise UsageError(f"There is no worker {shard[0]} of {shard[1]}. Give K/N with K from 0 to N-1.")
    scope = Scope(_roots(paths, report), tuple(exclude), shard)
    check_top(top or 0)
    if language and not lexicon:
        raise UsageError("--lang picks the labels of a SKOS file. Give that file with --lexicon.")
    words = read_lexicon(lexicon, language=language, progress=collection.progress) if lexicon else None
    rows = read_labels(Path(labels)) if labels else None
    face_options = None if face_model is None else _face_options(face_model)
    chosen = collection.open_encoder(encoder or DEFAULT_ENCODER)
    store = _open(collection, encoder and chosen.name, shards, replicas, dry_run)
    if dry_run:
        _sync(
            collection, store, collection.encoder if store else chosen, scope, report, workers, dry_run=True
        )
        return report
    store = store or _create(collection, encoder, words, top, shards, replicas)
    # One of many workers, whose home may not outlive the run, need not copy the whole collection's work.
    if shard[1] == 1 or collection.mirrors.all():
        reconcile(store, collection.progress)
    _set_vocabulary(collection, words, closed)
    set_top(collection, top)
    _switch_extractors(collection, {"text": text, FACES: True if faces is None and face_model else faces})
    _set_face_options(collection, face_options)
    _remember_exclusions(collection, scope)
    head = Models(store.state).head()
    _sync(collection, store, collection.encoder, scope, report, workers, dry_run=False)
    if labels and rows:
        labelled = apply_labels(store, rows, os.path.abspath(labels), scope, report.failed)
        report.failed += labelled.failed
        for note in labelled.notes():
            collection.progress.note(note)
    join_shots(collection)
    if learn:
        _learn(collection, head)
    if store.settings.extractors:
        from pictag.sync.slow_stage import run_slow_extractors

        head = Models(store.state).head()
        run_slow_extractors(collection, scope, report, workers)
        if learn and report.extracted:
            _learn(collection, head)
    if learn:
        update_people(collection)
    return report


def last_exclusions(collection: Collection) -> list[Rule]:
    """As `exclude`, they leave out what the last run over each folder did."""
    try:
        return [Rule(*map(real_path, own)) for own in collection.store.settings.exclusions]
    except NoIndex:
        return []


def _remember_exclusions(collection: Collection, scope: Scope) -> None:
    store, given = collection.store, rules_of(scope.roots, scope.exclude)
    Exclusion(scope.roots, given)  # A pattern that it refuses is not kept.

    def wanted() -> list[list[str]]:
        kept = (own for own in last_exclusions(collection) if not scope.holds(own.root))
        # The sort is stable, since a later pattern can take back an earlier one.
        rules = sorted(dict.fromkeys([*kept, *given]), key=lambda own: own.root)
        return [[*map(stored_path, own)] for own in rules]

    if wanted() != store.settings.exclusions:
        with store.lease.held(collection.progress):
            store.reload()
            store.remember(replace(store.settings, exclusions=wanted()))


def _set_vocabulary(collection: Collection, words: Sequence[Word] | None, closed: bool | None) -> None:
    if words or closed is not None:
        from pictag.vocabulary.editing import set_closed, use_lexicon  # A rescan does without the model.

        if words:
            use_lexicon(collection, words)
        set_closed(collection, closed)


def _face_options(model: AnyPath) -> dict[str, str]:
    from pictag.faces.recogniser import check_model, own_model

    if model == "dlib":
        return {}
    check_model(folder := Path(model).expanduser().absolute())
    return own_model(folder)


def _set_face_options(collection: Collection, options: Mapping[str, str] | None) -> None:
    """None keeps the model that the index has, or else takes the default."""
    store = collection.store
    old = store.settings.extractor_options.get(FACES)
    if options is None and old is None and FACES in store.settings.extractors:
        options = {}
    if options not in (None, old):
        with store.lease.held(collection.progress):
            store.reload()
            changed = {**store.settings.extractor_options, FACES: options or {}}
            store.remember(replace(store.settings, extractor_options=changed))


def _learn(collection: Collection, tagged_by: ModelHead | None) -> None:
    if not is_in_step(collection.store, tagged_by):
        from pictag.tagging.retag import retag_if_needed  # A rescan does without the model.

        retag_if_needed(collection, tagged_by)


def _switch_extractors(collection: Collection, switches: Mapping[str, bool | None]) -> None:
    """Turn slow extractors on or off, by name. None leaves one as it is. What they have found stays."""
    store = collection.store
    on, off = ({name for name in SLOW_EXTRACTORS if switches.get(name) is own} for own in (True, False))
    if on.difference(store.settings.extractors) or off.intersection(store.settings.extractors):
        with store.lease.held(collection.progress):
            store.reload()
            store.remember(
                replace(store.settings, extractors=sorted({*store.settings.extractors} - off | on))
            )


def _roots(paths: AnyPath | Sequence[AnyPath], report: IndexReport) -> tuple[str, ...]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not given or not all(map(os.fspath, given)):
        raise UsageError("Give a folder or a photo to index.")
    roots = sorted(set(disk_paths(given)))
    absent = [root for root in roots if not os.path.lexists(root) and is_gone(root)]
    if absent == roots:
        raise FileError(f"{absent[0]} does not exist. Check the path, and that its drive is connected.")
    report.failed += [Failure(root, "it does not exist") for root in absent]
    return tuple(root for root in roots if root not in absent)


def encoder_in_use(collection: Collection) -> str:
    """The name of the encoder that `index` takes if it is given none."""
    try:
        return collection.store.settings.encoder
    except NoIndex:
        mirror = survivor(collection.engine, collection.name, collection.mirrors)
        return str((mirror.notes() if mirror else {}).get("settings", {}).get("encoder", DEFAULT_ENCODER))


def _open(
    collection: Collection, encoder: str | None, shards: int | None, replicas: int | None, dry_run: bool
) -> Store | None:
    collection.forget_store()
    try:
        if not dry_run:
            collection.open_store(default_lexicon)
        store = collection.store if dry_run else collection.writable_store()
    except NoIndex:
        return None
    stored = store.settings
    for option, given, own in (
        ("encoder", encoder, stored.encoder),
        ("shards", shards, stored.shards),
        ("replicas", replicas, stored.replicas),
    ):
        if given in (None, own):
            continue
        if store.is_unused():
            # Such as after a download that failed, when the next try is with another encoder.
            if not dry_run:
                drop(store.engine, store.name)
                if store.mirror and not store.mirror.hashes("photos"):
                    collection.mirrors.erase()
            return None
        raise StateError(
            f"The index {store.name} was made with {option} {'unset' if own is None else own}. Leave out "
            f"--{option}, choose another --index, or run `pictag admin migrate --{option} {given}`."
        )
    return store


def _create(
    collection: Collection,
    name: str | None,
    words: Sequence[Word] | None,
    top: int | None,
    shards: int | None,
    replicas: int | None,
) -> Store:
    """An index that was lost begins with the settings and the words that it had."""
    mirror = survivor(collection.engine, collection.name, collection.mirrors)
    notes = mirror.notes() if mirror else {}
    old = notes.get("settings", {})
    encoder = collection.open_encoder(name or old.get("encoder") or DEFAULT_ENCODER)
    given = {"top": top or None, "shards": shards, "replicas": replicas}
    made = {key: getattr(encoder, key) for key in ("recipe", "dimensions", "metric")} | {
        "encoder": encoder.name
    }
    settings = IndexSettings(**old | made | {key: value for key, value in given.items() if value is not None})

    terms = words and as_terms(words, encoder)

    def fill(new: Store) -> None:
        new.lexicon.put(words_in(mirror) or terms or default_lexicon())
        if mirror:
            new.remember(settings, lineage=notes["lineage"], as_of=[notes.get("synced", 0), time.time()])
            collection.progress.note(
                f"The index {new.name} is gone. It is made again with the settings and words that it had."
            )

    # A run that was killed, or another that runs now, may have begun it with other settings.
    while (store := _open(collection, encoder.name, shards, replicas, dry_run=False)) is None:
        Store.create(collection.engine, collection.name, settings, fill)
    return store


def _sync(
    collection: Collection,
    store: Store | None,
    encoder: Encoder,
    scope: Scope,
    report: IndexReport,
    workers: int | None,
    *,
    dry_run: bool,
) -> None:
    found = survey(store, scope, Extractors(encoder).versions, collection.progress)
    report.unchanged = found.unchanged
    report.failed += found.failures
    with relocations_followed(store, scope, found) if store else nullcontext():
        if found.to_read:
            from pictag.sync.transfer import Transfer  # A rescan does without the image libraries.

            transfer = Transfer(found, report, collection.progress, workers)
            if dry_run:
                transfer.dry_run(store, encoder)
            else:
                transfer.run(collection)
    missing = [
        path for path, stamps in found.unmet.items() if stamps[0].state != "excluded" and is_gone(path)
    ]
    report.missing = len(missing)
    if found.in_cloud:
        collection.progress.note(
            f"Files and folders that are only in the cloud, and were not downloaded: {len(found.in_cloud):,}, such "
            f"as {found.in_cloud[0]}. Those that were indexed before stay as they are."
        )
    _warn_if_empty(collection, scope, report)
    if dry_run:
        report.changes += [Change("missing", path) for path in sorted(missing)]
        report.changes += [Change("excluded", path) for path in sorted(found.excluded)]
    elif store:
        _show_and_hide(store, found, missing)
        if found.excluded:
            collection.progress.note(
                f"Files that are now excluded: {len(found.excluded):,}. They are hidden from search and keep their "
                "corrections until a run includes them again, or until `pictag admin prune`."
            )


def _show_and_hide(store: Store, found: Survey, missing: Sequence[str]) -> None:
    states: dict[str, FileState] = dict.fromkeys(found.returned, "present")
    states |= dict.fromkeys(missing, "missing")
    states |= dict.fromkeys(found.excluded, "excluded")
    stored = found.unmet | found.excluded
    hidden = (
        stamp.id for path, state in states.items() for stamp in stored.get(path, ()) if stamp.state != state
    )
    set_states(store, [*found.returned.values(), *hidden], states)


def _warn_if_empty(collection: Collection, scope: Scope, report: IndexReport) -> None:
    roots = ", ".join(scope.roots)
    present = report.added + report.updated + report.moved + report.unchanged
    if report.missing:
        empty = "" if present else f"No photo is left in {roots}: is its drive mounted? "
        collection.progress.note(
            f"Warning: {empty}Missing files: {report.missing:,}. They are hidden from search and keep their "
            "keywords and corrections until they are back, or until `pictag admin prune`."
        )
    elif not present and not report.failed and scope.shard[1] == 1:
        collection.progress.note(f"Warning: no photos were found in {roots}.")
