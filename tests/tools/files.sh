#!/bin/bash
# info, convert, diff and validate.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

given run "${ball[@]}" -o ball.vdb
expect "info as text" 0 "@0 'sphere': float, level set" voxspan info ball.vdb
check "  with the box" grep -qF '{"min": [-12, -12, -12], "max": [12, 12, 12]}' "$out"
holds "info --json has its keys, in order" '
    list(g) == "name type class active_voxels leaves active_tiles bbox voxel_size transform \
    background min max mean metadata".split() and g["active_voxels"] == len(ball(10))' \
    info ball.vdb --json
cp ball.vdb ./-dash.vdb
expect "-- ends the options" 0 "-dash.vdb: valid" voxspan validate -- -dash.vdb
expect "numbers have the fewest digits" 0 '"voxel_size": [0.1, 0.1, 0.1]' \
    env LC_ALL=de_DE.UTF-8 "$VOXSPAN" run --sphere radius=1 voxel=0.1 --info
holds "  and read back exactly" 'g["transform"]["matrix"][0][0] == 0.1 + 0.2' \
    run --sphere radius=1 voxel=0.30000000000000004 --info

for codec in none zip; do
    given convert ball.vdb "$codec.vdb" "codec=$codec"
    expect "codec=$codec loses nothing" 0 "" voxspan diff ball.vdb "$codec.vdb"
done
is "diff says nothing of equal files" "$(cat "$out" "$err")" ""
check "zip is smaller than none" test "$(wc -c <zip.vdb)" -lt "$(wc -c <none.vdb)"
given convert ball.vdb half.vdb half=yes
given convert half.vdb kept.vdb
given convert half.vdb full.vdb half=no
given run half.vdb --blur sigma=1vx -o changed.vdb
is "half storage is kept only by unchanged grids" \
    "$(grep -la _HalfFloat ball.vdb half.vdb kept.vdb full.vdb changed.vdb | xargs)" "half.vdb kept.vdb"
expect "diff sees rounding" 1 "values differ by up to 0.0009" voxspan diff ball.vdb half.vdb
expect "  within the tolerance" 0 "" voxspan diff --tolerance 0.001 ball.vdb half.vdb
expect "  and beyond it" 1 "values differ" voxspan diff ball.vdb half.vdb --tolerance=0.0005
expect "diff ignores the storage" 0 "" voxspan diff half.vdb full.vdb

# differs TEXT STEP...: what diff says of the ball against the steps' result.
differs() {
    given run "${@:2}" -o other.vdb
    expect "diff: $1" 1 "$1" voxspan diff ball.vdb other.vdb
}
differs "grid @0 'sphere': only in ball.vdb" ball.vdb --rename other
differs "grid @1 'sphere': only in other.vdb" ball.vdb -i ball.vdb --merge
differs "class differs: level set against fog volume" ball.vdb class=fog
differs "transform differs" --sphere radius=20 voxel=2
differs "background differs: 3 against 4" "${ball[@]}" band=4
differs "active states differ at" ball.vdb --dilate 1
is "  and only that" "$(wc -l <"$out")" 1
given run ball.vdb -i ball.vdb --rename b --merge -o two.vdb --select b,sphere -o swapped.vdb
expect "diff: order" 1 "different order" voxspan diff two.vdb swapped.vdb
expect "diff: trouble" 2 "missing.vdb" voxspan diff ball.vdb missing.vdb

given convert two.vdb one.vdb grid=b class=fog codec=zip
holds "convert sends each key to its side" 'column("name") == ["b"] and g["class"] == "fog volume"' \
    info --json one.vdb
check "  the codec too" grep -qa "zip + active values" one.vdb

if have_openvdb "files from OpenVDB"; then
    openvdb <<'PYTHON'
def grid(name, kind=vdb.FloatGrid, values=(1.0,), **metadata):
    made = kind()
    made.name = name
    made.updateMetadata(metadata)
    for x, value in enumerate(values):
        made.getAccessor().setValueOn((x, 0, -1), value)
    return made

