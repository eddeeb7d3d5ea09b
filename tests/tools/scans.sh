#!/bin/bash
# The steps on scans, beside NumPy and SciPy.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

[ -n "${PYTHON_OPENVDB:-}" ] || skip_all "no Python with pyopenvdb and numpy"
"$PYTHON_OPENVDB" -c 'import scipy' 2>/dev/null || skip_all "no SciPy"
export PYTHONPATH=$top_srcdir/tests/support${PYTHONPATH:+:$PYTHONPATH}
"$PYTHON_OPENVDB" -B "$top_srcdir/tests/tools/scans.py" "$scratch"
