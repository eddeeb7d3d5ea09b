"""A grid's voxels as arrays."""

import operator
from collections.abc import Sequence
from ctypes import c_uint64
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, overload

import numpy
from numpy.typing import DTypeLike, NDArray

from . import _api
from ._array import DL_CPU, DL_CUDA, Array, Shape, each_device, tensor_of
from ._errors import ArgumentError
from ._item import Item
from ._tensors import Place, require_one_process, type_of

Corners: TypeAlias = tuple[Sequence[int], Sequence[int]]


class Leaves(NamedTuple):
    """One device's n leaves. The arrays are the grid's own memory, and so are read-only."""

    first: int
    """The number of the first, among all the grid's leaves."""
    origins: Array
    """The first voxel of each: (n, 3) of int32."""
    masks: Array
    """(n, 8, 8) of uint8. Bit z of masks[leaf, x, y] says whether that voxel is active."""
    values: tuple[Array, ...]
    """For each channel, (n, 8, 8, 8)."""


def _box_of(corners: Corners) -> _api.Box:
    low, high = (tuple(map(operator.index, corner)) for corner in corners)
    if len(low) != 3 or len(high) != 3 or not all(-1 << 31 <= each < 1 << 31 for each in low + high):
        raise ArgumentError("box must be its first and its last voxel, each three 32-bit integers")
    if any(map(operator.gt, low, high)):
        raise ArgumentError(f"the box is empty: its first voxel {low} is beyond its last {high}")
    return _api.Box(low, high)


class GridArrays(Item):
    """The members of Grid that give its voxels."""

    __slots__ = ()

    # So that `numpy.float32(2) * grid` is left to the grid.
    __array_priority__ = 1000

    def _layout(self) -> tuple[int, Shape]:
        """The type of an element, and the shape of a value."""
        desc = _api.Desc()
        _api.describe(self._result.handle, desc)
        if desc.type == _api.BYTES:
            raise ArgumentError("the grid holds opaque bytes, which have no dtype")
        return _api.BOOL if desc.type == _api.MASK else desc.type, (desc.channels,) * (desc.channels > 1)

    def _form(self) -> _api.Form:
        form = _api.Form()
        _api.tensor_form(self._result.handle, form)
        return form

    @property
    def array_box(self) -> tuple[Shape, Shape]:
        """The first and the last voxel of `to_array()`. They hold a scan's box, and every active voxel."""
        box = self._form().box
        return tuple(box.min), tuple(box.max)

    @overload
    def to_array(self, box: Corners | None = None, *, dtype: DTypeLike | None = None,
                 on_device: Literal[False] = False) -> NDArray[Any]: ...
    @overload
    def to_array(self, box: Corners | None = None, *, dtype: DTypeLike | None = None,
                 on_device: Literal[True]) -> Array: ...
    def to_array(self, box: Corners | None = None, *, dtype: DTypeLike | None = None, on_device: bool = False) -> Any:
        """A new dense array, whose axes are x, y, z and any channels.

        Args:
            box: the first and the last voxel. By default it is `array_box`.
            dtype: by default the type that a scan came with, while its values fit that, and else the grid's own.
            on_device: give an Array on the first device, and not a NumPy array.
        """
        place, form, (kind, value) = Place.chosen(self._devices, on_device), self._form(), self._layout()
        dense = _api.Dense(progress=_api.cancellable(), box=form.box if box is None else _box_of(box),
                           memory=place.memory)
        shape = tuple(last - first + 1 for first, last in zip(dense.box.min, dense.box.max, strict=True))
        values = place.empty(shape[:2] if form.is_flat and box is None else shape + value, kind)
        if all(shape):
            _api.to_dense(self._result.handle, dense, values.data, None)
        wanted = form.type if dtype is None else type_of(dtype)
        if wanted in (kind, _api.MASK):
            return values.owner
        converted = place.empty(values.shape, wanted)
        return converted.owner if place.copy(values, converted) or dtype is not None else values.owner

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a sparse grid must be copied to become a dense array")
        return numpy.asarray(self.to_array(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu = each_device(self._devices)[0].gpu
        return (DL_CPU, 0) if gpu < 0 else (DL_CUDA, gpu)

    def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None,
                   dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> object:
        """Lends a new `to_array(on_device=True)`."""
        if copy is False:
            raise BufferError("a sparse grid must be copied to become a dense array")
        return self.to_array(on_device=True).__dlpack__(stream=stream, max_version=max_version, dl_device=dl_device)

    @overload
    def to_voxels(self, *, on_device: Literal[False] = False) -> tuple[NDArray[Any], NDArray[Any]]: ...
    @overload
    def to_voxels(self, *, on_device: Literal[True]) -> tuple[Array, Array]: ...
    def to_voxels(self, *, on_device: bool = False) -> tuple[Any, Any]:
        """The active voxels: their coordinates, of shape (n, 3), and their values.

        Args:
            on_device: give Arrays on the first device, and not NumPy arrays.
        """
        place, (kind, value), count = Place.chosen(self._devices, on_device), self._layout(), c_uint64()
        _api.to_voxels(self._result.handle, 0, None, None, place.memory, count)
        coords, values = place.empty((count.value, 3), _api.INT32), place.empty((count.value, *value), kind)
        _api.to_voxels(self._result.handle, count, coords.data, values.data, place.memory, count)
        return coords.owner, values.owner

    def segments(self) -> list[Leaves]:
        """The leaves of each device that has any, in place. Tiles are not among them; `voxelize` makes them leaves."""
        require_one_process(self._devices)
        found = [self._leaves_on(device) for device in range(len(each_device(self._devices)))]
        _api.synchronize(self._devices._result.handle)
        return [leaves for leaves in found if leaves.origins.shape[0]]

    def _leaves_on(self, device: int) -> Leaves:
        grid, (kind, value), origins, masks = self._result.handle, self._layout(), _api.Segment(), _api.Segment()
        _api.leaf_segments(grid, device, origins, masks)
        first, count = origins.first, origins.count

        def shared(segment: _api.Segment, kind: int, shape: Shape, download: Any) -> Array:
            tensor = tensor_of(segment.data, _api.DEVICE, kind, (count, *shape))
            return Array._over(self._devices, device, tensor, download, grid=grid)

        def values_of(channel: int) -> Array:
            segment = _api.Segment()
            _api.value_segment(grid, channel, device, segment)
            return shared(segment, kind, (8, 8, 8), partial(_api.read_values, grid, channel, first, count))

        read = partial(_api.read_leaves, grid, first, count)
        return Leaves(first, shared(origins, _api.INT32, (3,), lambda host: read(host, None)),
                      shared(masks, _api.UINT8, (8, 8), partial(read, None)),
                      tuple(map(values_of, range(max(value, default=1)))))
