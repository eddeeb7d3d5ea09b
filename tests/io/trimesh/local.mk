# Tests of the files of triangles and points.

TRIMESH_FILE_TESTS = \
	tests/io/trimesh_attributes \
	tests/io/trimesh_damaged \
	tests/io/trimesh_pieces \
	tests/io/trimesh_polygons \
	tests/io/trimesh_read \
	tests/io/trimesh_tables \
	tests/io/trimesh_write

check_PROGRAMS += $(TRIMESH_FILE_TESTS)
TESTS += $(TRIMESH_FILE_TESTS)

tests_io_trimesh_attributes_SOURCES = tests/io/trimesh/attributes.c
tests_io_trimesh_attributes_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_trimesh_damaged_SOURCES = tests/io/trimesh/damaged.c
tests_io_trimesh_damaged_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_trimesh_pieces_SOURCES = tests/io/trimesh/pieces.c
tests_io_trimesh_pieces_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_trimesh_polygons_SOURCES = tests/io/trimesh/polygons.c
tests_io_trimesh_polygons_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_trimesh_read_SOURCES = tests/io/trimesh/read.c
tests_io_trimesh_read_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_trimesh_tables_SOURCES = tests/io/trimesh/tables.c
tests_io_trimesh_tables_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_trimesh_write_SOURCES = tests/io/trimesh/write.c
tests_io_trimesh_write_LDADD = tests/io/libfiles.la $(TEST_LIBS)
