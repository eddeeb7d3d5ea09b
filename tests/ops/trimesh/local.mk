# Tests of trimeshes and their level sets, against brute force.

check_LTLIBRARIES += tests/ops/trimesh/libsoups.la
tests_ops_trimesh_libsoups_la_SOURCES = \
	tests/ops/trimesh/band_checks.c \
	tests/ops/trimesh/conversion.c \
	tests/ops/trimesh/conversion.h \
	tests/ops/trimesh/references.c \
	tests/ops/trimesh/soups.c \
	tests/ops/trimesh/soups.h

TRIMESH_TEST_LIBS = tests/ops/trimesh/libsoups.la $(LEVEL_SET_TEST_LIBS)

TRIMESH_TESTS = \
	tests/ops/trimesh_buffers \
	tests/ops/trimesh_corpus \
	tests/ops/trimesh_crowds \
	tests/ops/trimesh_damage \
	tests/ops/trimesh_distance \
	tests/ops/trimesh_errors \
	tests/ops/trimesh_failures \
	tests/ops/trimesh_flaws \
	tests/ops/trimesh_holes \
	tests/ops/trimesh_lost \
	tests/ops/trimesh_nesting \
	tests/ops/trimesh_parts \
	tests/ops/trimesh_repair \
	tests/ops/trimesh_winding

check_PROGRAMS += $(TRIMESH_TESTS)
TESTS += $(TRIMESH_TESTS)

tests_ops_trimesh_buffers_SOURCES = tests/ops/trimesh/buffers.c
tests_ops_trimesh_buffers_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_corpus_SOURCES = tests/ops/trimesh/corpus.c
tests_ops_trimesh_corpus_LDADD = tests/ops/meshing/libmanifold.la $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_crowds_SOURCES = tests/ops/trimesh/crowds.c
tests_ops_trimesh_crowds_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_damage_SOURCES = tests/ops/trimesh/damage.c
tests_ops_trimesh_damage_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_distance_SOURCES = tests/ops/trimesh/distance.c
tests_ops_trimesh_distance_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_errors_SOURCES = tests/ops/trimesh/errors.c
tests_ops_trimesh_errors_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_failures_SOURCES = tests/ops/trimesh/failures.c
tests_ops_trimesh_failures_LDADD = tests/sim/libjob.la $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_flaws_SOURCES = tests/ops/trimesh/flaws.c
tests_ops_trimesh_flaws_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_holes_SOURCES = tests/ops/trimesh/holes.c
tests_ops_trimesh_holes_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_lost_SOURCES = tests/ops/trimesh/lost.c
tests_ops_trimesh_lost_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_nesting_SOURCES = tests/ops/trimesh/nesting.c
tests_ops_trimesh_nesting_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_parts_SOURCES = tests/ops/trimesh/parts.c
tests_ops_trimesh_parts_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_repair_SOURCES = tests/ops/trimesh/repair.c
tests_ops_trimesh_repair_LDADD = $(TRIMESH_TEST_LIBS)
tests_ops_trimesh_winding_SOURCES = tests/ops/trimesh/winding.c
tests_ops_trimesh_winding_LDADD = $(TRIMESH_TEST_LIBS)
