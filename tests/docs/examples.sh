#!/bin/bash
# The commands that the README and the manual show do run, and print what is shown.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

"$python" -B -S "$top_srcdir/tests/docs/examples.py" "$@"
