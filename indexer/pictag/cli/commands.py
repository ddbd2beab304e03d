"""The list of commands. Only the one that runs is imported and built, which is a tenth of a search's time."""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperGroup, TyperOption
from typer.main import get_group

# Each is a function, or a Typer with commands of its own, in the order of the help.
_COMMANDS = {
    "index": "index:index",
    "search": "search:search",
    "show": "show:show",
    "confirm": "teach:confirm",
    "accept": "teach:accept",
    "reject": "teach:reject",
    "forget": "teach:forget",
    "explain": "explain:explain",
    "retag": "teach:retag",
    "evaluate": "evaluate:evaluate",
    "extend": "extend:extend",
    "duplicates": "duplicates:duplicates",
    "export": "export:export",
    "serve": "serve:serve",
    "annotate": "annotate:annotate",
    "related": "annotate:related",
    "words": "words:app",
    "people": "people:app",
    "admin": "admin:app",
    "engine": "engine:app",
}
_PARSERS = {"search": "search:SearchCommand"}


class LazyGroup(TyperGroup):
    def __init__(self, **options: Any) -> None:
        options["commands"] = _Commands()
        super().__init__(**options)

    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        found = super().get_command(ctx, cmd_name)
        for command in (found, *getattr(found, "commands", {}).values()) if found else ():
            _with_bare_flags(command.get_params(ctx))
        return found


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Typer's help would show `<bool>` beside a flag, as if it took a value."""
    for own in parameters:
        if isinstance(own, TyperOption) and own.is_flag:
            own.metavar = ""
    return parameters


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return _built(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


@cache
def _built(name: str) -> Any:
    holder, own = typer.Typer(), resolve_name(f"pictag.cli.{_COMMANDS[name]}")
    if isinstance(own, typer.Typer):
        holder.add_typer(own, name=name)
    else:
        holder.command(name, cls=resolve_name(f"pictag.cli.{_PARSERS[name]}") if name in _PARSERS else None)(
            own
        )
    return get_group(holder).commands[name]
