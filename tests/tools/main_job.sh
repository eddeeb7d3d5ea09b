#!/bin/bash
# The main jobs give the same bytes on any devices and threads.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

# job OUTPUT GLOBAL...: any reports go to OUTPUT.json.
job() {
    voxspan "${@:2}" run "${steps[@]}" -o "$1" >"$1.json"
}

same_bytes() {
    rm -f out.vdb
    job out.vdb "$@"
    check "$label: the same bytes with $*" cmp <(cat first.vdb{,.json}) <(cat out.vdb{,.json})
}

main_job() {
    label=$1
    steps=("${@:2}")
    check "$label: one device and thread" job first.vdb --split 1 --threads 1
    same_bytes --split 3 --threads 2
    same_bytes --split 4
    same_bytes --split 8 --threads 2
    if have_gpu "$label: the same bytes on a GPU"; then
        for split in 1 3 4 8; do
            same_bytes --devices cuda --memory peer --split "$split"
        done
    fi
}

main_job ring --torus radius=20 tube=6 voxel=1 --blur sigma=2vx
expect "the ring is still a level set" 0 "valid" voxspan validate first.vdb

middle=(voxel=0.03125 "center=0.5,0.5,0.5")
given run --sphere radius=0.3 voxel=0.05 center=0.7,0.5,0.5 --fog -o weights.vdb
main_job "level sets" --sphere radius=0.25 "${middle[@]}" \
    --torus radius=0.3 tube=0.1 "${middle[@]}" --union blend=2vx \
    --box size=0.2,1,0.2 voxel=0.04 center=0.5,0.5,0.5 --difference --offset 1vx --close 1vx \
    --smooth iterations=2 mask=weights.vdb --smooth method=median --measure \
    --advect field=enright time=0.05 --advect field=weights.vdb time=0.02 \
    --sphere radius=0.3 "${middle[@]}" --morph time=0.3 --shell 3vx --redistance band=4 --measure
expect "the solid is still a level set" 0 "valid" voxspan validate first.vdb

if have_corpus "smoke"; then
    main_job smoke "$corpus/smoke_v222_half.vdb" --blur sigma=2vx
    holds "the smoke has spread by six voxels, and kept its mass" '
        (before := lines[0]["grids"][0])["active_voxels"] == 1049275
        and g["bbox"] == box([c - 6 for c in before["bbox"]["min"]],
                             [c + 6 for c in before["bbox"]["max"]])
        and g["max"] < before["max"]
        and near(g["mean"] * g["active_voxels"] / (before["mean"] * before["active_voxels"]), 1)' \
        run "$corpus/smoke_v222_half.vdb" --info -i first.vdb --info
fi

plan
