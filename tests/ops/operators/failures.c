/* The operators while calls of the simulated driver fail. */
#include "../../sim/job.h"
#include "reference.h"

enum { TRIALS = 16 };

/* Returns the number of calls that the operator made. */
static uint64_t operate_failing(test_operator kind, uint64_t failing_call)
{
    const sim_control *sim = test_simulate("gpus=2,granularity=32,p2p=none,nccl=missing,seed=1");
    vxs_device_mesh *gpus = MAKE_GPUS(.placement = VXS_PLACEMENT_PEER);
    const test_model *model = test_model_random(&(test_recipe){
        .seed = 2, .reach = 1, .channels = test_operator_inputs(kind), .active_tiles = 8});
    vxs_grid *grid = test_model_grid(model, gpus);
    vxs_grid *result = NULL;
    uint64_t before = sim->counters().calls;
    sim->fail_call(failing_call, false);
    vxs_status status = test_operate(kind, grid, &result);
    uint64_t calls = sim->counters().calls - before;
    CHECK(status == VXS_OK ? result != NULL : !result && sim->counters().failed_call);
    vxs_grid_release(result);
    CHECK(test_release_latest());
    CHECK_EQUAL(test_describe(gpus).used_bytes, 0);
    test_end_simulation();
    return calls;
}

static void a_failed_call_leaves_nothing_behind(void)
{
    const test_operator kinds[] = {TEST_GRADIENT, TEST_CURL, TEST_MAGNITUDE};
    for (size_t i = 0; i < TEST_COUNT(kinds); i++) {
        uint64_t calls = operate_failing(kinds[i], UINT32_MAX);
        for (uint64_t trial = 0; trial < TRIALS; trial++) {
            operate_failing(kinds[i], (calls - 1) * (trial + 1) / TRIALS);
        }
    }
}

TEST_MAIN(TEST_PLAIN(a_failed_call_leaves_nothing_behind))
