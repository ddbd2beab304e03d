"""An encoder made of a user's own ONNX files, which `encoder.toml` in their folder describes (docs/encoders.md)."""

import hashlib
import logging
import math
import os
import threading
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import MISSING, asdict, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import orjson
from PIL import Image, ImageOps
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, ValidationError

from dcmrm.arrays import Floats
from dcmrm.errors import ModelError, UsageError
from dcmrm.profile import (
    ALL_PRINTED,
    ENGLISH,
    SIGLIP,
    MeaningConstants,
    Profile,
    SearchConstants,
    ZeroShotConstants,
)
from dcmrm.progress import Progress
from pictag.encoders.protocol import without_regions
from pictag.encoders.text_vectors import TextEncoder, TextModel

if TYPE_CHECKING:
    from pictag.encoders.runtime import Session

logger = logging.getLogger(__name__)

DESCRIPTION_FILE = "encoder.toml"


class _Table(BaseModel, extra="forbid", allow_inf_nan=False):
    """A misspelt key is an error, since its value would otherwise be left out unseen."""


class _Picture(_Table):
    model: str
    output: str | None = None
    side: Annotated[int, Field(gt=0, le=2048)]
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    crop: bool = False
    resample: Literal["bicubic", "bilinear"] = "bicubic"
    channels_last: bool = False


class _Text(_Table):
    model: str
    output: str | None = None
    tokenizer: str
    length: PositiveInt
    padding: int = 0
    lower_case: bool = False


class _Description(_Table):
    dimensions: Annotated[int, Field(gt=0, le=4096)]
    picture: _Picture
    text: _Text | None = None
    profile: Profile


def neutral_profile(dimensions: int) -> Profile:
    """What can be said of a model without trying it.

    The cosine of two unrelated directions has a deviation of 1 / √dimensions, and every cosine here is a multiple
    of that. A true word is taken to lead chance by three deviations, and one word of the lexicon to be true.
    """
    chance = dimensions**-0.5
    return Profile(
        metric="cosine",
        prompts=ENGLISH,
        zero_shot=ZeroShotConstants(
            slope=3 / chance,
            offset=-4.5,
            prior_weight=1.0,
            distinctness=0.0,
            region_shares=(0.5, 0.5),
            without_regions=0.0,
            rivalry=0.5,
            kinds_weight=1.0,
            shared_variance=0.5 / dimensions,
            blank_lead=-chance,
            name_fits=(3.0, 9.0),
            sounds_like=(0.5, 0.5),
            clear_thing=0.0,
            plausible=-6.0,
            same_thing=(0.5, 0.8),
        ),
        # These are in units of the collection's own usual distance, and served both SigLIP and the classic features.
        teaching=replace(SIGLIP.teaching, usual_distance=0.5),
        search=SearchConstants(
            asked_word=4.0,
            phrase=(3 / chance, 0.0, 1.5 / chance, 0.0, 0.0, -9.0),
            sentence=(3 / chance, -4.5),
            sentence_centring=1.0,
            nonsense_likeness=0.5,
            like_regions=0.0,
        ),
        meaning=MeaningConstants(
            ridge=0.1,
            visible_from=0.25,
            sensitive_from=0.3,
            kind_from=0.75,
            related=0.75,
            close_meaning=0.9,
            same_meaning=0.95,
            same_phrase=0.98,
        ),
        printed=ALL_PRINTED,
        people_lead=0.0,
        edit_cosines=(0.8, 0.9),
        duplicate_cosines=(0.96, 0.98),
    )


