# Tests of arithmetic between two grids, and of expressions.

ARITHMETIC_TESTS = \
	tests/ops/arithmetic_band \
	tests/ops/arithmetic_calculate \
	tests/ops/arithmetic_functions \
	tests/ops/arithmetic_implicit \
	tests/ops/arithmetic_language \
	tests/ops/arithmetic_noise \
	tests/ops/arithmetic_pair \
	tests/ops/arithmetic_several \
	tests/ops/arithmetic_smooth

check_PROGRAMS += $(ARITHMETIC_TESTS)
TESTS += $(ARITHMETIC_TESTS)

ARITHMETIC_TEST_SOURCES = tests/ops/arithmetic/common.c tests/ops/arithmetic/common.h

tests_ops_arithmetic_band_SOURCES = tests/ops/arithmetic/band.c $(ARITHMETIC_TEST_SOURCES)
tests_ops_arithmetic_band_LDADD = $(TEST_LIBS)
tests_ops_arithmetic_calculate_SOURCES = tests/ops/arithmetic/calculate.c $(ARITHMETIC_TEST_SOURCES)
tests_ops_arithmetic_calculate_LDADD = $(TEST_LIBS)
tests_ops_arithmetic_functions_SOURCES = tests/ops/arithmetic/functions.c $(ARITHMETIC_TEST_SOURCES)
tests_ops_arithmetic_functions_LDADD = $(TEST_LIBS)
tests_ops_arithmetic_implicit_SOURCES = tests/ops/arithmetic/implicit.c $(ARITHMETIC_TEST_SOURCES)
tests_ops_arithmetic_implicit_LDADD = $(TEST_LIBS)
tests_ops_arithmetic_language_SOURCES = tests/ops/arithmetic/language.c $(ARITHMETIC_TEST_SOURCES)
tests_ops_arithmetic_language_LDADD = $(TEST_LIBS)
tests_ops_arithmetic_pair_SOURCES = tests/ops/arithmetic/pair.c $(ARITHMETIC_TEST_SOURCES)
tests_ops_arithmetic_pair_LDADD = $(TEST_LIBS)
tests_ops_arithmetic_noise_SOURCES = tests/ops/arithmetic/noise.c $(ARITHMETIC_TEST_SOURCES)
tests_ops_arithmetic_noise_LDADD = $(TEST_LIBS)
tests_ops_arithmetic_several_SOURCES = tests/ops/arithmetic/several.c $(ARITHMETIC_TEST_SOURCES)
tests_ops_arithmetic_several_LDADD = $(TEST_LIBS)
tests_ops_arithmetic_smooth_SOURCES = tests/ops/arithmetic/smooth.c $(ARITHMETIC_TEST_SOURCES)
tests_ops_arithmetic_smooth_LDADD = $(TEST_LIBS)
