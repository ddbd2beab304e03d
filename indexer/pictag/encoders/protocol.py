"""What the jobs ask of an encoder."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

    from dcmrm.arrays import Floats
    from dcmrm.profile import Profile


class Encoder(Protocol):
    """Making one costs nothing: models are downloaded and loaded on first use."""

    @property
    def name(self) -> str:
        """What `--encoder` calls it."""

    @property
    def recipe(self) -> str:
        """Stored with an index. Vectors are comparable only if their recipes are equal."""

    @property
    def dimensions(self) -> int: ...

    @property
    def metric(self) -> Literal["cosine", "l1"]: ...

    @property
    def profile(self) -> Profile:
        """Its prompts and fitted constants."""

    @property
    def side(self) -> int:
        """A picture needs no more pixels than this along its shorter edge."""

    @property
    def quick(self) -> bool:
        """Whether the preview in a HEIC or a JPEG may stand in for its main image."""

    @property
    def reads_text(self) -> bool:
        """Whether `encode_texts` works."""

    @property
    def region_count(self) -> int:
        """How many regions `encode_regions` gives."""

    @property
    def is_downloaded(self) -> bool:
        """Whether `load` does without the network."""

    def load(self) -> None:
        """Make `encode_picture` ready, downloading and building the model if need be."""

    def encode_picture(self, picture: Image) -> Floats:
        """An upright RGB picture as a vector (d,). Uses one core: call it from one thread a core."""

    def encode_regions(self, picture: Image) -> tuple[Floats, Floats, Floats]:
        """`encode_picture`'s vector, and from the same pass the regions' vectors (k, d) and their boxes (k, 4).

        A box is x, y, width and height, as fractions of the picture, from its top left corner.
        """

    def encode_texts(self, texts: Sequence[str], *, cache: bool = True) -> Floats:
        """Texts as unit vectors (n, d) in the pictures' space. With `cache`, each is encoded only once."""

    def release_text_model(self) -> None:
        """Free what `encode_texts` loaded. It loads it again if it has to."""


def without_regions(vector: Floats) -> tuple[Floats, Floats, Floats]:
    """`encode_regions` for an encoder that has none."""
    return vector, np.zeros((0, len(vector)), np.float32), np.zeros((0, 4), np.float32)
