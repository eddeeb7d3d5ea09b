# Tests of fog advection.

ADVECT_TESTS = \
	tests/ops/advect_fog

check_PROGRAMS += $(ADVECT_TESTS)
TESTS += $(ADVECT_TESTS)

tests_ops_advect_fog_SOURCES = tests/ops/advect/fog.c
tests_ops_advect_fog_LDADD = tests/view/libfields.la $(TEST_LIBS)
