"""Merging keywords and tags into a sidecar's XMP, and leaving all else in it alone."""

from collections.abc import Callable, Container, Iterable, Sequence

from lxml import etree

from dcmrm.words import Keyword, word_key
from pictag.media.sources.facts import clean
from pictag.media.sources.keyword_lists import (
    TAG_ROOT,
    KeywordLists,
    Levels,
    is_note,
    is_tag,
    keys_of,
    leaf_keys,
    split,
)
from pictag.media.sources.xmp import HIERARCHIES, NAMESPACES, RECORDS, Xmp, item_text, qualified, spellings
from pictag.media.xmp_regions import NamedFaces, set_regions

_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="pictag">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()
# Lightroom and darktable read the first and digiKam the second. The other hierarchies are only kept in step.
_WRITTEN = ("lr:hierarchicalSubject", "digiKam:TagsList")
# A separator within a word is written in its full-width form, which no editor splits at and `word_key` folds.
_ESCAPES = {"|": "\uff5c", "/": "\uff0f"}

Tag = str | Levels
"""A word, alone or after the levels above it."""


def updated_sidecar(
    old: bytes | None, keywords: Sequence[Keyword], tags: Sequence[Tag], faces: NamedFaces | None = None
) -> bytes | None:
    """The sidecar's new content, or None if nothing changes. Raises ValueError if `old` is broken."""
    xmp = Xmp(_EMPTY if old is None else old)
    before = xmp.keywords()
    listed = before.owners()
    given = [(_levels(*keyword.ancestors, keyword.word), keyword) for keyword in keywords]
    given = [(levels, keyword) for levels, keyword in given if levels and not is_tag(levels)]
    given_keys, listed_keys = leaf_keys(levels for levels, _ in given), leaf_keys(listed)
    # Only what an export put in is ever taken out.
    stale = (keys_of((*before.copied, *before.added, *before.carried)) - given_keys) & listed_keys
    kept = [levels for levels in listed if word_key(levels[-1]) not in stale]
    # Lightroom repeats the levels above a keyword in the flat list. They are no keywords in their own right.
    every = _owners((*kept, *(levels for levels, _ in given)))
    above = {_key(levels[:depth]) for levels in every for depth in range(1, len(levels))}
    leaves = leaf_keys(levels for levels in every if _key(levels) not in above)
    given = [(own, k) for own, k in given if word_key(own[-1]) in leaves or _record(k) == "pictag:Added"]
    owners = _owners((*kept, *(levels for levels, _ in given)))
    taken = leaf_keys(owners) | given_keys | keys_of(before.withheld())
    notes = before.bookkeeping_keys()
    taken |= notes | (keys_of(before.flat) - before.tag_keys() - stale)
    placed = (_levels(tag) if isinstance(tag, str) else _levels(*tag) for tag in tags)
    words = {word_key(levels[-1]): levels for levels in placed if levels}
    tag_paths = [levels for key, levels in words.items() if key not in taken]
    new_tags = [levels[-1] for levels in tag_paths]

    gone = (before.tag_keys() | stale) - leaf_keys(owners)
    # A joined entry gives way to its parts where a level of the same text would make it read as one word.
    joined = keys_of(xmp.values("dc:subject")) - keys_of(before.flat)
    joined &= keys_of(level for levels in owners for level in levels)
    flat = [*(levels[-1:] for levels in owners), *zip(new_tags)]
    _set_list(xmp, "dc:subject", flat, "|", _may_go((gone - notes) | joined))
    # These programs pass over the flat list when there is a hierarchy, so it has every keyword.
    paths = [
        *(levels for levels in owners if _key(levels) not in above),
        *((TAG_ROOT, *levels) for levels in tag_paths),
    ]
    # A confirmation that an earlier export put at the top has its place in the hierarchy now.
    lowered = keys_of(before.added) & leaf_keys(levels for levels in owners if len(levels) > 1)
    for name, separator in HIERARCHIES.items():
        if name in _WRITTEN or xmp.values(name):
            _set_list(xmp, name, paths, separator, _may_go(gone, lowered))

    records = {
        "pictag:Tags": new_tags,
        # A copy that the sidecar no longer lists stays on record, as the evidence that it was removed.
        "pictag:Copied": [word for word in before.copied if word_key(word) not in stale],
        "pictag:Added": [word for word in before.added if word_key(word) in given_keys],
        "pictag:Carried": [word for word in before.carried if word_key(word) in given_keys],
    }
    recorded = listed_keys.union(*map(keys_of, records.values()))
    for levels, keyword in sorted(given, key=lambda pair: _record(pair[1]) != "pictag:Added"):
        if (key := word_key(levels[-1])) not in recorded:
            records[_record(keyword)].append(clean(keyword.word).strip() or levels[-1])
            recorded.add(key)
    for name in RECORDS:
        _set_list(xmp, name, zip(records[name]), "\0", lambda _: True)
    if faces:
        set_regions(xmp, faces)
    return _serialized(xmp, old)


