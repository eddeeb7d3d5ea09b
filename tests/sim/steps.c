/* What the host does for a step, which must not grow with the devices. */
#include "job.h"

#include <stdio.h>

typedef struct machine {
    const char *settings;
    uint32_t split;
} machine;

static const machine machines[] = {
    {"gpus=1", 1},
    {"gpus=2,seed=1", 1},
    {"gpus=8,granularity=32", 1},
    {"gpus=2,granularity=32,seed=2", 4},
    {"gpus=8,granularity=32,p2p=none,seed=3", 1},
};

typedef vxs_status (*stepper)(const vxs_grid *grid, uint32_t length, uint64_t *steps,
                              vxs_grid **result);

static vxs_status smooth(const vxs_grid *grid, uint32_t length, uint64_t *steps, vxs_grid **result)
{
    *steps = length;
    return vxs_level_set_smooth(grid, &SIZED(vxs_smooth_options, .iterations = length), result);
}

/* The ball travels about half a voxel for each unit of length, and so leaves its leaves. */
static vxs_status advect(const vxs_grid *grid, uint32_t length, uint64_t *steps, vxs_grid **result)
{
    return vxs_level_set_advect(grid, &SIZED(vxs_flow, .kind = VXS_FLOW_ENRIGHT), length / 128.0,
                                &SIZED(vxs_evolve_options, .steps = steps), result);
}

static vxs_grid *ball_on(vxs_device_mesh *device_mesh)
{
    return MAKE_GRID(
        vxs_shape_sphere, device_mesh, 0.15,
        &SIZED(vxs_shape_options, .voxel_size = 1.0 / 64, .center = {0.35, 0.35, 0.35}));
}

static void check_same(const vxs_grid *grid, const vxs_grid *expected)
{
    vxs_statistics found = test_grid_statistics(grid), wanted = test_grid_statistics(expected);
    CHECK_EQUAL(found.leaves, wanted.leaves);
    float *values = test_alloc(2 * found.leaves, LEAF_BYTES);
    float *others = values + found.leaves * VXS_LEAF_VOXELS;
    CHECK_OK(vxs_grid_read_values(grid, 0, 0, found.leaves, values));
    CHECK_OK(vxs_grid_read_values(expected, 0, 0, found.leaves, others));
    CHECK_BYTES(values, others, found.leaves * LEAF_BYTES);
    CHECK_EQUAL(found.active_voxels, wanted.active_voxels);
}

enum { LENGTH = 32 };

/* Of a whole call once its graphs are built, with all its new topologies. One CPU has no margin for
 * advection, and no graphs. */
static void check_steps(stepper run, double most_launches)
{
    uint64_t steps = 0;
    const vxs_grid *expected = MAKE_GRID(run, ball_on(test_make_cpu()), LENGTH, &steps);
    for (const machine *each = machines; each < machines + TEST_COUNT(machines); each++) {
        const sim_control *sim = test_simulate(each->settings);
        const vxs_grid *ball = ball_on(MAKE_GPUS(.split = each->split));
        sim_counters before = {0}, after = {0};
        for (int round = 0; round < 4; round++) {
            before = sim->counters();
            const vxs_grid *result = MAKE_GRID(run, ball, LENGTH, &steps);
            after = sim->counters();
            check_same(result, expected);
        }
        double waits = (double)(after.waits - before.waits) / (double)steps;
        double launches = (double)(after.launches - before.launches) / (double)steps;
        printf("# %s, split %u: %.2f waits and %.2f launches a step\n", each->settings, each->split,
               waits, launches);
        CHECK(waits <= 1);
        CHECK(launches <= most_launches);
    }
}

static void smoothing_takes_a_wait_at_most_and_few_launches(void)
{
    check_steps(smooth, 3);
}

static void advection_takes_a_wait_at_most_and_few_launches(void)
{
    check_steps(advect, 3);
}

/* The ball is large, so it stays within its first margin. */
static sim_counters cost_of_first_smoothing(const machine *on, uint32_t iterations)
{
    const sim_control *sim = test_simulate(on->settings);
    uint64_t steps = 0;
    MAKE_GRID(smooth,
              MAKE_GRID(vxs_shape_sphere, MAKE_GPUS(.split = on->split), 24,
                        &SIZED(vxs_shape_options, .voxel_size = 1)),
              iterations, &steps);
    return sim->counters();
}

