"""The folder of models: each is built once from the downloaded checkpoint, and appears whole or not at all."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dcmrm.errors import ModelError
from dcmrm.progress import Advance, Progress
from pictag.encoders.variants import WEIGHTS_FILE, Checkpoint, Variant

MODEL_FILE = "model.onnx"
OVERFLOW_FILE = "overflow.onnx"
POOLING_FILE = "pooling.onnx"


class ModelStore:
    """Finding a built model imports neither the download client nor the graph tools."""

    def __init__(self, home: Path, progress: Progress) -> None:
        self.folder = home / "models"
        self._progress = progress

    def has_picture_model(self, variant: Variant) -> bool:
        """Whether it is built, or can be built from an earlier download."""
        built = self.folder / f"{variant.recipe}-tokens"
        return built.is_dir() or downloaded(variant.checkpoint, WEIGHTS_FILE, self.folder / "hub") is not None

    def picture_model(self, variant: Variant) -> Path:
        """Its pooling head lies beside it."""

        def build(path: Path, weights: Path) -> None:
            from pictag.encoders.towers import write_picture_model, write_pooling_model

            write_picture_model(path, weights, variant)
            write_pooling_model(path.with_name(POOLING_FILE), weights)
            # Earlier releases kept the model with its head in one file, which nothing reads now.
            shutil.rmtree(self.folder / variant.recipe, ignore_errors=True)

        return self._built(
            f"{variant.recipe}-tokens", "Preparing the picture model", variant.checkpoint, build
        )

    def text_model(self, variant: Variant) -> Path:
        """Its tokenizer lies beside it."""
        checkpoint = variant.checkpoint

        def build(path: Path, weights: Path) -> None:
            from pictag.encoders.towers import write_text_model

            shutil.copyfile(
                self._fetch(checkpoint, checkpoint.tokenizer), path.with_name(checkpoint.tokenizer)
            )
            write_text_model(path, weights, variant)

        return self._built(variant.text_recipe, "Preparing the text model", checkpoint, build)

    def _built(
        self, name: str, title: str, checkpoint: Checkpoint, build: Callable[[Path, Path], None]
    ) -> Path:
        folder = self.folder / name
        try:
            if not folder.is_dir():
                self._build(folder, title, self._fetch(checkpoint, WEIGHTS_FILE), build)
        except OSError as error:
            raise ModelError(
                f"The model cannot be built in {self.folder}: {error.strerror or error}. "
                f"Make that folder writable, with {checkpoint.room} free, or set PICTAG_HOME to another place."
            ) from error
        return folder / MODEL_FILE

    def _build(self, folder: Path, title: str, weights: Path, build: Callable[[Path, Path], None]) -> None:
        from filelock import FileLock

        from pictag.encoders.graph import write_overflow_check

        with self._progress.task(title), FileLock(f"{folder}.lock"):
            if folder.is_dir():
                return
            draft = Path(f"{folder}.partial")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            build(draft / MODEL_FILE, weights)
            write_overflow_check(draft / OVERFLOW_FILE)
            # After a power cut, weights that never reached the disk would load well and give wrong vectors.
            for path in draft.iterdir():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            draft.rename(folder)

    def _fetch(self, checkpoint: Checkpoint, name: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return fetch(checkpoint, name, self.folder / "hub", self._progress)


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
    with progress.task(f"Downloading SigLIP's {name}", checkpoint.sizes[name], "bytes") as advance:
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
