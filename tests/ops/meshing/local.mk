# Tests of meshing, and a checker of manifolds that other tests share.

check_LTLIBRARIES += tests/ops/meshing/libmanifold.la
tests_ops_meshing_libmanifold_la_SOURCES = \
	tests/ops/meshing/manifold.c \
	tests/ops/meshing/manifold.h

MESHING_TEST_LIBS = tests/ops/meshing/libmanifold.la $(TEST_LIBS)

MESHING_TESTS = \
	tests/ops/meshing_fields

check_PROGRAMS += $(MESHING_TESTS)
TESTS += $(MESHING_TESTS)

tests_ops_meshing_fields_SOURCES = tests/ops/meshing/fields.c
tests_ops_meshing_fields_LDADD = $(MESHING_TEST_LIBS)
