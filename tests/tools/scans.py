"""Compares $VOXSPAN's steps on seeded scans with NumPy and SciPy, and prints TAP."""

import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pyopenvdb as vdb
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.transform import Rotation
from tap import run_cases

VOXSPAN = os.path.abspath(os.environ["VOXSPAN"])
os.chdir(sys.argv[1])
TYPES = "float32 uint8 int8 uint16 int16 uint32 int32 int64 float16 float64 bool".split()
SPLITS = itertools.cycle([[], ["--split", "3", "--no-p2p"]])
SIDES = 0.5, 1, 2
SPACED = "-i", "in.npy", "voxel=0.5,1,2"


def run(*steps, status=0):
    command = [VOXSPAN, "--devices", "cpu", "--quiet", *next(SPLITS), "run", *map(str, steps)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, (command, done.stderr)
    return done.stderr if status else done.stdout


def result(*steps):
    run(*steps, "-o", "out.npy")
    return np.atleast_3d(np.load("out.npy"))


def report(*steps):
    return json.loads(run(*steps))


def save(values, name="in.npy"):
    np.save(name, values)
    return np.atleast_3d(values).astype(float)


def scans(seed):
    """One of each type, in turn 3-D with voids of whole leaves, 3-D without any, and 2-D."""
    random = np.random.default_rng(seed)
    for number, dtype in enumerate(TYPES):
        kind = (number + seed) % 3
        shape = random.integers(*[(17, 36), (3, 20), (9, 45)][kind], 2 if kind == 2 else 3)
        values = random.integers(-100, 100, shape) * (random.random(shape) < 0.7)
        if kind == 0:
            values[:, 5:] *= np.indices(shape)[[0, 2]].sum(0)[:, 5:] < 9
        letter = np.dtype(dtype).kind
        yield save((values / 8 if letter == "f" else abs(values) if letter == "u" else values).astype(dtype))


def assert_close(found, expected):
    assert_allclose(found, expected, rtol=0, atol=2e-6 * max(1, abs(expected).max()))


def test_expressions_reach_every_voxel():
    for scan in scans(0):
        assert_array_equal(result("in.npy", "--calc", "v-1024"), np.float32(scan - 1024))
        assert_array_equal(result("in.npy", "--calc", "v<3"), scan < 3)
        assert_close(result(*SPACED, "--calc", "v+x"), scan + np.indices(scan.shape)[0] / 2)


def test_arithmetic_keeps_the_box():
    for scan in scans(1):
        other = save(np.float32(scan[::-1] - 1), "other.npy")
        for step, operation in zip(["--add", "--multiply", "--min", "--max"],
                                   [np.add, np.multiply, np.minimum, np.maximum]):
            assert_close(result("in.npy", "-i", "other.npy", step), operation(scan, other))
        fog = "--box", "size=200", "voxel=1", "--fog"
        assert_array_equal(result("in.npy", *fog, "--add", "--blur", "sigma=0"), scan + 1)
        assert report("in.npy", *fog, "--add", "--info")["grids"][0]["active_voxels"] == (scan != -1).sum()


def test_linear_filters():
    for scan in scans(2):
        assert_close(result("in.npy", "--blur", "sigma=1"), ndimage.gaussian_filter(scan, 1, mode="nearest"))
        assert_close(result(*SPACED, "--blur", "sigma=1.5,0,2.3vx"),
                     ndimage.gaussian_filter(scan, (3, 0, 2.3), mode="nearest"))
        assert_close(result("in.npy", "--mean", "radius=9,1,2"),
                     ndimage.uniform_filter(scan, (19, 3, 5), mode="nearest"))


def test_rank_filters():
    radii = itertools.cycle([(1, 1, 1), (2, 2, 2), (2, 0, 2), (3, 1, 2), (0, 1, 0)])
    for scan, radius in zip(scans(3), radii):
        assert_array_equal(result("in.npy", "--median", "radius=%d,%d,%d" % radius),
                           ndimage.median_filter(scan, 2 * np.array(radius) + 1, mode="nearest"))
        for wide in radius, (17, 8, radius[2]):
            for step, peer in ("--minimum", ndimage.minimum_filter), ("--maximum", ndimage.maximum_filter):
                assert_array_equal(result("in.npy", step, "radius=%d,%d,%d" % wide),
                                   peer(scan, 2 * np.array(wide) + 1, mode="nearest"))


def test_dilating_and_eroding_act_on_the_values():
    for number, scan in enumerate(scans(4)):
        steps, axes = 1 + number % 4 * 3, 1 + number // 2 % 3
        footprint = ndimage.generate_binary_structure(3, axes)
        for step, peer in ("--dilate", ndimage.grey_dilation), ("--erode", ndimage.grey_erosion):
            expected = scan
            for _ in range(steps):
                expected = peer(expected, footprint=footprint, mode="nearest")
            assert_array_equal(result("in.npy", step, steps, f"neighbours={footprint.sum() - 1}"), expected)


def slopes(scan):
    return [np.gradient(scan, side, axis=axis) if scan.shape[axis] > 1 else 0 * scan
            for axis, side in enumerate(SIDES)]


def test_operators():
    for scan in scans(5):
        laplacian = sum(ndimage.correlate1d(scan, [1, -2, 1], axis, mode="nearest") / side**2
                        for axis, side in enumerate(SIDES))
        assert_close(result(*SPACED, "--laplacian"), laplacian)
        assert_close(result(*SPACED, "--gradient", "staggered=yes", "--divergence"), laplacian)
        assert_close(result(*SPACED, "--gradient"), np.stack(slopes(scan), -1))
        field = save(np.float32(np.stack([scan, scan[::-1], scan[:, ::-1]], -1)))
        x, y, z = (slopes(field[..., axis]) for axis in range(3))
        assert_close(result(*SPACED, "--divergence"), x[0] + y[1] + z[2])
        assert_close(result(*SPACED, "--curl"), np.stack([z[1] - y[2], x[2] - z[0], y[0] - x[1]], -1))
        assert_close(result(*SPACED, "--magnitude"), np.linalg.norm(field, axis=-1))


def resampled(*steps):
    """The result, and the world's coordinates of its voxels."""
    grid, = report(*steps, "--info", "-o", "out.npy")["grids"]
    values = np.atleast_3d(np.load("out.npy"))
    indices = np.indices(values.shape).reshape(3, -1).T + grid["metadata"]["dense_box_min"]
    matrix = np.array(grid["transform"]["matrix"])
    return values, indices @ matrix[:, :3].T + matrix[:, 3]


def sampled(scan, indices, order, shape):
    return ndimage.map_coordinates(scan, indices.T + 1e-9, order=order, mode="nearest").reshape(shape)


def test_resampling_at_any_angle():
    random = np.random.default_rng(6)
    for scan in scans(6):
        angles = random.uniform(-180, 180, 3)
        for order in 0, 1:
            found, world = resampled("in.npy", "--transform", "rotate=%r,%r,%r" % tuple(map(float, angles)),
                                     f"order={order}")
            back = Rotation.from_euler("xyz", angles, degrees=True).inv().apply(world)
            wrong = abs(found - sampled(scan, back, order, found.shape)) > 4e-3
            assert wrong.sum() <= (order == 0) * 3, "more than the ties between two voxels differ"
            assert (back.min(0) < 0.5).all() and (back.max(0) > np.array(scan.shape) - 1.5).all()
            found, world = resampled(*SPACED, "--resample", "voxel=0.3,1vx,0.7", f"order={order}")
            assert_close(found, sampled(scan, world / SIDES, order, found.shape))


def test_a_constant_stays_constant():
    save(np.full((37, 20, 9), -1000, np.int16))
    for steps in ["--resample", "voxel=3"], ["--resample", "voxel=17"], ["--resample", "voxel=0.7", "order=2"], \
                 ["--transform", "rotate=10,20,30", "voxel=2.5"], ["--transform", "rotate=0,0,45", "order=2"]:
        assert_array_equal(result("in.npy", *steps), -1000)
        assert report("in.npy", *steps, "--info")["grids"][0]["active_voxels"] == np.load("out.npy").size


def test_no_label_is_rounded():
    random = np.random.default_rng(7)
    for dtype, first in ("uint32", 2**24), ("uint32", 4 * 10**9), ("int32", -2**30), ("int64", 2**55):
        labels = (first + random.integers(0, 4, (11, 18, 9))).astype(dtype)
        np.save("in.npy", labels)
        ranks = np.int32(labels - first)
        for steps, expected in [
                (["--resample", "voxel=2", "order=0"], ranks[::2, ::2, ::2]),
                (["--median", "radius=1"], ndimage.median_filter(ranks, 3, mode="nearest")),
                (["--minimum", "radius=1,0,0"], ndimage.minimum_filter(ranks, (3, 1, 1), mode="nearest"))]:
            found = result("in.npy", "background=%d" % first, *steps)
            assert found.dtype == dtype
            assert_array_equal(found - labels.dtype.type(first), expected)


def test_steps_that_select_values_keep_the_type():
    save(np.int16(np.random.default_rng(8).integers(-9, 9, (9, 9, 9))))
    for steps in ["--median", "radius=1"], ["--erode", 1], ["--resample", "voxel=0.5", "order=0"], \
                 ["--keep", "v>0"], ["--clip", "min=1", "max=5"], ["--prune"], ["--components"]:
        assert result("in.npy", *steps).dtype == np.int16, steps
    for steps in ["--blur", "sigma=1"], ["--calc", "v*2"], ["--laplacian"]:
        assert result("in.npy", *steps).dtype == np.float32, steps


def test_doubles_that_are_whole_stay_exact_and_others_are_reported():
    labels = save(2.0**24 + np.random.default_rng(10).integers(0, 3, (9, 9, 9)))
    assert_array_equal(result("in.npy", "--median", "radius=1"), ndimage.median_filter(labels, 3, mode="nearest"))
    assert_array_equal(result("in.npy", "--keep", "i<4"), labels * (np.arange(9) < 4)[:, None, None])
    save(1e6 + labels / 2**30)
    command = [VOXSPAN, "--devices", "cpu", "run", "in.npy", "--calc", "v-1e6", "-o", "out.npy"]
    assert "round the values" in subprocess.run(command, capture_output=True, text=True).stderr


def test_arithmetic_tells_labels_from_images():
    save(np.float32(np.random.default_rng(11).integers(0, 9, (9, 9, 9))))
    labels = "in.npy", "--calc", "v>6", "--label"
    for steps, stays in [(["--calc", "v*2"], True), (["--calc", "v/2"], False), (["--blur", "sigma=1"], False),
                         (["-i", "in.npy", "--multiply"], False),
                         (["-i", "in.npy", "--calc", "i>3", "--multiply"], True)]:
        assert ("dense_labels" in report(*labels, *steps, "--info")["grids"][0]["metadata"]) == stays, steps


def test_a_background_follows_an_expression():
    scan = np.full((20, 9, 9), -1000, np.int16)
    scan[1:3, 1:3, 1:3] = scan[10:13, 1:4, 1:4] = 500
    save(scan)
    assert result("-i", "in.npy", "background=-1000", "--calc", "v>50", "--components").sum() == 27


def test_other_steps_add_no_false_data():
    save(np.full((12, 10, 8), -1000, np.float32))
    turned = "in.npy", "--transform", "rotate=10,20,30"
    clipped = result(*turned, "--clip", "min=1,3,0", "max=6,8,4")
    assert (clipped == -1000).all() and 100 < clipped.size < 700
    assert_array_equal(result("in.npy", "--extend", 2, "--blur", "sigma=1"), np.load("in.npy"))
    save(np.ones((6, 5, 4), np.float32), "mask.npy")
    run("-i", "mask.npy", "voxel=2", "origin=0.5,0.5,0.5", "-o", "mask.vdb")
    blur = "in.npy", "--calc", "i%2", "--blur", "sigma=1"
    assert_array_equal(result(*blur, "mask=mask.vdb"), result(*blur))
    save(np.ones((12, 10), np.float32))
    assert result("in.npy", "--resample", "voxel=0.25").shape == (48, 40, 1)


def volumes(*keys):
    return (report("in.npy", "--mesh", *keys, "--measure")["mesh"]["volume"],
            report("in.npy", "--sdf", *keys, "--measure")["grids"][0]["volume"])


def test_solids_are_closed_at_the_box():
    radius = np.linalg.norm(np.indices((60, 56, 48)).T - [30, 27, -0.5], axis=-1).T
    half_ball = 2 / 3 * np.pi * 20**3
    for air, iso in (-1000, -250), (0, 750), (-2000, -1250):
        save(np.float32(air + np.clip(750 + 250 * (20 - radius), 0, 1500)))
        assert_allclose(volumes(f"iso={iso}"), half_ball, rtol=0.005)
        assert_allclose(volumes(f"iso={iso}", "inside=below"), radius.size - half_ball, rtol=0.005)
        assert report("in.npy", "--mesh", f"iso={iso}", "--info")["mesh"]["open_edges"] == 0


def test_smoke_stays_sparse():
    smoke = np.zeros((70, 70, 70), np.float32)
    smoke[1:6, 30:40, 65:] = 1
    save(smoke)
    for steps in (["--calc", "v*2"], ["--blur", "sigma=1"], ["--erode", 1], ["--laplacian"],
                  ["--resample", "voxel=0.8", "order=2"]):
        run("in.npy", *steps, "-o", "out.vdb")
        grid, = vdb.readAll("out.vdb")[0]
        assert grid.background == 0 and grid.leafCount() <= 20, steps
        assert grid.activeVoxelCount() == np.count_nonzero(result("out.vdb")), steps


def test_edge_background_takes_a_scan_as_smoke():
    scan = next(scans(9))
    old = "edge=background"
    assert_array_equal(result("in.npy", "--calc", "v+1", old), np.where(scan != 0, scan + 1, 0))
    assert_array_equal(result("in.npy", "--dilate", 2, old), scan)
    assert_close(result("in.npy", "--blur", "sigma=1", old),
                 ndimage.gaussian_filter(scan, 1, mode="constant", truncate=3))
    assert_close(result("in.npy", "--laplacian", old), ndimage.laplace(scan, mode="constant") * (scan != 0))


run_cases([test for name, test in globals().items() if name.startswith("test_")])
