"""Arrays in the devices' memory, which other libraries take through DLPack."""

import math
from collections.abc import Callable
from ctypes import c_uint64, c_void_p
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy
from numpy.typing import DTypeLike, NDArray

from . import _api
from ._devices import Devices

Shape: TypeAlias = tuple[int, ...]

DL_CPU, DL_CUDA = 1, 2
_READ_ONLY, _IS_COPIED = 1, 2

_described: WeakKeyDictionary[Devices, list[_api.DeviceInfo]] = WeakKeyDictionary()


def each_device(devices: Devices) -> list[_api.DeviceInfo]:
    if devices not in _described:
        whole = _api.DevicesInfo()
        _api.describe_devices(devices._result.handle, whole)
        parts = [_api.DeviceInfo() for _ in range(whole.device_count)]
        for number, part in enumerate(parts):
            _api.describe_device(devices._result.handle, number, part)
        _described[devices] = parts
    return _described[devices]


def tensor_of(data: int | None, memory: int, kind: int, shape: Shape, strides: Shape | None = None) -> _api.Tensor:
    """Without strides it has no gaps, and its last axis is the fastest."""
    if strides is None:
        strides = tuple(math.prod(shape[axis + 1:]) for axis in range(len(shape)))
    return _api.Tensor(data, memory, kind, len(shape), shape, strides)


class Array:
    """An array on one of the devices, for `torch.from_dlpack`, `cupy.from_dlpack`, `jax.numpy.from_dlpack` or
    `numpy.asarray`. Its values are complete, so any stream may use them at once."""

    __slots__ = ("__weakref__", "_device", "_devices", "_download", "_keeper", "_owned", "_tensor")
    _device: int
    _devices: Devices
    _download: Callable[[int], object]  # copies all of it to that address on the host
    _keeper: int
    _owned: int | None  # its vxs_array; None if the memory is a grid's
    _tensor: _api.Tensor

    def __init__(self) -> None:
        raise TypeError("arrays come from methods such as Grid.to_array(on_device=True)")

    @staticmethod
    def _over(devices: Devices, device: int, tensor: _api.Tensor, download: Callable[[int], object], *,
              array: int | None = None, grid: int | None = None) -> "Array":
        self = object.__new__(Array)
        self._devices, self._device, self._tensor, self._download = devices, device, tensor, download
        self._owned = array
        self._keeper = _api.keep(array, grid, each_device(devices)[device].context)
        return self

    @staticmethod
    def _empty(devices: Devices, shape: Shape, kind: int, device: int = 0) -> "Array":
        size = math.prod(shape) * numpy.dtype(_api.DTYPES[kind]).itemsize
        if size >= 1 << 63:
            raise MemoryError(f"an array of shape {shape} is too large")
        counts, array, segment = (c_uint64 * len(each_device(devices)))(), c_void_p(), _api.Segment()
        counts[device] = max(size, 1)
        _api.create_array(devices._result.handle, counts[device], 1, _api.ArrayOptions(counts=counts), array)
        self = Array._over(devices, device, tensor_of(None, _api.DEVICE, kind, shape),
                           lambda host: _api.read_array(array, 0, size, host, _api.HOST), array=array.value)
        _api.array_segment(array, device, segment)
        self._tensor.data = segment.data
        return self

    def __del__(self, drop: Callable[[int], None] = _api.drop) -> None:
        if hasattr(self, "_keeper"):
            drop(self._keeper)

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError("an Array cannot be pickled; numpy.asarray gives one that can")

    @property
    def shape(self) -> Shape:
        """The length of each axis. The last is the fastest, and there are no gaps."""
        return tuple(self._tensor.shape[:self._tensor.axes])

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """The type of its elements."""
        return numpy.dtype(_api.DTYPES[self._tensor.type])

    @property
    def device(self) -> str:
        """Where it is: "cpu", or a GPU such as "cuda:0"."""
        return "cpu" if self._gpu < 0 else f"cuda:{self._gpu}"

    @property
    def read_only(self) -> bool:
        """Whether its memory is a grid's own."""
        return self._owned is None

    @property
    def _gpu(self) -> int:
        gpu: int = each_device(self._devices)[self._device].gpu
        return gpu

    def __repr__(self) -> str:
        return f"<Array {self.shape} of {self.dtype} on {self.device}{', read-only' * self.read_only}>"

    def _on_host(self) -> NDArray[Any]:
        copy = numpy.empty(self.shape, self.dtype)
        self._download(copy.ctypes.data)
        return copy

    def _write(self, data: int, memory: int) -> None:
        _api.write_array(self._owned, 0, math.prod(self.shape) * self.dtype.itemsize, data, memory)

    def _copy(self) -> "Array":
        copy = Array._empty(self._devices, self.shape, self._tensor.type, self._device)
        if self._gpu == each_device(self._devices)[0].gpu:
            copy._write(self._tensor.data, _api.DEVICE)
        else:  # The library reads a caller's memory only on the first GPU.
            staged = self._on_host()
            copy._write(staged.ctypes.data, _api.HOST)
        return copy

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """On the CPU it shares the memory. From a GPU it is a copy."""
        if self._gpu >= 0 and copy is False:
            raise ValueError(f"an array on {self.device} must be copied to reach NumPy")
        values = numpy.asarray(_Shared(self)) if self._gpu < 0 and not copy else self._on_host()
        if copy is False and dtype is not None and numpy.dtype(dtype) != values.dtype:
            raise ValueError("another dtype needs a copy")
        return numpy.asarray(values, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DL_CPU, 0) if self._gpu < 0 else (DL_CUDA, self._gpu)

    def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None,
                   dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> object:
        """Capsules before DLPack 1.0 cannot say "read-only", so they get a copy of a grid's own memory."""
        if stream not in (None, -1) and self._gpu < 0:
            raise BufferError("an array on the CPU has no stream")
        is_versioned = max_version is not None and max_version[0] >= 1
        moves = dl_device is not None and tuple(dl_device) != self.__dlpack_device__()
        if dl_device is not None and moves and tuple(dl_device) != (DL_CPU, 0):
            raise BufferError(f"an array on {self.device} can move only to the CPU")
        copies = bool(copy) or moves or (self.read_only and not is_versioned)
        if copies and copy is False:
            raise BufferError("moving it needs a copy" if moves else "read-only memory needs DLPack 1.0, or a copy")
        lent = self._moved_to_cpu() if moves else self._copy() if copies else self
        flags = _READ_ONLY * lent.read_only | _IS_COPIED * copies
        return _api.lend(lent._keeper, lent._tensor, lent._gpu, is_versioned, flags)

    def _moved_to_cpu(self) -> "Array":
        moved = Array._empty(Devices("cpu"), self.shape, self._tensor.type)
        self._download(moved._tensor.data)
        return moved


class _Shared:
    """The base of a NumPy array over an Array's memory."""

    def __init__(self, array: Array) -> None:
        self.array = array
        self.__array_interface__ = {"version": 3, "shape": array.shape, "typestr": array.dtype.str,
                                    "data": (array._tensor.data, array.read_only)}
