"""Compares $VOXSPAN's dense files with those of NumPy, NiBabel and Teem, and prints TAP."""

import gzip
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from unittest import SkipTest

import numpy as np
import pyopenvdb as vdb
from numpy.testing import assert_allclose, assert_array_equal
from tap import run_cases

VOXSPAN = os.path.abspath(os.environ["VOXSPAN"])
HAS_NIFTI = "#define HAVE_NIFTI" in Path(os.environ["top_builddir"], "config.h").read_text()
CORPUS = os.environ.get("VOXSPAN_CORPUS") and os.path.abspath(os.environ["VOXSPAN_CORPUS"])
os.chdir(sys.argv[1])
RANDOM = np.random.default_rng(1)
SHAPE = 11, 4, 19
# A rotation about no axis of the grid, mirrored, with three spacings.
AFFINE = np.eye(4)
AFFINE[:3] = np.c_[np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3 * [-0.75, 1.5, 3], [10, -20, 30]]
LPS = np.diag([-1, -1, 1, 1])


def convert(source, target, *more, status=0, limit=()):
    command = [VOXSPAN, "--devices", "cpu", *limit, "convert", source, target, *more]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status and not done.stdout, done.stderr
    return done.stderr


def sample(dtype, shape=SHAPE):
    values = RANDOM.integers(-100, 100, shape) * (RANDOM.random(shape) < 0.3)
    kind = np.dtype(dtype).kind
    return (values / 7 if kind == "f" else abs(values) if kind == "u" else values).astype(dtype)


def values_of(path):
    convert(path, "values.npy")
    return np.load("values.npy")


def check(path, values, affine, tolerance=1e-12):
    """OpenVDB must find the values and the placement in what the file becomes."""
    assert convert(path, "seen.vdb") == ""
    grid, = vdb.readAll("seen.vdb")[0]
    seen = np.zeros(values.shape, np.float32)
    grid.copyToArray(seen)
    assert_array_equal(seen, values.astype(np.float32))
    assert grid.activeVoxelCount() == values.reshape(*values.shape[:3], -1).any(3).sum()
    assert grid["dense_box_max"] == tuple(size - 1 for size in values.shape[:3])
    for index in (0, 0, 0), (9, 0, 0), (0, 9, 0), (0, 0, 9):
        assert_allclose(grid.transform.indexToWorld(index), (affine @ [*index, 1])[:3],
                        rtol=0, atol=tolerance)


def make_vdb(values, first=(-5, 3, -70)):
    """Returns the affine of an array that starts at the first voxel."""
    values[0, 0, 0] = values[-1, -1, -1] = 1
    grid = vdb.Vec3SGrid() if values.ndim == 4 else vdb.FloatGrid()
    grid.copyFromArray(values, first)
    grid.transform = vdb.createLinearTransform(AFFINE.T.tolist())
    vdb.write("made.vdb", [grid])
    return np.c_[AFFINE[:, :3], AFFINE @ [*first, 1]]


def nibabel():
    if not HAS_NIFTI:
        raise SkipTest("built without nifticlib")
    try:
        import nibabel as module
    except ImportError:
        raise SkipTest("no NiBabel") from None
    return module


def unu(words):
    if not shutil.which("teem-unu"):
        raise SkipTest("no teem-unu")
    return subprocess.run(["teem-unu", *words.split()], capture_output=True, check=True).stdout


def teem_load(path):
    """The values, with the channel last, and the affine in RAS."""
    header, text = unu(f"save -i {path} -f nrrd -e ascii").decode().split("\n\n")
    fields = dict(line.split(": ", 1) for line in header.splitlines() if ": " in line)
    values = np.array(text.split(), np.float32).reshape([*map(int, fields["sizes"].split())], order="F")
    vectors = re.findall(r"\((.*?)\)", fields["space directions"] + fields["space origin"])
    assert fields["space"] == "left-posterior-superior"
    affine = np.r_[np.array([vector.split(",") for vector in vectors], float).T, [[0, 0, 0, 1]]]
    return np.moveaxis(values, 0, 3) if values.ndim == 4 else values, LPS @ affine


def corpus(name):
    if not CORPUS:
        raise SkipTest("VOXSPAN_CORPUS is not set")
    return Path(CORPUS, "dense", name)


def test_npy_types_in_both_byte_orders():
    codes = "b1 i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 g".split()
    for code, order in ((code, order) for code in codes for order in "<>"):
        values = sample(order + code)
        np.save("a.npy", values)
        read = values_of("a.npy")
        assert read.dtype == {"g": "f8"}.get(code, code), code
        assert_array_equal(read, values.astype(read.dtype))


