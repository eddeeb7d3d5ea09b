#!/bin/bash
# Items that hold point grids, alone or beside volumes.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

points_ply '0 0 0 1' '8 0 0 2' >spray.ply
points_ply '0 30 0 3' >foam.ply
given run spray.ply --rename spray "${ball[@]}" --rename ball --merge -i foam.ply --rename foam --merge -o all.vdb
given convert spray.ply spray.vdb

holds "info lists points and volumes in order" 'column("name") == ["spray", "ball", "foam"]
    and g["points"]["count"] == 2 and g["points"]["radii"]' info --json all.vdb
expect "  as text too" 0 "(point data)" voxspan info all.vdb
expect "validate reads them" 0 "valid" voxspan validate all.vdb
given convert all.vdb copy.vdb
check "the file converts whole" cmp all.vdb copy.vdb
given --devices cpu --split 3 convert all.vdb copy.vdb
check "  on any split" cmp all.vdb copy.vdb
voxspan convert - copy.vdb format=vdb <all.vdb
check "  and from a stream" cmp all.vdb copy.vdb
given convert spray.vdb back.ply
check "points alone convert as any cloud" voxspan diff spray.ply back.ply
check "  and compare with one" voxspan diff spray.vdb spray.ply

given run all.vdb --offset 1 -o grown.vdb
holds "a step on grids keeps the points in their places" \
    'column("name") == ["spray", "ball", "foam"]' info --json grown.vdb
given run all.vdb --transform translate=5,0,0 -o moved.vdb
holds "--transform moves both" 'grids[2]["points"]["bounds"] == box([5, 30, 0], [5, 30, 0])
    and grids[1]["transform"]["matrix"][0][3] == 5' info --json moved.vdb
expect "diff sees that" 1 "grid @2 'foam': positions differ by up to 5" voxspan diff all.vdb moved.vdb
holds "  or what grid= names" 'g["transform"]["matrix"][0][3] == 0
    and [c["points"]["bounds"]["min"][0] for c in grids[1:]] == [0, 5]' \
    run all.vdb --transform translate=5,0,0 grid=foam --info
holds "--select and --rename take points" 'column("name") == ["ball", "mist"]' \
    run all.vdb --select foam,ball --rename mist grid=foam --dup --info

holds "--sdf replaces the cloud that grid= names" \
    'near(radius_of(grids[1]), 3, 0.02) and len(grids) == 2' \
    run all.vdb --sdf voxel=0.2 grid=foam --measure
radius_is "  or the only one" 3 0.02 -i all.vdb grid=foam --sdf voxel=0.2
holds "--meta reaches points" 'all(grid["metadata"]["take"] == 3 for grid in grids)' \
    run all.vdb --meta take=3 --info
printf '%s\n' 'x y z nx ny nz' '0 0 0 0 0 1' '1 0 0 0 1 0' >skin.xyz
holds "--splat takes a cloud too" 'column("name") == ["ball", "N", "spray", "foam"]' \
    run all.vdb -i skin.xyz --merge --splat N voxel=1 grid=points --info
misuse "there are 2; pick one, as with grid=spray" run all.vdb --sdf voxel=0.2 --info
misuse "it needs grids, and the top item holds points" run spray.vdb --offset 1 --info
radius_is "a file that the command itself writes may hold points" 3 0.02 \
    foam.ply -o new.vdb -i new.vdb --sdf voxel=0.2
misuse "it needs triangles" run all.vdb --flip --info
expect "points alone are no operand" 1 "nothing to act on" voxspan run spray.vdb -i all.vdb --union --info
holds "a union keeps the first item's points" 'column("name") == ["ball", "spray", "foam"]' \
    run all.vdb --dup --union --info
cube_obj 0 1 >cube.obj
misuse "with --sdf first" convert cube.obj cube.vdb
misuse "cannot hold both grids and triangles" run all.vdb -i cube.obj --merge --info
holds "clouds alone merge into one" 'doc["points"]["count"] == 3' run spray.vdb -i foam.ply --merge --info

expect "a format without points says so" 0 "the points 'foam' are left out" voxspan convert all.vdb a.nvdb
expect "  as does one without volumes" 0 "grid 'ball' is left out" \
    voxspan run all.vdb --select ball,foam -o a.ply
given run all.vdb -o foam.xyz grid=foam
check "grid= picks the points to write" voxspan diff foam.xyz foam.ply
expect "--mesh says that it drops them" 0 "the points 'spray' are dropped" voxspan run all.vdb --mesh -o a.stl

plan
