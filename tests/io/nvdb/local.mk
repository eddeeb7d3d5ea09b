# Tests of .nvdb files.

NVDB_TESTS = tests/io/nvdb_quantize tests/io/nvdb_read tests/io/nvdb_round_trip
NVDB_TEST_SOURCES = tests/io/nvdb/memory_files.c tests/io/nvdb/memory_files.h tests/io/nvdb/places.h
tests_io_nvdb_quantize_SOURCES = tests/io/nvdb/quantize.c $(NVDB_TEST_SOURCES)
tests_io_nvdb_quantize_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_nvdb_read_SOURCES = tests/io/nvdb/read.c $(NVDB_TEST_SOURCES)
tests_io_nvdb_read_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_nvdb_round_trip_SOURCES = tests/io/nvdb/round_trip.c $(NVDB_TEST_SOURCES)
tests_io_nvdb_round_trip_LDADD = tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += $(NVDB_TESTS)
TESTS += $(NVDB_TESTS) tests/io/nvdb/nanovdb.sh
EXTRA_DIST += tests/io/nvdb/against_nanovdb.py tests/io/nvdb/buffers.py tests/io/nvdb/nanovdb.sh \
	tests/support/tap.py
