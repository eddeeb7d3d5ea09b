/* .nvdb files in memory. Everything here lasts until the end of the case. */
#ifndef TEST_IO_NVDB_MEMORY_FILES_H
#define TEST_IO_NVDB_MEMORY_FILES_H

#include "../files.h"
#include "places.h"

#define NVDB_OPTIONS(...) (&SIZED(vxs_write_options, __VA_ARGS__))

test_bytes nvdb_write_all(vxs_grid *const *grids, size_t count, const vxs_write_options *options);
test_bytes nvdb_write(vxs_grid *grid, const vxs_write_options *options);
vxs_status nvdb_try_write(vxs_grid *grid, const vxs_write_options *options);

vxs_file *nvdb_open(test_bytes bytes);
vxs_grid *nvdb_read(test_bytes bytes, size_t position, vxs_device_mesh *device_mesh);

#endif
