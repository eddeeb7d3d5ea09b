"""Arrays in and out, on the CPU. NumPy and exact answers are the references."""

import ctypes
import gc
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import voxspan

DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split()
LAYOUTS = {
    "plain": lambda a: a,
    "fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, :, ::-1],
    "transposed": lambda a: a.transpose(1, 2, 0),
    "stepped": lambda a: a[1::2, :, ::3],
    "broadcast": lambda a: np.broadcast_to(a[:1, :, :1], a.shape),
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
}


@pytest.fixture(scope="module", params=[{}, {"split": 3, "p2p": False}], ids=["one", "three"])
def devices(request):
    return voxspan.Devices("cpu", **request.param)


def noise(shape, dtype="float32"):
    numbers = np.random.default_rng(1).uniform(-40, 100, shape).clip(0)
    return numbers.astype(dtype)


def same(found, expected):
    np.testing.assert_array_equal(found, expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype.newbyteorder("="))


class Lender:
    """An array that is known only through DLPack, and that predates its versions."""

    def __init__(self, array, **keys):
        self.array, self.keys = array, keys

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(**self.keys)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def versioned(capsule):
    """The major version, the flags and the data of a DLManagedTensorVersioned."""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    words = (ctypes.c_uint64 * 5).from_address(pointer)
    return words[0] & 0xFFFFFFFF, words[3], words[4]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_type_and_layout_comes_back(devices, layout):
    for dtype in DTYPES:
        array = LAYOUTS[layout](noise((19, 17, 26), dtype))
        same(voxspan.from_array(array, devices=devices).to_array(), array)


@pytest.mark.parametrize("shape", [(9, 11), (1, 1, 1), (9, 10, 11), (9, 10, 11, 3)])
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64", "int32"])
def test_an_array_is_the_scan_that_its_file_is(tmp_path, devices, shape, dtype):
    array = noise(shape, dtype) + np.array(2**30 + 1 if dtype == "int32" else 0, dtype)
    np.save(tmp_path / "a.npy", array)
    voxspan.read(tmp_path / "a.npy", devices=devices).write(tmp_path / "read.vdb")
    grid = voxspan.from_array(array, devices=devices)
    grid.write(tmp_path / "given.vdb")
    assert (tmp_path / "given.vdb").read_bytes() == (tmp_path / "read.vdb").read_bytes()
    same(np.asarray(grid), array)


def test_large_integers_stay_exact(devices):
    for array in (np.array([[2**62 + 1, -3]]), np.array([[2**53 + 1, 0]], "uint64"), np.array([[2**32 - 1]], "uint32")):
        same(voxspan.from_array(array, devices=devices).to_array(), array)


def test_a_filter_keeps_the_shape_and_repeats_the_edge(devices):
    array = noise((10, 12, 9))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(array, 1, "edge"), (3, 3, 3))
    grid = voxspan.from_array(array, devices=devices)
    same(grid.median(radius="1vx").to_array(), np.median(windows, axis=(3, 4, 5)))
    assert grid.blur(sigma=2).to_array().shape == array.shape


def test_background_tolerance_and_nan(devices):
    array = noise((20, 17, 16))
    array[1, 2, 3], array[19, 16, 15], array[8:16, :8, :8] = np.nan, np.inf, 52
    grid = voxspan.from_array(array, background=50, tolerance=10, devices=devices)
    near = abs(array - 50) <= 10
    same(grid.to_array(), np.where(near, np.float32(50), array))
    assert len(grid.to_voxels()[0]) == (~near).sum()


def test_boxes_types_and_lists(devices):
    array = noise((20, 20, 20))
    grid = voxspan.from_array(array.tolist(), devices=devices)
    same(grid.to_array(((-9, 0, 3), (30, 19, 19)), dtype="int16"),
         np.pad(array[:, :, 3:], ((9, 11), (0, 0), (0, 0))).astype("int16"))
    assert grid.array_box == ((0, 0, 0), (19, 19, 19))
    assert voxspan.from_array(np.zeros((3, 4, 5)), scan=False, devices=devices).to_array().shape == (0, 0, 0)


