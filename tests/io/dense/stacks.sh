#!/bin/bash
# MRC, TIFF, MetaImage and raw files, as mrcfile, tifffile and ITK write and read them.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

[ -n "${PYTHON_OPENVDB:-}" ] || skip_all "no Python with pyopenvdb and numpy"
export PYTHONPATH=$top_srcdir/tests/support${PYTHONPATH:+:$PYTHONPATH}
"$PYTHON_OPENVDB" -B "$top_srcdir/tests/io/dense/stacks.py" "$scratch"
