"""Which sidecars in a folder belong to which photo, by their names alone."""

import re
from collections.abc import Iterable

from pictag.media.files import extension, name_key

_SUPPLEMENT = "supplemental-metadata"
# Google Takeout cuts a sidecar's name to this many characters before it adds `(1)` and `.json`.
_TAKEOUT_NAME_LENGTH = 46
_COUNTER = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
# An edited copy has no sidecar of its own. The suffix is in the account's language.
_EDITED = re.compile(
    r"-(edited|effects|bearbeitet|modifié|editado|editada|modificato|bewerkt|edytowane|redigerad|編集済み)$"
)


class SidecarNames:
    """The sidecars among the names in one folder."""

    def __init__(self, names: Iterable[str]) -> None:
        self._xmp: dict[str, list[str]] = {}
        self._takeout: dict[tuple[str, str], str] = {}
        for name in names:
            ending = extension(name)
            if ending == "xmp":
                self._xmp.setdefault(name_key(name[:-4]), []).append(name)
            elif ending == "json":
                described, counter = _split_counter(name_key(name[:-5]))
                self._takeout[_without_supplement(described), counter] = name

    def xmp(self, photo: str) -> list[str]:
        """`name.ext.xmp` before `name.xmp`, which a RAW and its JPEG share."""
        if not self._xmp:
            return []
        found = []
        for described in dict.fromkeys((photo, stem(photo))):
            if names := self._xmp.get(name_key(described)):
                found.append(next((name for name in names if name[:-4] == described), names[0]))
        return found

    def takeout(self, photo: str) -> str | None:
        if not self._takeout:
            return None
        name = name_key(photo)
        base = stem(name)
        ending = name[len(base) :]
        bare, counter = _split_counter(base)
        # `a(1).jpg` is either a name as uploaded, or Takeout's second `a.jpg` with `a.jpg(1).json`.
        readings = (
            (base, ""),
            (bare, counter),
            (_EDITED.sub("", base), ""),
            (_EDITED.sub("", bare), counter),
        )
        for original, number in readings:
            whole = original + ending
            for described in (whole, whole[:_TAKEOUT_NAME_LENGTH].removesuffix("."), original):
                if found := self._takeout.get((described, number)):
                    return found
        return None


def stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _split_counter(name: str) -> tuple[str, str]:
    match = _COUNTER.fullmatch(name)
    assert match is not None
    return match[1], match[2] or ""


def _without_supplement(name: str) -> str:
    head, dot, tail = name.rpartition(".")
    return head if dot and _SUPPLEMENT.startswith(tail) else name
