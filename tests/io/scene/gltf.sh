#!/bin/bash
# glTF files that are made here and by trimesh, and ours as trimesh reads them.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

[ -n "${PYTHON_OPENVDB:-}" ] || skip_all "no Python with pyopenvdb and numpy"
grep -q 'define HAVE_GLTF' "${top_builddir:?}/config.h" || skip_all "built without Jansson"
export PYTHONPATH=$top_srcdir/tests/support:$top_srcdir/tests/io/dense${PYTHONPATH:+:$PYTHONPATH}
"$PYTHON_OPENVDB" -B "$top_srcdir/tests/io/scene/gltf.py" "$scratch"
