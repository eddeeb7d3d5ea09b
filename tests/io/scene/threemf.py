"""3MF, read and written. Prints TAP."""

import json
import re
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path
from unittest import SkipTest
from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose
from peers import AFFINE, peer, refuse, run, voxspan
from scenes import FACES, PART, POINTS, check_as_trimesh_reads, check_corners, corpus, measure, moved, solid
from tap import run_cases

SCHEMAS = "http://schemas.microsoft.com/3dmanufacturing/"
ROOT = "3D/3dmodel.model"


def mesh(points=POINTS, faces=FACES, more=""):
    return ("<mesh><vertices>" + "".join('\n<vertex x="%s" y="%s" z="%s"/>' % tuple(row) for row in points)
            + "</vertices><triangles>"
            + "".join('\n<triangle v1="%s" v2="%s" v3="%s"/>' % tuple(row) for row in faces)
            + f"</triangles>{more}</mesh>")


def link(tag, number, matrix=None, more=""):
    transform = "" if matrix is None else 'transform="%s"' % " ".join(map(str, matrix[:3].T.flat))
    return f'<{tag} objectid="{number}" {transform} {more}/>'


def thing(number, body=mesh(), more=""):
    return f'<object id="{number}" {more}>{body}</object>'


def group(number, *links):
    return thing(number, f"<components>{''.join(link('component', *each) for each in links)}</components>")


def model(objects=thing(1), items=link("item", 1), more=""):
    return (f'<model xmlns="{SCHEMAS}core/2015/02" xmlns:q="{SCHEMAS}production/2015/06" {more}>'
            f"<resources>{objects}</resources><build>{items}</build></model>")


def relationships(target):
    return ('<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            '<Relationship Target="/absent.png" Id="a" Type="thumbnail"/>'
            f'<Relationship Target="{target}" Id="b" Type="{SCHEMAS}2013/01/3dmodel"/></Relationships>')


