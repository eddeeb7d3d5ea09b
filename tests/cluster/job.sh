#!/bin/bash
# A job of every step, and the check that it gives one process's bytes.
# shellcheck source=tests/cluster/common.sh
. "${top_srcdir:?}/tests/cluster/common.sh"

given run --torus radius=26 tube=9 voxel=1 -o ring.vdb --gradient --rename wind -o wind.vdb
given run ring.vdb --fog -o scan.nrrd -i scan.nrrd -o scan.vdb
given run --box size=20,9,14 voxel=0.7 --mesh sharp=yes -o part.stl

# A cracked box with a turned side and a hole, a double-sided part, an inside-out part that crosses
# both, and a speck and a sheet that are lost.
cube_obj -9.2 9.2 | sed '$d; s/^f 1 2 4 3/f 3 4 2 1/' >open.obj
printf '%s\n' 'v -9.2 -9.2 9.25' 'v 9.2 -9.2 9.25' 'v 9.2 9.2 9.25' 'f 1 2 3' >lid.obj
cube_obj 12.3 21.3 >front.obj
cube_obj 21.3 12.3 >back.obj
cube_obj 15.4 4.4 >crossing.obj
cube_obj 25.3 25.7 >speck.obj
printf '%s\n' 'v 30 0 0.5' 'v 39 0 0.5' 'v 39 9 0.5' 'f 1 2 3' 'f 3 2 1' >sheet.obj
given run open.obj -i lid.obj --merge -i front.obj --merge -i back.obj --merge -i crossing.obj --merge \
    -i speck.obj --merge -i sheet.obj --merge --transform rotate=10,20,30 -o dirty.stl

# An item of one leaf, and one of none, leave ranks with nothing.
job=(run ../dirty.stl --sdf voxel=0.7 --measure -o dirty.vdb
    -i ../ring.vdb --info --offset 2vx --smooth iterations=3 --measure -o smooth.vdb
    -i ../part.stl --sdf voxel=1 -o part.vdb codec=zip --union blend=1
    --capsule 'from=0,-20,0' 'to=30,20,0' radius=4 voxel=1 --difference
    --sphere radius=33 voxel=1 --intersect --box size=8 voxel=1 --xor --close 1 --open 1
    --advect field=../wind.vdb time=1.5 --redistance band=4 --shell 2 -o solid.vdb half=yes
    --mesh -o solid.stl -o solid.obj
    -i ../ring.vdb --fog --blur sigma=1.5vx --mean radius=1vx mask=../ring.vdb --median radius=1vx
    --dilate 2 --erode 3 neighbours=26 --calc 'v * sin(x) + 1' --keep 'v > 0.6'
    --advect field=../wind.vdb time=2 -i ../ring.vdb --fog --add -i ../wind.vdb --magnitude --max
    -i ../ring.vdb --fog --min -i ../wind.vdb --multiply --rename flow --info -o vectors.vdb
    -i ../ring.vdb --cast int32 --merge -o two.vdb --select flow --keep 'i == 26 && j == 5 && k == 0' -o one.vdb
    --keep 0 --blur sigma=1vx --info -o none.vdb
    -i ../ring.vdb --fog --distance -o depth.vdb --keep 'sin(x/3)*sin(y/4)>0.3' --label -o labels.vdb --regions
    -i ../scan.vdb --calc 'v - 2 * (x > 0)' --blur sigma=1 --maximum radius=2 --erode 2 -o filtered.vdb --mesh iso=-1 -o scan.stl
    -i ../ring.vdb --mesh tolerance=0.1 normals=yes -o small.obj
    -i ../ring.vdb --curvature -o curvature.nvdb quantize=auto max-error=0.01 -i ../wind.vdb --curl --divergence
    --laplacian --gradient -o slopes.nvdb codec=zip -i slopes.nvdb -i curvature.nvdb --merge -o again.vdb
    -i ../ring.vdb --sphere radius=20 voxel=1 --morph time=2 --transform 'rotate=10,20,30' --resample voxel=1.7
    --clip 'min=-20,-40,-40' 'max=20,40,40' --components keep=1 -o moved.nvdb --fog --voxelize --prune -o pruned.vdb
    -i ../scan.nrrd --resample voxel=1.5 -o coarse.nhdr -i coarse.nhdr -o coarse.npy
    --sphere radius=0.15 voxel=0.02 'center=0.35,0.35,0.35' --advect field=enright time=3 --measure -o enright.vdb)

if have_png; then
    job+=(-i ../ring.vdb --slice slice.png size=32 --render view.png size=24 samples=1)
fi

# in_folder NAME COMMAND...: runs the job there.
in_folder() {
    mkdir "$1" && (cd "$1" && "${@:2}" "${job[@]}" >results.json)
}

given_alone() {
    in_folder alone "$VOXSPAN" --devices cpu --quiet || exit 99
}

# same_bytes NAME COMMAND...
same_bytes() {
    expect "$1: runs" 0 "" in_folder "$@"
    check "$1: the files and results are those of one process" diff -r alone "$1"
}
