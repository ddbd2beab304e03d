"""What an extractor is, and running those that a photo still needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from pictag.extractors import EXTRACTORS
from pictag.photo import Extraction, StoredPhoto

if TYPE_CHECKING:
    from pathlib import Path

    from PIL.Image import Image

    from dcmrm.progress import Progress
    from pictag.encoders.protocol import Encoder
    from pictag.media.metadata import Metadata
    from pictag.media.read import OpenPhoto

METADATA_VERSION = "4"
"""Raise it when files are read differently. The next `index` then reads each again, and encodes none."""

# The shorter edge of a large picture: enough for small faces and print.
_LARGE_SIDE = 1_200

Needs = Literal["metadata", "small picture", "large picture"]


class Extractor:
    """Making one has to cost nothing: load libraries and models on first use. Threads share it."""

    name: str
    version: str
    """A photo that has another version, or none, is stale, and the next `index` extracts it again."""
    needs: Needs

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def of_metadata(self, metadata: Metadata) -> Extraction:
        """For one that needs metadata. Copies of a photo can differ in it, so this runs for each file."""
        raise NotImplementedError

    def of_picture(self, picture: Image) -> Extraction:
        """For one that needs a picture, which is upright and in sRGB. This runs once for all copies."""
        raise NotImplementedError

    def of_frames(self, frames: Iterable[tuple[float, Image]]) -> Extraction:
        """For a video, if it needs small pictures: the key frames, each with its time. By default the middle one."""
        listed = list(frames)
        return self.of_picture(listed[len(listed) // 2][1])


class SlowExtractor:
    """Runs only if the index asks for it, once all photos are searchable, and only on those that it chooses.

    Making one has to cost nothing: libraries and models belong in `load`.
    """

    name: str
    """Its key in `SLOW_EXTRACTORS`, and its option."""
    version: str
    title: str
    """Of its progress bar."""

    def __init__(
        self, encoder: Encoder, home: Path, progress: Progress, options: Mapping[str, str] | None = None
    ) -> None:
        self.encoder = encoder
        self.home = home
        self.progress = progress
        self.options = options or {}

    def chooses(self, photos: Sequence[StoredPhoto]) -> Sequence[bool]:
        """Which of these are worth reading, by what is stored of them."""
        raise NotImplementedError

    def load(self) -> None:
        """Called once, if a photo was chosen. Raises `ModelError`."""

    def extract(self, opened: OpenPhoto, photo: StoredPhoto) -> Extraction:
        """Uses one core: one thread a core calls it."""
        raise NotImplementedError


class Extractors:
    """All extractors, for one encoder. In a dry run pictures are decoded, and nothing is extracted from them."""

    def __init__(self, encoder: Encoder, *, dry_run: bool = False) -> None:
        self._encoder = encoder
        self._dry_run = dry_run
        self._all: list[Extractor] = [resolve_name(name)(encoder) for name in EXTRACTORS]
        self.versions = {extractor.name: extractor.version for extractor in self._all}

    def of_file(self, metadata: Metadata) -> dict[str, Extraction]:
        return {own.name: own.of_metadata(metadata) for own in self._all if own.needs == "metadata"}

    def of_photo(self, opened: OpenPhoto, known: Mapping[str, Extraction]) -> dict[str, Extraction]:
        """`known`, with what is stale in it extracted again. Each size is decoded at most once."""

        @cache
        def picture(needs: Needs) -> Image:
            if needs == "large picture":
                return opened.picture(_LARGE_SIDE)
            return opened.picture(self._encoder.side, quick=self._encoder.quick)

        frames = cache(opened.key_frames)
        extractions = dict(known)
        if opened.duration is not None:
            fields = {"kind": ["video"], "duration": [str(round(opened.duration, 2))]}
            extractions["video"] = Extraction("1", fields)
        for own in self._all:
            if own.needs == "metadata" or (own.name in known and known[own.name].version == own.version):
                continue
            if opened.duration is not None and own.needs == "small picture" and not self._dry_run:
                extractions[own.name] = own.of_frames(frames(self._encoder.side))
            else:
                decoded = picture(own.needs)
                extractions[own.name] = Extraction(own.version) if self._dry_run else own.of_picture(decoded)
        return extractions
