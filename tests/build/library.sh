#!/bin/bash
# What the libraries offer, and what they ask of the program that loads them.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

shared=${top_builddir:?}/.libs/libvoxspan.so
static=$top_builddir/.libs/libvoxspan.a
[ -f "$shared" ] || skip_all "the shared library is not built"

symbols() {
    nm --format=posix "$@" | awk 'NF > 1 { sub(/@.*/, "", $1); print $1 }' | sort -u
}

declared=$(cat "$top_srcdir"/include/voxspan/*.h | grep -v '^#' | tr '\n' ' ' |
    grep -oE 'VXS_API [^(]*' | grep -oE 'vxs_[a-z0-9_]+$' | sort -u)
check "the headers declare functions" grep -qx vxs_version <<<"$declared"
check "the exports are exactly the functions that the headers declare" \
    diff <(echo "$declared") <(symbols --dynamic --defined-only "$shared")

mpi=${shared%.so}-mpi.so
if [ -f "$mpi" ]; then
    is "the MPI companion exports its one function" \
        "$(symbols --dynamic --defined-only "$mpi")" vxs_mpi_device_mesh_create
fi

if [ -f "$static" ]; then
    is "every name in the static library has our prefix" \
        "$(symbols --extern-only --defined-only "$static" | grep -vE '^(vxsi?_|__|\.)')" ""
else
    skip "every name in the static library has our prefix" "it is not built"
fi

expect "the soname has a version" 0 "soname: [libvoxspan.so.1]" env LC_ALL=C readelf -d "$shared"
is "no C++, CUDA, NCCL or MPI library is linked" \
    "$(grep NEEDED "$out" | grep -E 'c\+\+|libcu|libnv|libnccl|mpi')" ""

imports=$(symbols --dynamic --undefined-only "$shared")
check "the imports can be listed" grep -qx calloc <<<"$imports"
is "no C++, CUDA, NCCL or MPI function is imported" \
    "$(grep -E '^(_Z|__gxx_|P?MPI_|(cu|cuda|nccl)[A-Z])' <<<"$imports")" ""
is "the library never prints, exits or aborts" \
    "$(grep -xE 'std(out|err)|(__)?v?printf(_chk)?|puts|perror|_?exit|abort|__assert_fail' \
        <<<"$imports")" ""

plan