class OwnEncoder(TextEncoder):
    """An `Encoder`. The folder is read on first use, so an index can be moved off a model that is gone."""

    metric: Literal["cosine"] = "cosine"
    quick = False
    is_downloaded = True
    region_count = 0

    def __init__(self, name: str, home: Path, progress: Progress) -> None:
        super().__init__(home, progress)
        self.name = name
        self._folder = Path(name.partition(":")[2])
        self._path = self._folder / DESCRIPTION_FILE
        self._picture_lock = threading.Lock()
        self._picture_model: Session | None = None

    @cached_property
    def _description(self) -> _Description:
        try:
            return _describe(tomllib.loads(self._path.read_text("utf-8-sig")))
        except OSError as error:
            raise ModelError(
                f"The encoder's description, {self._path}, cannot be read: {error.strerror}. Check the path. "
                "If the folder has moved, run `pictag admin migrate --encoder onnx:FOLDER`."
            ) from error
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, own['loc']))}: {own['msg']}" for own in error.errors())
            raise UsageError(f"Mend {self._path}: {faults}.") from error
        except ValueError as error:
            raise UsageError(f"Mend {self._path}: {error}.") from error

    @property
    def dimensions(self) -> int:
        return self._description.dimensions

    @property
    def side(self) -> int:
        return self._description.picture.side

    @property
    def reads_text(self) -> bool:
        return self._description.text is not None

    @property
    def profile(self) -> Profile:
        return self._description.profile

    @cached_property
    def recipe(self) -> str:
        """Follows the picture model's content and settings, wherever its files lie."""
        picture = self._description.picture
        return f"onnx-{self._digest(picture.model_dump(exclude={'model'}), picture.model)}"

    @cached_property
    def text_recipe(self) -> str:
        text = self._text
        return f"onnx-{self._digest(text.model_dump(), text.model, text.tokenizer)}-text"

    def load(self) -> None:
        self._loaded()

    def encode_picture(self, picture: Image.Image) -> Floats:
        return self._see(self._loaded(), picture)

    def encode_regions(self, picture: Image.Image) -> tuple[Floats, Floats, Floats]:
        return without_regions(self.encode_picture(picture))

    def _see(self, model: "Session", picture: Image.Image) -> Floats:
        own = self._description.picture
        size, resample = (own.side, own.side), Image.Resampling[own.resample.upper()]
        picture = ImageOps.fit(picture, size, resample) if own.crop else picture.resize(size, resample)
        pixels = (np.asarray(picture) / 255 - own.mean) / own.std
        batch = (pixels if own.channels_last else pixels.transpose(2, 0, 1))[None]
        return np.asarray(self._run(model, own, [batch])[0])

    def _loaded(self) -> "Session":
        with self._picture_lock:
            if self._picture_model is None:
                model = self._open(self._description.picture.model)
                # A wrong description ends the run here. Later it would fail every photo.
                self._see(model, Image.new("RGB", (1, 1), (200, 120, 40)))
                self._picture_model = model
            return self._picture_model

    @property
    def _text(self) -> _Text:
        if self._description.text is None:
            raise UsageError(
                f"The encoder {self.name} reads no text: {DESCRIPTION_FILE} has no [text] table."
            )
        return self._description.text

    def _open_text_model(self) -> TextModel:
        from tokenizers import Tokenizer

        own, model = self._text, self._open(self._text.model)
        try:
            source = Tokenizer.from_file(str(self._folder / own.tokenizer))
            source.padding = source.truncation = None
            tokenizer = source.compile()
        except Exception as error:  # The library's errors have no common base.
            raise ModelError(
                f"The tokenizer {self._folder / own.tokenizer} cannot be loaded: {error}."
            ) from error

        def encode(text: str) -> Floats:
            ids = list(tokenizer.encode(text.lower() if own.lower_case else text).ids)
            # The last token is kept, since many models read their vector from the end mark.
            ids = ids[:-1][: own.length - 1] + ids[-1:]
            padded = np.array([ids + [own.padding] * (own.length - len(ids))])
            mask = np.arange(own.length)[None] < len(ids)
            given = [
                mask if "mask" in name else 0 * padded if "type" in name else padded for name in model.inputs
            ]
            return self._run(model, own, given)

        # One at a time, since a model may have been exported for a batch of one.
        return lambda texts: np.concatenate([encode(text) for text in texts])

    def _open(self, name: str) -> "Session":
        from pictag.encoders.runtime import Session, gpu_providers

        # Right on any processor. It takes effect only in a model that has int8 weights.
        remedy = f"Check the file, and its name in {self._path}."
        return Session(self._folder / name, gpu_providers(), unsigned_weights=True, remedy=remedy)

    def _run(self, model: "Session", table: _Picture | _Text, given: Sequence[Any]) -> Floats:
        """One unit vector (1, d)."""
        try:
            kinds = model.inputs.items()
            inputs = {name: value.astype(kind) for (name, kind), value in zip(kinds, given, strict=False)}
            output = model.outputs(inputs, [table.output] if table.output else None)[0]
        except Exception as error:  # The runtime's errors have no common base.
            raise ModelError(f"{table.model} does not run as {self._path} describes it: {error}") from error
        if output.size != self.dimensions:
            raise ModelError(
                f"{table.model} gives an output of shape {output.shape}, and {self._path} says dimensions = "
                f"{self.dimensions}. Mend that, or name the pooled vector with `output`."
            )
        vector = output.reshape(1, -1).astype(np.float32)
        if not 0 < (length := np.linalg.norm(vector)) < math.inf:
            raise ModelError(f"{table.model} gives a vector that is zero or is not a number.")
        return vector / length

    def _digest(self, settings: dict[str, Any], model: str, *others: str) -> str:
        """Of the settings and the files' content. Files are read again only once their size or time has changed."""
        paths = [str(self._folder / name) for name in (model, *others)]
        memo = self._models / "own" / hashlib.sha256(os.fsencode("\0".join(paths))).hexdigest()
        known = None
        with suppress(OSError, ValueError):
            stamps, digest = orjson.loads(memo.read_bytes())
            known = digest if stamps == {name: self._stamp(name) for name in stamps} else None
        if known is None:
            names = [model, *others, *self._weight_files(model)]
            stamps, total = {name: self._stamp(name) for name in names}, hashlib.sha256()
            for name in names:
                with (self._folder / name).open("rb") as file:
                    total.update(hashlib.file_digest(file, "sha256").digest())
            known = total.hexdigest()
            with suppress(OSError):
                memo.parent.mkdir(parents=True, exist_ok=True)
                memo.write_bytes(orjson.dumps([stamps, known]))
        return hashlib.sha256(orjson.dumps([known, self.dimensions, settings])).hexdigest()[:16]

    def _stamp(self, name: str) -> list[int]:
        try:
            status = (self._folder / name).stat()
        except OSError as error:
            raise ModelError(
                f"{self._folder / name} cannot be read: {error.strerror}. Check {self._path}."
            ) from error
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    def _weight_files(self, model: str) -> list[str]:
        """Those that a large model keeps beside its graph."""
        import onnx

        try:
            tensors = onnx.load(self._folder / model, "protobuf", load_external_data=False).graph.initializer
        except Exception as error:  # From the file system or from protobuf.
            raise ModelError(
                f"{self._folder / model} is no ONNX model: {error}. Check {self._path}."
            ) from error
        places = {
            entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"
        }
        return [str(Path(model).parent / place) for place in sorted(places)]


