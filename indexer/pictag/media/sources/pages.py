"""The saved pages that show a photo, each parsed once; and which of their images are icons."""

import os
import re
import threading
from collections import defaultdict
from functools import lru_cache

from pictag.media.content import cause, read_text_file
from pictag.media.files import Page, PhotoFile, name_key
from pictag.media.sources.html import Mention, read_mentions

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
