# Tests of view.h, and of the batched calls that are built on it.

check_LTLIBRARIES += tests/view/libfields.la
tests_view_libfields_la_SOURCES = tests/view/fields.c tests/view/fields.h

VIEW_TESTS = tests/view/compact tests/view/hits tests/view/samples tests/view/segments
tests_view_compact_LDADD = tests/view/libfields.la $(TEST_LIBS)
tests_view_hits_LDADD = tests/view/libfields.la $(TEST_LIBS)
tests_view_samples_LDADD = tests/view/libfields.la $(TEST_LIBS)
tests_view_segments_LDADD = tests/view/libfields.la $(TEST_LIBS)

tests_view_probe_SOURCES = tests/view/probe.c tests/view/record.h
tests_view_probe_LDADD = $(TEST_LIBS)

# The library already compiles view.h with everything inlined, which takes ten times as long.
VIEW_CPPFLAGS = $(AM_CPPFLAGS) -U__OPTIMIZE__ -U_FORTIFY_SOURCE
tests_view_compact_CPPFLAGS = $(VIEW_CPPFLAGS)
tests_view_hits_CPPFLAGS = $(VIEW_CPPFLAGS)
tests_view_probe_CPPFLAGS = $(VIEW_CPPFLAGS)
tests_view_samples_CPPFLAGS = $(VIEW_CPPFLAGS)
tests_view_segments_CPPFLAGS = $(VIEW_CPPFLAGS)

check_PROGRAMS += $(VIEW_TESTS) tests/view/probe
TESTS += $(VIEW_TESTS) tests/view/compilers.sh tests/view/nanovdb.sh
EXTRA_DIST += tests/view/compilers.sh tests/view/nanovdb.sh tests/view/nanovdb_judge.cpp \
	tests/view/user.c

check_PROGRAMS += tests/view/media
TESTS += tests/view/media
tests_view_media_LDADD = tests/view/libfields.la $(TEST_LIBS)
tests_view_media_CPPFLAGS = $(VIEW_CPPFLAGS)
