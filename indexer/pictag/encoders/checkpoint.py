"""SigLIP's published files, downloaded once."""

import io
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import safe_open
from tqdm import tqdm

from dcmrm.arrays import Floats
from dcmrm.errors import DcmrmError
from dcmrm.progress import Advance, Progress

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
SIZES = {WEIGHTS: 812_672_320, TOKENIZER: 2_399_357}


def fetch(name: str, folder: Path, progress: Progress) -> Path:
    """The path of one published file. Only a file that `folder` lacks needs the network."""
    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name, folder, REVISION), str):
        return Path(cached)
    with progress.task(f"Downloading SigLIP ({name})", SIZES[name], "bytes") as advance:
        try:
            return Path(
                hf_hub_download(
                    REPOSITORY, name, revision=REVISION, cache_dir=folder, tqdm_class=_reporting_to(advance)
                )
            )
        # The client's errors have no common base: they come from it, its HTTP library or its Rust part.
        except Exception as error:
            cause = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
            raise DcmrmError(
                f"The model {REPOSITORY} cannot be downloaded into {folder}: {cause}. "
                "Check the connection to huggingface.co (or set HF_ENDPOINT to a mirror) and that 1.2 GB are "
                "free, then run the command again. `--encoder classic` needs no download."
            ) from error


def read_tensor(weights: Path, name: str) -> Floats:
    """One tensor. The file is mapped anew each time, so that its pages do not pile up in memory."""
    with safe_open(weights, "numpy") as tensors:
        tensor: Floats = tensors.get_tensor(name)
    return tensor


def _reporting_to(advance: Advance) -> Any:
    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *, initial: int = 0, **_: object) -> None:
            super().__init__(file=io.StringIO(), disable=True)
            advance(initial)

        def update(self, n: int = 1) -> None:
            advance(n)

    return Bar
