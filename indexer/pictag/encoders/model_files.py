"""The folder of models: each is built from the downloaded checkpoint, and appears whole or not at all.

A checkpoint is several times the size of the models, so it is deleted once an encoder has all that it needs.
"""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from dcmrm.errors import ModelError
from dcmrm.progress import Advance, Progress
from pictag.encoders.variants import VARIANTS, WEIGHTS_FILE, Checkpoint, Variant

MODEL_FILE = "model.onnx"
OVERFLOW_FILE = "overflow.onnx"
POOLING_FILE = "pooling.onnx"
KEEP_FILE = "keep"
"""With a file of this name in `models/hub`, the checkpoints stay, for whoever tries one encoder after another."""


class ModelStore:
    """Finding a built model imports neither the download client nor the graph tools."""

    def __init__(self, home: Path, progress: Progress) -> None:
        self.folder = home / "models"
        self._hub = self.folder / "hub"
        self._progress = progress

    def has_picture_model(self, variant: Variant) -> bool:
        """Whether it is built, or can be built from an earlier download."""
        return self._pictures(variant).is_dir() or self._has_weights(variant)

    def picture_model(self, variant: Variant) -> Path:
        """Its pooling head lies beside it."""
        return self._provide(self._pictures(variant), variant, self._build_pictures)

    def text_model(self, variant: Variant) -> Path:
        """Its tokenizer lies beside it."""
        return self._provide(self.folder / variant.text_recipe, variant, self._build_texts)

    def _pictures(self, variant: Variant) -> Path:
        return self.folder / f"{variant.recipe}-tokens"

    def _has_weights(self, variant: Variant) -> bool:
        return downloaded(variant.checkpoint, WEIGHTS_FILE, self._hub) is not None

    def _has_surplus(self) -> bool:
        """A link may lead to a cache that other programs share, so nothing is deleted behind one."""
        return os.path.isdir(self._hub) and not (
            self._hub.is_symlink() or os.path.exists(self._hub / KEEP_FILE)
        )

    def _provide(self, folder: Path, variant: Variant, build: Callable[[Variant], None]) -> Path:
        try:
            if not folder.is_dir():
                self.folder.mkdir(parents=True, exist_ok=True)
                with self._lock():
                    build(variant)
                    self._discard_downloads(variant)
            elif self._has_surplus():
                # An earlier release or an interrupted run left it. A search waits for nobody's download.
                with suppress(OSError, ModelError), self._lock(timeout=0):
                    self._discard_downloads(variant)
        except OSError as error:
            raise ModelError(
                f"The model cannot be built in {self.folder}: {error.strerror or error}. Make that folder "
                f"writable, with {variant.checkpoint.room} free, or set PICTAG_HOME to another place."
            ) from error
        return folder / MODEL_FILE

    def _lock(self, timeout: float = -1) -> Any:
        from filelock import FileLock

        return FileLock(self.folder / "build.lock", timeout=timeout)

    def _discard_downloads(self, variant: Variant) -> None:
        """First build the encoder's other models, which would otherwise need the download again."""
        if not self._has_surplus():
            return
        if self._has_weights(variant):
            from pictag.encoders.runtime import gpu_providers

            named = VARIANTS.get(variant.name, variant)
            self._build_pictures(named)
            self._build_texts(named)
            if gpu_providers():
                self._build_pictures(replace(named, int8=False))
        shutil.rmtree(self._hub, ignore_errors=True)

    def _build_pictures(self, variant: Variant) -> None:
        def write(path: Path, weights: Path) -> None:
            from pictag.encoders.towers import write_picture_model, write_pooling_model

            write_picture_model(path, weights, variant)
            write_pooling_model(path.with_name(POOLING_FILE), weights)
            # Earlier releases kept the model with its head in one file, which nothing reads now.
            shutil.rmtree(self.folder / variant.recipe, ignore_errors=True)

        self._build(self._pictures(variant), "Preparing the picture model", variant.checkpoint, write)

    def _build_texts(self, variant: Variant) -> None:
        checkpoint = variant.checkpoint

        def write(path: Path, weights: Path) -> None:
            from pictag.encoders.towers import write_text_model

            tokenizer = fetch(checkpoint, checkpoint.tokenizer, self._hub, self._progress)
            shutil.copyfile(tokenizer, path.with_name(checkpoint.tokenizer))
            write_text_model(path, weights, variant)

        self._build(self.folder / variant.text_recipe, "Preparing the text model", checkpoint, write)

    def _build(
        self, folder: Path, title: str, checkpoint: Checkpoint, write: Callable[[Path, Path], None]
    ) -> None:
        if folder.is_dir():
            return
        from pictag.encoders.graph import write_overflow_check

        weights = fetch(checkpoint, WEIGHTS_FILE, self._hub, self._progress)
        with self._progress.task(title):
            draft = Path(f"{folder}.partial")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            write(draft / MODEL_FILE, weights)
            write_overflow_check(draft / OVERFLOW_FILE)
            # After a power cut, weights that never reached the disk would load well and give wrong vectors.
            for path in draft.iterdir():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            draft.rename(folder)


def downloaded(checkpoint: Checkpoint, name: str, folder: Path) -> Path | None:
    """The path of one published file, if `folder` has it."""
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(checkpoint.repository, name, folder, checkpoint.revision)
    return Path(cached) if isinstance(cached, str) else None


def fetch(checkpoint: Checkpoint, name: str, folder: Path, progress: Progress) -> Path:
    """The path of one published file. Only a file that `folder` lacks needs the network."""
    from huggingface_hub import hf_hub_download

    if cached := downloaded(checkpoint, name, folder):
        return cached
    part = "the model" if name == WEIGHTS_FILE else "the tokenizer of"
    with progress.download(f"{part} {checkpoint.repository}", checkpoint.sizes[name]) as advance:
        try:
            return Path(
                hf_hub_download(
                    checkpoint.repository,
                    name,
                    revision=checkpoint.revision,
                    cache_dir=folder,
                    tqdm_class=_bar_for(advance),
                )
            )
        except Exception as error:  # From the client, its HTTP library or its Rust part: no common base.
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(
                f"The model {checkpoint.repository} cannot be downloaded into {folder}: {cause}. "
                f"Check the connection to huggingface.co (or set HF_ENDPOINT to a mirror) and that {checkpoint.room} "
                "are free, then run the command again. --encoder classic needs no download."
            ) from error


def _bar_for(advance: Advance) -> Any:
    """The client reports only to a progress bar. This one draws nothing and passes the bytes on."""

    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # Its monitor is a thread that never ends.

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            advance(options.get("initial", 0))

        def update(self, n: float | None = 1) -> None:
            advance(int(n or 0))

        def update_transfer(self, *_: object, **__: object) -> None:
            """Without this, a Xet download opens a second bar and every byte counts twice."""

        set_transfer_postfix_str = update_transfer

    return Bar
