"""What a searcher remembers of an index between searches."""

import threading
import time
from collections.abc import Sequence
from copy import copy
from datetime import date
from functools import cache, cached_property
from typing import TYPE_CHECKING

from dcmrm.engine.models import Models
from pictag.collection import Collection
from pictag.photo import PLACE_LEVELS
from pictag.query.dates import Calendar
from pictag.query.plan import Analysed, Meanings, Plan, make_plan
from pictag.query.rewriting import Context, rewritten
from pictag.query.syntax import parse
from pictag.store.queries import Queries
from pictag.store.store import Store
from pictag.store.vector_cache import VectorCache

if TYPE_CHECKING:
    from dcmrm.model.tagger import Model

# Photos, keywords and rejections are never remembered, so what ages here is only how a query is read.
_CHECK_SECONDS = 1.0
_RECOUNT_SECONDS = 30.0


class View:
    """An index under one lexicon and one model."""

    def __init__(self, collection: Collection, store: Store) -> None:
        self.collection = collection
        self.uuid, self.settings, self.dialect = store.index.uuid, store.settings, store.dialect
        self.analyzer, self.photos, self.state = store.analyzer, store.photos, store.state
        self.queries, self._facts = Queries(store), store.index.facts
        self._store = copy(store)
        encoder = collection.open_encoder(store.settings.encoder)
        self.reads_text, self.profile = encoder.reads_text, encoder.profile
        entries = store.lexicon.with_keys()
        self.meanings = Meanings((word, keys) for word, keys in entries if not word.removed)
        self._counts: dict[str, tuple[float, dict[str, int]]] = {}
        self._present: tuple[float, dict[str, int]] | None = None

    def plan(self, query: str) -> Plan:
        """The query, read with this lexicon."""
        terms = parse(query, self._facts)
        # One request for all the words, whose answers the analyzer keeps.
        self.analyzer.tokens([term.text for term in terms])
        has_places = not {*PLACE_LEVELS}.isdisjoint(self._facts)
        context = Context(
            Calendar(date.today(), cache(self.queries.is_southern)),
            is_word=lambda text: bool(self.meanings.of(self.analyzer.keys([text])[0], text)),
            places_among=self.queries.places_among if has_places else lambda _: (),
            has_videos=lambda: "video" in self.counts("kind"),
            has_printed_text="printed" in self._facts,
        )
        return make_plan(rewritten(terms, context), self._analyse, self.meanings, self.reads_text)

    def counts(self, field: str, age: float = _CHECK_SECONDS) -> dict[str, int]:
        """How many photos have each value of a field, as counted at most `age` seconds ago."""
        counted = self._counts.get(field)
        if counted is None or time.monotonic() - counted[0] > age:
            counts = self.photos.value_counts(field)
            counted = self._counts[field] = time.monotonic(), counts
        return counted[1]

    def present(self, age: float = _RECOUNT_SECONDS) -> dict[str, int]:
        """The words that photos have as a tag or a keyword, with the number of those photos."""
        if self._present is None or time.monotonic() - self._present[0] > age:
            tagged, keyworded = self.counts("tag_words"), self.counts("keyword_words")
            counts = tagged | {word: max(count, tagged.get(word, 0)) for word, count in keyworded.items()}
            counts |= self.counts("people")
            self._present = time.monotonic(), counts
        return self._present[1]

    @cached_property
    def vector_cache(self) -> VectorCache:
        return VectorCache.of(self._store, self.collection.home, self.collection.progress)

    @cached_property
    def model(self) -> "tuple[dict[str, int], Model] | None":
        """The stored model, after each of its words' rows. Most searches do without it."""
        from dcmrm.model.tagger import Model
        from pictag.tagging.basis import MODEL_VERSION

        loaded = Models(self.state).load(MODEL_VERSION)
        if loaded is None:
            return None
        model = Model.from_bytes(loaded.model)
        return {word.word: row for row, word in enumerate(loaded.words[: model.size])}, model

    @cached_property
    def relations(self) -> dict[str, list[tuple[str, float]]]:
        """Each word's related words with their strengths, from the stored model."""
        relations: dict[str, list[tuple[str, float]]] = {}
        if self.model:
            words, table = list(self.model[0]), self.model[1].scorer.relations.correlation.tocoo()
            for row, other, strength in zip(table.row, table.col, table.data.tolist(), strict=True):
                relations.setdefault(words[row], []).append((words[other], strength))
        return relations

    def _analyse(self, texts: Sequence[str]) -> list[Analysed]:
        return [
            Analysed(tuple(token.term for token in tokens), phrase)
            for tokens, phrase in zip(self.analyzer.tokens(texts), self.analyzer.prepare(texts), strict=True)
        ]


class Views:
    """Hands out the current view, asking the engine for changes at most once a second unless told to."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._lock = threading.Lock()
        self._view: View | None = None
        self._version: object = None
        self._checked = 0.0

    def current(self, since: float | None = None) -> View:
        """A view that was right at the monotonic time `since`, or later."""
        with self._lock:
            now = time.monotonic()
            if self._view is None or self._checked < (now - _CHECK_SECONDS if since is None else since):
                store = self._collection.store
                store.reload()
                head = Models(store.state).head()
                # A word can join the lexicon long before the next model.
                version = (
                    store.index.uuid,
                    store.index.facts,
                    store.settings,
                    head and head.digest,
                    store.lexicon.count(),
                )
                if self._view is None or self._version != version:
                    self._view, self._version = View(self._collection, store), version
                self._checked = now
            return self._view
