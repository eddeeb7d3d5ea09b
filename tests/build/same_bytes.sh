#!/bin/bash
# A job of every step gives the same bytes without AVX2, or from the command that
# VOXSPAN_OTHER names, such as another compiler's or another processor's.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

[[ -z ${VOXSPAN_TEST_SKIP_HEAVY:-} ]] || skip_all "VOXSPAN_TEST_SKIP_HEAVY is set"
if [[ ${VOXSPAN_OTHER-} ]]; then
    read -ra other <<<"$VOXSPAN_OTHER"
else
    other=(env VOXSPAN_SIMD=baseline "$VOXSPAN")
fi

ring=(--torus radius=12 tube=4.5 voxel=0.9 'center=0.3,-0.2,0.1')
job=(--frames 1-1 "${ring[@]}" --info --placement -o ring#.vdb --gradient --rename wind -o wind#.vdb
    --curl --magnitude -o curl#.vdb -i wind#.vdb --divergence --laplacian -o divergence#.vdb
    --box 'size=20,9,14' voxel=0.7 --mesh sharp=yes normals=yes --transform 'rotate=10,20,30'
    -o part#.stl -o part#.ply -o part#.off --measure
    --sdf voxel=0.9 -o part#.vdb codec=zip
    -i ring#.vdb --offset 2vx --smooth iterations=3 --smooth method=gaussian --union blend=1
    --capsule 'from=0,-12,0' 'to=9,12,0' radius=3 voxel=0.9 --difference
    --sphere radius=16 voxel=1.1 --intersect --box size=8 voxel=0.9 --xor -o csg#.vdb --close 1 --open 1
    --advect field=wind#.vdb time=1.5 -i ring#.vdb --morph time=1 --redistance band=4 --shell 2
    --components --clip 'min=-9,-20,-20' 'max=20,20,20' --resample voxel=1.2 --measure
    -o solid#.vdb half=yes -o solid#.nvdb quantize=8 --mesh -o solid#.obj
    -i part#.stl --sdf voxel=1 thickness=3 -o sheet#.vdb -i ../points.ply --sdf voxel=0.5 -o points#.vdb
    -i ring#.vdb --fog --blur sigma=1.5vx --mean radius=1vx mask=ring#.vdb --median radius=1vx -o soft#.vol
    -o soft#.nvdb quantize=auto max-error=0.01 --dilate 2 --erode 3 neighbours=26
    --calc 'v + smin(noise(x, y, z, 3), 0.2, 0.5) / 9'
    --calc 'v * sin(x) + exp(-abs(y)) + pow(2, cos(z))' --keep 'v > 0.6' --advect field=wind#.vdb time=2
    -i ring#.vdb --fog --add -i curl#.vdb --max -i ring#.vdb --fog --min -i divergence#.vdb --multiply
    --transform 'rotate=0,30,5' scale=1.1 resample=yes order=2 --prune tolerance=0.01 --voxelize
    --rename flow --info -o flow#.npy -i ring#.vdb --cast int32 --merge -o two#.vdb --select flow --cast half
    -o half#.vdb -i soft#.vol --sdf iso=0.4 -o iso#.vdb
    -i part#.vdb --layers layer#.#.png step=4 pixel=0.4 --layers layer#.#.svg step=4
    # Processors differ in the NaNs that they make, and in casting what does not fit.
    -i ring#.vdb --fog --calc 'sqrt(x) + log(y) + 1 / k * 1e30' --info -o nan#.vdb --cast int32 -o whole#.vdb
    -i nan#.vdb --blur sigma=1vx -o nan-blur#.vdb --gradient -o nan-gradient#.vdb
    --sphere radius=0.15 voxel=0.03 'center=0.35,0.35,0.35' --advect field=enright time=0.5 -o enright#.vdb)
pictures=(-i solid#.vdb --render solid#.png size=48 --slice slice#.png -i soft#.vol --render soft#.png size=32)

steps=$(voxspan help run | awk '/^  -/ { print $1 }')
for step in $steps; do
    # The job is one frame of a sequence, whose outputs need a number.
    read -ra example <<<"$(voxspan help "$step" | sed -nE 's/(-o [^ .]+)/\1#/g; s/^Example: voxspan run //p')"
    job+=("${example[@]}")
done
is "every step is in the job, or has an example" \
    "$(echo "$steps" | grep -vxFf <(printf '%s\n' "${job[@]}" "${pictures[@]}"))" ""
if have_png; then
    job+=("${pictures[@]}")
fi
points_ply '0 0 0 2' '2.5 1 0.3 1.5' >points.ply

# in_folder NAME COMMAND...
in_folder() {
    mkdir "$1" && (cd "$1" && "${@:2}" --split 3 run "${job[@]}" >results.json)
}

expect "it runs" 0 "" in_folder ours "$VOXSPAN"
expect "  and as ${other[*]}" 0 "" in_folder theirs "${other[@]}"
for file in ours/*; do
    check "${file#*/} is the same" cmp "$file" "theirs/${file#*/}"
done

plan
