#!/bin/bash
# Eroding, pruning, clipping and connected components.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

cube=(--box size=33 voxel=1 --fog)
pair=("${ball[@]}" --sphere radius=3 voxel=1 'center=20,0,0' --union)

holds "--erode" 'g["bbox"] == cube(14) and g["active_voxels"] == 29**3' \
    run "${cube[@]}" --erode 2 neighbours=26 --info
holds "--erode of a huge N ends" 'g["active_voxels"] == 0' run "${cube[@]}" --erode 2000000000 --info
expect "--erode says that a level set is no more" 0 "no longer a level set" \
    voxspan run "${ball[@]}" --erode 1 --info
holds "--extend in world units, and in voxels" '
    [f["bbox"] for f in firsts] == [cube(7), cube(11), cube(13)] and g["min"] == firsts[0]["min"]' \
    run --box size=7.5 voxel=0.5 --fog --info --extend 2 --info --extend 2vx --info
expect "--extend refuses a level set" 1 "level set" voxspan run "${ball[@]}" --extend 1 --info
holds "--prune undoes --voxelize" 'firsts[0] == g and firsts[1]["leaves"] == g["leaves"] + 8' \
    run "${cube[@]}" --info --voxelize --info --prune --info
holds "--prune tolerance=" 'g["active_tiles"] == 64' run "${cube[@]}" --prune tolerance=1 --info
holds "--clip in world units and by index" 'g["bbox"] == box([0, -2, 3], [4, 4, 4])' \
    run --box size=16 voxel=0.5 --fog --clip min=0,-1,3vx max=2 --info
holds "--clip cuts a solid" 'near(g["volume"], 2000 * math.pi / 3, 30)' \
    run "${ball[@]}" --clip min=0,-1e9,-1e9 max=1e9 --measure
given run "${cube[@]}" -o scan.nrrd
given run scan.nrrd --clip min=2vx max=5vx -o crop.nrrd
check "--clip crops a scan's box" grep -aq '^sizes: 4 4 4$' crop.nrrd
holds "--components keeps the largest" 'g["bbox"] == cube(12)' run "${pair[@]}" --components --info
holds "--components keep= and min-voxels=" '
    [f["bbox"]["max"][0] for f in firsts] == [22, 22, 9]' run "${pair[@]}" --fog \
    --components keep=2 --info --components min-voxels=9 --info --components min-voxels=999 --info

misuse "voxspan: --clip: min= is above max= along y" run "${ball[@]}" --clip min=0,2,0 max=1
misuse "keep" run "${ball[@]}" --components keep=0
expect "a tolerance needs floats" 1 "--cast" voxspan run "${cube[@]}" --cast int32 --prune tolerance=1

plan
