"""The tables of docs/performance.md. Each function yields a heading row and then the others."""

import importlib.util
import json
import math
import resource
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import dirty
import subjects
from programs import Failure, Record, Timing, Voxspan, output_of, time_peer
from run import NANOVDB_CASES, Bench
from subjects import Subject

Rows = Iterator[list[str]]

MIB = 1 << 20
LARGE = "stencil7 weno5 build dilate sample sample-8 rays".split()
MEDIUM = "sdf blur curvature offset union mesh".split()
PROJECTED = "smooth offset blur curvature mesh union dilate".split()
FILES = ["read", "write"]
SCANS = "scan-blur scan-median3 scan-median5 scan-minimum scan-label scan-distance".split()
TOOLBOX = (
    "mean median masked-blur stencil7 gradient divergence curl magnitude mean-curvature add "
    "multiply min max add-apart calc calc-heavy keep erode prune voxelize clip components solids "
    "resample shrink resample-level-set transform advect-fog"
).split()


class Unavailable(Exception):
    """This machine lacks what a table needs."""


def need_gpu(bench: Bench) -> Voxspan:
    if not bench.gpu:
        raise Unavailable("there is no GPU")
    return bench.gpu


def need_corpus(bench: Bench) -> Path:
    if not bench.corpus:
        raise Unavailable("VOXSPAN_CORPUS is not set")
    return bench.corpus


def figure(number: float) -> str:
    return (
        f"{number:,.0f}" if number >= 100 else f"{number:.1f}" if number >= 10 else f"{number:.2f}"
    )


def beside(ms: float, peer: Timing | None) -> list[str]:
    return [f"{peer.peer}: {figure(peer.ms)}", figure(peer.ms / ms)] if peer else ["", ""]


def beside_peers(bench: Bench, voxspan: Voxspan, work: list[tuple[Subject, list[str]]]) -> Rows:
    yield ["Case", "Input", "ms", "Peer, ms", "Times faster"]
    for subject, cases in work:
        ours = bench.ours(voxspan, subject, cases)
        theirs = bench.best_peer(subject, ours)
        for case, record in ours.items():
            ms = record["ms"]
            yield [f"`{case}`", subject.label, figure(ms), *beside(ms, theirs.get(case))]


def gpu(bench: Bench) -> Rows:
    spheres = [(bench.sphere(1024), LARGE), (bench.sphere(512), MEDIUM)]
    yield from beside_peers(bench, need_gpu(bench), [*spheres, (bench.enright(256), ["enright"])])


def split(bench: Bench) -> Rows:
    whole = need_gpu(bench)
    subject = bench.sphere(1024)
    one = bench.ours(whole, subject, LARGE + MEDIUM)
    yield ["Case", "One device, ms", "8 logical devices, ms"]
    for case, record in bench.ours(whole.split(8), subject, LARGE + MEDIUM).items():
        yield [f"`{case}`", figure(one[case]["ms"]), figure(record["ms"])]


def projection(bench: Bench) -> Rows:
    """One GPU has an eighth of the voxels, as each of eight would, while its host drives eight."""
    whole = need_gpu(bench)
    large = bench.sphere(1024)
    share = subjects.sphere(bench.folder, round(bench.radius(1024) / 8**0.5))
    columns = [
        bench.ours(whole, large, PROJECTED),
        bench.ours(whole.split(8), share, PROJECTED),
        bench.ours(whole.split(8, "--no-p2p"), share, PROJECTED),
    ]
    yield [
        "Case",
        f"One device on {large.label}, ms",
        f"8 logical devices on {share.label}, ms",
        "Projected speed-up of 8 GPUs",
        "Projected without P2P",
    ]
    for case in PROJECTED:
        one, eight, apart = (column[case]["ms"] for column in columns)
        yield [f"`{case}`", figure(one), figure(eight), figure(one / eight), figure(one / apart)]


def latency(bench: Bench) -> Rows:
    whole = need_gpu(bench)
    yield ["Case", "Input", "One device, ms", "2 logical devices, ms", "8 logical devices, ms"]
    small = bench.sphere(64)
    for case, subject in ("enright", bench.enright(256)), ("curvature", small), ("blur", small):
        runs = (bench.ours(each, subject, [case]) for each in (whole, *map(whole.split, (2, 8))))
        yield [f"`{case}`", subject.label, *(figure(run[case]["ms"]) for run in runs)]


def cpu(bench: Bench) -> Rows:
    sphere = bench.sphere(512 if bench.threads >= 16 else 256)
    cases = ["curvature", "offset", "blur", "sdf", "mesh", *FILES]
    yield from beside_peers(bench, bench.cpu, [(sphere, cases), (bench.enright(128), ["enright"])])


