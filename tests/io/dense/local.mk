# Tests of the dense formats.

DENSE_TESTS = tests/io/dense_batches tests/io/dense_headers tests/io/dense_round_trip
tests_io_dense_batches_SOURCES = tests/io/dense/batches.c
tests_io_dense_batches_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_dense_headers_SOURCES = tests/io/dense/headers.c
tests_io_dense_headers_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_dense_round_trip_SOURCES = tests/io/dense/round_trip.c
tests_io_dense_round_trip_LDADD = tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += $(DENSE_TESTS)
DENSE_SHELL_TESTS = tests/io/dense/copies.sh tests/io/dense/references.sh \
	tests/io/dense/stacks.sh
TESTS += $(DENSE_TESTS) $(DENSE_SHELL_TESTS)
EXTRA_DIST += $(DENSE_SHELL_TESTS) tests/io/dense/against_references.py tests/io/dense/copies.py \
	tests/io/dense/peers.py tests/io/dense/stacks.py
