"""Progress on standard error: bars in a terminal, and an occasional line in a log."""

from __future__ import annotations

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from dcmrm.progress import Advance, Progress
from pictag.cli.output import printable, tell

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

_FIRST_LINE_SECONDS = 2.0
_LINE_SECONDS = 15.0
# The pace of a shorter time says little.
_ESTIMATE_SECONDS = 3.0


class TerminalProgress(Progress):
    """Quick steps leave no trace."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bars: Bars | None = None

    def task(self, title: str, total: int | None = None, unit: str = "") -> AbstractContextManager[Advance]:  # type: ignore[override]
        return (self._bar if sys.stderr.isatty() else _lines)(printable(title), total, unit)

    def note(self, message: str) -> None:
        tell(message)

    @contextmanager
    def _bar(self, title: str, total: int | None, unit: str) -> Iterator[Advance]:
        with self._lock:
            bars = self._bars = self._bars or _new_bars()
            task = bars.add_task(title, total=total, amount="")
            bars.start()
        tally = Tally(total, unit)

        def advance(amount: int) -> None:
            tally.advance(amount)
            bars.update(task, completed=tally.done, amount=str(tally))

        try:
            yield advance
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


def _new_bars() -> Bars:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[amount]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )


@contextmanager
def _lines(title: str, total: int | None, unit: str) -> Iterator[Advance]:
    tally, ended = Tally(total, unit), threading.Event()

    def report() -> None:
        wait = _FIRST_LINE_SECONDS
        while not ended.wait(wait):
            tell(f"{title}: {tally}" if tally.done or total else f"{title}...")
            wait = _LINE_SECONDS

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield tally.advance
    finally:
        ended.set()
        reporter.join()


class Tally:
    """How much of a task is done, and how long the rest will take at the pace so far."""

    def __init__(self, total: int | None, unit: str, clock: Callable[[], float] = time.monotonic) -> None:
        self.done = 0
        self._total, self._unit, self._clock = total, unit, clock
        # The time and the count after the first step, which also loads a model or resumes a download.
        self._first: tuple[float, int] | None = None

    def advance(self, amount: int) -> None:
        self.done += amount
        self._first = self._first or (self._clock(), self.done)

    def __str__(self) -> str:
        done, total, unit = self.done, self._total, self._unit
        if unit == "bytes":
            done, total, unit = done // 10**6, total and total // 10**6, "MB"
        amount = f"{done:,} of {total:,} {unit}" if total else f"{done:,} {unit}"
        return amount.strip() + self._time_left()

    def _time_left(self) -> str:
        if not (self._first and self._total and self._first[1] < self.done < self._total):
            return ""
        spent = self._clock() - self._first[0]
        left = spent * (self._total - self.done) / (self.done - self._first[1])
        return f", about {_rough_duration(left)} left" if spent >= _ESTIMATE_SECONDS else ""


def _rough_duration(seconds: float) -> str:
    if seconds <= 55:
        return f"{5 * math.ceil(seconds / 5)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
