#!/bin/bash
# Triangles and points as items: info, convert, diff, validate, --merge, and kinds that do not fit.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

cube_obj 0 2 >cube.obj
sed '$d' cube.obj >open.obj
sed '$s/.*/f 4 8 6 2/' cube.obj >turned.obj
printf '%s\n' '1 2 3' '-1 0.5 7' >two.xyz
points_ply '0 0 0 1' '8 0 0 2' >balls.ply
given run "${ball[@]}" -o ball.vdb

holds "info --json of a mesh" 'list(doc) == ["grids", "mesh", "metadata"] and grids == [] and list(
    mesh.items()) == [("vertices", 8), ("triangles", 12), ("bounds", box([0] * 3, [2] * 3)),
    ("normals", False), ("open_edges", 0), ("non_manifold_edges", 0), ("misoriented_edges", 0),
    ("degenerate_triangles", 0), ("area", 24), ("volume", 8), ("attributes", [])]' info --json cube.obj
is "--info says the same" "$(cat "$out")" "$(voxspan run cube.obj --info)"
holds "info --json of points" 'doc == {"grids": [], "metadata": {}, "points": {"count": 2,
    "bounds": box([-1, 0.5, 3], [1, 2, 7]), "normals": False, "radii": False,
    "attributes": []}}' info --json two.xyz
expect "info as text" 0 "open.obj: 10 triangles" voxspan info open.obj
check "  with the open edges" grep -Eq '^  open edges +4$' "$out"
expect "  and of points" 0 "balls.ply: 2 points" voxspan info balls.ply
check "  with their radii" grep -Eq '^  radii +yes$' "$out"
holds "--measure" 'doc == {"grids": [], "mesh": {"area": 24, "volume": 8, "pieces": 1, "cavities": 0}}' \
    run cube.obj --measure
is "  is silent on a closed mesh" "$(cat "$err")" ""
expect "  and warns of an open one" 0 "the mesh is open" voxspan run open.obj --measure

cube_obj 0.5 1.5 >cavity.obj
holds "--flip makes a cavity of a part" 'is_sound(mesh) and near(mesh["volume"], 8 - 1, 1e-9)' \
    run cube.obj -i cavity.obj --flip --merge --info
given run cube.obj -o plain.ply --flip --flip -o twice.ply
check "  and twice changes nothing" cmp plain.ply twice.ply
misuse "it needs triangles, and the top item holds points" run no.xyz --flip
misuse "run --mesh first" run no.vdb --flip

is "validate" "$(voxspan validate cube.obj 2>&1)" "cube.obj: valid"
expect "  warns of open edges" 0 "open.obj: 4 open edges" voxspan validate open.obj
expect "  and of a turned face" 0 "4 misoriented edges" voxspan validate turned.obj
sed '$s/.*/f 1 2 9/' cube.obj >bad.obj
expect "  and refuses an index out of range" 1 "line 14" voxspan validate bad.obj
expect "info names a damaged mesh" 1 "bad.obj" voxspan info --json bad.obj
is "  and prints no JSON" "$(cat "$out")" ""

for output in a.obj a.OFF a.ply a.stl text.ply:text big.ply:big-endian text.stl:text; do
    file=${output%:*}
    # shellcheck disable=SC2046 # no word, or one
    given convert cube.obj "$file" $(sed -n 's/.*:/encoding=/p' <<<"$output")
    expect "$file loses nothing" 0 "" voxspan diff cube.obj "$file"
done
is "encoding= picks the form of PLY" "$(grep -ah ^format a.ply text.ply big.ply | xargs)" \
    "format binary_little_endian 1.0 format ascii 1.0 format binary_big_endian 1.0"
is "  and of STL" "$(wc -c <a.stl) $(grep -c endfacet text.stl)" "$((84 + 12 * 50)) 12"
given run two.xyz -o two.ply -o again.xyz
expect "points survive PLY" 0 "" voxspan diff two.xyz two.ply
expect "  and XYZ" 0 "" voxspan diff two.xyz again.xyz

for table in two.csv two.tsv two.pts; do
    given convert two.xyz $table
    expect "  and $table" 0 "" voxspan diff two.xyz $table
done
printf '%s\n' 'ID Lon Lat Height' '1 1 2 3' '2 -1 0.5 7' >survey.xyz
expect "unknown columns are refused" 1 "columns=" voxspan info survey.xyz
for columns in 2,3,4 lon,Lat,4; do
    given convert survey.xyz survey.ply columns=$columns
    expect "  until columns=$columns names them" 0 "" voxspan diff two.xyz survey.ply
done
misuse "three different columns" run no.csv columns=1,2 --info
misuse "takes no columns" run no.ply columns=1,2,3 --info

