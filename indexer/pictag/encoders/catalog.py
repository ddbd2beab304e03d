"""The encoders, by the names that `--encoder` takes."""

from pathlib import Path

from dcmrm.errors import UsageError
from dcmrm.progress import SILENT, Progress
from pictag.encoders.protocol import Encoder

ENCODER_NAMES = ("siglip", "siglip-fast", "siglip-fp32", "classic")
DEFAULT_ENCODER = "siglip"


def open_encoder(name: str, home: Path, progress: Progress = SILENT) -> Encoder:
    """The encoder of that name, which keeps its models under `home`. Nothing is loaded until it is used."""
    if name not in ENCODER_NAMES:
        raise UsageError(f"There is no encoder named {name!r}. Choose one of: {', '.join(ENCODER_NAMES)}.")
    if name == "classic":
        from pictag.encoders.classic import ClassicEncoder

        return ClassicEncoder()
    from pictag.encoders.siglip import SiglipEncoder
    from pictag.encoders.variants import VARIANTS

    return SiglipEncoder(VARIANTS[name], home, progress)
