/* Checked calls, and handles that last until the end of the case. */
#include "test.h"

static void release_grid(void *grid)
{
    vxs_grid_release(grid);
}

static void release_device_mesh(void *device_mesh)
{
    vxs_device_mesh_release(device_mesh);
}

static void release_array(void *array)
{
    vxs_array_release(array);
}

static void release_metadata(void *metadata)
{
    vxs_metadata_release(metadata);
}

vxs_grid *test_own_grid(vxs_grid *grid)
{
    CHECK(grid);
    test_defer(release_grid, grid);
    return grid;
}

vxs_device_mesh *test_own_device_mesh(vxs_device_mesh *device_mesh)
{
    test_defer(release_device_mesh, device_mesh);
    return device_mesh;
}

vxs_device_mesh *test_make_device_mesh(const vxs_device_mesh_options *options)
{
    vxs_device_mesh *device_mesh = NULL;
    CHECK_OK(vxs_device_mesh_create(options, &device_mesh));
    return test_own_device_mesh(device_mesh);
}

vxs_array *test_make_array(vxs_device_mesh *device_mesh, uint64_t count, size_t element_size,
                           const vxs_array_options *options)
{
    vxs_array *array = NULL;
    CHECK_OK(vxs_array_create(device_mesh, count, element_size, options, &array));
    test_defer(release_array, array);
    return array;
}

vxs_metadata *test_make_metadata(const vxs_metadata *source)
{
    vxs_metadata *metadata = NULL;
    CHECK_OK(vxs_metadata_create(source, &metadata));
    test_defer(release_metadata, metadata);
    return metadata;
}

vxs_device_mesh_info test_describe(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    CHECK_OK(vxs_device_mesh_describe(device_mesh, &info));
    return info;
}

vxs_grid_desc test_grid_desc(const vxs_grid *grid)
{
    vxs_grid_desc desc = {.struct_size = sizeof desc};
    CHECK_OK(vxs_grid_describe(grid, &desc));
    return desc;
}

vxs_statistics test_grid_statistics(const vxs_grid *grid)
{
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    CHECK_OK(vxs_grid_statistics(grid, &statistics));
    return statistics;
}
