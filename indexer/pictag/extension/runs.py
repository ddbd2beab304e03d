"""Extending an index from a corpus, showing what that would do, and taking it back."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from dcmrm.errors import DcmrmError, NotFound
from dcmrm.extension.passages import fingerprint
from dcmrm.extension.tally import terms_of
from dcmrm.progress import Advance
from pictag.collection import Collection
from pictag.encoders.catalog import DEFAULT_ENCODER
from pictag.extension.judging import Analysis, Request, analyse
from pictag.extension.report import Report
from pictag.store.extensions import (
    Run,
    add_vocabulary,
    forget_run,
    new_to_analyzer,
    read_runs,
    save_run,
    take_back,
)
from pictag.store.passages import StoredPassage, add_items, add_passages
from pictag.tagging.retag import retag_if_needed


def list_runs(collection: Collection) -> list[Run]:
    """Oldest first."""
    return read_runs(collection.store)


def undo(collection: Collection) -> Run:
    """Take back the latest extension, and retag. Each builds on those before it, so they go in reverse order."""
    store = collection.writable_store()
    with store.lease.held(collection.progress):
        runs = read_runs(store)
        if not runs:
            raise NotFound(f"The index {store.name} has had no extension, so there is none to undo.")
        save_run(store, replace(runs[-1], is_done=False))
        take_back_unfinished(collection)
        return runs[-1]


def take_back_unfinished(collection: Collection) -> None:
    """Leave no trace of a run that failed or was killed while it was changing the index."""
    store = collection.writable_store()
    if all(run.is_done for run in read_runs(store)):
        return
    with store.lease.held(collection.progress):
        for run in read_runs(store):
            if not run.is_done:
                take_back(store, run, collection.progress)
                retag_if_needed(collection)
                forget_run(store, run)


def preview(collection: Collection, request: Request) -> Report:
    """What `extend` would add. With a reference it needs no index, and below level 3 no encoder either."""
    if request.reference is None:
        store, encoder = collection.store, collection.encoder
    else:
        store, encoder = (
            None,
            collection.open_encoder(DEFAULT_ENCODER if request.settings.level == 3 else "classic"),
        )
    with analyse(collection, request, store, encoder) as analysis:
        return analysis.report


def extend(collection: Collection, request: Request) -> Report:
    """Add a corpus's forms, words, synonyms and passages to the index, and retag.

    A closed vocabulary gets proposals in place of forms, words and synonyms.
    A failure leaves the index as it was. The same call then goes on from the text that was already tagged.
    """
    take_back_unfinished(collection)
    store, encoder = collection.store, collection.encoder
    with analyse(collection, request, store, encoder) as analysis:
        report = analysis.report
        if report.blocks["accepted"] or report.forms or report.proposals or report.items["changed"]:
            # Other commands may use the index until here: reading a corpus can take hours.
            with store.lease.held(collection.progress):
                take_back_unfinished(collection)
                try:
                    report = _apply(collection, request, analysis)
                except BaseException:
                    # If the engine has gone, the next `extend` takes the run back.
                    with suppress(DcmrmError):
                        take_back_unfinished(collection)
                    raise
            analysis.workspace.is_spent = True
        return report


def _apply(collection: Collection, request: Request, analysis: Analysis) -> Report:
    store, progress, report, growth = (
        collection.store,
        collection.progress,
        analysis.report,
        analysis.extension.growth,
    )
    words, forms = new_to_analyzer(store.analyzer, store.lexicon.words(), growth.words.values(), growth.forms)
    if store.settings.closed:
        words, forms = [], {}
    run = Run(
        max((run.number for run in read_runs(store)), default=0) + 1,
        datetime.now(UTC).isoformat(timespec="seconds"),
        analysis.sources.names,
        request.settings.level,
        report.language,
        report.blocks,
        words=[word.word for word in words],
        forms=forms,
        earlier_rules=dict(store.settings.forms),
        proposals=report.proposals,
    )
    save_run(store, run)
    add_vocabulary(store, run, words, progress)
    add_items(store, run.number, analysis.workspace.taken())
    lexicon = [word for word in store.lexicon.words() if not word.removed]
    with progress.task("Storing passages", analysis.workspace.totals(True)[1], "passages") as advance:
        passages = add_passages(store, run.number, accepted_passages(analysis, advance), lexicon)
    retag_if_needed(collection)
    store.lease.check()
    save_run(store, replace(run, passages=passages, is_done=True))
    return replace(report, words=run.words, forms=forms, passages=passages, run=run.number)


def accepted_passages(analysis: Analysis, advance: Advance) -> Iterator[StoredPassage]:
    for tagged in analysis.workspace.accepted():
        lemmas = [term.lemma for term in terms_of(tagged, analysis.report.language)]
        if level := analysis.extension.level_of(lemmas):
            own = tagged.passage
            yield StoredPassage(fingerprint(own.text), own.item, own.source, own.line, level, own.text)
        advance(1)
