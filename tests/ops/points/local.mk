# Tests of level sets from points and lines.

POINT_TESTS = \
	tests/ops/points_balls \
	tests/ops/points_liquid \
	tests/ops/points_splat \
	tests/ops/points_struts

check_PROGRAMS += $(POINT_TESTS)
TESTS += $(POINT_TESTS)

tests_ops_points_balls_SOURCES = tests/ops/points/balls.c tests/ops/points/clouds.h
tests_ops_points_balls_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_points_liquid_SOURCES = tests/ops/points/liquid.c tests/ops/points/clouds.h
tests_ops_points_liquid_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_points_splat_SOURCES = tests/ops/points/splat.c tests/ops/points/clouds.h
tests_ops_points_splat_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_points_struts_SOURCES = tests/ops/points/struts.c tests/ops/points/clouds.h
tests_ops_points_struts_LDADD = $(LEVEL_SET_TEST_LIBS)
