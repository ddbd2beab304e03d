"""Tags, queries and word relations for any index of Elasticsearch or OpenSearch (docs/plugin.md).

The names in `__all__` are the public API. Each is imported on first use, so importing one module stays cheap.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dcmrm.engine.connection import Connection
    from dcmrm.errors import DcmrmError, UsageError
    from dcmrm.plugin.annotation import annotate, undo_annotation
    from dcmrm.plugin.images import Images
    from dcmrm.plugin.items import Fields
    from dcmrm.plugin.query import QueryBuilder
    from dcmrm.plugin.relations import WordRelation, ngd, related_words
    from dcmrm.plugin.report import AnnotationReport
    from dcmrm.progress import Progress
    from dcmrm.words import Word

__all__ = [
    "AnnotationReport",
    "Connection",
    "DcmrmError",
    "Fields",
    "Images",
    "Progress",
    "QueryBuilder",
    "UsageError",
    "Word",
    "WordRelation",
    "annotate",
    "ngd",
    "related_words",
    "undo_annotation",
]

_MODULES = {
    "engine.connection": ("Connection",),
    "errors": ("DcmrmError", "UsageError"),
    "plugin.annotation": ("annotate", "undo_annotation"),
    "plugin.images": ("Images",),
    "plugin.items": ("Fields",),
    "plugin.query": ("QueryBuilder",),
    "plugin.relations": ("WordRelation", "ngd", "related_words"),
    "plugin.report": ("AnnotationReport",),
    "progress": ("Progress",),
    "words": ("Word",),
}

# Hidden from type checkers, which would otherwise take any misspelt name for an `object`.
if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
