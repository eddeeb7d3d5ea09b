"""MRC, TIFF, MetaImage and raw files, to and from mrcfile, tifffile and ITK. Prints TAP."""

import io
import itertools
import struct
import warnings
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from peers import (AFFINE, SHAPE, TYPES, check_place, check_same, check_same_for_itk, grids, itk_image,
                   peer, refuse, run, sample, values, voxspan)
from tap import run_cases


def upright(sides, origin=(0, 0, 0)):
    return np.c_[np.diag(sides), origin]


def write_mrc(name, array, **fields):
    with peer("mrcfile").new(name, array.T.copy(), "gzip" if name.endswith(".gz") else None, True) as file:
        file.voxel_size = 1.5, 2, 2.5
        for field, value in fields.items():
            file.header[field] = value


def read_mrc(name):
    mrcfile = peer("mrcfile")
    faults = io.StringIO()
    assert mrcfile.validate(name, faults), faults.getvalue()
    with mrcfile.open(name) as file:
        return file.data.T.copy(), file.header.copy()


def check_mrc_copy(name):
    extension = name[name.index("."):]
    run(f"{name} -o b.vdb -i b.vdb -o b{extension}")
    (expected, original), (found, header) = read_mrc(name), read_mrc("b" + extension)
    check_same(found, expected.astype(found.dtype))
    for field in ("mode nxstart nystart nzstart mx my mz cella cellb mapc mapr maps ispg origin nlabl "
                  "nsymbt exttyp dmin dmax").split():
        assert header[field].tolist() == original[field].tolist(), (field, header[field], original[field])
    assert header.label[0].strip() == original.label[0].strip()


def test_mrc_in_each_mode_and_byte_order():
    for code, order, shape in itertools.product("i1 i2 u2 f2 f4".split(), "<>", (SHAPE, SHAPE[:2])):
        array = sample(order + code, shape)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # mrcfile's sums of halves overflow
            write_mrc("a.mrc", array, **({"rms": -1} if code == "f2" else {}))
            check_same(values("a.mrc"), array)
            run("a.mrc -o b.mrc")
            check_same(peer("mrcfile").read("b.mrc").T, array)
        if code != "f2":
            check_mrc_copy("a.mrc")


def test_mrc_is_placed_by_its_axes_origin_and_start():
    array = sample("f4")
    for axes in itertools.permutations((1, 2, 3)):
        write_mrc("a.map", array, mapc=axes[0], mapr=axes[1], maps=axes[2], nxstart=-2, nystart=3, nzstart=5)
        steps = np.diag([1.5, 2, 2.5])[:, np.array(axes) - 1]
        check_place("a.map", np.c_[steps, steps @ [-2, 3, 5]])
        check_mrc_copy("a.map")
    write_mrc("a.map.gz", array, origin=(7, 8, -9), nxstart=4)
    check_place("a.map.gz", upright([1.5, 2, 2.5], [7, 8, -9]))
    check_mrc_copy("a.map.gz")
    write_mrc("a.ccp4", array, cellb=(90, 90, 120), cella=(60, 60, 100), mx=30, my=30, mz=40, ispg=169, nystart=2)
    check_place("a.ccp4", [[2, -1, 0, -2], [0, 3**0.5, 0, 2 * 3**0.5], [0, 0, 2.5, 0]])
    check_mrc_copy("a.ccp4")


def test_mrc_series_and_extended_headers():
    array = sample("i2", (*SHAPE, 4))
    write_mrc("a.mrc", array)
    check_same(values("a.mrc"), array)
    with peer("mrcfile").open("a.mrc", "r+") as file:
        file.set_extended_header(np.frombuffer(b"X, Y, Z\0\xff%".ljust(80), "V1"))
        file.header.exttyp = b"CCP4"
    check_mrc_copy("a.mrc")
    assert Path("b.mrc").read_bytes()[1024:] == Path("a.mrc").read_bytes()[1024:]


