"""Words of the lexicon, and the keywords that people attach to photos."""

import unicodedata
from dataclasses import dataclass

# Far above any real keyword, and far below the engine's limit of 32,766 bytes for a term.
MAX_WORD_LENGTH = 500


@dataclass(frozen=True)
class Word:
    """One entry of the lexicon. Its spelling is its identity: the name `Tiger` is not the word `tiger`."""

    word: str
    parents: tuple[str, ...] = ()
    forms: tuple[str, ...] = ()
    """Other spellings and synonyms that find it."""
    hint: str | None = None
    """What the encoder reads in place of an ambiguous word, such as `crane, a wading bird`."""
    origin: str = "lexicon"
    """`lexicon` (a lexicon file), `user` (added by hand), `keyword` or `extension`."""
    is_name: bool = False
    """A name means what its photos show, not what it spells."""


@dataclass(frozen=True)
class Keyword:
    """What a person said about a photo, as typed."""

    word: str
    origin: str
    """`file`, `sidecar`, `labels` or `user`."""
    ancestors: tuple[str, ...] = ()
    """The levels above it in the owner's hierarchy, outermost first: `("Places", "France")` for `Paris`."""


def word_key(word: str) -> str:
    """The form under which spellings that differ only in case, spacing or Unicode composition meet."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())
