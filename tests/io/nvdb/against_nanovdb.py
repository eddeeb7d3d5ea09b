"""Passes files between $VOXSPAN, NanoVDB's tools and a generator of buffers, and prints TAP."""

import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from unittest import SkipTest

import numpy as np
from buffers import HEADER, TILES, TYPES, buffer_of, random_tree, segment_of, take_apart
from tap import run_cases

os.chdir(sys.argv[1])
HAS_BLOSC = "#define HAVE_BLOSC" in Path(os.environ["top_builddir"], "config.h").read_text()
CODECS = {"none": [], "zip": ["--zip"], **({"blosc": ["--blosc"]} if HAS_BLOSC else {})}
SHARED_TYPES = "float", "double", "int32", "int64", "vec3s", "vec3d", "bool", "mask"
FLOATS = random_tree("float")


def run(*words, statuses=(0,)):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True)
    assert done.returncode in statuses, (words, done.stdout, done.stderr)
    return done.stdout + done.stderr


def voxspan(*words, **how):
    return run(os.environ["VOXSPAN"], "--devices", "cpu", *words, **how)


def nanovdb(tool, *words):
    if not shutil.which(f"nanovdb_{tool}"):
        raise SkipTest(f"no nanovdb_{tool}")
    if not HAS_BLOSC and str(words[-1]).endswith(".vdb"):
        raise SkipTest("NanoVDB writes .vdb files with blosc")
    return run(f"nanovdb_{tool}", *words)


def save(path, data):
    Path(path).write_bytes(data)
    return path


def generate(path, kind, tree, **how):
    return save(path, buffer_of(kind, tree, **how))


def check_same(first, second, tolerance=0):
    """A .vdb file repeats a grid's name and class as metadata, which .nvdb lacks."""
    lines = voxspan("diff", "--tolerance", tolerance, first, second, statuses=(0, 1)).splitlines()
    assert all("metadata 'name'" in line or "metadata 'class'" in line for line in lines), lines


def check_refused(data, words):
    text = voxspan("validate", save("bad.nvdb", data), statuses=(1,))
    assert words in text, text


def check_valid(path, count=1):
    text = nanovdb("validate", "--verbose", path)
    assert text.count(": passed") == count and "fail" not in text, text


def sphere():
    voxspan("run", "--sphere", "radius=20", "voxel=1", "-o", "sphere.vdb")
    return "sphere.vdb"


def nanovdb_turns_every_type_back_into_the_original():
    save("all.nvdb", b"".join(buffer_of(kind, random_tree(kind), kind) for kind in SHARED_TYPES))
    voxspan("convert", "all.nvdb", "all.vdb")
    for codec in CODECS:
        voxspan("convert", "all.vdb", "ours.nvdb", f"codec={codec}")
        check_valid("ours.nvdb", len(SHARED_TYPES))
        nanovdb("convert", "--force", "ours.nvdb", "back.vdb")
        check_same("all.vdb", "back.vdb")


def nanovdb_finds_grids_by_name_and_keeps_long_ones():
    names = "d\u00e9nsit\u00e9 of the smoke", "n" * 300
    save("named.nvdb", b"".join(buffer_of("float", FLOATS, name) for name in names))
    voxspan("convert", "named.nvdb", "ours.nvdb", "codec=zip")
    check_valid("ours.nvdb", 2)
    for name in names:
        nanovdb("convert", "--force", "--grid", name, "ours.nvdb", "back.vdb")
        check_same("back.vdb", generate("one.nvdb", "float", FLOATS, name=name))
    nanovdb("convert", "--force", "back.vdb", "theirs.nvdb")
    check_same("theirs.nvdb", "one.nvdb")


def boxes_and_statistics_are_those_of_nanovdb():
    for kind in "float", "double", "int32", "vec3s":
        tree = random_tree(kind)
        tree.tiles = TILES[:4]
        tree.values = np.delete(tree.values, [5, 6], 0)
        voxspan("convert", generate("a.nvdb", kind, tree), "a.vdb")
        voxspan("convert", "a.vdb", "ours.nvdb", "codec=none")
        nanovdb("convert", "--force", "--stats", "all", "a.vdb", "theirs.nvdb")
        ours, theirs = (take_apart(kind, Path(f"{side}.nvdb").read_bytes())
                        for side in ("ours", "theirs"))
        assert ours[0][:170] == theirs[0][:170], "the records differ"
        assert ours[1][20:640] == theirs[1][20:640] and ours[1][672:] == theirs[1][672:]
        for mine, other in zip(ours[2], theirs[2]):
            used = mine["mean"] != 0
            assert used.sum() >= max(len(mine) - 1, 1), "only one leaf has no active voxel"
            for member in "box", "least", "most":
                assert np.array_equal(mine[member][used], other[member][used]), (kind, member)
            for member in "mean", "deviation":
                assert np.allclose(mine[member][used], other[member][used], 1e-6, 0), (kind, member)


