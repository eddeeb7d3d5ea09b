"""A copy is the same scan, as NiBabel, pynrrd, ITK and NumPy read it. Prints TAP."""

import gzip
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from peers import (AFFINE, SHAPE, TYPES, check_place, check_same, check_same_for_itk, grids, itk_image,
                   peer, refuse, run, sample, values, voxspan)
from tap import run_cases

LPS = {"space": "left-posterior-superior", "space directions": np.diag([1.0, 2, 3]),
       "space origin": [4.0, 5, 6]}
SHIFT = "--transform translate=1,0,0"


def nibabel():
    return peer("nibabel", needs="NIFTI")


def copies(path):
    """One made directly, and one by way of .vdb."""
    extension = path[path.index("."):]
    run(f"{path} -o direct{extension} -o between.vdb -i between.vdb -o indirect{extension}")
    return f"direct{extension}", f"indirect{extension}"


def check_nifti_copies(image, name="a.nii"):
    nib = nibabel()
    image.to_filename(name)
    original = nib.load(name)
    for copy in map(nib.load, copies(name)):
        assert type(copy) is nib.Nifti1Image
        check_same(copy.dataobj.get_unscaled(), original.dataobj.get_unscaled())
        assert (copy.dataobj.slope, copy.dataobj.inter) == (original.dataobj.slope, original.dataobj.inter)
        assert copy.header.extensions == original.header.extensions
        assert_allclose(copy.affine, original.affine, atol=1e-5)
        for field in set(original.header) - {"regular"}:
            found, expected = copy.header[field], original.header[field]
            if found.dtype.kind != "f":
                assert_array_equal(found, expected, field)
            elif original.header["sform_code"] or "srow" not in field:
                assert_allclose(found, expected, rtol=1e-6, atol=1e-6, err_msg=field)


def check_nrrd_copies(array, header, name="a.nrrd"):
    nrrd = peer("nrrd")
    nrrd.write(name, array, dict(header))
    original = nrrd.read_header(name)
    for path in copies(name):
        found, fields = nrrd.read(path)
        check_same(found, array)
        for field in header:
            np.testing.assert_equal(fields[field], original[field], field)
        assert set(fields) <= {*original, "kinds", "endian", "space origin"}, fields
    return path


def test_npy_keeps_its_type_and_shape():
    for code in *TYPES, "f2", "?":
        for shape in SHAPE, SHAPE[:2], (*SHAPE, 2):
            array = sample("u1", shape) > 99 if code == "?" else sample(code, shape)
            np.save("a.npy", array)
            for path in copies("a.npy"):
                check_same(np.load(path), array)


def test_integers_are_floats_unless_one_would_be_rounded():
    for code, largest, expected in (("i4", 2**24, "float"), ("i4", 2**24 + 1, "int32"),
                                    ("u4", 2**24 + 1, "uint32"), ("u8", 2**60 + 1, "int64")):
        array = np.ones((40, 30, 20), code)
        array[-1, -1, -1] = largest
        np.save("a.npy", array)
        assert grids("a.npy")[0]["type"] == expected
        check_same(values("a.npy"), array)
    np.save("a.npy", np.array([[2**63 + 1]], "u8"))
    refuse("a.npy --info", "fit neither a float nor an int64")
    Path("a.nrrd").write_text(f"NRRD0004\ntype: int64\ndimension: 2\nsizes: 1 1\nencoding: text\n\n{2**62 + 1}\n")
    assert values("a.nrrd").tolist() == [[2**62 + 1]]


def test_values_that_leave_the_type_are_written_as_floats():
    array = sample("u1")
    np.save("a.npy", array)
    check_same(values("a.npy --cast float"), array.astype("f4"))
    check_same(values("a.npy --calc v/2"), array.astype("f4") / 2)
    check_same(values("a.npy background=0.5 tolerance=0.5"), np.where(array < 2, 0.5, array).astype("f4"))


