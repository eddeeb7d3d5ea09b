#!/bin/bash
# Attributes of vertices, through the steps and the commands.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# particle 'VX VY VZ ID': a PLY file of one point.
particle() {
    printf 'ply\nformat ascii 1.0\nelement vertex 1\n'
    printf 'property float %s\n' x y z vx vy vz
    printf 'property int id\nend_header\n0 0 0 %s\n' "$1"
}
particle '1 0 0 7' >a.ply
particle '0 2 0 7' >turned.ply
points_ply '1 1 1 1' >bare.ply
names='[a["name"] for a in (doc.get("points") or mesh)["attributes"]]'

expect "info lists attributes" 0 "v: float x 3, vector" voxspan info a.ply
holds "  and in JSON" 'doc["points"]["attributes"][1] == {"name": "id", "type": "int32", "channels": 1, "role": "plain"}' \
    info a.ply --json
given run a.ply --transform rotate=0,0,90 scale=2 -o b.ply
expect "--transform turns a velocity" 0 "" voxspan diff b.ply turned.ply
expect "diff compares values" 1 "the values of 'v' differ by up to 2" voxspan diff a.ply b.ply
expect "  and names" 1 "attribute 'id' only in a.ply" voxspan diff bare.ply a.ply
expect "--merge says what it fills in" 0 "the attribute 'id'; the others get 0" voxspan run bare.ply -i a.ply --merge -o c.ply
holds "  and keeps it" "$names"' == ["v", "id"]' info c.ply --json
holds "-o attributes= picks" "$names"' == ["id"]' run a.ply -o c.ply attributes=id -i c.ply --info
holds "  or drops all" "$names"' == []' run a.ply -o c.ply attributes=none -i c.ply --info
expect "  and knows their names" 1 "no attribute is named 'ids'" voxspan run a.ply -o c.ply attributes=ids

given run --sphere radius=6 voxel=1 --dup --gradient --rename v --merge --sphere radius=7 --rename gap --merge -o ball.vdb
holds "--mesh samples the grids of attributes=, and meshes the rest" \
    '[a["role"] for a in mesh["attributes"]] == ["vector", "plain"] and within(mesh["volume"], ball_volume(6), 0.03)' \
    run ball.vdb --mesh attributes=v,gap tolerance=0.01 --info
is "  without a warning" "$(cat "$err")" ""
expect "  which must exist" 1 "no grid is named 'Cd'" voxspan run ball.vdb --mesh grid=sphere attributes=Cd --info
holds "a particle's velocity reaches its mesh" "$names"' == ["v"]' \
    run a.ply --sdf radius=2 voxel=1 -i a.ply --splat v voxel=1 radius=4 --merge --mesh attributes=v --info

plan
