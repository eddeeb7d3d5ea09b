#!/bin/bash
# The global options, `devices` and `bench`.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

holds "devices --json" '
    (doc["backend"], doc["memory"], doc["reductions"]) == ("cpu", "peer", "copies")
    and doc["page_bytes"] % 4096 == 0 and len(doc["devices"]) == 1
    and (device := doc["devices"][0])["id"] == 0 and device["name"] and device["free_bytes"] > 0
    and device["peers"] == []' devices --json
holds "--split and --threads" '
    [d["peers"] for d in doc["devices"]] == [[1, 2], [0, 2], [0, 1]] and doc["threads"] == 1' \
    --split 3 --threads=1 --memory peer devices --json
holds "--no-p2p" '[d["peers"] for d in doc["devices"]] == [[], []]' --split 2 --no-p2p devices --json
holds "devices --check" '(check := doc["check"])["same_bytes"] and check["radius"] == 20
    and abs(check["speed_up"] * check["all_ms"] / check["one_ms"] - 1) < 0.01
    and [(x["from"], x["to"], x["direct"], x["right"]) for x in check["links"]]
        == [(1, 0, True, True), (0, 1, True, True)]
    and min(x["bytes_per_second"] for x in check["links"]) > 0' --split 2 devices --check --radius 20 --json
expect "  as text" 0 "the same bytes" voxspan --split 2 --no-p2p devices --check --radius 20
misuse "--radius goes with --check" devices --radius 20
expect "devices as text" 0 "peers: 0 2" voxspan --split 3 devices
VOXSPAN_DEVICES=cuda:31 holds "--devices overrides the environment" 'doc["backend"] == "cpu"' \
    --devices cpu devices --json
CUDA_VISIBLE_DEVICES='' expect "cuda without a GPU is an error" 1 "CUDA" voxspan --devices cuda devices
CUDA_VISIBLE_DEVICES='' VOXSPAN_DEVICES=cuda expect "  from the environment too" 1 "CUDA" voxspan devices
for size in 1G 0.5g 512MiB 536870912; do
    expect "--max-memory $size is enough" 0 "" voxspan --max-memory "$size" run "${ball[@]}" --info
done

# With the GPUs hidden, the choice shows in the message alone.
choose() {
    CUDA_VISIBLE_DEVICES='' VOXSPAN_DEVICES=auto voxspan --verbose --threads 1 "$@"
}
# stays NAME ARGUMENT..., leaves NAME ARGUMENT...: auto keeps to the CPU, or looks for GPUs. A job that
# leaves gets too little memory to run.
stays() {
    expect "auto keeps to the CPU for $1" 0 "too little work for a GPU" choose "${@:2}"
}
leaves() {
    expect "auto looks for GPUs for $1" 1 "looking for GPUs" choose --max-memory 1K "${@:2}"
}
given run --sphere radius=0.1 voxel=0.01 -o fine.vdb
cube_obj 0 100 >cube.obj
ones_nrrd 16 >ones.nrrd
{
    printf '%s\n' NRRD0004 'type: uint8' 'dimension: 3' 'sizes: 300 300 300' 'encoding: gzip' ''
    head -c $((300 ** 3)) /dev/zero | gzip
} >packed.nrrd

stays "a small shape" run "${ball[@]}" --offset 2 --mesh -o ball.stl
stays "a conversion" convert cube.obj cube.stl
stays "a look at a small file" info fine.vdb
stays "a few voxels" run fine.vdb --offset 2vx --info
stays "a small scan" run ones.nrrd --blur sigma=1 --info
stays "a few frames" run fine.vdb --blur sigma=1vx --info --frames 1-2
stays "a size of components" run --sphere radius=20 voxel=1 --components min-voxels=1000 --info
stays "a number of components" run --sphere radius=20 voxel=1 --components keep=100 --info
stays "a wide clip" run --sphere radius=20 voxel=1 --clip min=0,0,0 max=100,100,100 --info
stays "a far shape" run --sphere radius=1 voxel=0.1 center=100,0,0 --info
stays "a far capsule" run --capsule from=100,0,0 to=101,0,0 radius=1 voxel=0.1 --info
leaves "a long capsule" run --capsule from=0,0,0 to=900,0,0 radius=1 voxel=0.1 --info
stays "a scaled mesh" run cube.obj --transform scale=2 --info
stays "a grid moved far" run fine.vdb --transform translate=100,0,0 --info
stays "a small median" run "${ball[@]}" --fog --voxelize --median radius=1vx --info
stays "fog in tiles" run --sphere radius=170 voxel=1 --fog --info
leaves "that fog in voxels" run --sphere radius=170 voxel=1 --fog --voxelize --info
leaves "a wide median" run --sphere radius=60 voxel=1 --median radius=4vx --info
leaves "a wide median of fog" run --sphere radius=150 voxel=1 --fog --voxelize --median radius=4vx --info
leaves "a transform that resamples" run fine.vdb --transform scale=50 resample=yes --info
leaves "many frames" run fine.vdb --blur sigma=1vx --info --frames 1-2000
leaves "a fine shape" run --sphere radius=6 voxel=0.01 --info
leaves "a wide box" run --box size=900,900,2 voxel=1 --info
leaves "a wide band" run fine.vdb --redistance band=200 --info
leaves "many iterations" run fine.vdb --smooth iterations=1000 --info
leaves "a length of many of the file's voxels" run fine.vdb --offset 3 --info
leaves "a length of many of the given voxels" run ones.nrrd voxel=0.01 --blur sigma=1 --info
leaves "a level set of a small mesh" run cube.obj --sdf voxel=0.1 --info
leaves "a large box in a small file" run packed.nrrd --blur sigma=1 --info
leaves "a look at that file" info packed.nrrd
if have_png; then
    leaves "a picture" render fine.vdb fine.png
