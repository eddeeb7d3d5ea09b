"""Several grids and clouds, as in one file."""

from collections.abc import Iterator

from . import _native
from ._grid import Grid
from ._item import Item
from ._mesh import Mesh


class Collection(Item, kind=_native.COLLECTION):
    """Grids and point clouds. A step acts on each that suits it, or on those that grid= names."""

    __slots__ = ()

    def __len__(self) -> int:
        count: int = self._result.count
        return count

    def __iter__(self) -> Iterator[Grid | Mesh]:
        """The grids, and then the clouds."""
        return (self._adopt(self._devices, _native.part(self._address, position)) for position in range(len(self)))