def test_mrc_gets_the_nearest_type_and_angstroms():
    for code, largest, expected in ("u1", 255, "u2"), ("i4", 40000, "u2"), ("i8", -5, "i2"), ("u4", 70000, "f4"):
        np.save("a.npy", np.full(SHAPE, largest, code))
        run("a.npy -o b.mrc")
        check_same(read_mrc("b.mrc")[0], np.full(SHAPE, largest, expected))
    np.save("a.npy", sample("u4"))
    refuse("a.npy -o b.mrc", "no type that holds these integers exactly")
    nrrd = peer("nrrd")
    nrrd.write("a.nrrd", sample("f4"), {"space": "RAS", "space directions": np.eye(3) * 0.2,
                                        "space units": ["nm"] * 3, "space origin": [0.4, 0, -0.2]})
    run("a.nrrd -o b.mrc -o b.ccp4 -i b.mrc -o b.nrrd")
    assert read_mrc("b.mrc")[1].cella.tolist() == (22, 8, 18) and read_mrc("b.mrc")[1].origin.tolist() == (4, 0, -2)
    assert read_mrc("b.ccp4")[1][["nxstart", "nystart", "nzstart"]].tolist() == (2, 0, -1)
    assert nrrd.read_header("b.nrrd")["space units"] == ["angstrom"] * 3
    nrrd.write("a.nrrd", sample("f4"), {"space": "RAS", "space directions": AFFINE[:3, :3].T})
    run("a.nrrd -o b.mrc", warns="rotation, mirroring or shear")


def test_mrc_unsigned_bytes_and_faults():
    array = sample("u1")
    write_mrc("a.mrc", array.view("i1"))
    data = bytearray(Path("a.mrc").read_bytes())
    data[152:160] = struct.pack("<2i", 1146047817, 0)
    Path("a.mrc").write_bytes(data)
    check_same(values("a.mrc"), array)
    peer("SimpleITK").WriteImage(itk_image(array), "a.mrc")
    check_same(values("a.mrc"), array)
    write_mrc("a.mrc", sample("f4").astype("c8"))
    refuse("a.mrc --info", "complex numbers")
    write_mrc("a.mrc", sample("f4"), mapc=2)
    refuse("a.mrc --info", "not an order of 1, 2 and 3")


def tifffile():
    return peer("tifffile", needs="TIFF")


def write_tiff(name, array, **options):
    tifffile().imwrite(name, array.T, **{"photometric": "minisblack", **options})


def test_tiff_in_each_type():
    for code, shape in itertools.product([*TYPES, "f2"], (SHAPE, SHAPE[:2])):
        array = sample(code, shape)
        write_tiff("a.tif", array, byteorder=">" if len(shape) == 2 else "<")
        check_same(values("a.tif"), array)
        run("a.tif -o b.tif -o c.tif codec=zip")
        for name in "b.tif", "c.tif":
            check_same(tifffile().imread(name).T, array)
    write_tiff("a.tif", sample("u1") > 99)
    check_same(values("a.tif"), tifffile().imread("a.tif").T)


def test_tiff_in_strips_tiles_and_bigtiff():
    array = sample("u2", (420, 350, 2))
    for options in ({"bigtiff": True}, {"tile": (32, 48)}, {"tile": (64, 16), "compression": "zlib"},
                    {"rowsperstrip": 9, "compression": "zlib", "predictor": True}, {"compression": "lzma"},
                    {"metadata": None}, {"truncate": True}):
        write_tiff("a.tif", array, **options)
        check_same(values("a.tif"), array)
    run("a.tif -o b.btf codec=zip -o b.tif")
    for name in "b.btf", "b.tif":
        with tifffile().TiffFile(name) as file:
            assert file.is_bigtiff == (name == "b.btf")
            check_same(file.asarray().T, array)
        check_same(values(name), array)
    itk = peer("SimpleITK")
    check_same(itk.GetArrayFromImage(itk.ReadImage("b.tif")).T, array)
    itk.WriteImage(itk_image(array), "a.tif", True, compressor="LZW")
    check_same(values("a.tif"), array)
    run("a.tif -o b.tif", warns="no distance between its slices")
    check_place("a.tif", upright([0.75, 1.5, 0.75]))


