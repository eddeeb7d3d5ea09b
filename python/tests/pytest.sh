#!/bin/bash
# Runs test_*.py on the assembled package.
# shellcheck disable=SC2154 # make sets these
. "$top_srcdir/tests/support/tap.sh"

python=${PYTHON:-python3}
[[ -z ${PYTHON_SKIP-} ]] || skip_all "$PYTHON_SKIP"
if [[ -z ${VOXSPAN_TEST_NEEDS_PEERS-} ]] && ! "$python" -c 'import numpy, pytest' 2>/dev/null; then
    skip_all "$python lacks NumPy or pytest: install python3-numpy and python3-pytest"
fi

# TAP goes to descriptor 3. pytest's own report becomes comments, so that no line of it is taken for a result.
export PYTHONPATH=$top_builddir/python/package:$top_srcdir/python/tests${PYTHONPATH:+:$PYTHONPATH}
export PYTHONDONTWRITEBYTECODE=1
exec 3>&1
env -C "$scratch" "$python" -m pytest --quiet -p tap_report -p no:cacheprovider \
    --basetemp "$scratch/pytest" "$top_srcdir/python/tests" >"$out" 2>&1
status=$?
sed 's/^/# /' "$out"
exit $status
