# Tests of the filters, and of the rule for scans.

FILTER_TESTS = \
	tests/ops/filter_blur \
	tests/ops/filter_every_filter \
	tests/ops/filter_level_set \
	tests/ops/filter_mean_and_median \
	tests/ops/filter_scans

check_PROGRAMS += $(FILTER_TESTS)
TESTS += $(FILTER_TESTS)

tests_ops_filter_blur_SOURCES = tests/ops/filter/blur.c
tests_ops_filter_blur_LDADD = $(TEST_LIBS)
tests_ops_filter_every_filter_SOURCES = tests/ops/filter/every_filter.c
tests_ops_filter_every_filter_LDADD = $(TEST_LIBS)
tests_ops_filter_level_set_SOURCES = tests/ops/filter/level_set.c
tests_ops_filter_level_set_LDADD = $(TEST_LIBS)
tests_ops_filter_mean_and_median_SOURCES = tests/ops/filter/mean_and_median.c
tests_ops_filter_mean_and_median_LDADD = $(TEST_LIBS)
tests_ops_filter_scans_SOURCES = tests/ops/filter/scans.c
tests_ops_filter_scans_LDADD = $(TEST_LIBS)
