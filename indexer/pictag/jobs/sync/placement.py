"""Where a file that was read belongs among the stored photos. No I/O, and safe to repeat."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from dcmrm.records import StoredFile, StoredPhoto
from dcmrm.words import Keyword, word_key
from pictag.jobs.sync.reading import Reading
from pictag.jobs.sync.report import Kind

# A file that is saved again with a vector this close is an edit of the same photo, and keeps its corrections.
# The classic features are all positive, so any two photos are fairly close.
EDIT_COSINE = {"cosine": 0.85, "l1": 0.98}


@dataclass(frozen=True)
class Placed:
    """What placing a file came to."""

    kind: Kind
    moved_from: str | None = None
    is_copy: bool = False
    """It joined a photo that seems to be at another path too. If that path is vacated later, it was a move."""
    vacated: tuple[str, ...] = ()
    """The ids of photos that left this path, and live on at another."""


class Placement:
    """Changes `photos` in place. One that ends with no files has been merged into another."""

    def __init__(self, photos: dict[str, StoredPhoto], is_gone: Callable[[str], bool], metric: str) -> None:
        self.photos = photos
        self._is_gone = is_gone
        self._edit_cosine = EDIT_COSINE[metric]

    def place(self, reading: Reading) -> Placed:
        """Give the file to the photo that it holds, and take its path from any other."""
        path, stored = reading.file.path, self.photos.get(reading.photo.id)
        holders = [
            (holder, file)
            for identifier in reading.holders
            if identifier != reading.photo.id and (holder := self.photos.get(identifier))
            if (file := holder.file_at(path)) and file.state != "replaced"
        ]
        if stored is None:
            photo = replace(reading.photo, predecessor=self._predecessor(reading, holders))
            holders = holders or self._moved_twin(photo)
        elif stored.recipe != reading.photo.recipe:
            photo = replace(
                stored,
                recipe=reading.photo.recipe,
                packed_vector=reading.photo.packed_vector,
                picture=reading.photo.picture,
            )
        else:
            photo = stored

        own = photo.file_at(path) or next((file for file in photo.files if self._has_left(file)), None)
        versions = [(holder, file) for holder, file in holders if _are_versions(photo, holder)]
        earlier = ([own] if own else []) + [file for _, file in versions]
        file = replace(reading.file, keywords=_kept_keywords(reading, earlier))
        for holder, _ in versions:
            photo = _inherit(photo, holder)
        self.photos[photo.id] = _with_file(photo, own, file)
        vacated = tuple(holder.id for holder, left in holders if self._release(holder, left, photo))

        if moved_from := next((old.path for old in earlier if old.path != path), None):
            return Placed("moved", moved_from, vacated=vacated)
        if own and not holders:
            is_same = replace(own, stamp=file.stamp, state=file.state) == file and photo == stored
            return Placed("unchanged" if is_same else "updated")
        return Placed("updated" if holders else "added", None, stored is not None and not own, vacated)

    def _has_left(self, file: StoredFile) -> bool:
        return file.state == "replaced" or self._is_gone(file.path)

    def _predecessor(self, reading: Reading, holders: list[tuple[StoredPhoto, StoredFile]]) -> str | None:
        for holder, file in holders:
            if (file.taken and file.taken == reading.file.taken) or self._are_alike(holder, reading.photo):
                return holder.id
        return None

    def _are_alike(self, old: StoredPhoto, new: StoredPhoto) -> bool:
        if old.recipe != new.recipe or not new.packed_vector:
            return False
        x, y = old.vector, new.vector
        return bool(x @ y >= self._edit_cosine * np.linalg.norm(x) * np.linalg.norm(y))

    def _moved_twin(self, photo: StoredPhoto) -> list[tuple[StoredPhoto, StoredFile]]:
        """The photo that this one was before it was both renamed and given other metadata."""
        twins = (other for other in self.photos.values() if other.picture == photo.picture)
        return [(twin, file) for twin in twins for file in twin.current_files if self._is_gone(file.path)][:1]

    def _release(self, holder: StoredPhoto, file: StoredFile, successor: StoredPhoto) -> bool:
        """Take a path from a photo. Its file stays on record unless all that it says lives on elsewhere."""
        others = [other for other in holder.files if other is not file]
        lives_on = any(other.state == "present" for other in others)
        elsewhere = {keyword.word for other in others for keyword in other.keywords}
        is_spent = holder.picture == successor.picture or (
            lives_on
            and (_are_versions(holder, successor) or all(own.word in elsewhere for own in file.keywords))
        )
        self.photos[holder.id] = _with_file(
            holder, file, None if is_spent else replace(file, state="replaced")
        )
        return lives_on


def _are_versions(one: StoredPhoto, other: StoredPhoto) -> bool:
    return one.picture == other.picture or one.predecessor == other.id or other.predecessor == one.id


def _with_file(photo: StoredPhoto, old: StoredFile | None, new: StoredFile | None) -> StoredPhoto:
    files = [file for file in photo.files if file is not old] + ([new] if new else [])
    return replace(photo, files=tuple(sorted(files, key=lambda file: file.path)))


def _kept_keywords(reading: Reading, earlier: Iterable[StoredFile]) -> tuple[Keyword, ...]:
    """A keyword goes only when its source can be read and no longer has it."""
    read = {word_key(keyword.word) for keyword in reading.file.keywords}
    kept = [
        keyword
        for file in earlier
        for keyword in file.keywords
        if keyword.origin not in reading.sources and word_key(keyword.word) not in read
    ]
    return tuple(dict.fromkeys([*reading.file.keywords, *kept]))


def _inherit(photo: StoredPhoto, donor: StoredPhoto) -> StoredPhoto:
    """The donor held the path last, so its word stands where the two disagree."""
    confirmed = {word_key(keyword.word) for keyword in donor.added_keywords if keyword.origin == "user"}
    rejections = [own for own in photo.rejections if word_key(own.word) not in confirmed]
    return replace(
        photo,
        added_keywords=tuple(dict.fromkeys(photo.added_keywords + donor.added_keywords)),
        rejections=tuple(dict.fromkeys([*rejections, *donor.rejections])),
    )
