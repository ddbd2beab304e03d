"""The process in which `scan.py` runs `index`."""

import _thread
import logging
import os
import pickle
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from dcmrm.errors import DcmrmError
from dcmrm.progress import Advance, Progress
from pictag.collection import Collection
from pictag.media.content import cause
from pictag.sync.indexing import index, last_exclusions
from pictag.sync.outcome import IndexReport
from pictag.web.api.shapes import readable
from pictag.web.scan import GRACE_SECONDS, SHOWN, FailedFile, Scan

_REPORT_SECONDS = 0.25


@dataclass(eq=False)
class _Task:
    title: str
    total: int | None
    unit: str
    done: int = 0


class _Reporter(Progress):
    """Writes the scan's state to a pipe. Of several tasks it shows the one that began last."""

    def __init__(self, scan: Scan, pipe: int) -> None:
        self.scan, self.report = scan, IndexReport()
        self._pipe = os.fdopen(pipe, "wb")
        self._lock, self._sending = threading.Lock(), threading.Lock()
        self._tasks: list[_Task] = []
        self._notes: deque[str] = deque(maxlen=SHOWN)
        self._idle_title = scan.task

    def note(self, message: str) -> None:
        with self._lock:
            self._notes.append(readable(message))

    @contextmanager
    def task(self, title: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        task = _Task(readable(title), total, unit)

        def advance(amount: int) -> None:
            with self._lock:
                task.done += amount

        with self._lock:
            self._tasks.append(task)
            self._idle_title = "Working"
        try:
            self.send()
            yield advance
        finally:
            with self._lock:
                self._tasks.remove(task)

    def send(self) -> None:
        with self._sending:
            scan, failed = self.scan, self.report.failed
            with self._lock:
                task = self._tasks[-1] if self._tasks else _Task(self._idle_title, None, "")
                scan.task, scan.done, scan.total, scan.unit = task.title, task.done, task.total, task.unit
                scan.notes = list(self._notes)
            scan.added, scan.failures = self.report.added, len(failed)
            scan.failed = [
                FailedFile(path=readable(own.path), reason=readable(own.reason)) for own in failed[:SHOWN]
            ]
            with suppress(OSError):
                self._pipe.write(scan.model_dump_json().encode() + b"\n")
                self._pipe.flush()

    def keep_sending(self) -> None:
        while True:
            time.sleep(_REPORT_SECONDS)
            self.send()


def _stop_at_the_end_of(pipe: int) -> None:
    """It is Ctrl-C to `index`, which then writes the photos that it holds."""
    os.read(pipe, 1)
    _thread.interrupt_main()
    # A gallery that has died cannot kill a run that hangs.
    time.sleep(2 * GRACE_SECONDS)
    os._exit(1)


def main() -> None:
    # Neither what a library prints nor a program that is started here may touch the pipes.
    orders, reports = os.dup(0), os.dup(1)
    os.dup2(null := os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(null, 1)
    logging.getLogger().addHandler(logging.NullHandler())
    warnings.filterwarnings("ignore", module="dcmrm.engine.client")
    # A gallery that was started in the background passes on that Ctrl-C is ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with os.fdopen(orders, "rb", closefd=False) as pipe:
        name, url, home, folder, options, scan = pickle.load(pipe)
    reporter = _Reporter(scan, reports)
    threading.Thread(target=reporter.keep_sending, daemon=True).start()
    try:
        try:
            threading.Thread(target=_stop_at_the_end_of, args=(orders,), daemon=True).start()
            collection = Collection(name, url=url, home=home, progress=reporter)
            index(collection, folder, **options, exclude=last_exclusions(collection), report=reporter.report)
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        scan.state = "done"
    except KeyboardInterrupt:
        scan.state = "stopped"
    except DcmrmError as error:
        scan.state, scan.message = "failed", readable(str(error))
    except OSError as error:
        scan.state, scan.message = (
            "failed",
            readable(f"Cannot use {error.filename or 'a file'}: {cause(error)}."),
        )
    finally:
        reporter.send()


if __name__ == "__main__":
    main()