def memory(bench: Bench) -> Rows:
    subject = bench.sphere(512 if bench.gpu else 256)
    ours = bench.ours(bench.fastest, subject, ["memory", "blur", "curvature", "offset", "union"])
    rest = ours.pop("memory")
    yield [f"Case, on {subject.label}", "Memory"]
    yield ["The grid, as a multiple of its leaf values", f"{rest['ratio']:.2f}"]
    for case, record in ours.items():
        yield [f"`{case}`, peak beyond its inputs", f"{record['peak_bytes'] / MIB:,.0f} MiB"]


def at_usual_sizes(bench: Bench, voxspan: Voxspan, cases: list[str]) -> dict[str, Record]:
    return voxspan.bench(cases, [] if bench.scale == 1 else bench.sphere(256).keys)


def toolbox(bench: Bench) -> Rows:
    subject = bench.sphere(256)
    on_gpu = at_usual_sizes(bench, bench.gpu, TOOLBOX) if bench.gpu else {}
    ours = bench.ours(bench.cpu, subject, TOOLBOX)
    theirs = bench.theirs(bench.openvdb, subject, ours)
    yield [
        "Case",
        "GPU radius",
        "GPU, ms",
        "Copies",
        f"CPU at {subject.label}, ms",
        "Peer, ms",
        "Times faster",
    ]
    for case, record in ours.items():
        fast = on_gpu.get(case, {})
        columns = [str(fast.get("radius", ""))]
        columns += [figure(fast[key]) if key in fast else "" for key in ("ms", "copies")]
        yield [f"`{case}`", *columns, figure(record["ms"]), *beside(record["ms"], theirs.get(case))]


def scans(bench: Bench) -> Rows:
    """On a cube of noise, beside SciPy on the CPU and CuPy on the GPU."""
    peer = Path(__file__).with_name("peers") / "scans.py"
    yield ["Case", "Input", "ms", "Peer, ms", "Times faster"]
    for name, voxspan, library, full in (
        ("GPU", bench.gpu, "cupy", 512),
        ("CPU", bench.cpu, "scipy", 256),
    ):
        if not voxspan:
            continue
        side = max(16, round(full * bench.scale))
        ours = voxspan.bench(SCANS, [f"resolution={side}"])
        keys = [f"library={library}", f"resolution={side}"]
        theirs = time_peer(peer, keys, ours) if importlib.util.find_spec(library) else {}
        for case, record in ours.items():
            ms = record["ms"]
            yield [f"`{case}`", f"{side}³, {name}", figure(ms), *beside(ms, theirs.get(case))]


def files(bench: Bench) -> Rows:
    """Each reader and writer, and its time as a multiple of a plain copy of as many bytes."""
    yield ["Format", "Read, ms", "Plain reads", "Write, ms", "Plain writes"]
    keys = [] if bench.scale == 1 else [*bench.sphere(256).keys, "resolution=16"]
    for word in dict.fromkeys(bench.fastest.run("help", "bench").split()):
        if word.partition("-")[0] == "write":
            suffix = word.removeprefix("write")
            read, write = bench.fastest.bench([case + suffix for case in FILES], keys).values()
            figures = (read["ms"], read["reads"], write["ms"], write["writes"])
            yield [f"`{suffix[1:] or 'vdb'}`", *map(figure, figures)]


def real(bench: Bench) -> Rows:
    """Each input has as many voxels as the sphere that its cases usually get."""
    corpus = need_corpus(bench)
    large, medium = (1024, 512) if bench.gpu else (0, 256)
    yield [
        "Input",
        "Case",
        "GPU, ms",
        "Of the sphere's time",
        "CPU, ms",
        "Peer, ms",
        "GPU, times faster" if bench.gpu else "Times faster",
    ]
    for name, scaled, radius, cases in (
        ("vdb/smoke_v222_half.vdb", subjects.scaled_volume, large, ["stencil7", "sample"]),
        ("vdb/smoke_v222_half.vdb", subjects.scaled_volume, medium, ["dilate", "blur", *FILES]),
        ("mesh/fandisk.obj", subjects.scaled_mesh, large, NANOVDB_CASES),
        ("mesh/fandisk.obj", subjects.scaled_mesh, medium, MEDIUM),
        ("mesh/bunny.ply", subjects.scaled_mesh, large, NANOVDB_CASES),
        ("mesh/bunny.ply", subjects.scaled_mesh, medium, MEDIUM),
    ):
        if not radius:
            continue
        subject = scaled(bench.fastest, bench.folder, corpus / name, bench.radius(radius))
        ours = bench.ours(bench.fastest, subject, cases)
        spheres = bench.ours(bench.fastest, bench.sphere(radius), cases)
        on_cpu = bench.ours(bench.cpu, subject, cases) if radius == medium else {}
        # OpenVDB does not close the bunny's holes, so its level set is another.
        theirs = bench.best_peer(
            subject, {c: ours[c] for c in ours if (c, name) != ("sdf", "mesh/bunny.ply")}
        )
        for case, record in ours.items():
            yield [
                subject.label,
                f"`{case}`",
                figure(record["ms"]) if bench.gpu else "",
                figure(record["ms"] / spheres[case]["ms"]),
                figure(on_cpu[case]["ms"]) if on_cpu else "",
                *beside(record["ms"], theirs.get(case)),
            ]


