"""Reading the text files that users write: lexicons and labels."""

import re
from pathlib import Path

from dcmrm.errors import FileError

# Twice the rows of a labels file for a million photos.
MAX_LINES = 2_000_000


def read_lines(path: Path, kind: str, max_megabytes: int) -> list[str]:
    """The lines of a UTF-8 file, without their endings. `kind` names the file in errors."""
    limit = max_megabytes * 1_000_000
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise FileError(f"Cannot read the {kind} {path}: {error.strerror}. Check the path.") from error
    if len(data) > limit:
        raise FileError(f"The {kind} {path} is over the limit of {max_megabytes} MB. Make it smaller.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_text(path, kind, error.object[: error.start]) from error
    if "\0" in text:
        raise _not_text(path, kind, data[: data.index(0)])
    lines = re.split(r"\r\n?|\n", text.rstrip("\r\n"), maxsplit=MAX_LINES)
    if len(lines) > MAX_LINES:
        raise FileError(f"The {kind} {path} is over the limit of {MAX_LINES:,} lines. Make it smaller.")
    return lines


def _not_text(path: Path, kind: str, before: bytes) -> FileError:
    line = before.count(b"\n") + 1
    return FileError(
        f"{path}, line {line}: the {kind} is binary or in an encoding other than UTF-8. "
        "Save it as UTF-8 text (in a spreadsheet, as 'CSV UTF-8')."
    )
