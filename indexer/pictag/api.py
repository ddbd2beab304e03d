"""The whole public interface (docs/api.md). The modules behind these names may change between releases."""

from dcmrm.engine.connection import Connection
from dcmrm.errors import DcmrmError, UsageError
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.progress import Progress
from pictag.corpora.files import Reading as CorpusReading
from pictag.jobs.admin.backup import backup
from pictag.jobs.admin.doctor import doctor
from pictag.jobs.admin.drop import drop
from pictag.jobs.admin.migrate import migrate
from pictag.jobs.admin.prune import preview_prune, prune
from pictag.jobs.admin.restore import restore
from pictag.jobs.admin.status import status
from pictag.jobs.annotate import annotate
from pictag.jobs.collection import Collection
from pictag.jobs.corrections import confirm, forget, reject
from pictag.jobs.evaluate import evaluate
from pictag.jobs.explain import explain
from pictag.jobs.export import write_csv, write_sidecars
from pictag.jobs.extension.analysis import Request as ExtensionRequest
from pictag.jobs.extension.history import list_runs as list_extensions
from pictag.jobs.extension.history import undo as undo_extension
from pictag.jobs.extension.run import extend
from pictag.jobs.extension.run import preview as preview_extension
from pictag.jobs.extension.sources import IndexField
from pictag.jobs.index import index
from pictag.jobs.records import PhotoRecord, records, show
from pictag.jobs.retag import retag
from pictag.jobs.search import Searcher, search
from pictag.jobs.watch import changes
from pictag.jobs.words import add_words, list_words, related_words, remove_words
from pictag.node.local import LocalNode
from pictag.web.server import Server as GalleryServer

__all__ = [
    "Collection",
    "Connection",
    "CorpusReading",
    "DcmrmError",
    "ExtensionRequest",
    "ExtensionSettings",
    "GalleryServer",
    "IndexField",
    "LocalNode",
    "PhotoRecord",
    "Progress",
    "Searcher",
    "UsageError",
    "add_words",
    "annotate",
    "backup",
    "changes",
    "confirm",
    "doctor",
    "drop",
    "evaluate",
    "explain",
    "extend",
    "forget",
    "index",
    "list_extensions",
    "list_words",
    "migrate",
    "preview_extension",
    "preview_prune",
    "prune",
    "records",
    "reject",
    "related_words",
    "remove_words",
    "restore",
    "retag",
    "search",
    "show",
    "status",
    "undo_extension",
    "write_csv",
    "write_sidecars",
]
