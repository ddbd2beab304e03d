"""XML corpora: RSS, Atom, NewsML 1 and G2, and any list of records."""

from collections.abc import Iterator
from typing import IO, Any

from lxml import etree

from dcmrm.errors import FileError
from dcmrm.extension.passages import Item
from pictag.corpora.records import record_item, role_of

_ITEMS = frozenset({"item", "entry", "newsitem"})
# What stands directly under these roots describes the feed. Under any other root it is a record.
_FEEDS = frozenset({"rss", "rdf", "feed", "newsml", "newsmessage", "newsitem"})
_PARAGRAPHS = frozenset({"p", "div", "li", "br", "h1", "h2", "h3", "hl1", "hl2", "td"})
# An author's or an image's `id`, `link` and `title` are not the item's.
_ASIDES = frozenset({"author", "source", "image", "contributor", "provider", "rightsinfo"})


def read_xml(file: IO[bytes], source: str, field: str | None) -> Iterator[Item]:
    """Entities are left out, not resolved, and no DTD is loaded: the file can name no other to read."""
    events = etree.iterparse(
        file, resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        for _, element in events:
            if not _is_item(element):
                continue
            fields = [*element.attrib.items(), *_fields(element, field)] if len(element) else []
            fields = fields or [("text", element.text or "")]
            if item := record_item(fields, source, element.sourceline or 1, field, feed=True):
                yield item
            element.clear()
            while (before := element.getprevious()) is not None and not len(before):
                element.getparent().remove(before)
    except etree.XMLSyntaxError as error:
        raise FileError(f"it is not well-formed XML: {error.msg}. Repair it, or export it again.") from error


def _is_item(element: Any) -> bool:
    parent = element.getparent()
    if _name(element) in _ITEMS:
        # A list inside a text has items too.
        return not any(_name(outer) in _ITEMS for outer in element.iterancestors())
    return parent is not None and parent.getparent() is None and _name(parent) not in _FEEDS


def _fields(element: Any, field: str | None) -> Iterator[tuple[str, str]]:
    for child in element.iterchildren(etree.Element):
        name = _name(child)
        if role_of(name, field) or not len(child):
            yield name, child.get("href") or _text(child)
        elif name not in _ASIDES:
            yield from _fields(child, field)


def _text(element: Any) -> str:
    pieces = [element.text or ""]
    for child in element:
        if isinstance(child.tag, str):
            pieces += [_text(child), "\n\n" if _name(child) in _PARAGRAPHS else ""]
        pieces.append(child.tail or "")
    return "".join(pieces)


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].lower()
