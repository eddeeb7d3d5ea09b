#!/bin/bash
# Each public header compiles alone, in users' languages and under their warnings.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

[ -z "${VOXSPAN_TEST_SKIP_HEAVY:-}" ] || skip_all "it only compiles"

read -ra cc <<<"${CC:-cc}"
read -ra cxx <<<"${CXX:-c++}"

# compiles HEADER COMPILER...: including it twice tests its guard.
compiles() {
    printf '#include <voxspan/%s>\n' "$1" "$1" |
        "${@:2}" -I"$top_srcdir/include" -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef \
            -Werror -fsyntax-only -
}

unlisted=
for path in "$top_srcdir"/include/voxspan/*.h; do
    header=${path##*/}
    check "$header compiles as C11" compiles "$header" "${cc[@]}" -x c -std=c11
    if command -v "${cxx[0]}" >/dev/null; then
        check "$header compiles as C++11" compiles "$header" "${cxx[@]}" -x c++ -std=c++11
    else
        skip "$header compiles as C++11" "no C++ compiler"
    fi
    grep -qF "<voxspan/$header>" "$top_srcdir/include/voxspan/voxspan.h" || unlisted+=$header
done
check "view.h compiles as C99" compiles view.h "${cc[@]}" -x c -std=c99
is "voxspan.h includes every other header" "$unlisted" voxspan.h

plan
