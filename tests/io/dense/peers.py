"""What the tests of scans share: the command, seeded arrays, and the programs that judge files."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import SkipTest

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

VOXSPAN = os.path.abspath(os.environ["VOXSPAN"])
CONFIG = Path(os.environ["top_builddir"], "config.h").read_text()
os.chdir(sys.argv[1])
RANDOM = np.random.default_rng(2)
SHAPE = 11, 4, 9
TYPES = "u1 i1 u2 i2 u4 i4 u8 i8 f4 f8".split()
# A rotation about no axis of the grid, mirrored, with three spacings.
AFFINE = np.eye(4)
AFFINE[:3] = np.c_[np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3 * [-0.75, 1.5, 3], [10, -20, 30]]


def peer(name, needs=None):
    """CI sets VOXSPAN_TEST_NEEDS_PEERS, so that a module that is missing there is a failure."""
    if needs and f"#define HAVE_{needs} " not in CONFIG:
        raise SkipTest(f"built without {needs}")
    try:
        return importlib.import_module(name)
    except ImportError:
        if os.environ.get("VOXSPAN_TEST_NEEDS_PEERS"):
            raise
        raise SkipTest(f"no {name}") from None


def voxspan(words, status=0):
    done = subprocess.run([VOXSPAN, "--devices", "cpu", *words.split()], capture_output=True, text=True)
    assert done.returncode == status, f"{words}: {done.stderr}"
    return done


def run(words, warns=None):
    """Runs steps, which must say nothing unless it has these words."""
    said = voxspan("run " + words).stderr
    assert warns in said if warns else said == "", f"{words}: {said}"


def refuse(words, message, status=1):
    said = voxspan("run " + words, status).stderr
    assert message in said, said


def grids(words):
    return json.loads(voxspan(f"run {words} --info").stdout)["grids"]


def check_place(words, affine, tolerance=1e-9):
    assert_allclose(grids(words)[0]["transform"]["matrix"], np.asarray(affine)[:3], rtol=tolerance,
                    atol=tolerance * abs(np.asarray(affine)[:3]).max())


def values(words):
    voxspan(f"run {words} -o values.npy")
    return np.load("values.npy")


def sample(code, shape=SHAPE):
    """A third are 0. Integers span their type, as far as an int64 goes."""
    dtype = np.dtype(code)
    if dtype.kind == "f":
        array = RANDOM.normal(0, 100, shape)
    else:
        least, most = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)
        array = RANDOM.integers(least, most, shape, endpoint=True)
    array[RANDOM.random(shape) < 1 / 3] = 0
    if dtype.kind != "f":
        array.flat[-2:] = least, most
    return array.astype(dtype)


def check_same(found, expected):
    assert found.dtype.newbyteorder("=") == expected.dtype.newbyteorder("="), (found.dtype, expected.dtype)
    assert found.shape == expected.shape, (found.shape, expected.shape)
    assert_array_equal(found, expected)


def itk_image(array, is_vector=False):
    """With indices in our order, placed off the axes."""
    itk = peer("SimpleITK")
    axes = array.ndim - is_vector
    image = itk.GetImageFromArray(np.transpose(array, [*range(axes)[::-1], *range(axes, array.ndim)]),
                                  is_vector)
    image.SetSpacing([0.75, 1.5, 3, 2][:axes])
    image.SetOrigin([10, -20, 30, 5][:axes])
    direction = np.eye(axes)
    direction[:2, :2] = [[0.6, -0.8], [0.8, 0.6]]
    image.SetDirection(direction.ravel().tolist())
    return image


def check_same_for_itk(path, original):
    itk = peer("SimpleITK")
    found, expected = itk.ReadImage(path), itk.ReadImage(original)
    check_same(itk.GetArrayFromImage(found), itk.GetArrayFromImage(expected))
    for part in "GetOrigin", "GetSpacing", "GetDirection":
        assert_allclose(getattr(found, part)(), getattr(expected, part)(), rtol=1e-6, atol=1e-6,
                        err_msg=f"{path}: {part}")
