# Tests of level sets from points and lines.

POINT_TESTS = \
	tests/ops/points_balls \
	tests/ops/points_struts

check_PROGRAMS += $(POINT_TESTS)
TESTS += $(POINT_TESTS)

tests_ops_points_balls_SOURCES = tests/ops/points/balls.c
tests_ops_points_balls_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_points_struts_SOURCES = tests/ops/points/struts.c
tests_ops_points_struts_LDADD = $(LEVEL_SET_TEST_LIBS)
