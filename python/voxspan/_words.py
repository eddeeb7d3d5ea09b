"""Python's values as the words of a command line."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

Path: TypeAlias = str | os.PathLike[str]
Length: TypeAlias = float | str
Vector: TypeAlias = Length | Iterable[Length]
Names: TypeAlias = str | Sequence[str]
Pixels: TypeAlias = int | str | tuple[int, int]
Progress: TypeAlias = Callable[[float], object]
Report: TypeAlias = dict[str, Any]


def vx(voxels: float) -> str:
    """A length in voxels, where a plain number would be in world units."""
    return f"{float(voxels)!r}vx"


def _part(value: object) -> str:
    return value.replace("\\", "\\\\").replace(",", "\\,") if isinstance(value, str) else word_of(value)


def word_of(value: Any) -> str:
    kind = type(value)
    if kind is float or kind is int:
        return repr(value)
    if isinstance(value, str | os.PathLike | bytes):
        text = os.fsdecode(value)
        if "\0" in text:
            raise ValueError("embedded null byte")
        return text
    if kind is bool:
        return "yes" if value else "no"
    if hasattr(value, "tolist"):
        return word_of(value.tolist())
    if isinstance(value, Iterable):
        return ",".join(map(_part, value))
    return repr(float(value))
