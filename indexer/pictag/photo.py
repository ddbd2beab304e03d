"""What is stored of a photo."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from dcmrm.arrays import Floats, unpack_vector
from dcmrm.regions import Regions
from dcmrm.words import Annotation, Keyword, word_key
from pictag.face import NAMED, Face, FaceLabel, Region

AnyPath = str | os.PathLike[str]
FileState = Literal["present", "missing", "replaced", "excluded"]

EMBEDDING = "embedding"
"""The extractor whose vector the model reads. Its version is the encoder's recipe."""
PLACES = "places"
"""The extractor whose fields are `PLACE_LEVELS` and `PLACE_KEYS`."""
PLACE_LEVELS = ("district", "city", "region", "country")
PLACE_KEYS = "place_keys"


@dataclass(frozen=True)
class Part:
    """A piece of a photo, such as a region, a face or a frame."""

    kind: str
    box: tuple[float, ...] | None = None
    """Left, top, width and height, as fractions of the upright picture."""
    time: float | None = None
    """Seconds from the start of a clip."""
    packed_vector: bytes = b""


@dataclass(frozen=True)
class Extraction:
    """What one version of an extractor found."""

    version: str
    fields: Mapping[str, list[str]] = field(default_factory=dict)
    """Texts by the name of their field. A search finds them, alone or as `field:text`."""
    packed_vector: bytes = b""
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True)
class StoredFile:
    """One path of a photo, with what was read there: copies can have different names and sidecars."""

    path: str
    stamp: str
    """While this stays the same, the file is not read again."""
    state: FileState = "present"
    """`replaced`: the path now holds another photo. `excluded`: the last run was told to leave it out."""
    taken: str | None = None
    location: tuple[float, float] | None = None
    camera: str | None = None
    title: str | None = None
    caption: str | None = None
    rating: int | None = None
    keywords: tuple[Keyword, ...] = ()
    mirrored: tuple[str, ...] = ()
    """The file's keywords that its sidecar has had too, which shows when one is taken out of the sidecar."""
    names: str = ""
    """The words of its file and folder names."""
    context: tuple[str, ...] = ()
    """What saved pages say around it."""
    extractions: Mapping[str, Extraction] = field(default_factory=dict)
    """Of the extractors that need only metadata, by their names."""
    regions: tuple[Region, ...] = ()

    @property
    def is_current(self) -> bool:
        """Whether it is present or may come back."""
        return self.state in ("present", "missing")

    def place(self, level: str) -> str | None:
        """Its name on one of `PLACE_LEVELS`."""
        names = self.extractions[PLACES].fields.get(level) if PLACES in self.extractions else None
        return names[0] if names else None


@dataclass(frozen=True)
class Shot:
    """What a photo knows of the others from the same press of the shutter, such as a JPEG of its RAW file."""

    ids: tuple[str, ...]
    """Of all of them. The first stands for the shot in searches."""
    files: tuple[StoredFile, ...]
    """The present files of the others."""
    verdicts: tuple[str, ...]
    """This photo's own when they last agreed, which shows what has been said or taken back since."""
    signature: str


