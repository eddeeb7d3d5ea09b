"""Meshes whose faces cross, crack or leave holes. Each is the same in every run."""

import math
import random
import struct
from pathlib import Path

Point = tuple[float, ...]
Face = tuple[Point, ...]
Mesh = list[Face]

STL_HEADER = 80
STL_FACE = struct.Struct("<12x9f2x")


def write_stl(path: Path, mesh: Mesh) -> Path:
    faces = b"".join(STL_FACE.pack(*a, *b, *c) for a, b, c in mesh)
    path.write_bytes(bytes(STL_HEADER) + struct.pack("<I", len(mesh)) + faces)
    return path


def read_stl(path: Path, scale: float) -> Mesh:
    return [
        tuple(tuple(scale * x for x in numbers[i : i + 3]) for i in (0, 3, 6))
        for numbers in STL_FACE.iter_unpack(path.read_bytes()[STL_HEADER + 4 :])
    ]


def dot(a: Point, b: Point) -> float:
    return sum(x * y for x, y in zip(a, b))


def cross(a: Point, b: Point) -> Point:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def unit(a: Point) -> Point:
    return tuple(x / (math.hypot(*a) or 1) for x in a)


def normal(face: Face) -> Point:
    u, v = (tuple(x - y for x, y in zip(corner, face[0])) for corner in face[1:])
    return unit(cross(u, v))


def volume(mesh: Mesh) -> float:
    return sum(dot(a, cross(b, c)) for a, b, c in mesh) / 6


def scatter(chance: random.Random, low: float, high: float) -> Point:
    return tuple(chance.uniform(low, high) for _ in range(3))


def moved(mesh: Mesh, by: Point) -> Mesh:
    return [tuple(tuple(x + y for x, y in zip(at, by)) for at in face) for face in mesh]


def spun(mesh: Mesh, chance: random.Random) -> Mesh:
    x, other = (unit(tuple(chance.gauss(0, 1) for _ in range(3))) for _ in range(2))
    y = unit(cross(x, other))
    rows = (x, y, cross(x, y))
    return [tuple(tuple(dot(row, at) for row in rows) for at in face) for face in mesh]


def quad(a: Point, b: Point, c: Point, d: Point) -> Mesh:
    return [(a, b, c), (a, c, d)]


def ring(sides: int, radius: float, z: float) -> list[Point]:
    angles = (2 * math.pi * i / sides for i in range(sides))
    return [(radius * math.cos(angle), radius * math.sin(angle), z) for angle in angles]


def tube(low: list[Point], high: list[Point]) -> Mesh:
    sides = (quad(low[i - 1], low[i], high[i], high[i - 1]) for i in range(len(low)))
    return [face for side in sides for face in side]


def cylinder(sides: int, radius: float, length: float, closed: bool = True) -> Mesh:
    low, high = ring(sides, radius, 0), ring(sides, radius, length)
    bottom: Mesh = [((0, 0, 0), low[i], low[i - 1]) for i in range(sides)]
    top: Mesh = [((0, 0, length), high[i - 1], high[i]) for i in range(sides)]
    return tube(low, high) + bottom + (top if closed else [])


def struts(count: int) -> Mesh:
    """They all start at the origin."""
    chance, strut = random.Random(count), cylinder(16, 3, 25)
    return [face for _ in range(count) for face in spun(strut, chance)]


def soup(count: int) -> Mesh:
    chance = random.Random(count)
    return [tuple(scatter(chance, 0, 50) for _ in range(3)) for _ in range(count)]


def heap(part: Mesh, count: int) -> Mesh:
    chance = random.Random(count)
    parts = (moved(spun(part, chance), scatter(chance, 0, 40)) for _ in range(count))
    return [face for placed in parts for face in placed]


def cards(count: int) -> Mesh:
    return heap(quad(*ring(4, 10 / math.sqrt(2), 0)), count)


def pile(count: int) -> Mesh:
    """Cubes of side 12."""
    low, high = (ring(4, 12 / math.sqrt(2), z) for z in (-6, 6))
    return heap(tube(low, high) + quad(*reversed(low)) + quad(*high), count)


def smooth_patches(mesh: Mesh) -> list[Mesh]:
    """The mesh, cut along every edge that bends by more than 30 degrees."""
    owners = {(face[i - 1], face[i]): face for face in mesh for i in range(3)}
    left = dict.fromkeys(mesh, True)
    patches = []
    while left:
        patch = [left.popitem()[0]]
        for face in patch:
            for other in (owners.get((face[i], face[i - 1]), face) for i in range(3)):
                if dot(normal(face), normal(other)) > math.sqrt(0.75) and left.pop(other, False):
                    patch.append(other)
        patches.append(patch)
    return patches


def cracked(mesh: Mesh, flipped: bool) -> Mesh:
    """Each patch is moved by about 0.005, and every third may be flipped."""
    chance = random.Random(1)
    return [
        face[::-1] if flipped and number % 3 == 0 else face
        for number, patch in enumerate(smooth_patches(mesh))
        for face in moved(patch, scatter(chance, -0.008, 0.008))
    ]
