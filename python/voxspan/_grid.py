"""One sparse volume."""

from . import _native
from ._item import Item


class Grid(Item, kind=_native.GRID):
    """A sparse volume, such as a level set, fog or a scan.

    `|`, `&`, `-` and `^` combine level sets as solids.
    """

    __slots__ = ()

    def __or__(self, other: "Grid") -> "Grid":
        return self.union(other)

    def __and__(self, other: "Grid") -> "Grid":
        return self.intersect(other)

    def __xor__(self, other: "Grid") -> "Grid":
        return self.xor(other)

    def __sub__(self, other: "Grid") -> "Grid":
        return self.difference(other)
