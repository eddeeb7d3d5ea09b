# Tests of advection. Samples and rays are tested with the views that they are built on.

SAMPLING_TESTS = \
	tests/ops/sampling_advect

check_PROGRAMS += $(SAMPLING_TESTS)
TESTS += $(SAMPLING_TESTS)

tests_ops_sampling_advect_SOURCES = tests/ops/sampling/advect.c
tests_ops_sampling_advect_LDADD = tests/view/libfields.la $(TEST_LIBS)
