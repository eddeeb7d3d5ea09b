#!/bin/bash
# Samples of real files equal those of NanoVDB, which reads the files through OpenVDB.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
set -o pipefail

[ -n "${VOXSPAN_CORPUS:-}" ] || skip_all "VOXSPAN_CORPUS is not set"
grep -q 'define HAVE_BLOSC' "${top_builddir:?}/config.h" || skip_all "the files need blosc"
command -v nanovdb_convert >/dev/null || skip_all "no nanovdb_convert"
compile=("${CXX:-c++}" -std=c++17 -O0 "$top_srcdir/tests/view/nanovdb_judge.cpp")
"${compile[@]}" -E -o "$scratch/preprocessed" 2>"$err" || skip_all "no C++ compiler with NanoVDB's headers"
"${compile[@]}" -o "$scratch/judge" || exit 99

# agrees FILE OUR-POSITION THEIR-POSITION
agrees() {
    nanovdb_convert -f "$VOXSPAN_CORPUS/vdb/$1.vdb" "$scratch/theirs.nvdb" &&
        "$top_builddir/tests/view/probe" "$VOXSPAN_CORPUS/vdb/$1.vdb" "$2" |
        "$scratch/judge" "$scratch/theirs.nvdb" "$3"
}

for file in smoke_v222_half hou175_dragon_affine bifrost_torus hou15_v223_sphere oiio_vec3_cd \
    hou185_vel_tiles usd_density_heat; do
    check "$file is sampled alike" agrees "$file" 0 0
done
expect "the judge tells grids apart" 1 "" agrees usd_density_heat 0 1

plan
