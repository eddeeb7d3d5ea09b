"""What grids, meshes and collections share."""

import os
import tempfile
from typing import Any, TypeVar

from . import _errors, _native
from ._devices import Devices
from ._steps import Steps, read
from ._words import Report

Same = TypeVar("Same", bound="Item")


def _from_bytes(suffix: str, data: bytes) -> "Item":
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "item" + suffix)
        with open(path, "wb") as file:
            file.write(data)
        return read(path)


class Item(Steps):
    """A Grid, a Mesh or a Collection. It never changes: each step returns a new item.

    It is pickled as the bytes of a file, and comes back on the default devices.
    """

    __slots__ = ("_info",)
    _info: Report
    _suffix = ".vdb"

    @property
    def devices(self) -> Devices:
        """The devices that hold it."""
        return self._devices

    def to(self: Same, devices: Devices) -> Same:
        """The same item on other devices."""
        if devices is self._devices:
            return self
        copy: Same = self._adopt(devices, _native.copy(self._address, devices._result.handle))
        _errors.hear(copy._result)
        return copy

    def _facts(self) -> Report:
        if not hasattr(self, "_info"):
            self._info = self.info()
        return self._info

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "item" + self._suffix)
            self.write(path, strict=False if self._suffix == ".vdb" else None)
            with open(path, "rb") as file:
                return _from_bytes, (self._suffix, file.read())

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the text instead, if there is nothing to draw."""
        try:
            return self.render(size=(480, 360)).png
        except _errors.Error:
            return None
