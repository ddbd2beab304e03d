"""Nested records of arrays as one `.npz`, which holds no code."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_origin, get_type_hints
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array

from dcmrm.errors import DcmrmError

Record = TypeVar("Record")

FORMAT = 2
"""Goes up whenever a stored field changes its name or its meaning."""


def dump(record: object) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, format=FORMAT, **dict(_flatten(record, "")))
    return buffer.getvalue()


def load(kind: type[Record], data: bytes) -> Record:
    try:
        with np.load(io.BytesIO(data)) as arrays:
            if arrays.get("format") != FORMAT:
                raise DcmrmError(
                    "The index's model was stored by another version. Run `pictag retag` to renew it."
                )
            record: Record = _restore(kind, arrays, "")
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise DcmrmError("The index's model is damaged. Run `pictag retag` to renew it.") from error
    return record


def _flatten(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if is_dataclass(value):
        for field in fields(value):
            yield from _flatten(getattr(value, field.name), f"{name}.{field.name}")
    elif isinstance(value, csr_array):
        yield from (
            (f"{name}.{part}", getattr(value, part)) for part in ("data", "indices", "indptr", "shape")
        )
    else:
        yield name, value


def _restore(kind: Any, arrays: Mapping[str, Any], name: str) -> Any:
    if kind is csr_array:
        parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
        return csr_array(parts, shape=arrays[f"{name}.shape"])
    if get_origin(kind) is tuple:
        return tuple(arrays[name].tolist())
    if name in arrays:
        return value.item() if (value := arrays[name]).ndim == 0 else value
    return kind(
        **{key: _restore(hint, arrays, f"{name}.{key}") for key, hint in get_type_hints(kind).items()}
    )
