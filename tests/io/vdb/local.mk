# Tests of .vdb files.

VDB_TESTS = \
	tests/io/vdb_damaged \
	tests/io/vdb_half \
	tests/io/vdb_labels \
	tests/io/vdb_large \
	tests/io/vdb_points \
	tests/io/vdb_round_trip

check_PROGRAMS += $(VDB_TESTS)
TESTS += $(VDB_TESTS)

tests_io_vdb_damaged_SOURCES = tests/io/vdb/damaged.c
tests_io_vdb_damaged_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_vdb_half_SOURCES = tests/io/vdb/half.c
tests_io_vdb_half_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_vdb_labels_SOURCES = tests/io/vdb/labels.c
tests_io_vdb_labels_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_vdb_large_SOURCES = tests/io/vdb/large.c
tests_io_vdb_large_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_vdb_points_SOURCES = tests/io/vdb/points.c
tests_io_vdb_points_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_vdb_round_trip_SOURCES = tests/io/vdb/round_trip.c
tests_io_vdb_round_trip_LDADD = tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += tests/io/print_points
tests_io_print_points_SOURCES = tests/io/vdb/print_points.c
tests_io_print_points_LDADD = $(TEST_LIBS)

VDB_SHELL_TESTS = tests/io/vdb/openvdb.sh tests/io/vdb/openvdb_types.sh
TESTS += $(VDB_SHELL_TESTS)
EXTRA_DIST += $(VDB_SHELL_TESTS) tests/io/vdb/against_openvdb.py tests/io/vdb/old_versions.py \
	tests/io/vdb/point_reference.hpp tests/io/vdb/reference.cpp tests/io/vdb/same_points.py

# Built by openvdb_types.sh.
CLEANFILES += tests/io/reference
