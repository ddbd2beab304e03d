"""The running text of a web page, without its menus, scripts and link lists."""

import re
from collections.abc import Iterator
from typing import IO, Any

from lxml import etree

from dcmrm.errors import FileError
from dcmrm.extension.passages import Paragraph

# A page is parsed whole. Wikipedia's longest are under 5 MB.
MAX_MEGABYTES = 50

_SKIPPED_TAGS = """
    head script style noscript template nav footer aside button select textarea svg math iframe pre
"""
_SKIPPED = frozenset(_SKIPPED_TAGS.split())
_INLINE_TAGS = """
    a abbr b bdi bdo big cite code del dfn em font i ins kbd mark nobr q s small span strong sub sup time tt u var
    wbr
"""
_INLINE = frozenset(_INLINE_TAGS.split())
_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "search", "menu", "dialog"})
_FURNITURE = re.compile(
    r"(?:(?:site|main|page)[-_])?(?:nav|navbar|navbox|menu|sidebar|footer|breadcrumbs?|toc|references?|reflist"
    r"|ads?|advert|advertisement|share|comments|cookies?(?:[-_]\w+)?)",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"</\w+>|<(?:br|p|img)\b[^<>]*>|&(?:#\d+|[a-z]+);", re.IGNORECASE)


def read_page(file: IO[bytes]) -> list[Paragraph]:
    data = file.read(MAX_MEGABYTES * 1_000_000 + 1)
    if len(data) > MAX_MEGABYTES * 1_000_000:
        raise FileError(f"the page is over the limit of {MAX_MEGABYTES} MB. Save its text as a text file.")
    # Left to itself, the parser reads a page that declares no encoding as Latin-1.
    if b"charset" not in data[:4096].lower():
        data.decode()
        return _paragraphs(data, "utf-8")
    return _paragraphs(data, None)


def without_markup(text: str) -> list[str]:
    """The paragraphs of a field that may hold HTML, as feeds' descriptions do."""
    if _MARKUP.search(text):
        return [paragraph.text for paragraph in _paragraphs(text.encode(errors="replace"), "utf-8")]
    return re.split(r"\n\s*\n", text)


def _paragraphs(data: bytes, encoding: str | None) -> list[Paragraph]:
    parser = etree.HTMLParser(encoding=encoding, remove_comments=True, remove_pis=True)
    page = etree.fromstring(data, parser) if data.strip() else None
    if page is None:
        return []
    found, line = [], 1
    pieces: list[tuple[str, bool]] = []
    for piece in _pieces(next(page.iter("main"), page), in_link=False):
        if isinstance(piece, int):
            text = "".join(text for text, _ in pieces).strip()
            # Prose has links in it; a menu is links with little between them.
            if text and sum(len(text.strip()) for text, linked in pieces if linked) < 0.7 * len(text):
                found.append(Paragraph(text, line))
            pieces, line = [], piece
        else:
            pieces.append(piece)
    return found


def _pieces(element: Any, in_link: bool) -> Iterator[tuple[str, bool] | int]:
    """Texts in order, each with whether it is in a link, and a line number wherever a paragraph breaks.

    The parser limits nesting to 256 levels, and with it the recursion.
    """
    if _is_furniture(element):
        return
    breaks = element.tag not in _INLINE and element.tag != "br"
    in_link |= element.tag == "a" and "href" in element.attrib
    if breaks:
        yield element.sourceline or 1
    yield (" " if element.tag == "br" else element.text or element.get("alt", "")), in_link
    for child in element:
        yield from _pieces(child, in_link)
        yield child.tail or "", in_link
    if breaks:
        yield element.sourceline or 1


def _is_furniture(element: Any) -> bool:
    if element.tag in ("html", "body", "main"):
        return False
    if element.tag == "header":
        return next(element.iterancestors("article", "main"), None) is None
    names = [*element.get("class", "").split(), element.get("id", "")]
    return (
        element.tag in _SKIPPED
        or element.get("role") in _ROLES
        or "hidden" in element.attrib
        or any(map(_FURNITURE.fullmatch, names))
    )
