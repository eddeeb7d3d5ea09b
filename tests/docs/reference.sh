#!/bin/bash
# The manual's links resolve, and it names all that the command takes.
# shellcheck source=tests/tools/common.sh
. "${top_srcdir:?}/tests/tools/common.sh"

PYTHONPATH=$top_srcdir/tests/support "$python" -B -S "$top_srcdir/tests/docs/reference.py"
