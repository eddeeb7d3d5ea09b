/* A job on a GPU that may hold only a quarter of it. */
#include "gpu.h"
#include "job.h"

static void count_warning(void *count, const char *message)
{
    (void)message;
    ++*(size_t *)count;
}

typedef struct footprint {
    uint64_t on_gpu, on_host;
} footprint;

static footprint footprint_of(const test_job *job, uint32_t device_count)
{
    footprint total = {0};
    for (size_t i = 0; i < TEST_JOB_GRIDS; i++) {
        for (uint32_t device = 0; device < device_count; device++) {
            vxs_segment segment = {.struct_size = sizeof segment};
            CHECK_OK(vxs_grid_segment(job->grids[i], 0, device, &segment));
            total.on_gpu += segment.bytes - segment.host_bytes;
            total.on_host += segment.host_bytes;
        }
    }
    return total;
}

static void check_overflow(uint32_t split, bool no_p2p)
{
    size_t *warnings = test_alloc(1, sizeof *warnings);
    vxs_device_mesh_options options = test_gpu_options(split);
    options.no_p2p = no_p2p;
    options.warn = count_warning;
    options.user = warnings;

    vxs_device_mesh *roomy = test_gpu(options);
    test_job on_cpu = test_run_job(test_cpu(0));
    test_job resident = test_run_job(roomy);
    options.device_memory = test_describe(roomy).peak_bytes / 4;
    test_check_job(&resident, &on_cpu);
    CHECK_EQUAL(footprint_of(&resident, split).on_host, 0);
    CHECK_EQUAL(*warnings, 0);

    test_context("running within the budget");
    test_job overflowed = test_run_job(test_gpu(options));
    test_check_job(&overflowed, &on_cpu);
    footprint held = footprint_of(&overflowed, split);
    CHECK(held.on_host > 0);
    CHECK(held.on_gpu > 0);
    CHECK(held.on_gpu <= options.device_memory);
    CHECK_EQUAL(*warnings, 1);
}

static void one_device_overflows_to_the_same_bytes(void)
{
    check_overflow(1, false);
}

static void logical_devices_overflow_to_the_same_bytes(void)
{
    check_overflow(3, false);
}

static void devices_without_p2p_overflow_to_the_same_bytes(void)
{
    check_overflow(3, true);
}

TEST_MAIN(TEST_PLAIN(one_device_overflows_to_the_same_bytes),
          TEST_PLAIN(logical_devices_overflow_to_the_same_bytes),
          TEST_PLAIN(devices_without_p2p_overflow_to_the_same_bytes))
