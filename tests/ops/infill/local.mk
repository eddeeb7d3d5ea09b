# Tests of lattices inside solids.

check_PROGRAMS += tests/ops/infill_lattices
TESTS += tests/ops/infill_lattices

tests_ops_infill_lattices_SOURCES = tests/ops/infill/lattices.c
tests_ops_infill_lattices_LDADD = $(LEVEL_SET_TEST_LIBS)
