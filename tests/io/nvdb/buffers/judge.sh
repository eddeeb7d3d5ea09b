#!/bin/bash
# Builds and runs a program that passes buffers between the library and NanoVDB's own headers.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

source=$top_srcdir/tests/io/nvdb/buffers/judge.cpp
compile=("${CXX:-c++}" -std=c++17 -O0 -I "$top_srcdir/include" "$source")
"${compile[@]}" -E -o "$scratch/preprocessed" 2>"$err" ||
    skip_all "no C++ compiler with NanoVDB's headers"

# It is slow to compile, so a build inside another, as the sanitised one is, uses the outer one's.
object=${top_builddir:?}/../tests/io/nvdb_buffer_judge.o
if [ ! "$object" -nt "$source" ]; then
    object=$top_builddir/tests/io/nvdb_buffer_judge.o
    mkdir -p "$top_builddir/tests/io"
    "${compile[@]}" -c -o "$object" || exit 99
fi
read -ra link <<<"${TEST_LINK:?}"
"$top_builddir/libtool" --quiet --tag=CC --mode=link "${link[@]}" -no-install -o "$scratch/judge" \
    "$object" "$top_builddir/libvoxspan.la" -lstdc++ -lm >&2 || exit 99
"$scratch/judge"
