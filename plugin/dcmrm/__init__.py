"""Tags, queries and word relations for any index of Elasticsearch or OpenSearch (docs/plugin.md).

The names in `__all__` are the public API. Each is imported on first use, so importing one module stays cheap.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dcmrm.engine.connection import Connection
    from dcmrm.errors import (
        DamagedIndex,
        DcmrmError,
        EngineError,
        EngineUnavailable,
        FileError,
        ModelError,
        NotFound,
        StateError,
        UsageError,
    )
    from dcmrm.foreign.annotation import annotate, undo_annotation
    from dcmrm.foreign.distance import WordRelation, ngd, related_words
    from dcmrm.foreign.items import Fields, Images
    from dcmrm.foreign.query_builder import QueryBuilder
    from dcmrm.foreign.run import AnnotationReport
    from dcmrm.foreign.tagger import DocumentTagger, Tagged, correct
    from dcmrm.progress import Progress
    from dcmrm.words import Word

__all__ = [
    "AnnotationReport",
    "Connection",
    "DamagedIndex",
    "DcmrmError",
    "DocumentTagger",
    "EngineError",
    "EngineUnavailable",
    "Fields",
    "FileError",
    "Images",
    "ModelError",
    "NotFound",
    "Progress",
    "QueryBuilder",
    "StateError",
    "Tagged",
    "UsageError",
    "Word",
    "WordRelation",
    "annotate",
    "correct",
    "ngd",
    "related_words",
    "undo_annotation",
]

_MODULES = {
    "engine.connection": ("Connection",),
    "errors": (
        "DamagedIndex",
        "DcmrmError",
        "EngineError",
        "EngineUnavailable",
        "FileError",
        "ModelError",
        "NotFound",
        "StateError",
        "UsageError",
    ),
    "foreign.annotation": ("annotate", "undo_annotation"),
    "foreign.items": ("Fields", "Images"),
    "foreign.run": ("AnnotationReport",),
    "foreign.tagger": ("DocumentTagger", "Tagged", "correct"),
    "foreign.query_builder": ("QueryBuilder",),
    "foreign.distance": ("WordRelation", "ngd", "related_words"),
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
