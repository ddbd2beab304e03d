"""Where a file that was read belongs among the stored photos. No I/O, and safe to repeat."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dcmrm.words import word_key
from pictag.face import FaceLabel, as_stored, upright
from pictag.media.metadata import adopted_keywords, revised_keywords
from pictag.photo import StoredFile, StoredPhoto
from pictag.sync.outcome import Kind
from pictag.sync.reading import Reading

# The stamp of a file whose move is not finished, which makes the next run read it again.
UNSETTLED = ""

Held = tuple[StoredPhoto, StoredFile]


@dataclass(frozen=True)
class Placed:
    """What placing a file came to."""

    kind: Kind
    moved_from: tuple[str, ...] = ()
    """The paths that are not missing, since their photo is now here."""
    is_copy: bool = False
    """It joined a photo that seems to be at another path too. If that path is vacated later, it was a move."""
    vacated: tuple[str, ...] = ()
    """The ids of photos that left this path, and live on at another."""


class Placement:
    """Changes `photos` in place. One that ends with no files has been merged into another.

    Photos with the same pixels and other metadata are twins. A new photo takes its twins' corrections, and
    the place of one that has left its path.
    """

    def __init__(
        self,
        photos: dict[str, StoredPhoto],
        has_left: Callable[[str], bool],
        edit_cosines: tuple[float, float],
    ) -> None:
        self.photos = photos
        self._path_is_left = has_left
        self._edit_cosines = edit_cosines

    def place(self, reading: Reading) -> Placed:
        """Give the file to the photo that it holds, and take its path from any other."""
        path, stored = reading.file.path, self.photos.get(reading.photo.id)
        holders = [
            (holder, file)
            for identifier in reading.holders
            if identifier != reading.photo.id and (holder := self.photos.get(identifier))
            if (file := holder.file_at(path)) and file.state != "replaced"
        ]
        photo, moved_twin = self._known(reading, stored) if stored else self._new(reading, holders)
        own = photo.file_at(path) or self._left_file([photo], reading.file)[1]
        donors = holders + moved_twin
        versions = [(donor, file) for donor, file in donors if _are_versions(photo, donor)]
        earlier = ([own] if own else []) + [file for _, file in versions]
        stamp = UNSETTLED if moved_twin else reading.file.stamp
        before = [keyword for old in earlier for keyword in old.keywords]
        keywords, mirrored = revised_keywords(
            reading.metadata, before, [own for old in earlier for own in old.mirrored]
        )
        file = replace(reading.file, stamp=stamp, keywords=keywords, mirrored=mirrored)
        if not file.regions:
            # Like a keyword, a region outlives a sidecar that is lost and a file that is stripped.
            held = [(photo, own)] * bool(own) + versions
            lost = (
                region
                for donor, old in held
                if old and donor.picture == photo.picture
                for region in old.regions
            )
            kept = (region for region in lost if region.origin not in (*reading.metadata.sources, "export"))
            file = replace(file, regions=tuple(dict.fromkeys(kept)))
        for donor, _ in versions:
            photo = _inherit(photo, donor)
        is_new = not (stored or earlier or photo.is_corrected)
        adopted = adopted_keywords(
            reading.metadata, None if is_new else before, photo.added_keywords + photo.rejections
        )
        photo = replace(photo, added_keywords=(*photo.added_keywords, *adopted))
        self.photos[photo.id] = _with_file(photo, own, file)
        vacated = tuple(donor.id for donor, left in donors if self._release(donor, left, photo))

        if moves := [old for old in earlier if old.path != path]:
            return Placed(
                "moved", tuple(old.path for old in moves if old.state != "replaced"), False, vacated
            )
        if own and not holders:
            is_same = replace(own, stamp=file.stamp, state=file.state, mirrored=mirrored) == file
            is_same &= stored is not None and photo == replace(stored, picture=photo.picture)
            return Placed("unchanged" if is_same else "updated")
        return Placed("updated" if holders else "added", (), stored is not None and not own, vacated)

    def _new(self, reading: Reading, holders: list[Held]) -> tuple[StoredPhoto, list[Held]]:
        """The photo with what it takes over, and the twin that it was before it moved, if there is one."""
        photo = reading.photo
        if any(holder.picture == photo.picture for holder, _ in holders):
            return photo, []
        twins = [other for other in self.photos.values() if other.picture == photo.picture]
        for twin in twins:
            photo = _inherit(photo, twin)
        moved, left = self._left_file(twins, reading.file)
        if moved and left:
            return replace(photo, predecessor=moved.id), [(moved, left)]
        edited = (holder.id for holder, file in holders if not twins and self._is_edit(reading, holder, file))
        photo = replace(photo, predecessor=photo.predecessor or next(edited, None))
        return self._relocated(reading, photo) if reading.former and not twins else (photo, [])

    def _relocated(self, reading: Reading, photo: StoredPhoto) -> tuple[StoredPhoto, list[Held]]:
        """A photo that was saved again while its folder moved. After a copy, the original stays where it is."""
        identifier, path = reading.former or ("", "")
        old = self.photos.get(identifier)
        file = old.file_at(path) if old else None
        if not (old and file and (photo.predecessor == old.id or self._is_edit(reading, old, file))):
            return photo, []
        return _inherit(replace(photo, predecessor=old.id), old), [(old, file)] * self._path_is_left(path)

    def _known(self, reading: Reading, photo: StoredPhoto) -> tuple[StoredPhoto, list[Held]]:
        photo = replace(
            photo,
            picture=reading.photo.picture,
            extractions={**photo.extractions, **reading.photo.extractions},
        )
        own, twin = photo.file_at(reading.file.path), self.photos.get(photo.predecessor or "")
        if own and own.stamp == UNSETTLED and twin and (left := self._left_file([twin], reading.file)[1]):
            # The original of an edit stays on record as replaced, and has then been dealt with.
            return photo, [(twin, left)] * (left.state != "replaced" or twin.picture == photo.picture)
        return photo, []

    def _left_file(self, photos: list[StoredPhoto], new: StoredFile) -> Held | tuple[None, None]:
        """Of these photos' files that are no longer where they were, the one most like the new file."""
        left = [
            (photo, file)
            for photo in photos
            for file in photo.files
            if file.state == "replaced" or self._path_is_left(file.path)
        ]
        name = os.path.basename(new.path)
        left.sort(key=lambda held: (held[1].keywords != new.keywords, os.path.basename(held[1].path) != name))
        return left[0] if left else (None, None)

    def _is_edit(self, reading: Reading, old: StoredPhoto, file: StoredFile) -> bool:
        if old.recipe != reading.photo.recipe or not len(y := reading.photo.vector):
            return False
        times = {taken[:19] for taken in (file.taken, reading.file.taken) if taken}
        if len(times) > 1:
            # Only the date was corrected, if all else is the same to the last bit.
            return bool(np.array_equal(old.vector, y)) and old.width == reading.photo.width
        x, least = old.vector, self._edit_cosines[0 if file.taken and reading.file.taken else 1]
        return bool(x @ y >= least * np.linalg.norm(x) * np.linalg.norm(y))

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


