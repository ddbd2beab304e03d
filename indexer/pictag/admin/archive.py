"""The backup file: gzipped JSON lines, of which the first says what it is and the last is a checksum.

It holds no file names, so reading it can write nowhere.
"""

import glob
import gzip
import hashlib
import os
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import orjson

from dcmrm.engine.client import Json
from dcmrm.errors import DcmrmError, FileError
from dcmrm.words import word_key
from pictag.store.dump import Record
from pictag.store.migration import photo_of
from pictag.store.schema import FORMAT

# The first line starts with these bytes.
_MAGIC = b'{"pictag_backup":'
VERSION = 1
# The longest real line is a part of the model, at 2.7 MB.
_MAX_LINE_BYTES = 64_000_000
# Vectors make up most of a backup and hardly compress, so higher levels only cost time.
_LEVEL = 3

# Earlier backups that are kept beside one file.
_MAX_KEPT = 3


def write_archive(path: Path, header: Json, records: Iterable[Record]) -> Path | None:
    """The file appears whole or not at all, and only its owner can read it.

    An earlier file with work that the new one lacks gets another name, which is returned.
    """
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
        kept = _keep_earlier(path, Path(temporary))
        os.replace(temporary, path)
        return kept
    finally:
        Path(temporary).unlink(missing_ok=True)


def _keep_earlier(path: Path, new: Path) -> Path | None:
    pattern = re.compile(rf"{re.escape(path.name)}\.earlier-\d{{8}}-\d{{6}}-\d{{6}}")
    kept = sorted(
        own for own in path.parent.glob(f"{glob.escape(path.name)}.*") if pattern.fullmatch(own.name)
    )
    if not (path.exists() and path.stat().st_size):
        return None
    held = set().union(*_work(new))
    if not (work := [own for own in _work(path) if held.isdisjoint(own)]):
        return None
    held = held.union(*work)
    latest = path.rename(f"{path}.earlier-{datetime.now():%Y%m%d-%H%M%S-%f}")
    # Older ones go when the newer files have all of their work. Beyond the limit, those with the least of their own.
    own_work = {}
    for older in reversed(kept):
        work = [own for own in _work(older) if held.isdisjoint(own)]
        own_work[older], held = len(work), held.union(*work)
    for rank, older in enumerate(sorted(own_work, key=lambda own: -own_work[own]), start=2):
        if rank > _MAX_KEPT or not own_work[older]:
            older.unlink()
    return latest


def _work(path: Path) -> Iterator[tuple[int, ...]]:
    """Each photo, keyword, rejection, word and passage, as hashes of which another file needs one to have it too."""
    try:
        with path.open("rb") as file:
            records = read_archive(file)
            _, header = next(records)
            if header["format"] > FORMAT:
                raise too_new(path)
            for part, source in records:
                if part == "photos":
                    photo = photo_of(source, header["format"])
                    keywords = [
                        *photo.added_keywords,
                        *(own for file in photo.files for own in file.keywords),
                    ]
                    said = {(True, word_key(own.word)) for own in keywords}
                    said |= {(False, word_key(own.word)) for own in photo.rejections}
                    said |= {(True, repr(own.group)) for own in photo.face_labels if own.group}
                    # An edit of the metadata gives a photo another id, and one of the pixels a successor.
                    names = [own for own in (photo.id, photo.picture, photo.predecessor) if own]
                    yield from (tuple(hash((name, own)) for name in names) for own in (None, *said))
                elif part == "lexicon" and (source["origin"] == "user" or source["removed"]):
                    facts = [
                        True,
                        *(own for own in ("removed", "is_name") if source[own]),
                        *source["parents"],
                        *source["forms"],
                    ]
                    facts += [source["hint"]] if source["hint"] else []
                    yield from ((hash((source["word"], own)),) for own in facts)
                elif part == "texts":
                    yield (hash(source["id"]),)
    except (DcmrmError, KeyError, TypeError, ValueError):
        # What cannot be read may be anything.
        yield (hash(path),)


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


def damaged(path: object, cause: str) -> FileError:
    """The error for a file that started out as a backup."""
    return FileError(
        f"The backup {path} is damaged: {cause}. Nothing was restored. Copy it again, or use another backup."
    )


def too_new(path: object) -> FileError:
    """The error for a format that this program does not know."""
    return FileError(f"The backup {path} has a newer format than this pictag knows. Upgrade pictag.")


def _lines(header: Json, records: Iterable[Record]) -> Iterator[bytes]:
    yield orjson.dumps(header, option=orjson.OPT_APPEND_NEWLINE)
    for record in records:
        yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def _last_line(checksum: str) -> bytes:
    return orjson.dumps({"sha256": checksum}, option=orjson.OPT_APPEND_NEWLINE)
