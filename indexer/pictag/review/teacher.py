"""Corrections that are saved at once, learnt in the background, and can be undone."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from dcmrm.errors import EngineError, NotFound, StateError, UsageError
from pictag.collection import Collection
from pictag.review.learner import Interrupted, Interruptible, Learner
from pictag.store.extensions import Proposal
from pictag.tagging.corrections import Acceptance, Correction, Verdict
from pictag.vocabulary.proposals import accept_proposals, list_proposals, refuse_proposals

MAX_UNDOS = 200
# Longer than it takes to find that the lease's holder has gone.
_LEASE_SECONDS = 40.0


@dataclass(frozen=True)
class Corrected:
    """`id` is for `Teacher.undo`."""

    id: str
    photos: int


class _Made(NamedTuple):
    request: int
    """A hash of what was asked."""
    key: str | None
    change: Correction | Acceptance
    answer: Corrected


class Teacher:
    """Lives as long as a server, and is safe to share between threads."""

    def __init__(self, collection: Collection) -> None:
        self.learner = Learner(collection)
        self._collection = collection
        self._writing = threading.Lock()
        self._made: list[_Made] = []
        self._proposals: tuple[str, list[Proposal]] = "", []

    def correct(self, ids: Sequence[str], word: str, verdict: Verdict, key: str | None = None) -> Corrected:
        """Returns when it is stored and searchable. Similar photos follow in the background.

        A repeat gets the first one's answer if it changes nothing, or if it has the same `key`.
        """

        def make() -> tuple[Correction, int]:
            correction = Correction(self._collection.writable_store(), word)
            return correction, len(correction.make(ids, verdict, self.learner.stored_tagging()))

        return self._once(hash((frozenset(ids), word, verdict)), key, make)

    def accept(self, ids: Sequence[str], only: Sequence[str] | None = None) -> Corrected:
        """Confirm all the photos' tags at once, or `only` those that the owner was shown."""
        shown = None if only is None else frozenset(only)

        def make() -> tuple[Acceptance, int]:
            acceptance = Acceptance(self._collection.writable_store(), shown)
            return acceptance, len(acceptance.make(ids, self.learner.stored_tagging()))

        return self._once(hash((frozenset(ids), shown)), None, make)

    def undo(self, identifier: str) -> Corrected:
        """Take back one of the last `MAX_UNDOS` corrections."""
        with self._saving():
            if not (made := next((own for own in self._made if own.answer.id == identifier), None)):
                raise NotFound(
                    "This correction has been undone already, or is too old for that. "
                    "If the word is still wrong, change it on the photo itself."
                )
            saved = made.change.undo(self._collection.writable_store(), self.learner.stored_tagging())
            self._made.remove(made)
        return Corrected(identifier, len(saved))

    def proposals(self, revision: str) -> list[Proposal]:
        """Those that wait for an answer. That takes the whole lexicon, so they are read once a revision."""
        known = self._proposals
        if known[0] != revision:
            known = self._proposals = revision, list_proposals(self._collection)
        return known[1]

    def answer_proposals(self, terms: Sequence[str], accepts: bool, label: str | None = None) -> None:
        """Returns when the lexicon has the answer. The photos follow in the background."""
        if label is not None and not accepts:
            raise UsageError("A label is for a proposal that you accept. Leave it out.")
        deadline = time.monotonic() + _LEASE_SECONDS
        collection = self._collection.reporting_to(Interruptible(lambda: time.monotonic() > deadline))
        try:
            with self.learner.giving_way():
                if accepts:
                    accept_proposals(collection, terms, label=label, learn=False)
                else:
                    refuse_proposals(collection, terms, learn=False)
        except Interrupted:
            raise StateError(
                "The lexicon is in use while the model learns, so this answer was not saved. Give it again later."
            ) from None

    def close(self) -> None:
        self.learner.close()

    def _once(
        self, request: int, key: str | None, make: Callable[[], tuple[Correction | Acceptance, int]]
    ) -> Corrected:
        with self._saving():
            if key and (earlier := next((own for own in self._made if own.key == key), None)):
                if earlier.request != request:
                    raise UsageError("Another correction had this key. Give each a key of its own.")
                return earlier.answer
            change, photos = make()
            if not photos:
                raise unknown_photo()
            repeated = [own for own in self._made if own.request == request]
            if repeated and not change.has_changed:
                return repeated[-1].answer
            answer = Corrected(secrets.token_hex(8), photos)
            self._made = [*self._made, _Made(request, key, change, answer)][-MAX_UNDOS:]
            return answer

    @contextmanager
    def _saving(self) -> Iterator[None]:
        with self._writing:
            try:
                yield
            except EngineError:
                # The engine may have made the write whose answer it failed to give.
                self.learner.learn_soon()
                raise
            self.learner.learn_soon()


def unknown_photo() -> NotFound:
    return NotFound("This photo is not in the index, or has been edited since. Search for it again.")
