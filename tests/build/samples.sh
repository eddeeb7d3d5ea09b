#!/bin/bash
# The samples give what the command gives for the same job, or check their own results.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

blur_file=${top_builddir:?}/samples/blur_file
cd "$scratch" || exit 99

expect "blur_file blurs a sphere" 0 "active voxels" "$blur_file" once.vdb
expect "blur_file blurs a file" 0 "active voxels" "$blur_file" once.vdb twice.vdb
check "the command does the same job" "${VOXSPAN:?}" run --sphere radius=1 voxel=0.05 \
    --blur sigma=2vx -o command-once.vdb --blur sigma=2vx -o command-twice.vdb
check "the blurred spheres are the same" "$VOXSPAN" diff once.vdb command-once.vdb
check "the blurred files are the same" "$VOXSPAN" diff twice.vdb command-twice.vdb
expect "blur_file names a missing file" 1 none.vdb "$blur_file" none.vdb out.vdb

expect "levelset_pipeline runs" 0 "advect " "$top_builddir/samples/levelset_pipeline" solid.vdb 0.02
middle=(voxel=0.02 "center=0.5,0.5,0.5")
check "the command runs the same pipeline" "$VOXSPAN" --split 3 run --sphere radius=0.25 "${middle[@]}" \
    --torus radius=0.28 tube=0.07 "${middle[@]}" --union blend=0.04 \
    --capsule from=0,-0.3,0 to=0,0.3,0 radius=0.1 "${middle[@]}" --difference \
    --offset 0.02 --smooth iterations=4 --advect field=enright time=0.1 -o command-solid.vdb
check "the solids are the same" cmp solid.vdb command-solid.vdb

hollow_part=$top_builddir/samples/hollow_part
"$VOXSPAN" run --box size=10.25 voxel=0.5 --mesh sharp=yes -o part.stl
expect "hollow_part writes a closed mesh" 0 "" "$hollow_part" part.stl hollow.stl 2
# shellcheck disable=SC2016 # awk expands it
check "  with the wall's volume" awk '
    /^hollow.stl: .* 0 open edges/ { share = $NF / (10.25 ^ 3 - 6.25 ^ 3) }
    END { exit !(share > 0.99 && share < 1.01) }' "$out"
check "the command hollows it too" "$VOXSPAN" run part.stl --sdf voxel=0.5 --shell 2 \
    --mesh sharp=yes -o command-hollow.stl
check "the hollow parts are the same" cmp hollow.stl command-hollow.stl
expect "hollow_part refuses a thickness of 0" 2 usage "$hollow_part" part.stl hollow.stl 0

saxpy=$top_builddir/samples/saxpy
if [ -x "$saxpy" ]; then
    for word in split=0 split=1025 count=-1 count=1k count= peer; do
        expect "saxpy refuses $word" 2 usage "$saxpy" "$word"
    done
    expect "saxpy says that it has no GPU" 77 "no usable GPU" env CUDA_VISIBLE_DEVICES= "$saxpy"
    for words in "split=1 count=3000001" "split=3 count=3000001" "split=4 count=3"; do
        read -r split count <<<"$words"
        capture "$saxpy" "$split" "$count"
        if [ "$status" -eq 77 ]; then
            skip "saxpy $words" "$(cat "$err")"
        else
            is "saxpy $words" "$status $(tail -n 1 "$out")$(cat "$err")" "0 the results are right"
        fi
    done
else
    skip saxpy "this build has no CUDA"
fi

plan
