"""What grids, meshes and collections share."""

from ._devices import Devices
from ._errors import Error
from ._steps import Steps


class Item(Steps):
    """A Grid, a Mesh or a Collection. It never changes: each step returns a new item."""

    __slots__ = ()

    @property
    def devices(self) -> Devices:
        """The devices that hold it."""
        return self._devices

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the text instead, if there is nothing to draw."""
        try:
            return self.render(size=(480, 360)).png
        except Error:
            return None
