"""SigLIP, which puts pictures, their regions and texts in one space. Its libraries are imported on first use."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from dcmrm.arrays import Floats, Ints
from dcmrm.progress import SILENT, Progress
from pictag.encoders.model_files import POOLING_FILE, ModelStore
from pictag.encoders.region_clusters import COUNT, cluster
from pictag.encoders.text_vectors import TextEncoder, TextModel
from pictag.encoders.variants import Variant

if TYPE_CHECKING:
    from PIL.Image import Image

    from pictag.encoders.runtime import Session

TEXT_LENGTH = 64
END = 1


class SiglipEncoder(TextEncoder):
    """An `Encoder`. Any thread may call any method."""

    dimensions = 768
    metric: Literal["cosine"] = "cosine"
    reads_text = True
    region_count = COUNT

    def __init__(self, variant: Variant, home: Path, progress: Progress = SILENT) -> None:
        super().__init__(home, progress)
        self.name, self.recipe = variant.name, variant.recipe
        self.side, self.profile = variant.side, variant.checkpoint.profile
        # The fp32 models are for reference, so they get the main image.
        self.quick = variant.int8
        self._variant = variant
        self._store = ModelStore(home, progress)
        self._picture_lock = threading.Lock()
        self._picture_models: tuple[Session, Session] | None = None

    @property
    def text_recipe(self) -> str:
        return self._variant.text_recipe

    @property
    def is_downloaded(self) -> bool:
        return self._store.has_picture_model(self._variant)

    def load(self) -> None:
        self._loaded()

    def encode_picture(self, picture: Image) -> Floats:
        tokens, owners = self._tokens(picture)
        return self._pool(tokens, np.bincount(owners)[None]).ravel()

    def encode_regions(self, picture: Image) -> tuple[Floats, Floats, Floats]:
        tokens, owners = self._tokens(picture)
        sizes, boxes = cluster(tokens, owners)
        vectors = self._pool(tokens, np.vstack([np.bincount(owners), sizes]))
        return vectors[0], vectors[1:], boxes

    def _tokens(self, picture: Image) -> tuple[Floats, Ints]:
        """The last layer's tokens (n, d), and the token of each patch, row by row."""
        from PIL.Image import Resampling

        pixels = picture.resize((self.side, self.side), Resampling[self._variant.checkpoint.resample])
        tokens, owners = self._loaded()[0].outputs({"pixels": np.asarray(pixels)})
        return tokens, owners.astype(np.int64)

    def _pool(self, tokens: Floats, sizes: Floats | Ints) -> Floats:
        """A vector for each row of `sizes` (k, n), which says how many of each token's patches take part."""
        # A copy: the runtime's own array would pin a piece of its memory pool for as long as it is kept.
        return np.array(self._loaded()[1].run(tokens=tokens, sizes=sizes.astype(np.float32)))

    def _loaded(self) -> tuple[Session, Session]:
        with self._picture_lock:
            self._picture_models = self._picture_models or self._open_picture_models()
            return self._picture_models

    def _open_picture_models(self) -> tuple[Session, Session]:
        from pictag.encoders.runtime import Session, gpu_providers, open_model

        if gpus := gpu_providers():
            # The int8 operators exist for processors only, so a GPU runs the same layers unrounded.
            path = self._store.picture_model(replace(self._variant, int8=False))
            if (session := open_model(path, gpus)).on_gpu:
                self._progress.note(f"Photos are encoded on the GPU ({gpus[0]}), in fp32.")
                return session, Session(path.with_name(POOLING_FILE), gpus)
        path = self._store.picture_model(self._variant)
        return open_model(path), Session(path.with_name(POOLING_FILE))

    def _download_text_model(self) -> None:
        self._store.text_model(self._variant)

    def _open_text_model(self) -> TextModel:
        from pictag.encoders.runtime import open_model

        path = self._store.text_model(self._variant)
        session, tokenise = (
            open_model(path),
            open_tokenizer(path.with_name(self._variant.checkpoint.tokenizer)),
        )
        return lambda texts: session.run(ids=tokenise(texts))


def open_tokenizer(path: Path) -> Callable[[Sequence[str]], Ints]:
    """From texts to their ids (n, 64), as each generation was trained. What does not fit is cut off."""
    pieces: Callable[[str], list[int]]
    if path.suffix == ".json":
        from tokenizers import Tokenizer

        first = Tokenizer.from_file(str(path)).compile()
        pieces, padding = lambda text: first.encode(text).ids, END
    else:
        from sentencepiece import SentencePieceProcessor

        second = SentencePieceProcessor(model_proto=path.read_bytes())
        pieces, padding = lambda text: second.encode(text.lower()), 0

    def token_ids(texts: Sequence[str]) -> Ints:
        rows = [[*pieces(text)[: TEXT_LENGTH - 1], END] for text in texts]
        return np.array([row + [padding] * (TEXT_LENGTH - len(row)) for row in rows], np.int64)

    return token_ids
