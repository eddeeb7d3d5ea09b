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

    def names(self) -> list[str]:
        """The name of each, in the same order."""
        entries = sorted(self._facts()["grids"], key=lambda entry: "points" in entry)
        return [entry["name"] for entry in entries]

    def __contains__(self, name: object) -> bool:
        return name in self.names()

    def __getitem__(self, key: str | int) -> Grid | Mesh:
        """The one at that position, or the first with that name."""
        if isinstance(key, str) and key not in self:
            raise KeyError(f"{key!r} is not among {self.names()}")
        return list(self)[self.names().index(key) if isinstance(key, str) else key]

    def __repr__(self) -> str:
        return "<Collection:" + "".join(f"\n  {part!r}" for part in self) + ">"
