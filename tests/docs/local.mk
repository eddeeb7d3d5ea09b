# Tests of the README and the manual.

docs_tests = tests/docs/examples.sh tests/docs/reference.sh

TESTS += $(docs_tests)
EXTRA_DIST += $(docs_tests) tests/docs/examples.py tests/docs/inputs.py tests/docs/pages.py \
	tests/docs/reference.py tests/docs/shrink.py tests/docs/stand_ins.py
