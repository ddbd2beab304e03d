"""What a saved web page says about its local images, and which are icons. Nothing is fetched or run."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

from lxml import etree

from pictag.media.content import cause, read_text_file
from pictag.media.files import PHOTO_EXTENSIONS, Page, PhotoFile, extension, name_key

Element = etree._Element

# On each side of the image: about a short paragraph.
_SURROUNDING_LENGTH = 300
_CAPTION_LENGTH = 1_000
# Wikipedia puts an image five elements below the box that also holds its caption.
_CAPTION_REACH = 5
_CAPTION_CLASS = re.compile(r"caption|gallerytext|legend", re.IGNORECASE)
_UNREAD = ("script", "style", "template", "svg", "math", "select", "button", "nav", etree.Comment)
_INLINE = frozenset("a abbr b cite code em font i mark q s small span strong sub sup time u".split())  # noqa: SIM905
_SOURCES = {"img": ("src", "data-src"), "source": (), "video": ("poster",), "a": ("href",), "link": ("href",)}
_SAVED_FROM = re.compile(rb"(?:saved from url=\(\d+\)|\n url: |Mirrored from )(\S+)")
_FOOTNOTE = re.compile(r"\[ ?(\d+|[a-z]|edit|citation needed) ?\]")
# Below this a picture shows too little to tag. Wikipedia's smallest photos have about 80 pixels.
_MIN_EDGE = 64
# A larger image is a photo whatever its name: `Icon of St George.jpg`.
_MAX_ICON_EDGE = 256
_ICON_WORD = re.compile(r"(?<![a-z])(icon|logo|sprite|button|badge|emoji|spinner|spacer)s?(?![a-z])")
_SITE_ICON = re.compile(r"favicon|apple-touch-icon|android-chrome-|mstile-")
# A photo on every page of a site, such as a banner, says no more for it.
_MAX_MENTIONS = 8
# Threads wait for the one that is parsing, rather than parse the same page beside it.
_parsing = threading.Lock()


@dataclass(frozen=True)
class Mention:
    """One place where a page shows an image, or links to it."""

    caption: str
    texts: tuple[str, ...]
    """Caption, alt text, tooltip, anchor text, surrounding text, and the page's title and URL."""
    role: str
    """The element's class, id and relation, which give away an icon."""


def mentions_of(file: PhotoFile) -> tuple[list[Mention], tuple[str, ...]]:
    """What the pages say about a photo, and a warning if the page that it was saved with cannot be read."""
    if not file.pages:
        return [], ()
    with _parsing:
        mentions, warnings = _read_pages(file.pages)
    return mentions.get(name_key(file.path), []), warnings if file.is_page_asset else ()


def is_icon(file: PhotoFile, size: tuple[int, int]) -> bool:
    """Only an image that belongs to a saved page can be one. Any other is a photo, however small."""
    name = os.path.basename(file.path).lower()
    if file.pages and _SITE_ICON.match(name):
        return True
    mentions, _ = mentions_of(file)
    if not (mentions or file.is_page_asset):
        return False
    labels = " ".join((name, *(mention.role for mention in mentions)))
    return min(size) < _MIN_EDGE or (max(size) <= _MAX_ICON_EDGE and bool(_ICON_WORD.search(labels)))


# The walk goes folder by folder, and the photos of a folder share their pages.
@lru_cache(maxsize=8)
def _read_pages(pages: tuple[Page, ...]) -> tuple[dict[str, list[Mention]], tuple[str, ...]]:
    by_image: defaultdict[str, list[Mention]] = defaultdict(list)
    warnings = []
    for page in pages:
        found = _read_page(page)
        if isinstance(found, str):
            warnings.append(f"the page {os.path.basename(page.path)} is left out: {found}")
            continue
        for path, mention in found:
            if len(mentions := by_image[name_key(path)]) < _MAX_MENTIONS:
                mentions.append(mention)
    return dict(by_image), tuple(warnings)


@lru_cache(maxsize=256)
def _read_page(page: Page) -> list[tuple[str, Mention]] | str:
    """The page's images, or why it cannot be read."""
    try:
        return read_mentions(read_text_file(page.path), os.path.dirname(page.path))
    except (OSError, ValueError) as error:
        return cause(error)


def read_mentions(data: bytes, folder: str) -> list[tuple[str, Mention]]:
    """Each local image's path with a mention, for a page in `folder`. Raises ValueError."""
    root = _parse(data)
    about = (_tidy(root.findtext(".//title") or ""), _page_url(root, data))
    etree.strip_elements(root, *_UNREAD, with_tail=False)
    images = [(element, paths) for element in root.iter(*_SOURCES) if (paths := _paths(element, folder))]
    text = _Text(root) if images else None
    return [
        (path, mention)
        for element, paths in images
        if text and (mention := _mention(element, text, about))
        for path in paths
    ]


