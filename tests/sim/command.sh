#!/bin/bash
# The command's main job gives the CPU's bytes on simulated machines. The simulator makes the
# command exit with 70 if it breaks a contract or leaks.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

grep -q '^#define HAVE_CUDA' "${top_builddir:?}/config.h" ||
    skip_all "the simulated driver needs a build with CUDA"
export VOXSPAN_CUDA_LIBRARY=$top_builddir/tests/sim/simulator.so
export VOXSPAN_NCCL_LIBRARY=$VOXSPAN_CUDA_LIBRARY VOXSPAN_SIMULATED_MACHINE=gpus=3

# Managed memory must never reach a real GPU.
given --devices cuda --memory peer devices >devices.txt
if ! grep -q "Simulated GPU 2" devices.txt; then
    echo "Bail out! The simulated driver is not in use"
    exit 99
fi

given run --torus radius=20 tube=6 voxel=1 -o ring.vdb
job=(run ring.vdb --blur sigma=2vx -o)
given "${job[@]}" cpu.vdb

# same_bytes MACHINE GLOBAL...: with --split, even so small a grid is cut across every device.
same_bytes() {
    VOXSPAN_SIMULATED_MACHINE=$1
    rm -f out.vdb
    expect "$*: runs" 0 "" voxspan --devices cuda "${@:2}" "${job[@]}" out.vdb
    check "$*: the CPU's bytes" cmp cpu.vdb out.vdb
}

same_bytes gpus=8,seed=1 --split 1 --memory peer
same_bytes gpus=3,granularity=2048:3072 --split 1 --memory managed
same_bytes gpus=4,p2p=pairs --split 2
same_bytes gpus=2 --split 1 --memory peer --no-p2p
same_bytes gpus=2,p2p=none --split 1 --memory managed --device-memory 256K
is "overflow is warned of once" "$(grep -c "host memory" "$err")" 1

VOXSPAN_SIMULATED_MACHINE=gpus=2
given run ring.vdb --gradient -o slope.vdb
given run ring.vdb --mesh normals=yes -o ring.ply
for file in slope.vdb ring.ply; do
    expect "$file is read while the GPUs start" 0 "$file was read while" \
        voxspan --verbose --devices cuda --split 1 convert "$file" "copy.$file"
    check "  and arrives whole" cmp "$file" "copy.$file"
done
head -c 20000 ring.vdb >cut.vdb
expect "a fault in such a file" 1 "-i: cut.vdb" voxspan --devices cuda convert cut.vdb out.vdb
is "  is reported once" "$(wc -l <"$err")" 1
expect "frames overlap on GPUs" 0 "" voxspan --devices cuda --split 1 "${job[@]}" 'out.#.vdb' --frames 1-5
is "  with the CPU's bytes" "$(cksum cpu.vdb out.?.vdb | cut -d' ' -f1 | uniq -c | xargs | cut -d' ' -f1)" 6

if have_png; then
    pictures=(run ring.vdb --slice slice.png size=32 --render view.png size=32 samples=2)
    given "${pictures[@]}"
    cat slice.png view.png >cpu.pictures
    rm slice.png view.png
    VOXSPAN_SIMULATED_MACHINE=gpus=3,p2p=pairs
    expect "pictures of managed memory" 0 "" \
        voxspan --devices cuda --split 1 --memory managed "${pictures[@]}"
    check "  are the CPU's" cmp cpu.pictures <(cat slice.png view.png)
fi

same_bytes gpus=3,corrupts=reads,corrupts=copies --split 1
check "  with a warning" grep -q "P2P corrupts data between GPUs 0 and 2" "$err"
holds "devices --check shows the links that are left" 'doc["reductions"] == "copies" and doc["check"]["same_bytes"]
    and all(x["right"] and x["direct"] == (2 not in (x["from"], x["to"])) for x in doc["check"]["links"])' \
    --quiet --devices cuda --split 1 devices --check --radius 20 --json
VOXSPAN_SIMULATED_MACHINE=gpus=2,corrupts=large-copies
expect "  and fails on one that goes wrong under load" 1 "1 link delivers wrong data" \
    voxspan --devices cuda devices --check --radius 8

VOXSPAN_SIMULATED_MACHINE=drops=waits
expect "a missing wait fails the command" 70 "simulator: race" \
    voxspan --devices cuda --split 1 "${job[@]}" out.vdb

plan
