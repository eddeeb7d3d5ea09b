"""The structs and calls of the C API that arrays need. A test checks them against the headers."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, ClassVar

from . import _errors
from ._native import declare, library
from ._watch import this_thread

HOST, DEVICE = 0, 1
FLOAT, DOUBLE, INT32, INT64, BOOL, BYTES, MASK, UINT8, UINT32, UINT64 = 0, 1, 3, 4, 5, 6, 7, 8, 12, 64

# NumPy's name for each type of a tensor.
DTYPES = {FLOAT: "float32", DOUBLE: "float64", 2: "float16", INT32: "int32", INT64: "int64", BOOL: "bool",
          UINT8: "uint8", 9: "int8", 10: "uint16", 11: "int16", UINT32: "uint32", UINT64: "uint64"}
CLASSES = ("unknown", "level-set", "fog", "staggered")
INTERPOLATIONS = ("trilinear", "nearest", "triquadratic")
ROLES = ("plain", "vector", "normal", "position", "color", "group", "string")
BUFFERS = ("vertices", "triangles", "normals", "radii", "lines")


class Sized(ctypes.Structure):
    """A struct that begins with its size."""

    _fields_: ClassVar[Any] = (("struct_size", c_size_t),)

    def __init__(self, **members: Any) -> None:
        super().__init__(ctypes.sizeof(self), **members)


class Progress(ctypes.Structure):
    c_name = "vxs_progress"
    _fields_ = (("report", c_void_p), ("user", c_void_p))


class Box(ctypes.Structure):
    c_name = "vxs_box"
    _fields_ = (("min", c_int32 * 3), ("max", c_int32 * 3))


class Transform(ctypes.Structure):
    c_name = "vxs_transform"
    _fields_ = (("kind", c_int), ("matrix", c_double * 4 * 3), ("frustum", c_double * 8))


class Tensor(ctypes.Structure):
    c_name = "vxs_tensor"
    _fields_ = (("data", c_void_p), ("memory", c_int), ("type", c_int), ("axes", c_uint32), ("shape", c_uint64 * 4),
                ("strides", c_int64 * 4))


class CopyOptions(Sized):
    c_name = "vxs_tensor_copy_options"
    _fields_ = (("progress", Progress), ("offset", c_double))


class FromTensorOptions(Sized):
    c_name = "vxs_from_tensor_options"
    _fields_ = (("progress", Progress), ("name", c_char_p), ("grid_class", c_int), ("transform", POINTER(Transform)),
                ("background", c_double), ("tolerance", c_double), ("no_box", c_bool))


class Form(Sized):
    c_name = "vxs_tensor_form"
    _fields_ = (("box", Box), ("type", c_int), ("is_flat", c_bool))


class Desc(Sized):
    c_name = "vxs_grid_desc"
    _fields_ = (("name", c_char_p), ("grid_class", c_int), ("type", c_int), ("channels", c_uint32),
                ("element_size", c_uint32), ("background", c_void_p), ("transform", POINTER(Transform)),
                ("metadata", c_void_p), ("half_storage", c_bool))


class Dense(Sized):
    c_name = "vxs_dense"
    _fields_ = (("progress", Progress), ("box", Box), ("x_fastest", c_bool), ("memory", c_int), ("tolerance", c_double))


class Voxels(Sized):
    c_name = "vxs_voxels"
    _fields_ = (("progress", Progress), ("count", c_uint64), ("coords", c_void_p), ("values", c_void_p),
                ("memory", c_int), ("fill", c_void_p))


class Segment(Sized):
    c_name = "vxs_segment"
    _fields_ = (("data", c_void_p), ("first", c_uint64), ("count", c_uint64), ("offset", c_uint64), ("bytes", c_uint64),
                ("host_bytes", c_uint64), ("shares_page", c_bool))


class ArrayOptions(Sized):
    c_name = "vxs_array_options"
    _fields_ = (("counts", POINTER(c_uint64)),)


class DevicesInfo(Sized):
    c_name = "vxs_device_mesh_info"
    _fields_ = (("backend", c_int), ("placement", c_int), ("reductions", c_int), ("device_count", c_uint32),
                ("page_bytes", c_uint64), ("used_bytes", c_uint64), ("peak_bytes", c_uint64),
                ("pooled_bytes", c_uint64), ("threads", c_uint32))


class DeviceInfo(Sized):
    c_name = "vxs_device_info"
    _fields_ = (("name", c_char_p), ("gpu", c_int), ("peers", c_uint32), ("free_bytes", c_uint64), ("stream", c_void_p),
                ("context", c_void_p), ("rank", c_uint32), ("first_peer", c_uint32))


class SampleOptions(Sized):
    c_name = "vxs_sample_options"
    _fields_ = (("memory", c_int), ("stream", c_void_p), ("interpolation", c_int), ("point_type", c_int),
                ("in_index_space", c_bool))


class RayOptions(Sized):
    c_name = "vxs_ray_options"
    _fields_ = (("memory", c_int), ("stream", c_void_p), ("iso", c_double))


class Ray(ctypes.Structure):
    c_name = "vxs_ray"
    _fields_ = (("origin", c_double * 3), ("direction", c_double * 3), ("t_min", c_double), ("t_max", c_double))


class Hit(ctypes.Structure):
    c_name = "vxs_hit"
    _fields_ = (("t", c_double), ("normal", ctypes.c_float * 3), ("crossing", c_uint32))


class Line(ctypes.Structure):
    c_name = "vxs_line"
    _fields_ = (("vertices", c_uint32 * 2), ("caps", ctypes.c_uint16 * 2))


class TrimeshData(Sized):
    c_name = "vxs_trimesh_data"
    _fields_ = (("vertex_count", c_uint64), ("triangle_count", c_uint64), ("origin", c_double * 3),
                ("positions", c_void_p), ("triangles", c_void_p), ("normals", c_void_p), ("radii", c_void_p),
                ("memory", c_int), ("line_count", c_uint64), ("lines", c_void_p))


class TrimeshInfo(Sized):
    c_name = "vxs_trimesh_info"
    _fields_ = (("vertex_count", c_uint64), ("triangle_count", c_uint64), ("origin", c_double * 3),
                ("has_normals", c_bool), ("has_radii", c_bool), ("line_count", c_uint64))


class Attribute(Sized):
    c_name = "vxs_attribute"
    _fields_ = (("name", c_char_p), ("type", c_int), ("channels", c_uint32), ("role", c_int),
                ("string_count", c_size_t), ("strings", POINTER(c_char_p)), ("metadata", c_void_p))


def _finish(status: int, *_: object) -> int:
    if status and this_thread.watch.raised:
        this_thread.watch.reraise()
    _errors.check(status)
    return status


def _checked(name: str, *arguments: Any) -> Any:
    """A call that raises its failure, or whatever cancelled it."""
    function = declare(name, c_int, *arguments)
    function.errcheck = _finish
    return function


def _with_lock(name: str, result: Any, *arguments: Any) -> Any:
    """A call that keeps the GIL, since it uses the interpreter."""
    function = ctypes.PyDLL(library._name)[name]
    function.restype, function.argtypes = result, arguments
    return function


_report = ctypes.cast(library["vxsp_report"], c_void_p)


def cancellable() -> Progress:
    return Progress(_report, ctypes.cast(this_thread.watch.poll, c_void_p))


_P, _MADE = c_void_p, POINTER(c_void_p)

describe_devices = _checked("vxs_device_mesh_describe", _P, POINTER(DevicesInfo))
describe_device = _checked("vxs_device_mesh_describe_device", _P, c_uint32, POINTER(DeviceInfo))
synchronize = _checked("vxs_device_mesh_synchronize", _P)

create_array = _checked("vxs_array_create", _P, c_uint64, c_size_t, POINTER(ArrayOptions), _MADE)
array_segment = _checked("vxs_array_segment", _P, c_uint32, POINTER(Segment))
read_array = _checked("vxs_array_read", _P, c_uint64, c_uint64, _P, c_int)
write_array = _checked("vxs_array_write", _P, c_uint64, c_uint64, _P, c_int)
copy_tensor = _checked("vxs_tensor_copy", _P, POINTER(Tensor), POINTER(Tensor), POINTER(CopyOptions), POINTER(c_bool))

from_tensor = _checked("vxs_grid_from_tensor", _P, POINTER(Tensor), POINTER(FromTensorOptions), _MADE)
from_voxels = _checked("vxs_grid_from_voxels", _P, POINTER(Desc), POINTER(Voxels), _MADE)
describe = _checked("vxs_grid_describe", _P, POINTER(Desc))
validate = _checked("vxs_grid_validate", _P)
tensor_form = _checked("vxs_grid_tensor_form", _P, POINTER(Form))
to_dense = _checked("vxs_grid_to_dense", _P, POINTER(Dense), _P, _P)
to_voxels = _checked("vxs_grid_to_voxels", _P, c_uint64, _P, _P, c_int, POINTER(c_uint64))
value_segment = _checked("vxs_grid_segment", _P, c_uint32, c_uint32, POINTER(Segment))
leaf_segments = _checked("vxs_grid_leaf_segments", _P, c_uint32, POINTER(Segment), POINTER(Segment))
read_leaves = _checked("vxs_grid_read_leaves", _P, c_uint64, c_uint64, _P, _P)
read_values = _checked("vxs_grid_read_values", _P, c_uint32, c_uint64, c_uint64, _P)
sample = _checked("vxs_grid_sample", _P, c_uint64, _P, POINTER(SampleOptions), _P, _P)
cast_rays = _checked("vxs_grid_cast_rays", _P, c_uint64, _P, POINTER(RayOptions), _P)

create_trimesh = _checked("vxs_trimesh_create", _P, POINTER(TrimeshData), _MADE)
describe_trimesh = _checked("vxs_trimesh_describe", _P, POINTER(TrimeshInfo))
read_trimesh = _checked("vxs_trimesh_read", _P, c_int, c_uint64, c_uint64, _P, c_int)
attribute_count = declare("vxs_trimesh_attribute_count", c_size_t, _P)
find_attribute = _checked("vxs_trimesh_find_attribute", _P, c_char_p, POINTER(c_size_t))
describe_attribute = _checked("vxs_trimesh_describe_attribute", _P, c_size_t, POINTER(Attribute))
read_attribute = _checked("vxs_trimesh_read_attribute", _P, c_size_t, c_uint64, c_uint64, _P, c_int)
set_attribute = _checked("vxs_trimesh_set_attribute", _P, POINTER(Attribute), _P, c_int, _MADE)

keep = declare("vxsp_keep", _P, _P, _P, _P)
drop = declare("vxsp_drop", None, _P)
lend = _with_lock("vxsp_lend", ctypes.py_object, _P, POINTER(Tensor), c_int, c_bool, c_uint64)
borrow = _with_lock("vxsp_borrow", c_char_p, ctypes.py_object, POINTER(Tensor))
