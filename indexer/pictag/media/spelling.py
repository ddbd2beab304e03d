"""One spelling for a path that was typed, on disks that ignore letter case, as those of Windows and macOS do."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from pictag.media.files import is_placeholder, name_key


def disk_path(typed: str | os.PathLike[str]) -> str:
    """The absolute path as a walk would spell it. Links are kept, and so are names that do not exist."""
    return disk_paths([typed])[0]


def disk_paths(typed: Iterable[str | os.PathLike[str]]) -> list[str]:
    """As `disk_path`, listing no folder twice."""
    names_in = cache(_names_in)
    return [_respelled(os.path.abspath(os.path.expanduser(path)), names_in) for path in typed]


def _respelled(path: str, names_in: Callable[[str], set[str]]) -> str:
    folder, name = os.path.split(path)
    if not name:
        return path.upper() if path[1:2] == ":" else path
    folder = _respelled(folder, names_in)
    if _ignores_case(folder, name) and name not in (names := names_in(folder)):
        name = min((own for own in names if name_key(own) == name_key(name)), default=name)
    return os.path.join(folder, name)


def _ignores_case(folder: str, name: str) -> bool:
    """Whether the name also exists in the opposite case. No disk takes `SS` for `ß`."""
    opposite = "".join(other if len(other := letter.swapcase()) == 1 else letter for letter in name)
    return opposite != name and all(os.path.lexists(os.path.join(folder, own)) for own in (opposite, name))


def _names_in(folder: str) -> set[str]:
    with suppress(OSError):
        if not is_placeholder(folder):
            return set(os.listdir(folder))
    return set()
