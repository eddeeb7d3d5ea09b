# shellcheck shell=bash
# What the command's tests share. They run in their scratch folder, on the CPU.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

cd "$scratch" || exit 99
export VOXSPAN_DEVICES=cpu
python=${PYTHON_OPENVDB:-$(command -v python3)} || skip_all "no python3 to read JSON with"
corpus=${VOXSPAN_CORPUS:+$VOXSPAN_CORPUS/vdb}

# The level set of a ball of radius 10 voxels.
# shellcheck disable=SC2034 # the tests use it
ball=(--sphere radius=10 voxel=1)

voxspan() {
    "${VOXSPAN:?}" "$@"
}

# given ARGUMENT...: runs the command to make a test's input.
given() {
    voxspan "$@" || {
        echo "Bail out! voxspan $*"
        exit 99
    }
}

# holds NAME EXPRESSION ARGUMENT...: the command prints strict JSON, of which the Python expression
# is true. It sees each line in `lines`, the last as `doc`, its `grids`, and the first of them as `g`;
# `firsts` has the first grid of each line, and `mesh` is the last line's.
holds() {
    local name=$1 expression=$2
    shift 2
    capture voxspan "$@"
    if ((status)); then
        not_ok "$name" "status $status from: $*" "$(cat "$err")"
    else
        check "$name" "$python" -S "$top_srcdir/tests/tools/holds.py" "$expression" "$out"
    fi
}

# radius_is NAME RADIUS TOLERANCE STEP...: the steps leave a ball, going by its volume.
radius_is() {
    holds "$1" "near(radius_of(g), $2, $3)" run "${@:4}" --measure
}

# misuse TEXT ARGUMENT...: the command line is refused as bad usage, with that text.
misuse() {
    local text=$1
    shift
    expect "refused: voxspan ${*//[^[:print:]]/?}" 2 "$text" voxspan "$@"
}

with_small_disk() {
    (ulimit -f 8 && "$VOXSPAN" "$@")
}

on_terminal() {
    "$python" -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$VOXSPAN" "$@" </dev/null
}

# cube_obj LOW HIGH: an OBJ file of the cube between those coordinates.
cube_obj() {
    printf 'v %s\n' {"$1","$2"}\ {"$1","$2"}\ {"$1","$2"}
    printf 'f %s\n' '1 2 4 3' '5 7 8 6' '1 5 6 2' '3 4 8 7' '1 3 7 5' '2 6 8 4'
}

# points_ply 'X Y Z RADIUS'...: a PLY file of points.
points_ply() {
    printf '%s\n' ply 'format ascii 1.0' "element vertex $#" 'property float '{x,y,z,radius} \
        end_header "$@"
}

# want_heavy NAME, have_corpus NAME, have_openvdb NAME, have_gpu NAME: otherwise they skip a test of
# that name.
want_heavy() {
    [[ -z ${VOXSPAN_TEST_SKIP_HEAVY:-} ]] || ! skip "$1" "VOXSPAN_TEST_SKIP_HEAVY is set"
}

have_corpus() {
    [[ -d $corpus ]] || ! skip "$1" "VOXSPAN_CORPUS is not set"
}

have_openvdb() {
    [[ ${PYTHON_OPENVDB:-} ]] || ! skip "$1" "no python with pyopenvdb"
}

have_gpu() {
    voxspan --devices cuda --memory peer devices >/dev/null 2>&1 || ! skip "$1" "no GPU"
}

# openvdb < SCRIPT: runs Python with pyopenvdb as vdb.
openvdb() {
    "$python" -c "import pyopenvdb as vdb
$(cat)"
}

# shows NAME EXPRESSION FILE.png...: the Python expression is true of the pictures; see pixels.py.
shows() {
    check "$1" "$python" -S "$top_srcdir/tests/tools/pixels.py" "${@:2}"
}

have_png() {
    grep -q 'define HAVE_PNG' "${top_builddir:?}/config.h"
}

# ones_nrrd SIDE: a dense file of a cube of that many voxels, all 1.
ones_nrrd() {
    printf '%s\n' NRRD0004 'type: uint8' 'dimension: 3' "sizes: $1 $1 $1" 'encoding: raw' ''
    head -c $(($1 ** 3)) /dev/zero | tr '\0' '\1'
}
