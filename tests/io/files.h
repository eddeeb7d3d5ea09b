/* Files for tests. Everything here lasts until the end of the case. */
#ifndef TEST_IO_FILES_H
#define TEST_IO_FILES_H

#include "../support/test.h"

typedef struct test_bytes {
    unsigned char *data;
    size_t size;
} test_bytes;

/* Places in a .vdb file that has no metadata of its own. */
enum {
    TEST_VDB_VERSION = 8,
    TEST_VDB_HAS_OFFSETS = 20,
    TEST_VDB_UUID = 21,
    TEST_VDB_METADATA_COUNT = 57,
    TEST_VDB_GRID_COUNT = 61,
    TEST_VDB_FIRST_GRID = 65
};

/* Places that belong to one grid of such a file. */
typedef struct test_vdb_grid {
    size_t offsets; /* where the three below are stated */
    size_t flags, buffers, end;
} test_vdb_grid;

/* The codecs of this build. */
extern const vxs_codec test_codecs[];
extern const size_t test_codec_count;

/* Makes a new, empty folder the current one. */
void test_enter_folder(void);
size_t test_count_folder_entries(void);

/* A device mesh for cases in which the machine plays no part. */
vxs_device_mesh *test_cpu(uint32_t threads);

test_bytes test_load(const char *path);
void test_save(const char *path, const void *data, size_t size);

/* Writes one grid, and returns the file's bytes. */
test_bytes test_write_grid(const char *path, vxs_grid *grid, vxs_codec codec, vxs_half half);

vxs_file *test_open(const char *path);
vxs_grid *test_read_grid(const char *path, size_t position, vxs_device_mesh *device_mesh);

/* The offset just after the first occurrence of the text. */
size_t test_offset_after(test_bytes bytes, const char *text);
test_vdb_grid test_locate_grid(test_bytes bytes, size_t position);

/* A float model with background 2 and the active value 5 at (1, 2, 3). */
test_model *test_one_voxel_model(const char *name);

/* A float model of 2,500 leaves, which one thread takes in more than one batch. */
test_model *test_many_leaves(void);

#endif
