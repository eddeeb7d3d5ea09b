#!/bin/bash
# view.h under each compiler that renderers use, with nothing to link.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

[ -z "${VOXSPAN_TEST_SKIP_HEAVY:-}" ] || skip_all "it only compiles"

read -ra cc <<<"${CC:-cc}"
user=$top_srcdir/tests/view/user.c
strict=(-I"$top_srcdir/include" -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Werror)

# links_alone COMPILER...: only the compiler's own helpers are on offer.
links_alone() {
    "$@" "${strict[@]}" "$user" -fno-stack-protector -fPIC -shared -nostdlib -Wl,--no-undefined -lgcc \
        -o "$scratch/user.so"
}

check "it links alone as C99" links_alone "${cc[@]}" -std=c99 -O0
if command -v "${CXX:-c++}" >/dev/null; then
    check "it links alone as C++11" links_alone "${CXX:-c++}" -x c++ -std=c++11 -O0
else
    skip "it links alone as C++11" "no C++ compiler"
fi

if [ -z "${NVCC:-}" ]; then
    skip "it compiles under nvcc and NVRTC" "no nvcc"
    plan
    exit
fi
check "it compiles under nvcc" "$NVCC" -x cu -Werror all-warnings -I"$top_srcdir/include" -ptx -o "$scratch/user.ptx" "$user"

toolkit=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
nvrtc=$(find -L "$toolkit"/lib* -maxdepth 2 -name 'libnvrtc.so.*' | head -n 1)
if [ -n "$nvrtc" ] && [ -f "$toolkit/include/nvrtc.h" ]; then
    cat >"$scratch/compile.c" <<'END'
#include <nvrtc.h>
#include <stdio.h>
int main(int argc, const char **argv)
{
    static char log[1 << 20];
    nvrtcProgram program;
    nvrtcCreateProgram(&program, "#include <user.c>", "user", 0, NULL, NULL);
    nvrtcResult result = nvrtcCompileProgram(program, argc - 1, argv + 1);
    nvrtcGetProgramLog(program, log);
    fputs(log, stderr);
    return result != NVRTC_SUCCESS || *log;
}
END
    "${cc[@]}" -I"$toolkit/include" "$scratch/compile.c" "$nvrtc" -o "$scratch/compile" || exit 99
    check "it compiles under NVRTC, with no system header" env LD_LIBRARY_PATH="${nvrtc%/*}" \
        "$scratch/compile" -I"$top_srcdir/include" -I"${user%/*}"
else
    skip "it compiles under NVRTC, with no system header" "no NVRTC beside nvcc"
fi

plan
