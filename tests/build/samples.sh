#!/bin/bash
# The samples give what the command gives for the same job.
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

plan
