"""Converts files with $VOXSPAN, compares both sides as OpenVDB reads them, and prints TAP."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopenvdb as vdb
from old_versions import old_file
from tap import run_checks, skip

SCRATCH = Path(sys.argv[1])
CORPUS = os.environ.get("VOXSPAN_CORPUS")
HAS_BLOSC = "#define HAVE_BLOSC" in Path(os.environ["top_builddir"], "config.h").read_text()
COMPRESSIONS = {"none": "active values", "zip": "zip + active values",
                "blosc": "blosc + active values"}
UNALIGNED_BOX = (-140, -130, -9), (9, 20, 130)


def voxspan(*words, status=0):
    command = [os.environ["VOXSPAN"], "--devices", "cpu", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def load(path):
    try:
        return vdb.readAll(str(path))
    except TypeError:
        # The Python module has no int32 grids; those beside one can be read by name.
        names = [grid["name"] for grid in describe(path) if grid["type"] != "int32"]
        return [vdb.read(str(path), name) for name in names], vdb.readMetadata(str(path))


def describe(path):
    return json.loads(voxspan("info", "--json", path))["grids"]


def tree_bytes(grid):
    """OpenVDB's own encoding of every node, mask and value, at full width."""
    bare = grid.copy()
    bare.metadata = {}
    bare.transform = vdb.createLinearTransform(1.0)
    return bare.__getstate__()[1].partition(b"UniformScaleMap")[2]


def dense_bits(grid):
    """Unlike the encoding, this tells an inactive -0 from 0."""
    low, high = np.array(grid.evalLeafBoundingBox(), np.int64)
    vector = isinstance(grid, vdb.Vec3SGrid)
    shape = tuple(np.clip(high - low + 1, 1, 256)) + (3,) * vector
    values = np.zeros(shape, bool if isinstance(grid, vdb.BoolGrid) else np.float32)
    if grid.leafCount():
        grid.copyToArray(values, tuple(map(int, low)))
    return values if values.dtype == bool else values.view(np.uint32)


def lasting(metadata):
    return {name: value for name, value in metadata.items() if not name.startswith("file_")}


