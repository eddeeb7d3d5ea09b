"""The bundled library, and the declarations of python/native/native.h. Every call releases the GIL."""

import ctypes
import os
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any

library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libvoxspan-python.so"))

GRID, TRIMESH, COLLECTION = 1, 2, 3

Poll = ctypes.CFUNCTYPE(c_bool, c_double)


class Result(ctypes.Structure):
    """The members of vxsp_result before its item."""

    _fields_ = (("status", c_int), ("kind", c_int), ("handle", c_void_p), ("count", c_size_t),
                ("lines", c_void_p), ("lines_size", c_size_t))


def declare(name: str, result: Any, *arguments: Any) -> Any:
    function = library[name]
    function.restype = result
    function.argtypes = arguments
    return function


run = declare("vxsp_run", c_void_p, c_void_p, c_char_p, c_size_t, POINTER(c_void_p), c_size_t, c_void_p, Poll,
              c_bool)
start = declare("vxsp_start", c_void_p, c_char_p, c_size_t, c_void_p)
hold = declare("vxsp_hold", c_void_p, c_void_p, c_void_p)
part = declare("vxsp_part", c_void_p, c_void_p, c_size_t)
copy = declare("vxsp_copy", c_void_p, c_void_p, c_void_p)
release = declare("vxsp_release", None, c_void_p)
synchronize = declare("vxs_device_mesh_synchronize", c_int, c_void_p)
_version = declare("vxs_version", c_char_p)
_last_error = declare("vxs_last_error", c_char_p)


def version() -> str:
    return os.fsdecode(_version())


def last_error() -> str:
    return os.fsdecode(_last_error())
