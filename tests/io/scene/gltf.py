"""glTF, read and written. Prints TAP."""

import base64
import json
import os
import shutil
import struct
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from peers import AFFINE, peer, refuse, run, voxspan
from scenes import (FACES, PART, POINTS, check_as_trimesh_reads, check_corners, corpus, measure, moved, read,
                    solid)
from tap import run_cases

TYPES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


class Document(dict):
    """One node that places one mesh, which has no primitives yet."""

    def __init__(self, **more):
        super().__init__(asset={"version": "2.0"}, scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}],
                         meshes=[{"primitives": []}], accessors=[], bufferViews=[])
        self.update(more)
        self.data = b""

    def view(self, data, **more):
        self["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **more})
        self.data += data
        return len(self["bufferViews"]) - 1

    def accessor(self, values, code="f4", **more):
        """Vectors lie 4 bytes into rows of 32, the last of which is cut short."""
        array = np.asarray(values).astype(code)
        if array.ndim == 1:
            place = {"bufferView": self.view(array.tobytes()), "type": "SCALAR"}
        else:
            rows = b"".join((b"junk" + row.tobytes()).ljust(32, b"\xff") for row in array)
            rows = rows[:len(rows) - 28 + array[0].nbytes]
            place = {"bufferView": self.view(rows, byteStride=32), "byteOffset": 4, "type": f"VEC{array.shape[1]}"}
        self["accessors"].append({"componentType": TYPES[code], "count": len(array), **place, **more})
        return len(self["accessors"]) - 1

    def add(self, points=POINTS, indices=FACES, code="u2", normals=None, **more):
        """Points are an array, or the number of an accessor."""
        attributes = {"POSITION": points if isinstance(points, int) else self.accessor(points)}
        if normals is not None:
            attributes["NORMAL"] = self.accessor(normals)
        if indices is not None:
            more["indices"] = self.accessor(np.ravel(indices), code)
        self["meshes"][-1]["primitives"].append({"attributes": attributes, **more})
        return self

    def text(self, uri=None):
        uri = uri or "data:application/gltf-buffer;base64," + base64.b64encode(self.data).decode()
        return json.dumps({**self, "buffers": [{"byteLength": len(self.data), "uri": uri}]}, indent=1)

    def gltf(self, uri=None, name="a.gltf"):
        return save(self.text(uri), name)

    def glb(self, padding=b" "):
        text = json.dumps({**self, "buffers": [{"byteLength": len(self.data)}]}).encode()
        chunks = (b"JSON", text + padding * (4 - len(text) % 4)), (b"BIN\0", self.data), (b"MORE", b"1234")
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
        return save(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body, "a.glb")


def save(data, name="a.gltf"):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


def test_every_index_type_and_none():
    for code in "u1", "u2", "u4":
        check_corners(Document().add(code=code).glb(), [solid()])
    check_corners(Document().add(solid().reshape(-1, 3), None).glb(b"\0"), [solid()])


def test_strips_and_fans():
    ring = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 1], [0, 2, 0], [1, 2, 5]], float)
    check_corners(Document().add(ring, None, mode=5).glb(), [ring[[[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]]]])
    check_corners(Document().add(ring, [0, 1, 2, 2, 3, 3, 4, 5], mode=5).glb(), [ring[[[0, 1, 2], [3, 5, 4]]]])
    check_corners(Document().add(ring, [5, 0, 1, 3], mode=6).glb(), [ring[[[0, 1, 5], [1, 3, 5]]]])


def test_quantised_positions():
    for code in "i1", "u1", "i2", "u2":
        limits = np.iinfo(code)
        stored = np.array([[limits.min] * 3, [limits.max, 0, 0], [0, 100, 0], [1, 2, limits.max]])
        for normalized in False, True:
            document = Document(extensionsRequired=["KHR_mesh_quantization", "KHR_texture_basisu"])
            document.add(document.accessor(stored, code, normalized=normalized))
            points = np.maximum(stored / limits.max, -1) if normalized else stored
            check_corners(document.gltf(), [points[FACES]])


def sparse(indices, has_view=True):
    document = Document()
    number = document.accessor(POINTS + np.isin(range(4), indices)[:, None])
    accessor = document["accessors"][number]
    accessor["sparse"] = {
        "count": len(indices),
        "indices": {"bufferView": document.view(b"?" + bytes(indices)), "byteOffset": 1, "componentType": 5121},
        "values": {"bufferView": document.view(POINTS[np.mod(indices, 4)].astype("f4").tobytes())}}
    if not has_view:
        del accessor["bufferView"], accessor["byteOffset"]
    return document.add(number).glb()