/* A graph for each step, and one for each survey of the margin. */
static void further_steps_of_a_first_call_cost_the_same_on_any_devices(void)
{
    sim_counters on_one = {0};
    for (const machine *each = machines; each < machines + TEST_COUNT(machines); each++) {
        sim_counters less = cost_of_first_smoothing(each, 14),
                     more = cost_of_first_smoothing(each, 22);
        sim_counters added = {.launches = more.launches - less.launches,
                              .waits = more.waits - less.waits};
        on_one = each == machines ? added : on_one;
        CHECK(added.waits <= 4 && added.launches <= 8 + added.waits);
        CHECK_EQUAL(added.launches, on_one.launches);
        CHECK_EQUAL(added.waits, on_one.waits);
    }
}

/* What the fifth call like it costs. */
static sim_counters cost_of_dilating(const char *settings)
{
    const sim_control *sim = test_simulate(settings);
    const vxs_grid *ball = ball_on(MAKE_GPUS(.split = 1));
    sim_counters before = {0};
    for (int round = 0; round < 5; round++) {
        vxs_grid *result = NULL;
        before = sim->counters();
        CHECK_OK(vxs_grid_dilate(ball, 1, NULL, &result));
        vxs_grid_release(result);
    }
    sim_counters after = sim->counters();
    return (sim_counters){.launches = after.launches - before.launches,
                          .updates = after.updates - before.updates,
                          .waits = after.waits - before.waits};
}

static void a_repeated_call_is_replayed_unchanged(void)
{
    static const char *const settings[] = {"gpus=1", "gpus=3", "gpus=8,granularity=32"};
    for (size_t i = 0; i < TEST_COUNT(settings); i++) {
        sim_counters cost = cost_of_dilating(settings[i]);
        CHECK_EQUAL(cost.waits, 2);
        CHECK_EQUAL(cost.launches, 3);
        CHECK_EQUAL(cost.updates, 0);
    }
}

static void a_driver_that_refuses_graphs_gives_the_same_bytes(void)
{
    uint64_t steps = 0;
    const vxs_grid *expected = MAKE_GRID(advect, ball_on(test_make_cpu()), LENGTH, &steps);
    const sim_control *sim = test_simulate("gpus=3,lacks=graphs,seed=1");
    check_same(MAKE_GRID(advect, ball_on(MAKE_GPUS(.split = 1)), LENGTH, &steps), expected);
    CHECK_EQUAL(sim->counters().graphs, 0);
}

/* Every call while graphs are built, updated and launched. */
static void any_call_for_a_graph_may_fail(void)
{
    const vxs_smooth_options options = SIZED(vxs_smooth_options, .iterations = 9);
    const vxs_shape_options shape = SIZED(vxs_shape_options, .voxel_size = 1);
    const vxs_grid *expected = MAKE_GRID(
        vxs_level_set_smooth, MAKE_GRID(vxs_shape_sphere, test_make_cpu(), 4, &shape), &options);
    const sim_control *sim = NULL;
    for (uint64_t call = 0; !sim || sim->counters().failed_call; call++) {
        sim = test_simulate("gpus=2,granularity=32,p2p=none,nccl=missing");
        const vxs_grid *ball = MAKE_GRID(vxs_shape_sphere, MAKE_GPUS(.split = 1), 4, &shape);
        vxs_grid *result = NULL;
        sim->fail_call(call, false);
        vxs_status status = vxs_level_set_smooth(ball, &options, &result);
        const char *failed = sim->counters().failed_call;
        test_context("%s", failed ? failed : "no call");
        if (failed && (strstr(failed, "graph") || strstr(failed, "runnable"))) {
            CHECK_OK(status);
        }
        if (failed && result) {
            check_same(test_own_grid(result), expected);
        } else {
            vxs_grid_release(result);
        }
    }
    CHECK(sim->counters().graphs > 0);
}

TEST_MAIN(TEST_PLAIN(smoothing_takes_a_wait_at_most_and_few_launches),
          TEST_PLAIN(advection_takes_a_wait_at_most_and_few_launches),
          TEST_PLAIN(further_steps_of_a_first_call_cost_the_same_on_any_devices),
          TEST_PLAIN(a_repeated_call_is_replayed_unchanged),
          TEST_PLAIN(a_driver_that_refuses_graphs_gives_the_same_bytes),
          TEST_PLAIN(any_call_for_a_graph_may_fail))