cube_obj 0 2.25 >larger.obj
points_ply '0 0 0 1' '8 0 0 2.5' >swollen.ply
expect "diff: positions" 1 "mesh: positions differ by up to 0.25" voxspan diff cube.obj larger.obj
expect "  within the tolerance" 0 "" voxspan diff --tolerance 0.25 cube.obj larger.obj
expect "diff: a turned face" 1 "positions differ" voxspan diff cube.obj turned.obj
expect "diff: counts" 1 "triangle count differs: 12 against 10" voxspan diff cube.obj open.obj
expect "diff: radii" 1 "points: radii differ by up to 0.5" voxspan diff balls.ply swollen.ply
expect "  on one side" 1 "radii only in balls.ply" voxspan diff two.xyz balls.ply
expect "diff: kinds" 1 "kind differs: triangles against points" voxspan diff a.ply two.ply
expect "  and grids" 1 "kind differs: grids against triangles" voxspan diff ball.vdb cube.obj
expect "diff: trouble" 2 "bad.obj" voxspan diff cube.obj bad.obj

cube_obj 5000000.125 5000001.125 >far.obj
cube_obj 5000064.125 5000066.125 >farther.obj
holds "--merge joins meshes with different origins" '
    (mesh["vertices"], mesh["triangles"], mesh["volume"]) == (16, 24, 9) and is_sound(mesh)
    and mesh["bounds"] == box([5000000.125] * 3, [5000066.125] * 3)' \
    run far.obj -i farther.obj --merge --info
is "  silently" "$(cat "$err")" ""
expect "  unless it has to round" 0 "rounded by up to 0.12" voxspan run cube.obj -i far.obj --merge --info
holds "--merge joins points" 'doc["points"]["count"] == 4 and doc["points"]["radii"]' \
    run balls.ply -i swollen.ply --merge --info
expect "  and tells of radii that it drops" 0 "only some parts have radii" \
    voxspan run balls.ply -i two.xyz --merge --info

# These files do not exist: their extensions say enough.
misuse "--offset: it needs grids, and the top item holds triangles; run --sdf first" run no.stl --offset 1
misuse "the earlier item holds triangles; run --sdf first" run no.stl -i no.vdb --union
misuse "run --sdf first" run no.vdb --mesh --smooth
misuse "run --sdf first" run no.xyz --mesh
misuse "run --sdf first" run no.xyz --measure
misuse "run --sdf first" run no.ply --placement
misuse "with --mesh first" run no.vdb -o out.stl
misuse "with --sdf first" convert no.stl out.vdb
misuse "with --sdf and --mesh first" convert no.xyz out.stl
misuse "out.xyz can hold points, but not triangles" convert no.stl out.xyz
misuse "cannot hold both grids and triangles" run no.vdb -i no.stl --merge
misuse "cannot hold both triangles and points" run no.stl -i no.xyz --merge
misuse "mask= needs a file of grids" run no.vdb --smooth mask=no.stl
misuse "grid= is for grids" convert no.stl out.obj grid=a
misuse "class= is for grids" convert no.stl out.obj class=fog
misuse "min= is for grids" convert no.stl out.obj min=0
misuse "grid= is for grids" run no.stl --info grid=a
misuse codec convert no.obj out.stl codec=zip
misuse half convert no.obj out.ply half=no
misuse encoding convert no.vdb out.vdb encoding=text
misuse out.stl convert no.obj out.stl encoding=big-endian
misuse out.obj convert no.stl out.obj encoding=binary
misuse "it needs voxel= or resolution=" run no.stl --sdf
misuse "voxel= or resolution=, not both" run no.stl --sdf voxel=1 resolution=9
misuse "fill= or thickness=, not both" run no.stl --sdf voxel=1 fill=evenodd thickness=1
misuse "radius= is for points or lines, not for triangles" run no.stl --sdf voxel=1 radius=1
misuse "fill= is for triangles, not for points" run no.xyz --sdf voxel=1 fill=outside
misuse "does not go with thickness=" run no.ply --sdf voxel=1 thickness=1 radius=1
misuse "iso= is for grids" run no.stl --sdf voxel=1 iso=0
misuse "a grid needs iso=" run no.vdb --sdf
misuse "voxel= is for triangles or points, not for grids" run no.vdb --sdf iso=0 voxel=1

cp cube.obj cube.step
expect "an unknown extension is named as the cause" 1 "extension" voxspan run cube.step --sdf voxel=1

# Only reading tells what a PLY file holds.
misuse "out.stl can hold triangles, but not points" convert two.ply out.stl
misuse "radius= is for points or lines, not for triangles" run a.ply --sdf voxel=1 radius=1
misuse "it needs radius=" run two.xyz --sdf voxel=1
is "nothing refused was written" "$(find . -name 'out.*')" ""

plan
