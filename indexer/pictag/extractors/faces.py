"""The faces of a photo, each with its box and its vector."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dcmrm.arrays import Floats, pack_vector, unpack_vector
from dcmrm.errors import ModelError
from pictag.extractors.extractor import SlowExtractor
from pictag.face import FACES, face_version, overlap
from pictag.photo import EMBEDDING, Extraction, Part, StoredPhoto

if TYPE_CHECKING:
    from PIL.Image import Image

    from pictag.faces.detector import Detection
    from pictag.media.read import OpenPhoto

# The shorter edge of the picture that is searched. A JPEG from a camera is decoded at a half or a quarter of its size.
_SIDE = 1_000
# In pixels. A smaller face is passed over, and one that is not sharp is read again at up to this shorter edge.
_SMALLEST, _SHARP, _LARGEST_SIDE = 24, 44, 2_400
_MOST_FACES, _MOST_FRAMES = 100, 8


class Faces(SlowExtractor):
    """Its options are those of `recogniser.own_model`, or none for the default model."""

    name, title = FACES, "Finding faces"

    @property
    def version(self) -> str:  # type: ignore[override]
        return face_version(self.options)

    def chooses(self, photos: Sequence[StoredPhoto]) -> list[bool]:
        """Only regions can rule people out: in a whole picture or frame they are often too small to count."""
        if not self.encoder.reads_text:
            return [True] * len(photos)
        return [
            bool(photo.annotation.people or photo.duration is not None or not len(photo.regions))
            or self.lead(photo) >= self.encoder.profile.people_lead
            for photo in photos
        ]

    def lead(self, photo: StoredPhoto) -> float:
        """By how many deviations people fit better than other subjects, in the region where they lead most."""
        vectors = np.vstack([photo.vector, photo.regions])
        people, others = (vectors @ own.T for own in self._subjects)
        return float(((people.mean(axis=1) - others.mean(axis=1)) / (others.std(axis=1) + 1e-9)).max())

    @cached_property
    def _subjects(self) -> tuple[Floats, Floats]:
        prompts = self.encoder.profile.prompts
        people = [prompts.of(own) for own in prompts.people]
        others = [own for own in prompts.subjects if own not in people]
        return self.encoder.encode_texts(people), self.encoder.encode_texts(others)

    def load(self) -> None:
        try:
            from pictag.faces.detector import Detector
            from pictag.faces.recogniser import Recogniser
        except ImportError as error:
            raise ModelError(
                f"A library for faces cannot be loaded: {error}. Install pictag again."
            ) from error
        self._recogniser, self._detector = Recogniser.open(self.options, self.home, self.progress), Detector()

    def extract(self, opened: OpenPhoto, photo: StoredPhoto) -> Extraction:
        if opened.duration is None:
            return Extraction(self.version, parts=tuple(self.of_still(opened)))
        times = [part.time or 0 for part in photo.extractions[EMBEDDING].parts] or [opened.duration / 2]
        parts: list[Part] = []
        for time, picture in opened.frames(times[:: math.ceil(len(times) / _MOST_FRAMES)], _SIDE):
            # Somebody who stays in view is kept once.
            met = [unpack_vector(own.packed_vector)[:-1] for own in parts]
            for part in self._parts(picture, self._detector.detect(np.asarray(picture)), round(time, 2)):
                if all(np.linalg.norm(unpack_vector(part.packed_vector)[:-1] - own) > 0.9 for own in met):
                    parts.append(part)
        return Extraction(self.version, parts=tuple(parts[:_MOST_FACES]))

    def of_still(self, opened: OpenPhoto) -> list[Part]:
        """From left to right."""
        picture, detector = opened.picture(_SIDE), self._detector
        pixels, side = np.asarray(picture), min(picture.size)
        faces, size = detector.detect(pixels), np.array(picture.size * 2, np.float32)
        for box in (own.box for own in opened.metadata.regions[:_MOST_FACES] if own.box):
            if not any(overlap(box, tuple(own.box / size)) for own in faces):
                faces += filter(None, [detector.near(pixels, np.array(box, np.float32) * size)])
        largest = min(opened.width, opened.height, _LARGEST_SIDE)
        sizes = [own.size for own in faces if own.size * largest / side >= _SMALLEST]
        if sizes and (wanted := min(largest, side * _SHARP / min(sizes))) > 1.2 * side:
            picture = opened.picture(int(wanted))
            pixels, scaled = np.asarray(picture), (own.scaled(min(picture.size) / side) for own in faces)
            faces = [detector.near(pixels, own.box) or own for own in scaled]
        return self._parts(picture, faces, None)

    def _parts(self, picture: Image, faces: Sequence[Detection], time: float | None) -> list[Part]:
        faces = sorted((own for own in faces if own.size >= _SMALLEST), key=lambda own: -own.size)
        faces = sorted(faces[:_MOST_FACES], key=lambda own: own.box[0])
        parts = []
        for face, vector in zip(faces, self._recogniser.describe(np.asarray(picture), faces), strict=True):
            start, end = (np.array([face.box[:2], face.box[:2] + face.box[2:]]) / picture.size).clip(0, 1)
            box = tuple(round(float(edge), 4) for edge in (*start, *(end - start)))
            parts.append(Part("face", box, time, pack_vector(vector)))
        return parts
