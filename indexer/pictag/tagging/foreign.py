"""Tagging an index that pictag did not make, with pictag's encoders and lexicon."""

import os
from pathlib import Path

from threadpoolctl import threadpool_limits

import dcmrm
from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.errors import FileError, UsageError
from pictag.collection import Collection
from pictag.encoders.catalog import DEFAULT_ENCODER
from pictag.encoders.protocol import Encoder
from pictag.machine import cores
from pictag.media.read import UnreadablePhoto, open_picture
from pictag.photo import AnyPath
from pictag.tagging.retag import check_top
from pictag.vocabulary.lexicon import default_lexicon, read_lexicon


def annotate(
    collection: Collection,
    index: str,
    fields: dcmrm.Fields,
    *,
    root: AnyPath | None = None,
    encoder: str | None = None,
    lexicon: AnyPath | None = None,
    top: int | None = None,
    query: Json | None = None,
) -> dcmrm.AnnotationReport:
    """Tag `index` in the collection's engine. The collection's own index is not used.

    Images are read under `root` only. For stored vectors, `encoder` names the one that made them. Without it they
    may be any model's, and the documents' keywords are the lexicon.
    """
    if bool(fields.image) != bool(root):
        raise UsageError(
            "--image and --root go together: the field, and the folder that its paths lie under."
        )
    if not (fields.image or encoder or fields.keywords or lexicon):
        raise UsageError(
            "Say what the vectors mean: --encoder siglip if that model made them, or --keywords FIELD to learn from."
        )
    check_top(top or 0)
    chosen = collection.open_encoder(encoder or DEFAULT_ENCODER) if encoder or fields.image else None
    images = FolderImages(root, chosen) if root and chosen else None
    words = read_lexicon(Path(lexicon)) if lexicon else default_lexicon() if chosen else []
    # The cores go to the encoder's threads and to the engine.
    with threadpool_limits(1):
        return dcmrm.annotate(
            collection.engine,
            index,
            fields,
            words=words,
            encode_texts=chosen.encode_texts if chosen and chosen.reads_text else None,
            images=images,
            profile=chosen.profile if chosen else None,
            top=top or None,
            query=query,
            progress=collection.progress,
        )


class FolderImages:
    """The images under one folder. Whoever writes the documents chooses the paths, so none may lead out of it."""

    def __init__(self, root: AnyPath, encoder: Encoder) -> None:
        self._root = Path(root).expanduser().resolve()
        if not self._root.is_dir():
            raise FileError(f"{root} is not a folder. Check the path, and that its drive is connected.")
        self._encoder = encoder
        self.recipe = encoder.recipe
        self.workers = cores()
        # Here a model that cannot be had ends the run. Later it would fail every document.
        encoder.load()

    def version(self, name: str) -> str:
        try:
            stat = self._path(name).stat()
        except OSError as error:
            raise FileError(str(error.strerror).lower()) from error
        return f"{stat.st_size}-{stat.st_mtime_ns}"

    def vector(self, name: str) -> Floats:
        try:
            return self._encoder.encode_picture(
                open_picture(self._path(name), self._encoder.side, quick=self._encoder.quick)
            )
        except UnreadablePhoto as error:
            raise FileError(str(error)) from error

    def _path(self, name: str) -> Path:
        if "://" in name or "\0" in name:
            raise FileError("it is not the path of a file, and nothing is fetched from the network")
        path = Path(os.path.realpath(self._root / name))
        if not path.is_relative_to(self._root):
            raise FileError(f"it leads out of {self._root}")
        return path