def pack(root, others=None, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("a.3mf", "w", method) as archive:
        for name, text in {"_rels/.rels": relationships("/" + ROOT), ROOT: root, **(others or {})}.items():
            if text is not None:
                archive.writestr(name, text)
    return "a.3mf"


def patch_directory(name, offset, layout, value):
    """Changes a field of the last part's entry."""
    data = bytearray(Path(name).read_bytes())
    struct.pack_into(layout, data, data.rindex(b"PK\1\2") + offset, value)
    Path(name).write_bytes(data)
    return name


def test_every_unit_becomes_millimetres():
    units = {"micron": 0.001, "millimeter": 1, "centimeter": 10, "inch": 25.4, "foot": 304.8, "meter": 1000}
    for unit, size in units.items():
        name = pack(model(items=link("item", 1, AFFINE), more=f'unit="{unit}"'))
        check_corners(name, [solid(AFFINE) * size])
    refuse(pack(model(more='unit="yard"')), 'the unit "yard"')


def test_components_nest_and_mirrors_face_outward():
    shear = moved(1, 2, 3, [[1, 2, 0], [0, 1, 0], [0, 0, 2]])
    objects = group(9, (7, AFFINE), (1,)) + thing(1) + thing(2) + group(7, (1, shear))
    name = pack(model(objects, link("item", 9, AFFINE) + link("item", 1, shear)))
    check_corners(name, [solid(AFFINE @ AFFINE @ shear), solid(AFFINE), solid(shear)])


def test_a_part_far_from_the_origin_keeps_its_digits():
    far = moved(5648349.123, -7e8, 0.5, np.eye(3) / 7)
    check_corners(pack(model(items=link("item", 1, far))), [solid(far)])


def test_separate_models_have_their_own_ids_and_units():
    root = model(thing(1) + group(2, (1, moved(9, 0, 0), 'q:path="/3D/Objects/My%20Part.model"'), (1,)),
                 link("item", 2) + link("item", 2, more='q:path="/3d/objects/my part.MODEL"'),
                 'requiredextensions=" q "')
    other = model(thing(1) + group(2, (1, moved(0, 1, 0))), link("item", 99), 'unit="centimeter"')
    name = pack(root, {"3D/Objects/My Part.model": other})
    check_corners(name, [solid(moved(9, 0, 0, 10 * np.eye(3))), solid(), 10 * solid(moved(0, 1, 0))])
    refuse(pack(root), 'the archive has no part "/3D/Objects/My%20Part.model"')


def test_xml_in_any_legal_spelling():
    plain = model()
    prefixed = re.sub("<(/?)", r"<\1c:", plain).replace("xmlns=", "xmlns:c=")
    spaced = re.sub(r'(x|v1)="(\d)', r'\1=" \n+&#x3\2;', plain).replace('"', "'").replace("\n", "\r\n")
    foreign = plain.replace("<vertices>", '<vertices><!-- <vertex/> --><q:vertex x="1"><vertex/></q:vertex>')
    exponents = plain.replace('"2.0"', '".2E+1"').replace('"3.0"', '"3.00000000000000000000000"')
    for text in (prefixed, spaced, foreign, exponents, plain.encode("utf-8-sig"), plain.encode("utf-16"),
                 ('\ufeff<?xml version="1.0" encoding="UTF-16"?>' + plain).encode("utf-16-be")):
        check_corners(pack(text), [solid()])


def test_archives_in_any_usual_form():
    check_corners(pack(model(), method=zipfile.ZIP_STORED), [solid()])
    check_corners(pack(model(), {"_rels/.rels": None}), [solid()])
    check_corners(pack("junk", {"_rels/.rels": relationships("x/y.xml"), "x\\y.xml": model()}), [solid()])
    limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 0
    name = pack(model())
    zipfile.ZIP64_LIMIT = limit
    assert b"PK\6\6" in Path(name).read_bytes()
    check_corners(name, [solid()])


def test_supports_and_unprinted_items_are_left_out_with_a_warning():
    for kind in "support", "solidsupport", "other":
        name = pack(model(thing(1) + thing(2, more=f'type="{kind}"'), link("item", 2) + link("item", 1)))
        check_corners(name, [solid()], "supports and modifiers are left out: 1")
    name = pack(model(items=link("item", 1, AFFINE, 'printable="0"') + link("item", 1, more='printable="1"')))
    check_corners(name, [solid()], "not printable are left out: 1")
    coarse = thing(1, more=f'xmlns:s="{SCHEMAS}slice/2015/07" s:meshresolution="lowres"')
    check_corners(pack(model(coarse)), [solid()], "a coarse mesh is read in place of the slices")
    refuse(pack(model(items="")), "its build places no triangles")


def prusa_project(kind, last=3):
    volume = ('<volume firstid="%d" lastid="%d">'
              '<metadata type="volume" key="volume_type" value="%s"/></volume>')
    settings = f'<config><object id="1">{volume % (0, last, kind)}{volume % (4, 7, "ModelPart")}</object></config>'
    both = mesh(np.r_[POINTS + 9, POINTS], np.r_[FACES, FACES + 4])
    return pack(model(thing(1, both)), {"Metadata/Slic3r_PE_model.config": settings})


def bambu_project(kind):
    settings = (f'<config><object id="2"><part id="1" subtype="{kind}"/><part id="1" subtype="normal_part"/>'
                "</object><plate/></config>")
    root = model(group(2, (1, AFFINE, 'q:path="/3D/o.model"'), (1, None, 'q:path="/3D/o.model"')), link("item", 2))
    return pack(root, {"3D/o.model": model(), "Metadata/model_settings.config": settings})


def test_projects_lose_their_modifiers_and_refuse_negative_volumes():
    for kind in "ParameterModifier", "SupportBlocker", "SupportEnforcer":
        check_corners(prusa_project(kind), [solid()], "modifiers are left out: 1")
    check_corners(prusa_project("ModelPart"), [solid() + 9, solid()])
    check_corners(bambu_project("modifier_part"), [solid()], "modifiers are left out: 1")
    check_corners(bambu_project("normal_part"), [solid(AFFINE), solid()])
    refuse(prusa_project("NegativeVolume"), "object 1: it has a negative volume")
    refuse(bambu_project("negative_part"), "object 2: it has a negative volume")
    refuse(prusa_project("SupportBlocker", 8), "not those of its object")


def test_settings_may_name_only_the_modifier():
    root = model(thing(1) + thing(2) + group(3, (1,), (2, AFFINE)), link("item", 3))
    settings = '<config><object id="3"><part id="%d" subtype="support_blocker"/></object></config>'
    check_corners(pack(root, {"Metadata/model_settings.config": settings % 2}), [solid()], "left out: 1")
    refuse(pack(root, {"Metadata/model_settings.config": settings % 4}), "parts are not its components")


def test_curas_blockers_and_modifiers_are_left_out():
    def project(name, value):
        settings = f'<metadatagroup><metadata name="cura:{name}">{value}</metadata></metadatagroup>'
        item = f'<item objectid="1">{settings}</item>'
        return pack(model(thing(1) + thing(2, settings + mesh()), item + link("item", 2, AFFINE)))

    for name in "anti_overhang_mesh", "support_mesh", "infill_mesh", "cutting_mesh":
        check_corners(project(name, "True"), [solid()], "modifiers are left out: 1")
    for name, value in ("infill_mesh", "False"), ("support_enable", "True"):
        check_corners(project(name, value), [solid(), solid(AFFINE)])


BEAM_SCHEMAS = (f'xmlns:b="{SCHEMAS}beamlattice/2017/02" xmlns:c="{SCHEMAS}beamlattice/balls/2020/07" '
                'requiredextensions="b c"')


def lattice(settings="", beam="", balls=""):
    return (f'<b:beamlattice radius="1" minlength="0.5" {settings}><b:beams><b:beam v1="0" v2="1" {beam}/>'
            f'<b:beam v1="1" v2="2" r1="9"/></b:beams><c:balls>{balls}</c:balls></b:beamlattice>')


def beams(body, matrix=None, unit="millimeter"):
    """One beam of length 10, and one that is too short to count."""
    ends = mesh([[0, 0, 0], [6, 8, 0], [6, 8, 0.1]], [], body)
    return pack(model(thing(1, ends), link("item", 1, matrix), f'unit="{unit}" {BEAM_SCHEMAS}'))


def volume_of(name, voxel=0.1):
    return json.loads(voxspan(f"run {name} --sdf voxel={voxel} --measure").stdout)["grids"][0]["volume"]


def test_beams_have_the_volumes_of_their_radii_caps_and_balls():
    rod, ball = 10 * np.pi, 4 * np.pi / 3
    # A ball of radius 2 on a flat end adds itself, less half of the rod's core through it.
    added = 8 * ball - ball * (8 - 3**1.5) / 2
    for body, volume in (
            (lattice(), rod + ball),
            (lattice('cap="butt"'), rod),
            (lattice('cap="butt"', 'r1="2"'), 4 * rod),
            (lattice('cap="butt"', 'r1="1" r2="2" cap2="hemisphere"'), 7 * rod / 3 + 4 * ball),
            (lattice('cap="butt" c:ballmode="all" c:ballradius="2"'), rod + 2 * added),
            (lattice('cap="butt" ballmode="all" ballradius="2"', balls='<c:ball vindex="0" r="1"/>'),
             rod + added + ball / 2),
            (lattice('cap="butt" c:ballmode="mixed" c:ballradius="2"', balls='<c:ball vindex="1"/>'), rod + added)):
        assert_allclose(volume_of(beams(body)), volume, rtol=0.004)
    turned = moved(5, 0, 7, 3 * np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]]))
    assert_allclose(volume_of(beams(lattice(), turned, "centimeter"), 3), 30**3 * (rod + ball), rtol=0.004)


