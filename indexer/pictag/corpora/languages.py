"""Finding spaCy's model for a language. English installs itself."""

import asyncio
import shutil
from pathlib import Path

import spacy
from filelock import FileLock
from rattler import Client, Gateway, Platform, exceptions
from rattler.package_streaming import download_and_extract
from spacy.language import Language

from dcmrm.errors import DcmrmError, UsageError
from dcmrm.extension.lemmas import UNUSED_COMPONENTS
from dcmrm.progress import SILENT, Progress
