"""Sparse volumes on the CPU and on GPUs.

    voxspan.read("part.stl").to_level_set(voxel=0.2).shell(2).to_mesh(tolerance=0.02).write("out.3mf")

Each step of the `voxspan` command is a method of Item, or a function here if it makes one.
"""

from ._array import Array
from ._collection import Collection
from ._devices import Devices, default_devices, set_default_devices
from ._errors import (
    ArgumentError,
    DeviceError,
    Error,
    FileError,
    FormatError,
    OutOfMemoryError,
    UnsupportedError,
    VoxspanWarning,
)
from ._from_arrays import from_array, from_vertices, from_voxels
from ._grid import Grid
from ._grid_arrays import Leaves
from ._item import Item
from ._mesh import Mesh
from ._native import version as _version
from ._picture import Picture
from ._queries import Hits
from ._steps import box, capsule, cylinder, implicit, read, sphere, torus
from ._words import vx

__version__ = _version()

__all__ = [
    "ArgumentError",
    "Array",
    "Collection",
    "DeviceError",
    "Devices",
    "Error",
    "FileError",
    "FormatError",
    "Grid",
    "Hits",
    "Item",
    "Leaves",
    "Mesh",
    "OutOfMemoryError",
    "Picture",
    "UnsupportedError",
    "VoxspanWarning",
    "box",
    "capsule",
    "cylinder",
    "default_devices",
    "from_array",
    "from_vertices",
    "from_voxels",
    "implicit",
    "read",
    "set_default_devices",
    "sphere",
    "torus",
    "vx",
]
