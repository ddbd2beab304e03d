"""Bringing what an earlier release stored into today's format. No other module knows an earlier format."""

import logging
from collections.abc import Callable
from functools import partial

from dcmrm.engine.client import Json
from dcmrm.errors import DcmrmError, EngineError
from dcmrm.progress import Progress
from pictag.media.sources.keyword_lists import is_note
from pictag.photo import EMBEDDING, StoredPhoto
from pictag.store.photo_source import from_source
from pictag.store.rebuild import rebuild
from pictag.store.schema import FORMAT
from pictag.store.store import Store

UNFINISHED: Json = {"upgrading": True}
"""In the mark of an index whose photos have today's format, while its words and tags are still the old ones."""

_log = logging.getLogger(__name__)


def _from_format_1(source: Json) -> Json:
    """The stamps stay those of the old reader, so the next `index` reads each file's metadata and digest again."""

    def keywords(old: list[Json]) -> list[Json]:
        # An editor's notes to itself passed for keywords. A photo that is missing is never read again.
        notes = {
            (own["origin"], own["ancestors"][0]) for own in old if is_note((*own["ancestors"], own["word"]))
        }
        return [
            own | {"kind": None, "source": None}
            for own in old
            if (own["origin"], (*own["ancestors"], own["word"])[0]) not in notes
        ]

    return source | {
        "extractions": {EMBEDDING: {"version": source["recipe"], "fields": {}, "parts": []}},
        "files": [
            file | {"keywords": keywords(file["keywords"]), "mirrored": [], "extractions": {}}
            for file in source["files"]
        ],
        "corrections": {name: keywords(old) for name, old in source["corrections"].items()}
        | {"sheet_rows": []},
    }


# Each turns a photo's document of that format into one of the next.
_STEPS = {1: _from_format_1}


def photo_of(source: Json, format: int) -> StoredPhoto:
    """The photo in a document of any format, from an index or a backup."""
    for step in range(format, FORMAT):
        source = _STEPS[step](source)
    return from_source(source)


def upgrade(store: Store, progress: Progress, retag: Callable[[], object]) -> None:
    """Do whatever is left of the upgrade, which may be cut off anywhere. No photo file is read."""
    if store.index.mark["format"] == FORMAT and not store.index.mark.get("upgrading"):
        return
    try:
        with store.lease.held(progress):
            store.reload()
            if (format := store.index.mark["format"]) < FORMAT:
                _log.info("Upgrading %s from format %d to %d", store.name, format, FORMAT)
                progress.note(f"Upgrading the index {store.name}. This happens once, and may be interrupted.")
                rebuild(
                    store, store.settings, progress, read=partial(photo_of, format=format), mark=UNFINISHED
                )
            if store.index.mark.get("upgrading"):
                # The words' keys are the analyzer's, which may be another now.
                store.lexicon.replace(store.lexicon.words())
                if _retagged(retag, progress):
                    store.remember(store.settings, upgrading=False)
    except EngineError as error:
        if error.status != 403 or error.kind == "cluster_block_exception":
            raise
        raise EngineError(
            f"The index {store.name} is of an earlier release, and this user may not upgrade it. "
            "Run `pictag admin status` once as a user who may write to it.",
            error.status,
            error.kind,
        ) from error


def _retagged(retag: Callable[[], object], progress: Progress) -> bool:
    """Without the encoder, as on a computer that is offline, the index can still be searched and exported."""
    try:
        retag()
    except EngineError:
        raise
    except DcmrmError as error:
        progress.note(f"Warning: the tags are still those of the earlier release. {error}")
        return False
    return True
