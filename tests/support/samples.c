#include "samples.h"

vxs_grid *test_one_voxel(vxs_device_mesh *device_mesh, vxs_coord at, float value)
{
    return MAKE_GRID(vxs_grid_from_voxels, device_mesh, NULL,
                     &SIZED(vxs_voxels, .count = 1, .coords = &at, .values = &value));
}

vxs_grid *test_row_of_leaves(vxs_device_mesh *device_mesh, size_t count)
{
    vxs_coord *coords = test_alloc(count, sizeof *coords);
    for (size_t i = 0; i < count; i++) {
        coords[i].z = 8 * (int32_t)i;
    }
    return MAKE_GRID(vxs_grid_from_voxels, device_mesh, NULL,
                     &SIZED(vxs_voxels, .count = count, .coords = coords, .fill = &(float){1}));
}

test_model *test_mixed_model(uint64_t seed, uint32_t channels)
{
    return test_model_random(&(test_recipe){
        .seed = seed, .channels = channels, .active_tiles = 4096, .inactive_tiles = 4096});
}

test_model *test_model_of_type(size_t number, uint32_t largest_tile)
{
    static const test_recipe types[] = {
        {.type = VXS_TYPE_FLOAT},
        {.type = VXS_TYPE_FLOAT, .channels = 3},
        {.type = VXS_TYPE_DOUBLE},
        {.type = VXS_TYPE_HALF, .channels = VXS_MAX_CHANNELS},
        {.type = VXS_TYPE_INT32, .channels = 2},
        {.type = VXS_TYPE_INT64},
        {.type = VXS_TYPE_BOOL},
        {.type = VXS_TYPE_BYTES, .element_size = 1},
        {.type = VXS_TYPE_BYTES, .element_size = 3, .channels = 2},
        {.type = VXS_TYPE_BYTES, .element_size = 12},
        {.type = VXS_TYPE_BYTES, .element_size = 40},
    };
    if (number >= TEST_COUNT(types)) {
        return NULL;
    }
    test_recipe recipe = types[number];
    test_context("type %d, %u channels, element size %u", (int)recipe.type, recipe.channels,
                 recipe.element_size);
    recipe.seed = number;
    recipe.active_tiles = recipe.inactive_tiles = largest_tile;
    return test_model_random(&recipe);
}

test_model *test_float_model(float background)
{
    return test_model_create(&SIZED(vxs_grid_desc, .background = &background));
}

float test_float_at(const test_model *model, vxs_coord at)
{
    return *(const float *)test_model_at(model, at).value;
}

test_buffer test_buffer_create(vxs_device_mesh *device_mesh, vxs_memory memory,
                               const void *contents, size_t size)
{
    void *host = test_alloc(size, 1);
    if (contents) {
        memcpy(host, contents, size);
    }
    if (memory == VXS_MEMORY_HOST) {
        return (test_buffer){host, NULL, size};
    }
    uint64_t counts[VXS_MAX_DEVICES] = {size};
    vxs_array *array =
        test_make_array(device_mesh, size, 1, &SIZED(vxs_array_options, .counts = counts));
    vxs_segment segment = {.struct_size = sizeof segment};
    CHECK_OK(vxs_array_write(array, 0, size, host, VXS_MEMORY_HOST));
    CHECK_OK(vxs_array_segment(array, 0, &segment));
    return (test_buffer){segment.data, array, size};
}

const void *test_buffer_read(test_buffer buffer)
{
    if (!buffer.array) {
        return buffer.data;
    }
    void *host = test_alloc(buffer.size, 1);
    CHECK_OK(vxs_array_read(buffer.array, 0, buffer.size, host, VXS_MEMORY_HOST));
    return host;
}
