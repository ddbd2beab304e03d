"""Which photos are one shot: a RAW file with its JPEG, or a Live Photo with its clip. Nothing here does I/O."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal

from dcmrm.words import Keyword, word_key
from pictag.media.files import RAW_EXTENSIONS, extension
from pictag.photo import Shot, StoredFile, StoredPhoto

Role = Literal["still", "raw", "clip"]

# What cameras write beside a RAW file. A TIFF or a PNG of the same name is an edit, and a picture of its own.
_STILLS = ("jpg", "jpeg", "jpe", "heic", "heif", "hif", "avif", "jxl")
# A Live Photo's clip runs for three seconds, and up to twice that when two are taken in a row.
_CLIP_SECONDS = 6.5
_RAW_SECONDS = 2
# Google's camera writes `X.RAW-01.COVER.jpg` and `X.RAW-02.ORIGINAL.dng`, and iCloud's clip may be `X_HEVC.MOV`.
_SUFFIX = re.compile(r"\.raw-0\d\..*|_hevc$")
_HALF_HOUR, _DAY = 1_800, 86_400


def role_of(photo: StoredPhoto) -> Role | None:
    """None for what cannot be part of a shot."""
    endings = {extension(file.path) for file in photo.present_files}
    if photo.kind == "video":
        return "clip" if endings and (photo.duration or 0) <= _CLIP_SECONDS else None
    return "raw" if endings & RAW_EXTENSIONS else "still" if endings.intersection(_STILLS) else None


def meeting_keys(photo: StoredPhoto) -> list[str]:
    """The photos of a shot have one of these in common, and few others do."""
    return (
        sorted({_digest(key) for file in photo.present_files for key in _keys(file)})
        if role_of(photo)
        else []
    )


def _keys(file: StoredFile) -> list[tuple[str, ...]]:
    """Its name with its folder; and with its time and camera, for RAW files that are kept in a folder of their own."""
    folder, name = os.path.split(file.path)
    stem = _SUFFIX.sub("", os.path.splitext(name)[0].casefold())
    return [(stem, folder), *([(stem, file.taken[:19], file.camera)] if file.taken and file.camera else [])]


def belong_together(one: StoredPhoto, other: StoredPhoto, look_alike: bool) -> bool:
    """An equal name is not enough: the clocks have to agree, or the pictures where a clock is missing."""
    roles = {role_of(one), role_of(other)}
    if None in roles or len(roles) < 2:
        return False
    seconds = _CLIP_SECONDS if "clip" in roles else _RAW_SECONDS
    for own, its in ((own, its) for own in one.present_files for its in other.present_files):
        if set(_keys(own)).isdisjoint(_keys(its)) or not _is_same_camera(own.camera, its.camera):
            continue
        if _is_same_time(own.taken, its.taken, seconds, look_alike, may_be_utc="clip" in roles):
            return True
    return False


def _is_same_camera(one: str | None, other: str | None) -> bool:
    """A converter may leave the maker out, or add it."""
    names = [f" {word_key(own or '')}" for own in (one, other)]
    return not (one and other) or names[0].endswith(names[1]) or names[1].endswith(names[0])


def _is_same_time(
    one: str | None, other: str | None, seconds: float, look_alike: bool, *, may_be_utc: bool
) -> bool:
    try:
        first, second = datetime.fromisoformat(one or ""), datetime.fromisoformat(other or "")
    except ValueError:
        return look_alike
    apart = abs((first.replace(tzinfo=None) - second.replace(tzinfo=None)).total_seconds())
    if first.tzinfo and second.tzinfo:
        return min(apart, abs((first - second).total_seconds())) <= seconds
    # A clip's clock may run on UTC, while the still does not say what its own runs on.
    is_shifted = apart < _DAY / 2 + 4 * _HALF_HOUR + seconds and (apart + seconds) % _HALF_HOUR <= 2 * seconds
    return apart <= seconds or (may_be_utc and look_alike and is_shifted)


def signature(photo: StoredPhoto) -> str:
    """Changes with all that the photo gives to its shot."""
    files = [(file.path, file.stamp, file.keywords) for file in photo.present_files]
    return _digest([photo.id, files, photo.added_keywords, photo.rejections])


def shot_signature(signatures: Iterable[str]) -> str:
    return _digest(sorted(signatures))


def joined(photos: Sequence[StoredPhoto]) -> list[StoredPhoto]:
    """The photos as one shot, each with the others' corrections. A single one is released from its shot."""
    if len(photos) == 1:
        return [replace(photos[0], shot=None)]
    order = ("still", "raw", "clip", None)
    photos = sorted(_sharing(photos), key=lambda photo: (order.index(role_of(photo)), photo.id))
    whole = shot_signature(map(signature, photos))
    return [
        replace(
            photo,
            shot=Shot(
                tuple(own.id for own in photos),
                tuple(file for own in photos if own is not photo for file in _files(own)),
                tuple(sorted(verdict for own in _verdicts(photo).values() for verdict in own)),
                whole,
            ),
        )
        for photo in photos
    ]


def _files(photo: StoredPhoto) -> list[StoredFile]:
    """A labels file's keywords stay with the photo that it names, and are only listed for the others."""
    labels = tuple(own for own in photo.added_keywords if own.origin != "user")
    return [replace(file, keywords=file.keywords + labels) for file in photo.present_files]


def _sharing(photos: Sequence[StoredPhoto]) -> list[StoredPhoto]:
    """What was said or taken back of one photo since they last agreed holds for all.

    Opposite verdicts, of which neither is the newer, both stay where they are.
    """
    held = [_verdicts(photo) for photo in photos]
    agreed = [_by_word(photo.shot.verdicts if photo.shot else ()) for photo in photos]
    shared = list(photos)
    for key in sorted({key for own in (*held, *agreed) for key in own}):
        changes = {
            now.get(key) for now, before in zip(held, agreed, strict=True) if now.get(key) != before.get(key)
        }
        verdicts = {own for own in changes or (now.get(key) for now in held) if own}
        if len(verdicts) < 2:
            verdict = next(iter(verdicts), frozenset())
            shared = [
                photo if now.get(key, frozenset()) == verdict else _with_verdict(photo, key, verdict)
                for photo, now in zip(shared, held, strict=True)
            ]
    return shared


def _verdicts(photo: StoredPhoto) -> dict[str, frozenset[str]]:
    confirmed = [f"+{own.word}" for own in photo.added_keywords if own.origin == "user"]
    return _by_word([*confirmed, *(f"-{own.word}" for own in photo.rejections)])


def _by_word(verdicts: Iterable[str]) -> dict[str, frozenset[str]]:
    words = defaultdict(set)
    for verdict in verdicts:
        words[word_key(verdict[1:])].add(verdict)
    return {key: frozenset(own) for key, own in words.items()}


def _with_verdict(photo: StoredPhoto, key: str, verdict: frozenset[str]) -> StoredPhoto:
    keywords = [own for own in photo.added_keywords if own.origin != "user" or word_key(own.word) != key]
    rejections = [own for own in photo.rejections if word_key(own.word) != key]
    for own in sorted(verdict):
        (keywords if own[0] == "+" else rejections).append(Keyword(own[1:], "user"))
    return replace(photo, added_keywords=tuple(keywords), rejections=tuple(rejections))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
