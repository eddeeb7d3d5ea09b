"""Running one step of the command on items."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Iterable
from ctypes import c_void_p
from typing import Any, ClassVar, TypeAlias

from . import _errors, _native
from ._devices import Devices, default_devices
from ._held import Held
from ._picture import Picture
from ._watch import Watch, this_thread
from ._words import Pixels, Progress, Report, word_of

# Each value with the start of its word, such as "sigma=". A value of None is left out.
Keys: TypeAlias = tuple[tuple[str, Any], ...]

_ENCODING = sys.getfilesystemencoding()


class Runner(Held):
    """An item, and the devices that it is on."""

    __slots__ = ("_devices",)
    _classes: ClassVar[dict[int, type[Runner]]] = {}
    _devices: Devices

    def __init__(self) -> None:
        raise TypeError("items come from functions such as voxspan.read and voxspan.sphere")

    def __init_subclass__(cls, kind: int = 0) -> None:
        Runner._classes.setdefault(kind, cls)

    @staticmethod
    def _adopt(devices: Devices, address: int) -> Any:
        """Takes over a vxsp_result, as an item of its kind."""
        result = _native.Result.from_address(address)
        item = object.__new__(Runner._classes[result.kind])
        item._address, item._result, item._devices = address, result, devices
        return item

    @staticmethod
    def _run(devices: Devices, step: str, inputs: tuple[Any, ...], progress: Progress | None,
             keys: Keys) -> tuple[Any, str]:
        words, field = step + "\0", None
        for key, value in keys:
            if value is None:
                continue
            if isinstance(value, Runner):
                if key not in ("mask=", "field="):
                    raise TypeError(f"{key or 'the first argument'} does not take a {type(value).__name__}")
                words += f"{key[:-1]}-grid=@0\0"
                field = value._as_field(key)
            else:
                words += f"{key}{word_of(value)}\0"
        encoded = words.encode(_ENCODING, "surrogateescape")
        addresses = (c_void_p * len(inputs))(*[each._address for each in inputs])
        watch = Watch(progress) if progress else this_thread.watch
        item = Runner._adopt(devices, _native.run(devices._result.handle, encoded, len(encoded), addresses,
                                                  len(inputs), field, watch.poll, progress is not None))
        if watch.raised:
            watch.reraise()
        return item, _errors.hear(item._result) if item._result.lines or item._result.status else ""

    def _as_field(self, key: str) -> Any:
        if self._result.kind != _native.GRID:
            raise _errors.ArgumentError(f"{key} needs one grid, not a {type(self).__name__}")
        return self._result.handle

    @staticmethod
    def _make(devices: Devices | None, step: str, progress: Progress | None, keys: Keys) -> Any:
        return Runner._run(devices or default_devices(), step, (), progress, keys)[0]

    def _apply(self, step: str, others: tuple[Runner, ...], progress: Progress | None, keys: Keys) -> Any:
        for other in others:
            if not isinstance(other, Runner):
                raise TypeError(f"expected a Grid, a Mesh or a Collection, not {type(other).__name__}")
        return Runner._run(self._devices, step, (self, *others), progress, keys)[0]

    def _with_grids(self, keys: Keys) -> tuple[Runner, Keys]:
        """Where a key names grids of this item, grids themselves may be given. They are merged into it."""
        grids: list[Runner] = []
        named = []
        for key, value in keys:
            given = [value] if isinstance(value, Runner) else value if isinstance(value, list | tuple) else []
            if given and all(isinstance(each, Runner) for each in given):
                given = [part for each in given for part in (each if isinstance(each, Iterable) else [each])]
                first = self._result.count + len(grids)
                grids += given
                named.append((key, [f"@{first + number}" for number in range(len(given))]))
            else:
                named.append((key, value))
        return (self._apply("--merge", tuple(grids), None, (("all=", True),)) if grids else self), tuple(named)

    def _mesh(self, step: str, others: tuple[()], progress: Progress | None, keys: Keys) -> Any:
        item, keys = self._with_grids(keys)
        return item._apply(step, others, progress, keys)

    def _write(self, step: str, others: tuple[()], progress: Progress | None, keys: Keys) -> None:
        self._apply(step, others, progress, keys)

    def _report(self, step: str, others: tuple[()], progress: Progress | None, keys: Keys) -> Report:
        """Of a grid or a mesh, only its own part."""
        report: Report = json.loads(Runner._run(self._devices, step, (self, *others), progress, keys)[1])
        if self._result.kind == _native.COLLECTION:
            return report
        own: Report = report.get("mesh") or report.get("points") or report["grids"][0]
        return own

    def _draw(self, step: str, others: tuple[()], progress: Progress | None, keys: Keys) -> Picture:
        with tempfile.TemporaryDirectory() as folder:
            path = keys[0][1] or os.path.join(folder, "picture.png")
            item, keys = self._with_grids((("", path), *keys[1:]))
            item._apply(step, others, progress, keys)
            with open(path, "rb") as file:
                return Picture(file.read())

    @staticmethod
    def _pixels(size: Pixels | None) -> object:
        return "x".join(map(word_of, size)) if isinstance(size, tuple | list) else size
