#!/bin/bash
# The headers and the libraries offer exactly what pinned.txt lists, with a comment and a test each.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

export LC_ALL=C
here=$top_srcdir/tests/abi
pinned=$here/pinned.txt
now=$scratch/now

describe() {
    bash "$here/describe.sh" "$1" >"$2"
}

# names KINDS FILE
names() {
    sed -nE "s/^($1) ([a-z0-9_]+):.*/\2/p" "$2" | sort
}

check "the headers can be described" describe "$top_srcdir/include" "$now"
is "every function has a comment of its own" "$(grep '^uncommented' "$now")" ""

# called_in FILE...: by name, or as the first argument of a macro such as MAKE_GRID.
called_in() {
    grep -hoE '\bvxs_[a-z0-9_]+[(,]' "$@" | tr -d '(,' | sort -u
}
mapfile -t tests < <(find "$top_srcdir/tests" -name '*.c' -not -path '*/abi/every_call.c')
is "every function is called by a test of what it does" \
    "$(comm -23 <(names 'function|inline' "$now") <(called_in "${tests[@]}"))" ""
is "every function that returns a status is in every_call.c" \
    "$(comm -23 <(names function <(grep ': vxs_status (' "$now" | grep -v vxs_mpi_)) \
        <(called_in "$here/every_call.c"))" ""

# check_exports LIBRARY GREP_OPTION: the option picks its functions among the pinned ones.
check_exports() {
    local name="$1 exports the pinned functions, and nothing else"
    local path=${top_builddir:?}/.libs/$1.so table=--dyn-syms
    [ -f "$path" ] || path=${path%.so}.a table=--syms
    if [ ! -f "$path" ]; then
        skip "$name" "it is not built"
        return
    fi
    check "$name" diff <(names function "$pinned" | grep "$2" ^vxs_mpi_) <(
        readelf -W "$table" "$path" |
            awk '$5 != "LOCAL" && $6 == "DEFAULT" && $7 != "UND" && $8 !~ /^_/ { print $8 }' | sort
    )
}
check_exports libvoxspan -v
check_exports libvoxspan-mpi -e

if ! grep -q '^member vxs_progress.user: at 8,' "$now"; then
    skip "the headers are as pinned" "the layouts are pinned for 64-bit pointers"
    plan
    exit
fi
check "the headers are as pinned" awk -f "$here/compare.awk" "$pinned" "$now"

# after_edit HEADER SED_SCRIPT [LINE...]: compares edited headers, with these lines pinned too.
after_edit() {
    rm -rf "$scratch/include"
    cp -R "$top_srcdir/include" "$scratch/" && chmod -R u+w "$scratch/include"
    sed -i "$2" "$scratch/include/voxspan/$1"
    describe "$scratch/include" "$scratch/edited"
    grep '^uncommented' "$scratch/edited"
    awk -f "$here/compare.awk" <(cat "$pinned" && printf '%s\n' "${@:3}") "$scratch/edited"
}

expect "a member of another type is caught" 1 "breaks programs" \
    after_edit grid.h 's/uint32_t active;/int32_t active;/'
expect "so is a change in the private part of a view" 1 "member vxsi_span.own_count: at 12" \
    after_edit view/layout.h 's/own_first, own_count/own_count, own_first/'
expect "and in a value" 1 "constant VXS_CSG_XOR: 3" after_edit level_set.h 's/XOR = 3/XOR = 4/'
expect "and in a signature" 1 "function vxs_grid_mean: " \
    after_edit filter.h 's/mean(const vxs_grid/mean(vxs_grid/'
expect "a new function must be pinned" 1 "add it to tests/abi/pinned.txt: function vxs_new: " \
    after_edit filter.h 's/^VXS_END_DECLS/VXS_API void vxs_new(void);\n&/'
check "and must have a comment" grep -qx 'uncommented vxs_new' "$out"

expect "a struct may grow at its end" 0 "" \
    after_edit array.h 's/^} vxs_segment;/uint64_t more;\n&/' \
    'member vxs_segment.more: at 64, uint64_t' 'size vxs_segment: 72 bytes, aligned to 8'
expect "but not into its padding" 1 "vxs_segment.more: lies in padding" \
    after_edit array.h 's/^} vxs_segment;/bool more;\n&/' 'member vxs_segment.more: at 57, bool'
expect "nor without a struct_size" 1 "can never grow" \
    after_edit grid.h 's/^} vxs_tile;/uint32_t more;\n&/' \
    'member vxs_tile.more: at 20, uint32_t' 'size vxs_tile: 24 bytes, aligned to 4'

plan
