# Tests of the dense formats.

DENSE_TESTS = tests/io/dense_headers tests/io/dense_round_trip
tests_io_dense_headers_SOURCES = tests/io/dense/headers.c
tests_io_dense_headers_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_dense_round_trip_SOURCES = tests/io/dense/round_trip.c
tests_io_dense_round_trip_LDADD = tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += $(DENSE_TESTS)
TESTS += $(DENSE_TESTS) tests/io/dense/references.sh
EXTRA_DIST += tests/io/dense/against_references.py tests/io/dense/references.sh