def test_npy_layouts_and_versions():
    for shape, version in (SHAPE, 1), ((*SHAPE, 3), 2), ((*SHAPE, 1), 3), (SHAPE[:2], 1):
        for order in "CF":
            values = np.asarray(sample("f4", shape), order=order)
            with open("a.npy", "wb") as file:
                np.lib.format.write_array(file, values, (version, 0))
            check("a.npy", values if shape[-1] == 3 else values.reshape(*shape[:2], -1), np.eye(4))


def test_npy_from_openvdb():
    for shape in SHAPE, (*SHAPE, 3):
        values = sample("f4", shape)
        make_vdb(values)
        assert_array_equal(values_of("made.vdb"), values)


def test_a_second_array_in_a_file_is_reported():
    with open("a.npy", "wb") as file:
        np.save(file, sample("u1"))
        np.save(file, np.zeros(2, "u1"))
    assert "130 bytes after the last value" in convert("a.npy", "a.vdb")


def test_vol_encodings():
    affine = np.diag([0.5, 0.25, 2, 1]) + np.c_[np.zeros((4, 3)), [1.25, 2.125, 4, 0]]
    for encoding, code, channels in (1, "f4", 3), (2, "f2", 1), (3, "u1", 1):
        values = sample(code, (*SHAPE, channels))
        header = struct.pack("<4s5i6f", b"VOL\3", encoding, *SHAPE, channels, 1, 2, 3, 6.5, 3, 41)
        Path("a.vol").write_bytes(header + values.transpose(2, 1, 0, 3).tobytes())
        check("a.vol", values.squeeze() / (255 if code == "u1" else 1), affine)
        if encoding == 1:
            convert("seen.vdb", "b.vol")
            assert Path("b.vol").read_bytes() == Path("a.vol").read_bytes()


def test_nifti_from_nibabel():
    nib = nibabel()
    for kind in nib.Nifti1Image, nib.Nifti2Image:
        for order, code, name, form in (("<", "i2", "a.nii", "sform"), (">", "f4", "a.nii", "qform"),
                                        (">", "u4", "a.nii.gz", "sform"), ("<", "i1", "a.nii.gz", "qform")):
            values = sample(code)
            image = kind(values, None, kind.header_class(endianness=order), dtype=code)
            image.set_qform(AFFINE if form == "qform" else np.eye(4), 1)
            image.set_sform(AFFINE if form == "sform" else np.eye(4), 2 * (form == "sform"))
            image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"moves the values"))
            image.to_filename(name)
            check(name, values, AFFINE, 1e-5)


def test_nifti_scaling_units_and_shapes():
    nib = nibabel()
    image = nib.Nifti1Image(sample("f4") + 3, None)
    image.set_data_dtype("i2")
    image.header.set_zooms((1, 2, 4))
    image.header.set_xyzt_units("meter", "sec")
    image.to_filename("a.nii")
    assert nib.load("a.nii").dataobj.slope != 1
    check("a.nii", nib.load("a.nii").get_fdata(), np.diag([1e3, 2e3, 4e3, 1]))
    for shape in (*SHAPE, 1), (*SHAPE, 1, 3):
        values = sample("f4", shape)
        nib.Nifti1Image(values, AFFINE).to_filename("a.nii.gz")
        check("a.nii.gz", values.squeeze(), AFFINE, 1e-5)
    colours = sample("u1", (*SHAPE, 3))
    nib.Nifti1Image(colours.view([(c, "u1") for c in "RGB"])[..., 0], AFFINE).to_filename("a.nii")
    check("a.nii", colours, AFFINE, 1e-5)
    nib.Nifti1Image(sample("c8"), AFFINE).to_filename("a.nii")
    assert "COMPLEX64" in convert("a.nii", "a.vdb", status=1)


def test_gzip_members_and_checksums():
    values = sample("i2")
    plain = nibabel().Nifti1Image(values, AFFINE).to_bytes()
    packed = b"".join(map(gzip.compress, (plain[:100], b"", plain[100:1001], plain[1001:])))
    Path("a.nii.gz").write_bytes(packed)
    check("a.nii.gz", values, AFFINE, 1e-5)
    Path("a.nii.gz").write_bytes(packed[:-5] + bytes([packed[-5] ^ 1]) + packed[-4:])
    assert "bad gzip data" in convert("a.nii.gz", "a.vdb", status=1)


def test_gzip_of_many_named_members():
    """As bgzip writes it. Some of the headers lie across the ends of the reader's windows."""
    values = sample("i2", (90, 80, 70))
    plain = nibabel().Nifti1Image(values, AFFINE).to_bytes()
    with open("a.nii.gz", "wb") as file:
        for first in range(0, len(plain), 700):
            with gzip.GzipFile("n" * 900, "wb", fileobj=file) as member:
                member.write(plain[first:first + 700])
    check("a.nii.gz", values, AFFINE, 1e-5)


