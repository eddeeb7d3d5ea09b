"""Renders and slices."""

import struct
from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Picture:
    """A PNG file's bytes. A notebook shows it."""

    png: bytes

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height, in pixels."""
        width, height = struct.unpack_from(">II", self.png, 16)
        return width, height

    def __repr__(self) -> str:
        return "<Picture {} x {}>".format(*self.size)

    def _repr_png_(self) -> bytes:
        return self.png
