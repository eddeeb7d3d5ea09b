/* Managed placement on real GPUs. It can hang a virtualised one, so it runs only on request. */
#include "gpu.h"
#include "job.h"

#include <stdlib.h>

static void check_managed(uint32_t split, bool no_p2p)
{
    const char *request = getenv("VOXSPAN_TEST_MANAGED");
    if (!request || strcmp(request, "1") != 0) {
        test_skip("managed memory is tried only with VOXSPAN_TEST_MANAGED=1");
    }
    vxs_device_mesh *device_mesh =
        test_gpu(SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CUDA,
                       .placement = VXS_PLACEMENT_MANAGED, .split = split, .no_p2p = no_p2p));
    CHECK_EQUAL(test_describe(device_mesh).placement, VXS_PLACEMENT_MANAGED);
    test_job on_cpu = test_run_job(test_cpu(0));
    test_job managed = test_run_job(device_mesh);
    test_check_job(&managed, &on_cpu);
}

static void managed_placement_gives_the_same_bytes(void)
{
    check_managed(1, false);
}

static void managed_placement_without_p2p_gives_the_same_bytes(void)
{
    check_managed(2, true);
}

TEST_MAIN(TEST_PLAIN(managed_placement_gives_the_same_bytes),
          TEST_PLAIN(managed_placement_without_p2p_gives_the_same_bytes))