def test_tiles_fill_a_dense_box(devices):
    ball = voxspan.sphere(radius=30, voxel=1, devices=devices)
    low, _ = ball.array_box
    values = ball.to_array()
    radii = np.linalg.norm(np.moveaxis(np.indices(values.shape), 0, -1) + low, axis=-1)
    np.testing.assert_allclose(values, (radii - 30).clip(-3, 3), atol=1e-4)


def test_voxels(devices):
    coords, values = np.array([[-9, 5, 2**30], [0, 0, 0], [0, 0, 0]]), np.arange(6.0).reshape(3, 2)
    at, found = voxspan.from_voxels(coords, values, devices=devices).to_voxels()
    same(at, coords[:2].astype("int32"))
    same(found, values[::2].astype("float32"))
    same(voxspan.from_voxels([[1, 2, 3], [1, 2, 5]], 7, background=-1, devices=devices).to_array(),
         np.array([[[7, -1, 7]]]))
    assert voxspan.from_voxels([], devices=devices).to_voxels()[0].shape == (0, 3)


def test_segments_are_the_grid_itself(devices):
    array, rebuilt = noise((24, 16, 32)), np.zeros((24, 16, 32), "float32")
    for leaves in voxspan.from_array(array, devices=devices).segments():
        values = np.asarray(leaves.values[0])
        assert not values.flags.writeable
        same(np.unpackbits(np.asarray(leaves.masks)[..., None], -1, bitorder="little") == 1, values != 0)
        same(np.array(leaves.origins), np.asarray(leaves.origins))
        for (x, y, z), leaf in zip(np.asarray(leaves.origins), values, strict=True):
            rebuilt[x:x + 8, y:y + 8, z:z + 8] = leaf
    same(rebuilt, array)


def test_samples_of_a_linear_field_are_exact(devices):
    slope = np.array([1, 2, -4], "float32")
    field = (np.moveaxis(np.indices((12, 12, 12)), 0, -1) * 0.5 + (1, 2, 3)) @ slope
    grid = voxspan.from_array(field.astype("float32"), voxel=0.5, origin=(1, 2, 3), devices=devices)
    points = np.random.default_rng(2).integers(8, 40, (5, 7, 3)) / 8 + (1, 2, 3)
    values, gradients = grid.sample(np.asfortranarray(points), gradients=True)
    same(values, (points @ slope).astype("float32"))
    same(gradients, np.broadcast_to(slope, points.shape))
    assert grid.sample([2, 3, 4], index_space=True) == field[2, 3, 4]


def test_rays(devices):
    ball = voxspan.sphere(radius=10, voxel=0.5, devices=devices)
    hits = ball.cast_rays([[0, 0, -30], [0, 20, -30], [0, 0, 0]], (0, 0, 2))
    same(hits.hit, np.array([True, False, True]))
    same(hits.crossing, np.array([1, 0, 2], "uint8"))
    np.testing.assert_allclose(hits.t, [10, 0, 5], atol=1e-3)
    np.testing.assert_allclose(hits.normals[:, 2], [-1, 0, 1], atol=1e-2)
    assert ball.cast_rays((0, 0, -30), (0, 0, 1), t_max=[19, 21]).hit.tolist() == [False, True]


def test_a_mesh_comes_back(devices):
    vertices = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]) / 64 + (5e6, -7e8, 3)
    triangles = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    attributes = {"Cd": noise((4, 3), "uint8"), "age": np.arange(4.0), "part": np.array(["b", "a", "é", "a"])}
    mesh = voxspan.from_vertices(vertices, np.asfortranarray(triangles), lines=[[3, 1]], normals=(0, 0, 1), radii=2,
                                 attributes=attributes, roles={"Cd": "color"}, devices=devices)
    same(mesh.vertices, vertices)
    same(mesh.triangles, triangles)
    same(np.asarray(mesh.to_array("lines", on_device=True)), np.array([[3, 1]]))
    same(mesh.radii, np.full(4, 2, "float32"))
    assert mesh.normals.tolist() == [[0, 0, 1]] * 4
    assert mesh.attributes.keys() == attributes.keys()
    for name, values in attributes.items():
        same(mesh.attribute(name), values)
    cloud = voxspan.from_vertices([[1, 2, 3]], devices=devices)
    assert (cloud.normals, cloud.triangles.shape, cloud.lines.shape) == (None, (0, 3), (0, 2))


