# The public API as a whole. See docs/library.md.

API_TESTS = tests/api/every_call tests/api/small_calls
tests_api_every_call_SOURCES = tests/api/every_call.c tests/api/one_rank.h
tests_api_every_call_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_api_small_calls_LDADD = tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += $(API_TESTS)
TESTS += $(API_TESTS) tests/api/coverage.sh
EXTRA_DIST += tests/api/coverage.sh
