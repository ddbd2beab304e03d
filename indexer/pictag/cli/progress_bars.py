"""Progress on standard error: bars in a terminal, and an occasional line in a log."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from dcmrm.progress import Advance, Progress
from pictag.cli.output import printable, tell

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

_FIRST_LINE_SECONDS = 2.0
_LINE_SECONDS = 15.0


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
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            bars.update(task, completed=done, amount=_amount(done, total, unit))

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
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )


@contextmanager
def _lines(title: str, total: int | None, unit: str) -> Iterator[Advance]:
    done, ended = 0, threading.Event()

    def advance(amount: int) -> None:
        nonlocal done
        done += amount

    def report() -> None:
        wait = _FIRST_LINE_SECONDS
        while not ended.wait(wait):
            tell(f"{title}: {_amount(done, total, unit)}" if done or total else f"{title}...")
            wait = _LINE_SECONDS

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield advance
    finally:
        ended.set()
        reporter.join()


def _amount(done: int, total: int | None, unit: str) -> str:
    if unit == "bytes":
        done, total, unit = done // 10**6, total and total // 10**6, "MB"
    return f"{done:,} of {total:,} {unit}".strip() if total else f"{done:,} {unit}".strip()
