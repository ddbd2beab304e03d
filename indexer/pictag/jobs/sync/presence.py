"""Hiding the photos whose files are gone, and showing them again when they are back."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.engine.store import Store
from dcmrm.records import FileState, StoredPhoto


def is_gone(path: str) -> bool:
    """Whether no file is there. A folder that cannot be read proves nothing."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return os.path.isdir(path)


def set_states(store: Store, ids: Iterable[str], states: Mapping[str, FileState]) -> None:
    """Give these photos' files the states listed by path."""

    def edit(photo: StoredPhoto) -> StoredPhoto:
        files = (
            file if file.state == "replaced" else replace(file, state=states.get(file.path, file.state))
            for file in photo.files
        )
        return replace(photo, files=tuple(files))

    for page in batches(ids, PAGE_SIZE):
        store.photos.change(store.photos.get(page).values(), lambda photos: list(map(edit, photos)))
