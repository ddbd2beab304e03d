"""The options that every command shares, and the only place that reads the environment."""

from __future__ import annotations

import functools
import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

import typer

from dcmrm.engine.connection import Connection
from dcmrm.errors import UsageError
from pictag.cli.output import show_log
from pictag.cli.progress_bars import TerminalProgress

if TYPE_CHECKING:
    from pictag.collection import Collection

_PANEL = "Shared options"
Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        help="The engine, or several nodes separated by commas. Default: PICTAG_URL, or else the local node.",
        rich_help_panel=_PANEL,
    ),
]
IndexName = Annotated[
    str | None,
    typer.Option("--index", help="The index. Default: PICTAG_INDEX, or else photos.", rich_help_panel=_PANEL),
]
CaFile = Annotated[
    Path | None,
    typer.Option(
        "--ca-file",
        help="The authority of the engine's certificate. Default: PICTAG_CA_FILE.",
        rich_help_panel=_PANEL,
    ),
]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="Write the log to standard error.", rich_help_panel=_PANEL)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.", rich_help_panel=_PANEL)]


@dataclass(frozen=True)
class Shared:
    """What the shared options say, before or after the command's name."""

    url: str | None = None
    index: str | None = None
    ca_file: Path | None = None
    json: bool = False

    @functools.cached_property
    def collection(self) -> Collection:
        from pictag.collection import DEFAULT_INDEX, Collection

        name = self.index if self.index is not None else _environment("INDEX") or DEFAULT_INDEX
        return Collection(
            name, url=self._connection(), home=_environment("HOME"), progress=TerminalProgress()
        )

    def _connection(self) -> Connection | None:
        """Secrets come from the environment alone: every user of a machine can read a command line."""
        url, cloud_id = self.url or _environment("URL"), None if self.url else _environment("CLOUD_ID")
        if not (url or cloud_id):
            return None
        ca_file = self.ca_file or _environment("CA_FILE")
        return Connection(
            url,
            cloud_id,
            _environment("API_KEY"),
            _environment("USER"),
            _environment("PASSWORD"),
            Path(ca_file).expanduser() if ca_file else None,
            verify=(_environment("VERIFY_TLS") or "").lower() not in ("0", "false", "no"),
            timeout=_timeout(),
        )


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options. It receives them as its first argument, a `Shared`."""
    hints = get_type_hints(function, include_extras=True)
    _, *own = (
        own.replace(annotation=hints[own.name]) for own in inspect.signature(function).parameters.values()
    )
    keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    parameters = [
        *own,
        keyword("context", annotation=typer.Context),
        keyword("shared_json", annotation=AsJson, default=False),
        keyword("shared_url", annotation=Url, default=None),
        keyword("shared_index", annotation=IndexName, default=None),
        keyword("shared_ca_file", annotation=CaFile, default=None),
        keyword("shared_verbose", annotation=Verbose, default=False),
    ]

    def run(context: typer.Context, **arguments: Any) -> None:
        if arguments.pop("shared_verbose"):
            show_log()
        given = {name: arguments.pop(f"shared_{name}") for name in ("json", "url", "index", "ca_file")}
        before = context.find_root().obj or Shared()
        function(
            replace(before, **{name: value for name, value in given.items() if value is not None}),
            **arguments,
        )

    run.__name__, run.__doc__ = function.__name__, function.__doc__
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _timeout() -> float:
    text = _environment("TIMEOUT") or str(Connection.timeout)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise UsageError(f"PICTAG_TIMEOUT is {text!r}. Give a number of seconds above zero.")
    return float(text)


def _environment(name: str) -> str | None:
    return os.environ.get(f"PICTAG_{name}") or None
