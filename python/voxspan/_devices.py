"""Where the work is done."""

import json
import os
import threading
from ctypes import c_int, c_void_p
from typing import Literal

from . import _errors, _mpi, _native
from ._held import Held
from ._words import word_of


class Devices(Held):
    """The CPU, or one or more GPUs. Items that are used together must be on the same Devices."""

    __slots__ = ("_facts",)

    def __init__(self, devices: str | None = None, *, split: int | None = None, threads: int | None = None,
                 memory: Literal["auto", "peer", "managed"] | None = None, p2p: bool = True,
                 max_memory: int | str | None = None, device_memory: int | str | None = None,
                 communicator: object = None) -> None:
        """Starts the devices. The arguments are the command's global options.

        Args:
            devices: "cpu", "cuda", or some GPUs as in "cuda:0,2". By default VOXSPAN_DEVICES says, or else it
                is every GPU if there is one.
            split: logical devices for each physical one.
            threads: CPU threads.
            memory: how GPUs share a grid.
            p2p: whether GPUs may read each other's memory.
            max_memory: bytes, or a size such as "8G", beyond which work is refused.
            device_memory: each GPU's limit; the excess stays in host memory.
            communicator: an mpi4py communicator, whose ranks then hold each grid together. They must all make
                the same calls in the same order.
        """
        options = {"devices": devices, "split": split, "threads": threads, "memory": memory,
                   "max-memory": max_memory, "device-memory": device_memory}
        words = "".join(f"--{key}={word_of(value)}\0" for key, value in options.items() if value is not None)
        encoded = (words + "--no-p2p\0" * (not p2p)).encode()
        transport = None if communicator is None else _mpi.transport_over(communicator)
        super().__init__(_native.start(encoded, len(encoded), transport))
        self._facts = json.loads(_errors.hear(self._result))

    @property
    def backend(self) -> Literal["cpu", "cuda"]:
        """Which kind they are."""
        return "cuda" if self._facts["backend"] == "cuda" else "cpu"

    @property
    def count(self) -> int:
        """How many devices there are, logical ones and those of other ranks too."""
        return int(self._facts["count"])

    def synchronize(self) -> None:
        """Waits for all work so far. On a GPU, a step returns once its work is queued."""
        _errors.check(_native.synchronize(self._result.handle))

    def __repr__(self) -> str:
        return f"<Devices: {self.count} x {self._facts['name']}, {self._facts['threads']} threads>"


_default: Devices | None = None
_default_kind: str | None = None
_lock = threading.Lock()
_synchronize = _native.declare("vxs_device_mesh_synchronize", c_int, c_void_p)


def _enter_forked_child() -> None:
    """The lock's holder is gone, and GPUs stay with the parent."""
    global _default, _default_kind, _lock
    _lock = threading.Lock()
    if _default is not None and _synchronize(_default._result.handle):
        _default, _default_kind = None, "cpu"


os.register_at_fork(after_in_child=_enter_forked_child)


def default_devices() -> Devices:
    """The devices of calls that name none. They start when they are first needed."""
    global _default
    with _lock:
        if _default is None:
            _default = Devices(_default_kind)
        return _default


def set_default_devices(devices: Devices | None) -> None:
    """Items that exist stay where they are. None goes back to the automatic choice."""
    global _default
    _default = devices
