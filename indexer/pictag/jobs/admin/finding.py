"""What a check of `doctor` comes to."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """A `problem` stops some command from working. A `warning` does not, or not yet."""

    check: str
    status: Literal["ok", "warning", "problem", "skipped"]
    detail: str
    remedy: str | None = None