def _describe(given: dict[str, Any]) -> _Description:
    """The file's `[profile]` table is laid over the neutral profile."""
    own, size = given.get("profile", {}), given.get("dimensions")
    if not isinstance(own, dict):
        raise ValueError("`profile` has to be a table")
    if own.get("prompts") == "english":
        own["prompts"] = asdict(ENGLISH)
    profile = asdict(neutral_profile(size if isinstance(size, int) and size > 0 else 1))
    if "text" in given:
        # The language that a model reads cannot be guessed.
        del profile["prompts"]
    for key, value in own.items():
        is_table = isinstance(value, dict) and isinstance(profile.get(key), dict)
        profile[key] = profile[key] | value if is_table else value
    description = _Description.model_validate(given | {"profile": profile})
    _check(description.profile)
    if neutral := [key for key in profile if key not in own and key not in ("metric", "prompts")]:
        logger.info("The encoder has neutral constants for: %s.", ", ".join(neutral))
    return description


def _check(profile: Profile) -> None:
    prompts = profile.prompts
    lists = (
        getattr(prompts, own.name) for own in fields(prompts) if own.default is own.default_factory is MISSING
    )
    for holds, rule in (
        (profile.metric == "cosine", "the metric has to be cosine"),
        ("{}" in prompts.word, "the prompt for a word needs {} where the word goes"),
        (len(prompts.subjects) > 1 and all(lists), "a list of prompts is too short"),
        (
            len(profile.teaching.typed_weights) == len(SIGLIP.teaching.typed_weights),
            "typed_weights has a wrong length",
        ),
    ):
        if not holds:
            raise ValueError(rule)
