"""The extensions that an index has had, and taking them back."""

from dataclasses import replace

from dcmrm.errors import DcmrmError
from pictag.collection import Collection
from pictag.store.extensions import Run, forget_run, read_runs, save_run, take_back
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
            raise DcmrmError(f"The index {store.name} has had no extension, so there is none to undo.")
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
