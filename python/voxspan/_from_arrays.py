"""Grids and meshes from arrays."""

import os
from collections.abc import Mapping, Sequence
from ctypes import c_char_p, c_void_p, pointer, sizeof
from typing import Any, Literal, TypeAlias

import numpy
from numpy.typing import DTypeLike

from . import _api, _native
from ._devices import Devices, default_devices
from ._errors import ArgumentError
from ._grid import Grid
from ._mesh import Mesh
from ._tensors import AnyArray, Place, View, position_of, rows_of, type_of, view_of

GridClass: TypeAlias = Literal["unknown", "level-set", "fog", "staggered"]
Role: TypeAlias = Literal["plain", "vector", "normal", "position", "color", "group"]
Triple: TypeAlias = float | Sequence[float]

# A mesh's origin is a multiple of this, so that one near 0 keeps its coordinates as they are.
_ORIGIN_STEP = 1024


def _triple(value: Triple, what: str, missing: float) -> list[float]:
    numbers: list[float] = numpy.asarray(value, float).ravel().tolist()
    if not 1 <= len(numbers) <= 3:
        raise ArgumentError(f"{what} takes one number, or one for each axis")
    return numbers * 3 if len(numbers) == 1 else [*numbers, missing][:3]


def _transform(voxel: Triple, origin: Triple) -> Any:
    transform = _api.Transform()
    for axis, (side, start) in enumerate(zip(_triple(voxel, "voxel", 1), _triple(origin, "origin", 0), strict=True)):
        if not side > 0:
            raise ArgumentError(f"voxel must be greater than 0, not {side}")
        transform.matrix[axis][axis], transform.matrix[axis][3] = side, start
    return pointer(transform)


def _text(name: str) -> bytes:
    if "\0" in name:
        raise ArgumentError("embedded null byte")
    return os.fsencode(name)


def from_array(array: AnyArray, *, voxel: Triple = 1, origin: Triple = 0, background: float = 0, tolerance: float = 0,
               name: str | None = None, grid_class: GridClass = "unknown", scan: bool = True,
               devices: Devices | None = None) -> Grid:
    """A grid from a dense array, as `read` would give from a .npy file of it.

    Args:
        array: its axes are x and y, then any z, then any channels. It may be on the devices' first GPU.
        voxel: the side of a voxel, or its three sides.
        origin: where the centre of the first voxel is in the world.
        background: voxels of this value are inactive, and take no memory.
        tolerance: values this close to the background become the background.
        name: by default "density", or "vector" with several channels.
        grid_class: a level set must be a closed band already; `to_level_set` makes one from any other field.
        scan: whether to record the box, so that steps treat all of it as data and keep its shape.
        devices: by default, `default_devices()`.
    """
    if grid_class == "level-set" and not background > 0:
        raise ArgumentError("a level set needs its band's half-width as background=; for any other field, "
                            "leave out grid_class and call to_level_set()")
    devices = devices or default_devices()
    options = _api.FromTensorOptions(progress=_api.cancellable(), name=None if name is None else _text(name),
                                     grid_class=position_of(grid_class, _api.CLASSES, "grid_class"),
                                     transform=_transform(voxel, origin), background=background, tolerance=tolerance,
                                     no_box=not scan)
    view, made = view_of(array, devices), c_void_p()
    _api.from_tensor(devices._result.handle, view.tensor, options, made)
    grid: Grid = Grid._adopt(devices, _native.hold(made, None))
    if grid_class == "level-set":
        _api.validate(made)
    return grid


def _stored_type(values: View) -> int:
    """Steps compute in floats, and no grid or attribute has the other two types."""
    if values.kind == _api.UINT64:
        return _api.INT64
    return values.kind if numpy.dtype(_api.DTYPES.get(values.kind, "float32")).kind in "biu" else _api.FLOAT


def _converted(place: Place, values: View, kind: int, what: str) -> View:
    is_whole = numpy.dtype(_api.DTYPES[kind]).kind in "iu"
    return place.packed(values, kind, f"{what} must be whole numbers that fit {_api.DTYPES[kind]}" * is_whole)


def from_voxels(coords: AnyArray, values: AnyArray = 1.0, *, voxel: Triple = 1, origin: Triple = 0,
                background: Triple = 0, dtype: DTypeLike | None = None, name: str = "density",
                grid_class: GridClass = "unknown", devices: Devices | None = None) -> Grid:
    """A grid whose active voxels are those given, in any order. Among duplicates the last one wins.

    Args:
        coords: whole numbers, of shape (n, 3).
        values: of shape (n,) or (n, channels), or one number for all.
        voxel: the side of a voxel, or its three sides.
        origin: where the centre of voxel (0, 0, 0) is in the world.
        background: the value of every other voxel, or one for each channel.
        dtype: by default float32 for real numbers, and otherwise the values' own.
        name: the grid's name.
        grid_class: what the values mean.
        devices: by default, `default_devices()`.
    """
    devices = devices or default_devices()
    at, given = rows_of(view_of(coords, devices), 3, "coords"), view_of(values, devices)
    place, kind = Place.of(devices, at, given), _stored_type(given) if dtype is None else type_of(dtype)
    channels, host = given.shape[1:2], Place(devices, _api.HOST)
    if channels == (0,):
        raise ArgumentError("values must have at least one channel")
    at = _converted(place, at, _api.INT32, "coords")
    given = _converted(place, place.bring(given).broadcast((at.shape[0], *channels), "values"), kind, "values")
    rest = _converted(host, view_of(background, devices).broadcast(channels, "background"), kind, "background")
    desc = _api.Desc(name=_text(name), grid_class=position_of(grid_class, _api.CLASSES, "grid_class"), type=kind,
                     channels=sum(channels), background=rest.data, transform=_transform(voxel, origin))
    voxels = _api.Voxels(progress=_api.cancellable(), count=at.shape[0], coords=at.data, values=given.data,
                         memory=place.memory)
    made = c_void_p()
    _api.from_voxels(devices._result.handle, desc, voxels, made)
    grid: Grid = Grid._adopt(devices, _native.hold(made, None))
    return grid


