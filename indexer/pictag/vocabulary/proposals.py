"""The terms and synonyms that extensions have proposed for a closed vocabulary, and the owner's answers."""

from collections.abc import Sequence
from dataclasses import replace

from dcmrm.errors import NotFound, UsageError
from dcmrm.words import Word, check_word, word_key
from pictag.collection import Collection
from pictag.store.extensions import Proposal, searchable_runs
from pictag.store.store import Store
from pictag.tagging.retag import retag_if_needed
from pictag.vocabulary.editing import with_accepted


def list_proposals(collection: Collection) -> list[Proposal]:
    """Those that wait for an answer, the most used in their corpus first."""
    return _waiting(collection.store)


def accept_proposals(
    collection: Collection, terms: Sequence[str], *, label: str | None = None, learn: bool = True
) -> None:
    """Make them terms or synonyms of the vocabulary, and retag. Without `learn`, the next `index` retags.

    With `label`, the one proposal becomes a term of that spelling, or a synonym of it if that is a term already.
    """
    if label is not None and len(terms) != 1:
        raise UsageError("A label is for one proposal. Accept each of them by itself.")
    store = collection.writable_store()
    with store.lease.held(collection.progress):
        chosen = _named(store, terms)
        words = {word.word: word for word in store.lexicon.words() if not word.removed}
        changed = {}
        for own in chosen:
            name = check_word(label) if label is not None else own.synonym_of or own.term
            name = next(
                (known for known in (name, *words) if known in words and word_key(known) == word_key(name)),
                name,
            )
            forms = [form for form in (own.term, *own.forms) if word_key(form) != word_key(name)]
            if name in words:
                words[name] = changed[name] = with_accepted(words[name], forms)
            else:
                changed[name] = Word(name, own.parents, tuple(forms), own.hint, "user", is_term=True)
                changed[name] = replace(changed[name], means=(own.term,), readings=(own.hint or own.term,))
        known = words.keys() | changed.keys()
        store.lexicon.put(
            [
                replace(word, parents=tuple(own for own in word.parents if own in known))
                if word.word not in words
                else word
                for word in changed.values()
            ]
        )
        if learn:
            retag_if_needed(collection)


def refuse_proposals(collection: Collection, terms: Sequence[str], *, learn: bool = True) -> None:
    """No extension proposes or adds them again. `add_words` and a lexicon file still can."""
    store = collection.writable_store()
    with store.lease.held(collection.progress):
        store.lexicon.put(
            [Word(own.term, forms=own.forms, origin="proposal", removed=True) for own in _named(store, terms)]
        )
        if learn:
            retag_if_needed(collection)


def _waiting(store: Store) -> list[Proposal]:
    """An answer is kept in the lexicon alone, which has a copy in the home and outlasts an undo."""
    proposals = {own.term: own for run in searchable_runs(store) if run.is_done for own in run.proposals}
    words = store.lexicon.with_keys() if proposals else []
    answered, terms = (
        {key for _, keys in words for key in keys},
        {word.word for word, _ in words if not word.removed},
    )
    waiting = [
        own
        for own, key in zip(proposals.values(), store.analyzer.keys(list(proposals)), strict=True)
        if key not in answered and (own.synonym_of is None or own.synonym_of in terms)
    ]
    return sorted(waiting, key=lambda own: (-own.count, own.term))


def _named(store: Store, terms: Sequence[str]) -> list[Proposal]:
    waiting = {word_key(own.term): own for own in _waiting(store)}
    if unknown := [own for own in terms if word_key(own) not in waiting]:
        raise NotFound(f"{unknown[0]!r} is not among the proposals that wait. See `pictag words proposals`.")
    return [waiting[key] for key in dict.fromkeys(map(word_key, terms))]