@dataclass(frozen=True)
class StoredPhoto:
    """A photo, known by the SHA-256 of its file."""

    id: str
    picture: str
    """A digest of its pixels with their orientation, which other edits of the metadata leave alone."""
    width: int
    height: int
    extractions: Mapping[str, Extraction]
    """Of the extractors that need a picture, by their names."""
    files: tuple[StoredFile, ...] = ()
    added_keywords: tuple[Keyword, ...] = ()
    """From labels files and `confirm`."""
    rejections: tuple[Keyword, ...] = ()
    predecessor: str | None = None
    """The id of the photo that this one is an edit of."""
    annotation: Annotation = field(default_factory=Annotation)
    sheet_rows: tuple[tuple[str, ...], ...] = ()
    """The edits from exported spreadsheets that have been applied, so that none is applied twice."""
    shot: Shot | None = None
    face_labels: tuple[FaceLabel, ...] = ()
    faces: tuple[Face, ...] = ()
    judged_tags: tuple[str, ...] = ()
    """The words that were the model's tags when the owner confirmed or rejected them."""
    is_passed: bool = False
    """Whether the owner has accepted it while it had no tag."""

    @property
    def recipe(self) -> str:
        return self.extractions[EMBEDDING].version

    @property
    def vector(self) -> Floats:
        return unpack_vector(self.extractions[EMBEDDING].packed_vector)

    @property
    def packed_regions(self) -> Regions:
        parts = self.extractions[EMBEDDING].parts
        return Regions(
            b"".join(own.packed_vector for own in parts), any(own.kind == "frame" for own in parts)
        )

    @property
    def regions(self) -> Floats:
        """The vectors (k, d) of its regions or frames. Not every encoder gives any."""
        return self.packed_regions.vectors(self.vector)

    @property
    def is_corrected(self) -> bool:
        return bool(self.added_keywords or self.rejections)

    @property
    def orientation(self) -> int:
        """As in EXIF."""
        return int(self.picture[-1]) if self.picture[-2:-1] == "-" else 1

    @property
    def said_people(self) -> list[str]:
        """Those whom a keyword or a region names."""
        return [name for name in self.annotation.people if not self._rejects(name)]

    @property
    def current_faces(self) -> list[Face]:
        """A rejection holds at once, and not only from the next time that faces are named."""
        return [
            replace(own, state="unnamed", name=None, group=own.group or own.cluster, distance=None)
            if own.name and self._rejects(own.name)
            else own
            for own in self.faces
        ]

    @property
    def people(self) -> list[str]:
        """Those who are said to be in it, and then those whose faces were recognised."""
        seen = (own.name for own in self.current_faces if own.name and own.state in NAMED)
        return list(dict.fromkeys([*self.said_people, *seen]))

    @property
    def face_regions(self) -> list[Region]:
        """Those that its files and their sidecars have."""
        return [own for file in self.current_files + self.companions for own in file.regions]

    def named_regions(self) -> list[Keyword]:
        """The names of other programs' regions, which count as keywords for the lexicon and for search."""
        names = dict.fromkeys(own.name for own in self.face_regions if own.origin != "export")
        return [Keyword(name, "region", kind="person") for name in names if not self._rejects(name)]

    def _rejects(self, name: str) -> bool:
        return name in self.annotation.absent or any(
            word_key(own.word) == word_key(name) for own in self.rejections
        )

    @property
    def current_files(self) -> list[StoredFile]:
        return [file for file in self.files if file.is_current]

    @property
    def present_files(self) -> list[StoredFile]:
        return [file for file in self.files if file.state == "present"]

    @property
    def is_listed(self) -> bool:
        """Whether a search can return it."""
        return bool(self.present_files) and (self.shot is None or self.shot.ids[0] == self.id)

    @property
    def companions(self) -> list[StoredFile]:
        """The other files of the shot that it stands for. What they say finds it."""
        return list(self.shot.files) if self.shot and self.shot.ids[0] == self.id else []

    @property
    def kind(self) -> str:
        """`photo` or `video`."""
        return next(iter(self.extracted("kind")), "photo")

    @property
    def duration(self) -> float | None:
        return next(map(float, self.extracted("duration")), None)

    def extracted(self, name: str) -> list[str]:
        """The texts of a field, by whichever extractor of pictures."""
        return [text for own in self.extractions.values() for text in own.fields.get(name, ())]

    def file_at(self, path: str) -> StoredFile | None:
        return next((file for file in self.files if file.path == path), None)

    def keywords(self, file: StoredFile | None = None) -> list[Keyword]:
        """The keywords of one file, or of all. A rejection hides a keyword without deleting it."""
        files = [file] if file else self.current_files + self.companions
        read = [keyword for own in files for keyword in own.keywords]
        rejected = {word_key(rejection.word) for rejection in self.rejections}
        return [
            keyword
            for keyword in dict.fromkeys([*read, *self.added_keywords])
            if not rejected or word_key(keyword.word) not in rejected
        ]
