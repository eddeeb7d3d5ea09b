"""Triangles, lines and points."""

from . import _native
from ._item import Item


class Mesh(Item, kind=_native.TRIMESH):
    """Vertices with their attributes, and any triangles and lines between them."""

    __slots__ = ()
