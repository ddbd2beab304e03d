"""Results go to standard output; progress and messages go to standard error."""

import dataclasses
import io
import json
import logging
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any, TextIO

import typer

from pictag.media.files import Failure

# In a name or a keyword, control characters could steer the terminal, and bidirectional overrides could reorder
# the rest of the line. Surrogates cannot be printed. Joiners and direction marks, which scripts need, pass.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Users' text with what a terminal must not be sent written as escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def duration_text(seconds: float) -> str:
    """`0:07`, `12:03` or `1:02:03`."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def print_json(value: object) -> None:
    """One line, safe for a terminal. Records become objects. A path's byte that is not UTF-8 becomes `\\udcXX`."""
    line = json.dumps(value, ensure_ascii=False, default=_plain)
    print(_UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", line))


class _Terminal(io.StringIO):
    def write(self, text: str) -> int:
        return sys.stdout.write(printable(text))


def data_output() -> TextIO:
    """Standard output for paths and CSV: exact in a pipe or a file, and `printable` on a terminal."""
    return _Terminal() if sys.stdout.isatty() else sys.stdout


def say(message: str) -> None:
    """A result in words."""
    print(printable(message))


def tell(message: str) -> None:
    """A message beside the results."""
    print(printable(message), file=sys.stderr)


def show_log() -> None:
    """Send pictag's log, and a line for each request to the engine, to standard error."""
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(name)s: %(message)s", handlers=[_Log()], force=True
    )
    # Below INFO the engine's client also logs what is sent, which holds the owner's words.
    for name, level in (
        ("pictag", logging.DEBUG),
        ("dcmrm", logging.DEBUG),
        ("elastic_transport", logging.INFO),
    ):
        logging.getLogger(name).setLevel(level)


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(self.format(record))


def print_table(
    headings: Sequence[str] | None, rows: Iterable[Sequence[object]], *, piped_headings: bool = False
) -> None:
    """A table in a terminal, and tab-separated lines in a pipe."""
    cells = ([printable("" if cell is None else cell).replace("\n", " ") for cell in row] for row in rows)
    if not sys.stdout.isatty():
        if headings and piped_headings:
            print("\t".join(headings))
        for row in cells:
            print("\t".join(row))
        return
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(heading, overflow="fold") for heading in headings or ("", "")]
    table = Table(*columns, box=None, show_header=bool(headings), pad_edge=False)
    for row in cells:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def report_failures(failures: Sequence[Failure]) -> None:
    """List the inputs that failed, and end with status 1 if there are any."""
    for failure in failures:
        tell(f"Failed: {failure.path}: {failure.reason}")
    if failures:
        raise typer.Exit(1)


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, PurePath):
        return str(value)
    return value.tolist()
