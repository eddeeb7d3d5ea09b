/* From triangles to a level set and back, while calls of the simulated driver fail. */
#include "../../sim/job.h"
#include "conversion.h"

#include <inttypes.h>

/* The job makes too many calls to fail each in turn. */
enum { TRIALS = 120 };

VXSI_DEFINE_OWNED(vxs_trimesh, vxs_trimesh_release)
VXSI_DEFINE_OWNED(vxs_grid, vxs_grid_release)

static vxs_status remesh(vxs_device_mesh *device_mesh, const vxs_trimesh_data *data,
                         vxs_trimesh_measures *found)
{
    VXSI_OWNED(vxs_trimesh) given = NULL;
    VXSI_OWNED(vxs_grid) grid = NULL;
    VXSI_OWNED(vxs_trimesh) meshed = NULL;
    VXSI_TRY(vxs_trimesh_create(device_mesh, data, &given));
    VXSI_TRY(vxs_level_set_from_trimesh(
        given, &SIZED(vxs_sdf_options, .voxel_size = 1, .band = 1.5), &grid));
    VXSI_TRY(vxs_grid_to_trimesh(grid, NULL, &meshed));
    *found = (vxs_trimesh_measures){.struct_size = sizeof *found};
    return vxs_trimesh_measure(meshed, found);
}

static void fail_calls(const char *settings, bool sticky, uint64_t seed)
{
    soup *parts = soup_joined(soup_part(soup_cube(2), 1, 11), soup_ball(1.6, 4));
    soup_turn_face(parts, 4);
    vxs_trimesh_data data = soup_data(soup_moved(soup_tilted(parts, 0.4), POINT(4, 4, 8)));
    vxs_trimesh_measures expected;
    CHECK_OK(remesh(test_make_cpu(), &data, &expected));
    test_random random = {seed};
    uint64_t calls = 0;
    for (uint64_t trial = 0; trial <= TRIALS; trial++) {
        const sim_control *sim = test_simulate(settings);
        vxs_device_mesh *gpus = MAKE_GPUS(.placement = VXS_PLACEMENT_PEER);
        uint64_t calls_before = sim->counters().calls;
        if (trial > 0) {
            uint64_t call = ((trial - 1) * calls + test_random_bits(&random) % calls) / TRIALS;
            test_context("call %" PRIu64 " of %" PRIu64, call, calls);
            sim->fail_call(call, sticky);
        }
        vxs_trimesh_measures found;
        vxs_status status = remesh(gpus, &data, &found);
        calls = trial > 0 ? calls : sim->counters().calls - calls_before;
        if (status == VXS_OK) {
            CHECK_BYTES(&found, &expected, sizeof found);
        } else {
            CHECK(sim->counters().failed_call && *vxs_last_error());
            CHECK(!sticky || status == VXS_ERROR_DEVICE_LOST);
        }
        CHECK_EQUAL(test_describe(gpus).used_bytes, 0);
        test_end_simulation();
    }
    test_note("%d of %" PRIu64 " calls were failed", TRIALS, calls);
}

static void a_failed_call_leaves_nothing_behind(void)
{
    fail_calls("gpus=2,granularity=32,p2p=none,nccl=missing,seed=1", false, 1);
}

static void a_sticky_error_leaves_nothing_behind(void)
{
    fail_calls("gpus=2,granularity=32,seed=2", true, 2);
}

TEST_MAIN(TEST_PLAIN(a_failed_call_leaves_nothing_behind),
          TEST_PLAIN(a_sticky_error_leaves_nothing_behind))
