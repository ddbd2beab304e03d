"""The folder of models: each is built once from the checkpoint, and appears whole or not at all."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from dcmrm.errors import DcmrmError
from dcmrm.progress import Progress
from pictag.encoders.variants import Variant

MODEL_FILE = "model.onnx"
OVERFLOW_FILE = "overflow.onnx"
TOKENIZER_FILE = "tokenizer.json"


class ModelStore:
    """Finding a built model imports neither the download client nor the graph tools."""

    def __init__(self, home: Path, progress: Progress) -> None:
        self.folder = home / "models"
        self._progress = progress

    def picture_model(self, variant: Variant) -> Path:
        def build(path: Path, checkpoint: Path) -> None:
            from pictag.encoders.towers import write_picture_model

            write_picture_model(path, checkpoint, variant)

        return self._built(variant.recipe, "Preparing the picture model", build)

    def text_model(self, variant: Variant) -> Path:
        """Its tokenizer lies beside it."""

        def build(path: Path, checkpoint: Path) -> None:
            from pictag.encoders.towers import write_text_model

            shutil.copyfile(self._fetch(TOKENIZER_FILE), path.with_name(TOKENIZER_FILE))
            write_text_model(path, checkpoint, variant.int8)

        return self._built(variant.text_recipe, "Preparing the text model", build)

    def _built(self, name: str, title: str, build: Callable[[Path, Path], None]) -> Path:
        folder = self.folder / name
        try:
            if not folder.is_dir():
                self._build(folder, title, build)
        except OSError as error:
            raise DcmrmError(
                f"The model cannot be built in {self.folder}: {error.strerror or error}. "
                "Make that folder writable, with 1.5 GB free, or set PICTAG_HOME to another place."
            ) from error
        return folder / MODEL_FILE

    def _build(self, folder: Path, title: str, build: Callable[[Path, Path], None]) -> None:
        from filelock import FileLock

        from pictag.encoders.products import write_overflow_check

        checkpoint = self._fetch("model.safetensors")
        with self._progress.task(title), FileLock(f"{folder}.lock"):
            if folder.is_dir():
                return
            draft = Path(f"{folder}.partial")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            build(draft / MODEL_FILE, checkpoint)
            write_overflow_check(draft / OVERFLOW_FILE)
            # After a power cut, weights that never reached the disk would load well and give wrong vectors.
            for path in draft.iterdir():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            draft.rename(folder)

    def _fetch(self, name: str) -> Path:
        from pictag.encoders.checkpoint import fetch

        self.folder.mkdir(parents=True, exist_ok=True)
        return fetch(name, self.folder / "hub", self._progress)