def _parse(data: bytes) -> Element:
    # libxml2 follows the page's declaration, but takes a page without one for Latin-1.
    is_declared = data[:2] in (b"\xff\xfe", b"\xfe\xff") or re.search(rb"(?i)<meta[^>]{1,200}charset", data)
    parser = etree.HTMLParser(encoding=None if is_declared else "utf-8", no_network=True, huge_tree=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.LxmlError as error:
        raise ValueError(f"it is not HTML ({error})") from error
    if root is None:
        raise ValueError("it is empty")
    return root


class _Text:
    """A page's visible text in reading order, with each element's span in it."""

    def __init__(self, root: Element) -> None:
        self._spans: dict[Element, tuple[int, int]] = {}
        pieces, length = [], 0
        for event, element in etree.iterwalk(root, events=("start", "end")):
            own = element.tail if event == "end" else "" if element.tag == "title" else element.text
            start = length if event == "start" else self._spans[element][0]
            self._spans[element] = start, length
            pieces.append(" " * (element.tag not in _INLINE) + re.sub(r"\s+", " ", own or ""))
            length += len(pieces[-1])
        self._text = "".join(pieces)
        # A caption is about its own image, and no surrounding text for the next one.
        prose, position = [], 0
        for element, (start, end) in self._spans.items():
            if start >= position and end - start <= _CAPTION_LENGTH and _is_caption(element):
                prose += [self._text[position:start], " " * (end - start)]
                position = end
        self._prose = "".join(prose) + self._text[position:]

    def of(self, element: Element) -> str:
        start, end = self._spans[element]
        return _tidy(self._text[start : min(end, start + _CAPTION_LENGTH)])

    def around(self, element: Element) -> tuple[str, str]:
        start, end = self._spans[element]
        # Markup leaves runs of spaces, so take more than is needed.
        before = _tidy(self._prose[max(0, start - 4 * _SURROUNDING_LENGTH) : start])
        after = _tidy(self._prose[end : end + 4 * _SURROUNDING_LENGTH])
        if len(before) > _SURROUNDING_LENGTH:
            before = before[-_SURROUNDING_LENGTH:].split(" ", 1)[-1]
        if len(after) > _SURROUNDING_LENGTH:
            after = after[:_SURROUNDING_LENGTH].rsplit(" ", 1)[0]
        return before, after


def _mention(element: Element, text: _Text, about: Iterable[str]) -> Mention:
    role = " ".join(element.get(name, "") for name in ("class", "id", "rel")).lower()
    # A `source` offers another file for the image beside it, and a link often the larger one.
    holder = element.getparent() if element.tag == "source" else element
    image = element if holder is None else next(holder.iter("img"), element)
    link = next(image.iterancestors("a"), element if element.tag == "a" else None)
    caption, box = _caption(image, text)
    alt, tooltip = _tidy(image.get("alt", "")), _tidy(image.get("title", ""))
    anchor = () if link is None else (text.of(link), _tidy(link.get("title", "")))
    texts = (caption, alt, tooltip, *anchor, *text.around(box), *about)
    is_file_name = extension(alt) in PHOTO_EXTENSIONS | {"svg"}
    return Mention(caption or ("" if is_file_name else alt), tuple(filter(None, texts)), role)


def _caption(image: Element, text: _Text) -> tuple[str, Element]:
    """The caption in the nearest box that has one, and that box."""
    for box in islice(image.iterancestors(), _CAPTION_REACH):
        # A box with more in it is a part of the page, and a caption there is another image's.
        inside = list(islice(box.iterdescendants(), 200))
        is_alone = len(inside) < 200 and sum(element.tag == "img" for element in inside) <= 1
        if box.tag == "body" or not (is_alone or box.tag == "figure" or "thumb" in box.get("class", "")):
            break
        holders = set(image.iterancestors())
        for element in inside:
            if _is_caption(element) and element not in holders and (caption := text.of(element)):
                return caption, box
    return "", image


def _is_caption(element: Element) -> bool:
    return element.tag == "figcaption" or bool(_CAPTION_CLASS.search(element.get("class", "")))


def _paths(element: Element, folder: str) -> list[str]:
    links = [element.get(name, "") for name in _SOURCES[str(element.tag)]]
    links += [choice.split()[0] for choice in element.get("srcset", "").split(",") if choice.strip()]
    paths = {path for link in links for path in _local_paths(link.strip(), folder)}
    is_link = element.tag in ("a", "link")
    return sorted(path for path in paths if not is_link or extension(path) in PHOTO_EXTENSIONS)


def _local_paths(link: str, folder: str) -> Iterator[str]:
    if not link or re.match(r"[a-zA-Z][\w+.-]*:|//|#", link):
        return
    link = link.replace("\\", "/")
    # Firefox escapes the names that it writes; Chrome leaves `%` and `?` in a name as they are.
    for relative in (unquote(re.split("[?#]", link)[0], errors="surrogateescape"), link):
        yield os.path.normpath(os.path.join(folder, relative.lstrip("/")))


def _page_url(root: Element, data: bytes) -> str:
    saved = _SAVED_FROM.search(data[:4096])
    declared = root.xpath("//link[@rel='canonical']/@href | //meta[@property='og:url']/@content")
    url = saved[1].decode(errors="replace") if saved else declared[0] if declared else ""  # type: ignore[index]
    return unquote(str(url))


def _tidy(text: str) -> str:
    return " ".join(_FOOTNOTE.sub("", text).split())