def check_grid(got, expected):
    assert type(got) is type(expected)
    assert lasting(got.metadata) == lasting(expected.metadata), got.metadata
    assert got.transform == expected.transform
    for point in (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (-7, 300, 11):
        assert got.transform.indexToWorld(point) == expected.transform.indexToWorld(point)
        assert np.allclose(got.transform.worldToIndex(point),
                           expected.transform.worldToIndex(point), rtol=1e-12, atol=1e-12)
    assert tree_bytes(got) == tree_bytes(expected)
    assert np.array_equal(dense_bits(got), dense_bits(expected))


def check_convert(path, codec):
    output = SCRATCH / "out.vdb"
    voxspan("convert", path, output, f"codec={codec}")
    expected_grids, expected_metadata = load(path)
    grids, metadata = load(output)
    assert metadata == expected_metadata, metadata
    assert len(grids) == len(expected_grids) > 0
    for got, expected in zip(grids, expected_grids):
        assert got["file_compression"] == COMPRESSIONS[codec]
        assert got["file_voxel_count"] == expected.activeVoxelCount()
        assert (got["file_bbox_min"], got["file_bbox_max"]) == expected.evalActiveVoxelBoundingBox()
        check_grid(got, expected)
    trees = [re.findall(rb"Tree_\w+_5_4_3(?:_HalfFloat)?", file.read_bytes())
             for file in (path, output)]
    assert trees[0] == trees[1], trees


def check_info(path):
    listed = sorted((grid for grid in describe(path) if grid["type"] != "int32"),
                    key=lambda grid: grid["name"])
    grids = sorted(load(path)[0], key=lambda grid: grid.name)
    assert len(listed) == len(grids) > 0
    for got, expected in zip(listed, grids):
        low, high = expected.evalActiveVoxelBoundingBox()
        count = expected.activeVoxelCount()
        assert got["name"] == expected.name
        assert got["active_voxels"] == count
        assert got["leaves"] == expected.leafCount()
        assert got["bbox"] == ({"min": list(low), "max": list(high)} if count else None)


def check_point_data(path):
    assert describe(path)[0]["type"] == "ptdataidx32"
    voxspan("convert", path, SCRATCH / "points.vdb")
    assert describe(SCRATCH / "points.vdb") == describe(path)


def tiled(kind, value):
    """Active and inactive tiles at every level, with leaves at negative coordinates."""
    grid = kind(value(2))
    grid.fill(*UNALIGNED_BOX, value(0.5), True)
    grid.fill((4096, -4096, 0), (8191, -1, 4095), value(3), True)
    grid.fill((-8192, 8192, 0), (-4097, 12287, 4095), value(-2), False)
    grid.fill((8192, 0, 0), (8327, 135, 135), value(3), True)
    grid.fill((0, -4232, 0), (135, -4097, 135), value(-2), False)
    grid.fill((0, 0, -8192), (4095, 4095, -4097), value(7), False)
    return grid


def odd_inactive_values():
    """A leaf for each of the seven modes, then some with -0, infinity and NaN."""
    grid = vdb.FloatGrid(2.0)
    accessor = grid.getAccessor()
    choices = [[2], [-2], [7], [2, -2], [2, 7], [7, 8], [2, -2, 7],
               [0.0, -0.0, 1, 3], [np.inf, -np.inf], [np.nan, 1, 3]]
    for leaf, values in enumerate(choices):
        for offset, (x, y, z) in enumerate(np.ndindex(8, 8, 8)):
            at = (x - 8 * leaf, y - 8, z)
            if offset % 37 == leaf:
                accessor.setValueOn(at, offset / 7)
            else:
                accessor.setValueOff(at, float(values[offset % len(values)]))
    return grid


def halved(grid):
    grid.saveFloatAsHalf = True
    return grid


def instances():
    """One tree under every kind of map, with repeated and empty names."""
    shear = [[1, 0.5, 0, 0], [0, 2, 0.25, 0], [-1, 0, 3, 0], [4, 5, 6, 1]]
    transforms = [vdb.createLinearTransform(0.1) for _ in range(4)]
    transforms[1].scale((1, -2, 3))
    transforms[2].translate((1, 2, 3))
    transforms[3].scale((1, 2, 3))
    transforms[3].translate((-1, 0.1, 0))
    transforms.append(vdb.createLinearTransform(shear))
    transforms.append(vdb.createFrustumTransform((0, -5, 2), (100, 50, 80), 0.25, 3, 0.5))
    transforms[-1].rotate(0.3)
    sphere = vdb.createLevelSetSphere(10.0)
    grids = [sphere.copy() for _ in transforms]
    for position, (grid, transform) in enumerate(zip(grids, transforms)):
        grid.name = ["ball", "", "ball"][position % 3]
        grid.transform = transform
        grid.updateMetadata({"position": position, "note": "d\u00e9j\u00e0 \"vu\"\n", "at": (0.5, 1, 2)})
    return grids


def generate():
    def vector(number):
        return number, -number, 0.25

    files = {
        "tiles": [tiled(vdb.FloatGrid, float), tiled(vdb.Vec3SGrid, vector),
                  tiled(vdb.BoolGrid, lambda number: number != 2)],
        "half": [halved(tiled(vdb.Vec3SGrid, vector)), halved(odd_inactive_values())],
        "inactive": [odd_inactive_values()],
        "instances": instances(),
    }
    for name, grids in files.items():
        vdb.write(str(SCRATCH / f"{name}.vdb"), grids, metadata={"made_for": name, "frame": 7})
    return [SCRATCH / f"{name}.vdb" for name in files]


def check_instances_are_stored_once():
    voxspan("convert", SCRATCH / "instances.vdb", SCRATCH / "ours.vdb")
    for path in SCRATCH / "instances.vdb", SCRATCH / "ours.vdb":
        first, *others = load(path)[0]
        assert others and all(first.sharesWith(other) for other in others)


def check_missing_parent():
    data = (SCRATCH / "instances.vdb").read_bytes()
    (SCRATCH / "orphan.vdb").write_bytes(data.replace(b"ball\x1e0", b"bell\x1e0", 1))
    assert "an instance of" in voxspan("convert", SCRATCH / "orphan.vdb", SCRATCH / "o.vdb", status=1)


def check_stream():
    """A pickled grid is a file without offsets."""
    grid = odd_inactive_values()
    (SCRATCH / "stream.vdb").write_bytes(grid.__getstate__()[1])
    voxspan("convert", SCRATCH / "stream.vdb", SCRATCH / "stream.vdb")
    check_grid(load(SCRATCH / "stream.vdb")[0][0], grid)


def check_rounding():
    grid = vdb.createLevelSetSphere(1.0, voxelSize=0.07)
    vdb.write(str(SCRATCH / "full.vdb"), grid)
    vdb.write(str(SCRATCH / "theirs.vdb"), halved(grid))
    voxspan("convert", SCRATCH / "full.vdb", SCRATCH / "ours.vdb", "half=yes")
    check_grid(load(SCRATCH / "ours.vdb")[0][0], load(SCRATCH / "theirs.vdb")[0][0])


def check_cast_to_half():
    grid = vdb.createLevelSetSphere(1.0, voxelSize=0.07)
    vdb.write(str(SCRATCH / "full.vdb"), grid)
    vdb.write(str(SCRATCH / "theirs.vdb"), halved(grid))
    voxspan("run", SCRATCH / "full.vdb", "--cast", "half", "-o", SCRATCH / "ours.vdb")
    check_grid(load(SCRATCH / "ours.vdb")[0][0], load(SCRATCH / "theirs.vdb")[0][0])


def check_old_version(version, kind, how):
    (SCRATCH / "old.vdb").write_bytes(old_file(version, kind, **how))
    voxspan("convert", SCRATCH / "old.vdb", SCRATCH / "ours.vdb")
    expected = load(SCRATCH / "old.vdb")[0][0]
    assert expected.leafCount() == 8
    check_grid(load(SCRATCH / "ours.vdb")[0][0], expected)


def opens(path):
    """OpenVDB 10 refuses voxels along the axes only once their matrix is asked for."""
    try:
        return bool(load(path)[0][0].transform.info())
    except ArithmeticError:
        return False


def check_small_voxels(voxel, turn, cure):
    """With a cure, OpenVDB must refuse them; without, it must not."""
    np.save(SCRATCH / "ones.npy", np.ones((2, 2, 2), "f4"))
    output = SCRATCH / "small.vdb"
    start = "run", "-i", SCRATCH / "ones.npy", f"voxel={voxel}", "--transform", f"rotate=0,0,{turn}"
    voxspan(*start, "-o", output, "strict=no")
    assert opens(output) == (cure is None)
    output.unlink()
    if cure:
        message = voxspan(*start, "-o", output, status=1)
        assert f"--transform {cure}," in message and "strict=no" in message, message
        assert not output.exists()
        start += "--transform", cure
    voxspan(*start, "-o", output)
    assert opens(output)


def cases():
    for version, kind, how in [(221, "float", {}), (221, "float", {"zipped": True, "half": True}),
                               (221, "vec3s", {"zipped": True, "frustum": True}),
                               (221, "float", {"buffers": 2, "offsets": False}),
                               (220, "bool", {"zipped": True}), (220, "float", {"frustum": True})]:
        yield f"version {version}, {kind}, {how} is read", check_old_version, version, kind, how
    for voxel, cure in [("1.443e-5", None), ("1.442e-5", "scale=1e3"), ("1e-3,1e-3,1e-9", "scale=1e3"),
                        ("4e-9", "scale=1e6"), ("1e-30", "scale=1e27")]:
        for turn in 0, 30:
            yield f"voxels of {voxel}, turned by {turn}", check_small_voxels, voxel, turn, cure
    corpus = sorted(Path(CORPUS, "vdb").glob("*.vdb")) if CORPUS else []
    if not corpus:
        yield "the corpus", skip, "VOXSPAN_CORPUS is not set"
    if not HAS_BLOSC:
        yield "OpenVDB's files", skip, "they need blosc"
        return
    for path in generate() + corpus:
        if "points" in path.name:
            yield f"{path.name} is listed and converted", check_point_data, path
            continue
        yield f"{path.name} is described", check_info, path
        for codec in COMPRESSIONS:
            yield f"{path.name} survives codec={codec}", check_convert, path, codec
    yield "instances share a tree before and after", check_instances_are_stored_once
    yield "an instance without its parent is refused", check_missing_parent
    yield "a file without offsets is converted in place", check_stream
    yield "half=yes rounds as OpenVDB does", check_rounding
    yield "so does a cast to half", check_cast_to_half


vdb.setLoggingLevel("error")
run_checks(cases())
