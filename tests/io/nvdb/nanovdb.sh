#!/bin/bash
# .nvdb files to and from NanoVDB's tools, and from a generator of what those cannot make.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

[ -n "${PYTHON_OPENVDB:-}" ] || skip_all "no Python with pyopenvdb and numpy"
export PYTHONPATH=$top_srcdir/tests/support${PYTHONPATH:+:$PYTHONPATH}
"$PYTHON_OPENVDB" -B "$top_srcdir/tests/io/nvdb/against_nanovdb.py" "$scratch"
