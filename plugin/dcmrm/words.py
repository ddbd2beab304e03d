"""Words of the lexicon, and the keywords that people attach to photos."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

from dcmrm.errors import UsageError

# Far above any real keyword, and far below the engine's limit of 32,766 bytes for a term.
MAX_WORD_LENGTH = 500

MATCH_FROM = 0.4
"""From this probability a search finds a photo. On COCO's training photos four in five such matches are right."""

# A new photo shifts every score a little. That is not worth rewriting the whole index for.
_SAME_SCORE = 0.02

_T = TypeVar("_T")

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
    """`lexicon` (a lexicon file), `user` (added by hand), `keyword`, `extension`, or `proposal` for a refused one."""
    is_name: bool = False
    """A name means what its photos show, not what it spells."""
    removed: bool = False
    """The owner wants it never as a tag. It is kept so that no keyword or lexicon file brings it back."""
    kind: WordKind | None = None
    """None for a word that spreads to other photos by their looks."""
    is_heading: bool = False
    """It groups other words, as `[SUBJECTS]` does in Lightroom. A search for it finds them, but it is never a tag."""
    note: str | None = None
    """A thesaurus's scope note, which says what the word is used for."""
    uri: str | None = None
    literals: tuple[tuple[str, str, str], ...] = ()
    """A SKOS concept's labels and notes as written: the property, the language and the text."""
    is_term: bool = False
    """It comes from the owner's own vocabulary."""
    is_category: bool = False
    """A topmost term such as `Built environment`, which shows only in its narrower terms and is never a tag."""
    means: tuple[str, ...] = ()
    """The everyday words that a term stands for: `car` for `Automobiles`, and two for `Sunrises & sunsets`."""
    readings: tuple[str, ...] = ()
    """What the encoder reads for a term, where that is not its label: `ruined building` for `Buildings, ruined`."""
    accepted: tuple[str, ...] = ()
    """Those of its forms that the owner accepted from an extension's proposals."""

    @property
    def texts(self) -> tuple[str, ...]:
        """What the encoder reads for it, which is nothing for a name or a heading."""
        if self.is_name or self.is_heading or self.is_category:
            return ()
        return (self.hint,) if self.hint else self.readings or (self.word,)


@dataclass(frozen=True)
class Keyword:
    """What a person said about a photo, as typed."""

    word: str
    origin: str
    """`file`, `sidecar`, `labels` or `user`; or `region` for a name that only marks a face."""
    ancestors: tuple[str, ...] = ()
    """The levels above it in the owner's hierarchy, outermost first: `("Places", "France")` for `Paris`."""
    kind: KeywordKind | None = None
    """What its source says that it is, if that is something which looks cannot prove."""
    source: str | None = None
    """The labels file that it came from, or the kind of its sidecar if that is not XMP."""


@dataclass(frozen=True)
class Annotation:
    """What tagging works out, in words of the lexicon. All of it can be rebuilt."""

    tags: tuple[tuple[str, float], ...] = ()
    """Words and scores, best first."""
    parents: tuple[tuple[str, float], ...] = ()
    """The other words above the tags, each with the best score below it."""
    keyword_words: tuple[str, ...] = ()
    """The keywords' words and all words above them."""
    rejected_words: tuple[str, ...] = ()
    """The rejected words and all words below them."""
    mentioned: tuple[str, ...] = ()
    """The words in any of the photo's text."""
    said: tuple[str, ...] = ()
    """The words of the keywords, title and caption, which the engine counts for Eq. 10."""
    seen: tuple[str, ...] = ()
    """The words that fit the vector best before any learning, which it counts too."""
    likely: tuple[tuple[str, float], ...] = ()
    """Words that did not become tags but that a search should still find, with their scores."""
    people: tuple[str, ...] = ()
    """The keywords' words that are the names of people in the photo."""
    absent: tuple[str, ...] = ()
    """The rejected ones."""

    def is_like(self, other: "Annotation") -> bool:
        """Whether they differ by no more than small changes of the scores, and by what is only counted."""
        return all(
            same_scores(dict(own), dict(vars(other)[name]))
            if name in ("tags", "parents", "likely")
            else own == vars(other)[name]
            for name, own in vars(self).items()
            if name != "seen"
        )


def same_scores(old: dict[str, float], new: dict[str, float]) -> bool:
    """Whether both have the same words, with scores too close to be worth a write."""
    return old.keys() == new.keys() and all(abs(old[word] - new[word]) < _SAME_SCORE for word in new)


def word_key(word: str) -> str:
    """The form under which spellings that differ only in case, spacing or Unicode composition meet."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())


def reach(starts: Iterable[_T], links: Mapping[_T, Iterable[_T]]) -> Iterator[_T]:
    """The starts and all that their links lead to, nearest first. Owners' hierarchies can form cycles."""
    queue = list(dict.fromkeys(starts))
    seen = set(queue)
    for own in queue:
        yield own
        queue += [other for other in links.get(own, ()) if other not in seen]
        seen.update(links.get(own, ()))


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