def files_from_nanovdb_read_as_the_original():
    kinds = "bool", "float", "int64", "mask", "vec3s"
    save("all.nvdb", b"".join(buffer_of(kind, random_tree(kind), kind) for kind in kinds))
    voxspan("convert", "all.nvdb", "all.vdb")
    for number, checksum in enumerate(("full", "partial", "none")):
        flags = list(CODECS.values())[number % len(CODECS)]
        nanovdb("convert", "--force", "--checksum", checksum, *flags, "all.vdb", "theirs.nvdb")
        check_same("theirs.nvdb", "all.nvdb")


def a_sheared_transform_is_stored_as_nanovdb_stores_it():
    data = bytearray(buffer_of("float", FLOATS))
    struct.pack_into("<9d", data, 384, 1, 2, 0, 0, 1, 3, 0.5, 0, 1)
    voxspan("convert", save("a.nvdb", data), "a.vdb")
    voxspan("convert", "a.vdb", "ours.nvdb", "codec=none")
    nanovdb("convert", "--force", "a.vdb", "theirs.nvdb")
    check_same("theirs.nvdb", "a.nvdb")
    headers = [take_apart("float", Path(f"{side}.nvdb").read_bytes())[1]
               for side in ("ours", "theirs")]
    ours, theirs = (struct.unpack_from("<22f28d", header, 296) for header in headers)
    assert np.allclose(ours, theirs, 1e-12, 0), (ours, theirs)


# Each way to quantise, and half its step for a level set whose values span 6.
QUANTIZINGS = [(["--fp4"], ["quantize=4"], 3 / 15), (["--fp8"], ["quantize=8"], 3 / 255),
               (["--fp16"], ["quantize=16"], 3 / 65535),
               (["--fpN", "--abs-error", 0.05], ["quantize=auto", "max-error=0.05"], 0.05)]


def quantised_files_from_nanovdb_are_valid_level_sets():
    original = sphere()
    for flags, _, error in QUANTIZINGS:
        nanovdb("convert", "--force", "--checksum", "full", *flags, original, "theirs.nvdb")
        check_same("theirs.nvdb", original, error + 1e-6)
        voxspan("validate", "theirs.nvdb")


def nanovdb_decodes_our_quantised_files_as_we_do():
    original = sphere()
    for _, keys, error in QUANTIZINGS:
        voxspan("convert", original, "ours.nvdb", "codec=none", *keys)
        check_valid("ours.nvdb")
        nanovdb("convert", "--force", "ours.nvdb", "back.vdb")
        check_same("back.vdb", "ours.nvdb", 1e-6)
        check_same("back.vdb", original, 2 * error + 1e-6)


def narrow_types_are_widened_without_loss():
    wide_kinds = {"int16": "int32", "uint8": "int32", "uint32": "int64"}
    for kind, wide in wide_kinds.items():
        tree = random_tree(kind)
        check_same(generate("a.nvdb", kind, tree),
                   generate("b.nvdb", wide, tree.with_values(tree.values.astype(TYPES[wide][1]))))
    for kind, wide in ("half", "float"), ("rgba8", "vec4d"), ("vec4s", "vec4s"):
        tree = random_tree(kind)
        text = voxspan("convert", generate("a.nvdb", kind, tree), "wide.nvdb", "codec=none")
        assert (f"widened to {wide}" in text) == (kind != wide), text
        check_same("wide.nvdb",
                   generate("b.nvdb", wide, tree.with_values(tree.values.astype(TYPES[wide][1]))))


def every_container_and_layout_gives_the_same_grids():
    trees = [random_tree("float", seed) for seed in range(3)]

    def buffers(**how):
        return [buffer_of("float", tree, f"grid{i}", place=(i, 3), checksum="full", **how)
                for i, tree in enumerate(trees)]

    old, new = buffers(), buffers(minor=9, magic=1, scattered=True)
    save("plain.nvdb", b"".join(map(segment_of, old)))
    for data in (b"".join(old), b"".join(new), segment_of(*old, zipped=True),
                 segment_of(*new[:2], magic=2) + segment_of(new[2], magic=2, zipped=True),
                 segment_of(b"".join(old)), segment_of(b"".join(new), zipped=True),
                 segment_of(*buffers(scattered=True))):
        check_same(save("other.nvdb", data), "plain.nvdb")
    check_refused(b"".join(old[:2]), "truncated")
    check_refused(old[0] + bytes(8), "neither a segment nor a grid")
    if HAS_BLOSC:
        size = len(old[0])
        frame = struct.pack("<Q4B3I", size + 16, 2, 1, 0x23, 4, size, size, size + 16) + old[0]
        stored = bytearray(segment_of(old[0])[:-size] + frame)
        struct.pack_into("<HQQ", stored, 14, 2, size, len(frame))
        check_same(save("stored.nvdb", stored), save("plain.nvdb", segment_of(old[0])))


