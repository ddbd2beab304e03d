"""The encoder's vectors of a photo and its regions, or of a clip and its frames."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from dcmrm.arrays import pack_vector
from dcmrm.regions import pack_region
from pictag.extractors.extractor import Extractor
from pictag.photo import EMBEDDING, Extraction, Part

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
        whole, regions, boxes = self.encoder.encode_regions(picture)
        parts = (
            Part("region", tuple(round(edge, 2) for edge in box), packed_vector=pack_region(region, whole))
            for region, box in zip(regions, boxes.tolist(), strict=True)
        )
        return Extraction(self.version, packed_vector=pack_vector(whole), parts=tuple(parts))

    def of_frames(self, frames: Iterable[tuple[float, Image]]) -> Extraction:
        """A clip's vector is the mean of its frames', of which it needs at least one."""
        vectors = {time: self.encoder.encode_picture(frame) for time, frame in frames}
        whole = np.mean(list(vectors.values()), axis=0)
        if self.encoder.metric == "cosine":
            whole /= np.linalg.norm(whole)
        parts = (
            Part("frame", time=time, packed_vector=pack_region(vector, whole))
            for time, vector in vectors.items()
        )
        return Extraction(self.version, packed_vector=pack_vector(whole), parts=tuple(parts))