def test_sparse_accessors():
    check_corners(sparse([0, 2]), [solid()])
    check_corners(sparse([1, 2, 3], has_view=False), [solid()])
    refuse(sparse([2, 1]), "sparse indices must rise")
    refuse(sparse([1, 4]), "stay below its count")


def test_nodes_nest_and_mirrors_face_outward_with_their_normals():
    turn = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])  # by a third, about (1, 1, 1)
    inner = moved(1, 2, 3, turn * [2, -3, 4])
    nodes = [{"matrix": list(AFFINE.T.flat), "children": [1], "mesh": 0},
             {"translation": [1, 2, 3], "rotation": [0.5] * 4, "scale": [2, -3, 4], "mesh": 0},
             {"mesh": 0, "scale": [0, 0, 0]}, {"mesh": 0}]
    normals = (POINTS - 0.3) / np.linalg.norm(POINTS - 0.3, axis=1, keepdims=True)
    name = Document(nodes=nodes, scenes=[{"nodes": [0, 2]}]).add(normals=normals).gltf()
    check_corners(name, [solid(AFFINE), solid(AFFINE @ inner)])
    turned = np.concatenate([normals @ np.linalg.inv(matrix[:3, :3]) for matrix in (AFFINE, AFFINE @ inner)])
    assert_allclose(read(name)[2], turned / np.linalg.norm(turned, axis=1, keepdims=True), atol=1e-6)


def test_a_part_far_from_the_origin_keeps_its_digits():
    node = {"mesh": 0, "translation": [5648349.123, -7e8, 0.5], "scale": [0.1] * 3}
    check_corners(Document(nodes=[node]).add().glb(), [solid(moved(*node["translation"], np.eye(3) / 10))])


