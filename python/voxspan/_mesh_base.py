"""What describes a mesh."""

from ._item import Item
from ._words import Report


class MeshBase(Item):
    __slots__ = ()
    _suffix = ".ply"

    def _own_facts(self) -> Report:
        """A point grid has them within those of a grid."""
        facts: Report = self._facts().get("points", self._facts())
        return facts

    @property
    def bounds(self) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
        """The least and the greatest corner in the world, or None if it is empty."""
        box = self._own_facts()["bounds"]
        return (tuple(map(float, box["min"])), tuple(map(float, box["max"]))) if box else None

    def __repr__(self) -> str:
        facts = self._own_facts()
        words = {"count": "points", "vertices": "vertices", "triangles": "triangles", "lines": "lines"}
        counts = ", ".join(f"{facts[key]:,} {word}" for key, word in words.items() if key in facts)
        names = ", ".join(attribute["name"] for attribute in facts["attributes"])
        return f"<Mesh: {counts}{names and '; with '}{names}>"
