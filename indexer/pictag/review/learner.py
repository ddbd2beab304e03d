"""The thread that brings every photo in step with the owner's corrections."""

import copy
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dcmrm.errors import EngineUnavailable
from dcmrm.progress import Advance, Progress
from pictag.collection import Collection
from pictag.store.store import NoIndex
from pictag.tagging.annotator import Tagging
from pictag.tagging.retag import learn_corrections, retag_if_needed, stored_tagging

logger = logging.getLogger(__name__)

# How long `close` lets the learning go on. What is left then, the next correction or `index` takes up.
_GRACE_SECONDS = 20.0
# The pause before another try. Finding the engine or the index absent costs one request; other failures may come late.
_ABSENT_SECONDS, _FAILED_SECONDS = 2.0, 60.0


class Interrupted(Exception):
    """Raised in a job that reports to an `Interruptible`."""


class Interruptible(Progress):
    """Ends the job that reports to it, at its first report after `should_end` has become true."""

    def __init__(self, should_end: Callable[[], bool]) -> None:
        self._should_end = should_end

    @contextmanager
    def task(self, title: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        self._check(0)
        yield self._check

    def _check(self, amount: int) -> None:
        if self._should_end():
            raise Interrupted


class Learner:
    """Learning may be ended anywhere and begun again: it keeps no state but in the index."""

    def __init__(self, collection: Collection) -> None:
        self.failure: str | None = None
        """Why the last try failed. Tries go on until one succeeds."""
        self._collection = collection
        self._loading = threading.Lock()
        self._stored: Tagging | None = None
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._is_due = self._is_retag_due = self._is_running = self._is_closed = False
        self._pauses = 0

    @property
    def is_learning(self) -> bool:
        """Whether some correction has yet to reach every photo. It is False between two tries."""
        with self._changed:
            return self._is_due or self._is_running

    def stored_tagging(self) -> Tagging | None:
        """The stored model, by whichever command. It is loaded once."""
        with self._loading:
            self._collection.store.reload()
            self._stored = stored_tagging(self._collection, self._stored)
            return self._stored

    def learn_soon(self) -> None:
        """Learn all corrections that are stored by now."""
        with self._changed:
            self._is_due = True
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="learner", daemon=True)
                self._thread.start()
            self._changed.notify_all()

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Around a change of the lexicon, which needs the lease that learning holds. A retag follows."""
        with self._changed:
            self._pauses += 1
        try:
            yield
        finally:
            with self._changed:
                self._pauses -= 1
                self._is_retag_due = True
                self.learn_soon()

    def wait(self, seconds: float | None = None) -> None:
        """Until every correction so far is learnt, or that has failed."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or not self.is_learning, seconds)

    def close(self) -> None:
        """Stop learning, and join the thread. Every correction is stored already."""
        self.wait(_GRACE_SECONDS)
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        pause = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_due or self._is_closed, pause)
                self._changed.wait_for(lambda: not self._pauses or self._is_closed)
                if self._is_closed:
                    return
                retags, self._is_running = self._is_retag_due, True
                self._is_due = self._is_retag_due = False
            try:
                self._learn(retags)
                self.failure, pause, retags = None, None, False
            except Interrupted:
                logger.info("Stopped before the last corrections were learnt")
            except Exception as error:
                if str(error) != self.failure:
                    logger.warning("The last corrections could not be learnt", exc_info=True)
                self.failure = str(error)
                pause = _ABSENT_SECONDS if isinstance(error, EngineUnavailable | NoIndex) else _FAILED_SECONDS
            with self._changed:
                self._is_running = False
                self._is_retag_due |= retags
                self._changed.notify_all()

    def _learn(self, retags: bool) -> None:
        # The copy shares the engine and the loaded encoder.
        collection = copy.copy(self._collection)
        collection.forget_store()
        collection.progress = Interruptible(lambda: self._is_closed or self._pauses > 0)
        if retags:
            retag_if_needed(collection)
        self._stored = learn_corrections(collection, self._stored)
