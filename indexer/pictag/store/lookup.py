"""Finding the stored photo at a path, however the path is spelled."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from dcmrm.engine.documents import PAGE_SIZE
from dcmrm.errors import NotFound
from dcmrm.progress import Progress
from pictag.media.files import is_placeholder
from pictag.photo import AnyPath, StoredFile, StoredPhoto
from pictag.store.store import Store

Located = tuple[StoredPhoto, StoredFile]


def locate_all(store: Store, paths: Iterable[str]) -> dict[str, Located]:
    """The photo and its file for each of the absolute paths that the index has.

    A path that is not stored is tried with its accents in the other Unicode form, and last by its file's
    content, which finds a photo through a link or under another letter case.
    """
    unknown = list(paths)
    located: dict[str, Located] = {}
    for form in (None, "NFC", "NFD"):
        spellings = {path: unicodedata.normalize(form, path) if form else path for path in unknown}
        photos = store.photos.at(own for path, own in spellings.items() if not form or own != path)
        for path, own in spellings.items():
            if own in photos and (file := photos[own].file_at(own)):
                located[path] = photos[own], file
        unknown = [path for path in unknown if path not in located]
    digests = {path: digest for path in unknown if (digest := file_digest(path))}
    by_content = store.photos.get(digests.values())
    for path, digest in digests.items():
        for file in by_content[digest].photo.current_files if digest in by_content else ():
            if _is_same_file(file.path, path):
                located[path] = by_content[digest].photo, file
    return located


def locate(store: Store, path: AnyPath) -> Located:
    """The photo at a path, present or missing, and its file there."""
    absolute = os.path.abspath(os.path.expanduser(path))
    located = locate_all(store, [absolute]).get(absolute)
    if located is None:
        raise NotFound(f"{absolute} {why_unknown(absolute, store.name)}.")
    return located


def locate_content(store: Store, path: AnyPath, progress: Progress) -> Located:
    """`locate` for a correction, which is about what the file shows now, even if it was renamed since."""
    absolute = os.path.abspath(os.path.expanduser(path))
    digest = file_digest(absolute)
    found = store.photos.get([digest]).get(digest) if digest else None
    if found and (files := found.photo.current_files):
        return found.photo, files[0]
    located = locate(store, path)
    if digest:
        progress.note(
            f"Warning: {absolute} has changed since it was indexed. This applies to what it showed then."
        )
    return located


def namesakes(store: Store, paths: Sequence[str]) -> list[tuple[str, str]]:
    """Stored paths, each with the one of these paths that has the same file name."""
    by_name = {os.path.basename(path): path for path in paths}
    if not by_name:
        return []
    names = store.analyzer.prepare([*by_name])
    query = {
        "bool": {"should": [{"match": {"text.file": {"query": own, "operator": "and"}}} for own in names]}
    }
    files = (
        file for found in islice(store.photos.scan(query), PAGE_SIZE) for file in found.photo.current_files
    )
    return [(file.path, path) for file in files if (path := by_name.get(os.path.basename(file.path)))]


def why_unknown(path: str, index: str) -> str:
    """The end of a sentence about a path that the index lacks."""
    if os.path.isdir(path):
        return "is a folder, not a photo"
    if os.path.exists(path):
        return f"is not in the index {index}; add it with `pictag index`"
    return f"does not exist and is not in the index {index}; check the path"


def file_digest(path: str) -> str | None:
    """The id that a file's photo has, if it can be read."""
    from pictag.media import read  # Most commands do without the image libraries.

    with suppress(OSError, read.UnreadablePhoto):
        if os.path.isfile(path) and not is_placeholder(path):
            return read.file_digest(path)
    return None


def _is_same_file(stored: str, given: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(stored, given)
    return False