def test_tiff_samples_are_colours_or_grids():
    for samples, planar, tile in itertools.product((3, 4), ("contig", "separate"), (None, (16, 16))):
        array = sample("u1", (*SHAPE, samples))
        tifffile().imwrite("a.tif", array.transpose((2, 1, 0, 3) if planar == "contig" else (2, 3, 1, 0)),
                           photometric="rgb", planarconfig=planar, tile=tile)
        assert len(grids("a.tif")) == (1 if samples == 3 else 4)
        check_same(values("a.tif"), array)
        run("a.tif -o b.tif")
        check_same(tifffile().imread("b.tif"), array.transpose((2, 1, 0, 3) if samples == 3 else (2, 3, 1, 0)))


def test_imagej_hyperstacks():
    array = sample("u2", (2, 5, 3, 4, 11))
    for options in {}, {"truncate": True, "byteorder": ">"}:
        tifffile().imwrite("a.tif", array, imagej=True, resolution=(1 / 0.325, 4), **options, metadata={
            "axes": "TZCYX", "spacing": 2, "unit": "micron", "finterval": 1.5, "xorigin": 10})
        check_same(values("a.tif"), array.transpose(4, 3, 1, 0, 2).reshape(11, 4, 5, 6))
        check_place("a.tif", upright([0.325e-3, 0.25e-3, 2e-3], [-3.25e-3, 0, 0]))
    run("a.tif -o b.vdb -i b.vdb -o b.tif")
    with tifffile().TiffFile("b.tif") as file:
        check_same(file.asarray(), array)
        assert file.series[0].axes == "TZCYX" and file.pages[0].tags["XResolution"].value == (40, 13)
        assert [file.imagej_metadata[key] for key in ("spacing", "unit", "finterval", "xorigin")] == [2, "um", 1.5, 10]
    tifffile().imwrite("a.tif", array[0, :, 0], imagej=True, metadata={"spacing": 2})
    check_same(values("a.tif"), array[0, :, 0].T)
    tifffile().imwrite("a.tif", array[0, :2, 0], imagej=True)
    run("a.tif -o b.tif")
    assert len(grids("a.tif")) == len(grids("b.tif")) == 2
    np.save("a.npy", sample("u1", (11, 4, 1, 9)))
    run("a.npy -o b.tif")
    assert len(grids("b.tif")) == 9
    write_tiff("a.tif", array[0].T)
    check_same(values("a.tif"), array[0].T)


def test_ome_sizes_channels_and_orders():
    array = sample("i2", (2, 2, 5, 4, 11))
    for axes in "TCZ", "CTZ", "ZTC":
        tifffile().imwrite("a.ome.tif", array.transpose([*map("TCZ".index, axes), 3, 4]),
                           photometric="minisblack", metadata={
            "axes": axes + "YX", "PhysicalSizeX": 0.2, "PhysicalSizeY": 0.3, "PhysicalSizeZ": 500,
            "PhysicalSizeZUnit": "nm", "TimeIncrement": 3, "Channel": {"Name": ["DAPI", "a<b"]}})
        check_same(values("a.ome.tif"), array.reshape(4, 5, 4, 11).T)
    check_place("a.ome.tif", upright([0.2e-3, 0.3e-3, 0.5e-3]))
    assert [grid["name"] for grid in grids("a.ome.tif")] == ["DAPI_0", "a<b_0", "DAPI_1", "a<b_1"]
    run("a.ome.tif -o b.tif")
    with tifffile().TiffFile("b.tif") as file:
        assert file.series[0].axes == "TZCYX"
        check_same(file.asarray(), array.transpose(0, 2, 1, 3, 4))
        pixels = tifffile().xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert_allclose([pixels[f"PhysicalSize{axis}"] for axis in "XYZ"], [0.2, 0.3, 0.5])
    assert [channel["Name"] for channel in pixels["Channel"]] == ["DAPI", "a<b"] and pixels["TimeIncrement"] == 3


def test_numbered_slices():
    array = sample("u2", (11, 4, 12))
    for z in range(12):
        write_tiff(f"in_{z + 1}.tif", array[..., z])
    check_same(values("in_#.tif"), array)
    run("in_#.tif voxel=1,2,3 origin=4,5,6 -o out_###.tif")
    check_same(tifffile().imread([f"out_{z:03}.tif" for z in range(12)]).T, array)
    check_place("out_###.tif", upright([1, 2, 3], [4, 5, 6]))
    refuse("in_1.tif -o out_###.tif", "an older slice 11")
    write_tiff("in_5.tif", array[1:, :, 0])
    refuse("in_#.tif --info", "slice 5: the slices differ")
    write_tiff("in_5.tif", array)
    refuse("in_#.tif --info", "several pages")
    Path("in_5.tif").unlink()
    refuse("in_#.tif --info", "from 1 to 12, but there are 11")
    refuse("out_#.tif --info", "one # for each digit")


