#!/bin/bash
# --resample and --transform.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

given run "${ball[@]}" -o ball.vdb --fog -o fog.vdb
cube_obj 0 1 >cube.obj
points_ply '1 0 0 0.5' >point.ply
ones_nrrd 8 >ones.nrrd

radius_is "--resample keeps a level set's surface" 10 0.1 ball.vdb --resample voxel=0.75 order=2
holds "  and its band, in voxels" '(g["voxel_size"], g["background"]) == ([2, 2, 2], 6)' \
    run ball.vdb --resample voxel=2vx --info
holds "shrinking keeps the sum of a fog" '
    within(64 * g["mean"] * g["active_voxels"], firsts[0]["mean"] * firsts[0]["active_voxels"], 1e-5)' \
    run fog.vdb --info --resample voxel=4 --info
holds "order=0 makes no new value" '(g["min"], g["max"], g["active_voxels"]) == (1, 1, 16**3)' \
    run ones.nrrd --resample voxel=0.5 order=0 --info

holds "--transform changes no voxel" '
    g["voxel_size"] == [2, 3, 4] and all(g[key] == firsts[0][key] for key in ("bbox", "mean"))' \
    run fog.vdb --info --transform scale=2,3,4 rotate=90,0,0 translate=1,2,3 --info
holds "resample=yes goes back onto the voxels" 'g["bbox"] == box([-2, 0, 0], [5, 7, 7])' \
    run ones.nrrd --transform rotate=0,0,90 translate=5vx,0,0 resample=yes --info
radius_is "a level set's distances are scaled" 31 0.15 ball.vdb --transform scale=3 --offset 1
holds "an unequal scale gives it cubes" '
    firsts[0]["voxel_size"] == [1, 1, 1] and within(g["volume"], ball_volume(10) * 2, 0.02)' \
    run ball.vdb --transform scale=1,2,1 --info --measure
holds "mirrored triangles face outward" '
    is_sound(mesh) and mesh["bounds"] == box([3, 0, 0], [5, 1, 1])' \
    run cube.obj --transform scale=-2,1,1 translate=5,0,0 --info
radius_is "points take their radii along" 5 0.1 point.ply --transform scale=10 --sdf voxel=0.5

# One full leaf, moved to each end of the 32-bit range.
given run --box size=20 voxel=1 --fog --clip min=0 max=7 -o leaf.vdb
for shift in 2147483640 -2147483648; do
    holds "shrinking at the end of the range costs only its leaves" 'g["active_voxels"] == 4**3' \
        --max-memory 64M run leaf.vdb --transform "translate=$shift,$shift,$shift" resample=yes \
        --resample voxel=2 order=0 --info
done

misuse "scale=" run fog.vdb --transform scale=1,0,1
misuse "resample=no" run fog.vdb --transform voxel=2 resample=no
misuse "resample=no" run fog.vdb --transform order=2 resample=no
misuse "voxel= is for grids" run cube.obj --transform voxel=2
misuse "no voxels" run cube.obj --transform translate=1vx,0,0
expect "other types are told to cast" 1 "--cast" voxspan run fog.vdb --cast int32 --resample voxel=2

ones_nrrd 20 >scan.nrrd
for job in "0.5 1 40" "0.5 2 40" "2 1 10" "5 2 4"; do
    read -r voxel order side <<<"$job"
    holds "a scan keeps its faces at voxel=$voxel order=$order" \
        "g['min'] == g['max'] == 1 and g['active_voxels'] == $side ** 3" \
        --split 3 --no-p2p run scan.nrrd --resample "voxel=$voxel" "order=$order" --info
done

plan
