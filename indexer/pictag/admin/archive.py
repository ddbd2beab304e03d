"""The backup file: gzipped JSON lines, of which the first says what it is and the last is a checksum.

It holds no file names, so reading it can write nowhere.
"""

import gzip
import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import orjson

from dcmrm.engine.client import Json
from dcmrm.errors import DcmrmError

# The first line starts with these bytes.
_MAGIC = b'{"pictag_backup":'
VERSION = 1
# The longest real line is a part of the model, at 2.7 MB.
_MAX_LINE_BYTES = 64_000_000
# Vectors make up most of a backup and hardly compress, so higher levels only cost time.
_LEVEL = 3

Record = tuple[str, Json]
"""A part of the collection, and one of its documents."""


def write_archive(path: Path, header: Json, records: Iterable[Record]) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    descriptor, temporary = tempfile.mkstemp(".part", f".{path.name[:50]}.", path.parent)
    try:
        with open(descriptor, "wb") as file:
            with gzip.GzipFile("", "wb", _LEVEL, file) as lines:
                checksum = hashlib.sha256()
                for line in _lines({"pictag_backup": VERSION, **header}, records):
                    checksum.update(line)
                    lines.write(line)
                lines.write(_last_line(checksum.hexdigest()))
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def is_archive(path: Path) -> bool:
    """Whether the file starts as a backup does."""
    with suppress(gzip.BadGzipFile, EOFError, zlib.error), gzip.open(path) as lines:
        return lines.read(len(_MAGIC)) == _MAGIC
    return False


def read_archive(file: BinaryIO) -> Iterator[Record]:
    """The header, as the part `header`, and then the records. Only the end shows that the file is whole."""
    file.seek(0)
    checksum = hashlib.sha256()
    try:
        with gzip.GzipFile(fileobj=file) as lines:
            line = lines.readline(_MAX_LINE_BYTES)
            header = orjson.loads(line)
            if header["pictag_backup"] > VERSION:
                raise too_new(file.name)
            yield "header", header
            checksum.update(line)
            while (line := lines.readline(_MAX_LINE_BYTES)).startswith(b"["):
                checksum.update(line)
                part, source = orjson.loads(line)
                yield part, source
            if line != _last_line(checksum.hexdigest()) or lines.read(1):
                raise damaged(file.name, "its checksum is wrong or missing")
    except EOFError:
        raise damaged(file.name, "it is cut off") from None
    except (gzip.BadGzipFile, zlib.error, KeyError, TypeError, ValueError):
        raise damaged(file.name, "its content cannot be read") from None


def damaged(path: object, cause: str) -> DcmrmError:
    """The error for a file that started out as a backup."""
    return DcmrmError(
        f"The backup {path} is damaged: {cause}. Nothing was restored. Copy it again, or use another backup."
    )


def too_new(path: object) -> DcmrmError:
    """The error for a format that this program does not know."""
    return DcmrmError(f"The backup {path} has a newer format than this pictag knows. Upgrade pictag.")


def _lines(header: Json, records: Iterable[Record]) -> Iterator[bytes]:
    yield orjson.dumps(header, option=orjson.OPT_APPEND_NEWLINE)
    for record in records:
        yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def _last_line(checksum: str) -> bytes:
    return orjson.dumps({"sha256": checksum}, option=orjson.OPT_APPEND_NEWLINE)
