"""What is stored of a photo."""

import os
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.words import Keyword, word_key

AnyPath = str | os.PathLike[str]
FileState = Literal["present", "missing", "replaced"]


@dataclass(frozen=True)
class StoredFile:
    """One path of a photo, with what was read there: copies can have different names and sidecars."""

    path: str
    stamp: str
    """While this stays the same, the file is not read again."""
    state: FileState = "present"
    """`replaced`: the path now holds another photo."""
    taken: str | None = None
    location: tuple[float, float] | None = None
    camera: str | None = None
    title: str | None = None
    caption: str | None = None
    rating: int | None = None
    keywords: tuple[Keyword, ...] = ()
    names: str = ""
    """The words of its file and folder names."""
    context: tuple[str, ...] = ()
    """What saved pages say around it."""


@dataclass(frozen=True)
class Annotation:
    """What `retag` works out, in words of the lexicon. All of it can be rebuilt."""

    tags: tuple[tuple[str, float], ...] = ()
    """Words and scores, best first."""
    parents: tuple[tuple[str, float], ...] = ()
    """The other words above the tags, each with the best score below it."""
    keyword_words: tuple[str, ...] = ()
    """The keywords' words and all words above them."""
    rejected_words: tuple[str, ...] = ()
    """The rejected words and all words below them."""
    said: tuple[str, ...] = ()
    """The words of the keywords, title and caption: what f(x) counts."""
    mentioned: tuple[str, ...] = ()
    """The words in any of the photo's text."""
    seen: tuple[str, ...] = ()
    """The words that fit the vector best before any learning."""
    likely: tuple[tuple[str, float], ...] = ()
    """Words that did not become tags but that a search should still find, with their scores."""


@dataclass(frozen=True)
class StoredPhoto:
    """A photo, known by the SHA-256 of its file."""

    id: str
    picture: str
    """A digest of its pixels, which an edit of the metadata leaves alone."""
    width: int
    height: int
    recipe: str
    packed_vector: bytes
    """See `pack_vector`."""
    files: tuple[StoredFile, ...] = ()
    added_keywords: tuple[Keyword, ...] = ()
    """From labels files and `confirm`."""
    rejections: tuple[Keyword, ...] = ()
    predecessor: str | None = None
    """The id of the photo that this one is an edit of."""
    annotation: Annotation = Annotation()

    @property
    def vector(self) -> Floats:
        return np.frombuffer(self.packed_vector, "<f2").astype(np.float32)

    @property
    def is_corrected(self) -> bool:
        return bool(self.added_keywords or self.rejections)

    @property
    def current_files(self) -> list[StoredFile]:
        """The files that are present or may come back."""
        return [file for file in self.files if file.state != "replaced"]

    @property
    def present_files(self) -> list[StoredFile]:
        return [file for file in self.files if file.state == "present"]

    def file_at(self, path: str) -> StoredFile | None:
        return next((file for file in self.files if file.path == path), None)

    def keywords(self, file: StoredFile | None = None) -> list[Keyword]:
        """The keywords of one file, or of all. A rejection hides a keyword without deleting it."""
        read = [keyword for own in ([file] if file else self.current_files) for keyword in own.keywords]
        rejected = {word_key(rejection.word) for rejection in self.rejections}
        return [
            keyword
            for keyword in dict.fromkeys([*read, *self.added_keywords])
            if not rejected or word_key(keyword.word) not in rejected
        ]
