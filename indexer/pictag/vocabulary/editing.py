"""Looking at the lexicon and changing it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dcmrm.errors import NotFound, UsageError
from dcmrm.tagging.word_kinds import spelled_kind
from dcmrm.words import Word, WordKind, check_word, word_key
from pictag.collection import Collection
from pictag.store.extensions import with_extension_forms
from pictag.tagging.retag import learnt_tagging, retag_if_needed


@dataclass(frozen=True)
class WordUse:
    """A word of the lexicon, and how many photos have it as a tag and as a keyword, itself or a word below it."""

    word: str
    parents: tuple[str, ...]
    forms: tuple[str, ...]
    origin: str
    is_name: bool
    tagged: int
    keyworded: int
    kind: WordKind | None
    """Why it does not spread to other photos, or None if it does."""


@dataclass(frozen=True)
class RelatedWord:
    """Another word's relation to the one asked about, with the counts of Eq. 10 behind it."""

    word: str
    strength: float
    ngd: float | None
    """None if the two never meet."""
    f_x: int
    f_y: int
    f_xy: int
    total: int
    source: str
    """Whose counts these are: `said` (keywords and captions), `seen` (the encoder's) or `corpus`."""


def list_words(collection: Collection) -> list[WordUse]:
    """The lexicon, sorted by spelling."""
    store = collection.store
    tagged = store.photos.value_counts("tag_words")
    keyworded = store.photos.value_counts("keyword_words")
    return [
        WordUse(
            word.word,
            word.parents,
            word.forms,
            word.origin,
            word.is_name,
            tagged.get(word.word, 0),
            keyworded.get(word.word, 0),
            word.kind,
        )
        for word in store.lexicon.words()
        if not word.removed
    ]


def add_words(
    collection: Collection,
    words: Sequence[str],
    *,
    parents: Sequence[str] = (),
    forms: Sequence[str] = (),
    hint: str | None = None,
    is_name: bool | None = None,
) -> None:
    """Add words, or add to what the lexicon says of them, and retag.

    They spread whatever they are. Unknown parents are added too, but a date or a place among those does not spread.
    """
    words, parents, forms = ([check_word(text) for text in own] for own in (words, parents, forms))
    if set(words) & set(parents):
        raise UsageError("A word cannot be its own parent.")
    store = collection.writable_store()
    with store.lease.held(collection.progress):
        stored = {word.word: word for word in store.lexicon.words()}
        changed = [
            Word(parent, origin="user", kind=spelled_kind(parent))
            for parent in parents
            if parent not in stored
        ]
        # `Cat` is the lexicon's `cat`, unless it is meant as a name.
        alike = {} if is_name else {word_key(spelling): word for spelling, word in stored.items()}
        for word in (stored.get(typed) or alike.get(word_key(typed), Word(typed)) for typed in words):
            changed.append(
                Word(
                    word.word,
                    tuple(dict.fromkeys([*word.parents, *parents])),
                    tuple(dict.fromkeys([*word.forms, *forms])),
                    check_word(hint) if hint else word.hint,
                    "user",
                    word.is_name and not (word.kind and word.word.islower()) if is_name is None else is_name,
                )
            )
        store.lexicon.put(changed)
        retag_if_needed(collection)


def remove_words(collection: Collection, words: Sequence[str]) -> None:
    """Stop giving these words as tags, and retag. Keywords stay, and can still be searched for."""
    store = collection.writable_store()
    with store.lease.held(collection.progress):
        stored = store.lexicon.words()
        store.lexicon.put([replace(_named(stored, typed), removed=True) for typed in words])
        retag_if_needed(collection)


def related_words(collection: Collection, word: str, limit: int = 10) -> list[RelatedWord]:
    """The words that the model relates most closely to this one."""
    tagging = learnt_tagging(collection)
    if not (meant := tagging.annotator.meanings(word)):
        raise _unknown(word)
    row = tagging.annotator.rows.get(meant[0])
    return [
        RelatedWord(
            tagging.annotator.words[relation.row].word,
            round(relation.strength, 4),
            round(relation.ngd, 4) if relation.pair_count else None,
            relation.own_count,
            relation.count,
            relation.pair_count,
            relation.total,
            relation.source,
        )
        for relation in (() if row is None else tagging.model.related(row, limit))
    ]


def _named(words: Sequence[Word], typed: str) -> Word:
    same = [word for word in words if word_key(word.word) == word_key(typed)]
    if not same:
        raise _unknown(typed)
    return next((word for word in same if word.word == typed), same[0])


def _unknown(word: str) -> NotFound:
    return NotFound(f"The word {word!r} is not in the lexicon. See `pictag words list`.")


def use_lexicon(collection: Collection, words: Sequence[Word]) -> None:
    """Put these in place of the last lexicon file's words. What the owner added or removed stays so."""
    store = collection.store
    words = with_extension_forms(store, words)

    def merged(stored: list[Word]) -> list[Word]:
        own = {word.word: word for word in stored if word.origin != "lexicon"}
        own |= {word.word: word for word in words}
        own |= {word.word: word for word in stored if word.origin == "user" or word.removed}
        return sorted(own.values(), key=lambda word: word.word)

    if merged(stored := store.lexicon.words()) != stored:
        with store.lease.held(collection.progress):
            store.lexicon.replace(merged(store.lexicon.words()))
