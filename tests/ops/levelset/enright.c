/* The deformation test: a ball in the unit cube is drawn into a sheet, and comes back. */
#include "solids.h"

static const test_solid start = {.center = {0.35, 0.35, 0.35}, .radius = 0.15};

static vxs_grid *ball_at(vxs_device_mesh *device_mesh, int resolution)
{
    vxs_shape_options options = SIZED(vxs_shape_options, .voxel_size = 1.0 / resolution);
    memcpy(options.center, start.center, sizeof options.center);
    return MAKE_GRID(vxs_shape_sphere, device_mesh, start.radius, &options);
}

static vxs_grid *deformed(const vxs_grid *grid, double start_time, double time)
{
    return MAKE_GRID(vxs_level_set_advect, grid,
                     &SIZED(vxs_flow, .kind = VXS_FLOW_ENRIGHT, .start_time = start_time), time,
                     NULL);
}

/* Moves a point by the velocity at another. */
static void drift(double point[3], const double at[3], double time, double step)
{
    for (int axis = 0; axis < 3; axis++) {
        point[axis] += step * (axis ? -1 : 2) * cos(M_PI * time / 3) *
                       pow(sin(M_PI * at[axis]), 2) * sin(2 * M_PI * at[(axis + 1) % 3]) *
                       sin(2 * M_PI * at[(axis + 2) % 3]);
    }
}

static double distance_at_the_start(double point[3], double from, double to)
{
    enum { STEPS = 32 };
    double step = (from - to) / STEPS;
    for (int i = 0; i < STEPS; i++) {
        double middle[3] = {point[0], point[1], point[2]};
        drift(middle, point, to + i * step, step / 2);
        drift(point, middle, to + (i + 0.5) * step, step);
    }
    return test_distance(&start, point);
}

/* Each voxel near the surface, traced back along the exact flow, began on its own side. */
static void check_against_particles(const vxs_grid *grid, double from, double to)
{
    test_record_level_set(grid);
    if (!test_is_first_machine()) {
        return;
    }
    const test_model *model = test_model_read(grid);
    double voxel = (double)*(const float *)model->desc.background / 3;
    size_t traced = 0;
    for (uint32_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i++) {
        double value = test_model_number(model, model->values, i) / voxel;
        if (fabs(value) > 0.15 && fabs(value) < 1) {
            double point[3];
            vxs_coord at =
                test_leaf_coord(model->origins[i / VXS_LEAF_VOXELS], i % VXS_LEAF_VOXELS);
            test_voxel_position(model->desc.transform, at, point);
            CHECK_THAT((distance_at_the_start(point, from, to) < 0) == (value < 0),
                       "voxel (%d, %d, %d), at %g, is on the wrong side", at.x, at.y, at.z, value);
            traced++;
        }
    }
    CHECK(traced > 200);
}

static void a_short_coarse_run_follows_the_field(vxs_device_mesh *device_mesh)
{
    check_against_particles(deformed(ball_at(device_mesh, 32), 0, 0.0625), 0, 0.0625);
}

static void the_field_reverses_at_half_time(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *ball = ball_at(device_mesh, 48);
    check_against_particles(deformed(ball, 2.25, 0.125), 2.25, 2.375);
    vxs_grid *out = deformed(ball, 0, 0.125);
    test_check_surface(deformed(out, 2.875, 0.125), &start, 0.25);
    test_check_surface(deformed(out, 0.125, -0.125), &start, 0.25);
}

/* The flow is still at time 1.5, which must not be taken for leave to make one huge step. */
static void a_run_may_start_while_the_field_is_still(vxs_device_mesh *device_mesh)
{
    check_against_particles(deformed(ball_at(device_mesh, 40), 1.5, 0.5), 1.5, 2);
}

/* The field has factors along the axes of the first grid, but not along those of the second. */
static void the_field_is_in_world_axes(vxs_device_mesh *device_mesh)
{
    const double side = 1.0 / 40;
    const double matrices[2][3][4] = {
        {{0, side, 0, 0.1}, {0, 0, -side, 0}, {-side, 0, 0, 0.3}},
        {{0.6 * side, -0.8 * side, 0, 0.1}, {0.8 * side, 0.6 * side, 0, 0}, {0, 0, side, 0.3}}};
    for (size_t i = 0; i < TEST_COUNT(matrices); i++) {
        vxs_transform turned = *test_transform(side, 0, 0);
        memcpy(turned.matrix, matrices[i], sizeof turned.matrix);
        check_against_particles(deformed(test_sampled(device_mesh, &start, &turned, 3), 0, 0.125),
                                0, 0.125);
    }
}

static void check_same_on(vxs_device_mesh_options options, int resolution, const vxs_grid *expected)
{
    vxs_device_mesh *other = test_make_device_mesh(&options);
    test_check_same(deformed(ball_at(other, resolution), 0, 3),
                    MAKE_GRID(vxs_grid_copy, expected, other, NULL));
}

static void check_whole_run(vxs_device_mesh *device_mesh, int resolution, double most_loss)
{
    bool on_cpu = test_describe(device_mesh).backend == VXS_BACKEND_CPU;
    if (on_cpu && resolution > 128) {
        test_skip("too slow without a GPU");
    }
    test_once_on_the_cpu(device_mesh);
    vxs_grid *ball = ball_at(device_mesh, resolution);
    vxs_grid *result = deformed(ball, 0, 3);
    test_record_level_set(result);
    double loss = 100 * (1 - test_measures(result).volume / test_measures(ball).volume);
    test_note("at %d^3, %.2f%% of the volume is lost", resolution, loss);
    CHECK_NEAR(loss, 0, most_loss);
    if (!on_cpu && test_is_first_machine()) {
        vxs_device_mesh_options in_three = test_machine_options();
        in_three.split = 3;
        check_same_on(in_three, resolution, result);
        check_same_on(SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU), resolution,
                      result);
    }
}

static void the_whole_run_keeps_its_volume_at_128(vxs_device_mesh *device_mesh)
{
    check_whole_run(device_mesh, 128, 15);
}

static void the_whole_run_keeps_its_volume_at_256(vxs_device_mesh *device_mesh)
{
    check_whole_run(device_mesh, 256, 1.5);
}

TEST_MAIN(TEST(a_short_coarse_run_follows_the_field), TEST_LARGE(the_field_reverses_at_half_time),
          TEST(the_field_is_in_world_axes), TEST_LARGE(a_run_may_start_while_the_field_is_still),
          TEST_HEAVY(the_whole_run_keeps_its_volume_at_128),
          TEST_LARGE(the_whole_run_keeps_its_volume_at_256))
