"""A face as a vector, by dlib's network or the user's own.

Vectors are scaled so that a distance of 1 is the model's threshold for one person. Their last number is a doubt,
which adds to all of a face's distances. So nothing after this module depends on the model.
"""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dcmrm.arrays import Floats
from dcmrm.errors import ModelError
from dcmrm.progress import Progress
from pictag.encoders.runtime import Session
from pictag.faces import dlib_resnet
from pictag.faces.detector import Detection, Pixels, warped

SETTINGS_FILE = "faces.json"
# Where a network expects the five points, as shares of its input's side. dlib's are the medians of YuNet's points
# in the squares that dlib itself cuts out.
_POINTS = {
    "arcface": np.array([[38.29, 51.7], [73.53, 51.5], [56.03, 71.74], [41.55, 92.37], [70.73, 92.2]]) / 112,
    "dlib": np.array([[46.6, 46.8], [100.2, 46.8], [73.4, 77.5], [50.6, 99.0], [96.2, 99.0]]) / 150,
}


class Settings(BaseModel):
    """What `faces.json` says of a model (docs/people.md)."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    file: str
    cosine: float = Field(gt=0, lt=1)
    """From which two faces are one person's."""
    side: int = Field(default=112, ge=32, le=1024)
    points: Literal["arcface", "dlib"] = "arcface"
    order: Literal["rgb", "bgr"] = "rgb"
    mean: float = 0
    std: float = Field(default=1, gt=0)
    blurred: tuple[float, ...] = ()
    """The mean vector of blurred faces. A network puts every face that it cannot tell apart near it."""
    distinct: float = 0
    """The distance of a unit vector from that one below which a face is in doubt."""


# Chosen on the tuning half of the ORL faces, with strangers from everyday photos (benchmarks/faces.py).
_BLURRED = """
    -75 58 32 -57 -72 -18 -38 -69 125 -66 163 -17 -192 -37 -18 110 -113 -82 -82 -63 10 29 14 28 -105 -223 -58 -74
    18 -72 21 65 -110 -25 23 34 -31 -63 150 -7 -145 -28 37 180 136 -5 17 -52 87 -214 18 111 54 52 59 -133 21 99 -140
    29 38 -62 -52 -52 145 82 -97 -120 127 -110 -20 75 -88 -157 -174 40 264 115 -130 27 -50 -20 16 47 -41 -21 -48 3
    141 -37 5 197 9 3 14 21 -75 7 -81 10 53 -66 11 66 -116 127 -14 -9 6 -8 -64 -40 140 -181 143 131 37 110 60 68 13
    -7 -111 -53 48 -47 -19 8
"""
DLIB = Settings(
    file="model.onnx",
    cosine=0.932,
    side=dlib_resnet.SIDE,
    points="dlib",
    blurred=tuple(map(float, _BLURRED.split())),
    distinct=0.42,
)
_DOUBT = 1.25


class Recogniser:
    """Threads may share it."""

    def __init__(self, folder: Path, settings: Settings, remedy: str | None = None) -> None:
        self._settings = settings
        self._session = Session(folder / settings.file, remedy=remedy)
        self._input = next(iter(self._session.inputs))

    @classmethod
    def open(cls, model: Mapping[str, str], home: Path, progress: Progress) -> "Recogniser":
        """`model` is what `own_model` gave, or empty for dlib's, which is downloaded once."""
        if not model:
            return cls(dlib_resnet.built(home / "models", progress), DLIB)
        folder = Path(model["folder"])
        if own_model(folder) != model:
            raise ModelError(f"The face model in {folder} has changed. Give it again with --face-model.")
        return cls(folder, _read(folder)[0], "Put it back, or choose another with --face-model.")

    def describe(self, picture: Pixels, faces: Sequence[Detection]) -> list[Floats]:
        """Each face's vector."""
        points = _POINTS[self._settings.points] * self._settings.side
        return [
            self.of_square(warped(picture, _fit(own.points, points), self._settings.side)) for own in faces
        ]

    def of_square(self, square: Pixels) -> Floats:
        """The vector of a face that is already cut out as the network expects."""
        own = self._settings
        channels = square.transpose(2, 0, 1)[None, :: 1 if own.order == "rgb" else -1].astype(np.float32)
        vector = _unit(self._session.run(**{self._input: (channels - own.mean) / own.std}).ravel())
        distance = (
            np.linalg.norm(vector - _unit(np.array(own.blurred, np.float32))) if own.blurred else np.inf
        )
        doubt = _DOUBT * max(0.0, own.distinct - float(distance))
        return np.asarray(np.append(vector, doubt) / np.sqrt(2 - 2 * own.cosine), np.float32)


def own_model(folder: Path) -> dict[str, str]:
    """What an index remembers of a user's model: its `folder`, and a `version` that changes with its files."""
    return {"folder": str(folder), "version": _read(folder)[1]}


def check_model(folder: Path) -> None:
    """Raises `ModelError` unless the model in a folder gives a vector."""
    settings = _read(folder)[0]
    recogniser = Recogniser(folder, settings, "Give a face recognition model in ONNX format.")
    try:
        vector = recogniser.of_square(np.full((settings.side, settings.side, 3), 99, np.uint8))
    except Exception as error:  # The runtime's errors have no common base.
        cause = " ".join(str(error).split()).rstrip(".")
        raise ModelError(f"The face model in {folder} does not fit its {SETTINGS_FILE}: {cause}.") from error
    if not (np.isfinite(vector).all() and 8 < len(vector) <= 4097):
        raise ModelError(f"The face model in {folder} does not give a vector of 8 to 4,096 numbers.")


def _read(folder: Path) -> tuple[Settings, str]:
    try:
        settings = Settings.model_validate_json((folder / SETTINGS_FILE).read_text("utf-8-sig", "replace"))
        with (folder / settings.file).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
    except OSError as error:
        raise ModelError(
            f"Cannot read {error.filename} of the face model: {error.strerror}. "
            f"--face-model takes a folder with an ONNX file and {SETTINGS_FILE}, or `dlib`."
        ) from error
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, own['loc'])) or 'JSON'}: {own['msg']}" for own in error.errors()
        )
        raise ModelError(f"{folder / SETTINGS_FILE} cannot be used. {faults}.") from error
    digest.update(settings.model_dump_json().encode())
    return settings, digest.hexdigest()[:12]


def _fit(source: Floats, target: Floats) -> Floats:
    """The similarity transform (2, 3) that brings points (n, 2) closest to others, as a product of complex numbers."""
    x, y = (points @ np.array([1, 1j]) for points in (source, target))
    factor = np.vdot(x - x.mean(), y - y.mean()) / np.vdot(x - x.mean(), x - x.mean())
    shift = y.mean() - factor * x.mean()
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)