def _levels(*words: str) -> Levels:
    return split("|".join(clean(word).replace("|", _ESCAPES["|"]) for word in words))


def _key(levels: Levels) -> Levels:
    return tuple(map(word_key, levels))


def _record(keyword: Keyword) -> str:
    return {"file": "pictag:Copied", "sidecar": "pictag:Carried"}.get(keyword.origin, "pictag:Added")


def _owners(keywords: Iterable[Levels]) -> list[Levels]:
    """As the next read will see them, so that a second export finds nothing to add."""
    unique: dict[Levels, Levels] = {}
    for levels in keywords:
        unique.setdefault(_key(levels), levels)
    return KeywordLists(tuple(levels[-1] for levels in unique.values()), tuple(unique.values())).owners()


def _may_go(gone: set[str], lowered: Container[str] = ()) -> Callable[[Levels], bool]:
    return lambda levels: (
        is_tag(levels)
        or (len(levels) == 1 and word_key(levels[0]) in lowered)
        or not (is_note(levels) or gone.isdisjoint(keys_of((*levels[-1:], "/".join(levels)))))
    )


def _set_list(
    xmp: Xmp, name: str, wanted: Iterable[Levels], separator: str, may_go: Callable[[Levels], bool]
) -> None:
    """Adds the wanted entries that a list lacks, and removes the unwanted ones that may go."""

    def key(levels: Levels) -> Levels:
        # Another program may have left a slash within a word as it is.
        return _key(("/".join(levels),) if separator == "/" else levels)

    present = {entry: split(entry, separator) for entry in xmp.values(name)}
    entries, keys = {key(levels): levels for levels in wanted}, set(map(key, present.values()))
    unwanted = {entry for entry, levels in present.items() if key(levels) not in entries and may_go(levels)}
    missing = [
        separator.join(level.replace(separator, _ESCAPES.get(separator, "")) for level in levels)
        for own, levels in entries.items()
        if own not in keys
    ]
    if not (unwanted or missing):
        return
    containers = _containers(xmp, name)
    for container in containers:
        for item in container.findall(qualified("rdf:li")):
            if item_text(item) in unwanted:
                container.remove(item)
    for entry in missing:
        etree.SubElement(containers[0], qualified("rdf:li")).text = entry
    for container in containers:
        element = container.getparent()
        assert element is not None
        if len(container):
            _indent(element)
        else:
            element.getparent().remove(element)  # type: ignore[union-attr]


def _containers(xmp: Xmp, name: str) -> list[etree._Element]:
    """The property's lists, made if need be. A single value, as element or attribute, becomes a list."""
    prefix = name.partition(":")[0]
    nsmap = {prefix: NAMESPACES[prefix]}
    descriptions = xmp.descriptions() or [
        etree.SubElement(xmp.rdf, qualified("rdf:Description"), {qualified("rdf:about"): ""})
    ]
    elements = []
    for description in descriptions:
        for tag in spellings(name):
            if tag in description.attrib:
                etree.SubElement(description, tag).text = str(description.attrib.pop(tag, ""))
            elements += description.findall(tag)
    containers = []
    for element in elements or [etree.SubElement(descriptions[0], qualified(name), nsmap=nsmap)]:
        container = next(element.iterchildren(*map(qualified, ("rdf:Bag", "rdf:Seq", "rdf:Alt"))), None)
        if container is None:
            value, element.text = item_text(element), None
            container = etree.SubElement(element, qualified("rdf:Seq" if prefix == "digiKam" else "rdf:Bag"))
            if value:
                etree.SubElement(container, qualified("rdf:li")).text = value
        containers.append(container)
    return containers


def _indent(element: etree._Element) -> None:
    etree.indent(element, space=" ", level=3)
    previous, parent = element.getprevious(), element.getparent()
    if element.tail is None and parent is not None:
        element.tail = "\n  "
        if previous is None:
            parent.text = "\n   "
        else:
            previous.tail = "\n   "


def _serialized(xmp: Xmp, old: bytes | None) -> bytes | None:
    def text(packet: Xmp) -> bytes:
        declared = (old or b"").lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<?xml")
        return etree.tostring(packet.rdf.getroottree(), encoding="UTF-8", xml_declaration=declared) + b"\n"

    new = text(xmp)
    return None if new == text(Xmp(old or _EMPTY)) else new
