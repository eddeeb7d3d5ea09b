# Tests of the differential operators.

OPERATOR_TESTS = \
	tests/ops/operators_band \
	tests/ops/operators_extremes \
	tests/ops/operators_failures \
	tests/ops/operators_laplacian \
	tests/ops/operators_values

check_PROGRAMS += $(OPERATOR_TESTS)
TESTS += $(OPERATOR_TESTS)

OPERATOR_TEST_SOURCES = tests/ops/operators/reference.c tests/ops/operators/reference.h

tests_ops_operators_band_SOURCES = tests/ops/operators/band.c $(OPERATOR_TEST_SOURCES)
tests_ops_operators_band_LDADD = $(TEST_LIBS)
tests_ops_operators_extremes_SOURCES = tests/ops/operators/extremes.c $(OPERATOR_TEST_SOURCES)
tests_ops_operators_extremes_LDADD = $(TEST_LIBS)
tests_ops_operators_failures_SOURCES = tests/ops/operators/failures.c $(OPERATOR_TEST_SOURCES)
tests_ops_operators_failures_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_ops_operators_laplacian_SOURCES = tests/ops/operators/laplacian.c
tests_ops_operators_laplacian_LDADD = $(TEST_LIBS)
tests_ops_operators_values_SOURCES = tests/ops/operators/values.c $(OPERATOR_TEST_SOURCES)
tests_ops_operators_values_LDADD = $(TEST_LIBS)
