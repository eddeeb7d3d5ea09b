"""One sparse volume."""

from . import _native
from ._grid_base import GridBase
from ._queries import GridQueries


class Grid(GridBase, GridQueries, kind=_native.GRID):
    """A sparse volume, such as a level set, fog or a scan.

    `|`, `&`, `-` and `^` combine level sets as solids. On other grids, `+`, `-`, `*` and `/` compute with
    a number or with another grid.
    """

    __slots__ = ()
