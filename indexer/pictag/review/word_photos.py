"""Which photos have a word: the search that lists them, and its total."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from dcmrm.engine.client import Json
from dcmrm.errors import NotFound
from dcmrm.words import Word, check_word, word_key
from pictag.query.syntax import field_term
from pictag.retrieval.view import View, Views
from pictag.store.clauses import Clauses
from pictag.store.word_counts import REJECTING, totals
from pictag.vocabulary.editing import WordUse, word_uses

_SUGGESTIONS = 6


@dataclass(frozen=True, kw_only=True)
class ListedWord(WordUse):
    """A word of the lexicon, with its photos."""

    photos: int
    query: str
    """The search whose total is `photos`."""
    is_own: bool
    """Whether the owner added it, confirmed it, or has it as a keyword."""


_listed: WeakKeyDictionary[View, dict[str, ListedWord]] = WeakKeyDictionary()


def find_word(views: Views, typed: str) -> tuple[View, Word]:
    """The word that a search takes this for, even one that has yet to be learnt."""
    typed, asked = check_word(typed), time.monotonic()
    # It may have joined the lexicon a moment ago.
    for since in (None, asked):
        view = views.current(since)
        if words := _meanings(view, [typed])[0]:
            # `TIGER` is the owner's `Tiger` before it is the lexicon's `tiger`.
            own = [word for word in words if word.origin == "keyword" and not typed.islower()]
            return view, (own or words)[0]
    raise NotFound(f"The word {typed!r} is not in the lexicon. Add it to a photo, and it joins.")


def query_of(view: View, word: Word) -> str:
    """The search for the photos that have the word, or one below it."""
    tagged, keyworded, typed, named = (
        view.counts(field).get(word.word, 0) for field in ("tag_words", "keyword_words", "keywords", "people")
    )
    if word.kind == "person" and named >= max(keyworded, typed, 1):
        return field_term("person", word.word)
    tag, keyword = field_term("tag", word.word), field_term("keyword", word.word)
    if word.kind or (typed and not tagged):
        return keyword
    # A keyword is also a tag, unless it is being learnt, is only a level above others, or `top` left no room for it.
    is_covered = typed <= keyworded <= tagged and not (keyworded and view.settings.top)
    return tag if is_covered else f"{tag} OR {keyword}"


def engine_query(view: View, query: str) -> Json:
    """For a search that has nothing but fields, and so needs no encoder."""
    return Clauses(view.dialect, {}).query(view.plan(query))


def count(view: View, queries: Iterable[str]) -> list[int]:
    """The total of each such search."""
    return totals(view.photos, [engine_query(view, query) for query in queries])


def listed_words(view: View) -> dict[str, ListedWord]:
    """The lexicon and the words that are about to join it, sorted. They are counted once a revision."""
    if view not in _listed:
        _listed[view] = _list(view)
    return _listed[view]


def words_starting(view: View, typed: str, *, only_names: bool = False) -> list[tuple[str, int, str]]:
    """Keywords and words of the lexicon, those that the owner uses most first, each with its photos and search.

    With `only_names`, those that a face can be called: people, and the owner's other names.
    """
    start, words = word_key(typed), view.meanings.words
    used, tagged = view.counts("keywords"), view.counts("tag_words")
    found = [own for own in words.keys() | used.keys() if f" {start}" in f" {word_key(own)}"]
    if only_names:
        found = [own for own in found if own in words and _suits_a_face(words[own])]
    found.sort(key=lambda own: (-used.get(own, 0), -tagged.get(own, 0), len(own), own))
    queries = {
        own: query_of(view, words[own]) if own in words else field_term("keyword", own)
        for own in found[:_SUGGESTIONS]
    }
    return list(zip(queries, count(view, queries.values()), queries.values(), strict=True))


def _suits_a_face(word: Word) -> bool:
    return word.kind == "person" or (not word.kind and word.is_name and word.origin in ("user", "keyword"))


def _list(view: View) -> dict[str, ListedWord]:
    """One aggregation of a field gives most totals. The searches that ask for more than that field are run."""
    words, typed = view.meanings.words, view.counts("keywords")
    tagged, keyworded = view.counts("tag_words"), view.counts("keyword_words")
    queries = {name: query_of(view, word) for name, word in words.items()}
    own = {meant[0].word for meant in _meanings(view, list(typed)) if meant}
    # A search obeys a rejection in any spelling, and takes `tiger` for the cat `Tiger` as well.
    rejected = set(view.analyzer.keys(list(view.counts("rejections"))))
    doubtful = view.meanings.spelled_by(rejected) | view.meanings.homographs()
    photos = {}
    for name, query in queries.items():
        if query == field_term("tag", name):
            photos[name] = tagged.get(name, 0)
        # A keyword is stored as its word only once the model knows that.
        is_learnt = typed.get(name, 0) <= keyworded.get(name, 0)
        if query == field_term("keyword", name) and is_learnt and name not in doubtful:
            photos[name] = keyworded.get(name, 0)
    # That can take a tag only from the few photos that have a rejection.
    at_risk = view.photos.value_counts("tag_words", REJECTING)
    again = [name for name in doubtful & at_risk.keys() if queries[name] == field_term("tag", name)]
    rest = [name for name in words if name not in photos]
    # One request for all of them, whose answers the analyzer keeps.
    view.analyzer.tokens(again + rest)
    kept = totals(view.photos, [engine_query(view, queries[name]) for name in again], REJECTING)
    photos |= {name: photos[name] - at_risk[name] + left for name, left in zip(again, kept, strict=True)}
    photos |= zip(rest, count(view, map(queries.__getitem__, rest)), strict=True)
    lexicon = words | {name: replace(words[name], kind=None) for name in view.unlearnt}
    keyworded = keyworded | {name: photos[name] for name in view.unlearnt}
    return {
        use.word: ListedWord(
            **vars(use),
            photos=photos[use.word],
            query=queries[use.word],
            is_own=use.origin in ("user", "keyword") or use.word in own,
        )
        for use in word_uses(lexicon, tagged, keyworded)
    }


def _meanings(view: View, typed: Sequence[str]) -> list[tuple[Word, ...]]:
    words = view.meanings.words
    others = [own for own in typed if own not in words]
    keys = dict(zip(others, view.analyzer.keys(others), strict=True))
    return [(words[own],) if own in words else view.meanings.of(keys[own], own) for own in typed]
