#!/bin/bash
# --distance, --label and --regions of the command, against SciPy's ndimage.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

for python in "${PYTHON_OPENVDB:-python3}" python3 /usr/bin/python3; do
    if "$python" -c 'import scipy.ndimage' 2>/dev/null; then
        cd "$scratch" || exit 99
        PYTHONPATH=$top_srcdir/tests/support VOXSPAN_DEVICES=cpu \
            "$python" -B "$top_srcdir/tests/ops/labels/with_scipy.py"
        exit
    fi
done
skip_all "no Python with SciPy"