def test_instances():
    document = Document(extensionsRequired=["EXT_mesh_gpu_instancing"]).add()
    attributes = {"TRANSLATION": document.accessor([[5, 0, 0], [0, 7, 0]]),
                  "ROTATION": document.accessor([[0, 0, 0, 127], [0, 0, 127, 0]], "i1", normalized=True)}
    document["nodes"][0].update(scale=[2, 2, 2], extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    check_corners(document.glb(), [2 * solid(moved(5, 0, 0)), 2 * solid(moved(0, 7, 0, np.diag([-1, -1, 1])))])


def test_seams_are_closed_and_normals_kept_if_they_agree():
    corners = solid().reshape(-1, 3)
    for normals, are_kept in (corners + 1, True), (np.arange(36).reshape(-1, 3), False):
        document = Document().add(corners[:6], None, normals=normals[:6]).add(corners[6:], None, normals=normals[6:])
        points, faces, found = read(document.glb())
        assert len(points) == 4
        assert_array_equal(points[faces], solid())
        assert_array_equal(found, points + 1 if are_kept else [])


def test_primitives_may_share_a_long_accessor():
    document = Document()
    number = document.accessor(np.r_[np.full((20000, 3), np.nan), POINTS])
    for face in FACES:
        document.add(number, face + 20000)
    document["meshes"][0]["primitives"] *= 3000
    assert measure(document.glb())["vertices"] == 4


def test_scenes():
    nodes = [{"mesh": 0}, {"children": [0], "translation": [9, 0, 0]}]
    document = Document(nodes=nodes, scenes=[{"nodes": [0]}, {"nodes": [1]}]).add()
    check_corners(document.glb(), [solid()], "of its 2 scenes only the default, 0, is read")
    document["scene"] = 1
    check_corners(document.glb(), [solid(moved(9, 0, 0))], "the default, 1")
    del document["scene"], document["scenes"]
    check_corners(document.glb(), [solid(moved(9, 0, 0))])
    del document["nodes"]
    check_corners(document.glb(), [solid()])
    refuse(Document(scenes=[{}]).add().glb(), "its scene places no triangles or points")


def test_points_are_read_and_other_losses_are_warned_of():
    assert_array_equal(read(Document().add(indices=[3, 1], mode=0).glb())[0], POINTS[[3, 1]])
    name = Document().add(np.r_[[[0, np.nan, 0]], POINTS], None, mode=0).glb()
    assert_array_equal(read(name, "points that are NaN are left out: 1")[0], POINTS)
    document = Document(nodes=[{"mesh": 0, "children": [1]}, {"mesh": 1}]).add(indices=None, mode=0).add()
    document["meshes"].append({"primitives": []})
    check_corners(document.add(indices=None, mode=0).glb(), [solid()], "beside the triangles are left out: 8")
    check_corners(Document().add(mode=1).add().glb(), [solid()], "primitives of lines are left out: 1")
    refuse(Document().add(mode=3).glb(), "it holds only lines")
    for node in {"skin": 0, "translation": [9, 9, 9]}, {"weights": [0, 0.5]}:
        check_corners(Document(nodes=[{"mesh": 0, **node}]).add().glb(), [solid()], "meshes are at rest")


def test_text_in_any_usual_form():
    document = Document(extras={"data:": 'data:"[' * 200, "name": "\0\\"}).add(code="u1")
    for extra in range(3):
        document.data += b"\xff" * extra
        check_corners(save(document.text().replace("=", "")), [solid()])
    text = document.text()
    for data in (text.replace("/", "\\/"), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"),
                 text.replace('"count": 4', '"count": 4.0')):
        check_corners(save(data), [solid()])


def test_a_buffer_is_read_only_from_in_or_below_the_folder():
    document = Document().add()
    os.makedirs("top/sub dir")
    os.makedirs("top2")
    for name in "top/sub dir/é.bin", "top/100%.bin", "top2/out.bin":
        save(document.data, name)
    for link, target in ("top/in", "sub dir/é.bin"), ("top/out", "../top2/out.bin"), ("top/up", ".."), ("via", "top"):
        os.symlink(target, link)
    for uri in "sub%20dir/%C3%A9.bin", "./sub dir/é.bin", "sub dir\\é.bin", "sub dir/../100%.bin", "in":
        check_corners(document.gltf(uri, "via/a.gltf"), [solid()])
    outside = os.path.abspath("top2/out.bin")
    for uri in "../top2/out.bin", "%2e%2e%2Ftop2/out.bin", "a/../../absent", outside, "file://" + outside, "C:\\a":
        refuse(document.gltf(uri, "top/a.gltf"), "only from in or below the file's folder")
    save(document.data[:-1], "top/short.bin")
    os.mkfifo("top/pipe")
    for uri, message in (("out", "link leads out"), ("up/top2/out.bin", "link leads out"), ("in%00", "zero byte"),
                         ("absent", '"absent": cannot open'), ("pipe", "is a pipe"), ("short.bin", "truncated")):
        refuse(document.gltf(uri, "top/a.gltf"), message)
    refuse(document.gltf("in", "top/a.txt") + " format=gltf", "only when the file is opened by its path")


def test_compression_is_refused_by_name_unless_there_is_a_plain_copy():
    for name in "KHR_draco_mesh_compression", "EXT_meshopt_compression", "ACME_anything":
        refuse(Document(extensionsRequired=[name]).add().glb(), name)
    document = Document().add(extensions={"KHR_draco_mesh_compression": {}})
    check_corners(document.glb(), [solid()])
    del document["accessors"][0]["bufferView"]
    refuse(document.glb(), "compressed with KHR_draco_mesh_compression")
    document = Document().add()
    document["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": {}}
    refuse(document.glb(), "compressed with EXT_meshopt_compression")


def test_faults_are_named_with_their_place():
    for old, new, message in (
            ('"count": 4', '"count": 5', "primitives[0]: accessors[0]: its 5 elements run past the end"),
            ('"count": 4', '"count": 3', "meshes[0]: primitives[0]: the index 3 is out of range"),
            ('"count": 4', '"count": -1', "count is not a whole number"),
            ('"count": 4', '"count": 4, "count": 3', "duplicate object key"),
            ('"count": 12', '"count": 11', "11 corners do not make whole triangles"),
            ('"byteStride": 32', '"byteStride": 8', "longer than its view's byteStride"),
            ('"byteLength": 24', '"byteLength": 25', "bufferViews[1]: it runs past the end of its buffer"),
            ("5123", "5122", "not a type of index"),
            ("VEC3", "VEC2", "its type is not VEC3"),
            ('"mesh": 0', '"mesh": 1', "nodes[0]: there is no meshes[1]"),
            ('"mesh": 0', '"mesh": 0, "children": [0]', "nodes[0]: it contains itself"),
            ('"mesh": 0', '"mesh": 0, "scale": [1, 2]', "scale is not 3 numbers"),
            ('"mesh": 0', '"mesh": 0, "scale": [1e39, 1, 1]', "a float cannot hold"),
            ('"mesh": 0', '"mesh": 0, "rotation": [0, 0, 0, 0]', "not a unit quaternion"),
            ('"mesh": 0', f'"mesh": 0, "matrix": {AFFINE.ravel().tolist()}', "column by column"),
            ('"mesh": 0', f'"scale": [1, 2, 3], "matrix": {AFFINE.T.ravel().tolist()}', "both a matrix and"),
            ("base64,a", "base64,!", "not base64"),
            ('"2.0"', '"1.0"', "only 2 is supported"),
            ('"asset"', '"a"', "not a glTF file"),
            ('"2.0"', "'2.0'", "line 3: bad JSON")):
        refuse(save(Document().add().text().replace(old, new)), message)
    refuse(Document().add(POINTS * [1, np.nan, 1]).glb(), "nan, which a float cannot hold")
    refuse(Document().add().gltf(name="a.glb"), "it is JSON; rename it")
    refuse(shutil.copy(Document().add().glb(), "a.gltf"), "this is a .glb file")


def test_limits_are_named():
    def chain(length, links):
        return Document(nodes=[{"children": [i + 1] * links} for i in range(length)] + [{"mesh": 0}]).add().glb()

    check_corners(chain(1022, 1), [solid()])
    refuse(chain(1023, 1), "nest more than 1024 deep")
    refuse(chain(70, 2), "repeats parts more than 1048576 times")
    refuse(save("[" * 129), "nests more than 128 deep")
    refuse(save("[" + "," * (1 << 24)), "more than 16777216 values")
    zeros = {"componentType": 5126, "type": "VEC3", "count": 3 << 40}
    refuse(Document(accessors=[zeros]).add(0, None).glb(), "the limit for its size")
    name = Document(extras=[{}] * 100000).add().glb()
    assert "memory" in voxspan(f"--max-memory 8M run {name} --info", 1).stderr


def test_what_is_written_follows_the_specification():
    save("v 0.1 0 0\nv 1 0 0\nv 0 -2.7 0\nvn 0 3 4\nf 1//1 2//1 3//1\n", "a.obj")
    run('a.obj -o a.glb -o a.gltf -o "b\\.gltf')
    assert Path('"b\\.gltf').read_bytes() == Path("a.gltf").read_bytes()
    data, document = Path("a.glb").read_bytes(), json.loads(Path("a.gltf").read_text())
    total, length = struct.unpack_from("<II", data, 8)
    assert total == len(data) and length % 4 == 0
    binary = base64.b64decode(document["buffers"][0].pop("uri").split(",")[1], validate=True)
    assert json.loads(data[20:20 + length]) == document
    assert data[20 + length:] == struct.pack("<I4s", document["buffers"][0]["byteLength"], b"BIN") + binary
    points, normals, _ = np.frombuffer(binary.ljust(108), "f4").reshape(3, 3, 3)
    assert [document["accessors"][0][end] for end in ("min", "max")] == [points.min(0).tolist(), points.max(0).tolist()]
    assert_allclose(normals, [[0, 0.6, 0.8]] * 3, rtol=1e-6)


def test_trimesh_reads_ours_and_we_read_its_own():
    trimesh = peer("trimesh")
    for steps in f"{PART} --mesh normals=yes", f"{PART} --mesh --transform translate=5648349.3,0,-7e6":
        run(f"{steps} -o a.glb -o a.gltf")
        for name in "a.glb", "a.gltf":
            loaded = trimesh.load(name, process=False).to_mesh()
            assert loaded.is_volume
            check_as_trimesh_reads(loaded, steps)
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box((1, 2, 3)), transform=AFFINE)
    scene.add_geometry(trimesh.creation.icosphere(1), transform=moved(9, 0, 0))
    for name, data in {"model.glb": scene.export(file_type="glb"), **scene.export(file_type="gltf")}.items():
        save(data, name)
    for name in "model.glb", "model.gltf":
        check_as_trimesh_reads(scene.to_mesh(), name)


def test_the_corpus_reads_as_in_trimesh():
    for path in corpus("*.glb"):
        shutil.copyfile(path, "c.glb")
        check_as_trimesh_reads(peer("trimesh").load("c.glb", process=False).to_mesh(), "c.glb")


run_cases(case for name, case in list(globals().items()) if name.startswith("test_"))
