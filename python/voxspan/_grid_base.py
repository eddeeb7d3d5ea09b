"""What describes a grid, and its operators."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ._item import Item

if TYPE_CHECKING:
    from ._grid import Grid

Same = TypeVar("Same", bound="GridBase")


def _short(numbers: list[float]) -> str:
    return " x ".join(f"{number:.6g}" for number in (numbers[:1] if len(set(numbers)) == 1 else numbers))


class GridBase(Item):
    __slots__ = ()

    @property
    def name(self) -> str:
        """Its name in a file. `rename` changes it."""
        return str(self._facts()["name"])

    @property
    def is_level_set(self) -> bool:
        """Whether it is a solid, as signed distances in a narrow band."""
        return bool(self._facts()["class"] == "level set")

    @property
    def voxel_size(self) -> tuple[float, float, float]:
        """The sides of a voxel, in world units."""
        x, y, z = map(float, self._facts()["voxel_size"])
        return x, y, z

    @property
    def active_voxels(self) -> int:
        """How many there are, those of tiles too."""
        return int(self._facts()["active_voxels"])

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy of its entries. `meta` changes one."""
        return dict(self._facts()["metadata"])

    def __repr__(self) -> str:
        facts = self._facts()
        box = facts["bbox"]
        sides = " x ".join(str(high - low + 1) for low, high in zip(box["min"], box["max"], strict=True)) if box else ""
        kind = facts["type"] if facts["class"] == "unknown" else f"{facts['type']} {facts['class']}"
        return (f"<Grid {facts['name']!r}: {kind}, {facts['active_voxels']:,} active voxels of "
                f"{_short(facts['voxel_size'])}{sides and ' in '}{sides}>")

    def __or__(self: Same, other: Grid) -> Same:
        return self.union(other) if isinstance(other, GridBase) else NotImplemented

    def __and__(self: Same, other: Grid) -> Same:
        return self.intersect(other) if isinstance(other, GridBase) else NotImplemented

    def __xor__(self: Same, other: Grid) -> Same:
        return self.xor(other) if isinstance(other, GridBase) else NotImplemented

    def _compute(self: Same, form: str, other: Grid | float) -> Same:
        """The form has a for this grid and b for the other."""
        if isinstance(other, GridBase):
            both = self.rename("a").merge(other.rename("b")).calc(form.format(a="a", b="b"), into="a")
            return cast(Same, both.select("a").rename(self.name))
        if isinstance(other, Real):
            return self.calc(form.format(a="v", b=f"({float(other)!r})"))
        return cast(Same, NotImplemented)

    def __add__(self: Same, other: Grid | float) -> Same:
        return self.add(other) if isinstance(other, GridBase) else self._compute("{a} + {b}", other)

    def __mul__(self: Same, other: Grid | float) -> Same:
        return self.multiply(other) if isinstance(other, GridBase) else self._compute("{a} * {b}", other)

    def __sub__(self: Same, other: Grid | float) -> Same:
        if isinstance(other, GridBase) and self.is_level_set and other.is_level_set:
            return self.difference(other)
        return self._compute("{a} - {b}", other)

    def __truediv__(self: Same, other: Grid | float) -> Same:
        return self._compute("{a} / {b}", other)

    def __radd__(self: Same, other: float) -> Same:
        return self._compute("{b} + {a}", other)

    def __rmul__(self: Same, other: float) -> Same:
        return self._compute("{b} * {a}", other)

    def __rsub__(self: Same, other: float) -> Same:
        return self._compute("{b} - {a}", other)

    def __rtruediv__(self: Same, other: float) -> Same:
        return self._compute("{b} / {a}", other)

    def __pow__(self: Same, other: Grid | float) -> Same:
        return self._compute("pow({a}, {b})", other)

    def __abs__(self: Same) -> Same:
        return self.calc("abs(v)")

    def __neg__(self: Same) -> Same:
        return self.calc("-v")