fi
expect "a GPU's option makes it look" 0 "started cpu" choose --device-memory 1G run "${ball[@]}" --info
is "  whatever the size" "$(grep -c 'too little' "$err")" 0

capture voxspan --verbose run "${ball[@]}" --dilate 1 -o ball.vdb
is "--verbose gives each step's time and peak" \
    "$(sed -nE 's/^voxspan: (-[a-z-]+): [0-9.]+ ms, peak memory [0-9.]+ [KM]iB$/\1/p' "$err" | xargs)" \
    "--sphere --dilate -o"
expect "a warning" 0 "warning: no -o or report follows --sphere" voxspan run "${ball[@]}"
is "--quiet drops it" "$(voxspan --quiet run "${ball[@]}" 2>&1)" ""
is "no progress bar in a pipe" "$(voxspan convert ball.vdb out.vdb 2>&1)" ""

expect "a progress bar on a terminal" 0 "%" on_terminal convert ball.vdb out.vdb
is "  unless --quiet" "$(on_terminal --quiet convert ball.vdb out.vdb)" ""

small=(radius=16 resolution=20)
# shellcheck disable=SC2016 # the backquotes are Markdown's
documented=$(sed -n '/^## bench/,/^## [^b]/s/^| \(`[a-z0-9`, -]*`\) |.*/\1/p' "$top_srcdir/docs/command.md" | tr -d '`,' | xargs)
# shellcheck disable=SC2016 # likewise
for format in $(sed -n 's/^| `read-FORMAT`[^|]*|//p' "$top_srcdir/docs/command.md" | grep -o '`[^`]*`' | tr -d '`'); do
    case $format in
    nii*) library=NIFTI ;;
    tif*) library=TIFF ;;
    *) library= ;;
    esac
    if grep -q "define HAVE_$library" "$top_builddir/config.h"; then
        documented+=" read-$format write-$format"
    fi
done
all_cases='
    sorted(case["name"] for case in doc["cases"]) == sorted("'"$documented"'".split())
    and (named := {case["name"]: case for case in doc["cases"]})
    and (enright := named["enright"])["resolution"] == 20 and enright["radius"] == 3
    and enright["steps"] > 20 and -1 <= enright["volume_change"] < 0
    and {(c["radius"], c["active_voxels"]) for c in doc["cases"] if "resolution" not in c} == {(16, len(ball(16)))}
    and named["sdf"]["triangles"] == 4 * 32 * 31 and named["mesh"]["triangles"] > 4 * math.pi * 16**2
    and named["read-npy"]["file_bytes"] == 128 + 4 * 20**3 and named["write-stl"]["writes"] > 0
    and "copies" in doc["cases"][1] and named["memory"]["ratio"] > 1
    and doc["cases"][1]["peak_bytes"] >= 2048 * doc["cases"][1]["leaves"]'
holds "bench checks every case" "$all_cases" bench --json "${small[@]}"
if want_heavy "  on logical devices"; then
    holds "  on logical devices" "$all_cases and doc['device_count'] == 3" --split 3 bench --json "${small[@]}"
fi
expect "bench as text, of one case" 0 "copies" voxspan bench stencil7 radius=8
is "  has one row" "$(awk 'NR > 2 { print $1, $2 }' "$out")" "stencil7 8"
mkdir temporary
expect "bench of files" 0 "write" env TMPDIR=temporary "$VOXSPAN" bench read write radius=8
is "  leaves nothing behind" "$(ls -A temporary)" ""
TMPDIR=temporary expect "  even on a full disk" 1 "File too large" with_small_disk bench write radius=16
is "  where it fails" "$(ls -A temporary)" ""
expect "  and names a missing folder" 1 "nowhere: cannot make" env TMPDIR=nowhere "$VOXSPAN" bench read radius=8
if have_gpu "bench on a GPU"; then
    holds "bench on a GPU" "$all_cases and doc['backend'] == 'cuda'" \
        --devices cuda --memory peer bench --json "${small[@]}"
fi

plan