def test_cast_types_survive_every_format():
    for name in "uint8", "int8", "uint16", "int16", "uint32":
        for shape in SHAPE, (*SHAPE, 3):
            array = sample(name, shape)
            np.save("a.npy", array.astype("f8"))
            voxspan(f"run a.npy background=5 --cast {name} -o b.vdb -o b.nvdb -o b.nrrd")
            check_same(values("b.vdb"), array)
            check_same(values("b.nrrd"), array)
            assert_array_equal(values("b.nvdb"), array)
            grid, = grids(f"a.npy background=-1 --cast {name} --cast double")
            assert np.max(grid["max"]) == array.max() and np.min(grid["min"]) == array.min()


def test_nifti_keeps_each_type():
    nib = nibabel()
    for code in TYPES:
        check_nifti_copies(nib.Nifti1Image(sample(code), AFFINE, dtype=code), "a.nii.gz")
        check_nifti_copies(nib.Nifti1Image(sample(code, SHAPE[:2]), np.diag([2, 3, 1, 1]), dtype=code))


def described_image(shape=SHAPE):
    nib = nibabel()
    image = nib.Nifti1Image(sample("i2", shape), None)
    image.set_sform(AFFINE, "mni")
    image.set_qform(np.array([[0, -1.5, 0, 1], [0.75, 0, 0, 2], [0, 0, 3, 3], [0, 0, 0, 1]]), "scanner")
    header = image.header
    header.set_xyzt_units("micron", "msec")
    header.set_intent("t test", (12,), "contrast")
    header.set_dim_info(0, 1, 2)
    header["descrip"], header["aux_file"], header["cal_max"] = b"a scan", b"colours", 400
    header["slice_code"], header["slice_end"], header["slice_duration"] = 1, 8, 0.25
    header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"100% \xff\0\n sure"))
    header.extensions.append(nib.nifti1.Nifti1Extension("afni", b"<AFNI_attributes/>"))
    return image


def test_nifti_keeps_its_header():
    check_nifti_copies(described_image())
    for shape in (*SHAPE, 5), (*SHAPE, 1), (*SHAPE, 1, 6), (*SHAPE, 2, 3), (*SHAPE, 2, 2, 2):
        image = described_image(shape)
        image.header["pixdim"][4], image.header["toffset"] = 2.5, 7
        check_nifti_copies(image, "a.nii.gz")
    nib = nibabel()
    check_nifti_copies(nib.Nifti1Image(sample("u1"), None))
    check_nifti_copies(nib.Nifti1Image(sample("u1", (*SHAPE, 3)).view([(c, "u1") for c in "RGB"])[..., 0], AFFINE))
    scaled = nib.Nifti1Image(sample("f4") + 3, AFFINE)
    scaled.set_data_dtype("i2")
    check_nifti_copies(scaled)
    assert nib.load("direct.nii").dataobj.slope != 1


def test_nifti_is_version_1_even_far_from_the_origin():
    nib = nibabel()
    nib.Nifti2Image(sample("i2"), AFFINE).to_filename("a.nii")
    run("a.nii origin=100000.33,0,0 -o b.nii", warns="moves the voxels")
    assert type(nib.load("b.nii")) is nib.Nifti1Image


def test_nifti_facts_do_not_go_stale():
    nib = nibabel()
    original = described_image()
    original.to_filename("a.nii")
    run("a.nii --calc v*2 -o b.nii", warns="no extension of code 4")
    header = nib.load("b.nii").header
    assert (header["intent_code"], header["cal_max"], header["datatype"]) == (0, 0, 16)
    assert (header["sform_code"], header["slice_code"], header["descrip"]) == (4, 1, b"a scan")
    assert header.extensions.get_codes() == [6]
    array = np.zeros(SHAPE, "i2")
    array[2:5, 1:3, 4:] = 1
    nib.Nifti1Image(array, None, original.header).to_filename("a.nii")
    voxspan("run a.nii -o b.nii box=active")
    header = nib.load("b.nii").header
    assert header["slice_code"] == 0 and header["dim_info"] == original.header["dim_info"]
    for form in "get_qform", "get_sform":
        assert_allclose(getattr(header, form)()[:, 3], getattr(original, form)() @ [2, 1, 4, 1], atol=1e-5)