@pytest.mark.parametrize(("call", "message"), [
    (lambda: voxspan.from_array([1, 2]), "1-dimensional"),
    (lambda: voxspan.from_array(np.ones((2, 0))), "axis of 0"),
    (lambda: voxspan.from_array(np.ones((2, 2, 2, 17))), "at most 16"),
    (lambda: voxspan.from_array(np.ones((2, 2), complex)), "complex128"),
    (lambda: voxspan.from_array(Lender(np.ones((2, 2), complex))), "its type"),
    (lambda: voxspan.from_array(np.full((2, 2), 2**63 + 1, "uint64")), "would be changed"),
    (lambda: voxspan.from_array(np.ones((2, 2)), voxel=0), "greater than 0"),
    (lambda: voxspan.from_array(np.ones((2, 2)), grid_class="level-set"), "half-width"),
    (lambda: voxspan.from_voxels([[0.5, 0, 0]]), "whole numbers"),
    (lambda: voxspan.from_voxels([[2**31, 0, 0]]), "fit int32"),
    (lambda: voxspan.from_voxels([[0, 0, 0]], [1, 2]), "shape"),
    (lambda: voxspan.from_vertices(np.eye(3), [[0, 1, -1]]), "triangles"),
    (lambda: voxspan.from_vertices(np.eye(3), [[0, 1, 3]]), "triangle"),
    (lambda: voxspan.from_voxels([]).sample([1, 2]), "last axis of 3"),
    (lambda: voxspan.from_voxels([]).to_array(((0, 0, 0), (2**31, 0, 0))), "32-bit"),
])
def test_bad_input_is_named(call, message):
    with pytest.raises(voxspan.Error, match=message):
        call()


def test_dlpack_in_and_out(devices):
    array = noise((9, 10, 11), "int16")[::-1, ::2]
    grid = voxspan.from_array(Lender(array), devices=devices)
    same(np.from_dlpack(grid), array)
    out = grid.to_array(on_device=True)
    same(out_again := np.from_dlpack(Lender(out)), array)
    assert np.shares_memory(out_again, np.asarray(out))
    assert not np.shares_memory(np.from_dlpack(Lender(out, copy=True)), out_again)
    same(voxspan.from_array(out, devices=devices).to_array(), array)


def test_capsules_of_a_grids_own_memory(devices):
    values = voxspan.from_array(noise((8, 8, 8)), devices=devices).segments()[0].values[0]
    address = np.asarray(values).ctypes.data
    assert versioned(values.__dlpack__(max_version=(1, 1), dl_device=(1, 0), copy=False)) == (1, 1, address)
    assert versioned(values.__dlpack__(max_version=(1, 0), copy=True))[1] == 2
    legacy = np.from_dlpack(Lender(values))
    same(legacy, np.asarray(values))
    assert legacy.ctypes.data != address
    for keys in ({"copy": False}, {"dl_device": (2, 0)}, {"stream": 1}):
        with pytest.raises(BufferError):
            values.__dlpack__(**keys)


def test_an_array_outlives_its_grid_and_then_frees_it():
    array, devices = noise((64, 64, 64)), voxspan.Devices("cpu", max_memory="24M")
    for _ in range(50):  # more than fits, if any were kept
        grid = voxspan.from_array(array, devices=devices)
        grid.__dlpack__()
        held = [np.from_dlpack(grid), np.asarray(grid.segments()[0].values[0])]
        thread = threading.Thread(target=held.pop, args=(0,))
        thread.start()
        thread.join()
    del grid, devices
    gc.collect()
    same(held[0][0], array[:8, :8, :8])


def test_arrays_may_be_alive_at_exit():
    code = ("import numpy, voxspan; grid = voxspan.from_array(numpy.ones((9, 9)), devices=voxspan.Devices('cpu'));"
            "numpy.kept = numpy.from_dlpack(grid), grid.__dlpack__(max_version=(1, 0)), grid.segments()")
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_signal_cancels_a_call():
    def interrupt(*_):
        raise KeyboardInterrupt

    devices = voxspan.Devices("cpu", threads=1)
    endless = np.broadcast_to(np.float64(1), (1 << 10, 1 << 10, 1 << 6))
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            voxspan.from_array(endless, devices=devices)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert any(entry.name == "reraise" for entry in caught.traceback)
