# shellcheck shell=bash
# What the tests of an installed Voxspan share.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

command -v pkg-config >/dev/null || skip_all "no pkg-config"

# make_staged TARGET: installing relinks in the build folder, so tests take turns.
make_staged() {
    env -u MAKEFLAGS flock "${top_builddir:?}" make -C "$top_builddir" "$1" DESTDIR="$scratch/root"
}

# install_staged: installs under $scratch/root, for pkg-config and the loader to find there.
install_staged() {
    check "it installs" make_staged install
    PKG_CONFIG_PATH=$(dirname "$(find "$scratch/root" -name voxspan.pc)")
    export PKG_CONFIG_PATH PKG_CONFIG_SYSROOT_DIR=$scratch/root \
        LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
        PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1
}

# blocks LANGUAGE PAGE: the page's code in that language.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside' "$2"
}
