#include "../support/samples.h"

#include <unistd.h>

static vxs_device_info describe_device(vxs_device_mesh *device_mesh, uint32_t device)
{
    vxs_device_info info = {.struct_size = sizeof info};
    CHECK_OK(vxs_device_mesh_describe_device(device_mesh, device, &info));
    return info;
}

static void the_description_follows_the_options(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_options options = test_machine_options();
    vxs_device_mesh_info info = test_describe(device_mesh);
    CHECK_EQUAL(info.backend, options.backend);
    CHECK(info.placement != VXS_PLACEMENT_AUTO && info.reductions != VXS_REDUCTIONS_AUTO);
    CHECK(options.placement == VXS_PLACEMENT_AUTO || info.placement == options.placement);
    CHECK(options.threads ? info.threads == options.threads : info.threads > 0);
    if (options.backend == VXS_BACKEND_CPU || options.gpu_count == 1) {
        CHECK_EQUAL(info.device_count, options.split ? options.split : 1);
        CHECK_EQUAL(info.reductions,
                    options.reductions ? options.reductions : VXS_REDUCTIONS_COPIES);
    }
    CHECK(info.page_bytes > 0);
    CHECK_EQUAL(info.page_bytes % (uint64_t)sysconf(_SC_PAGESIZE), 0);
    CHECK_OK(vxs_device_mesh_barrier(device_mesh));
}

static void each_device_is_described(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_options options = test_machine_options();
    uint32_t count = test_describe(device_mesh).device_count;
    bool is_gpu = options.backend == VXS_BACKEND_CUDA;
    for (uint32_t device = 0; device < count; device++) {
        vxs_device_info info = describe_device(device_mesh, device);
        CHECK(info.name && *info.name && info.free_bytes > 0);
        CHECK(is_gpu ? info.gpu >= 0 : info.gpu == -1);
        CHECK_EQUAL(info.stream != NULL, is_gpu);
        CHECK_EQUAL(info.context != NULL, is_gpu);
        CHECK_EQUAL((uint64_t)info.peers >> count, 0);
        for (uint32_t other = 0; other < count; other++) {
            bool is_peer = info.peers >> other & 1;
            if (other == device || options.no_p2p) {
                CHECK(!is_peer);
            } else if (describe_device(device_mesh, other).gpu == info.gpu) {
                CHECK(is_peer);
            }
        }
    }
    CHECK_ERROR(
        vxs_device_mesh_describe_device(device_mesh, count, &SIZED(vxs_device_info, .gpu = 0)),
        VXS_ERROR_ARGUMENT, "device");
}

static void no_options_give_a_working_device_mesh(void)
{
    vxs_device_mesh_info info = test_describe(test_make_device_mesh(NULL));
    CHECK(info.backend == VXS_BACKEND_CPU || info.backend == VXS_BACKEND_CUDA);
    CHECK(info.device_count >= 1);
    CHECK_EQUAL(info.used_bytes, 0);
}

static void check_refused(vxs_device_mesh_options options)
{
    vxs_device_mesh *device_mesh = test_alloc(1, 1);
    options.struct_size = sizeof options;
    CHECK_ERROR(vxs_device_mesh_create(&options, &device_mesh), VXS_ERROR_ARGUMENT, "");
    CHECK(!device_mesh);
}

static void bad_options_are_refused(void)
{
#define ON_CPU(...) ((vxs_device_mesh_options){.backend = VXS_BACKEND_CPU, __VA_ARGS__})
    check_refused((vxs_device_mesh_options){.backend = (vxs_backend)3});
    check_refused(ON_CPU(.placement = (vxs_placement)3));
    check_refused(ON_CPU(.reductions = (vxs_reductions)3));
    check_refused(ON_CPU(.split = VXS_MAX_DEVICES + 1));
    check_refused(ON_CPU(.split = UINT32_MAX));
    check_refused(ON_CPU(.collective_timeout = -1));
    check_refused(ON_CPU(.collective_timeout = (double)NAN));
}

static void a_missing_gpu_is_an_error(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_options options = test_machine_options();
    options.backend = VXS_BACKEND_CUDA;
    options.gpu_count = 1;
    options.gpus = (int[]){1000};
    CHECK(vxs_device_mesh_create(&options, &device_mesh) != VXS_OK);
    CHECK(!device_mesh && *vxs_last_error());
}

