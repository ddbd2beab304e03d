"""The encoder's vector of a photo."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dcmrm.arrays import pack_vector
from pictag.extractors.extractor import Extractor
from pictag.photo import EMBEDDING, Extraction

if TYPE_CHECKING:
    from PIL.Image import Image

    from pictag.encoders.protocol import Encoder


class Embedding(Extractor):
    name = EMBEDDING
    needs = "small picture"

    def __init__(self, encoder: Encoder) -> None:
        super().__init__(encoder)
        self.version = encoder.recipe

    def of_picture(self, picture: Image) -> Extraction:
        return Extraction(self.version, packed_vector=pack_vector(self.encoder.encode_picture(picture)))
