#include "memory_files.h"

#include <stdlib.h>

test_bytes nvdb_write_all(vxs_grid *const *grids, size_t count, const vxs_write_options *options)
{
    vxs_bytes bytes;
    CHECK_OK(vxs_file_write_grids_memory(".nvdb", count, grids, options, &bytes));
    test_defer(free, bytes.data);
    return (test_bytes){bytes.data, bytes.size};
}

test_bytes nvdb_write(vxs_grid *grid, const vxs_write_options *options)
{
    return nvdb_write_all(&grid, 1, options);
}

vxs_status nvdb_try_write(vxs_grid *grid, const vxs_write_options *options)
{
    vxs_bytes bytes;
    vxs_status status = vxs_file_write_grids_memory(".nvdb", 1, &grid, options, &bytes);
    vxs_bytes_release(&bytes);
    return status;
}

static void close_file(void *file)
{
    vxs_file_release(file);
}

vxs_file *nvdb_open(test_bytes bytes)
{
    vxs_file *file = NULL;
    CHECK_OK(vxs_file_open_memory(".nvdb", bytes.size, bytes.data, &file));
    test_defer(close_file, file);
    return file;
}

vxs_grid *nvdb_read(test_bytes bytes, size_t position, vxs_device_mesh *device_mesh)
{
    vxs_file *file = nvdb_open(bytes);
    return MAKE_GRID(vxs_file_read_grid, file, position, device_mesh, NULL);
}
