#!/bin/bash
# Any number of ranks write the bytes that one process writes.
# shellcheck source=tests/cluster/job.sh
. "${top_srcdir:?}/tests/cluster/job.sh"

# The flow's later steps reach no other code, and are most of the time.
if ! want_heavy "the Enright test to its end"; then
    job=("${job[@]/#time=3/time=0.1}")
fi
given_alone
is "the job writes all its files" "$(find alone -type f -size +0 -not -name '*.png' | wc -l)" 25
same_bytes "3 ranks" ranks 3 --devices cpu
if want_heavy "other counts of ranks"; then
    for count in 1 2 4; do
        same_bytes "$count ranks" ranks $count --devices cpu
    done
    same_bytes "2 ranks of 2 devices" ranks 2 --devices cpu --split 2
    same_bytes "3 ranks of 14 devices" ranks 3 --devices cpu --split 14
    same_bytes "100 devices in one process" "$VOXSPAN" --devices cpu --split 100
fi

if want_heavy "more ranks than a peer group has devices"; then
    job=(run ../part.stl --sdf voxel=0.5 --smooth iterations=2 --measure -o part.vdb --mesh -o part.ply)
    rm -r alone
    given_alone
    same_bytes "40 ranks" ranks 40 --devices cpu
fi

job=(run ../ring.vdb --fog --calc 'v * 2' -o 'frame#.nvdb' --frames 1-3)
rm -r alone
given_alone
same_bytes "a sequence" ranks 2 --devices cpu
job=(run ../ring.vdb --layers 'layer##.png' step=2vx pixel=0.3vx --layers 'layer##.svg' step=2vx)
rm -r alone
given_alone
same_bytes "a printer's layers" ranks 3 --devices cpu
if [[ $(grep -cE 'define HAVE_(3MF|GLTF)' "$top_builddir/config.h") == 2 ]]; then
    job=(run ../part.stl -o part.3mf -i part.3mf --flip -o part.glb -i part.glb -o part.gltf)
    rm -r alone
    given_alone
    same_bytes "3MF and glTF" ranks 2 --devices cpu
fi

if grep -q 'define HAVE_TIFF' "$top_builddir/config.h"; then
    job=(run ../scan.nrrd -o 'slice#.tif' -i 'slice#.tif' -o again.npy)
    rm -r alone
    given_alone
    same_bytes "numbered slices" ranks 2 --devices cpu
fi

expect "--placement" 0 "" ranks 3 --devices cpu run ring.vdb --dilate 9 --placement
check "  shows even shares after growth" "${PYTHON_OPENVDB:-python3}" -c '
import json, sys
segments = json.load(open(sys.argv[1]))["grids"][0]["segments"]
counts = [segment["leaves"] for segment in segments]
assert all(segment["bytes"] >= 2048 * segment["leaves"] for segment in segments), segments
assert len(counts) == 3 and 0 < min(counts) >= max(counts) - 1, counts' "$out"

# The simulated NCCL cannot span processes, so the ranks' GPUs exchange data through the host.
if grep -q 'define HAVE_CUDA' "$top_builddir/config.h"; then
    export VOXSPAN_CUDA_LIBRARY=$top_builddir/tests/sim/simulator.so VOXSPAN_SIMULATED_MACHINE=gpus=5
    export VOXSPAN_NCCL_LIBRARY=/dev/null/libnccl.so
    expect "GPU ranks without NCCL say so" 0 "through the host" ranks 2 --devices cuda --memory peer devices
    is "  and divide the GPUs" "$(sed -n 's/.*(cuda:\([0-9]\)).*peers:/\1/p' "$out" | xargs)" \
        "0 1 1 0 2 3 4 3 2 4 4 2 3"
    VOXSPAN_SIMULATED_MACHINE=gpus=5,unsupported=3 expect "another rank's warning is shown" 0 \
        "warning: rank 1: GPU 3 is not used" ranks 2 --devices cuda --memory peer devices
    is "  and one that all have is shown once" "$(grep -c "through the host" "$err")" 1
    job=(run ../scan.nrrd -o scan.npy -i ../ring.vdb -o ring.nvdb -i ring.nvdb --offset 1 --measure -o out.vdb --mesh -o out.stl)
    rm -r alone
    given_alone
    same_bytes "2 ranks on 5 simulated GPUs" ranks 2 --devices cuda --memory peer
fi

plan
