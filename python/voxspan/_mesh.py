"""Triangles, lines and points."""

from . import _native
from ._mesh_base import MeshBase


class Mesh(MeshBase, kind=_native.TRIMESH):
    """Vertices with their attributes, and any triangles and lines between them."""

    __slots__ = ()
