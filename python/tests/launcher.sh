#!/bin/bash
# The command that pip installs finds its package wherever installers put it.
# shellcheck disable=SC2154 # make sets these
. "$top_srcdir/tests/support/tap.sh"

[[ -x $top_builddir/python/launcher ]] || skip_all "${PYTHON_SKIP:-there is no Python}"
version=$("$VOXSPAN" --version)
prefix="$scratch/a [b] {c,d}"

for packages in lib/python3.12/site-packages lib64/python3.13t/site-packages \
    lib/python3/dist-packages lib/python .; do
    rm -rf "$prefix"
    install -D "$top_builddir/python/launcher" "$prefix/bin/voxspan"
    mkdir -p "$prefix/$packages"
    ln -s "$top_builddir/python/package/voxspan" "$prefix/$packages"
    expect "the package is found in $packages" 0 "$version" "$prefix/bin/voxspan" --version
done

ln -s "$prefix/bin/voxspan" "$scratch/link"
expect "a link works, and gives the command's status" 2 "unknown command" "$scratch/link" nonsense
rm "$prefix/voxspan"
expect "a missing package is reported" 1 "install it again" "$prefix/bin/voxspan" --version
plan