def _origin_near(place: Place, vertices: View) -> list[float]:
    """The library keeps floats around an origin. Those far from 0 need one, unless they are floats already."""
    if vertices.kind == _api.FLOAT or not vertices.shape[0]:
        return [0, 0, 0]
    first = place.empty((1, 3), _api.DOUBLE)
    place.fill(first, vertices._replace(shape=(1, 3), strides=vertices.steps), "vertices")
    steps = numpy.nan_to_num(numpy.asarray(first.owner)[0], posinf=0, neginf=0) / _ORIGIN_STEP
    return [float(int(each) * _ORIGIN_STEP) for each in steps]


def _round_lines(place: Place, ends: View) -> View:
    lines = place.empty((ends.shape[0], sizeof(_api.Line) // 4), _api.UINT32)
    place.fill(lines.field(_api.Line.caps.offset, _api.UINT32), view_of(0, place.devices), "caps")
    place.copy(_converted(place, ends, _api.UINT32, "lines"), lines.field(0, _api.UINT32, 2))
    return lines


def _with_attribute(mesh: Mesh, count: int, name: str, source: Any, role: str) -> Mesh:
    attribute = _api.Attribute(name=_text(name), role=position_of(role, _api.ROLES, "a role"))
    if isinstance(source, list | tuple | numpy.ndarray) and (source := numpy.asarray(source)).dtype.kind == "U":
        strings, picks = numpy.unique(source, return_inverse=True)
        attribute.strings = (c_char_p * len(strings))(*map(_text, strings))
        attribute.string_count, attribute.role = len(strings), _api.ROLES.index("string")
        source = picks.astype("uint32").reshape(numpy.shape(source))
    given = view_of(source, mesh.devices)
    place, made = Place.of(mesh.devices, given), c_void_p()
    attribute.type = given.kind if given.kind in _api.DTYPES and given.kind != _api.UINT64 else _stored_type(given)
    if given.shape[1:2] == (0,):
        raise ArgumentError(f"{name} must have at least one channel")
    attribute.channels = sum(given.shape[1:2])
    values = _converted(place, given.broadcast((count, *given.shape[1:2]), name), attribute.type, name)
    _api.set_attribute(mesh._result.handle, attribute, values.data, place.memory, made)
    result: Mesh = Mesh._adopt(mesh.devices, _native.hold(None, made))
    return result


def from_vertices(vertices: AnyArray, triangles: AnyArray | None = None, *, lines: AnyArray | None = None,
                  normals: AnyArray | None = None, radii: AnyArray | None = None,
                  attributes: Mapping[str, AnyArray] | None = None, roles: Mapping[str, Role] | None = None,
                  devices: Devices | None = None) -> Mesh:
    """A mesh. With neither triangles nor lines, it is a cloud of points.

    Args:
        vertices: positions in the world, of shape (n, 3).
        triangles: three vertices each, counted from 0 and anticlockwise seen from outside.
        lines: two vertices each.
        normals: of shape (n, 3).
        radii: of shape (n,), or one number for all.
        attributes: by name, numbers of shape (n,) or (n, channels), or strings.
        roles: what an attribute means, such as {"Cd": "color"}. By default it is plain.
        devices: by default, `default_devices()`.
    """
    devices, attributes, roles = devices or default_devices(), attributes or {}, roles or {}
    if unknown := roles.keys() - attributes.keys():
        raise ArgumentError(f"roles names {min(unknown)!r}, which is not among the attributes")
    points = rows_of(view_of(vertices, devices), 3, "vertices")
    faces, ends, facing, sizes = (None if each is None else view_of(each, devices)
                                  for each in (triangles, lines, normals, radii))
    place, count = Place.of(devices, points, faces, ends, facing, sizes), points.shape[0]
    origin = _origin_near(place, points)
    points = place.shifted(points, _api.FLOAT, [-each for each in origin])
    data = _api.TrimeshData(vertex_count=count, origin=tuple(origin), positions=points.data, memory=place.memory)
    if faces:
        faces = _converted(place, rows_of(faces, 3, "triangles"), _api.UINT32, "triangles")
        data.triangle_count, data.triangles = faces.shape[0], faces.data
    if ends:
        ends = _round_lines(place, rows_of(ends, 2, "lines"))
        data.line_count, data.lines = ends.shape[0], ends.data
    if facing:
        facing = place.packed(place.bring(facing).broadcast((count, 3), "normals"), _api.FLOAT)
        data.normals = facing.data
    if sizes:
        sizes = place.packed(place.bring(sizes).broadcast((count,), "radii"), _api.FLOAT)
        data.radii = sizes.data
    made = c_void_p()
    _api.create_trimesh(devices._result.handle, data, made)
    mesh: Mesh = Mesh._adopt(devices, _native.hold(None, made))
    for name, values in attributes.items():
        mesh = _with_attribute(mesh, count, name, values, roles.get(name, "plain"))
    return mesh
