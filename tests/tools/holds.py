"""Usage: holds.py EXPRESSION FILE. See `holds` in common.sh."""

import itertools
import json
import math
import sys


def refuse(word):
    raise ValueError(f"{word} is not JSON")


def band(distance, reach, width=3):
    """The signed distance at each voxel of a narrow band, by brute force."""
    points = itertools.product(range(-reach, reach + 1), repeat=3)
    return {point: value for point in points if abs(value := distance(*point)) < width}


def ball(radius, width=3):
    return band(lambda x, y, z: math.sqrt(x * x + y * y + z * z) - radius, radius + width, width)


def dilated(points, axes):
    """One step to the neighbours that differ along at most that many axes."""
    steps = [s for s in itertools.product((-1, 0, 1), repeat=3) if sum(map(abs, s)) <= axes]
    return {(x + i, y + j, z + k) for x, y, z in points for i, j, k in steps}


def box(low, high):
    return {"min": low, "max": high}


def cube(reach):
    return box([-reach] * 3, [reach] * 3)


def near(a, b, tolerance=1e-5):
    return abs(a - b) <= tolerance


def radius_of(grid):
    """That of a ball with the measured volume."""
    return (grid["volume"] * 3 / 4 / math.pi) ** (1 / 3)


def ball_volume(r):
    return 4 / 3 * math.pi * r**3


def within(actual, exact, share):
    return abs(actual - exact) <= share * abs(exact)


def is_sound(mesh):
    flaws = ("open_edges", "non_manifold_edges", "misoriented_edges", "degenerate_triangles")
    return mesh["volume"] > 0 and not any(mesh[flaw] for flaw in flaws)


def xyz_bounds(path, margin=0):
    with open(path, encoding="ascii") as points:
        axes = list(zip(*(map(float, line.split()[:3]) for line in points)))
    return box([min(axis) - margin for axis in axes], [max(axis) + margin for axis in axes])


def box_near(a, b, tolerance):
    return all(near(x, y, tolerance) for end in a for x, y in zip(a[end], b[end]))


def column(key):
    return [grid[key] for grid in grids]


with open(sys.argv[2], encoding="utf-8") as file:
    text = file.read()
lines = [json.loads(line, parse_constant=refuse) for line in text.splitlines()]
doc = lines[-1]
grids = doc.get("grids", [])
g = grids[0] if grids else None
mesh = doc.get("mesh")
firsts = [line["grids"][0] for line in lines if line.get("grids")]
if not eval(f"({sys.argv[1]})"):
    sys.exit(text)
