"""What people and cameras wrote about a photo, and what a new reading changes of its stored keywords."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dcmrm.words import Keyword, word_key
from pictag.face import Region
from pictag.media.sources.keyword_lists import keys_of


@dataclass(frozen=True)
class Metadata:
    taken: str | None = None
    """ISO 8601 in the camera's local time, with the offset where it is known."""
    location: tuple[float, float] | None = None
    """Latitude and longitude in degrees."""
    place: tuple[str, str, str, str] = ("", "", "", "")
    """The sublocation, city, state and country that somebody wrote."""
    camera: str | None = None
    title: str | None = None
    caption: str | None = None
    rating: int | None = None
    """1 to 5 stars, or -1 for a rejected photo."""
    keywords: tuple[Keyword, ...] = ()
    """A word comes once for each origin and each place in the hierarchy."""
    context: tuple[str, ...] = ()
    """Further text about it: what saved pages say, and the places and people named in its metadata."""
    sources: frozenset[str] = frozenset()
    """What was present, readable and able to carry keywords: a keyword's `source`, or else its `origin`."""
    exported: tuple[Keyword, ...] = ()
    """The confirmations and labels that an export wrote. They are not among `keywords`."""
    mirrored: frozenset[str] = frozenset()
    """The file's keywords that a sidecar lists too: the sidecar's ending and the word's key, `.xmp/anna`."""
    regions: tuple[Region, ...] = ()


def revised_keywords(
    read: Metadata, earlier: Iterable[Keyword], mirrored: Iterable[str]
) -> tuple[tuple[Keyword, ...], tuple[str, ...]]:
    """A file's keywords, and the `mirrored` to store with them, given those of its earlier reading.

    A keyword goes only on evidence that somebody removed it: its source can be read and no longer has it, or
    a sidecar that listed it along with others of the file's has only those others now.
    """
    mirrored = set(mirrored)
    revised = {entry.partition("/")[0] for entry in mirrored & read.mirrored}
    in_file = keys_of(keyword.word for keyword in read.keywords if keyword.origin == "file")
    removed = {
        entry: key
        for entry in mirrored - read.mirrored
        for ending, _, key in [entry.partition("/")]
        if ending in revised and key in in_file
    }
    gone = set(removed.values())
    keywords = [own for own in read.keywords if own.origin != "file" or word_key(own.word) not in gone]
    keys = keys_of(keyword.word for keyword in read.keywords)
    unread = (own for own in earlier if (own.source or own.origin) not in read.sources)
    keywords += [own for own in unread if word_key(own.word) not in keys]
    return tuple(dict.fromkeys(keywords)), tuple(sorted({*read.mirrored, *removed}))


def adopted_keywords(
    read: Metadata, earlier: Sequence[Keyword] | None, said: Iterable[Keyword]
) -> list[Keyword]:
    """The exported words that become confirmations, since they would otherwise be lost.

    Those are all of them for a photo that is new to the index, for which `earlier` is None, and otherwise those
    that are stored as a sidecar's keywords. `said` holds the photo's confirmations, labels and rejections.
    """
    known = keys_of(keyword.word for keyword in (*said, *read.keywords))
    stored = keys_of(keyword.word for keyword in earlier or () if keyword.origin == "sidecar")
    return [
        own
        for own in read.exported
        if earlier is None or word_key(own.word) in stored
        if known.isdisjoint(keys_of((own.word, "|".join((*own.ancestors, own.word)))))
    ]