def wall_ms(words: list[str | Path], check: Callable[[], None]) -> float:
    """The median of three runs after the one that is checked, or that one if it is long."""

    def timed_run() -> float:
        start = time.perf_counter()
        output_of(*words)
        return 1000 * (time.perf_counter() - start)

    first = timed_run()
    check()
    return first if first > 4000 else statistics.median(timed_run() for _ in range(3))


def command(bench: Bench) -> Rows:
    """From a mesh file to a level set, outward by 2 voxels, blurred, and to a mesh file."""
    radius = bench.radius(512 if bench.gpu else 256)
    source = need_corpus(bench) / "mesh/fandisk.obj"
    subject = subjects.scaled_mesh(bench.cpu, bench.folder, source, radius)
    start, end = bench.folder / "in.ply", bench.folder / "out.ply"
    bench.cpu.run("convert", subject.steps[0], start)
    before = bench.cpu.json("info", start)["mesh"]

    def check() -> None:
        after = bench.fastest.json("info", end)["mesh"]
        moved = (abs(after["volume"]) - before["volume"]) / ((before["area"] + after["area"]) / 2)
        if after["open_edges"] or not abs(moved - 2) < 0.25 + 10 / radius:
            raise Failure(f"{after['open_edges']} open edges, and the surface moved {moved} voxels")

    # vdb_tool's four means of three voxels have that sigma.
    steps = "--sdf voxel=1 --offset 2 --blur sigma=1.63vx --mesh -o".split()
    commands: dict[str, list[str | Path]] = {}
    if shutil.which("vdb_tool"):
        # First order is its quickest.
        tools = "-mesh2ls voxel=1 -dilate radius=2 space=1 -gauss space=1 -ls2mesh -write".split()
        commands["`vdb_tool`"] = ["vdb_tool", "-read", start, *tools, end]
    for name, voxspan in (("`voxspan`, CPU", bench.cpu), ("`voxspan`, GPU", bench.gpu)):
        if voxspan:
            commands[name] = [*voxspan.words(), "run", start, *steps, end]
    times = {name: wall_ms(words, check) for name, words in commands.items()}
    yield [f"Command, on {subject.label}", "ms", "Times faster"]
    for name, ms in times.items():
        yield [name, figure(ms), figure(times["`vdb_tool`"] / ms) if "`vdb_tool`" in times else ""]


@dataclass(frozen=True)
class DirtyMesh:
    label: str
    faces: dirty.Mesh
    voxel: float = 1
    volume: float | None = None  # where it is known
    grown: bool = False  # it has ten times the triangles of the one before


def dirty_meshes(bench: Bench) -> Iterator[DirtyMesh]:
    def scaled(count: int) -> int:
        return math.ceil(count * bench.scale)

    for name, make, count in (
        ("struts at one point", dirty.struts, 48),
        ("loose triangles", dirty.soup, 100),
        ("crossing cards", dirty.cards, 300),
        ("overlapping cubes", dirty.pile, 300),
    ):
        yield DirtyMesh(f"{count} {name}", make(count))
    if bench.corpus:
        part = dirty.read_stl(bench.corpus / "mesh/featuretype.stl", 25.4)
        for name, flipped in (("cracked", False), ("cracked and flipped", True)):
            faces = dirty.cracked(part, flipped)
            yield DirtyMesh(f"featuretype, {name}", faces, 0.6, dirty.volume(part))
    sides = max(64, scaled(20000))
    for name, closed in (("closed", True), ("one cap missing", False)):
        faces = dirty.cylinder(sides, 50, 100, closed)
        yield DirtyMesh(f"Cylinder of {sides:,} sides, {name}", faces, 1, math.pi * 50**2 * 100)
    for name, make, least, rows in (
        ("overlapping cubes", dirty.pile, 10, 4),
        ("struts at one point", dirty.struts, 6, 3),
    ):
        for row in range(rows):
            count = scaled(least) * 10**row
            yield DirtyMesh(f"{count:,} {name}", make(count), grown=row > 0)


