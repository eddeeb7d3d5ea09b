"""What the cases run on. Peers get as files what `voxspan bench` makes for itself."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from programs import Voxspan


@dataclass(frozen=True)
class Subject:
    label: str
    keys: tuple[str, ...]  # for voxspan bench
    steps: tuple[str | Path, ...]  # that make its grid, with voxels of side 1
    mesh: Callable[[], Path] | None = None


def write_globe(path: Path, radius: int) -> Path:
    """The latitude-longitude sphere of the sdf case."""
    rings = min(2 * radius, 500)
    around = 2 * rings
    points = [(0.0, 0.0, 1.0), (0.0, 0.0, -1.0)]
    for circle in range(1, rings):
        width, z = math.sin(math.pi * circle / rings), math.cos(math.pi * circle / rings)
        angles = (math.pi * meridian / rings for meridian in range(around))
        points += [(width * math.cos(angle), width * math.sin(angle), z) for angle in angles]

    def vertex(circle: int, meridian: int) -> int:
        return 2 + (circle - 1) * around + meridian % around if circle % rings else circle // rings

    with path.open("w", encoding="ascii") as file:
        print("OFF", len(points), 2 * around * (rings - 1), 0, file=file)
        file.writelines(
            f"{radius * x:.9g} {radius * y:.9g} {radius * z:.9g}\n" for x, y, z in points
        )
        for circle in range(1, rings):
            for meridian in range(around):
                west, east = vertex(circle, meridian), vertex(circle, meridian + 1)
                file.write(f"3 {west} {east} {vertex(circle - 1, meridian)}\n")
                file.write(f"3 {east} {west} {vertex(circle + 1, meridian + 1)}\n")
    return path


def sphere(folder: Path, radius: int) -> Subject:
    return Subject(
        f"S({radius})",
        (f"radius={radius}",),
        ("--sphere", f"radius={radius}", "voxel=1"),
        lambda: write_globe(folder / "globe.off", radius),
    )


def enright(resolution: int) -> Subject:
    steps = ("--sphere", "radius=0.15", "center=0.35,0.35,0.35", f"voxel={1 / resolution}")
    return Subject(f"{resolution}³", (f"resolution={resolution}",), steps)


def band_voxels(radius: int) -> float:
    return 6 * 4 * math.pi * radius**2


def scaled_mesh(voxspan: Voxspan, folder: Path, source: Path, radius: int) -> Subject:
    """A mesh whose level set has as many voxels as S(radius)."""
    mesh = voxspan.json("info", source)["mesh"]
    longest = max(high - low for low, high in zip(mesh["bounds"]["min"], mesh["bounds"]["max"]))
    resolution = round(longest * math.sqrt(band_voxels(radius) / 6 / mesh["area"]))
    path = folder / f"{source.stem}-{radius}.off"
    voxspan.run("run", source, "--transform", f"scale={resolution / longest}", "-o", path)
    keys = (f"input={path}", f"resolution={resolution}")
    return Subject(
        f"{source.stem}, {resolution} wide", keys, (path, "--sdf", "voxel=1"), lambda: path
    )


def scaled_volume(voxspan: Voxspan, folder: Path, source: Path, radius: int) -> Subject:
    """A volume, resampled to about as many voxels as S(radius)."""
    grid = voxspan.json("info", source)["grids"][0]
    finer = (band_voxels(radius) / grid["active_voxels"]) ** (1 / 3)
    voxel = grid["voxel_size"][0] / finer
    path = folder / f"{source.stem}-{radius}.vdb"
    voxspan.run(
        "run",
        source,
        "--resample",
        f"voxel={voxel}",
        "--transform",
        f"scale={1 / voxel}",
        "-o",
        path,
    )
    return Subject(
        f"{source.stem.split('_')[0]}, {finer:.2g} times finer", (f"input={path}",), (path,)
    )
