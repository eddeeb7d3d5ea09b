"""Anyone's arrays as the library's tensors. The library does every strided or converting copy."""

import math
from collections.abc import Sequence
from ctypes import c_bool
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _api
from ._array import DL_CUDA, Array, Shape, each_device, tensor_of
from ._devices import Devices
from ._errors import ArgumentError, UnsupportedError


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


AnyArray: TypeAlias = ArrayLike | SupportsDLPack

TYPES = {numpy.dtype(name): kind for kind, name in _api.DTYPES.items()}

_DL_CUDA_MANAGED = 13
_DL_HOSTS = (1, 3)  # ordinary and pinned


class View(NamedTuple):
    """Some elements, and what keeps them alive. Strides count elements, and None means that there are no gaps."""

    owner: Any
    data: int
    memory: int
    kind: int
    shape: Shape
    strides: Shape | None = None

    @property
    def tensor(self) -> _api.Tensor:
        return tensor_of(self.data, self.memory, self.kind, self.shape, self.strides)

    @property
    def steps(self) -> Shape:
        return tuple(self.tensor.strides[:len(self.shape)])

    def field(self, offset: int, kind: int, length: int | None = None) -> "View":
        """Takes each row of the last axis as a struct, and gives the member at that byte."""
        size, own = (numpy.dtype(_api.DTYPES[each]).itemsize for each in (kind, self.kind))
        shape, strides = self.shape[:-1], tuple(step * own // size for step in self.steps[:-1])
        if length is not None:
            shape, strides = (*shape, length), (*strides, 1)
        return View(self.owner, self.data + offset, self.memory, kind, shape, strides)

    def column(self, index: int) -> "View":
        size = numpy.dtype(_api.DTYPES.get(self.kind, "float16")).itemsize  # bfloat16 has no name in NumPy
        return self._replace(data=self.data + index * self.steps[-1] * size, shape=self.shape[:-1],
                             strides=self.steps[:-1])

    def broadcast(self, shape: Shape, what: str) -> "View":
        added = len(shape) - len(self.shape)
        if added < 0 or any(own not in (1, wanted) for own, wanted in zip(self.shape, shape[added:], strict=True)):
            raise ArgumentError(f"{what} must have the shape {shape}, not {self.shape}")
        if shape == self.shape:
            return self
        steps = (0 if length == 1 else step for length, step in zip(self.shape, self.steps, strict=True))
        return self._replace(shape=shape, strides=(*[0] * added, *steps))


def position_of(word: str, words: Sequence[str], what: str) -> int:
    if word not in words:
        raise ArgumentError(f"{what} must be one of {', '.join(words)}, not {word!r}")
    return words.index(word)


def type_of(dtype: DTypeLike) -> int:
    if numpy.dtype(dtype) not in TYPES:
        raise ArgumentError(f"the dtype {numpy.dtype(dtype)} is not a bool, an integer or a float")
    return TYPES[numpy.dtype(dtype)]


def _view_of_numpy(array: NDArray[Any]) -> View:
    if array.dtype not in TYPES and array.dtype.kind in "iuf":  # the other byte order, or long doubles
        array = array.astype(f"{array.dtype.kind}{min(array.itemsize, 8)}")
    if array.ndim > 4:
        raise ArgumentError(f"an array may have at most 4 axes, not {array.ndim}")
    flags = array.flags
    if not flags.aligned:
        return _view_of_numpy(array.copy())
    kind = TYPES.get(array.dtype)
    return View(array, array.ctypes.data, _api.HOST, type_of(array.dtype) if kind is None else kind, array.shape,
                None if flags.c_contiguous else tuple(step // array.itemsize for step in array.strides))


def _stream_for(source: Any, devices: Devices) -> dict[str, int]:
    """The lender makes our stream wait for its work on the array."""
    kind, number = source.__dlpack_device__()
    if kind in _DL_HOSTS:
        return {}
    if kind not in (DL_CUDA, _DL_CUDA_MANAGED):
        raise UnsupportedError("the array is neither on the CPU nor on a CUDA GPU; move it to one of those")
    first = each_device(devices)[0]
    if first.gpu != number:
        raise ArgumentError(f"the array is on cuda:{number}, which is not the first of these devices; move it, "
                            f"or use voxspan.Devices(\"cuda:{number}\")")
    require_one_process(devices)
    return {"stream": first.stream}


def _borrow(source: Any, devices: Devices) -> View:
    """The capsule stays unused, so it ends the loan when the view goes."""
    stream, tensor = _stream_for(source, devices), _api.Tensor()
    try:
        capsule = source.__dlpack__(**stream, max_version=(1, 0))
    except TypeError:
        capsule = source.__dlpack__(**stream)
    if fault := _api.borrow(capsule, tensor):
        raise ArgumentError(f"cannot use the array: {fault.decode()}")
    view = View(capsule, tensor.data or 0, tensor.memory, tensor.type, tuple(tensor.shape[:tensor.axes]))
    strides = tuple(tensor.strides[:tensor.axes])
    return view if strides == view.steps else view._replace(strides=strides)


def view_of(source: Any, devices: Devices) -> View:
    if isinstance(source, numpy.ndarray) or not hasattr(source, "__dlpack__"):
        return _view_of_numpy(numpy.asarray(source))
    return _borrow(source, devices)


def require_one_process(devices: Devices) -> None:
    if each_device(devices)[-1].rank:
        raise UnsupportedError("with several MPI ranks, arrays must be on the host")


class Place(NamedTuple):
    """Where the arrays of one call are: on the host, or on the first device."""

    devices: Devices
    memory: int

    @staticmethod
    def chosen(devices: Devices, on_device: bool) -> "Place":
        if on_device:
            require_one_process(devices)
        return Place(devices, _api.DEVICE if on_device else _api.HOST)

    @staticmethod
    def of(devices: Devices, *views: View | None) -> "Place":
        return Place(devices, max(view.memory for view in views if view))

    def empty(self, shape: Shape, kind: int) -> View:
        """Its owner is a NumPy array, or an Array."""
        if self.memory == _api.HOST:
            host = numpy.empty(shape, _api.DTYPES[kind])
            return View(host, host.ctypes.data, _api.HOST, kind, shape)
        if len(shape) > 4:
            raise ArgumentError("the result would have more than 4 axes; flatten the input")
        array = Array._empty(self.devices, shape, kind)
        return View(array, array._tensor.data, _api.DEVICE, kind, shape)

    def bring(self, view: View) -> View:
        """Uploads a host array that is used beside a GPU's."""
        if view.memory == self.memory:
            return view
        host, there = Place(self.devices, _api.HOST).packed(view, view.kind), self.empty(view.shape, view.kind)
        there.owner._write(host.data, _api.HOST)
        return there

    def copy(self, source: View, target: View, offset: float = 0) -> bool:
        """Returns whether every value survived."""
        is_exact = c_bool()
        _api.copy_tensor(self.devices._result.handle, source.tensor, target.tensor,
                         _api.CopyOptions(progress=_api.cancellable(), offset=offset), is_exact)
        return is_exact.value

    def fill(self, target: View, source: View, what: str) -> None:
        self.copy(self.bring(source).broadcast(target.shape, what), target)

    def packed(self, view: View, kind: int, unless_exact: str = "") -> View:
        """The elements here, in that type and with no gaps. Any message is for values that do not survive."""
        view = self.bring(view)
        if view.kind == kind and view.strides is None:
            return view
        result = self.empty(view.shape, kind)
        if not self.copy(view, result) and unless_exact:
            raise ArgumentError(unless_exact)
        return result

    def shifted(self, points: View, kind: int, offset: Sequence[float]) -> View:
        if not any(offset):
            return self.packed(points, kind)
        points, result = self.bring(points), self.empty(points.shape, kind)
        for axis in range(3):
            self.copy(points.column(axis), result.column(axis), offset[axis])
        return result


def rows_of(view: View, width: int, what: str) -> View:
    """Checks for the shape (n, width). An empty list will do."""
    if view.shape == (0,):
        return view._replace(shape=(0, width), strides=None)
    if len(view.shape) != 2 or view.shape[1] != width:
        raise ArgumentError(f"{what} must have the shape (n, {width}), not {view.shape}")
    return view


def count_of(points: View, what: str) -> int:
    if points.shape[-1:] != (3,):
        raise ArgumentError(f"{what} must have a last axis of 3, not the shape {points.shape}")
    return math.prod(points.shape[:-1])
