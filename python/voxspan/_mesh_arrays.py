"""A mesh's vertices, triangles and attributes as arrays."""

import os
from ctypes import c_size_t, sizeof
from typing import Any, Literal, TypeAlias, overload

import numpy
from numpy.typing import NDArray

from . import _api
from ._array import Array
from ._errors import ArgumentError
from ._item import Item
from ._tensors import Place, position_of

Part: TypeAlias = Literal["vertices", "triangles", "normals", "radii", "lines"]


class MeshArrays(Item):
    """The members of Mesh that give its data. Each use makes a new array."""

    __slots__ = ()

    def _counts(self) -> _api.TrimeshInfo:
        info = _api.TrimeshInfo()
        _api.describe_trimesh(self._result.handle, info)
        return info

    @overload
    def to_array(self, part: Part, *, on_device: Literal[False] = False) -> NDArray[Any]: ...
    @overload
    def to_array(self, part: Part, *, on_device: Literal[True]) -> Array: ...
    def to_array(self, part: Part, *, on_device: bool = False) -> Any:
        """What the property of that name gives.

        Args:
            part: which property.
            on_device: give an Array on the first device, and not a NumPy array.
        """
        buffer, info = position_of(part, _api.BUFFERS, "part"), self._counts()
        if not {"normals": info.has_normals, "radii": info.has_radii}.get(part, True):
            raise ArgumentError(f"the mesh has no {part}")
        place = Place.chosen(self._devices, on_device)
        shape = {"triangles": (info.triangle_count, 3), "lines": (info.line_count, sizeof(_api.Line) // 4),
                 "radii": (info.vertex_count,)}.get(part, (info.vertex_count, 3))
        stored = place.empty(shape, _api.UINT32 if part in ("triangles", "lines") else _api.FLOAT)
        if shape[0]:
            _api.read_trimesh(self._result.handle, buffer, 0, shape[0], stored.data, place.memory)
        if part == "vertices":
            return place.shifted(stored, _api.DOUBLE, info.origin).owner
        if stored.kind == _api.UINT32:
            return place.packed(stored.field(0, _api.UINT32, 2 if part == "lines" else 3), _api.INT64).owner
        return stored.owner

    @property
    def vertices(self) -> NDArray[Any]:
        """Their positions in the world: (n, 3) of float64."""
        return self.to_array("vertices")

    @property
    def triangles(self) -> NDArray[Any]:
        """The three vertices of each, as int64."""
        return self.to_array("triangles")

    @property
    def lines(self) -> NDArray[Any]:
        """The two vertices of each, as int64."""
        return self.to_array("lines")

    @property
    def normals(self) -> NDArray[Any] | None:
        """(n, 3) of float32, if the vertices have them."""
        return self.to_array("normals") if self._counts().has_normals else None

    @property
    def radii(self) -> NDArray[Any] | None:
        """(n,) of float32, if the vertices have them."""
        return self.to_array("radii") if self._counts().has_radii else None

    def _attribute_at(self, position: int) -> _api.Attribute:
        attribute = _api.Attribute()
        _api.describe_attribute(self._result.handle, position, attribute)
        return attribute

    @property
    def attributes(self) -> dict[str, NDArray[Any]]:
        """Every attribute, by name."""
        count = _api.attribute_count(self._result.handle)
        names = [os.fsdecode(self._attribute_at(position).name) for position in range(count)]
        return {name: self.attribute(name) for name in names}

    @overload
    def attribute(self, name: str, *, on_device: Literal[False] = False) -> NDArray[Any]: ...
    @overload
    def attribute(self, name: str, *, on_device: Literal[True]) -> Array: ...
    def attribute(self, name: str, *, on_device: bool = False) -> Any:
        """One attribute's values, of shape (n,) or (n, channels).

        Args:
            name: which attribute.
            on_device: give an Array on the first device, and not a NumPy array. Strings are then numbered.
        """
        position, place, count = c_size_t(), Place.chosen(self._devices, on_device), self._counts().vertex_count
        _api.find_attribute(self._result.handle, os.fsencode(name), position)
        found = self._attribute_at(position.value)
        values = place.empty((count, found.channels) if found.channels > 1 else (count,), found.type)
        _api.read_attribute(self._result.handle, position, 0, count, values.data, place.memory)
        if _api.ROLES[found.role] != "string" or on_device:
            return values.owner
        return numpy.array([os.fsdecode(found.strings[i]) for i in range(found.string_count)], str)[values.owner]
