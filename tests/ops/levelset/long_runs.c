/* What must still hold after many steps. */
#include "operations.h"

static const test_solid *random_solid(test_random *random)
{
    double x = test_random_real(random, -5, 5);
    double y = test_random_real(random, -5, 5);
    double z = test_random_real(random, -5, 5);
    double radius = test_random_real(random, 3, 8);
    switch (test_random_int(random, 0, 3)) {
    case 0:
        return test_ball(x, y, z, radius);
    case 1:
        return test_block(x, y, z, 2 * radius);
    case 2: /* with voxels that are exactly 0 */
        return test_block(round(x), round(y), round(z), 2 * round(radius));
    default: /* perhaps too thin to be sampled whole */
        return test_wall(test_ball(x, y, z, radius), -test_random_real(random, 0.5, 3), 0);
    }
}

static vxs_grid *random_operand(vxs_device_mesh *device_mesh, test_random *random)
{
    const test_solid *solid = random_solid(random);
    if (test_random_int(random, 0, 2)) {
        return test_level_set(device_mesh, solid);
    }
    double voxel_size = test_random_real(random, 0.8, 2);
    const vxs_transform *transform = test_transform(voxel_size, test_random_real(random, 0, 3), 1);
    return test_sampled(device_mesh, solid, transform, test_random_real(random, 1.5, 4));
}

static void run_sequence(vxs_device_mesh *device_mesh, uint64_t seed, int length)
{
    test_random random = {seed};
    test_job job = test_small_job(device_mesh, 1, test_random_real(&random, 1.5, 4));
    const vxs_grid *first = job.grid;
    for (int step = 0; step < length; step++) {
        test_operation operation = (test_operation)test_random_int(&random, 0, TEST_OPERATIONS - 1);
        job.other = random_operand(device_mesh, &random);
        job.unit = test_random_real(&random, 0.2, 2);
        vxs_grid *result = MAKE_GRID(test_apply, operation, &job);
        test_context("seed %d, step %d, operation %d", (int)seed, step, (int)operation);
        if (operation == TEST_TO_FOG) {
            test_record_grid(result);
        } else {
            test_record_level_set(result);
            job.grid = vxs_grid_leaf_count(result) ? result : first;
        }
    }
}

static void random_sequences_keep_the_grid_valid(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    for (uint64_t seed = 2; seed <= 6; seed++) {
        run_sequence(device_mesh, seed, 12);
    }
}

static void a_random_sequence_gives_the_same_bits(vxs_device_mesh *device_mesh)
{
    run_sequence(device_mesh, 1, 12);
}

static uint64_t held_bytes(vxs_device_mesh *device_mesh)
{
    CHECK_OK(vxs_device_mesh_synchronize(device_mesh));
    vxs_device_mesh_info info = test_describe(device_mesh);
    return info.used_bytes + info.pooled_bytes;
}

static void release_latest(void *grid)
{
    vxs_grid_release(*(vxs_grid **)grid);
}

/* The ball swells over the faces of its eight leaves and back, so leaves come and go. On several
 * devices a later cut can ask the pool for a new size, and what it holds takes longer to settle. */
static void a_thousand_calls_take_no_more_memory(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    CHECK_OK(vxs_device_mesh_trim(device_mesh));
    vxs_grid **latest = test_alloc(1, sizeof(vxs_grid *));
    test_defer(release_latest, latest);
    *latest = vxs_grid_retain(test_level_set(device_mesh, test_central_ball(4)));
    vxs_flow flow = SIZED(vxs_flow, .kind = VXS_FLOW_NORMAL, .speed = 1);
    uint64_t early = 0;
    for (int step = 0; step < 1000; step++) {
        vxs_grid *next = NULL;
        CHECK_OK(vxs_level_set_advect(*latest, &flow, step / 5 % 2 ? -0.25 : 0.25, NULL, &next));
        vxs_grid_release(*latest);
        *latest = next;
        early = step == 99 ? held_bytes(device_mesh) : early;
    }
    CHECK_NEAR(held_bytes(device_mesh), 0, (double)early);
    test_check_surface(*latest, test_central_ball(4), 1);
}

static uint64_t peak_of_run(const vxs_grid *grid, double time, uint64_t least_steps)
{
    vxs_device_mesh *device_mesh = vxs_grid_device_mesh(grid);
    uint64_t steps = 0;
    vxs_grid *result = NULL;
    vxs_device_mesh_reset_peak(device_mesh);
    CHECK_OK(vxs_level_set_advect(grid, &SIZED(vxs_flow, .kind = VXS_FLOW_NORMAL, .speed = 1), time,
                                  &SIZED(vxs_evolve_options, .cfl = time / (double)least_steps,
                                         .steps = &steps, .time_order = 1),
                                  &result));
    vxs_grid_release(result);
    CHECK(steps >= least_steps);
    return test_describe(device_mesh).peak_bytes;
}

static void one_long_call_takes_no_more_memory(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *ball = test_level_set(device_mesh, test_ball(-0.5, -0.5, -0.5, 3));
    uint64_t short_peak = peak_of_run(ball, 0.25, 20);
    uint64_t held = held_bytes(device_mesh);
    CHECK_NEAR(peak_of_run(ball, 0.25, 1000), 0, (double)short_peak);
    CHECK_NEAR(held_bytes(device_mesh), 0, (double)held);
}

static void check_balance(const vxs_grid *grid, uint32_t devices)
{
    double share = (double)vxs_grid_leaf_count(grid) / devices;
    for (uint32_t device = 0; device < devices; device++) {
        vxs_segment segment = {.struct_size = sizeof segment};
        CHECK_OK(vxs_grid_segment(grid, 0, device, &segment));
        CHECK_THAT((double)segment.count <= 1.1 * share + 1, "device %u has %d leaves, for %g",
                   device, (int)segment.count, share);
    }
}

/* The ball leaves one root child for the next, and so passes every fixed cut. */
static void the_cuts_follow_the_band(vxs_device_mesh *device_mesh)
{
    uint32_t devices = test_describe(device_mesh).device_count;
    if (devices == 1) {
        test_skip("one device has no cuts");
    }
    test_field wind = {.channels = 3, .rows = {{0, 0, 0, 1}}, .reach = 40};
    vxs_flow flow = SIZED(vxs_flow, .field = test_field_grid(device_mesh, &wind));
    const test_solid *ball = test_ball(-12, 0.2, 0.1, 10);
    vxs_grid *grid = test_level_set(device_mesh, ball);
    for (int leg = 0; leg < 3; leg++) {
        grid = MAKE_GRID(vxs_level_set_advect, grid, &flow, 8, NULL);
        check_balance(grid, devices);
    }
    test_check_surface(grid, test_moved(ball, 24, 0, 0), 0.25);
}

TEST_MAIN(TEST_LARGE(random_sequences_keep_the_grid_valid),
          TEST_LARGE(a_random_sequence_gives_the_same_bits),
          TEST_HEAVY(a_thousand_calls_take_no_more_memory),
          TEST_HEAVY(one_long_call_takes_no_more_memory), TEST_LARGE(the_cuts_follow_the_band))
