#!/bin/bash
# Every public function has a comment and a test.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

export LC_ALL=C
cd "$top_srcdir" || exit 99

# One line for each function: its name, whether a comment precedes it, and its declaration.
functions=$(awk '
    /^(VXS_API|VXSI_INLINE) / { comment = previous ~ /\*\/$/ ? "commented" : "bare"; text = " " }
    text { text = text " " $0 }
    text && /\(/ {
        if (match(text, /vxs_[a-z0-9_]+\(/)) print substr(text, RSTART, RLENGTH - 1), comment, text
        text = ""
    }
    { previous = $0 }' include/*.h include/voxspan/*.h include/voxspan/view/*.h | tr -s ' ')

# names PATTERN: the functions whose lines match.
names() {
    grep -E "$1" <<<"$functions" | cut -d' ' -f1 | sort -u
}

# called_in FILE...: by name, or as the first argument of a macro such as MAKE_GRID.
called_in() {
    grep -hoE '\bvxs_[a-z0-9_]+[(,]' "$@" | tr -d '(,' | sort -u
}

is "the headers can be read" "$(names '^vxs_(version|ray_hit) commented' | wc -l)" 2
is "every function has a comment of its own" "$(names '^\w+ bare ')" ""

mapfile -t tests < <(find tests -name '*.c' -not -path tests/api/every_call.c)
is "every function is called by a test of what it does" \
    "$(comm -23 <(names .) <(called_in <(grep -hv '^ *TRY(' "${tests[@]}")))" ""
is "every function that returns a status is tried with faulty arguments" \
    "$(comm -23 <(names 'VXS_API vxs_status ' | grep -v ^vxs_mpi_) \
        <(called_in tests/api/every_call.c <(grep -h '^ *TRY(' "${tests[@]}")))" ""

plan
