# Tests of mips, and of the state between two frames.

CACHE_TESTS = tests/ops/caches_interpolate tests/ops/caches_mips

check_PROGRAMS += $(CACHE_TESTS)
TESTS += $(CACHE_TESTS) tests/tools/caches.sh
EXTRA_DIST += tests/tools/caches.sh

tests_ops_caches_interpolate_SOURCES = tests/ops/caches/interpolate.c
tests_ops_caches_interpolate_LDADD = $(TEST_LIBS)
tests_ops_caches_mips_SOURCES = tests/ops/caches/mips.c
tests_ops_caches_mips_LDADD = $(TEST_LIBS)