def test_part_of_a_series_keeps_its_times():
    nib = nibabel()
    image = nib.Nifti1Image(sample("i2", (*SHAPE, 5)), AFFINE)
    image.header["pixdim"][4] = 2
    image.header.set_xyzt_units("mm", "sec")
    image.to_filename("a.nii")
    assert [grid["name"] for grid in grids("a.nii")] == [f"density_{n}" for n in range(5)]
    run("a.nii grid=@2,@3 -o b.nii -i a.nii -o b.nrrd -i b.nrrd -o c.nii")
    part, whole = nib.load("b.nii"), nib.load("c.nii")
    check_same(np.asarray(part.dataobj), image.dataobj[..., 2:4])
    check_same(np.asarray(whole.dataobj), image.dataobj)
    assert (part.header["toffset"], part.header["pixdim"][4]) == (4, 2)
    assert whole.header["pixdim"][4] == 2 and whole.header.get_xyzt_units() == ("mm", "sec")


def test_nrrd_keeps_each_type():
    for code in TYPES:
        check_nrrd_copies(sample(code), LPS)
        check_nrrd_copies(sample(code, SHAPE[:2]), {"spacings": [2.0, 3]}, "a.nhdr")


def test_nrrd_keeps_its_header_and_its_place_for_itk():
    for header in ({**LPS, "space units": ["um"] * 3, "content": "a scan", "a key": "some value",
                    "sample units": "HU", "labels": ["x", "y", "z"], "thicknesses": [np.nan, np.nan, 2]},
                   {**LPS, "space": "right-anterior-superior", "space units": ["angstrom"] * 3},
                   {**LPS, "space": "scanner-xyz", "space units": ["furlong"] * 3},
                   {"space dimension": 3, "space directions": AFFINE[:3, :3].T, "space origin": [1.0, 2, 3]},
                   {"spacings": [0.2, 0.2, 1], "units": ["inch"] * 3}):
        check_same_for_itk(check_nrrd_copies(sample("i2"), header), "a.nrrd")
    check_place("a.nrrd", np.diag([5.08, 5.08, 25.4, 1]))
    peer("nrrd").write("a.nrrd", sample("u1"), {"spacings": [2.0, 3, 4], "axis mins": [10.0, 20, 30]})
    check_same_for_itk(copies("a.nrrd")[0], "a.nrrd")


def test_itk_sees_one_scan_in_every_format():
    itk = peer("SimpleITK", needs="NIFTI")
    formats = "nii", "nrrd", "mha", "mhd"
    for array, is_vector in (sample("i2"), False), (sample("f4", (*SHAPE, 3)), True):
        for source in formats:
            itk.WriteImage(itk_image(array, is_vector), f"a.{source}")
            voxspan(f"run a.{source} " + " ".join(f"-o b.{target}" for target in formats))
            for target in formats:
                check_same_for_itk(f"b.{target}", f"a.{source}")
    for shape in SHAPE[:2], (*SHAPE, 3), (*SHAPE, 4):
        for name in formats:
            itk.WriteImage(itk_image(sample("u2", shape)), f"a.{name}")
            check_same_for_itk(copies(f"a.{name}")[1], f"a.{name}")


def test_vectors_are_ras_in_the_grid():
    field = sample("f4", (*SHAPE, 3))
    header = {**LPS, "kinds": ["vector"] + ["domain"] * 3,
              "space directions": np.r_[[[np.nan] * 3], LPS["space directions"]]}
    check_nrrd_copies(np.moveaxis(field, 3, 0), header)
    assert_array_equal(values("a.nrrd"), field * [-1, -1, 1])
    run("a.nrrd --transform rotate=0,0,180 -o b.nrrd")
    assert_allclose(values("b.nrrd"), field, atol=1e-4)
    check_nrrd_copies(np.moveaxis(field, 3, 0), {**header, "measurement frame": np.roll(np.eye(3), 1, 1)})
    assert_array_equal(values("a.nrrd"), np.roll(field, 1, 3) * [-1, -1, 1])
    nib = nibabel()
    image = nib.Nifti1Image(field[:, :, :, None], AFFINE)
    image.header.set_intent("displacement vector")
    check_nifti_copies(image)
    run("a.nii -o b.nrrd --magnitude -o b.nii")
    assert_array_equal(values("b.nrrd"), field)
    assert nib.load("b.nii").header["intent_code"] == 0


