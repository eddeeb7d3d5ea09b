# Tests of level sets from points.

POINT_TESTS = \
	tests/ops/points_balls

check_PROGRAMS += $(POINT_TESTS)
TESTS += $(POINT_TESTS)

tests_ops_points_balls_SOURCES = tests/ops/points/balls.c
tests_ops_points_balls_LDADD = $(LEVEL_SET_TEST_LIBS)