def test_tiff_thumbnails_are_no_slices():
    array = sample("u1")
    with tifffile().TiffWriter("a.tif") as file:
        for plane in array.T:
            file.write(plane, metadata=None, resolution=(72, 72))
            file.write(plane[::2, ::2], metadata=None, subfiletype=1)
    check_same(values("a.tif"), array)
    check_place("a.tif", np.eye(4))


def test_metaimage_in_each_type():
    itk = peer("SimpleITK")
    for number, (code, shape) in enumerate(itertools.product(TYPES, (SHAPE, SHAPE[:2]))):
        array, name = sample(code, shape), ("a.mha", "a.mhd")[number % 3 == 0]
        image = itk_image(array)
        image.SetMetaData("Patient", "a mouse")
        itk.WriteImage(image, name, number % 4 < 2)
        check_same(values(name), array)
        run(f"{name} -o b.mha -o c.mha codec=zip -o b.mhd -o c.mhd codec=zip")
        for copy in "b.mha", "c.mha", "b.mhd", "c.mhd":
            check_same_for_itk(copy, name)
            assert itk.ReadImage(copy).GetMetaData("Patient") == "a mouse"
    for channels, code in (2, "f4"), (3, "u1"), (4, "u1"):
        itk.WriteImage(itk_image(sample(code, (*SHAPE, channels)), True), "a.mha")
        run("a.mha -o b.mha")
        check_same_for_itk("b.mha", "a.mha")


def test_metaimage_as_people_write_it():
    array = sample(">i2")
    Path("a.dat").write_bytes(b"junk" + array.tobytes("F"))
    start = "NDims=3\r\nDimSize = 11 4  9\r\nElementType = MET_SHORT\r\nElementSize = 1 2 3\r\nPosition = 4 5 6\r\n"
    for skip in 4, -1:
        Path("a.mhd").write_text(f"{start}ElementByteOrderMSB = True\nHeaderSize = {skip}\nElementDataFile = a.dat")
        check_same(values("a.mhd"), array)
    check_place("a.mhd", upright([-1, -2, 3], [-4, -5, 6]))
    Path("a.mha").write_text(f"{start}BinaryData = False\nElementDataFile = LOCAL\n"
                             + " ".join(map(str, array.ravel("F"))))
    check_same(values("a.mha"), array)
    for lines, message in (("ElementSpacing = 0,5 1 1\nElementDataFile = a.dat", '"0,5 1 1" is not 3 numbers'),
                           ("Offset = 1 1 1\nElementDataFile = a.dat", "contradicts"),
                           ("ElementDataFile = ../a.dat", "below the header's folder"),
                           ("ElementDataFile = LIST\na.dat", "list of files"), ("", "no ElementDataFile")):
        Path("a.mhd").write_text(start + lines)
        refuse("a.mhd --info", message)


def test_raw():
    for code, order in itertools.product([*TYPES, "f2"], "<>"):
        array = sample(order + code)
        Path("a.raw").write_bytes(b"\x1f\x8b!" + array.tobytes("F"))
        keys = f"size=11,4,9 type={array.dtype.name} offset=3 endian={'big' if order == '>' else 'little'}"
        check_same(values(f"a.raw {keys}"), array)
    advice = voxspan(f"run a.raw {keys} voxel=2 -o b.raw").stderr.split("read it back with")[1]
    assert_array_equal(np.fromfile("b.raw", "<f2").reshape(SHAPE, order="F"), array)
    check_place(f"b.raw {advice}", upright([2, 2, 2]))
    refuse("b.raw size=11,4,9 type=uint8 --info", "take 396 bytes, but the file has 792")
    refuse("b.raw --info", "needs size=x,y,z and type=")
    refuse("b.raw size=1.5 type=uint8 --info", "whole numbers", status=2)
    refuse("values.npy size=2 --info", "has a header", status=2)


run_cases([test for name, test in globals().items() if name.startswith("test_")])
