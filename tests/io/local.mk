# What the tests of all file formats share.

check_LTLIBRARIES += tests/io/libfiles.la
tests_io_libfiles_la_SOURCES = tests/io/files.c tests/io/files.h \
	tests/io/trimesh/trimeshes.c tests/io/trimesh/trimeshes.h

check_PROGRAMS += tests/io/output
TESTS += tests/io/output
tests_io_output_LDADD = tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += tests/io/part
TESTS += tests/io/part
tests_io_part_LDADD = tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += tests/io/released_trees
tests_io_released_trees_SOURCES = tests/io/released/trees.c
tests_io_released_trees_LDADD = tests/io/libfiles.la $(TEST_LIBS)

TESTS += tests/io/released/opens.sh tests/io/released_trees
EXTRA_DIST += tests/io/released/opens.sh tests/io/released/0.1 tests/io/released/0.2
