#!/bin/bash
# For `make installcheck`: a user's program builds against the installed library by pkg-config.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

read -ra cc <<<"${CC:-cc} ${CFLAGS-}"
libdir=$(pkg-config --variable=libdir voxspan)

# check_sample KIND LIBRARY LINKER-FLAGS
check_sample() {
    local flags program=$scratch/$1
    if [ ! -f "$libdir/$2" ]; then
        skip "the sample builds $1" "$2 is not installed"
        return
    fi
    read -ra flags <<<"$(pkg-config --cflags voxspan) $3"
    check "the sample builds $1" "${cc[@]}" "$top_srcdir/samples/blur_file.c" -o "$program" \
        "${flags[@]}"
    expect "it runs" 0 "active voxels" env LD_LIBRARY_PATH="$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$program" "$program.vdb"
    expect "the installed command reads its file" 0 sphere "${bindir:?}/voxspan" info "$program.vdb"
    is "it is linked $1" "$(readelf -d "$program" | grep -c 'NEEDED.*libvoxspan')" \
        "$(grep -c '\.so' <<<"$2")"
}

expect "the command and pkg-config agree on the version" 0 "$(pkg-config --modversion voxspan)" \
    "${bindir:?}/voxspan" --version
check_sample shared libvoxspan.so "$(pkg-config --libs voxspan)"
check_sample static libvoxspan.a \
    "$(pkg-config --static --libs voxspan | sed 's/-lvoxspan/-l:libvoxspan.a/')"

plan
