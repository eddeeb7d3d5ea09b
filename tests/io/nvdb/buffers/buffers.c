#include "buffers.h"

enum { FILLER = 0xA5, GUARD_BYTES = 64 };

vxs_device_mesh *nvdb_cpu(void)
{
    return test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
}

size_t nvdb_size(const vxs_grid *grid, const vxs_to_nanovdb_options *options)
{
    size_t size = 0;
    CHECK_OK(vxs_grid_nanovdb_size(grid, options, &size));
    return size;
}

/* An array that has overflowed to the host is not device memory, so host memory takes its place. */
static test_buffer create(vxs_device_mesh *device_mesh, vxs_memory *memory, const void *bytes,
                          size_t size)
{
    test_buffer buffer = test_buffer_create(device_mesh, *memory, bytes, size);
    vxs_segment segment = {.struct_size = sizeof segment};
    if (buffer.array) {
        CHECK_OK(vxs_array_segment(buffer.array, 0, &segment));
    }
    *memory = segment.host_bytes ? VXS_MEMORY_HOST : *memory;
    return segment.host_bytes ? test_buffer_create(device_mesh, *memory, bytes, size) : buffer;
}

nvdb_buffer nvdb_export(const vxs_grid *grid, const vxs_to_nanovdb_options *options,
                        vxs_memory memory, size_t offset)
{
    size_t size = nvdb_size(grid, options);
    size_t room = offset + size + GUARD_BYTES;
    unsigned char *bytes = memset(test_alloc(room, 1), FILLER, room);
    test_buffer target = create(vxs_grid_device_mesh(grid), &memory, bytes, room);
    vxs_to_nanovdb_options placed = *(options ? options : TO_NANOVDB(.memory = memory));
    placed.memory = memory;
    CHECK_OK(vxs_grid_to_nanovdb(grid, &placed, size, (char *)target.data + offset));
    const unsigned char *written = test_buffer_read(target);
    CHECK_BYTES(written, bytes, offset);
    CHECK_BYTES(written + offset + size, bytes, GUARD_BYTES);
    return (nvdb_buffer){memcpy(bytes, written + offset, size), size};
}

vxs_status nvdb_try_import(vxs_device_mesh *device_mesh, const vxs_from_nanovdb_options *options,
                           nvdb_buffer buffer, vxs_memory memory, size_t offset, vxs_grid **grid)
{
    unsigned char *bytes = test_alloc(offset + buffer.size, 1);
    memcpy(bytes + offset, buffer.data, buffer.size);
    test_buffer source = create(device_mesh, &memory, bytes, offset + buffer.size);
    vxs_from_nanovdb_options placed = *(options ? options : FROM_NANOVDB(.memory = memory));
    placed.memory = memory;
    return vxs_grid_from_nanovdb(device_mesh, buffer.size, (char *)source.data + offset, &placed,
                                 grid);
}

void nvdb_check_same(const vxs_grid *grid, const vxs_grid *expected)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    CHECK_OK(vxs_grid_compare(grid, expected, &difference));
    CHECK(!difference.states && difference.same_bits);
}

vxs_grid *nvdb_ball(vxs_device_mesh *device_mesh)
{
    vxs_grid_desc desc = SIZED(vxs_grid_desc, .name = "ball", .grid_class = VXS_CLASS_LEVEL_SET,
                               .background = &(float){3});
    test_model *model = test_model_create(&desc);
    vxs_box box = test_cube(0, 31);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        float distance = (float)(hypot(hypot(at.x - 15.3, at.y - 16.1), at.z - 14.8) - 10);
        if (distance < 3) {
            test_model_set(model, at, &(float){fmaxf(distance, -3)}, distance > -3);
        }
    }
    return test_model_grid(model, device_mesh);
}
