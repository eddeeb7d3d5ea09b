/* .nvdb files in memory. Everything here lasts until the end of the case. */
#ifndef TEST_IO_NVDB_MEMORY_FILES_H
#define TEST_IO_NVDB_MEMORY_FILES_H

#include "../files.h"

/* Where the payload begins in the file of one grid with no name, and places in a float buffer. */
enum {
    NVDB_PAYLOAD = 16 + 176 + 1,
    NVDB_TREE = 672,
    NVDB_ROOT = 736,
    NVDB_ROOT_SIZE = 64,
    NVDB_ENTRY_SIZE = 32,
    NVDB_UPPER_SIZE = 270400,
    NVDB_LOWER_SIZE = 33856,
    NVDB_LEAF_SIZE = 2144
};

#define NVDB_OPTIONS(...) (&SIZED(vxs_write_options, __VA_ARGS__))

test_bytes nvdb_write_all(vxs_grid *const *grids, size_t count, const vxs_write_options *options);
test_bytes nvdb_write(vxs_grid *grid, const vxs_write_options *options);
vxs_status nvdb_try_write(vxs_grid *grid, const vxs_write_options *options);

vxs_file *nvdb_open(test_bytes bytes);
vxs_grid *nvdb_read(test_bytes bytes, size_t position, vxs_device_mesh *device_mesh);

#endif
