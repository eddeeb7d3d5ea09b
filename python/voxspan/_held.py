"""Ownership of what the library returns."""

from collections.abc import Callable

from . import _native


class Held:
    """Owns a vxsp_result."""

    __slots__ = ("__weakref__", "_address", "_result")

    def __init__(self, address: int) -> None:
        self._address = address
        self._result = _native.Result.from_address(address)

    def __del__(self, release: Callable[[int], None] = _native.release) -> None:
        if hasattr(self, "_address"):
            release(self._address)

    def __copy__(self) -> "Held":
        return self

    def __deepcopy__(self, memo: object) -> "Held":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError(f"a {type(self).__name__} cannot be pickled")
