"""How long work reports to whoever started it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]


class Progress:
    """Receives reports and shows nothing. Subclass it to show them. Any thread may report."""

    @contextmanager
    def task(self, title: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        """Span one step of a job. Call the yielded function with each amount done, in `unit`s."""
        yield lambda amount: None

    def note(self, message: str) -> None:
        """Pass on a sentence that the user should read, such as a warning."""


SILENT = Progress()
