"""A full retag in the background, once the owner pauses."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dcmrm.errors import DcmrmError
from dcmrm.progress import Advance, Progress
from pictag.collection import Collection
from pictag.tagging.retag import retag

_STOP_SECONDS = 3.0


class Retagger:
    """Any number of requests end in one retag. A retag that is overtaken by a request stops at its next batch."""

    def __init__(self, collection: Collection, when_done: Callable[[], object]) -> None:
        self.failure: str | None = None
        """Why the last retag failed."""
        self._collection = collection
        self._when_done = when_done
        self._lock, self._running = threading.Lock(), threading.Lock()
        self._timer: threading.Timer | None = None
        self._requested = self._served = 0

    @property
    def is_busy(self) -> bool:
        """Whether a retag is due or under way."""
        return self._served != self._requested

    def request(self, delay: float) -> None:
        """Retag when `delay` seconds have passed without another request."""
        with self._lock:
            self._overtake()
            self._timer = threading.Timer(delay, self._run, [self._requested])
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        """Give up what is due. The index shows that it is out of step, so the next `index` or `retag` does it."""
        with self._lock:
            self._overtake()
        if self._running.acquire(timeout=_STOP_SECONDS):
            self._running.release()

    def _overtake(self) -> None:
        self._requested += 1
        if self._timer:
            self._timer.cancel()

    def _run(self, request: int) -> None:
        # The copy shares the engine and the loaded encoder.
        collection = copy.copy(self._collection)
        collection.forget_store()
        collection.progress = _Watch(lambda: self._requested != request)
        with self._running:
            try:
                if self._requested == request:
                    retag(collection)
                    self.failure = None
                    self._when_done()
            except _Overtaken:
                pass
            except DcmrmError as error:
                self.failure = str(error)
            finally:
                self._served = max(self._served, request)


class _Overtaken(Exception):
    pass


class _Watch(Progress):
    """Ends the job that reports to it. A retag may be ended anywhere: it keeps no state but in the index."""

    def __init__(self, is_overtaken: Callable[[], bool]) -> None:
        self._is_overtaken = is_overtaken

    @contextmanager
    def task(self, title: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        self._check(0)
        yield self._check
        self._check(0)

    def _check(self, amount: int) -> None:
        if self._is_overtaken():
            raise _Overtaken
