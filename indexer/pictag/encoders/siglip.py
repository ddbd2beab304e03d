"""SigLIP, which puts pictures and texts in one space. Its libraries are imported on first use."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.profile import SIGLIP
from dcmrm.progress import SILENT, Progress
from pictag.encoders.shipped import read_shipped
from pictag.encoders.store import ModelStore
from pictag.encoders.text_cache import TextCache
from pictag.encoders.variants import Variant

if TYPE_CHECKING:
    from PIL.Image import Image

    from pictag.encoders.runtime import Session
    from pictag.encoders.text_model import TextModel

# Fewer texts than this take under half a second, and a search should not flash a progress bar.
MANY_TEXTS = 20


class SiglipEncoder:
    """An `Encoder`. Any thread may call any method."""

    dimensions = 768
    metric: Literal["cosine"] = "cosine"
    profile = SIGLIP
    reads_text = True

    def __init__(self, variant: Variant, home: Path, progress: Progress = SILENT) -> None:
        self.name, self.recipe, self.side = variant.name, variant.recipe, variant.side
        self.quick = variant.quick
        self._variant = variant
        self._progress = progress
        self._store = ModelStore(home, progress)
        self._cache = TextCache(self._store.folder / f"{variant.text_recipe}.sqlite")
        self._picture_lock, self._text_lock = threading.Lock(), threading.Lock()
        self._picture_model: Session | None = None
        self._text_model: TextModel | None = None

    def load(self) -> None:
        self._loaded_picture_model()

    def encode_picture(self, picture: Image) -> Floats:
        from PIL.Image import Resampling

        pixels = np.asarray(picture.resize((self.side, self.side), Resampling.BICUBIC))
        # A copy: the runtime's own array would pin a piece of its memory pool for as long as it is kept.
        return np.array(self._loaded_picture_model().run(pixels=pixels)[0])

    def encode_texts(self, texts: Sequence[str], *, cache: bool = True) -> Floats:
        # Neither the tokenizer nor SQLite takes the lone surrogates that stand for undecodable bytes.
        texts = [text.encode(errors="ignore").decode() for text in texts]
        vectors = self._known(texts) if cache else {}
        if missing := [text for text in dict.fromkeys(texts) if text not in vectors]:
            model = self._loaded_text_model()
            progress = self._progress if len(missing) >= MANY_TEXTS else SILENT
            with (
                progress.task("Encoding words", len(missing), "words") as advance,
                closing(model.encode(missing)) as batches,
            ):
                for batch in batches:
                    vectors |= batch
                    if cache:
                        self._cache.write(batch)
                    advance(len(batch))
        return np.array([vectors[text] for text in texts], np.float32).reshape(-1, self.dimensions)

    def release_text_model(self) -> None:
        self._text_model = None

    def _known(self, texts: Sequence[str]) -> dict[str, Floats]:
        vectors = self._cache.read(texts)
        if shipped := read_shipped(self._variant.text_recipe, {*texts} - vectors.keys()):
            # Built now all the same, so that the first search for a sentence needs no network.
            self._store.text_model(self._variant)
            self._cache.write(shipped)
        return vectors | shipped

    def _loaded_picture_model(self) -> Session:
        with self._picture_lock:
            if self._picture_model is None:
                self._picture_model = self._open_picture_model()
            return self._picture_model

    def _open_picture_model(self) -> Session:
        from pictag.encoders.runtime import gpu_providers, open_model

        if gpus := gpu_providers():
            # The int8 operators exist for processors only, so a GPU runs the same layers unrounded.
            session = open_model(self._store.picture_model(replace(self._variant, int8=False)), gpus)
            if session.on_gpu:
                self._progress.note(f"Photos are encoded on the GPU ({gpus[0]}), in fp32.")
                return session
        return open_model(self._store.picture_model(self._variant))

    def _loaded_text_model(self) -> TextModel:
        from pictag.encoders.text_model import TextModel

        with self._text_lock:
            if (model := self._text_model) is None:
                model = self._text_model = TextModel(self._store.text_model(self._variant))
            return model
