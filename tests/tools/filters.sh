#!/bin/bash
# --mean, --median, and the filters' masks.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

ones_nrrd 6 >ones.nrrd
holds "--mean spreads a cube and keeps its sum" '
    g["bbox"] == box([-2] * 3, [7] * 3) and g["max"] == 1
    and near(g["min"], 1 / 125) and near(g["mean"], 0.216)' \
    run ones.nrrd --mean radius=2vx edge=background --info
holds "--median wears away its edges" '
    g["active_voxels"] == 512 and g["mean"] == (216 - 12 * 4 - 8) / 512' \
    run ones.nrrd --median radius=1 edge=background --info
holds "a scan of it is left alone" '
    all(g["active_voxels"] == 216 and g["min"] == 1 for g in firsts)' \
    run ones.nrrd --median radius=4vx --info --mean radius=9 edge=nearest --info

# The mask is 1 on the cube, which therefore loses what it would without one, and nothing gains.
holds "mask= holds a filter back" 'g["min"] == 0 and near(g["mean"], (16 / 3) ** 3 / 512)' \
    run ones.nrrd --mean radius=1 edge=background mask=ones.nrrd --info
given run ones.nrrd --blur sigma=1 mask=ones.nrrd -o from_file.vdb
given run ones.nrrd --blur sigma=1 mask-grid=@0 -o from_item.vdb
expect "mask-grid= takes it from the top item" 0 "" voxspan diff from_file.vdb from_item.vdb

misuse "at most 4 voxels" run ones.nrrd --median radius=5vx
expect "a world radius is checked too" 1 "at most 4" voxspan run ones.nrrd --median radius=5 --info
expect "other types need --cast, unless they are scans" 1 "--cast" \
    voxspan run --sphere radius=4 voxel=1 --cast int32 --mean radius=1 --info

plan
