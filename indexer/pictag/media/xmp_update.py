"""Merging keywords and tags into a sidecar's XMP, and leaving all else in it alone."""

from collections.abc import Callable, Sequence

from lxml import etree

from dcmrm.words import Keyword, word_key
from pictag.media.sources.keywords import TAG_ROOT, KeywordLists, Levels, is_tag, keys_of, leaf_keys, split
from pictag.media.sources.values import clean
from pictag.media.sources.xmp import HIERARCHIES, NAMESPACES, Xmp, item_text, qualified, spellings

_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="pictag">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()
# Lightroom and darktable read the first and digiKam the second. The other hierarchies are only kept in step.
_WRITTEN = ("lr:hierarchicalSubject", "digiKam:TagsList")


def updated_sidecar(
    old: bytes | None, keywords: Sequence[Keyword], tags: Sequence[str], rejected: Sequence[str]
) -> bytes | None:
    """The sidecar's new content, or None if nothing changes. Raises ValueError if `old` is broken."""
    xmp = Xmp(_EMPTY if old is None else old)
    before = xmp.keywords()
    given = [(split(clean("|".join((*k.ancestors, k.word)))), k.origin) for k in keywords]
    given = [(levels, origin) for levels, origin in given if levels and not is_tag(levels)]
    given_keys = leaf_keys(levels for levels, _ in given)
    listed_keys = leaf_keys(before.owners())
    # Only what an export put in is ever taken out.
    stale = (
        (keys_of(before.copied) | (keys_of(before.added) & keys_of(rejected))) - given_keys
    ) & listed_keys
    owners = _owners(before, [levels for levels, _ in given], stale)
    taken = leaf_keys(owners) | keys_of(before.withheld())
    words = dict.fromkeys(filter(None, (clean(tag).replace("|", " ") for tag in tags)))
    new_tags = [word for word in words if word_key(word) not in taken]

    gone = (before.tag_keys() | stale) - leaf_keys(owners)
    flat = [*(levels[-1] for levels in owners), *new_tags]
    _set_list(xmp, "dc:subject", flat, _leaves_out("|", gone))
    for name, separator in HIERARCHIES.items():
        if name in _WRITTEN or xmp.values(name):
            # These programs pass over the flat list when there is a hierarchy, so it has every keyword.
            entries = [separator.join(levels) for levels in (*owners, *((TAG_ROOT, tag) for tag in new_tags))]
            _set_list(xmp, name, entries, _leaves_out(separator, gone))

    new = [(levels[-1], origin) for levels, origin in given if word_key(levels[-1]) not in listed_keys]
    added = [*before.added, *(word for word, origin in new if origin != "file")]
    copied = [*before.copied, *(word for word, _ in new if word not in added)]
    for name, record in (("Tags", new_tags), ("Copied", copied), ("Added", added)):
        kept = [word for word in record if name == "Tags" or word_key(word) not in stale]
        _set_list(xmp, f"pictag:{name}", kept, lambda _: True)
    return _serialized(xmp, old)


def _owners(before: KeywordLists, given: list[Levels], stale: set[str]) -> list[Levels]:
    """The sidecar's keywords and then the given ones."""
    kept = [levels for levels in before.owners() if word_key(levels[-1]) not in stale]
    unique: dict[tuple[str, ...], Levels] = {}
    for levels in (*kept, *given):
        unique.setdefault(tuple(map(word_key, levels)), levels)
    # As the next read will see them, so that a second export finds nothing to add.
    return KeywordLists(tuple(levels[-1] for levels in unique.values()), tuple(unique.values())).owners()


def _leaves_out(separator: str, gone: set[str]) -> Callable[[str], bool]:
    def leaves_out(entry: str) -> bool:
        levels = split(entry, separator)
        return is_tag(levels) or word_key(entry) in gone or bool(keys_of(levels[-1:]) & gone)

    return leaves_out


def _set_list(xmp: Xmp, name: str, wanted: Sequence[str], may_go: Callable[[str], bool]) -> None:
    """Adds the wanted entries that a list lacks, and removes the unwanted ones that may go."""
    present, wanted_keys = xmp.values(name), keys_of(wanted)
    unwanted = {entry for entry in present if word_key(entry) not in wanted_keys and may_go(entry)}
    present_keys = keys_of(present)
    missing = {word_key(entry): entry for entry in wanted if word_key(entry) not in present_keys}
    if not (unwanted or missing):
        return
    containers = _containers(xmp, name)
    for container in containers:
        for item in container.findall(qualified("rdf:li")):
            if item_text(item) in unwanted:
                container.remove(item)
    for entry in missing.values():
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
