"""Exceptions and warnings. Each is also the built-in one that Python would use."""

import ctypes
import errno
import logging
import os
import re
import sys
import warnings
from types import FrameType

from . import _native


class Error(Exception):
    """The base of Voxspan's exceptions."""


class ArgumentError(Error, ValueError):
    """A bad value, or an item of the wrong kind."""


class OutOfMemoryError(Error, MemoryError):
    """The work does not fit."""


class FileError(Error, OSError):
    """The system refused to read or write a file."""


class FormatError(Error, ValueError):
    """A damaged or foreign file, or an invalid grid."""


class UnsupportedError(Error, NotImplementedError):
    """Valid, but not possible in this build or on this machine."""


class DeviceError(Error, RuntimeError):
    """A GPU, its driver or another rank failed."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its folder does not exist."""


class ForbiddenFileError(FileError, PermissionError):
    """A file may not be read or written."""


class VoxspanWarning(UserWarning):
    """Something was repaired, left out or lost."""


# By vxs_status.
_ERRORS: dict[int, type[Error]] = {1: ArgumentError, 2: OutOfMemoryError, 3: FileError, 4: FormatError,
                                   5: UnsupportedError, 6: ArgumentError, 7: DeviceError, 8: DeviceError,
                                   10: FormatError, 11: DeviceError}
_SYSTEM_ERRORS = {errno.ENOENT: MissingFileError, errno.EACCES: ForbiddenFileError, errno.ENOSPC: FileError,
                  errno.EISDIR: FileError}

_logger = logging.getLogger("voxspan")


def _in_python_terms(message: str) -> str:
    from ._steps import METHODS

    def method(match: re.Match[str]) -> str:
        return METHODS[match[1]] + "()" if match[1] in METHODS else match[0]

    return re.sub(r"(?:'voxspan run' with )?(?<![\w'/-])(--[a-z-]+)", method, message)


def error_of(status: int, message: str) -> Error:
    message = _in_python_terms(message)
    kind = _ERRORS.get(status, Error)
    if kind in (FileError, ArgumentError):
        for number, narrower in _SYSTEM_ERRORS.items():
            if os.strerror(number) in message:
                return narrower(number, message)
    return kind(message)


def check(status: int) -> None:
    """For a call of the public API."""
    if status:
        raise error_of(status, _native.last_error())


def _warn(message: str) -> None:
    """Blames the first caller outside the package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(_in_python_terms(message), VoxspanWarning, stacklevel=level)


def hear(result: _native.Result) -> str:
    """Passes on what a call said, and returns what it reported."""
    lines = os.fsdecode(ctypes.string_at(result.lines, result.lines_size)).split("\0")[:-1] if result.lines else []
    for line in lines:
        if line[0] == "w":
            _warn(line[1:])
        elif line[0] in "dn":
            _logger.info("%s", line[1:])
    if result.status:
        raise error_of(result.status, next((line[1:] for line in lines if line[0] in "eu"), "it failed"))
    return "".join(line[1:] for line in lines if line[0] == "r")
