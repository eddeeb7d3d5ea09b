# Tests of NanoVDB buffers in memory.

check_LTLIBRARIES += tests/ops/nanovdb/libbuffers.la
tests_ops_nanovdb_libbuffers_la_SOURCES = tests/ops/nanovdb/buffers.c tests/ops/nanovdb/buffers.h
NANOVDB_LIBS = tests/ops/nanovdb/libbuffers.la $(TEST_LIBS)

NANOVDB_TESTS = tests/ops/nanovdb_foreign tests/ops/nanovdb_round_trip tests/sim/nanovdb
tests_ops_nanovdb_foreign_SOURCES = tests/ops/nanovdb/foreign.c
tests_ops_nanovdb_foreign_LDADD = $(NANOVDB_LIBS)
tests_ops_nanovdb_round_trip_SOURCES = tests/ops/nanovdb/round_trip.c
tests_ops_nanovdb_round_trip_LDADD = $(NANOVDB_LIBS)
tests_sim_nanovdb_SOURCES = tests/ops/nanovdb/simulated.c
tests_sim_nanovdb_LDADD = tests/sim/libjob.la $(NANOVDB_LIBS)

if HAVE_CUDA
NANOVDB_TESTS += tests/gpu/nanovdb
tests_gpu_nanovdb_SOURCES = tests/ops/nanovdb/gpu.c
tests_gpu_nanovdb_LDADD = tests/ops/nanovdb/libbuffers.la $(GPU_TEST_LIBS)
endif

check_PROGRAMS += $(NANOVDB_TESTS)
TESTS += $(NANOVDB_TESTS) tests/ops/nanovdb/judge.sh
AM_TESTS_ENVIRONMENT += export TEST_LINK='$(CC) $(OPENMP_CFLAGS) $(CFLAGS) $(LDFLAGS)';
EXTRA_DIST += tests/ops/nanovdb/judge.cpp tests/ops/nanovdb/judge.sh
CLEANFILES += tests/ops/nanovdb_judge.o
