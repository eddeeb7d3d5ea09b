#!/bin/bash
# Work that could never finish or fit is refused, and many small things stay cheap.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

expect "a time of too many steps" 1 "over 100000 steps" \
    voxspan run "${ball[@]}" --advect speed=1 time=1e6 --measure
expect "  in a field" 1 "over 100000 steps" \
    voxspan run --sphere radius=0.15 center=0.35,0.35,0.35 voxel=0.02 --advect field=enright time=1e5 --measure
expect "a surface that would outgrow the memory" 1 "out of memory" \
    voxspan --max-memory 1G run "${ball[@]}" --advect speed=1 time=5000 --measure
given run "${ball[@]}" --fog --gradient -o flow.vdb
expect "fog for too long" 1 "over 100000 steps" voxspan run "${ball[@]}" --fog --advect field=flow.vdb time=1e8 --info
misuse "100000" run "${ball[@]}" --smooth iterations=100001 --measure
radius_is "a morph ends when it arrives" 6 0.1 "${ball[@]}" --sphere radius=6 voxel=1 --morph time=1e15

if have_png; then
    expect "a picture's pixels count against --max-memory" 1 "under the memory limit" \
        voxspan --max-memory 8M run "${ball[@]}" --slice slice.png size=2048
fi
given run --sphere radius=60 voxel=1 --mesh -o ball.ply
expect "two meshes that fit" 0 "" voxspan --max-memory 9M run ball.ply -i ball.ply -o again.ply
expect "  need room to be joined" 1 "--merge: out of memory" \
    voxspan --max-memory 9M run ball.ply -i ball.ply --merge -o again.ply
expect "  but no copy on the host" 0 "" \
    voxspan --max-memory 13M run ball.ply -i ball.ply --merge -o again.ply

# Every other voxel of a cube of 128: 2^20 components, which are listed on the host.
ones_nrrd 128 >ones.nrrd
given run ones.nrrd --keep '(i + j + k) % 2 == 0' -o specks.vdb
capture voxspan --verbose run specks.vdb --components keep=1 --info
peak=$(sed -n 's/.*--components: .* peak memory \([0-9]*\).* MiB/\1/p' "$err")
expect "the list of components counts too" 1 "--components: grid 'density': out of memory" \
    voxspan --max-memory "$((peak + 4))M" run specks.vdb --components keep=1 --info

# Balls that each have a root node's child to themselves: 16 KiB of index.
awk 'BEGIN { for (i = 0; i < 512; i++) print i % 8 * 4096 + 4, int(i / 8) % 8 * 4096 + 4, int(i / 64) * 4096 + 4 }' >far.xyz
given run far.xyz --sdf voxel=1 radius=1.2 band=2 --fog -o far.vdb
expect "a scattered grid is built without a second copy of its index" 0 "" \
    voxspan --max-memory 14M run far.vdb --info
# A cross of 7 voxels has 30 cut edges, and a closed mesh of V vertices has 2 V - 4 triangles.
holds "  and is meshed whole" 'mesh["triangles"] == 56 * 512 and mesh["open_edges"] == 0' \
    run far.vdb --mesh iso=1e-3 --info

plan
