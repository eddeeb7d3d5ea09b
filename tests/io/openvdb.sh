#!/bin/bash
# Files that pass through the command, as OpenVDB reads them.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

[ -n "${PYTHON_OPENVDB:-}" ] || skip_all "no Python with pyopenvdb and numpy"
"$PYTHON_OPENVDB" "$top_srcdir/tests/io/against_openvdb.py" "$scratch"
