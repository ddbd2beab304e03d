"""The whole public interface (docs/api.md). The modules behind these names may change between releases."""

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
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.progress import Progress
from pictag.admin.backup import backup, restore
from pictag.admin.doctor import doctor
from pictag.admin.drop import drop
from pictag.admin.duplicates import duplicates
from pictag.admin.erase_faces import erase_faces
from pictag.admin.migrate import migrate
from pictag.admin.prune import preview_prune, prune
from pictag.admin.status import status
from pictag.collection import Collection
from pictag.corpora.corpus_files import Reading as CorpusReading
from pictag.evaluation import evaluate
from pictag.exchange.photo_records import PhotoRecord, records, show
from pictag.exchange.sidecars import write_sidecars
from pictag.exchange.spreadsheet import write_csv
from pictag.extension.foreign import extend_index, list_index_extensions, undo_index_extension
from pictag.extension.judging import Request as ExtensionRequest
from pictag.extension.runs import extend
from pictag.extension.runs import list_runs as list_extensions
from pictag.extension.runs import preview as preview_extension
from pictag.extension.runs import undo as undo_extension
from pictag.extension.sources import IndexField
from pictag.node.local import LocalNode
from pictag.people.editing import hide_person, merge_people, name_faces, name_person, split_person
from pictag.people.listing import faces_in, faces_to_review, list_faces, list_people
from pictag.people.pictures import face_picture
from pictag.retrieval.foreign import query_builder
from pictag.retrieval.searcher import Searcher, search
from pictag.sync.indexing import index
from pictag.sync.watch import changes
from pictag.tagging.corrections import accept, confirm, forget, reject
from pictag.tagging.foreign import annotate, document_tagger
from pictag.tagging.reasons import explain
from pictag.tagging.retag import retag
from pictag.vocabulary.editing import add_words, export_words, list_words, related_words, remove_words
from pictag.vocabulary.lexicon import read_lexicon, write_lexicon
from pictag.vocabulary.proposals import accept_proposals, list_proposals, refuse_proposals
from pictag.web.server import Server as GalleryServer

__all__ = [
    "Collection",
    "Connection",
    "CorpusReading",
    "DamagedIndex",
    "DcmrmError",
    "EngineError",
    "EngineUnavailable",
    "ExtensionRequest",
    "ExtensionSettings",
    "FileError",
    "GalleryServer",
    "IndexField",
    "LocalNode",
    "ModelError",
    "NotFound",
    "PhotoRecord",
    "Progress",
    "Searcher",
    "StateError",
    "UsageError",
    "accept",
    "accept_proposals",
    "add_words",
    "annotate",
    "backup",
    "changes",
    "confirm",
    "doctor",
    "document_tagger",
    "drop",
    "duplicates",
    "erase_faces",
    "evaluate",
    "explain",
    "export_words",
    "extend",
    "extend_index",
    "face_picture",
    "faces_in",
    "faces_to_review",
    "forget",
    "hide_person",
    "index",
    "list_extensions",
    "list_faces",
    "list_index_extensions",
    "list_people",
    "list_proposals",
    "list_words",
    "merge_people",
    "migrate",
    "name_faces",
    "name_person",
    "preview_extension",
    "preview_prune",
    "prune",
    "query_builder",
    "read_lexicon",
    "records",
    "refuse_proposals",
    "reject",
    "related_words",
    "remove_words",
    "restore",
    "retag",
    "search",
    "show",
    "split_person",
    "status",
    "undo_extension",
    "undo_index_extension",
    "write_csv",
    "write_lexicon",
    "write_sidecars",
]