def _inherit(photo: StoredPhoto, donor: StoredPhoto) -> StoredPhoto:
    """The donor held the path last, so its word stands where the two disagree."""
    confirmed = {word_key(keyword.word) for keyword in donor.added_keywords if keyword.origin == "user"}
    rejections = [own for own in photo.rejections if word_key(own.word) not in confirmed]
    return replace(
        photo,
        added_keywords=tuple(dict.fromkeys(photo.added_keywords + donor.added_keywords)),
        rejections=tuple(dict.fromkeys([*rejections, *donor.rejections])),
        sheet_rows=tuple(dict.fromkeys(photo.sheet_rows + donor.sheet_rows)),
        judged_tags=tuple(sorted({*photo.judged_tags, *donor.judged_tags})),
        is_passed=photo.is_passed or donor.is_passed,
        face_labels=tuple(dict.fromkeys(photo.face_labels + _labels_for(photo, donor))),
        faces=photo.faces or (donor.faces if donor.picture == photo.picture else ()),
    )


def _labels_for(photo: StoredPhoto, donor: StoredPhoto) -> tuple[FaceLabel, ...]:
    """They turn with the picture. After a crop their places are unknown, and the keywords have to find the faces."""
    if donor.picture[:-1] == photo.picture[:-1] and donor.orientation != photo.orientation:
        return tuple(
            replace(own, box=upright(as_stored(own.box, donor.orientation), photo.orientation))
            for own in donor.face_labels
        )
    is_whole = math.isclose(donor.width * photo.height, donor.height * photo.width, rel_tol=0.01)
    return donor.face_labels if is_whole else ()
