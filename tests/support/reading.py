"""Reading test photos as the indexer does, and asking exiftool about them."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from pictag.media.read import read_photo
from pictag.media.walk import walk


def read(path):
    (file,) = walk([path])
    return read_photo(file)


def words(path):
    return {keyword.word for keyword in read(path).metadata.keywords}


def difference(first, second):
    """The mean difference of two pictures, in levels of 255."""
    assert first.size == second.size
    return np.abs(np.asarray(first, dtype=int) - np.asarray(second, dtype=int)).mean()


def exiftool(*arguments):
    if shutil.which("exiftool") is None:
        pytest.skip("exiftool is not installed")
    command = ["exiftool", "-q", "-overwrite_original", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def exiftool_tags(path, *arguments):
    return json.loads(exiftool("-json", "-n", *arguments, path))[0]
