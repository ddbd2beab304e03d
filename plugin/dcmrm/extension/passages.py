"""What a corpus is made of: items, and the cleaned passages that they are cut into."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

# A few sentences. Two words in one passage count as occurring together, and blocks hold whole passages.
MAX_PASSAGE_LENGTH = 600

_ADDRESS = re.compile(r"(?:https?://|\bwww\.)\S+|(?<!\S)[^\s@]{1,64}@[^\s@]+\.\w+")
_FOOTNOTE_MARK = re.compile(r"\[(?:\d{1,3}|edit|citation needed)\]")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\ufeff\ud800-\udfff]")
_SENTENCE_END = re.compile(r".*[.!?;。][\"'”»)]?\s", re.DOTALL)
_NOTICE = re.compile(
    r"©|\bcopyright (?:\(c\) )?\d{4}|all rights reserved|tous droits réservés|\buses? cookies\b"
    r"|utilis\w+ des cookies|privacy policy|terms of (?:use|service)|mentions légales"
    r"|^(?:click here|cliquez ici|read more|lire la suite|subscribe to|skip to|share this|page \d+( of \d+)?$)",
    re.IGNORECASE,
)
# A longer paragraph that mentions a privacy policy is about one.
_MAX_NOTICE_LENGTH = 250


class Paragraph(NamedTuple):
    text: str
    line: int
    """Where it starts in its source. For a document of an index, the document's rank."""


@dataclass(frozen=True)
class Item:
    """The unit that a corpus is updated by: a row, a news item, a page or a stretch of a text file."""

    source: str
    key: str
    """The same in every version of the item."""
    paragraphs: tuple[Paragraph, ...]
    summary: Paragraph | None = None
    """A short text that the paragraphs complete."""
    names: tuple[str, ...] = ()
    """What it is called: its id, address or file name. Another corpus may know it by one of them."""
    modified: str = ""
    """In ISO 8601, if its source says."""
    is_queries: bool = False

    @property
    def digest(self) -> str:
        """Differs between its versions."""
        texts = [paragraph.text for paragraph in self.paragraphs]
        return digest_of(self.summary.text if self.summary else "", *texts)


class Passage(NamedTuple):
    text: str
    source: str = ""
    line: int = 0
    item: str = ""
    """The key of its item."""
    position: int = 0
    """Its rank among all the passages of a run."""
    completes: str = ""
    """The summary in the reference whose full text this is part of."""


def digest_of(*texts: str) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=12).hexdigest()


def fingerprint(text: str) -> str:
    """Equal for passages that differ only in letter case, spacing and punctuation."""
    return digest_of(*re.findall(r"\w+", text.casefold()))


def clean(text: str) -> str:
    """The text on one line, without addresses, footnote marks and invisible characters."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("’", "'")
    return " ".join(_FOOTNOTE_MARK.sub("", _ADDRESS.sub(" ", text)).split())


def is_boilerplate(text: str) -> bool:
    """Whether a cleaned text is a legal or navigation notice, or mostly figures and rules."""
    if len(text) <= _MAX_NOTICE_LENGTH and _NOTICE.search(text):
        return True
    return 2 * sum(map(str.isalpha, text)) <= len(text) - text.count(" ")


def split(text: str) -> Iterator[str]:
    """Pieces of at most MAX_PASSAGE_LENGTH characters, cut after a sentence or else between words."""
    start = 0
    while len(text) - start > MAX_PASSAGE_LENGTH:
        window = text[start : start + MAX_PASSAGE_LENGTH]
        sentences = _SENTENCE_END.match(window)
        length = sentences.end() if sentences else window.rfind(" ") + 1 or len(window)
        yield window[:length].strip()
        start += length
    if text[start:]:
        yield text[start:]


def passages_of(item: Item) -> Iterator[Paragraph]:
    """The cleaned pieces of an item. A summary that its full text repeats is left out."""
    paragraphs = [Paragraph(clean(text), line) for text, line in item.paragraphs]
    if item.summary:
        summary = clean(item.summary.text)
        if not any(summary.rstrip(". ") in text for text, _ in paragraphs):
            paragraphs.insert(0, Paragraph(summary, item.summary.line))
    for text, line in paragraphs:
        for piece in split(text):
            yield Paragraph(piece, line)
