/* An application with its own kernels, streams and contexts. */
#include "launch.h"

#include "../support/samples.h"
#include "backend/cuda/driver.h"

enum { CHANNELS = 3, RUNS = 4096, RUN_LENGTH = 12, POINTS = RUNS * RUN_LENGTH };

static vxs_grid *random_grid(vxs_device_mesh *device_mesh)
{
    test_recipe recipe = {
        .seed = 7, .channels = CHANNELS, .reach = 4, .active_tiles = 128, .inactive_tiles = 4096};
    return test_model_grid(test_model_random(&recipe), device_mesh);
}

/* Short walks, which stay in a leaf and then leave it. They start among the leaves, among the
 * tiles, and beyond everything. */
static vxs_coord *random_walks(void)
{
    const int32_t reaches[] = {36, 36, 36, 200, 6000};
    vxs_coord *coords = test_alloc(POINTS, sizeof *coords);
    test_random random = {3};
    for (size_t i = 0; i < POINTS; i++) {
        int32_t reach = reaches[i / RUN_LENGTH % TEST_COUNT(reaches)];
        vxs_box box = i % RUN_LENGTH ? test_box_grown((vxs_box){coords[i - 1], coords[i - 1]},
                                                      vxs_coord_of(2, 2, 2))
                                     : test_cube(-reach, reach);
        coords[i] = test_random_coord(&random, box);
    }
    return coords;
}

static void destroy_stream(void *stream)
{
    test_driver()->stream_synchronize(stream);
    test_driver()->stream_destroy(stream);
}

static void check_views(uint32_t split)
{
    vxs_device_mesh *device_mesh = test_gpu(test_gpu_options(split));
    vxs_grid *source = random_grid(device_mesh);
    vxs_coord *coords = random_walks();
    size_t value_bytes = sizeof(float) * CHANNELS * POINTS;
    float *expected_values = test_alloc(value_bytes, 1);
    uint8_t *expected_active = test_alloc(POINTS, 1);
    CHECK_OK(vxs_grid_get_voxels(MAKE_GRID(vxs_grid_dilate, source, 1, NULL), POINTS, coords,
                                 expected_values, expected_active, VXS_MEMORY_HOST));
    CHECK(memchr(expected_active, 0, POINTS) && memchr(expected_active, 1, POINTS));

    CUfunction kernel = test_load_kernel(device_mesh, "read_runs");
    CUstream stream = NULL;
    CHECK_CUDA(stream_create, &stream, CU_STREAM_NON_BLOCKING);
    test_defer(destroy_stream, stream);
    test_buffer at =
        test_buffer_create(device_mesh, VXS_MEMORY_DEVICE, coords, POINTS * sizeof *coords);
    uint32_t runs = RUNS;
    uint32_t run_length = RUN_LENGTH;

    for (uint32_t device = 0; device < split; device++) {
        test_context("the view of device %u", device);
        test_buffer values = test_buffer_create(device_mesh, VXS_MEMORY_DEVICE, NULL, value_bytes);
        test_buffer active = test_buffer_create(device_mesh, VXS_MEMORY_DEVICE, NULL, POINTS);

        /* The host waits neither for the grid, nor for the kernel before the memory is reused. */
        vxs_grid *grid = NULL;
        vxs_view view = {.struct_size = sizeof view};
        CHECK_OK(vxs_grid_dilate(source, 1, NULL, &grid));
        vxs_status status = vxs_grid_acquire_view(grid, device, stream, &view);
        vxs_grid_release(grid);
        CHECK_OK(status);
        test_launch(kernel, stream, RUNS,
                    (void *[]){&view, &at.data, &runs, &run_length, &values.data, &active.data});
        CHECK_OK(vxs_grid_release_view(grid, device, stream));
        MAKE_GRID(vxs_grid_dilate, source, 2, NULL);

        CHECK_CUDA(stream_synchronize, stream);
        CHECK_BYTES(test_buffer_read(values), expected_values, value_bytes);
        CHECK_BYTES(test_buffer_read(active), expected_active, POINTS);
    }
}

static void a_kernel_reads_a_grid_on_its_own_stream(void)
{
    check_views(1);
}

static void a_kernel_reads_across_logical_devices(void)
{
    check_views(8);
}

