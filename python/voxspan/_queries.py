"""Samples and rays. The results are where the points are: NumPy arrays for the host's, and Arrays for a GPU's."""

import math
from ctypes import sizeof
from typing import Any, Literal, NamedTuple

import numpy

from . import _api
from ._array import each_device
from ._errors import ArgumentError
from ._grid_arrays import GridArrays
from ._tensors import AnyArray, Place, count_of, position_of, view_of

# Ctrl-C is heard between batches.
_POINTS_AT_ONCE = 1 << 22
_RAYS_AT_ONCE = 1 << 20


class Hits(NamedTuple):
    """What each ray met. All is 0 for a miss."""

    hit: Any
    """Whether it crossed the surface."""
    t: Any
    """The hit is at origin + t * direction."""
    normals: Any
    """Of length 1, toward greater values: out of a level set."""
    crossing: Any
    """1 from greater values to lesser, as into a level set's solid, and 2 the other way."""


def _stream_of(place: Place) -> Any:
    """The lenders have made this one wait for their work."""
    return each_device(place.devices)[0].stream if place.memory else None


def _await(place: Place) -> None:
    """Work on a GPU's arrays is only queued, and they must outlive it."""
    if place.memory:
        _api.synchronize(place.devices._result.handle)


class GridQueries(GridArrays):
    """The members of Grid that answer many points or rays at once."""

    __slots__ = ()

    def sample(self, points: AnyArray, *, gradients: bool = False,
               interpolation: Literal["trilinear", "nearest", "triquadratic"] = "trilinear",
               index_space: bool = False) -> Any:
        """The grid's values at points, as float32. A grid of several channels adds an axis for them.

        Args:
            points: in the world, with a last axis of 3.
            gradients: return the values and their gradients, which add a last axis of 3.
            interpolation: how voxels are blended.
            index_space: points and gradients are in voxels.
        """
        given, value = view_of(points, self._devices), self._layout()[1]
        count, place = count_of(given, "points"), Place(self._devices, given.memory)
        at = place.packed(given, _api.FLOAT if given.kind == _api.FLOAT else _api.DOUBLE)
        values = place.empty(at.shape[:-1] + value, _api.FLOAT)
        slopes = place.empty((*values.shape, 3), _api.FLOAT) if gradients else None
        options = _api.SampleOptions(memory=place.memory, stream=_stream_of(place), point_type=at.kind,
                                     interpolation=position_of(interpolation, _api.INTERPOLATIONS, "interpolation"),
                                     in_index_space=index_space)
        point_size, value_size = 12 if at.kind == _api.FLOAT else 24, 4 * math.prod(value)
        try:
            for first in range(0, count, _POINTS_AT_ONCE):
                _api.sample(self._result.handle, min(count - first, _POINTS_AT_ONCE), at.data + first * point_size,
                            options, values.data + first * value_size, slopes and slopes.data + first * 3 * value_size)
        finally:
            _await(place)
        return (values.owner, slopes.owner) if slopes else values.owner

    def cast_rays(self, origins: AnyArray, directions: AnyArray, *, iso: float = 0, t_min: AnyArray = 0.0,
                  t_max: AnyArray = math.inf) -> Hits:
        """Where each ray first crosses a value. The four arrays broadcast against each other.

        Args:
            origins: in the world, with a last axis of 3.
            directions: likewise, and of any length.
            iso: the value of the surface.
            t_min: where each ray starts, in lengths of its direction.
            t_max: where it ends.
        """
        starts, ways, least, most = (view_of(each, self._devices) for each in (origins, directions, t_min, t_max))
        count_of(starts, "origins")
        count_of(ways, "directions")
        try:
            shape = numpy.broadcast_shapes(starts.shape[:-1], ways.shape[:-1], least.shape, most.shape)
        except ValueError as error:
            raise ArgumentError(f"origins, directions, t_min and t_max do not fit together: {error}") from None
        if len(shape) > 3:
            raise ArgumentError("rays may have at most 3 axes; flatten them")
        place, count = Place.of(self._devices, starts, ways, least, most), math.prod(shape)
        rays, hits = (place.empty((*shape, sizeof(each) // 8), _api.DOUBLE) for each in (_api.Ray, _api.Hit))
        place.fill(rays.field(_api.Ray.origin.offset, _api.DOUBLE, 3), starts, "origins")
        place.fill(rays.field(_api.Ray.direction.offset, _api.DOUBLE, 3), ways, "directions")
        place.fill(rays.field(_api.Ray.t_min.offset, _api.DOUBLE), least, "t_min")
        place.fill(rays.field(_api.Ray.t_max.offset, _api.DOUBLE), most, "t_max")
        options = _api.RayOptions(memory=place.memory, stream=_stream_of(place), iso=iso)
        for first in range(0, count, _RAYS_AT_ONCE):
            _api.cast_rays(self._result.handle, min(count - first, _RAYS_AT_ONCE), rays.data + first * sizeof(_api.Ray),
                           options, hits.data + first * sizeof(_api.Hit))
        _await(place)
        crossing = hits.field(_api.Hit.crossing.offset, _api.UINT32)
        return Hits(place.packed(crossing, _api.BOOL).owner,
                    place.packed(hits.field(_api.Hit.t.offset, _api.DOUBLE), _api.DOUBLE).owner,
                    place.packed(hits.field(_api.Hit.normal.offset, _api.FLOAT, 3), _api.FLOAT).owner,
                    place.packed(crossing, _api.UINT8).owner)
