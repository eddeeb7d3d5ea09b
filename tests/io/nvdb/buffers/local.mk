# Tests of NanoVDB buffers in memory.

check_LTLIBRARIES += tests/io/nvdb/buffers/libbuffers.la
tests_io_nvdb_buffers_libbuffers_la_SOURCES = tests/io/nvdb/buffers/buffers.c tests/io/nvdb/buffers/buffers.h
NANOVDB_LIBS = tests/io/nvdb/buffers/libbuffers.la $(TEST_LIBS)

NANOVDB_TESTS = tests/io/nvdb_buffer_foreign tests/io/nvdb_buffer_round_trip tests/sim/nanovdb
tests_io_nvdb_buffer_foreign_SOURCES = tests/io/nvdb/buffers/foreign.c
tests_io_nvdb_buffer_foreign_LDADD = $(NANOVDB_LIBS)
tests_io_nvdb_buffer_round_trip_SOURCES = tests/io/nvdb/buffers/round_trip.c
tests_io_nvdb_buffer_round_trip_LDADD = $(NANOVDB_LIBS)
tests_sim_nanovdb_SOURCES = tests/io/nvdb/buffers/simulated.c
tests_sim_nanovdb_LDADD = tests/sim/libjob.la $(NANOVDB_LIBS)

if HAVE_CUDA
NANOVDB_TESTS += tests/gpu/nanovdb
tests_gpu_nanovdb_SOURCES = tests/io/nvdb/buffers/gpu.c
tests_gpu_nanovdb_LDADD = tests/io/nvdb/buffers/libbuffers.la $(GPU_TEST_LIBS)
endif

check_PROGRAMS += $(NANOVDB_TESTS)
TESTS += $(NANOVDB_TESTS) tests/io/nvdb/buffers/judge.sh
AM_TESTS_ENVIRONMENT += export TEST_LINK='$(CC) $(OPENMP_CFLAGS) $(CFLAGS) $(LDFLAGS)';
EXTRA_DIST += tests/io/nvdb/buffers/judge.cpp tests/io/nvdb/buffers/judge.sh
CLEANFILES += tests/io/nvdb_buffer_judge.o
