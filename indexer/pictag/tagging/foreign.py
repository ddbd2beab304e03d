"""Tagging an index that pictag did not make, with pictag's encoders and lexicon."""

import os
import re
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import dcmrm
from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.errors import FileError, UsageError
from dcmrm.foreign.foreign_index import ForeignIndex
from dcmrm.foreign.state import State
from dcmrm.foreign.tag_field import DEFAULT_FIELD, TagField
from dcmrm.foreign.tagger import Settings
from pictag.collection import Collection
from pictag.encoders.catalog import DEFAULT_ENCODER
from pictag.encoders.protocol import Encoder
from pictag.machine import cores
from pictag.media.fetch import CONNECTIONS, Fetcher
from pictag.media.read import NotAPhoto, UnreadablePhoto, open_picture
from pictag.photo import AnyPath
from pictag.tagging.top import check_top
from pictag.vocabulary.lexicon import default_lexicon, read_lexicon

Roots = AnyPath | Sequence[AnyPath] | None
"""Folders, and prefixes of addresses. A relative name lies under the first."""


def annotate(
    collection: Collection,
    index: str,
    fields: dcmrm.Fields,
    *,
    root: Roots = None,
    encoder: str | None = None,
    lexicon: AnyPath | None = None,
    top: int | None = None,
    query: Json | None = None,
    knn: bool | None = None,
    again: bool = False,
    shard: tuple[int, int] = (0, 1),
    follow: Callable[[dcmrm.AnnotationReport], bool] | None = None,
) -> dcmrm.AnnotationReport:
    """Tag `index` in the collection's engine. The collection's own index is not used.

    Images are read under `root` only. For stored vectors, `encoder` names the one that made them. Without it they
    may be any model's, and the documents' keywords are the lexicon. The rest is as for `dcmrm.annotate`.
    """
    if bool(fields.image) != bool(root):
        raise UsageError(
            "--image and --root go together: the field, and the folder or address that its names lie under."
        )
    if not (fields.image or encoder or fields.keywords or lexicon):
        raise UsageError(
            f"Say what the vectors mean: --encoder {DEFAULT_ENCODER} if that model made them, "
            "or --keywords FIELD to learn from."
        )
    check_top(top or 0)
    if fields.image and not encoder:
        # Another encoder would read every image again.
        state = State.own(TagField(ForeignIndex(collection.engine, index), fields.tags))
        head = state.mapping() and state.models.head()
        encoder = (head and Settings.of(head).encoder) or DEFAULT_ENCODER
    chosen = collection.open_encoder(encoder) if encoder else None
    words = read_lexicon(Path(lexicon)) if lexicon else default_lexicon() if chosen else []
    # The cores go to the encoder's threads and to the engine.
    with threadpool_limits(1):
        return dcmrm.annotate(
            collection.engine,
            index,
            fields,
            words=words,
            encode_texts=chosen.encode_texts if chosen and chosen.reads_text else None,
            images=RootedImages(root, chosen) if root and chosen else None,
            profile=chosen.profile if chosen else None,
            encoder=chosen.name if chosen else "",
            top=top or None,
            query=query,
            knn=knn,
            again=again,
            shard=shard,
            follow=follow,
            progress=collection.progress,
        )


def document_tagger(
    collection: Collection, index: str, field: str = DEFAULT_FIELD, *, root: Roots = None
) -> dcmrm.DocumentTagger:
    """Tags documents at ingest as the last `annotate` would, with its encoder. Images are read under `root` only."""
    settings = settings_of(collection, index, field)
    if bool(settings.fields.image) != bool(root):
        raise UsageError(
            f"The index {index} is tagged by its vectors. Leave --root out."
            if root
            else f"The index {index} is tagged by its images. Say with --root where they lie."
        )
    images = (
        RootedImages(root, collection.open_encoder(settings.encoder or DEFAULT_ENCODER)) if root else None
    )
    return dcmrm.DocumentTagger(collection.engine, index, field, images=images)


def settings_of(collection: Collection, index: str, field: str) -> Settings:
    """Those of the index's last `annotate`."""
    head = State.of(TagField(ForeignIndex(collection.engine, index), field)).models.head()
    assert head
    return Settings.of(head)


class RootedImages:
    """The images under some roots. Whoever writes the documents chooses the names, so none may lead out of those."""

    def __init__(self, roots: AnyPath | Sequence[AnyPath], encoder: Encoder) -> None:
        names = [os.fspath(own) for own in ([roots] if isinstance(roots, str | os.PathLike) else roots)]
        self._folders = [Path(own).expanduser().resolve() for own in names if not _is_address(own)]
        for folder in self._folders:
            if not folder.is_dir():
                raise FileError(f"{folder} is not a folder. Check the path, and that its drive is connected.")
        self._fetcher, self._starts_remote = Fetcher(list(filter(_is_address, names))), _is_address(names[0])
        self._encoder, self._cores = encoder, threading.Semaphore(cores())
        self.recipe = encoder.recipe
        self.workers = cores() if len(self._folders) == len(names) else max(cores(), CONNECTIONS)
        self.watched = bool(self._folders)
        # Here a model that cannot be had ends the run. Later it would fail every document.
        encoder.load()

    def version(self, name: str) -> str:
        if address := self._address(name):
            return self._fetcher.version(address)
        try:
            stat = self._path(name).stat()
        except OSError as error:
            raise FileError(str(error.strerror).lower()) from error
        return f"{stat.st_size}-{stat.st_mtime_ns}"

    def vector(self, name: str) -> Floats:
        if not (address := self._address(name)):
            return self._encode(self._path(name))
        # Windows would not open a named temporary file a second time.
        with tempfile.TemporaryDirectory(prefix="pictag-") as folder:
            with (path := Path(folder, "download")).open("wb") as file:
                self._fetcher.download(address, file)
            return self._encode(path)

    def _encode(self, path: Path) -> Floats:
        with self._cores:
            try:
                picture = open_picture(path, self._encoder.side, quick=self._encoder.quick)
            except (NotAPhoto, UnreadablePhoto) as error:
                raise FileError(str(error)) from error
            return np.vstack(self._encoder.encode_regions(picture)[:2])

    def _address(self, name: str) -> str | None:
        if _is_address(name):
            return name
        return self._fetcher.absolute(name) if self._starts_remote else None

    def _path(self, name: str) -> Path:
        if "\0" in name:
            raise FileError("it is not the path of a file")
        path = Path(os.path.realpath(self._folders[0] / name))
        if not any(map(path.is_relative_to, self._folders)):
            raise FileError(f"it leads out of {self._folders[0]}")
        return path


def _is_address(name: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]*://", name) is not None
