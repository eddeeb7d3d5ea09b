# Tests of the level-set operations, against exact solids.

check_LTLIBRARIES += tests/ops/levelset/libsolids.la
tests_ops_levelset_libsolids_la_SOURCES = \
	tests/ops/levelset/dense.c \
	tests/ops/levelset/dense.h \
	tests/ops/levelset/operations.c \
	tests/ops/levelset/operations.h \
	tests/ops/levelset/solid_checks.c \
	tests/ops/levelset/solids.c \
	tests/ops/levelset/solids.h

LEVEL_SET_TEST_LIBS = tests/ops/levelset/libsolids.la $(TEST_LIBS)

# Programs find the simulated driver from one folder below tests/.
LEVEL_SET_TESTS = \
	tests/ops/levelset_advect \
	tests/ops/levelset_assemblies \
	tests/ops/levelset_cavities \
	tests/ops/levelset_combine \
	tests/ops/levelset_distance \
	tests/ops/levelset_enright \
	tests/ops/levelset_errors \
	tests/ops/levelset_every_operation \
	tests/ops/levelset_long_runs \
	tests/ops/levelset_measure \
	tests/ops/levelset_morph \
	tests/ops/levelset_normalize \
	tests/ops/levelset_offset \
	tests/ops/levelset_redistance \
	tests/ops/levelset_smooth \
	tests/ops/levelset_thickness \
	tests/ops/levelset_volume

check_PROGRAMS += $(LEVEL_SET_TESTS)
TESTS += $(LEVEL_SET_TESTS)

tests_ops_levelset_advect_SOURCES = tests/ops/levelset/advect.c
tests_ops_levelset_advect_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_assemblies_SOURCES = tests/ops/levelset/assemblies.c
tests_ops_levelset_assemblies_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_cavities_SOURCES = tests/ops/levelset/cavities.c
tests_ops_levelset_cavities_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_combine_SOURCES = tests/ops/levelset/combine.c
tests_ops_levelset_combine_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_distance_SOURCES = tests/ops/levelset/distance.c
tests_ops_levelset_distance_LDADD = tests/ops/meshing/libmanifold.la $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_enright_SOURCES = tests/ops/levelset/enright.c
tests_ops_levelset_enright_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_errors_SOURCES = tests/ops/levelset/errors.c
tests_ops_levelset_errors_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_every_operation_SOURCES = tests/ops/levelset/every_operation.c
tests_ops_levelset_every_operation_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_long_runs_SOURCES = tests/ops/levelset/long_runs.c
tests_ops_levelset_long_runs_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_measure_SOURCES = tests/ops/levelset/measure.c
tests_ops_levelset_measure_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_morph_SOURCES = tests/ops/levelset/morph.c
tests_ops_levelset_morph_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_normalize_SOURCES = tests/ops/levelset/normalize.c
tests_ops_levelset_normalize_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_offset_SOURCES = tests/ops/levelset/offset.c
tests_ops_levelset_offset_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_redistance_SOURCES = tests/ops/levelset/redistance.c
tests_ops_levelset_redistance_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_smooth_SOURCES = tests/ops/levelset/smooth.c
tests_ops_levelset_smooth_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_thickness_SOURCES = tests/ops/levelset/thickness.c
tests_ops_levelset_thickness_LDADD = $(LEVEL_SET_TEST_LIBS)
tests_ops_levelset_volume_SOURCES = tests/ops/levelset/volume.c
tests_ops_levelset_volume_LDADD = $(LEVEL_SET_TEST_LIBS)
