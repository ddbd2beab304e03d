"""SigLIP's published files, downloaded once."""

from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils.tqdm import tqdm
from safetensors import SafetensorError, safe_open

from dcmrm.arrays import Floats
from dcmrm.errors import DcmrmError
from dcmrm.progress import Advance, Progress

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
SIZES = {"model.safetensors": 812_672_320, "tokenizer.json": 2_399_357}


def fetch(name: str, folder: Path, progress: Progress) -> Path:
    """The path of one published file. Only a file that `folder` lacks needs the network."""
    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name, folder, REVISION), str):
        return Path(cached)
    with progress.task(f"Downloading SigLIP's {name}", SIZES[name], "bytes") as advance:
        try:
            return Path(
                hf_hub_download(
                    REPOSITORY, name, revision=REVISION, cache_dir=folder, tqdm_class=_bar_for(advance)
                )
            )
        except Exception as error:  # From the client, its HTTP library or its Rust part: no common base.
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise DcmrmError(
                f"The model {REPOSITORY} cannot be downloaded into {folder}: {cause}. "
                "Check the connection to huggingface.co (or set HF_ENDPOINT to a mirror) and that 1.5 GB "
                "are free, then run the command again. --encoder classic needs no download."
            ) from error


def read_tensor(checkpoint: Path, name: str) -> Floats:
    """One tensor. The file is mapped anew each time, so that its pages do not pile up in memory."""
    try:
        with safe_open(checkpoint, "numpy") as tensors:
            tensor: Floats = tensors.get_tensor(name)
    except SafetensorError as error:
        raise DcmrmError(
            f"The downloaded model is damaged: {error}. "
            f"Delete the folder {checkpoint.parents[3]} and run the command again."
        ) from error
    return tensor


def _bar_for(advance: Advance) -> type[tqdm]:
    """The client reports only to a progress bar. This one draws nothing and passes the bytes on."""

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            advance(options.get("initial", 0))

        def update(self, n: float | None = 1) -> None:
            advance(int(n or 0))

        def update_transfer(self, *_: object, **__: object) -> None:
            """Without this, a Xet download opens a second bar and every byte counts twice."""

        set_transfer_postfix_str = update_transfer

    return Bar
