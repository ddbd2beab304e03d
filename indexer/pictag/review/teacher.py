"""Corrections that are saved at once, learnt in the background, and can be undone."""

import copy
import logging
import secrets
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass

from dcmrm.errors import NotFound, StateError
from dcmrm.progress import Advance, Progress
from dcmrm.words import Word, check_word
from pictag.collection import Collection
from pictag.store.extensions import Proposal
from pictag.tagging.annotator import Tagging
from pictag.tagging.corrections import Acceptance, Correction, Verdict
from pictag.tagging.retag import learn_corrections, stored_tagging
from pictag.vocabulary.proposals import list_proposals

logger = logging.getLogger(__name__)

MAX_UNDOS = 200
# How long `close` lets the learning go on. What is left then, the next correction or `index` takes up.
_GRACE_SECONDS = 20.0


@dataclass(frozen=True)
class Corrected:
    """`id` is for `Teacher.undo`."""

    id: str
    photos: int


class Teacher:
    """Lives as long as a server, and is safe to share between threads."""

    def __init__(self, collection: Collection) -> None:
        self.failure: str | None = None
        """Why the last corrections could not be learnt."""
        self._collection = collection
        self._writing, self._loading = threading.Lock(), threading.Lock()
        self._stored: Tagging | None = None
        self._undos: dict[str, Correction | Acceptance] = {}
        self._proposals: tuple[str, list[Proposal]] = "", []
        self._learner, self._stop = ThreadPoolExecutor(1, "learner"), _Stop()
        self._learning: Future[None] = Future()
        self._learning.set_result(None)

    @property
    def is_learning(self) -> bool:
        """Whether some correction has yet to reach every photo."""
        return not self._learning.done()

    def stored_tagging(self) -> Tagging | None:
        """The stored model, by whichever command. It is loaded once."""
        with self._loading:
            self._collection.store.reload()
            self._stored = stored_tagging(self._collection, self._stored)
            return self._stored

    def knowing(self, word: str, *, learnt: bool = False) -> tuple[Tagging, Word]:
        """A model that knows the word, even one that has only just been added, and the lexicon's entry.

        With `learnt`, the model has seen every correction so far.
        """
        word, learning, tagging = check_word(word), self._learning, self.stored_tagging()
        if learnt or tagging is None or word not in tagging.annotator.lexicon:
            wait([learning])
            tagging = self.stored_tagging()
        if tagging is None:
            raise StateError("Nothing has been learnt from this index yet. Run `pictag retag`.")
        if not (meant := tagging.annotator.meanings(word)):
            raise NotFound(f"The word {word!r} is not in the lexicon. Add it to a photo, and it joins.")
        return tagging, tagging.annotator.lexicon[meant[0]]

    def proposals(self, revision: str) -> list[Proposal]:
        """Those that wait for an answer. That takes the whole lexicon, so they are read once a revision."""
        known = self._proposals
        if known[0] != revision:
            known = self._proposals = revision, list_proposals(self._collection)
        return known[1]

    def correct(self, ids: Sequence[str], word: str, verdict: Verdict) -> Corrected:
        """Returns when it is stored and searchable. Similar photos follow in the background."""
        with self._writing:
            correction = Correction(self._collection.writable_store(), word)
            return self._keep(correction, len(correction.make(ids, verdict, self.stored_tagging())))

    def accept(self, ids: Sequence[str], only: Sequence[str] | None = None) -> Corrected:
        """Confirm all the photos' tags at once, or `only` those that the owner was shown."""
        with self._writing:
            acceptance = Acceptance(self._collection.writable_store(), only)
            return self._keep(acceptance, len(acceptance.make(ids, self.stored_tagging())))

    def undo(self, identifier: str) -> Corrected:
        """Take back one of the last `MAX_UNDOS` corrections."""
        with self._writing:
            if (correction := self._undos.get(identifier)) is None:
                raise NotFound(
                    "This correction can no longer be undone. Change the word on the photo itself."
                )
            saved = correction.undo(self._collection.writable_store(), self.stored_tagging())
            del self._undos[identifier]
            self._learn_soon()
        return Corrected(identifier, len(saved))

    def close(self) -> None:
        """Stop learning, and join the thread. Every correction is stored already."""
        wait([self._learning], _GRACE_SECONDS)
        self._stop.is_set = True
        self._learner.shutdown(cancel_futures=True)

    def _keep(self, made: Correction | Acceptance, photos: int) -> Corrected:
        if not photos:
            raise unknown_photo()
        identifier = secrets.token_hex(8)
        self._undos = dict([*self._undos.items(), (identifier, made)][-MAX_UNDOS:])
        self._learn_soon()
        return Corrected(identifier, photos)

    def _learn_soon(self) -> None:
        """A lesson that has not begun will find this correction too."""
        if self._learning.running() or self._learning.done():
            self._learning = self._learner.submit(self._learn)

    def _learn(self) -> None:
        # The copy shares the engine and the loaded encoder.
        collection = copy.copy(self._collection)
        collection.forget_store()
        collection.progress = self._stop
        try:
            self._stored, self.failure = learn_corrections(collection, self._stored), None
        except _Stopped:
            logger.info("Stopped before the last corrections were learnt")
        except Exception as error:
            logger.warning("The last corrections could not be learnt", exc_info=True)
            self.failure = str(error)


class _Stopped(Exception):
    pass


class _Stop(Progress):
    """Ends the job that reports to it. Learning may be ended anywhere: it keeps no state but in the index."""

    is_set = False

    @contextmanager
    def task(self, title: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        self._check(0)
        yield self._check

    def _check(self, amount: int) -> None:
        if self.is_set:
            raise _Stopped


def unknown_photo() -> NotFound:
    return NotFound("This photo is not in the index, or has been edited since. Search for it again.")
