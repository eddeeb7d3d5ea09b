"""What the tests of 3MF and glTF share: a small solid, and ways to see what Voxspan read."""

import json
import os
from pathlib import Path
from unittest import SkipTest

import numpy as np
from numpy.testing import assert_allclose
from peers import run, voxspan

# A tetrahedron with no symmetry, of volume 1.
POINTS = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]], float)
FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
PART = "--box size=8,6,4 center=1,2,3 voxel=0.5 --sphere radius=3 center=5,2,5 voxel=0.5 --union"


def read(name, warns=None):
    """The vertices, the triangles and the normals, which may be empty."""
    run(f"{name} -o read.obj", warns)
    rows = [line.split() for line in Path("read.obj").read_text().splitlines()]
    points, normals = (np.array([row[1:] for row in rows if row[0] == kind], float) for kind in ("v", "vn"))
    faces = [[int(word.split("/")[0]) - 1 for word in row[1:]] for row in rows if row[0] == "f"]
    return points, np.array(faces, int), normals


def solid(matrix=np.eye(4)):
    """The corners of the tetrahedron's outward faces, after the transform."""
    corners = (POINTS @ matrix[:3, :3].T + matrix[:3, 3])[FACES]
    return corners[:, [0, 2, 1]] if np.linalg.det(matrix) < 0 else corners


def check_corners(name, expected, warns=None):
    points, faces, _ = read(name, warns)
    assert_allclose(points[faces], np.concatenate(expected), rtol=0, atol=1e-6 * np.ptp(points, axis=0).max())
    assert len(np.unique(faces)) == len(points)


def moved(x, y, z, linear=np.eye(3)):
    return np.r_[np.c_[linear, [x, y, z]], [[0, 0, 0, 1]]]


def measure(words):
    lines = voxspan(f"run {words} --info --measure").stdout.splitlines()
    info, measures = (json.loads(line)["mesh"] for line in lines)
    return {**info, **measures}


def check_as_trimesh_reads(mesh, words):
    ours = measure(words)
    assert len(mesh.faces) == ours["triangles"]
    assert_allclose(mesh.bounds, [ours["bounds"]["min"], ours["bounds"]["max"]], rtol=0, atol=1e-6 * mesh.scale)
    mesh.apply_translation(-mesh.bounds[0])
    assert_allclose([mesh.area, mesh.volume], [ours["area"], ours["volume"]], rtol=1e-5)


def corpus(pattern):
    found = sorted(Path(os.environ.get("VOXSPAN_CORPUS", "none"), "scene").glob(pattern))
    if not found:
        raise SkipTest("VOXSPAN_CORPUS has no scenes")
    return found
