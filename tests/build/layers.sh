#!/bin/bash
# The check of the layers accepts a small sound tree, and refuses each kind of breach in it.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

layers=$top_srcdir/.ci/layers
[ -x "$layers" ] || skip_all "the tarball has no .ci/"

cd "$scratch" || exit 99
mkdir -p lib/{base,backend,device,grid,ops/{filter,levelset,new},io,mpi,extras} include/voxspan \
    python/native tools samples tests
printf '%s\n' 'int vxs_blur(int radius)' '{' '}' 'int vxsi_grow(int radius,' '    int axes)' '{' '}' \
    'const int vxsi_table[2] = {1, 2};' >lib/ops/levelset/sound.c
printf '%s\n' 'void vxsi_cpu_start(void)' '{' '}' >lib/backend/sound.c

# with FILE LINE: checks the tree with one more file.
with() {
    printf '%s\n' "$2" >"$1"
    "$layers" "$1" lib/{backend,ops/levelset}/sound.c
}

# accepts NAME FILE LINE
accepts() {
    check "$1" with "$2" "$3"
}

# refuses NAME FILE LINE REASON
refuses() {
    expect "$1" 1 "$4" with "$2" "$3"
}

accepts "a layer may use those above it" lib/io/a.c $'#include "ops/filter/a.h"\nint x = vxsi_grow(1, 2);'
accepts "an operation may use an earlier one" lib/ops/levelset/a.c '#include "ops/filter/a.h"'
accepts "the devices may use a back end" lib/device/a.c 'devices->backend->ops;'
accepts "the command may use the public API" tools/a.c '    vxs_blur(1);'
accepts "the Python package may use the command" python/native/a.c '#include "../../tools/a.h"'
accepts "tests may use anything" tests/a.c '#include "backend/backend.h"'
accepts "comments and strings are no uses" lib/base/a.c $'/* see\n * vxs_blur */ f("vxsi_grow");'

refuses "an include from below" lib/grid/a.c '#include "ops/filter/a.h"' "lib/grid may not use lib/ops"
refuses "an operation on a later one" lib/ops/filter/a.c '    vxs_blur(1);' "may not use lib/ops/levelset"
refuses "another folder's kernels" lib/io/a.c '#include "grid/a_kernels.h"' "only their own folder"
refuses "an operation with no place" lib/ops/new/a.c '' "no place in the order"
refuses "an include by a relative path" lib/base/a.c '#include "../io/a.h"' "may not use lib/io"
refuses "a public function from below" lib/grid/a.c '    vxs_blur(1);' "vxs_blur: lib/grid may not"
refuses "a forward declaration" lib/grid/a.c 'int vxsi_grow(int, int);' "vxsi_grow: lib/grid may not"
refuses "an extern object" lib/base/a.h 'extern const int vxsi_table[];' "vxsi_table: lib/base may"
for line in '#include "backend/backend.h"' '    devices->backend->kind;' '    vxsi_cpu_start();'; do
    refuses "a format with $line" lib/io/a.c "$line" "lib/io may not use a back end"
done
refuses "CUDA outside its back end" lib/ops/filter/a.c '#include <cuda.h>' "only the CUDA back end"
refuses "the library on the command" lib/io/a.c '#include "../../tools/a.h"' "may not use tools/"
refuses "a folder with no place" lib/extras/a.c '' "no place in the order"
for file in tools/a.c samples/a.c python/native/a.c lib/mpi/a.c include/voxspan/a.h; do
    refuses "$file with a private header" $file '#include "grid/grid.h"' "only the public headers"
    refuses "$file with a private name" $file 'int vxsi_grow(int, int);' "only the public headers"
done

plan
