# Tests of solids from points and volumes, and of filling cavities.

SOLIDS_TESTS = \
	tests/ops/solids_cavities \
	tests/ops/solids_points \
	tests/ops/solids_volume

check_PROGRAMS += $(SOLIDS_TESTS)
TESTS += $(SOLIDS_TESTS)

SOLIDS_TEST_SOURCES = tests/ops/solids/dense.c tests/ops/solids/dense.h

tests_ops_solids_cavities_SOURCES = tests/ops/solids/cavities.c $(SOLIDS_TEST_SOURCES)
tests_ops_solids_cavities_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_solids_points_SOURCES = tests/ops/solids/points.c $(SOLIDS_TEST_SOURCES)
tests_ops_solids_points_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_solids_volume_SOURCES = tests/ops/solids/volume.c $(SOLIDS_TEST_SOURCES)
tests_ops_solids_volume_LDADD = $(LEVEL_SET_TEST_LIBS)
