"""The ctypes declarations agree with the C headers."""

import ctypes
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

import voxspan
from voxspan import _api, _mpi, _native

TOP = Path(__file__).resolve().parents[2]
HEADERS = [TOP / "include/voxspan/voxspan.h", *sorted(TOP.glob("python/native/*.h"))]
MEMBERS = [each for name, module in list(sys.modules.items()) if name.startswith(voxspan.__name__ + "._")
           for each in vars(module).values()]
SCALARS = {"d": "double", "f": "float", "?": "bool"}


def compile_c(lines, *flags):
    source = "\n".join([*(f'#include "{header}"' for header in HEADERS), *lines, ""])
    command = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", f"-I{TOP / 'include'}", *flags, "-xc", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def require(conditions):
    assert conditions
    compile_c([f'_Static_assert({each}, "{each}");' for each in conditions], "-fsyntax-only")


def c_name(struct):
    others = {_native.Result: "vxsp_result", _mpi.Message: "vxs_message", _mpi.Transport: "vxs_transport"}
    return others.get(struct) or getattr(struct, "c_name", None)


def agrees(value, kind):
    """A C condition: the expression has the size and the kind of the ctypes type."""
    code = getattr(kind, "_type_", None)
    size = f"sizeof({value}) == {ctypes.sizeof(kind)}"
    if issubclass(kind, ctypes.Array | ctypes.Structure):
        return size
    if code in SCALARS:
        return f"_Generic({value}, {SCALARS[code]}: 1, default: 0)"
    if isinstance(code, type) and (c_name(code) or not issubclass(code, ctypes.Structure)):
        return f"_Generic(*{value}, {c_name(code)}: 1, default: 0)" if c_name(code) else agrees(f"*{value}", code)
    return f"{size} && __builtin_classify_type({value}) == {1 if code in tuple('bBhHiIlLqQ') else 5}"


def test_structs():
    conditions = []
    for struct in {each for each in MEMBERS if isinstance(each, type) and issubclass(each, ctypes.Structure)}:
        if name := c_name(struct):
            if struct is not _native.Result:
                conditions.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
            for member, kind in struct._fields_:
                conditions.append(f"offsetof({name}, {member}) == {getattr(struct, member).offset}")
                conditions.append(agrees(f"(({name} *)0)->{member}", kind))
    require(conditions)


def test_functions():
    text, conditions = compile_c([], "-E", "-P"), []
    functions = {each.__name__: each for each in MEMBERS
                 if isinstance(each, ctypes._CFuncPtr) and each.argtypes is not None}
    for name, function in functions.items():
        result, listed = re.search(rf'"default"\)\)\)\s+([\w\s*]+?)\b{name}\(([^()]*)\)', text).groups()
        parameters = [] if listed == "void" else [re.sub(r"\w+(\[\d*\])?$", lambda m: "*" * bool(m[1]), each.strip())
                                                  for each in listed.split(",")]
        assert len(parameters) == len(function.argtypes), name
        assert (result.strip() == "void") == (function.restype is None), name
        pairs = zip([result, *parameters], [function.restype, *function.argtypes], strict=True)
        conditions += [agrees(f"(*({declared} *)0)", kind) for declared, kind in pairs if kind]
    require(conditions)


def test_constants():
    names = {"HOST": "VXS_MEMORY_", "DEVICE": "VXS_MEMORY_", "BYTES": "VXS_TYPE_", "MASK": "VXS_TYPE_"}
    conditions = [f"{prefix}{name} == {getattr(_api, name)}" for name, prefix in names.items()]
    conditions += [f"VXSP_{name} == {getattr(_native, name)}" for name in ("GRID", "TRIMESH", "COLLECTION")]
    spelled = {"float16": "TYPE_HALF", "float32": "TYPE_FLOAT", "float64": "TYPE_DOUBLE", "uint64": "TENSOR_UINT64"}
    for number, dtype in _api.DTYPES.items():
        conditions.append(f"VXS_{spelled.get(dtype, 'TYPE_' + np.dtype(dtype).name.upper())} == {number}")
    lists = {"CLASS": _api.CLASSES, "INTERPOLATION": _api.INTERPOLATIONS, "ROLE": _api.ROLES,
             "TRIMESH": ("positions", *_api.BUFFERS[1:])}
    for prefix, words in lists.items():
        conditions += [f"VXS_{prefix}_{word.upper().replace('-', '_')} == {i}" for i, word in enumerate(words)]
    require(conditions)