def every_kind_of_checksum_is_verified():
    for minor, checksum in (4, "head"), (4, "wide"), (6, "full"), (7, "head"), (7, "full"):
        data = buffer_of("float", FLOATS, minor=minor, checksum=checksum)
        voxspan("validate", save("good.nvdb", data))
        places = {600: "header", HEADER + 32: "header" if minor <= 6 else "nodes", -1: "nodes"}
        for place, part in places.items():
            changed = bytearray(data)
            changed[place] ^= 1
            if part == "header" or checksum != "head":
                check_refused(changed, f"checksum of the grid's {part} is wrong; checksum=ignore")
    check_valid(save("wide.nvdb", segment_of(buffer_of("float", FLOATS, checksum="wide"))))


def nodes_in_any_order_are_read_and_summed_across_batches():
    """An upper node of this type takes a MiB."""
    tree = random_tree("vec4d")
    generate("plain.nvdb", "vec4d", tree)
    for minor in 4, 9:
        data = bytearray(buffer_of("vec4d", tree, minor=minor, checksum="full", scattered=True))
        for zipped in False, True:
            check_same(save("other.nvdb", segment_of(bytes(data), zipped=zipped)), "plain.nvdb")
        data[-1000] ^= 1
        check_refused(data, "checksum of the grid's nodes is wrong")


def index_tree(kind):
    tree = random_tree("float")
    indexed = np.r_[False, [True] * len(TILES), tree.masks.ravel() | (kind == "index")]
    return tree.with_values((np.cumsum(indexed) * indexed).astype("u8")[:, None])


def each_channel_of_an_index_grid_is_a_grid():
    channels = {kind: random_tree(kind, 2).values for kind in ("float", "vec3d", "int16")}
    blinds = [(kind, 4, kind, values.tobytes()) for kind, values in channels.items()]
    for kind in "index", "onindex":
        tree = index_tree(kind)
        looked_up = {own: tree.with_values(values[tree.values[:, 0]])
                     for own, values in channels.items()}
        save("plain.nvdb", b"".join(buffer_of(own, looked_up[own], f"grid.{own}")
                                    for own in channels))
        for minor in 4, 5, 9:
            data = buffer_of(kind, tree, minor=minor, grid_class=8, blinds=blinds, checksum="full")
            check_same(save("a.nvdb", segment_of(data, zipped=minor == 9)), "plain.nvdb")
        check_same(generate("a.nvdb", kind, tree, minor=9), generate("b.nvdb", "int64", tree))
        check_refused(buffer_of(kind, tree, minor=9, blinds=[("short", 4, "float", bytes(400))]),
                      "is past the channel's 100 values")


def grids_that_would_take_too_long_are_refused():
    one = buffer_of("float", FLOATS)
    empty = bytearray(one[:HEADER] + bytes(64))
    struct.pack_into("<Q", empty, 32, len(empty))
    check_refused(segment_of(bytes(empty) * 3000, zipped=True), "so many grids share these bytes")
    check_refused(buffer_of("float", FLOATS, blinds=[("", 0, None, b"")] * 257), "limit of 256")


def what_cannot_be_read_is_listed_or_reported():
    unknown = [("tensor", 0, None, bytes(64))]
    save("a.nvdb", buffer_of("uint32", random_tree("uint32"), "dust", grid_class=5) +
         buffer_of("onindex", index_tree("onindex"), minor=9, blinds=unknown))
    grids = json.loads(voxspan("info", "--json", "a.nvdb"))["grids"]
    assert [grid["name"] for grid in grids] == ["dust", "grid.tensor", "grid"], grids
    text = voxspan("convert", "a.nvdb", "a.vdb", statuses=(1,))
    assert "dust" in text and "points" in text, text
    text = voxspan("convert", generate("a.nvdb", "float", FLOATS, blinds=unknown), "a.vdb")
    assert 'the blind data of grid "grid" is not read' in text, text


CASES = [nanovdb_turns_every_type_back_into_the_original,
         nanovdb_finds_grids_by_name_and_keeps_long_ones, boxes_and_statistics_are_those_of_nanovdb,
         files_from_nanovdb_read_as_the_original,
         a_sheared_transform_is_stored_as_nanovdb_stores_it,
         quantised_files_from_nanovdb_are_valid_level_sets,
         nanovdb_decodes_our_quantised_files_as_we_do, narrow_types_are_widened_without_loss,
         every_container_and_layout_gives_the_same_grids, every_kind_of_checksum_is_verified,
         nodes_in_any_order_are_read_and_summed_across_batches,
         each_channel_of_an_index_grid_is_a_grid, grids_that_would_take_too_long_are_refused,
         what_cannot_be_read_is_listed_or_reported]

run_cases(CASES)
