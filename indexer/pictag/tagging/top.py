"""`--top`: a fixed number of tags for every photo. Apart from `retag`, so that a rescan need not import the model."""

from dcmrm.errors import UsageError
from pictag.collection import Collection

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
