#!/bin/bash
# Struts from files of lines, and infill.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# Two rods of length 10 and radius 2, which do not touch.
rods='within(g["volume"], 2 * (math.pi * 4 * 10 + ball_volume(2)), 0.005) and g["pieces"] == 2'
vertices=$'v 0 0 0\nv 4 0 0\nv 10 0 0\nv 0 9 0\nv 6 17 0\n'
printf '%sl 1 2 3\nl 4 5\n' "$vertices" >rods.obj
printf 'L 1/1 2/2 \\\r\n 3/3 # before its vertices\r\nl 2\r\n%sl -2 -1' "$vertices" >odd.obj
ply() {
    printf 'ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n'
    printf 'property float radius\nelement edge 2\n%b\nend_header\n0 0 0 2\n10 0 0 2\n0 9 0 2\n6 17 0 2\n%b\n' "$@"
}
ply 'property int vertex1\nproperty uchar red\nproperty int vertex2' '0 255 1\n2 255 3' >rods.ply
ply 'property list uchar int vertex_indices' '2 0 1\n2 2 3' >lists.ply

for name in rods odd; do
    holds "$name.obj gives a strut for each line" "$rods" run $name.obj --sdf voxel=0.2 radius=2 --measure
done
for name in rods lists; do
    holds "$name.ply has radii of its own" "$rods" run $name.ply --sdf voxel=0.2 --measure
done
for encoding in text binary big-endian; do
    given run rods.ply -o copy.ply encoding=$encoding
    expect "$encoding PLY keeps lines" 0 "" voxspan diff rods.ply copy.ply
done
given run rods.obj -o copy.obj
expect "and so does OBJ" 0 "" voxspan diff rods.obj copy.obj
printf '%sl 1 3 2\nl 4 5\n' "$vertices" >other.obj
expect "diff compares them" 1 "positions" voxspan diff rods.obj other.obj
holds "lines move, scale and merge" 'within(g["volume"], 9 * 2 * (math.pi * 40 + ball_volume(2)), 0.005)' \
    run rods.ply --dup --transform scale=2 translate=0,0,20 --merge --sdf voxel=0.2 --measure
holds "--info counts them" 'doc["points"]["lines"] == 3' run rods.obj --info
expect "a table leaves them out, with a warning" 0 "the lines are left out" voxspan run rods.obj -o rods.xyz
misuse "the lines have none" run rods.obj --sdf voxel=0.2 --info

awk 'BEGIN { for (i = 0; i < 30000; i++) print "v", i / 300, 0, 0 (i ? "\nl -2 -1" : "") }' >long.obj
holds "lines are read in many pieces" 'doc["points"]["lines"] == 29999 and doc["points"]["count"] == 30000' \
    run long.obj -o long.ply -i long.ply --info

printf '%sl 1 6\n' "$vertices" >bad.obj
expect "an index out of range names its line" 1 "line 6: the index 6" voxspan run bad.obj --info
ply 'property int vertex1\nproperty int vertex2' '0 1\n2 4' >bad.ply
expect "  or its edge" 1 "edge 1: the index 4" voxspan run bad.ply --info

{ cube_obj 20 30 && printf 'v 25 25 25\nv 25 25 40\nl -2 -1\n'; } >pinned.obj
holds "struts join the triangles' solid" 'within(g["volume"], 1000 + math.pi * 40 + ball_volume(2) / 2, 0.005)' \
    run pinned.obj --sdf voxel=0.2 radius=2 --measure
expect "  or without a radius draw a warning" 0 "lines beside the triangles are left out" \
    voxspan run pinned.obj --sdf voxel=1 --info

cube=(--box size=20 voxel=0.25)
for row in gyroid:3.09 schwarz:2.35 diamond:3.84; do
    holds "a thin ${row%:*} has its area times its wall" "within(g['volume'], 8000 * ${row#*:} * 0.075, 0.03)" \
        run "${cube[@]}" --infill "${row%:*}" cell=10 wall=3vx --measure
done
holds "a skin seals in the two labyrinths of Schwarz's surface" 'g["pieces"] == 1 and g["cavities"] == 2' \
    run "${cube[@]}" --infill schwarz cell=9 wall=1 skin=1 --measure
given run --box size=30 voxel=1 --fog --calc 'v * 0.5' -o half.vdb
holds "a mask scales the wall" "within(g['volume'], 8000 * 3.09 * 0.075, 0.03)" \
    run "${cube[@]}" --infill gyroid cell=10 wall=1.5 mask=half.vdb --measure
given run half.vdb --calc 'v * (1 + (x > 0))' -o halves.vdb
expect "  and warns where the voxels cannot hold it" 0 "kept at 0.375" \
    voxspan run "${cube[@]}" --infill gyroid cell=10 wall=0.5 mask=halves.vdb --info

plan
