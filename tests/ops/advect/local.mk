# Tests of fog advection.

ADVECT_TESTS = \
	tests/ops/advect_fog \
	tests/ops/advect_sparse

check_PROGRAMS += $(ADVECT_TESTS)
TESTS += $(ADVECT_TESTS)

tests_ops_advect_fog_SOURCES = tests/ops/advect/fog.c
tests_ops_advect_fog_LDADD = tests/view/libfields.la $(TEST_LIBS)
tests_ops_advect_sparse_SOURCES = tests/ops/advect/sparse.c
tests_ops_advect_sparse_LDADD = tests/view/libfields.la $(TEST_LIBS)
