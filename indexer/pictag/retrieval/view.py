"""What a searcher remembers of an index between searches."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import date
from functools import cache, cached_property
from typing import TYPE_CHECKING

from dcmrm.engine.models import Models
from dcmrm.words import Word
from pictag.collection import Collection
from pictag.photo import PLACE_LEVELS
from pictag.query.dates import Calendar
from pictag.query.editing import Narrower
from pictag.query.plan import Analysed, Meanings, Plan, make_plan
from pictag.query.rewriting import Context, rewritten
from pictag.query.syntax import parse, split_narrowing
from pictag.store.queries import Queries
from pictag.store.revision import Revision, read_revision
from pictag.store.store import Store
from pictag.store.vector_cache import VectorCache

if TYPE_CHECKING:
    from dcmrm.model.tagger import Model

# Photos, keywords and rejections are never remembered. What ages is how a query is read, and the suggestions' counts.
_CHECK_SECONDS = 1.0


class View:
    """An index at one revision."""

    def __init__(self, collection: Collection, store: Store) -> None:
        self.collection = collection
        self.uuid, self.settings, self.dialect = store.index.uuid, store.settings, store.dialect
        self.analyzer, self.photos, self.state = store.analyzer, store.photos, store.state
        self.queries, self._facts = Queries(store), store.index.facts
        self._store = copy(store)
        encoder = collection.open_encoder(store.settings.encoder)
        self.reads_text, self.profile = encoder.reads_text, encoder.profile
        self._entries = store.lexicon.with_keys()
        self.unlearnt: list[str] = []
        """The confirmed words that have yet to join the lexicon."""
        self.meanings = self._meanings()
        self._counts: dict[str, dict[str, int]] = {}
        self._present: dict[str, int] | None = None

    def renewed(self, confirmed: Iterable[str]) -> "View":
        """For the photos as they are now, under the same lexicon and model.

        A `confirmed` word joins the lexicon only when it is learnt. Till then it is a name that finds just its own
        photos: read as a sentence, `Biscuit` would find whatever the encoder makes of it.
        """
        view = copy(self)
        view._counts, view._present = {}, None
        spelled = {word.word for word, _ in self._entries}
        typed = [] if self.settings.closed else sorted({*confirmed} - spelled)
        known = {key for _, keys in self._entries for key in keys} if typed else set()
        keys = self.analyzer.keys(typed)
        view.unlearnt = [word for word, key in zip(typed, keys, strict=True) if key not in known]
        if view.unlearnt != self.unlearnt:
            view.meanings = view._meanings()
        return view

    def plan(self, query: str) -> Plan:
        """The query, read with this lexicon."""
        terms, narrowing = split_narrowing(parse(query, self._facts))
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
        return make_plan(rewritten(terms, context), self._analyse, self.meanings, self.reads_text, narrowing)

    def narrower(self, query: str) -> Narrower:
        return Narrower(query, self._facts)

    def counts(self, field: str) -> dict[str, int]:
        """How many photos have each value of a field."""
        if field not in self._counts:
            self._counts[field] = self.photos.value_counts(field)
        return self._counts[field]

    def present(self) -> dict[str, int]:
        """The words that photos have as a tag or a keyword, with the number of those photos."""
        if self._present is None:
            tagged, keyworded = self.counts("tag_words"), self.counts("keyword_words")
            counts = tagged | {word: max(count, tagged.get(word, 0)) for word, count in keyworded.items()}
            self._present = counts | self.counts("people")
        return self._present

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

    def _meanings(self) -> Meanings:
        names = [
            (Word(word, origin="keyword", is_name=True, kind="unproven"), [key])
            for word, key in zip(self.unlearnt, self.analyzer.keys(self.unlearnt), strict=True)
        ]
        return Meanings([*(own for own in self._entries if not own[0].removed), *names])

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
        self._revision: Revision | None = None
        self._saving: list[str] = []
        self._saved: list[str] = []
        self._checked = self._expired = 0.0

    def current(self, since: float | None = None) -> View:
        """A view that was right at the monotonic time `since`, or later."""
        with self._lock:
            now = time.monotonic()
            since = max(now - _CHECK_SECONDS if since is None else since, self._expired)
            if self._view is None or self._checked <= since:
                # In this order, a word that is no longer being saved is among the confirmed ones.
                saving, store = self._saving.copy(), self._collection.store
                revision, view = read_revision(store), self._view
                if view is None or self._revision is None or revision.words != self._revision.words:
                    view = View(self._collection, store)
                if (revision, saving) != (self._revision, self._saved):
                    view = view.renewed([*saving, *view.photos.confirmed_words()])
                self._view, self._revision, self._saved, self._checked = view, revision, saving, now
            return self._view

    def revision(self) -> Revision:
        """That of the index now. No view that is handed out after this is older."""
        revision = read_revision(self._collection.store)
        if revision != self._revision:
            self._expire()
        return revision

    @contextmanager
    def changing(self, *confirmed: str) -> Iterator[None]:
        """Around this process's own write, which the next view then shows. `confirmed` words are known at once."""
        self._saving.extend(confirmed)
        self._expire()
        try:
            yield
        finally:
            for word in confirmed:
                self._saving.remove(word)
            self._expire()

    def _expire(self) -> None:
        self._expired = time.monotonic()
