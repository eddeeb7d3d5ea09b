#!/bin/bash
# --advect on grids that are not level sets.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

ones_nrrd 16 >ones.nrrd
given run ones.nrrd --rename density -o fog.vdb
{
    printf 'NRRD0004\ntype: uint8\ndimension: 4\nsizes: 3 2 2 2\nkinds: vector domain domain domain\nencoding: raw\n\n'
    for _ in {1..8}; do printf '\4\0\2'; done
} >wind.nrrd
given run wind.nrrd voxel=1000 origin=-500,-500,-500 --rename wind -o wind.vdb
given run fog.vdb -i wind.vdb --merge --sphere radius=6 voxel=1 --merge -o all.vdb

moved='g["bbox"] == {"min": [8, 0, 4], "max": [23, 15, 19]} and g["min"] == g["max"] == 1'
holds "a velocity carries fog" "$moved" run fog.vdb --advect field=wind.vdb time=2 --info
holds "  by steps of any order" "$moved" run fog.vdb --advect field=wind.vdb time=2 order=3 cfl=0.5 --info
holds "  beside a level set" "$moved and doc['grids'][2]['bbox']['min'][0] in (-1, 0)" \
    run all.vdb --advect field-grid=wind time=2 --info
holds "  and leaves the velocity itself" 'doc["grids"][1]["min"] == [4, 0, 2]' \
    run all.vdb --advect field-grid=wind time=2 --info
holds "  unless it is asked for" 'doc["grids"][1]["bbox"]["max"][0] == 2 and g["bbox"]["min"] == [0, 0, 0]' \
    run all.vdb --advect field-grid=wind grid=wind time=200 --info
holds "a speed leaves fog alone" 'g["bbox"]["min"] == [0, 0, 0]' run all.vdb --advect speed=1 time=1 --info
expect "  and says what fog needs" 1 "velocity" voxspan run fog.vdb --advect speed=1 time=1 --info

plan
