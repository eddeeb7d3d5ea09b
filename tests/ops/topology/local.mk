# Tests of dilating, eroding, pruning, clipping and connected components.

TOPOLOGY_TESTS = \
	tests/ops/topology_dilate \
	tests/ops/topology_extend \
	tests/ops/topology_fog \
	tests/ops/topology_limits \
	tests/ops/topology_solids

check_PROGRAMS += $(TOPOLOGY_TESTS)
TESTS += $(TOPOLOGY_TESTS) tests/tools/topology.sh
EXTRA_DIST += tests/tools/topology.sh

tests_ops_topology_dilate_SOURCES = tests/ops/topology/dilate.c
tests_ops_topology_dilate_LDADD = $(TEST_LIBS)
tests_ops_topology_extend_SOURCES = tests/ops/topology/extend.c
tests_ops_topology_extend_LDADD = $(TEST_LIBS)
tests_ops_topology_fog_SOURCES = tests/ops/topology/fog.c
tests_ops_topology_fog_LDADD = $(TEST_LIBS)
tests_ops_topology_limits_SOURCES = tests/ops/topology/limits.c
tests_ops_topology_limits_LDADD = tests/sim/libjob.la $(LEVEL_SET_TEST_LIBS)
tests_ops_topology_solids_SOURCES = tests/ops/topology/solids.c
tests_ops_topology_solids_LDADD = $(LEVEL_SET_TEST_LIBS)