def test_beams_unite_with_triangles_and_are_never_lost():
    name = pack(model(thing(1, mesh(POINTS * 10, more=lattice())), more=BEAM_SCHEMAS).replace(' r1="9"', ""))
    run(f"{name} -o a.ply")
    assert volume_of(name, 0.25) == volume_of("a.ply", 0.25) > 1000 + 15 * np.pi
    refuse(f"{name} -o a.stl", "the struts cannot be written")
    refuse(f"{beams(lattice())} -o a.3mf", "lines cannot be written as .3mf")
    assert not Path("a.stl").exists()


def test_faulty_beams_are_named():
    refuse(beams(lattice(), moved(0, 0, 0, np.diag([1, 2, 1]))), "stretched or sheared")
    refuse(beams(lattice('cap="pointed"')), 'cap="pointed" is not sphere, hemisphere or butt')
    refuse(beams(lattice(beam='r1="-1"')), "r1=-1 is negative")
    refuse(beams(lattice().replace('v2="1"', 'v2="3"')), "the index 3 is out of range")
    refuse(beams(lattice().replace(' radius="1"', "")), "radius is missing")


def test_shapes_of_other_extensions_are_refused_by_name():
    objects = thing(1) + thing(2, mesh(more=lattice('clippingmode="inside"')))
    objects += thing(3, '<b:booleanshape objectid="1"/>')
    declared = BEAM_SCHEMAS
    check_corners(pack(model(objects, more=declared)), [solid()])
    refuse(pack(model(objects, link("item", 2), declared)), "object 2: its beam lattice is clipped")
    refuse(pack(model(objects, link("item", 3), declared)), "object 3: it is a boolean shape")
    refuse(pack(model(more=f'xmlns:s="{SCHEMAS}securecontent/2019/04" requiredextensions="q s"')), "securecontent")


