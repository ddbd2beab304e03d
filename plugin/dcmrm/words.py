"""Words of the lexicon, and the keywords that people attach to photos."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

from dcmrm.errors import UsageError

# Far above any real keyword, and far below the engine's limit of 32,766 bytes for a term.
MAX_WORD_LENGTH = 500

KeywordKind = Literal["person", "place", "date", "mark"]
"""A mark is a note on the owner's own work, such as `to print`."""
WordKind = Literal["person", "place", "date", "mark", "unproven"]
"""Why a word is never guessed. `unproven` is a keyword of which nothing yet shows that it can be seen."""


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
    removed: bool = False
    """The owner wants it never as a tag. It is kept so that no keyword or lexicon file brings it back."""
    kind: WordKind | None = None
    """None for a word that spreads to other photos by their looks."""


@dataclass(frozen=True)
class Keyword:
    """What a person said about a photo, as typed."""

    word: str
    origin: str
    """`file`, `sidecar`, `labels` or `user`."""
    ancestors: tuple[str, ...] = ()
    """The levels above it in the owner's hierarchy, outermost first: `("Places", "France")` for `Paris`."""
    kind: KeywordKind | None = None
    """What its source says that it is, if that is something which looks cannot prove."""
    source: str | None = None
    """The labels file that it came from."""


def word_key(word: str) -> str:
    """The form under which spellings that differ only in case, spacing or Unicode composition meet."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())


def check_word(typed: str) -> str:
    """A word that somebody typed, with its spacing tidied."""
    word = " ".join(typed.split())
    if not word:
        raise UsageError("The word is empty. Give a word or a phrase.")
    if len(word) > MAX_WORD_LENGTH:
        raise UsageError(f"The word is over the limit of {MAX_WORD_LENGTH} characters. Shorten it.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in word):
        raise UsageError(f"The word {word!a} has a control character, or is not UTF-8. Type it again.")
    return word
