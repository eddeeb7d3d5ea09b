/* A failure at each call of the driver and NCCL in turn. */
#include "job.h"

#include <inttypes.h>
#include <stdio.h>

enum { LEAVES = 4 };

typedef struct trial {
    const char *settings;
    vxs_device_mesh_options options;
    bool sticky;
} trial;

/* After a failed wait nobody knows what was done, and a driver that refuses to say the granularity
 * of host pages is taken to have none. */
static bool does_lasting_harm(const char *call)
{
    return strcmp(call, "sim_stream_synchronize") == 0 || strcmp(call, "sim_granularity") == 0;
}

/* Returns false once the job ends before the call that was to fail. */
static bool fail_one_call(const trial *plan, uint64_t call, uint64_t expected)
{
    const sim_control *sim = test_simulate(plan->settings);
    vxs_device_mesh_options options = test_gpu_options(plan->options);
    options.backend = VXS_BACKEND_CUDA;
    vxs_device_mesh *gpus = NULL;
    uint64_t found = 0;
    sim->fail_call(call, plan->sticky);
    vxs_status status = vxs_device_mesh_create(&options, &gpus);
    status = status == VXS_OK ? test_job(test_own_device_mesh(gpus), LEAVES, &found) : status;
    const char *failed = sim->counters().failed_call;
    test_context("call %" PRIu64 ", %s", call, failed ? failed : "after the job");
    CHECK(status == VXS_OK ? found == expected : failed && *vxs_last_error());
    if (gpus && failed && plan->sticky) {
        CHECK(status == VXS_OK || status == VXS_ERROR_DEVICE_LOST);
        CHECK_ERROR(vxs_device_mesh_synchronize(gpus), VXS_ERROR_DEVICE_LOST, "sticky");
    } else if (gpus && status != VXS_OK && !does_lasting_harm(failed)) {
        CHECK_EQUAL(test_describe(gpus).used_bytes, 0);
        CHECK_OK(test_job(gpus, LEAVES, &found));
        CHECK_EQUAL(found, expected);
    }
    test_end_simulation();
    return sim->counters().failed_call;
}

static void fail_each_call(const trial *plan)
{
    uint64_t expected = 0;
    CHECK_OK(test_job(test_make_cpu(), LEAVES, &expected));
    uint64_t call = 0;
    while (fail_one_call(plan, call, expected)) {
        call++;
    }
    CHECK(call > 500);
    printf("# %" PRIu64 " calls were failed in turn\n", call);
}

static void any_call_may_fail_with_peers_and_nccl(void)
{
    fail_each_call(&(trial){.settings = "gpus=2,granularity=32"});
}

static void any_call_may_fail_with_ghosts_managed_memory_and_overflow(void)
{
    fail_each_call(
        &(trial){.settings = "gpus=2,granularity=32,p2p=none,nccl=missing,seed=1,pageable=late",
                 .options = {.placement = VXS_PLACEMENT_MANAGED, .device_memory = 96 * KIB}});
}

static void any_call_may_bring_a_sticky_error(void)
{
    fail_each_call(&(trial){.settings = "gpus=2,granularity=32,seed=2", .sticky = true});
}

static void a_lost_device_mesh_can_only_be_released(void)
{
    for (vxs_placement placement = VXS_PLACEMENT_PEER; placement <= VXS_PLACEMENT_MANAGED;
         placement++) {
        const sim_control *sim = test_simulate("gpus=3");
        vxs_device_mesh *gpus = MAKE_GPUS(.placement = placement);
        vxs_grid *grid = test_row_of_leaves(gpus, 200);
        vxs_array *array = test_make_array(gpus, 100, 1, NULL);
        CHECK_EQUAL(test_grid_statistics(grid).leaves, 200);
        vxs_view view = {.struct_size = sizeof view};
        CHECK_OK(vxs_grid_acquire_view(grid, 1, NULL, &view));
        sim->fail_call(20, true);
        vxs_grid *result = NULL;
        char byte = 0;
        CHECK_ERROR(vxs_grid_dilate(grid, 1, NULL, &result), VXS_ERROR_DEVICE_LOST, "sticky");
        uint64_t launches = sim->counters().launches;
        CHECK_ERROR(vxs_grid_release_view(grid, 1, NULL), VXS_ERROR_DEVICE_LOST, "sticky");
        CHECK_ERROR(vxs_grid_laplacian(grid, NULL, &result), VXS_ERROR_DEVICE_LOST, "sticky");
        CHECK_ERROR(vxs_grid_copy(grid, test_make_cpu(), NULL, &result), VXS_ERROR_DEVICE_LOST,
                    "sticky");
        CHECK_ERROR(vxs_array_read(array, 0, 1, &byte, VXS_MEMORY_HOST), VXS_ERROR_DEVICE_LOST,
                    "sticky");
        CHECK_ERROR(vxs_array_create(gpus, 1, 1, NULL, &array), VXS_ERROR_DEVICE_LOST, "sticky");
        CHECK_ERROR(vxs_device_mesh_trim(gpus), VXS_ERROR_DEVICE_LOST, "sticky");
        CHECK_EQUAL(sim->counters().launches, launches);
    }
}

TEST_MAIN(TEST_PLAIN(any_call_may_fail_with_peers_and_nccl),
          TEST_PLAIN(any_call_may_fail_with_ghosts_managed_memory_and_overflow),
          TEST_PLAIN(any_call_may_bring_a_sticky_error),
          TEST_PLAIN(a_lost_device_mesh_can_only_be_released))