def test_faults_are_named_with_their_line():
    for old, new, message in (
            ('x="1.0"', 'x="1,5"', 'line 3: x="1,5" is not a finite number'),
            ('x="1.0"', 'x="nan"', "not a finite number"),
            ('x="1.0"', 'x="1e39"', "a float cannot hold"),
            ('x="1.0"', "", "line 3: the attribute x is missing"),
            ('v2="2"', 'v2="4"', "line 6: the index 4 is out of range"),
            ('v2="2"', 'v2="-1"', "not an index"),
            ('objectid="1"', 'objectid="5"', "object 5: it is used, but not defined"),
            ('objectid="1"', 'objectid="1" transform="1 0 0"', "not 12 finite numbers"),
            ("</resources>", thing(1) + "</resources>", "two objects have this id"),
            ("</vertices>", "</vertices><vertex/>", '"vertex" does not belong here'),
            ("</mesh>", "</mesh><components/>", "only one mesh"),
            ("</model>", "", "bad XML"),
            ("core/2015/02", "other", "is not a 3MF model")):
        refuse(pack(model().replace(old, new)), message)
    refuse(pack(None, {"_rels/.rels": None, "a.txt": ""}), "the archive has no part")
    refuse(pack(model(), {ROOT.upper(): model()}), "two parts named")
    refuse(pack(model(), method=zipfile.ZIP_BZIP2), "compression method 12")
    refuse(patch_directory(pack(model()), 16, "<I", 1), "damaged (CRC error)")
    refuse(patch_directory(pack(model()), 8, "<H", 1), "encrypted")


def test_no_entity_is_expanded():
    Path("three.txt").write_text("3")
    for entity in '"3"', 'SYSTEM "three.txt"':
        refuse(pack(f"<!DOCTYPE model [<!ENTITY a {entity}>]>" + model().replace("3.0", "&a;")), "no DOCTYPE")
    refuse(pack(model().replace("3.0", "&a;")), "undefined entity")


def test_limits_are_named():
    def chain(length, links):
        return pack(model(thing(0) + "".join(group(i + 1, *[(i,)] * links) for i in range(length)),
                          link("item", length)))

    check_corners(chain(1023, 1), [solid()])
    refuse(chain(1024, 1), "nest more than 1024 deep")
    refuse(chain(70, 2), "repeats parts more than 1048576 times")
    refuse(pack(model(group(1, (2,)) + group(2, (1,)))), "object 1: it contains itself")
    large = thing(1, mesh(faces=np.tile(FACES, (2000, 1))))
    refuse(pack(model(large + group(2, *[(1,)] * 100), link("item", 2) * 100)), "the limit for its size")
    refuse(pack(model("<a>" * 63 + "</a>" * 63)), "nest more than 64 deep")
    refuse(pack(model(more=f'xmlns:a="{"a" * 1025}"')), "more than 1024 bytes")
    check_corners(pack(model(more=f'a="{"a" * (2 << 20)}"')), [solid()])
    refuse(pack(model(more=f'a="{"a" * 9000000}"')), "limit of 16 MiB")
    refuse(patch_directory(pack(model()), 24, "<I", 17 << 20), "16 MiB plus 200 times its size")
    refuse(patch_directory(pack(model()), 24, "<I", 100), "the archive is damaged")
    name = pack(model(large, link("item", 1) * 200))
    assert "memory" in voxspan(f"--max-memory 8M run {name} --info", 1).stderr


