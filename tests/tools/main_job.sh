#!/bin/bash
# The main job gives the same bytes on any devices and threads.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# blur OUTPUT GLOBAL...
blur() {
    voxspan "${@:2}" run "${input[@]}" --blur sigma=2vx --placement -o "$1" >placement.json
}

same_bytes() {
    rm -f out.vdb
    blur out.vdb "$@"
    check "$label: the same bytes with $*" cmp first.vdb out.vdb
}

main_job() {
    label=$1
    input=("${@:2}")
    check "$label: one device and thread" blur first.vdb --split 1 --threads 1
    same_bytes --split 3 --threads 2
    same_bytes --split 4
    same_bytes --split 8 --threads 2
    if have_gpu "$label: the same bytes on a GPU"; then
        for split in 1 3 4 8; do
            same_bytes --devices cuda --memory peer --split "$split"
        done
    fi
}

main_job ring --torus radius=20 tube=6 voxel=1
expect "the ring is still a level set" 0 "valid" voxspan validate first.vdb

if have_corpus "smoke"; then
    main_job smoke "$corpus/smoke_v222_half.vdb"
    holds "the smoke has spread by six voxels, and kept its mass" '
        (before := lines[0]["grids"][0])["active_voxels"] == 1049275
        and g["bbox"] == box([c - 6 for c in before["bbox"]["min"]],
                             [c + 6 for c in before["bbox"]["max"]])
        and g["max"] < before["max"]
        and near(g["mean"] * g["active_voxels"] / (before["mean"] * before["active_voxels"]), 1)' \
        run "$corpus/smoke_v222_half.vdb" --info -i first.vdb --info
fi

plan
