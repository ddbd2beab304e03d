"""The owner's corrections."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from dcmrm.words import Keyword, check_word, word_key
from pictag.collection import Collection
from pictag.photo import AnyPath, StoredPhoto
from pictag.store.lookup import locate_content
from pictag.store.store import Store
from pictag.tagging.annotator import Tagging
from pictag.tagging.retag import retag_if_needed, stored_tagging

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
    store: Store, ids: Sequence[str], word: str, meant: str, verdict: Verdict, tagging: Tagging | None
) -> dict[str, StoredPhoto]:
    """Store a correction, tag these photos again, and return those that exist. Other photos wait for a retag.

    `word` has passed `check_word`, and `meant` is `word_meant` of it.
    """

    def edit(photos: list[StoredPhoto]) -> Sequence[StoredPhoto]:
        corrected = [_corrected(photo, word, meant, verdict) for photo in photos]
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
    checked = check_word(word)
    store = collection.writable_store()
    meant = word_meant(store, checked)
    pending = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if learn is None:
        learn = store.photos.documents.count() <= RETAG_AT_ONCE
    tagging = None if learn else stored_tagging(collection)
    # A run may give a path to an edited version of its photo between the lookup and the write.
    while pending:
        store.photos.documents.refresh()
        located = [locate_content(store, path, collection.progress) for path in pending]
        saved = correct(store, [photo.id for photo, _ in located], checked, meant, verdict, tagging)
        held = {(photo.id, file.path) for photo in saved.values() for file in photo.current_files}
        pending = [
            path
            for path, (photo, file) in zip(pending, located, strict=True)
            if (photo.id, file.path) not in held
        ]
        kept = (
            own
            for photo in saved.values()
            for own in photo.keywords()
            if word_key(own.word) == word_key(word)
        )
        if verdict == "forget" and any(kept):
            collection.progress.note(
                f"{word!r} is also a keyword of a file, sidecar or labels file. `reject` hides it."
            )
    if learn:
        retag_if_needed(collection)
    else:
        collection.progress.note("Saved. Run `pictag retag` to apply it to similar photos.")


def word_meant(store: Store, typed: str) -> str:
    """The lexicon's `dog` for `dogs`, unless that is a word of its own."""
    query = {"terms": {"keys": store.analyzer.keys([typed])}}
    words = [document.source["word"] for document in store.lexicon.documents.scan(query)]
    return words[0] if len(words) == 1 and word_key(words[0]) != word_key(typed) else typed


def _corrected(photo: StoredPhoto, word: str, meant: str, verdict: Verdict) -> StoredPhoto:
    """A verdict takes the place of the owner's earlier one on the same word."""
    same = {word_key(word), word_key(meant)}
    taken_back = {word_key(word)} if verdict == "confirm" else same
    keywords = [
        old for old in photo.added_keywords if old.origin != "user" or word_key(old.word) not in taken_back
    ]
    rejections = [old for old in photo.rejections if word_key(old.word) not in same]
    if verdict == "confirm":
        keywords.append(Keyword(word, "user"))
    elif verdict == "reject":
        rejections.append(Keyword(meant, "user"))
    corrected = replace(photo, added_keywords=tuple(keywords), rejections=tuple(rejections))
    is_repeat = {*keywords} == {*photo.added_keywords} and {*rejections} == {*photo.rejections}
    return photo if is_repeat else corrected
