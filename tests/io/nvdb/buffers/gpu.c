/* Buffers in a real GPU's memory, on the application's own stream. */
#include "buffers.h"

#include "../../../gpu/launch.h"

static void restore_context(void *context)
{
    test_driver()->context_set(context);
}

static void destroy_stream(void *stream)
{
    test_driver()->stream_synchronize(stream);
    test_driver()->stream_destroy(stream);
}

static CUstream own_stream(vxs_device_mesh *device_mesh)
{
    CUcontext earlier = NULL;
    CUstream stream = NULL;
    CHECK_CUDA(context_get, &earlier);
    test_defer(restore_context, earlier);
    CHECK_CUDA(context_set, test_describe_device(device_mesh, 0).context);
    CHECK_CUDA(stream_create, &stream, CU_STREAM_NON_BLOCKING);
    test_defer(destroy_stream, stream);
    return stream;
}

/* Enough copies that the stream is still busy when the library is called. The last one counts. */
static void queue_copies(CUstream stream, test_buffer to, test_buffer earlier, test_buffer last)
{
    for (int left = 200; left >= 0; left--) {
        CHECK_CUDA(copy, (uintptr_t)to.data, (uintptr_t)(left ? earlier.data : last.data), to.size,
                   stream);
    }
}

static void check_buffers(uint32_t split, const vxs_to_nanovdb_options *options)
{
    vxs_device_mesh *gpu = test_gpu(test_gpu_options(split));
    vxs_device_mesh *cpu = nvdb_cpu();
    const test_model *model = test_model_random(
        &(test_recipe){.seed = 7, .reach = 6, .active_tiles = 128, .inactive_tiles = 4096});
    nvdb_buffer expected = nvdb_export(test_model_grid(model, cpu), options, VXS_MEMORY_HOST, 0);
    vxs_grid *decoded = MAKE_GRID(nvdb_try_import, cpu, NULL, expected, VXS_MEMORY_HOST, 0);
    vxs_grid *grid = test_model_grid(model, gpu);
    test_buffer zeros = test_buffer_create(gpu, VXS_MEMORY_DEVICE, NULL, expected.size);
    test_buffer out = test_buffer_create(gpu, VXS_MEMORY_DEVICE, NULL, expected.size);
    test_buffer in = test_buffer_create(gpu, VXS_MEMORY_DEVICE, NULL, expected.size);
    CUstream stream = own_stream(gpu);

    queue_copies(stream, out, zeros, zeros);
    vxs_to_nanovdb_options placed = *(options ? options : TO_NANOVDB(.stream = stream));
    placed.memory = VXS_MEMORY_DEVICE;
    placed.stream = stream;
    CHECK_OK(vxs_grid_to_nanovdb(grid, &placed, out.size, out.data));
    queue_copies(stream, in, zeros, out);
    vxs_grid *read = MAKE_GRID(vxs_grid_from_nanovdb, gpu, in.size, in.data,
                               FROM_NANOVDB(.memory = VXS_MEMORY_DEVICE, .stream = stream));
    CHECK_BYTES(test_buffer_read(out), expected.data, expected.size);
    nvdb_check_same(MAKE_GRID(vxs_grid_copy, read, cpu, NULL), decoded);
}

static void a_buffer_goes_out_and_in_on_the_callers_stream(void)
{
    check_buffers(1, NULL);
}

static void logical_devices_share_a_quantised_buffer(void)
{
    check_buffers(8, TO_NANOVDB(.quantize = VXS_QUANTIZE_AUTO, .max_error = 0.01));
}

TEST_MAIN(TEST_PLAIN(a_buffer_goes_out_and_in_on_the_callers_stream),
          TEST_PLAIN(logical_devices_share_a_quantised_buffer))
