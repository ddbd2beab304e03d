"""Finding spaCy's model for a language. English installs itself."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import spacy
from anyio.from_thread import start_blocking_portal
from filelock import FileLock
from rattler import exceptions
from rattler.package_streaming import download_and_extract
from spacy.language import Language

from dcmrm.errors import ModelError, UsageError
from dcmrm.extension.lemmas import UNUSED_COMPONENTS
from dcmrm.progress import SILENT, Progress
from pictag.conda import open_channel

ENGLISH = "en_core_web_sm-3.8.0"
# The package holds only data that pictag needs, so it is fetched by name: solving would bring a second Python.
_PACKAGE = f"noarch/spacy-model-{ENGLISH}-pyhd8ed1ab_0.conda"
_BYTES = 12_733_000
_SHA256 = "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"

# The smallest is the fastest, and the larger ones give nearly the same lemmas.
_SIZES = ("sm", "md", "lg", "trf")


def load_pipeline(language: str, home: Path, progress: Progress = SILENT) -> Language:
    """The pipeline for a language code such as `fr`."""
    if not (language.isalpha() and find_spec(f"spacy.lang.{language}")):
        raise UsageError(f"{language!r} is not a language that spaCy knows. Use a code such as en or fr.")
    names = [f"{language}_core_{genre}_{size}" for size in _SIZES for genre in ("news", "web")]
    model: str | Path | None = next(filter(spacy.util.is_package, names), None)
    if model is None and language == "en":
        model = _english(home / "models" / "spacy", progress)
    if model is None:
        name = f"{language}_core_{'web' if language == 'zh' else 'news'}_sm"
        raise ModelError(
            f"There is no language model for {language!r}. "
            f"Install one with `python -m spacy download {name}`, using the Python that runs pictag."
        )
    try:
        return spacy.load(model, exclude=UNUSED_COMPONENTS)
    except (OSError, ValueError, ImportError) as error:
        raise ModelError(
            f"Cannot load the language model {model}: {error}. Delete it and install it again."
        ) from error


def _english(folder: Path, progress: Progress) -> Path:
    """The model is unpacked beside its path and renamed, so it is never there in part."""
    model, staged = folder / ENGLISH, folder / "installing"
    if model.is_dir():
        return model
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "install.lock"):
            if not model.is_dir():
                shutil.rmtree(staged, ignore_errors=True)
                with (
                    progress.download("the English language model", _BYTES) as advance,
                    open_channel("conda-forge") as (channel, client),
                    start_blocking_portal() as portal,
                ):
                    sha256, _ = portal.call(download_and_extract, client, channel + _PACKAGE, staged)
                    advance(_BYTES)
                if sha256.hex() != _SHA256:
                    raise OSError("the download has the wrong checksum")
                (staged / "site-packages" / "en_core_web_sm" / ENGLISH).rename(model)
                shutil.rmtree(staged)
    except (OSError, exceptions.ExtractError) as error:
        raise ModelError(
            f"Cannot install the English language model from conda-forge in {folder}: {error}. "
            "Check the network connection, or run `python -m spacy download en_core_web_sm`."
        ) from error
    return model
