# The public API as a whole. See docs/library.md.

ABI_TESTS = tests/abi/every_call tests/abi/first_view tests/abi/small_calls
tests_abi_every_call_SOURCES = tests/abi/every_call.c tests/abi/faults.c tests/abi/faults.h \
	tests/abi/one_rank.h
tests_abi_every_call_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_abi_first_view_LDADD = $(TEST_LIBS)
tests_abi_small_calls_LDADD = tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += $(ABI_TESTS)
TESTS += $(ABI_TESTS) tests/abi/pinned.sh
EXTRA_DIST += tests/abi/compare.awk tests/abi/declarations.awk tests/abi/describe.sh \
	tests/abi/pinned.sh tests/abi/pinned.txt