static void a_kernel_and_a_batch_take_turns_on_a_stream(void)
{
    enum { RAYS = 64 * 64 };
    vxs_device_mesh *device_mesh = test_gpu(test_gpu_options(3));
    vxs_grid *ball =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 60, &SIZED(vxs_shape_options, .voxel_size = 1));
    CUfunction kernel = test_load_kernel(device_mesh, "cast_square");
    CUstream stream = NULL;
    CHECK_CUDA(stream_create, &stream, CU_STREAM_NON_BLOCKING);
    test_defer(destroy_stream, stream);
    test_buffer rays =
        test_buffer_create(device_mesh, VXS_MEMORY_DEVICE, NULL, RAYS * sizeof(vxs_ray));
    test_buffer hits =
        test_buffer_create(device_mesh, VXS_MEMORY_DEVICE, NULL, RAYS * sizeof(vxs_hit));
    vxs_view view = {.struct_size = sizeof view};
    CHECK_OK(vxs_grid_acquire_view(ball, 1, stream, &view));
    test_launch(kernel, stream, RAYS, (void *[]){&view, &rays.data});
    CHECK_OK(vxs_grid_cast_rays(
        ball, RAYS, rays.data,
        &SIZED(vxs_ray_options, .memory = VXS_MEMORY_DEVICE, .stream = stream), hits.data));
    CHECK_OK(vxs_grid_release_view(ball, 1, stream));
    CHECK_CUDA(stream_synchronize, stream);
    const vxs_ray *entries = test_buffer_read(rays);
    const vxs_hit *exits = test_buffer_read(hits);
    for (size_t i = 0; i < RAYS; i++) {
        double half_chord = sqrt(60 * 60 - pow(hypot(entries[i].origin.y, entries[i].origin.z), 2));
        CHECK_NEAR(entries[i].t_min, 90.01 - half_chord, 0.05);
        CHECK_NEAR(exits[i].t, 90 + half_chord, 0.05);
        CHECK_EQUAL(exits[i].crossing, VXS_CROSSING_FROM_BELOW);
    }
}

static void check_context(CUcontext expected, const char *after)
{
    CUcontext current = NULL;
    test_context("after %s", after);
    CHECK_CUDA(context_get, &current);
    CHECK(current == expected);
}

static void check_context_is_kept(CUcontext context)
{
    vxs_device_mesh_options options = test_gpu_options(3);
    vxs_device_mesh *device_mesh = test_gpu(options);
    check_context(context, "starting a device mesh");
    vxs_grid *grid = MAKE_GRID(vxs_grid_dilate, random_grid(device_mesh), 1, NULL);
    check_context(context, "building and dilating");
    test_grid_statistics(grid);
    check_context(context, "statistics");

    vxs_view view = {.struct_size = sizeof view};
    void *stream = test_describe_device(device_mesh, 0).stream;
    CHECK_OK(vxs_grid_acquire_view(grid, 2, stream, &view));
    check_context(context, "acquiring a view");
    CHECK_OK(vxs_grid_release_view(grid, 2, stream));
    check_context(context, "releasing a view");

    vxs_array *array = NULL;
    CHECK_ERROR(vxs_array_create(device_mesh, UINT64_C(1) << 50, 1, NULL, &array), VXS_ERROR_MEMORY,
                "needed");
    check_context(context, "a refused allocation");

    vxs_device_mesh *other = NULL;
    vxs_grid *moved = NULL;
    CHECK_OK(vxs_device_mesh_create(&options, &other));
    vxs_status status = vxs_grid_copy(grid, other, NULL, &moved);
    vxs_device_mesh_release(other);
    vxs_grid_release(moved);
    CHECK_OK(status);
    check_context(context, "releasing a device mesh through its last grid");
}

static void no_context_becomes_current(void)
{
    test_gpu(test_gpu_options(1));
    CHECK_CUDA(context_set, NULL);
    check_context_is_kept(NULL);
}

/* The library makes no context, so its table of the driver lacks these. */
static struct context_functions {
    CUresult (*create)(CUcontext *, unsigned, CUdevice);
    CUresult (*destroy)(CUcontext);
} contexts;

static void destroy_context(void *context)
{
    contexts.destroy(context);
}

static void the_callers_own_context_stays_current(void)
{
    const vxsi_symbol symbols[] = {
        {"cuCtxCreate_v2", offsetof(struct context_functions, create)},
        {"cuCtxDestroy_v2", offsetof(struct context_functions, destroy)},
    };
    void *library = NULL;
    CUdevice gpu = 0;
    CUcontext context = NULL;
    test_gpu(test_gpu_options(1));
    CHECK_OK(vxsi_library_open("VOXSPAN_CUDA_LIBRARY", "libcuda.so.1", &library));
    CHECK_OK(vxsi_library_bind(library, symbols, TEST_COUNT(symbols), &contexts));
    CHECK_CUDA(device_get, &gpu, 0);
    CHECK_EQUAL(contexts.create(&context, 0, gpu), CUDA_SUCCESS);
    test_defer(destroy_context, context);
    check_context_is_kept(context);
}

TEST_MAIN(TEST_PLAIN(a_kernel_reads_a_grid_on_its_own_stream),
          TEST_PLAIN(a_kernel_reads_across_logical_devices),
          TEST_PLAIN(a_kernel_and_a_batch_take_turns_on_a_stream),
          TEST_PLAIN(no_context_becomes_current), TEST_PLAIN(the_callers_own_context_stays_current))