def test_a_series_too_long_to_keep_unpacked():
    values = np.zeros((64, 64, 64, 9), "f4")
    for volume in range(9):
        values[volume:, 5, 7 * volume, volume] = 1 + volume
    nibabel().Nifti1Image(values, AFFINE).to_filename("a.nii.gz")
    convert("a.nii.gz", "b.nii", limit=("--max-memory", "40M"))
    assert np.array_equal(nibabel().load("b.nii").dataobj, values)
    packed = Path("a.nii.gz").read_bytes()
    Path("a.nii.gz").write_bytes(packed[:-5] + bytes([packed[-5] ^ 1]) + packed[-4:])
    assert "bad gzip data" in convert("a.nii.gz", "b.nii", "grid=density_2", limit=("--max-memory", "40M"), status=1)


def test_nifti_to_nibabel():
    nib = nibabel()
    for shape, name, kind in ((SHAPE, "a.nii", nib.Nifti1Image), ((*SHAPE, 3), "a.nii.gz", nib.Nifti1Image),
                              ((40000, 2, 2), "a.nii.gz", nib.Nifti2Image)):
        values = sample("f4", shape)
        affine = make_vdb(values)
        assert convert("made.vdb", name) == ""
        image = nib.load(name)
        assert type(image) is kind
        assert_array_equal(image.get_fdata().squeeze(), values)
        for matrix, code in image.get_sform(coded=True), image.get_qform(coded=True):
            assert code == 1
            assert_allclose(matrix, affine, rtol=0, atol=1e-5)
        plain = gzip.decompress(Path(name).read_bytes()) if "gz" in name else Path(name).read_bytes()
        assert kind.header_class.diagnose_binaryblock(plain[:kind.header_class.sizeof_hdr]) == ""


def test_nrrd_to_teem():
    for shape, name in (SHAPE, "a.nrrd"), ((*SHAPE, 3), "a.nhdr"):
        values = sample("f4", shape)
        affine = make_vdb(values)
        assert convert("made.vdb", name) == ""
        seen, placed = teem_load(name)
        assert_array_equal(seen, values)
        assert_allclose(placed, affine, rtol=0, atol=1e-12)


def test_nrrd_from_teem():
    values = sample("i2", (*SHAPE, 3)).astype("f4")
    affine = make_vdb(values)
    convert("made.vdb", "ours.nrrd")
    for order, kind, coding, name in (("0 1 2 3", "short", "raw -en big", "b.nrrd"),
                                      ("1 0 2 3", "int", "gzip -en big", "b.nhdr"),
                                      ("1 2 0 3", "longlong", "ascii", "b.nrrd"),
                                      ("1 2 3 0", "float", "raw -en little", "b.nhdr")):
        unu(f"permute -i ours.nrrd -p {order} -o b.nrrd")
        unu(f"convert -i b.nrrd -t {kind} -o b.nrrd")
        unu(f"save -i b.nrrd -f nrrd -e {coding} -o {name}")
        check(name, values, affine)
    unu("slice -i ours.nrrd -a 0 -p 1 -o b.nrrd")
    unu("slice -i b.nrrd -a 2 -p 4 -o b.nrrd")
    normal = np.cross(affine[:3, 0], affine[:3, 1])
    affine[:, 3] += 4 * affine[:, 2]
    affine[:3, 2] = normal / np.linalg.norm(normal)
    check("b.nrrd", values[:, :, 4:5, 1], affine)


def test_corpus_npy_and_vol():
    values = np.load(corpus("confocal.npy"))
    assert values.shape == (60, 120, 160)
    check(corpus("confocal.npy"), values, np.eye(4))
    values = np.fromfile(corpus("smoke.vol"), "<f4", offset=48).reshape((128, 128, 50), order="F")
    check(corpus("smoke.vol"), values,
          np.r_[np.c_[np.eye(3), [-63.5, -63.5, -24.5]] / 128, [[0, 0, 0, 1]]])


def test_corpus_mrc():
    values = np.fromfile(corpus("emd3197.mrc"), "<f4", offset=1024).reshape((20, 20, 20), order="F")
    check(corpus("emd3197.mrc"), values, np.r_[np.c_[np.eye(3), [-2, 0, 0]] * 11.4, [[0, 0, 0, 1]]])


def test_corpus_nrrd():
    values = np.frombuffer(corpus("ball_raw.nrrd").read_bytes()[-54000:], "<i2")
    for name in "ball_raw.nrrd", "ball_gz.nrrd":
        check(corpus(name), values.reshape((30, 30, 30), order="F"), LPS)


def test_corpus_scan_lands_in_one_place_from_either_format():
    image = nibabel().load(corpus("anatomical.nii"))
    assert image.shape == (33, 41, 25)
    check(corpus("anatomical.nii"), image.get_fdata(), image.affine)
    convert(corpus("anatomical.nii"), "a.nrrd")
    check("a.nrrd", image.get_fdata(), image.affine)
    assert_array_equal(teem_load("a.nrrd")[1], image.affine)


run_cases([test for name, test in globals().items() if name.startswith("test_")])
