#!/bin/bash
# What a user does after `make install`: the README's program by pkg-config, and the demo. Under
# `make check` it installs into a scratch folder; under `make installcheck`, bindir says where to look.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

export CUDA_VISIBLE_DEVICES=
if [[ ${bindir-} ]]; then
    VOXSPAN=$bindir/voxspan
else
    [ -f "${top_builddir:?}/.libs/libvoxspan.so" ] || skip_all "the shared library is not built"
    install_staged
    VOXSPAN=$(find "$scratch/root" -name voxspan -type f -executable)
    check "  with the manual page" cmp "$top_builddir/tools/voxspan.1" "$(find root -path '*/man1/voxspan.1')"
    check "  and the completion" cmp "$top_srcdir/tools/completions/voxspan" \
        "$(find root -path '*/bash-completion/completions/voxspan')"
fi
libdir=${PKG_CONFIG_PATH%/*}

expect "the command and pkg-config agree on the version" 0 "$(pkg-config --modversion voxspan)" \
    voxspan --version
read -r include _ < <(PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 pkg-config --cflags-only-I voxspan)
check "every header is installed" diff -r "$top_srcdir/include/voxspan" "${include#-I}/voxspan"

blocks c "$top_srcdir/README.md" >program.c
printed=$(blocks console "$top_srcdir/README.md" | sed -n '/^\$ \.\/[a-z]*$/ { n; p }')
check "the README says what its program prints" test -n "$printed"

# check_program KIND LIBRARIES-NEEDED LINKER-FLAGS
check_program() {
    local flags
    read -ra flags <<<"${CC:-cc} ${CFLAGS-} program.c $(pkg-config --cflags voxspan) $3"
    rm -f program
    check "the README's program builds $1" "${flags[@]}" -Wall -Wextra -Wpedantic -Werror -o program
    is "  and runs" "$(LD_LIBRARY_PATH=$libdir:${LD_LIBRARY_PATH-/nonexistent} ./program)" "$printed"
    is "  and is linked so" "$(readelf -d program | grep -c 'NEEDED.*libvoxspan')" "$2"
}

# Where libzip or ISA-L has no archive, the program must still read gzip data, and say why not 3MF.
check_static_reading() {
    local flags
    read -ra flags <<<"${CC:-cc} ${CFLAGS-} $(pkg-config --cflags voxspan) -static $static"
    check "  and so does one that reads files" "${flags[0]}" "$top_srcdir/tests/build/consumer/read.c" \
        "${flags[@]:1}" -o reader
    voxspan run --sphere radius=4 voxel=1 -o ball.nrrd
    check "  which reads gzip data" grep -aqx 'encoding: gzip' ball.nrrd
    check "  without fail" ./reader ball.nrrd
    if [[ $static == *-lvoxspan-optional* && $(<"$libdir/libvoxspan-optional.so") == *-lzip* ]]; then
        voxspan run --sphere radius=4 voxel=1 --mesh -o ball.3mf
        expect "  and says what 3MF needs" 1 "needs libzip" ./reader ball.3mf
    fi
}

# check_cmake KIND LIBRARIES-NEEDED CMAKE-OPTION...
check_cmake() {
    check "CMake finds the $1 library" cmake -S "$top_srcdir/tests/build/consumer" -B "$1" \
        -Dvoxspan_DIR="$libdir/cmake/voxspan" -DPROGRAM="$PWD/program.c" \
        -DVERSION="$(pkg-config --modversion voxspan)" \
        -DHAS_MPI="$(pkg-config --exists voxspan-mpi && echo yes)" "${@:3}"
    check "  and builds the README's program" env -u MAKEFLAGS cmake --build "$1"
    is "  which runs" "$("$1/program")" "$printed"
    is "  and is linked so" "$(readelf -d "$1/program" | grep -c 'NEEDED.*libvoxspan')" "$2"
}

# The folders of other libraries are not under the staging folder, so their paths are put back.
static=$(pkg-config --static --libs voxspan | sed "s|-L$scratch/root|-L|2g")
if [[ -f $libdir/libvoxspan.so ]]; then
    check_program "shared" 1 "$(pkg-config --libs voxspan)"
fi
if [[ -f $libdir/libvoxspan.a ]]; then
    # Every member, so that the flags are known to suffice for any program.
    static=${static/-lvoxspan/-Wl,--whole-archive -l:libvoxspan.a -Wl,--no-whole-archive}
    check_program "with libvoxspan.a" 0 "$static"
    if [[ ${LINKS_STATICALLY:?} == yes ]]; then
        check_program "with -static" 0 "-static $static"
        check_static_reading
    else
        skip "the README's program builds with -static" "a library has no archive"
    fi
fi

# A staged installation is not where it was configured to be, so this shows that one can be moved.
if command -v cmake >/dev/null; then
    [[ ! -f $libdir/libvoxspan.so ]] || check_cmake shared 1
    [[ ! -f $libdir/libvoxspan.a ]] || check_cmake static 0 -Dvoxspan_USE_STATIC_LIBS=ON
else
    skip "CMake finds the library" "no cmake"
fi

if want_heavy "the demo runs"; then
    expect "the demo runs" 0 "The files are in" sh "$top_srcdir/samples/demo.sh" "my demo"
    # The box less the hole. Smoothing takes a little from the edges.
    holds "  and drills the part" 'near(mesh["volume"] / (16 * (40 * 24 - math.pi * 36)), 0.997, 0.003)' \
        run "my demo/drilled.stl" --measure
    if have_png; then
        expect "  and draws it" 0 "PNG" head -c 4 "my demo/drilled.png"
    fi
fi

if [[ -z ${bindir-} ]]; then
    check "it uninstalls" make_staged uninstall
    is "  and leaves nothing" "$(find root -mindepth 1 \( ! -type d -o -name voxspan -o -name view \))" ""
fi

plan
