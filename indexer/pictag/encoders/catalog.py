"""The encoders, by the names that `--encoder` takes."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from dcmrm.errors import UsageError
from dcmrm.progress import SILENT, Progress
from pictag.encoders.variants import VARIANTS

if TYPE_CHECKING:
    from pictag.encoders.protocol import Encoder

ENCODER_NAMES = (*VARIANTS, "classic")
DEFAULT_ENCODER = "siglip2"
OWN_PREFIX = "onnx:"


def open_encoder(name: str, home: Path, progress: Progress = SILENT) -> Encoder:
    """The encoder of that name, which keeps its models under `home`. Nothing is loaded until it is used."""
    if name in VARIANTS:
        from pictag.encoders.siglip import SiglipEncoder

        return SiglipEncoder(VARIANTS[name], home, progress)
    if name == "classic":
        from pictag.encoders.classic import ClassicEncoder

        return ClassicEncoder()
    if name.startswith(OWN_PREFIX) and (folder := name.removeprefix(OWN_PREFIX)):
        from pictag.encoders.own_model import OwnEncoder

        return OwnEncoder(OWN_PREFIX + os.path.abspath(os.path.expanduser(folder)), home, progress)
    raise UsageError(
        f"There is no encoder named {name!r}. Choose one of: {', '.join(ENCODER_NAMES)}, or {OWN_PREFIX}FOLDER."
    )