def cpu_seconds(*words: str | Path) -> float:
    """User and system time: the median of three runs, or the first if it is long."""

    def timed_run() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output_of(*words)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    first = timed_run()
    return first if first > 2 else statistics.median((first, timed_run(), timed_run()))


def own_seconds(bench: Bench, mesh: DirtyMesh, path: Path) -> float:
    grid = path.with_suffix(".vdb")
    steps = ("--sdf", f"voxel={mesh.voxel}", "-o", grid)
    seconds = cpu_seconds(*bench.cpu.words(), "run", path, *steps)
    volume = json.loads(bench.cpu.run("run", grid, "--measure"))["grids"][0]["volume"]
    if not volume > 0 or (mesh.volume and not abs(volume / mesh.volume - 1) <= 0.01):
        raise Failure(f"{mesh.label}: the volume is {volume}")
    return seconds


def peer_seconds(mesh: DirtyMesh, path: Path) -> float | None:
    steps = ("-mesh2ls", f"voxel={mesh.voxel}", "-write", path.with_suffix(".vdb"))
    return cpu_seconds("vdb_tool", "-read", path, *steps) if shutil.which("vdb_tool") else None


def warm_ms(voxspan: Voxspan, mesh: DirtyMesh, path: Path) -> float:
    bounds = voxspan.json("info", path)["mesh"]["bounds"]
    longest = max(high - low for low, high in zip(bounds["min"], bounds["max"]))
    keys = (f"input={path}", f"resolution={round(longest / mesh.voxel)}")
    return float(voxspan.bench(["sdf"], keys)["sdf"]["ms"])


def meshes(bench: Bench) -> Rows:
    """From a dirty mesh's file to a level set's. Growth is for ten times the triangles."""
    yield [
        "Input",
        "Triangles",
        "CPU s",
        "`vdb_tool`, CPU s",
        "Times faster",
        "Growth in CPU s",
        "GPU, ms",
    ]
    before = math.nan
    for mesh in dirty_meshes(bench):
        path = dirty.write_stl(bench.folder / "dirty.stl", mesh.faces)
        ours, theirs = own_seconds(bench, mesh, path), peer_seconds(mesh, path)
        yield [
            mesh.label,
            f"{len(mesh.faces):,}",
            figure(ours),
            *((figure(theirs), figure(theirs / ours)) if theirs else ("", "")),
            figure(ours / before) if mesh.grown else "",
            figure(warm_ms(bench.gpu, mesh, path)) if bench.gpu else "",
        ]
        before = ours


def growth(bench: Bench) -> Rows:
    """Ten times the voxels, and as many more triangles, samples and rays."""
    voxspan = bench.fastest
    usual = at_usual_sizes(bench, voxspan, list(dict.fromkeys(LARGE + MEDIUM + FILES + TOOLBOX)))
    by_radius: dict[int, list[str]] = {}
    for case, record in usual.items():
        dimensions = 3 if case in ("prune", "voxelize") else 2
        by_radius.setdefault(round(record["radius"] * 10 ** (1 / dimensions)), []).append(case)
    larger: dict[str, Record] = {}
    for radius, cases in by_radius.items():
        larger |= voxspan.bench(
            cases, [f"radius={radius}", f"triangles={10 * usual['sdf']['triangles']}"]
        )
    resolution = 256 if bench.gpu else 128
    usual |= bench.ours(voxspan, bench.enright(resolution), ["enright"])
    larger |= voxspan.bench(
        ["enright"], [f"resolution={round(usual['enright']['resolution'] * math.sqrt(10))}"]
    )
    yield ["Case", "Radius", "ms", "Growth in time", "Peak, MiB", "Growth in memory"]
    for case, small in usual.items():
        large = larger[case]
        more_steps = large.get("steps", 1) / small.get("steps", 1)
        yield [
            f"`{case}`" + (", a step" if "steps" in large else ""),
            f"{large['radius']:g}",
            figure(large["ms"] / large.get("steps", 1)),
            figure(large["ms"] / small["ms"] / more_steps),
            f"{large['peak_bytes'] / MIB:,.0f}",
            figure(large["peak_bytes"] / small["peak_bytes"]) if small["peak_bytes"] else "",
        ]


