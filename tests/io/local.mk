# Tests of the file formats.

check_LTLIBRARIES += tests/io/libfiles.la
tests_io_libfiles_la_SOURCES = tests/io/files.c tests/io/files.h \
	tests/io/trimesh_files.c tests/io/trimesh_files.h

IO_TESTS = tests/io/damaged tests/io/labels tests/io/output tests/io/round_trip \
	tests/io/polygons tests/io/trimesh_damaged tests/io/trimesh_read tests/io/trimesh_write
tests_io_damaged_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_labels_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_output_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_round_trip_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_polygons_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_trimesh_damaged_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_trimesh_read_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_trimesh_write_LDADD = tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += $(IO_TESTS)
TESTS += $(IO_TESTS) tests/io/openvdb.sh tests/io/openvdb_types.sh
EXTRA_DIST += tests/io/against_openvdb.py tests/io/openvdb.sh tests/io/openvdb_types.sh \
	tests/io/reference.cpp

# Built by openvdb_types.sh.
CLEANFILES += tests/io/reference
