# Tests of meshing, and a checker of manifolds that other tests share.

check_LTLIBRARIES += tests/ops/meshing/libmanifold.la
tests_ops_meshing_libmanifold_la_SOURCES = \
	tests/ops/meshing/crossings.c \
	tests/ops/meshing/crossings.h \
	tests/ops/meshing/manifold.c \
	tests/ops/meshing/manifold.h \
	tests/ops/meshing/parts.c \
	tests/ops/meshing/parts.h

MESHING_TEST_LIBS = tests/ops/meshing/libmanifold.la $(TEST_LIBS)

MESHING_TESTS = \
	tests/ops/meshing_band \
	tests/ops/meshing_errors \
	tests/ops/meshing_fields \
	tests/ops/meshing_shapes \
	tests/ops/meshing_sharp \
	tests/ops/meshing_small

check_PROGRAMS += $(MESHING_TESTS)
TESTS += $(MESHING_TESTS)

tests_ops_meshing_band_SOURCES = tests/ops/meshing/band.c
tests_ops_meshing_band_LDADD = $(MESHING_TEST_LIBS)
tests_ops_meshing_errors_SOURCES = tests/ops/meshing/errors.c
tests_ops_meshing_errors_LDADD = $(MESHING_TEST_LIBS)
tests_ops_meshing_fields_SOURCES = tests/ops/meshing/fields.c
tests_ops_meshing_fields_LDADD = $(MESHING_TEST_LIBS)
tests_ops_meshing_shapes_SOURCES = tests/ops/meshing/shapes.c
tests_ops_meshing_shapes_LDADD = $(MESHING_TEST_LIBS)
tests_ops_meshing_sharp_SOURCES = tests/ops/meshing/sharp.c
tests_ops_meshing_sharp_LDADD = $(MESHING_TEST_LIBS)
tests_ops_meshing_small_SOURCES = tests/ops/meshing/small.c
tests_ops_meshing_small_LDADD = $(MESHING_TEST_LIBS)
