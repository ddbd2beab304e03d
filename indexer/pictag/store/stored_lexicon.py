"""The stored lexicon."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dcmrm.engine.analysis import Analyzer
from dcmrm.engine.client import Json
from dcmrm.engine.documents import Documents
from dcmrm.words import Word
from pictag.store.mirror import Copy, Mirror

_PAGE_SIZE = 5_000
# Most words have none of these, so they are stored only where set.
_OPTIONAL = (
    "is_heading",
    "note",
    "uri",
    "literals",
    "is_term",
    "is_category",
    "means",
    "readings",
    "accepted",
)


class Lexicon:
    """A document a word. Change it with the store's lease held, and retag afterwards."""

    def __init__(self, documents: Documents, analyzer: Analyzer, mirror: Callable[[], Mirror | None]) -> None:
        self._mirror = mirror
        self.documents = documents
        self._analyzer = analyzer

    def words(self) -> list[Word]:
        """All words, the removed ones too, sorted by spelling."""
        return sorted(map(word_of, self._sources()), key=lambda word: word.word)

    def with_keys(self) -> list[tuple[Word, list[str]]]:
        """All words, each with what the analyzer makes of its spellings."""
        return [(word_of(source), source["keys"]) for source in self._sources()]

    def count(self) -> int:
        return self.documents.count()

    def put(self, words: Sequence[Word]) -> None:
        """Add words, or replace those of the same spelling."""
        self._write(self.sources(words), [])

    def delete(self, spellings: Iterable[str]) -> None:
        """Forget words altogether."""
        self._write([], list(map(word_id, spellings)))

    def replace(self, words: Sequence[Word]) -> None:
        """Make the lexicon exactly these words, writing only what differs."""
        stored = {source["id"]: source for source in self._sources()}
        changed = [source for source in self.sources(words) if stored.pop(source["id"], None) != source]
        if changed or stored:
            self._write(changed, list(stored))

    def copy(self, words: Sequence[Word]) -> None:
        """Write stored words to the mirror alone."""
        if mirror := self._mirror():
            mirror.put("lexicon", map(Copy, self.sources(words)))

    def _write(self, sources: list[Json], deleted: list[str]) -> None:
        self.documents.put(sources)
        if mirror := self._mirror():
            mirror.put("lexicon", map(Copy, sources))
            mirror.delete("lexicon", deleted)
        self.documents.delete(deleted)
        self.documents.refresh()

    def _sources(self) -> Iterable[Json]:
        return (document.source for document in self.documents.scan(page_size=_PAGE_SIZE))

    def sources(self, words: Sequence[Word]) -> list[Json]:
        """The words as this index's documents."""
        keys = iter(
            self._analyzer.keys([spelling for word in words for spelling in (word.word, *word.forms)])
        )
        return [
            {
                "id": word_id(word.word),
                "word": word.word,
                "parents": list(word.parents),
                "forms": list(word.forms),
                "hint": word.hint,
                "origin": word.origin,
                "is_name": word.is_name,
                "removed": word.removed,
                "kind": word.kind,
                **{name: _plain(value) for name in _OPTIONAL if (value := getattr(word, name))},
                # What the analyzer makes of the word and its forms, by which a query finds it.
                "keys": sorted({next(keys) for _ in range(1 + len(word.forms))}),
            }
            for word in words
        ]


def word_id(spelling: str) -> str:
    """A word can be longer than an `_id` may be."""
    return hashlib.sha256(spelling.encode()).hexdigest()[:32]


def word_of(source: Json) -> Word:
    """The word in a document of the lexicon."""
    return Word(
        source["word"],
        tuple(source["parents"]),
        tuple(source["forms"]),
        source["hint"],
        source["origin"],
        source["is_name"],
        source["removed"],
        source.get("kind"),
        **{name: _frozen(value) for name in _OPTIONAL if (value := source.get(name))},
    )


def _plain(value: Any) -> Any:
    return list(map(_plain, value)) if isinstance(value, tuple) else value


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