def test_what_is_written_is_plain_and_reproducible():
    run(f'{PART} --rename <a&"]]> --mesh -o <b&".3mf -o a.3mf -o stored.3mf codec=none')
    assert Path('<b&".3mf').read_bytes() == Path("a.3mf").read_bytes()
    with zipfile.ZipFile("a.3mf") as archive, zipfile.ZipFile("stored.3mf") as stored:
        assert archive.namelist() == ["[Content_Types].xml", "_rels/.rels", ROOT]
        assert {part.date_time for part in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
        assert {part.compress_type for part in stored.infolist()} == {zipfile.ZIP_STORED}
        assert stored.read(ROOT) == archive.read(ROOT)
        roots = [ElementTree.fromstring(archive.read(name)) for name in archive.namelist()]
    assert roots[2].get("unit") == "millimeter"


def test_seams_are_closed_for_the_slicer():
    noise = np.arange(-18, 18).reshape(4, 3, 3)
    for corners, vertices in (solid() + 1e6, 4), (solid() + 1e-16 * noise, 4), (solid() + 1e-6 * noise, 12):
        Path("a.obj").write_text("".join("v %s %s %s\n" % tuple(corner) for corner in corners.reshape(-1, 3))
                                 + "".join(f"f {i + 1} {i + 2} {i + 3}\n" for i in range(0, 12, 3)))
        run("a.obj -o a.3mf")
        check_corners("a.3mf", [corners])
        assert measure("a.3mf")["vertices"] == vertices


def test_what_3mf_cannot_hold_is_warned_of():
    run(f"{PART} --mesh normals=yes -o a.3mf", "the normals are left out")
    Path("a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 2\n")
    refuse("a.obj -o a.3mf", "every triangle repeats a vertex")
    Path("a.obj").write_text(Path("a.obj").read_text() + "f 1 2 3\n")
    run("a.obj -o a.3mf", "triangles that repeat a vertex are left out, as 3MF requires: 1")
    assert measure("a.3mf")["triangles"] == 1


def test_trimesh_reads_ours_and_we_read_its_own():
    trimesh = peer("trimesh")
    for steps in f"{PART} --mesh", f"{PART} --mesh --transform translate=5648349.3,0,-7e6":
        run(f"{steps} -o a.3mf")
        loaded = trimesh.load("a.3mf", process=False)
        assert loaded.units == "millimeter" and loaded.to_mesh().is_volume
        check_as_trimesh_reads(loaded.to_mesh(), steps)
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box((1, 2, 3)), transform=AFFINE)
    scene.add_geometry(trimesh.creation.icosphere(1), transform=moved(9, 0, 0))
    scene.export("b.3mf")
    check_as_trimesh_reads(scene.to_mesh(), "b.3mf")


def test_the_corpus_reads_as_in_trimesh():
    for path in corpus("*.3mf"):
        shutil.copyfile(path, "c.3mf")
        check_as_trimesh_reads(peer("trimesh").load("c.3mf", process=False).to_mesh(), "c.3mf")


def slicer(words):
    if not shutil.which("prusa-slicer"):
        raise SkipTest("no prusa-slicer")
    done = subprocess.run(["prusa-slicer", "--datadir", "slicer", *words.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(re.findall(r"(?m)^(\w+) = *(.*)", done.stdout))


def test_prusaslicer_slices_a_hollow_part_without_repairs():
    run(f"{PART} --mesh -o part.stl")
    run("part.stl -i part.stl --sdf voxel=0.5 --offset -1 --mesh --flip --merge -o a.3mf")
    facts = slicer("--info a.3mf")
    assert facts["manifold"] == "yes" and facts["number_of_parts"] == "2", facts
    assert not [name for name in facts if re.search("fixed|removed|reversed|degenerate|backwards|open", name)]
    volume = measure("a.3mf")["volume"]
    assert volume < 0.8 * measure("part.stl")["volume"]
    assert_allclose(float(facts["volume"]), volume, rtol=1e-4)
    slicer("--export-gcode -o a.gcode a.3mf")
    assert Path("a.gcode").read_text().count(";LAYER_CHANGE") > 10
    slicer("--export-3mf --duplicate 3 -o b.3mf a.3mf")
    assert_allclose(measure("b.3mf")["volume"], 3 * volume, rtol=1e-4)


run_cases(case for name, case in list(globals().items()) if name.startswith("test_"))
