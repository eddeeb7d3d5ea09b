#!/bin/bash
# Every type, codec and kind of .vdb file, made and compared by OpenVDB's C++ library.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

grep -q 'define HAVE_BLOSC' "${top_builddir:?}/config.h" || skip_all "OpenVDB's files need blosc"
source=$top_srcdir/tests/io/vdb/reference.cpp
compile=("${CXX:-c++}" -std=c++17 -O0 "$source")
# It is slow to compile, so a build inside another, as the sanitised one is, uses the outer one's.
reference=$top_builddir/../tests/io/reference
is_current() {
    [ "$reference" -nt "$source" ] && [ "$reference" -nt "${source%/*}/point_reference.hpp" ]
}
is_current || reference=$top_builddir/tests/io/reference
if ! is_current; then
    "${compile[@]}" -E -o "$scratch/preprocessed" 2>"$err" ||
        skip_all "no C++ compiler with OpenVDB's headers"
    mkdir -p "$top_builddir/tests/io"
    "${compile[@]}" -o "$reference" -lopenvdb -ltbb -lImath || exit 99
fi
"$reference" make "$scratch" || exit 99
ours=$scratch/ours.vdb

# becomes EXPECTED INPUT WORD...: OpenVDB sees no difference between the output and EXPECTED.
becomes() {
    "$VOXSPAN" --devices cpu run "$scratch/$2.vdb" "${@:3}" &&
        "$reference" same "$scratch/$1.vdb" "$ours"
}

expect "the judge tells values apart" 1 "differ in the tree" \
    "$reference" same "$scratch/cast-float.vdb" "$scratch/cast-states.vdb"

codecs=(none zip blosc)
for kind in full half unmasked stream; do
    for i in 0 1 2; do
        file=$kind-${codecs[i]} codec=${codecs[(i + 1) % 3]}
        # What came from a stream is compared with its twin that has offsets.
        check "$file survives codec=$codec" \
            becomes "${file/stream-*/instances}" "$file" -o "$ours" "codec=$codec"
    done
done
check "instances stay instances" becomes instances instances -o "$ours"

# A round trip would hide a mistake made in both directions. A cast shows what the values mean.
for pair in float:double float:int32 float:int64 vec3s:vec3d vec3s:vec3i states:bool states:mask; do
    from=${pair%:*} to=${pair#*:}
    check "$to is written as OpenVDB writes it" \
        becomes "cast-$to" "cast-$from" --cast "$to" -o "$ours"
    check "$to is read as OpenVDB means it" \
        becomes "cast-$from" "cast-$to" --cast "${from/states/float}" -o "$ours"
done

# reads_alike FILE: OpenVDB and Voxspan find the same positions and attributes.
reads_alike() {
    "$reference" print "$1" >"$scratch/theirs" &&
        "$top_builddir/tests/io/print_points" "$1" >"$scratch/ours" &&
        "${PYTHON_OPENVDB:-python3}" "${source%/*}/same_points.py" "$scratch/theirs" "$scratch/ours"
}

# stays_whole FILE KEY...: OpenVDB lists the same for a copy, down to its codecs and exact positions.
stays_whole() {
    "$VOXSPAN" --devices cpu convert "$1" "$ours" "${@:2}" &&
        "$reference" print "$1" >"$scratch/theirs" && "$reference" print "$ours" >"$scratch/ours" &&
        cmp "$scratch/theirs" "$scratch/ours"
}

# makes_points STEP...: OpenVDB finds in the output what Voxspan does.
makes_points() {
    "$VOXSPAN" --devices cpu run "$@" -o "$ours" && reads_alike "$ours"
}

for i in 0 1 2; do
    points=$scratch/points-${codecs[i]}.vdb codec=${codecs[(i + 1) % 3]}
    check "points with codec=${codecs[i]} are read as OpenVDB means them" reads_alike "$points"
    check "  and stay whole with codec=$codec" stays_whole "$points" "codec=$codec"
done
check "a stream of points stays whole" stays_whole "$scratch/points-stream.vdb"
check "leaves with descriptors of their own are read" reads_alike "$scratch/points-uneven.vdb"
check "  and written" makes_points "$scratch/points-uneven.vdb"
check "points that have moved are written" \
    makes_points "$points" grid=all,coarse --transform rotate=10,20,30 scale=3
printf '%s\n' '0.1 -2 3e-9' '-70 5000 1' '0.1 -2 0' >"$scratch/cloud.xyz"
check "a cloud without voxels is written" makes_points "$scratch/cloud.xyz"
"$VOXSPAN" --devices cpu convert "$points" "$scratch/all.ply" grid=all 2>"$err" || exit 99
check "  as is one from PLY, with its attributes" makes_points "$scratch/all.ply"
houdini=${VOXSPAN_CORPUS:-}/vdb/hou_sphere_points.vdb
if [ -e "$houdini" ]; then
    check "Houdini's points are read" reads_alike "$houdini"
    check "  and stay whole" stays_whole "$houdini"
else
    skip "Houdini's points" "VOXSPAN_CORPUS is not set"
fi

# Its Python module shows few types' values, but it decodes and writes again those of any type.
pass_through_13() {
    "$PYTHON_OPENVDB13" -c '
import sys, openvdb
assert openvdb.LIBRARY_VERSION[0] >= 13
grids, metadata = openvdb.readAll(sys.argv[1])
openvdb.write(sys.argv[2], grids, metadata=metadata)' "$ours" "$scratch/13.vdb"
}

opens_in_13() {
    "$VOXSPAN" --devices cpu convert "$scratch/$1.vdb" "$ours" "codec=$2" && pass_through_13 &&
        "$reference" same "$scratch/$1.vdb" "$scratch/13.vdb"
}

half_opens_in_13() {
    "$VOXSPAN" --devices cpu run "$scratch/cast-float.vdb" --cast half -o "$ours" "codec=$1" &&
        pass_through_13 && grep -qa Tree_float_5_4_3_HalfFloat "$scratch/13.vdb" &&
        becomes cast-float 13 -o "$ours" half=no
}

if [ -n "${PYTHON_OPENVDB13:-}" ]; then
    for codec in "${codecs[@]}"; do
        for file in full-zip half-zip instances; do
            check "$file with codec=$codec opens in OpenVDB 13" opens_in_13 "$file" "$codec"
        done
        check "a cast to half with codec=$codec opens in OpenVDB 13" half_opens_in_13 "$codec"
    done
else
    skip "our files open in OpenVDB 13" "PYTHON_OPENVDB13 is not set"
fi
plan
