"""Looking at the lexicon and changing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dcmrm.errors import NotFound, UsageError
from dcmrm.tagging.word_kinds import spelled_kind
from dcmrm.words import Word, WordKind, check_word, word_key
from pictag.collection import Collection
from pictag.photo import AnyPath
from pictag.store.extensions import with_extension_forms
from pictag.tagging.retag import learnt_tagging, retag_if_needed
from pictag.vocabulary.lexicon import write_lexicon
from pictag.vocabulary.terms import as_terms, broader_terms, levels_above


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
    headings: tuple[str, ...] = ()
    """The headings right above it, which are not among its `parents`."""
    is_heading: bool = False
    """It groups other words, and is never a tag."""
    note: str | None = None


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
    return word_uses({word.word: word for word in store.lexicon.words()}, tagged, keyworded)


def word_uses(
    lexicon: dict[str, Word], tagged: Mapping[str, int], keyworded: Mapping[str, int]
) -> list[WordUse]:
    """The words that are not removed, with these counts."""
    return [
        WordUse(
            word.word,
            broader_terms(word, lexicon),
            word.forms,
            word.origin,
            word.is_name,
            tagged.get(word.word, 0),
            keyworded.get(word.word, 0),
            word.kind,
            tuple(own for own in word.parents if own in lexicon and lexicon[own].is_heading),
            word.is_heading or word.is_category,
            word.note,
        )
        for word in lexicon.values()
        if not word.removed
    ]


def export_words(collection: Collection, path: AnyPath, format: str | None = None) -> int:
    """Write the lexicon to a file that `index` and other programs read, and return the number of words."""
    words = [word for word in collection.store.lexicon.words() if not word.removed]
    write_lexicon(words, path, format, progress=collection.progress)
    return len(words)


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
        by_key = {word_key(spelling): word for spelling, word in stored.items()}
        parents = [own if own in stored else by_key.get(word_key(own), Word(own)).word for own in parents]
        changed = [
            Word(parent, origin="user", kind=spelled_kind(parent))
            for parent in parents
            if parent not in stored
        ]
        # `Cat` is the lexicon's `cat`, unless it is meant as a name.
        alike = {} if is_name else by_key
        for word in (stored.get(typed) or alike.get(word_key(typed), Word(typed)) for typed in words):
            changed.append(
                replace(
                    word,
                    parents=tuple(
                        own for own in dict.fromkeys([*word.parents, *parents]) if own != word.word
                    ),
                    forms=tuple(dict.fromkeys([*word.forms, *forms])),
                    hint=check_word(hint) if hint else word.hint,
                    origin="user",
                    is_name=word.is_name and not (word.kind and word.word.islower())
                    if is_name is None
                    else is_name,
                    removed=False,
                    kind=None,
                    is_heading=False,
                    is_category=False,
                    is_term=word.is_term or store.settings.closed,
                )
            )
        store.lexicon.put(
            [
                own if own.word in stored or not own.is_term else _read(collection, own, stored)
                for own in changed
            ]
        )
        retag_if_needed(collection)


def _read(collection: Collection, term: Word, lexicon: dict[str, Word]) -> Word:
    """A new term of a closed vocabulary is understood as those of its file are."""
    above = [lexicon[own] for own in levels_above(term, lexicon)]
    read = as_terms([term, *above], collection.encoder)[0]
    return term if term.is_name or read.kind else replace(term, means=read.means, readings=read.readings)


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
    words = with_extension_forms(store, as_terms(words, collection.encoder))

    def merged(stored: list[Word]) -> list[Word]:
        own = {word.word: word for word in stored if word.origin != "lexicon"}
        accepted = {word.word: word.accepted for word in stored}
        own |= {word.word: with_accepted(word, accepted.get(word.word, ())) for word in words}
        # A term that was refused as a proposal comes back with a file that lists it.
        own |= {
            word.word: word
            for word in stored
            if word.origin == "user" or (word.removed and word.origin != "proposal")
        }
        return sorted(own.values(), key=lambda word: word.word)

    if merged(stored := store.lexicon.words()) != stored:
        with store.lease.held(collection.progress):
            store.lexicon.replace(merged(store.lexicon.words()))


def with_accepted(word: Word, forms: Sequence[str]) -> Word:
    """With more synonyms, which stay when the lexicon file is read again."""
    if not forms:
        return word
    return replace(
        word,
        forms=tuple(dict.fromkeys([*word.forms, *forms])),
        accepted=tuple(dict.fromkeys([*word.accepted, *forms])),
    )


def set_closed(collection: Collection, closed: bool | None) -> None:
    """Store `--closed`, if it is given. Closing takes out the words that keywords and extensions brought."""
    store = collection.store
    if closed is None or closed == store.settings.closed:
        return
    with store.lease.held(collection.progress):
        store.reload()
        if closed:
            words = [word for word in store.lexicon.words() if not word.removed]
            store.lexicon.delete(word.word for word in words if word.origin in ("keyword", "extension"))
            if added := [word.word for word in words if word.origin == "user" and not word.is_term]:
                collection.progress.note(
                    f"The words that you added stay terms: {', '.join(added[:10])}{', ...' * (len(added) > 10)}. "
                    "`pictag words remove` takes one out."
                )
        store.remember(replace(store.settings, closed=closed))
