"""The text that is printed in a photo, read by RapidOCR."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.errors import ModelError
from pictag.extractors.extractor import SlowExtractor
from pictag.photo import EMBEDDING, Extraction, Part, StoredPhoto

if TYPE_CHECKING:
    from PIL.Image import Image

    from pictag.media.read import OpenPhoto

# A picture's shorter edge. The print of a page that fills it is about 17 pixels high.
_SIDE = 1_024
# A longer picture, such as a scrolled screenshot, is read in pieces: whole, it would shrink past reading.
_LONGEST_SHAPE, _MOST_PIECES = 2.5, 16
# Of a video, the frames in which the encoder sees print most clearly.
_MOST_FRAMES = 16
_MOST_LINES = 1_000
_SETTINGS = {
    "Global.log_level": "critical",
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
}


class PrintedText(SlowExtractor):
    """Gives the field `printed`, and for each of its lines a part that says where it stands."""

    name, version, title = "text", "1", "Reading text"

    def chooses(self, photos: Sequence[StoredPhoto]) -> list[bool]:
        """All of them, if the encoder cannot tell."""
        return [not self._can_tell or self._shows_print(photo) for photo in photos]

    def _shows_print(self, photo: StoredPhoto) -> bool:
        printed, leads = self.encoder.profile.printed, np.sort(photo.regions @ self._direction)
        if len(leads) and not photo.packed_regions.are_frames:
            return bool(leads[-3:].mean() >= printed.least_lead)
        return bool(max([photo.vector @ self._direction, *leads]) >= printed.least_whole_lead)

    @property
    def _can_tell(self) -> bool:
        printed = self.encoder.profile.printed
        return bool(self.encoder.reads_text and printed.prompts and printed.foils)

    @cached_property
    def _direction(self) -> Floats:
        printed = self.encoder.profile.printed
        prompts, foils = map(self.encoder.encode_texts, (printed.prompts, printed.foils))
        return np.asarray(prompts.mean(axis=0) - foils.mean(axis=0))

    def load(self) -> None:
        try:
            # First, so that the runtime is loaded with its telemetry off.
            import_module("pictag.encoders.runtime")
            from rapidocr import RapidOCR

            self._reader: Any = RapidOCR(params=_SETTINGS)
            # Each of its models is loaded on first use, and the later ones only once there is a line to read.
            self._reader(_sample())
        except Exception as error:  # Its errors have no common base.
            raise ModelError(
                f"RapidOCR cannot be loaded: {error}. Install the package rapidocr again."
            ) from error

    def extract(self, opened: OpenPhoto, photo: StoredPhoto) -> Extraction:
        pictures = (
            [(None, opened.picture(_SIDE))]
            if opened.duration is None
            else opened.frames(self._times(photo), _SIDE)
        )
        lines: dict[str, Part] = {}
        for time, picture in pictures:
            for text, box in self._lines(picture):
                if len(lines) < _MOST_LINES:
                    lines.setdefault(text, Part("line", box, time))
        return Extraction(
            self.version, {"printed": list(lines)} if lines else {}, parts=tuple(lines.values())
        )

    def _times(self, video: StoredPhoto) -> list[float]:
        times = [part.time or 0 for part in video.extractions[EMBEDDING].parts]
        if not self._can_tell:
            return times[:: math.ceil(len(times) / _MOST_FRAMES) or 1]
        scores = video.regions @ self._direction
        least = min(self.encoder.profile.printed.least_whole_lead, scores.max())
        return sorted(times[row] for row in np.argsort(-scores)[:_MOST_FRAMES] if scores[row] >= least)

    def _lines(self, picture: Image) -> Iterator[tuple[str, tuple[float, ...]]]:
        short, long = sorted(picture.size)
        if (scale := min(_SIDE / short, _SIDE * _MOST_PIECES * 1.5 / long)) < 1:
            picture = picture.resize(
                (max(1, round(picture.width * scale)), max(1, round(picture.height * scale)))
            )
        for piece in _pieces(*picture.size):
            found = self._reader(picture.crop(piece))
            if not getattr(found, "txts", None):
                continue
            for text, corners in zip(found.txts, found.boxes, strict=True):
                text = " ".join(unicodedata.normalize("NFKC", text).split())
                # Any round or upright thing passes for one letter.
                if sum(map(str.isalnum, text)) > 1:
                    points = ((corners + piece[:2]) / picture.size).clip(0, 1)
                    box = (*points.min(axis=0), *np.ptp(points, axis=0))
                    yield text, tuple(round(float(edge), 3) for edge in box)


def _pieces(width: int, height: int) -> list[tuple[int, int, int, int]]:
    """Boxes that cover a picture, none of them narrow. Those of a thin strip reach beyond it."""
    short, long = sorted((width, height))
    if long <= short * _LONGEST_SHAPE:
        return [(0, 0, width, height)]
    length = min(long, max(short * 2, _SIDE * 3 // 2))
    across = max(short, length // 2)
    # They overlap, so that a line that one of them cuts is whole in the next.
    starts = (
        np.linspace(0, long - length, math.ceil((long - length) / (0.9 * length)) + 1).astype(int).tolist()
    )
    return [
        (own, 0, own + length, across) if width > height else (0, own, across, own + length) for own in starts
    ]


def _sample() -> Image:
    from PIL import Image, ImageDraw

    picture = Image.new("RGB", (160, 160), "white")
    ImageDraw.Draw(picture).text((40, 70), "pictag", "black", font_size=24)
    return picture
