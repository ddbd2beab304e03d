"""A file's bytes: read once, within a limit, and without waiting on a pipe. And why a file gives no photo."""

import hashlib
import io
import os
import stat
from collections.abc import Iterable, Iterator
from typing import BinaryIO, cast

from dcmrm.errors import FileError
from pictag.media.files import IN_THE_CLOUD, is_placeholder

# A 200-megapixel TIFF with 16 bits and alpha has 1,600 MB.
MAX_FILE_BYTES = 4_000_000_000
# Lightroom's masks make the largest sidecars, of a few megabytes.
MAX_TEXT_BYTES = 32_000_000
# Nearly all RAW files are smaller. A larger file is read in parts, once for its digest and once to decode it.
_HELD_BYTES = 64_000_000
_PART_BYTES = 1 << 18
# Parts of a large video's digest, evenly spread from its first byte to its last.
_SAMPLES = 32


class UnreadablePhoto(FileError):
    """The message is the reason alone: the caller knows the path."""


class NotAPhoto(UnreadablePhoto):
    """A file to pass over in silence, such as a document or the icon of a saved page."""


class Unsupported(UnreadablePhoto):
    """A picture that may well be valid, of a kind for which there is no decoder."""

    def __init__(self, kind: str) -> None:
        super().__init__(
            f"it is {kind}, which pictag does not read; export it as a JPEG, a PNG or a plain TIFF"
        )


def open_regular(path: str) -> BinaryIO:
    """Raises OSError. Opening a named pipe in the usual way would wait for a writer."""
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0)))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError("a pipe, socket or device, not a regular file")
    return file


def read_text_file(path: str) -> bytes:
    """A sidecar or a saved page. Raises OSError."""
    if is_placeholder(path):
        raise OSError(IN_THE_CLOUD)
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > MAX_TEXT_BYTES:
            raise OSError(f"over the limit of {MAX_TEXT_BYTES // 10**6} MB")
        return file.read(MAX_TEXT_BYTES)


def cause(error: Exception) -> str:
    """An error's message without the path, to follow a colon."""
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else str(error)


class Content:
    """The bytes of one photo file. A video is read in parts only, so its size has no limit."""

    def __init__(self, path: str, file: BinaryIO, *, is_video: bool = False) -> None:
        self.path = path
        self._is_video = is_video
        self._state = _state(file)
        self.size = self._state[0]
        if self.size > MAX_FILE_BYTES and not is_video:
            raise UnreadablePhoto(f"the file is over the limit of {MAX_FILE_BYTES // 10**9} GB")
        file.seek(0)
        self._held = file.read(self.size) if self.size <= _HELD_BYTES else None

    @property
    def is_held(self) -> bool:
        """Whether it is small enough to be in memory."""
        return self._held is not None

    def open(self) -> BinaryIO:
        if self._held is not None:
            return io.BytesIO(self._held)
        file = open_regular(self.path)
        if _state(file) != self._state:
            file.close()
            raise UnreadablePhoto("the file changed while it was read; run again")
        return file

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def parts(self, spans: Iterable[tuple[int, int]]) -> Iterator[bytes]:
        """The bytes from each start to each end, in parts that fit the processor's cache."""
        with self.open() as stream:
            left = self.size
            for start, end in spans:
                stream.seek(min(start, self.size))
                # Spans that overlap, in a damaged file, must not multiply its size.
                while part := stream.read(max(0, min(end - stream.tell(), left, _PART_BYTES))):
                    left -= len(part)
                    yield part

    def digest(self) -> str:
        """SHA-256 of the file. A library's videos fill terabytes, so a large one gives its size and samples."""
        if self._held is not None:
            return hashlib.sha256(self._held).hexdigest()
        if self._is_video:
            digest = hashlib.sha256(f"{self.size}\n".encode())
            starts = ((self.size - _PART_BYTES) * number // (_SAMPLES - 1) for number in range(_SAMPLES))
            for part in self.parts((start, start + _PART_BYTES) for start in starts):
                digest.update(part)
            return digest.hexdigest()
        with self.open() as stream:
            return hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").hexdigest()


def _state(file: BinaryIO) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns
