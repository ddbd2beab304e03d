"""The owner's corrections."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from dcmrm.engine.store import Store
from dcmrm.records import StoredPhoto
from dcmrm.words import Keyword, check_word, word_key
from pictag.jobs.annotator import Tagging
from pictag.jobs.collection import AnyPath, Collection
from pictag.jobs.lookup import locate
from pictag.jobs.retag import retag_if_needed, stored_tagging

Verdict = Literal["confirm", "reject", "forget"]

# Up to this many photos a retag takes a few seconds, so every correction is learnt from at once.
RETAG_AT_ONCE = 2_000


def confirm(
    collection: Collection, paths: AnyPath | Sequence[AnyPath], word: str, *, learn: bool | None = None
) -> None:
    """Give photos a keyword, and lift a rejection of it. A new word joins the lexicon.

    `learn` says whether to retag the collection now. By default a small one is.
    """
    _correct_paths(collection, paths, word, "confirm", learn)


def reject(
    collection: Collection, paths: AnyPath | Sequence[AnyPath], word: str, *, learn: bool | None = None
) -> None:
    """Never tag these photos with the word, or find them by it. It also counts against similar photos."""
    _correct_paths(collection, paths, word, "reject", learn)


def forget(
    collection: Collection, paths: AnyPath | Sequence[AnyPath], word: str, *, learn: bool | None = None
) -> None:
    """Take back a confirmation or a rejection. Keywords from files and labels stay."""
    _correct_paths(collection, paths, word, "forget", learn)


def correct(
    store: Store, ids: Sequence[str], word: str, verdict: Verdict, tagging: Tagging | None
) -> dict[str, StoredPhoto]:
    """Store a correction, tag these photos again, and return those that exist. Other photos wait for a retag."""
    word = check_word(word)

    def edit(photos: list[StoredPhoto]) -> Sequence[StoredPhoto]:
        corrected = [_corrected(photo, word, verdict) for photo in photos]
        return tagging.apply(corrected) if tagging else corrected

    saved = store.photos.change(store.photos.get(ids).values(), edit)
    store.photos.documents.refresh()
    return saved


def _correct_paths(
    collection: Collection,
    paths: AnyPath | Sequence[AnyPath],
    word: str,
    verdict: Verdict,
    learn: bool | None,
) -> None:
    check_word(word)
    store = collection.writable_store()
    pending = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    store.photos.documents.refresh()
    if learn is None:
        learn = store.photos.documents.count() <= RETAG_AT_ONCE
    tagging = None if learn else stored_tagging(collection)
    # A run may merge a photo into its edited version between the lookup and the write.
    while pending:
        ids = [locate(store, path)[0].id for path in pending]
        saved = correct(store, ids, word, verdict, tagging)
        pending = [path for path, identifier in zip(pending, ids, strict=True) if identifier not in saved]
    if learn:
        retag_if_needed(collection)
    else:
        collection.progress.note("Saved. Run `pictag retag` to apply it to similar photos.")


def _corrected(photo: StoredPhoto, word: str, verdict: Verdict) -> StoredPhoto:
    """A verdict takes the place of the owner's earlier one on the same word."""
    own = Keyword(word, "user")
    keywords = [
        old for old in photo.added_keywords if old.origin != "user" or word_key(old.word) != word_key(word)
    ]
    rejections = [old for old in photo.rejections if word_key(old.word) != word_key(word)]
    if verdict == "confirm":
        keywords.append(own)
    elif verdict == "reject":
        rejections.append(own)
    corrected = replace(photo, added_keywords=tuple(keywords), rejections=tuple(rejections))
    is_repeat = {*keywords} == {*photo.added_keywords} and {*rejections} == {*photo.rejections}
    return photo if is_repeat else corrected
