# Tests of eroding, pruning, clipping and connected components.

PIECES_TESTS = \
	tests/ops/pieces_fog \
	tests/ops/pieces_limits \
	tests/ops/pieces_solids

check_PROGRAMS += $(PIECES_TESTS)
TESTS += $(PIECES_TESTS) tests/tools/topology.sh
EXTRA_DIST += tests/tools/topology.sh

tests_ops_pieces_fog_SOURCES = tests/ops/pieces/fog.c
tests_ops_pieces_fog_LDADD = $(TEST_LIBS)
tests_ops_pieces_limits_SOURCES = tests/ops/pieces/limits.c
tests_ops_pieces_limits_LDADD = tests/sim/libjob.la $(LEVEL_SET_TEST_LIBS)
tests_ops_pieces_solids_SOURCES = tests/ops/pieces/solids.c
tests_ops_pieces_solids_LDADD = $(LEVEL_SET_TEST_LIBS)
