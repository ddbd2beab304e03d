"""How long work reports to whoever started it."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], None]


class Progress:
    """Receives reports and shows nothing. Subclass it to show them. Any thread may report."""

    @contextmanager
    def task(self, title: str, total: int | None = None, unit: str = "") -> Iterator[Advance]:
        """Span one step of a job. Call the yielded function with each amount done, in `unit`s."""
        yield lambda amount: None

    def note(self, message: str) -> None:
        """Pass on a sentence that the user should read, such as a warning."""

    def download(self, name: str, size: int) -> AbstractContextManager[Advance]:
        """A task that counts bytes, and says how many before it begins."""
        amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"
        self.note(f"Downloading {name} ({amount}).")
        return self.task(f"Downloading {name}", size, "bytes")


SILENT = Progress()
