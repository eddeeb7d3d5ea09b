#!/bin/bash
# 3MF files that are made here, by trimesh and by PrusaSlicer, and ours as those two read them.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

[ -n "${PYTHON_OPENVDB:-}" ] || skip_all "no Python with pyopenvdb and numpy"
grep -q 'define HAVE_3MF' "${top_builddir:?}/config.h" || skip_all "built without libzip and expat"
export PYTHONPATH=$top_srcdir/tests/support:$top_srcdir/tests/io/dense${PYTHONPATH:+:$PYTHONPATH}
"$PYTHON_OPENVDB" -B "$top_srcdir/tests/io/scene/threemf.py" "$scratch"
