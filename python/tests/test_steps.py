"""Every step is a method, which gives what the command gives."""

import inspect
import json
import math
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import voxspan
from voxspan._steps import METHODS

COMMAND = os.environ.get("VOXSPAN", "voxspan")
OF_THE_STACK = {"--dup", "--swap", "--drop", "--frames"}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words):
    return subprocess.run([COMMAND, *words], check=True, capture_output=True, text=True).stdout


def ball_volume(radius):
    return 4 / 3 * math.pi * radius**3


def test_every_step_has_a_method_with_the_same_keys():
    steps = set(re.findall(r"(?m)^ +(--?[a-z][a-z-]*)", command("help", "run"))) - OF_THE_STACK
    assert len(steps) > 60 and steps == set(METHODS)
    for step, name in METHODS.items():
        method = getattr(voxspan.Item, name, None) or getattr(voxspan, name)
        keys = set(re.findall(r"(?m)^  ([a-z][a-z0-9-]*)=", command("help", step))) - {"all"}
        parameters = inspect.signature(method).parameters.values()
        names = {each.name.rstrip("_").replace("_", "-") for each in parameters}
        by_keyword = {each.name.rstrip("_").replace("_", "-") for each in parameters if each.kind == each.KEYWORD_ONLY}
        assert keys <= names and by_keyword - {"devices", "progress"} <= keys, step
        assert method.__doc__


def test_a_pipeline_gives_the_bytes_of_the_command():
    command(*"run --box size=9,7,5 voxel=0.25 --cylinder from=0,0,-9 to=0,0,9 radius=8vx --difference blend=0.5 "
            "--shell 1 side=both --mesh sharp=yes tolerance=0.05 -o a.ply encoding=text".split())
    hole = voxspan.cylinder(from_=(0, 0, -9), to=np.array([0, 0, 9]), radius=voxspan.vx(8), voxel=np.float32(0.25))
    part = voxspan.box([9, 7, 5], 0.25).difference(hole, blend=0.5).shell(1, side="both")
    part.to_mesh(sharp=True, tolerance=0.05).write(Path("b.ply"), encoding="text")
    assert Path("a.ply").read_bytes() == Path("b.ply").read_bytes()
    assert voxspan.read("a.ply").measure() == json.loads(command("run", "a.ply", "--measure"))["mesh"]


def test_solids_have_operators():
    large, small = voxspan.sphere(8, 0.25), voxspan.sphere(5, 0.25)
    hollow = ball_volume(8) - ball_volume(5)
    for solid, volume in ((large | small, ball_volume(8)), (large & small, ball_volume(5)), (large - small, hollow),
                          (small ^ large, hollow)):
        assert solid.measure()["volume"] == pytest.approx(volume, rel=0.002)
    row = [voxspan.sphere(2, 0.25, center=(5 * i, 0, 0)) for i in range(7)]
    assert row[0].union(*row[1:]).measure()["pieces"] == 7
    with pytest.raises(TypeError):
        large | 1


def test_other_grids_have_arithmetic():
    six = voxspan.sphere(3, 1).to_fog().calc("6").rename("six")
    two = six.calc("2")
    for grid, value in ((six + two, 8), (six - two, 4), (six * two, 12), (six / two, 3), (six + 1, 7), (1 - six, -5),
                        (six * -0.5, -3), (3 / six, 0.5), (-six, -6), (two ** 3, 8), (abs(-six), 6)):
        facts = grid.info()
        assert (facts["min"], facts["max"], grid.name, grid.active_voxels) == (value, value, "six", six.active_voxels)


def test_grids_stand_for_files_and_names():
    ball = voxspan.sphere(5, 0.25)
    half = voxspan.box(30, 1).to_fog().calc("0.5").rename("half")
    assert ball.offset(2, mask=half).measure()["volume"] == pytest.approx(ball_volume(6), rel=0.005)
    assert repr(ball.to_mesh(attributes=[half])).endswith("triangles; with half>")
    with pytest.raises(voxspan.ArgumentError, match="needs one grid"):
        ball.offset(2, mask=ball.to_mesh())
    with pytest.raises(TypeError, match="does not take a Grid"):
        ball.offset(half)


def test_a_collection_is_indexed_by_name_and_position():
    odd = 'a,"b"\\ \N{SNOWMAN}'
    voxspan.sphere(2, 1).merge(voxspan.box(3, 0.5).rename(odd)).write("two.vdb")
    both = voxspan.read("two.vdb")
    assert isinstance(both, voxspan.Collection) and both.names() == ["sphere", odd]
    assert both[odd].voxel_size == both[-1].voxel_size == both.select([odd]).voxel_size == (0.5, 0.5, 0.5)
    assert len(both.measure()["grids"]) == 2
    with pytest.raises(KeyError, match="sphere"):
        both["torus"]


def test_items_describe_themselves():
    ball = voxspan.sphere(3, 1).meta("author=me")
    assert repr(ball) == "<Grid 'sphere': float level set, 894 active voxels of 1 in 11 x 11 x 11>"
    assert ball.is_level_set and ball.metadata["author"] == "me"
    assert repr(ball.to_mesh()) == "<Mesh: 150 vertices, 296 triangles>"
    assert ball.to_mesh().bounds[1] == pytest.approx((3, 3, 3), abs=0.01)
    assert repr(ball.merge(ball)) == f"<Collection:\n  {ball!r}\n  {ball!r}>"


def test_a_notebook_gets_a_picture():
    ball = voxspan.sphere(3, 1)
    assert ball._repr_png_().startswith(b"\x89PNG")
    assert ball.slice("a.png", size=(40, 30)).png == Path("a.png").read_bytes()
    assert ball.to_mesh().render(size=(40, 30)).size == (40, 30)