static void the_largest_device_mesh_works(void)
{
    const test_model *model = test_model_random(&(test_recipe){.reach = 3, .active_tiles = 8});
    const test_model *expected = NULL;
    for (int variant = 0; variant < 3; variant++) {
        vxs_device_mesh *device_mesh = test_make_device_mesh(
            &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU,
                   .split = variant ? VXS_MAX_DEVICES : 1, .no_p2p = variant == 2));
        vxs_grid *blurred = MAKE_GRID(vxs_grid_blur, test_model_grid(model, device_mesh),
                                      (vxs_length){1, true}, NULL);
        expected = expected ? expected : test_model_read(blurred);
        test_check_grid(blurred, expected);
    }
}

static uint32_t devices_in_use(const vxs_grid *grid)
{
    uint32_t used = 0;
    for (uint32_t device = 0; device < test_describe(vxs_grid_device_mesh(grid)).device_count;
         device++) {
        vxs_segment segment = {.struct_size = sizeof segment};
        CHECK_OK(vxs_grid_segment(grid, 0, device, &segment));
        used += segment.count > 0;
    }
    return used;
}

static void a_grid_uses_only_devices_that_get_enough_leaves(void)
{
    vxs_device_mesh_options options =
        SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .split = 4);
    CHECK_EQUAL(devices_in_use(test_row_of_leaves(test_make_device_mesh(&options), 4)), 4);
    options.min_leaves_per_device = 10;
    vxs_device_mesh *device_mesh = test_make_device_mesh(&options);
    CHECK_EQUAL(devices_in_use(test_row_of_leaves(device_mesh, 3)), 1);
    CHECK_EQUAL(devices_in_use(test_row_of_leaves(device_mesh, 19)), 1);
    CHECK_EQUAL(devices_in_use(test_row_of_leaves(device_mesh, 20)), 2);
    CHECK_EQUAL(devices_in_use(test_row_of_leaves(device_mesh, 100)), 4);
}

static void the_cpu_has_no_communicator(void)
{
    vxs_device_mesh *device_mesh =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    void *communicator = device_mesh;
    CHECK_ERROR(vxs_device_mesh_communicator(device_mesh, 0, &communicator), VXS_ERROR_UNSUPPORTED,
                "NCCL");
    CHECK(!communicator);
}

static vxs_device_mesh *with_nccl(void)
{
    vxs_device_mesh_options options = test_machine_options();
    options.reductions = VXS_REDUCTIONS_NCCL;
    vxs_device_mesh *device_mesh = NULL;
    vxs_status status = vxs_device_mesh_create(&options, &device_mesh);
    if (status == VXS_ERROR_UNSUPPORTED) {
        test_skip(vxs_last_error());
    }
    CHECK_OK(status);
    test_own_device_mesh(device_mesh);
    CHECK_EQUAL(test_describe(device_mesh).reductions, VXS_REDUCTIONS_NCCL);
    return device_mesh;
}

/* The CPU records the statistics that NCCL must give. */
static void nccl_gives_the_same_statistics(vxs_device_mesh *device_mesh)
{
    bool is_gpu = test_describe(device_mesh).backend == VXS_BACKEND_CUDA;
    device_mesh = is_gpu ? with_nccl() : device_mesh;
    test_record_grid(test_model_grid(test_mixed_model(1, 3), device_mesh));
    test_record_grid(test_one_voxel(device_mesh, (vxs_coord){-5, 6, -7}, NAN));
    test_record_grid(test_row_of_leaves(device_mesh, 0));
    if (is_gpu) {
        void *first = NULL;
        void *again = NULL;
        CHECK_OK(vxs_device_mesh_communicator(device_mesh, 0, &first));
        CHECK_OK(vxs_device_mesh_communicator(device_mesh, 0, &again));
        CHECK(first && first == again);
        CHECK_ERROR(vxs_device_mesh_communicator(device_mesh, VXS_MAX_DEVICES, &again),
                    VXS_ERROR_ARGUMENT, "device");
    }
}

TEST_MAIN(TEST(the_description_follows_the_options), TEST(each_device_is_described),
          TEST_PLAIN(no_options_give_a_working_device_mesh), TEST_PLAIN(bad_options_are_refused),
          TEST(a_missing_gpu_is_an_error), TEST_PLAIN(the_largest_device_mesh_works),
          TEST_PLAIN(a_grid_uses_only_devices_that_get_enough_leaves),
          TEST_PLAIN(the_cpu_has_no_communicator), TEST_LARGE(nccl_gives_the_same_statistics))