rich = grid("v", vdb.Vec3SGrid, [(1, 2, 3), (3, -2, 4)], text="a\tb", count=2**40, flag=True,
            real=0.1, triple=(1, 2, 3))
vdb.write("rich.vdb", [rich], metadata={"author": "A"})
vdb.write("odd.vdb", [grid("empty", values=()), grid("nan", values=(float("nan"), 2.0, float("inf")))])
vdb.write("scalar.vdb", [grid("v")], metadata={"author": "B"})
vdb.write("noted.vdb", [grid("v", note="x", file_note="x")], metadata={"author": "B"})
vdb.write("nothing.vdb", [])
broken = grid("open")
broken.background = 3.0
broken.getAccessor().setValueOn((0, 0, 0), -1.0)
broken.gridClass = vdb.GridClass.LEVEL_SET
vdb.write("broken.vdb", [broken])
PYTHON
    holds "vectors give arrays" '
        [g[key] for key in ("type", "class", "background", "min", "max", "mean")]
        == ["vec3s", "unknown", [0, 0, 0], [1, -2, 3], [3, 2, 4], [2, 0, 3.5]]' info --json rich.vdb
    holds "metadata keeps its types" '
        [g["metadata"][key] for key in ("text", "count", "flag", "real", "triple")]
        == ["a\tb", 2**40, True, 0.1, [1, 2, 3]] and doc["metadata"] == {"author": "A"}' \
        info --json rich.vdb
    holds "what is not a number is null" '
        column("bbox") == [None, box([0, 0, -1], [2, 0, -1])] and column("min") == [None, 2]
        and column("max") == column("mean") == [None, None]' info --json odd.vdb
    expect "two NaNs are the same" 0 "" voxspan diff odd.vdb odd.vdb
    given run "${ball[@]}" -i rich.vdb --merge -i scalar.vdb --merge --select v --dilate 1 -o out.vdb
    holds "a file's metadata travels with its item" 'doc["metadata"] == {"author": "A"}' \
        info --json out.vdb
    expect "diff: type" 1 "type differs: vec3s against float" voxspan diff rich.vdb scalar.vdb
    check "diff: the file's metadata" grep -qF "file: metadata 'author' differs: \"A\" against \"B\"" "$out"
    capture voxspan diff scalar.vdb noted.vdb
    is "diff: metadata, but not file_*" "$status $(cat "$out")" \
        "1 grid @0 'v': metadata 'note' differs: nothing against string \"x\""
    given convert nothing.vdb out.vdb
    holds "a file of no grids converts" 'grids == []' info --json out.vdb
    expect "validate names a broken level set" 1 "grid @0 'open'" voxspan validate broken.vdb
fi

if have_corpus "files from the corpus"; then
    holds "repeated names" '
        column("name") == ["density"] * 3 and column("active_voxels") == [491, 2222, 803]' \
        info --json "$corpus/hou205_same_names.vdb"
    points=$corpus/hou_sphere_points.vdb
    holds "info lists point data" '
        g["name"] == "points" and "ptdataidx32" in g["type"] and g["active_voxels"] is None' \
        info --json "$points"
    given convert "$points" points.vdb
    check "  which converts whole" voxspan diff "$points" points.vdb
fi

# A type that no reader knows, in place of the second grid's.
LC_ALL=C "$python" -c '
import sys
before, _, after = sys.stdin.buffer.read().rpartition(b"Tree_float_5_4_3")
sys.stdout.buffer.write(before + b"Tree_other_5_4_3" + after)' <two.vdb >mixed.vdb
expect "convert says how to select the rest" 1 "select the rest with grid=@0" \
    voxspan convert mixed.vdb rest.vdb
expect "validate says what it could not check" 1 "grid @1 'b' was not checked" voxspan validate mixed.vdb
check "  and checks the rest" grep -qF "only 1 of 2 grids" "$err"
given convert mixed.vdb rest.vdb grid=@0
expect "  which works" 0 "" voxspan diff ball.vdb rest.vdb

plan
