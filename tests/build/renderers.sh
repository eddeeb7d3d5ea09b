#!/bin/bash
# The two renderers in samples/, and the code in docs/embedding.md, build against the installed
# library. Each is compiled by the line that it shows.
# shellcheck source=tests/build/common.sh
. "${top_srcdir:?}/tests/build/common.sh"

[ -f "${top_builddir:?}/.libs/libvoxspan.so" ] || skip_all "the shared library is not built"
have_png || skip_all "this build has no libpng"

install_staged

cc() {
    # shellcheck disable=SC2086 # a list of words
    command ${CC:-cc} -Wall -Wextra -Wpedantic -Werror "$@"
}

# PTX alone is quicker to compile. NVIDIA's Python wheels keep the runtime in lib, not lib64.
nvcc() {
    # shellcheck disable=SC2086 # a list of words
    command "$NVCC" ${NVCCFLAGS-} -arch=compute_75 -Werror all-warnings -L"${NVCC%/*}/../lib" "$@"
}

# build FILE: runs the compile line in the file.
build() {
    local line
    line=$(grep -m 1 -oE '\<(cc|nvcc) .*pkg-config.*' "$1") && eval "$line"
}

guide=$top_srcdir/docs/embedding.md
cp "$top_srcdir"/samples/{path_tracer.c,ray_caster.cu} .
ones_nrrd 16 >ones.nrrd
given run ones.nrrd voxel=0.5 --rename density -o fog.vdb
given run "${ball[@]}" -o ball.vdb

check "path_tracer builds" build path_tracer.c
expect "  and runs" 0 "" ./path_tracer fog.vdb density 0.125 thin.png 32
shows "  and a slab hides what Beer and Lambert say" \
    'near(p.mean(8)[3] / 255, 1 - exp(-1), 0.02) and p.corner[3] == 0' thin.png
./path_tracer fog.vdb density 4 thick.png 32
# Seen squarely, a half-space of albedo 0.9 reflects 1 - sqrt(0.1) H(1), with Chandrasekhar's H.
shows "  and thick fog reflects what theory says" \
    'near((p.mean(6)[0] / 255) ** 2.2, 1 - sqrt(0.1) * 1.8501, 0.025) and p.middle[3] == 255' thick.png
shows "  and is lit from above" 'sum(p[x, 7][0] - p[x, 24][0] for x in range(8, 24)) > 16 * 20' thick.png
given run fog.vdb --box size=48 voxel=2 --fog --calc 'vec(8, 0, 0)' --rename v --merge -o moving.vdb
./path_tracer moving.vdb density 40 blurred.png 48 v 1
# The cube moves by its own side, so its trail is twice as long, and hides as much as it did.
shows "  and blurs fog along its velocity" \
    'near(p.area / (sum(p[24, y][3] for y in range(48)) / 255) ** 2, 1, 0.15) and
     near(sum(p[x, 24][3] > 0 for x in range(48)) / sum(p[24, y][3] > 0 for y in range(48)), 1.9, 0.2)' \
    blurred.png
expect "  and names a missing grid" 1 "'smoke'" ./path_tracer fog.vdb smoke 1 out.png
expect "  and refuses a density of 0" 2 usage ./path_tracer fog.vdb density 0 out.png

{ echo '#include <voxspan/voxspan.h>' && blocks c "$guide"; } >guide.c
read -ra flags < <(pkg-config --cflags --libs voxspan)
check "the guide's C compiles and links" cc -shared -fPIC -Wl,--no-undefined guide.c "${flags[@]}" -lm

if grep -q 'define HAVE_MPI' "$top_builddir/config.h"; then
    blocks c "$top_srcdir/docs/cluster.md" >count.c
    # MPI is not under the staging folder, so its own paths are put back.
    read -ra flags < <(pkg-config --cflags --libs voxspan-mpi | sed "s|$scratch/root/usr/lib/|/usr/lib/|g")
    check "the cluster guide's C compiles and links" cc -shared -fPIC -Wl,--no-undefined count.c "${flags[@]}"
fi

if ! grep -q 'define HAVE_CUDA' "$top_builddir/config.h"; then
    skip "the CUDA programs" "this build has no CUDA"
    plan
    exit
fi

blocks cuda "$guide" >depth.cu
check "the guide's CUDA builds" build "$guide"
check "ray_caster builds" build ray_caster.cu
expect "  and says that it has no GPU" 77 "no usable GPU" \
    env CUDA_VISIBLE_DEVICES= ./ray_caster ball.vdb out.png
expect "  and refuses fog" 1 "no level set" ./ray_caster fog.vdb out.png
if have_gpu "the CUDA programs run"; then
    expect "ray_caster runs" 0 "" ./ray_caster ball.vdb ball.png
    # The picture spans the diagonal of the band's box, of side 24.
    shows "  and shows the ball, lit from above" \
        'near(sqrt(p.area / pi) * 24 * sqrt(3) / 512, 10, 0.05) and p[256, 180][0] > p[256, 330][0]' \
        ball.png
    expect "the guide's program finds the ball" 0 "t = 990.0" ./depth ball.vdb
fi

plan
