"""Tags a photo collection, learns from its keywords, and makes it searchable.

The public interface is what `pictag.api` lists, and `from pictag import Collection, index` reaches it too.
No module may be named as one of those functions, since importing it would hide the function.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pictag.api import *  # noqa: F403
else:

    def __getattr__(name):
        """The jobs are imported on first use, which keeps `pictag --help` quick."""
        if name != "__all__" and (name.startswith("_") or find_spec(f"{__name__}.{name}")):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("pictag.api"), name)