def test_vectors_that_were_read_as_they_are_keep_their_signs():
    nrrd = peer("nrrd")
    image = {**LPS, "space directions": LPS["space directions"][:2]}
    for name, header, array in (("solid", LPS, sample("u1", (3, *SHAPE))),
                                ("flat", image, sample("f4", (3, *SHAPE[:2])))):
        nrrd.write(f"{name}.nrrd", array, {
            **header, "kinds": ["vector"] + ["domain"] * (array.ndim - 1),
            "space directions": np.r_[[[np.nan] * 3], header["space directions"]]})
    nrrd.write("grey.nrrd", sample("f4", SHAPE[:2]), image)
    for steps in "solid.nrrd --cast float --calc v-0.5", "-i flat.nrrd axes=zyx", "flat.nrrd", "grey.nrrd --gradient":
        for target in "b.nrrd", "b.mha":
            voxspan(f"run {steps} -o {target}")
            assert_array_equal(values(target).squeeze(), values(steps).squeeze(), f"{steps} -o {target}")


def segmentation(layers):
    array = np.abs(sample("i2", (layers, *SHAPE))) % 3
    keys = {f"Segment{n}_{key}": value for n in range(layers)
            for key, value in (("Name", f"part {n}"), ("Layer", str(n)), ("Extent", "1 2 1 2 1 2"))}
    return array, {**LPS, **keys, "kinds": ["list"] + ["domain"] * 3,
                   "space directions": np.r_[[[np.nan] * 3], LPS["space directions"]]}


def test_each_layer_of_a_segmentation_is_a_grid_of_labels():
    nrrd = peer("nrrd")
    for layers in 2, 3:
        array, header = segmentation(layers)
        check_nrrd_copies(array, header)
        assert [(grid["type"], grid["metadata"]["dense_labels"])
                for grid in grids("a.nrrd")] == [("float", True)] * layers
    run(f"a.nrrd grid=@2 {SHIFT} -o b.nrrd")
    found, fields = nrrd.read("b.nrrd")
    assert_array_equal(found, array[2])
    assert {key: value for key, value in fields.items() if "Segment" in key} == {
        "Segment0_Name": "part 2", "Segment0_Layer": "0", "Segment0_Extent": "0 10 0 3 0 8"}


def test_segments_last_as_long_as_their_values():
    nrrd = peer("nrrd")
    nrrd.write("a.nrrd", sample("u1").astype("i2"), {**LPS, "Segment0_Name": "liver"})
    for steps, kept, has_labels in (("--cast uint8", True, True), ("--label", False, True),
                                    ("--blur sigma=2", False, False), ("--distance", False, False),
                                    ("--gradient", False, False), ("--sdf iso=0.5", False, False)):
        voxspan(f"run a.nrrd {steps} -o b.nrrd")
        assert ("Segment0_Name" in nrrd.read_header("b.nrrd")) == kept, steps
        assert ("dense_labels" in grids("b.nrrd")[0]["metadata"]) == has_labels, steps


def test_itk_reads_an_image_of_two_axes_from_any_format():
    itk = peer("SimpleITK", needs="NIFTI")
    array = sample("i2", SHAPE[:2])
    np.save("a.npy", array)
    itk.WriteImage(itk_image(array), "a.nii")
    itk.WriteImage(itk_image(array), "a.mha")
    for source in "a.npy", "a.nii", "a.mha":
        for target in "b.nrrd", "b.nii", "b.mha":
            run(f"{source} -o {target}")
            image = itk.ReadImage(target)
            check_same(itk.GetArrayFromImage(image).T.squeeze(), array)
            assert image.GetOrigin()[:2] == ((0, 0) if source == "a.npy" else (10, -20))
            assert source != "a.npy" or image.GetDimension() == 2