def offset_errors(bench: Bench, subject: Subject, voxels: int) -> list[str]:
    """Within a voxel of the offset surface, against the mesh's exact distances in a wide band."""
    ours, exact = bench.folder / "offset.nvdb", bench.folder / "exact.nvdb"
    bench.fastest.run("run", *subject.steps, "--offset", str(voxels), "-o", ours)
    bench.fastest.run("run", *subject.steps, f"band={voxels + 3}", "-o", exact)
    # A raised level marks the voxels near the surface, since a sum keeps those of both grids.
    near = ["-i", str(ours), *"class=unknown --keep abs(v)<1 --calc v+100".split()]
    less_exact = ["-i", str(exact), *f"class=unknown --calc {voxels}-v --add".split()]
    errors = "--keep v>50 --calc abs(v-100) --info --calc v>0.1 --info".split()
    sizes, shares = (
        json.loads(line)["grids"][0]
        for line in bench.fastest.run("run", *near, *less_exact, *errors).splitlines()
    )
    return [f"{sizes['mean']:.3f}", f"{sizes['max']:.2f}", f"{shares['mean']:.3%}"]


def offsets(bench: Bench) -> Rows:
    yield ["Input", "By 5, ms", "By 100, ms", "Mean error", "Largest", "Over 0.1"]
    for name in ("mesh/fandisk.obj", "mesh/bunny.ply"):
        source, radius = need_corpus(bench) / name, bench.radius(512 if bench.gpu else 256)
        subject = subjects.scaled_mesh(bench.fastest, bench.folder, source, radius)
        ours = bench.ours(bench.fastest, subject, ["offset", "offset-far"])
        times = [figure(record["ms"]) for record in ours.values()]
        yield [subject.label, *times, *offset_errors(bench, subject, 5)]


# A file, the steps that scale it and that follow its level set, and the voxel size.
SMALL_MESHES = (
    ("featuretype.stl", ("--transform", "scale=25.4"), ("--shell", "2"), 0.25),
    ("fandisk.obj", ("--transform", "scale=50"), (), 0.12),
    ("bunny.ply", (), (), 0.000388765),
)


def beside_meshlib(full: Path, ours: Path, tolerance: float, seconds: float) -> list[str]:
    if not importlib.util.find_spec("meshlib"):
        return ["", "", ""]
    peer = Path(__file__).parent / "peers" / "decimate.py"
    found = json.loads(output_of(sys.executable, peer, full, ours, str(tolerance)))
    if found["ours"]["crossings"] or found["ours"]["distance"] > tolerance:
        raise Failure(f"MeshLib finds fault with {ours}: {found['ours']}")
    theirs = found["theirs"]
    return [f"{theirs['triangles']:,}", *map(figure, (theirs["seconds"], theirs["seconds"] / seconds))]


def small(bench: Bench) -> Rows:
    """At tolerance=0.2vx. Our time includes reading the level set and making the full mesh."""
    yield [
        "Input",
        "Full triangles",
        "Ours",
        "CPU s",
        "MeshLib's",
        "Its CPU s",
        "Times faster",
        "Full triangles, 4 times as fine",
        "GPU, ms",
    ]
    grid, full, ours = (bench.folder / name for name in ("part.vdb", "full.ply", "small.ply"))
    for name, before, after, voxel in SMALL_MESHES:
        voxel /= max(bench.scale, 0.25)
        steps: list[str | Path] = ["run", need_corpus(bench) / "mesh" / name, *before, "--sdf"]
        bench.fastest.run(*steps, f"voxel={voxel}", *after, "-o", grid, "--mesh", "-o", full)
        seconds = cpu_seconds(*bench.cpu.words(), "run", grid, "--mesh", "tolerance=0.2vx", "-o", ours)
        counts = (bench.cpu.json("info", path)["mesh"]["triangles"] for path in (full, ours))
        row = [name, *(f"{count:,}" for count in counts), figure(seconds)]
        row += beside_meshlib(full, ours, 0.2 * voxel, seconds)
        if not bench.gpu:
            yield [*row, "", ""]
            continue
        bench.gpu.run(*steps, f"voxel={voxel / 4}", *after, "-o", grid)
        fine = bench.gpu.bench(["mesh", "small-mesh"], [f"input={grid}"])
        yield [*row, f"{fine['mesh']['triangles']:,}", figure(fine["small-mesh"]["ms"])]


TABLES = {
    table.__name__: table
    for table in (gpu, split, projection, latency, cpu, memory, toolbox, scans, files)
    + (real, offsets, command, meshes, small, growth)
}
