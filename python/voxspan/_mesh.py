"""Triangles, lines and points."""

from . import _native
from ._mesh_arrays import MeshArrays
from ._mesh_base import MeshBase


class Mesh(MeshBase, MeshArrays, kind=_native.TRIMESH):
    """Vertices with their attributes, and any triangles and lines between them."""

    __slots__ = ()