def test_labels_stay_labels_and_losses_are_named():
    nib, nrrd = nibabel(), peer("nrrd")
    nrrd.write("a.nrrd", sample("u4"), {**LPS, "Segment0_Name": "liver", "space units": ["um"] * 3,
                                        "content": "a mouse"})
    run("a.nrrd -o b.nii", warns="loses its keys\n")
    header = nib.load("b.nii").header
    assert (header["intent_code"], header["descrip"], header.get_xyzt_units()[0]) == (1002, b"a mouse", "micron")
    assert header.get_zooms() == (1, 2, 3)
    run("b.nii -o c.nrrd")
    assert grids("c.nrrd")[0]["metadata"]["dense_labels"]
    check_same(nrrd.read("c.nrrd")[0], nrrd.read("a.nrrd")[0])
    run("a.nrrd -o b.npy", warns="labels, its unit of length, its description, its keys")
    refuse("a.nrrd -o b.vol", "no type that holds these integers exactly")
    described_image().to_filename("a.nii")
    run("a.nii -o b.nrrd", warns="the name of its space, its second transform (the qform), its intent")
    nrrd.write("a.nrrd", sample("u1"), {"spacings": [1, 1, 1]})
    run("a.nrrd -o b.nii", warns="taken as RAS")


def test_diffusion_gradients_go_with_their_volumes():
    nrrd = peer("nrrd")
    array, header = segmentation(4)
    header = {key: value for key, value in header.items() if "Segment" not in key}
    header.update({"modality": "DWMRI", "DWMRI_gradient_0000": "1 0 0", "measurement frame": -np.eye(3)})
    check_nrrd_copies(array, header)
    for steps in "grid=@1,@0", "--transform rotate=0,0,90":
        run(f"a.nrrd {steps} -o b.nrrd", warns="no diffusion gradients")
        assert not {"modality", "DWMRI_gradient_0000"} & set(nrrd.read_header("b.nrrd"))


def test_volumes_may_lie_along_any_axis():
    nrrd = peer("nrrd")
    array = sample("i4", (*SHAPE, 5))
    for axis, encoding in (0, "raw"), (1, "gzip"), (2, "ascii"), (3, "raw"), (3, "gzip"):
        kinds = ["domain"] * axis + ["time"] + ["domain"] * (3 - axis)
        nrrd.write("a.nrrd", np.moveaxis(array, 3, axis), {"kinds": kinds, "encoding": encoding})
        check_same(values("a.nrrd"), array)
        check_same(values("a.nrrd grid=@3"), array[..., 3])


def test_a_byte_skip_of_minus_one_counts_from_the_end_of_gzip():
    array = sample("i2")
    Path("a.gz").write_bytes(gzip.compress(b"a foreign header" + array.tobytes("F")))
    Path("a.nhdr").write_text("NRRD0005\ntype: short\nendian: little\ndimension: 3\nsizes: 11 4 9\n"
                              "encoding: gzip\nbyte skip: -1\ndata file: a.gz\n")
    check_same(values("a.nhdr"), array)


def test_axes_zyx_reverses_the_indices_and_keeps_the_place():
    nib = nibabel()
    array = sample("i2")
    nib.Nifti1Image(array, AFFINE).to_filename("a.nii")
    voxspan("run a.nii -o b.nii axes=zyx -o b.npy axes=zyx -i b.npy axes=zyx -o c.npy")
    check_same(np.asarray(nib.load("b.nii").dataobj), array.T)
    assert_allclose(nib.load("b.nii").affine, AFFINE[:, [2, 1, 0, 3]], atol=1e-6)
    check_same(np.load("b.npy"), array.T)
    check_same(np.load("c.npy"), array)
    refuse("a.nii -o b.vdb axes=zyx", "no order of axes", status=2)


def test_voxels_too_small_for_openvdb_are_refused():
    peer("nrrd").write("a.nrrd", sample("f4"), {**LPS, "space units": ["nm"] * 3})
    refuse("a.nrrd -o small.vdb", "--transform scale=1e3")
    assert not Path("small.vdb").exists()
    run("a.nrrd --transform scale=1e6 -o small.vdb")
    grid, = peer("pyopenvdb").readAll("small.vdb")[0]
    assert_allclose(grid.transform.voxelSize(), [1, 2, 3])


def test_openvdb_reads_the_facts():
    described_image().to_filename("a.nii")
    run("a.nii -o a.vdb")
    grid, = peer("pyopenvdb").readAll("a.vdb")[0]
    assert grid.metadata["dense_description"] == "a scan"


run_cases([test for name, test in globals().items() if name.startswith("test_")])
