"""The paper's 64 colour and texture features, for the whole picture and for four regions of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from dcmrm.errors import UsageError
from dcmrm.profile import CLASSIC

if TYPE_CHECKING:
    from PIL.Image import Image

    from dcmrm.arrays import Floats


class ClassicEncoder:
    """Needs no download and reads no text: every word has to be taught."""

    name = "classic"
    recipe = "classic-1"
    dimensions = 5 * 64
    metric: Literal["l1"] = "l1"
    profile = CLASSIC
    side = 128
    quick = False
    reads_text = False

    def load(self) -> None:
        """Import OpenCV, which commands that encode nothing do without."""
        import pictag.encoders.classic_features  # noqa: F401

    def encode_picture(self, picture: Image) -> Floats:
        """An upright RGB picture as a vector (320,), to be compared by L1 distance."""
        from pictag.encoders.classic_features import describe

        return describe(picture, self.side)

    def encode_texts(self, texts: Sequence[str], *, cache: bool = True) -> Floats:
        raise UsageError("The classic encoder reads no text. Make an index with --encoder siglip for that.")

    def release_text_model(self) -> None:
        """There is none."""
