"""A photo's keywords out of those in its file and those in its sidecars."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dcmrm.words import Keyword, word_key
from pictag.media.files import extension
from pictag.media.sources.facts import Facts
from pictag.media.sources.keywords import KeywordLists, Levels, keys_of, leaf_keys
from pictag.media.sources.values import clean, decode

_IPTC_KEYWORD_BYTES = 64
# Copying a folder leaves a photo and its sidecar less than this apart, in either order.
_SAME_TIME_SECONDS = 60


def file_keywords(xmp: Sequence[Facts], iptc: Facts, exif: Facts) -> KeywordLists:
    """The file's lists as one, so that a tag marked in XMP is also known in the IPTC copy."""
    lists = [facts.keywords for facts in xmp]
    flat = [word for found in lists for word in found.flat]
    shadows = {shadow for word in flat if not word.isascii() or len(word) > 32 for shadow in _shadows(word)}
    flat += [word for word in iptc.keywords.flat if word not in shadows]
    paths = tuple(path for found in lists for path in found.paths)
    # Windows writes a hierarchy into its flat lists, with slashes.
    joined = {"/".join(path): "|".join(path) for path in paths}
    flat = [joined.get(word, word) for word in (*flat, *exif.keywords.flat)]
    return KeywordLists(
        tuple(dict.fromkeys(flat)), paths, tuple(tag for found in lists for tag in found.tags)
    )


def _shadows(word: str) -> Iterable[str]:
    """What is left of a keyword in IPTC, which is short and often in an old encoding."""
    for encoding in ("utf-8", "cp1252", "cp1250", "cp1251", "mac-roman", "shift-jis", "gbk", "ascii"):
        data = word.encode(encoding, errors="replace")
        yield from (clean(decode(data)), clean(decode(data[:_IPTC_KEYWORD_BYTES])))


def merge_keywords(
    path: str, in_file: KeywordLists | None, sidecars: Mapping[str, Facts], takeout: Facts
) -> list[Keyword]:
    """Those of the photo at `path`, less the ones deleted in a sidecar, and then those of the sidecars.

    `in_file` is None for a file with no place for keywords. Then the copies that an export made count.
    """
    is_stripped, in_file = in_file is None, in_file or KeywordLists()
    for sidecar in sidecars.values():
        tags = sidecar.keywords.tags
        if len(tags) > 1 and keys_of(tags) <= keys_of(in_file.flat):
            # A program has copied the flat list alone into the file.
            in_file = replace(in_file, tags=in_file.tags + tags)
    own = in_file.owners()
    own_keys = leaf_keys(own)
    beside: list[Levels] = []
    for sidecar_path, sidecar in sidecars.items():
        listed, copied = sidecar.keywords.owners(), keys_of(sidecar.keywords.copied)
        beside += [levels for levels in listed if is_stripped or word_key(levels[-1]) not in copied]
        if sidecar.made_for not in (None, extension(path)):
            continue
        # A sidecar that shares a keyword with the file began as a copy of the file's list, and so what it
        # lacks was deleted. One that shares none may never have known them.
        shared = (leaf_keys(listed) - copied - keys_of(sidecar.keywords.added)) & own_keys
        known = own_keys if shared and not _is_newer(path, sidecar_path) else copied
        deleted = known - leaf_keys(listed)
        own = [levels for levels in own if word_key(levels[-1]) not in deleted]
    found = (("file", own), ("sidecar", dict.fromkeys(beside + takeout.keywords.owners())))
    return [Keyword(levels[-1], origin, levels[:-1]) for origin, keywords in found for levels in keywords]


def _is_newer(photo: str, sidecar: str) -> bool:
    try:
        return os.stat(photo).st_mtime > os.stat(sidecar).st_mtime + _SAME_TIME_SECONDS
    except OSError:
        return True
