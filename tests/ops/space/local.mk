# Tests of resampling and moving.

SPACE_TESTS = \
	tests/ops/space_attributes \
	tests/ops/space_motion \
	tests/ops/space_resample \
	tests/ops/space_solids

check_PROGRAMS += $(SPACE_TESTS)
TESTS += $(SPACE_TESTS)

SPACE_TEST_SOURCES = tests/ops/space/spaces.c tests/ops/space/spaces.h

tests_ops_space_attributes_SOURCES = tests/ops/space/attributes.c
tests_ops_space_attributes_LDADD = $(TEST_LIBS)
tests_ops_space_motion_SOURCES = tests/ops/space/motion.c $(SPACE_TEST_SOURCES)
tests_ops_space_motion_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_space_resample_SOURCES = tests/ops/space/resample.c $(SPACE_TEST_SOURCES)
tests_ops_space_resample_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_space_solids_SOURCES = tests/ops/space/solids.c $(SPACE_TEST_SOURCES)
tests_ops_space_solids_LDADD = $(LEVEL_SET_TEST_LIBS)
