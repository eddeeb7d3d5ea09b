"""The command's distances, labels and regions against SciPy's, on seeded arrays and a real stack."""

import json
import os
import subprocess

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from tap import run_checks, skip

TYPES = "float32 float64 float16 bool uint8 int8 uint16 int16 uint32 int32 int64".split()
SIDES = np.array([0.7, 0.25, 1.9])
SHIFT = np.array([5, -3, 0.5])
PLACE = ["--transform", "scale=0.7,0.25,1.9", "translate=5,-3,0.5"]


def run(array, *steps):
    np.save("in.npy", array)
    words = [os.environ["VOXSPAN"], "run", "in.npy", *PLACE, *steps]
    return subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout


def result_of(array, *steps):
    run(array, *steps, "-o", "out.npy")
    return np.load("out.npy").reshape(array.shape)


def blobs(seed, shape, kind):
    """Patches of a few values, negative ones too, with zeros between them."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    values = np.trunc(1.2 * noise / noise.std())
    return (abs(values) if np.dtype(kind).kind == "u" else values).astype(kind)


def check_distance(array):
    expected = ndimage.distance_transform_edt(array != 0, sampling=SIDES[: array.ndim])
    assert_allclose(result_of(array, "--distance"), expected, rtol=4e-7)


def check_label(array):
    for axes, neighbours in enumerate((6, 18, 26), 1):
        structure = ndimage.generate_binary_structure(array.ndim, axes)
        theirs, count = ndimage.label(array != 0, structure)
        ours = result_of(array, "--label", f"neighbours={neighbours}")
        assert ours.dtype == np.int32 and ours.max() == count
        assert_array_equal(ours == 0, theirs == 0)
        renumbered = np.zeros(count + 1, ours.dtype)
        renumbered[theirs] = ours
        assert_array_equal(ours, renumbered[theirs])
        assert (np.diff(np.bincount(ours.ravel())[1:]) <= 0).all()


def check_regions(array):
    (grid,) = json.loads(run(array, "--regions"))["grids"]
    labels = np.atleast_3d(array).astype(np.int64)
    assert [region["label"] for region in grid["regions"]] == list(np.unique(labels[labels != 0]))
    for region in grid["regions"]:
        mask = labels == region["label"]
        (box,) = ndimage.find_objects(mask.astype(np.uint8))
        assert region["voxels"] == mask.sum()
        assert region["bbox"] == {"min": [s.start for s in box], "max": [s.stop - 1 for s in box]}
        assert_allclose(region["volume"], mask.sum() * SIDES.prod(), rtol=1e-14)
        assert_allclose(region["centroid"], ndimage.center_of_mass(mask) * SIDES + SHIFT, atol=1e-12)


def check_all(array):
    check_distance(array)
    check_label(array)
    check_regions(array)


def check_confocal_stack():
    if not os.environ.get("VOXSPAN_CORPUS"):
        skip("VOXSPAN_CORPUS is not set")
    stack = np.load(os.path.join(os.environ["VOXSPAN_CORPUS"], "dense/confocal.npy"))
    check_all((stack > stack.mean()).astype(np.uint8))


run_checks(
    [
        *(
            (f"{kind} in {len(shape)}-D", check_all, blobs(seed, shape, kind))
            for seed, kind in enumerate(TYPES)
            for shape in ((37, 26, 43), (70, 51))
        ),
        ("a confocal stack", check_confocal_stack),
    ]
)
