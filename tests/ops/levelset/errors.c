/* What the level-set operations refuse. */
#include "operations.h"

#define CHECK_REFUSED(words, function, ...)                                                        \
    do {                                                                                           \
        char not_a_grid = 0;                                                                       \
        vxs_grid *refused = (void *)&not_a_grid;                                                   \
        CHECK_ERROR(function(__VA_ARGS__, &refused), VXS_ERROR_ARGUMENT, words);                   \
        CHECK(!refused);                                                                           \
    } while (0)

static const double not_finite[] = {(double)NAN, HUGE_VAL, -HUGE_VAL};

static bool takes_two(test_operation operation)
{
    return operation <= TEST_BLEND || operation == TEST_MORPH;
}

static void check_refused_by_all(const test_job *good, const vxs_grid *bad, const char *words)
{
    test_job as_first = *good;
    test_job as_second = *good;
    as_first.grid = as_second.other = bad;
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        CHECK_REFUSED(words, test_apply, operation, &as_first);
        if (takes_two(operation)) {
            CHECK_REFUSED(words, test_apply, operation, &as_second);
        }
    }
    vxs_level_set_measures measures = {.struct_size = sizeof measures};
    CHECK_ERROR(vxs_level_set_measure(bad, &measures), VXS_ERROR_ARGUMENT, words);
}

static vxs_grid *relabelled(const vxs_grid *grid, vxs_grid_class grid_class,
                            const vxs_transform *transform)
{
    return MAKE_GRID(vxs_grid_relabel, grid,
                     &SIZED(vxs_grid_desc, .grid_class = grid_class, .transform = transform));
}

static void other_classes_and_backgrounds_are_refused(vxs_device_mesh *device_mesh)
{
    test_job job = test_small_job(device_mesh, 1, 3);
    check_refused_by_all(&job, relabelled(job.grid, VXS_CLASS_FOG, NULL), "level set");
    check_refused_by_all(&job, relabelled(job.grid, VXS_CLASS_UNKNOWN, NULL), "level set");
    const float backgrounds[] = {0, -3, NAN, INFINITY};
    for (size_t i = 0; i < TEST_COUNT(backgrounds); i++) {
        vxs_grid *grid = test_model_grid(test_level_set_model(NULL, backgrounds[i]), device_mesh);
        check_refused_by_all(&job, grid, "background");
    }
}

static void only_one_float_channel_will_do(vxs_device_mesh *device_mesh)
{
    test_job job = test_small_job(device_mesh, 1, 3);
    check_refused_by_all(&job, NULL, "NULL");
    check_refused_by_all(&job, MAKE_GRID(vxs_grid_cast, job.grid, VXS_TYPE_DOUBLE, NULL), "float");
    check_refused_by_all(&job, relabelled(job.velocity, VXS_CLASS_LEVEL_SET, NULL), "channel");
}

static void unequal_sides_are_refused_where_cubes_are_needed(vxs_device_mesh *device_mesh)
{
    test_job job = test_small_job(device_mesh, 1, 3);
    job.grid = test_sampled(device_mesh, test_central_ball(4), test_unequal_sides(), 3);
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        if (operation >= TEST_NORMALIZE) {
            CHECK_REFUSED("resample", test_apply, operation, &job);
        } else {
            test_record_grid(MAKE_GRID(test_apply, operation, &job));
        }
    }
}

static void sheared_and_frustum_voxels_are_refused(vxs_device_mesh *device_mesh)
{
    const vxs_transform sheared = {.matrix = {{1, 0.6}, {0, 0.8}, {0, 0, 1}}};
    vxs_transform frustum = {
        .kind = VXS_TRANSFORM_FRUSTUM,
        .matrix = {{1}, {0, 1}, {0, 0, 1}},
        .frustum = {.min = {-16, -16, -16}, .max = {16, 16, 16}, .taper = 0.5, .depth = 1}};
    test_job job = test_small_job(device_mesh, 1, 3);
    check_refused_by_all(&job, relabelled(job.grid, VXS_CLASS_LEVEL_SET, &sheared), "resample");
    check_refused_by_all(&job, relabelled(job.grid, VXS_CLASS_LEVEL_SET, &frustum), "resample");
    job.mask = relabelled(job.mask, VXS_CLASS_UNKNOWN, &frustum);
    job.velocity = relabelled(job.velocity, VXS_CLASS_UNKNOWN, &frustum);
    CHECK_REFUSED("frustum", test_apply, TEST_MASKED, &job);
    CHECK_REFUSED("frustum", test_apply, TEST_CARRY, &job);
}

static void operands_share_a_device_mesh(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_options options = SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU);
    test_job job = test_small_job(test_make_device_mesh(&options), 1, 3);
    job.grid = test_level_set(device_mesh, test_central_ball(6));
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        if (takes_two(operation) || operation == TEST_MASKED || operation == TEST_CARRY) {
            CHECK_REFUSED("device mesh", test_apply, operation, &job);
        }
    }
}

static void numbers_must_be_finite(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(4));
    for (size_t i = 0; i < TEST_COUNT(not_finite); i++) {
        double bad = not_finite[i];
        vxs_flow flow = SIZED(vxs_flow, .kind = VXS_FLOW_NORMAL, .speed = 1);
        test_context("%g", bad);
        CHECK_REFUSED("band", vxs_level_set_redistance, ball,
                      &SIZED(vxs_redistance_options, .band = bad));
        CHECK_REFUSED("blend", vxs_level_set_combine, ball, ball, VXS_CSG_UNION,
                      &SIZED(vxs_csg_options, .blend = WORLD(bad)));
        CHECK_REFUSED("distance", vxs_level_set_offset, ball, WORLD(bad), NULL);
        CHECK_REFUSED("thickness", vxs_level_set_shell, ball, VOXELS(bad), NULL);
        CHECK_REFUSED("radius", vxs_level_set_open, ball, WORLD(bad), NULL);
        CHECK_REFUSED("radius", vxs_level_set_close, ball, VOXELS(bad), NULL);
        CHECK_REFUSED("time", vxs_level_set_advect, ball, &flow, bad, NULL);
        CHECK_REFUSED("time", vxs_level_set_morph, ball, ball, bad, NULL);
        CHECK_REFUSED("cfl", vxs_level_set_advect, ball, &flow, 1,
                      &SIZED(vxs_evolve_options, .cfl = bad));
        flow.speed = bad;
        CHECK_REFUSED("speed", vxs_level_set_advect, ball, &flow, 1, NULL);
        flow = SIZED(vxs_flow, .kind = VXS_FLOW_ENRIGHT, .start_time = bad);
        CHECK_REFUSED("time", vxs_level_set_advect, ball, &flow, 1, NULL);
    }
}

static void options_out_of_range_are_named(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(4));
    vxs_flow flow = SIZED(vxs_flow, .kind = VXS_FLOW_NORMAL, .speed = 1);
    /* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange) */
    CHECK_REFUSED("band", vxs_level_set_redistance, ball,
                  &SIZED(vxs_redistance_options, .band = 1));
    CHECK_REFUSED("scheme", vxs_level_set_redistance, ball,
                  &SIZED(vxs_redistance_options, .scheme = 3));
    CHECK_REFUSED("scheme", vxs_level_set_normalize, ball,
                  &SIZED(vxs_normalize_options, .scheme = 3));
    const vxs_grid *parts[] = {ball, ball, NULL};
    CHECK_REFUSED("level set 3", vxs_level_set_combine_all, parts, 3, VXS_CSG_UNION, NULL);
    CHECK_REFUSED("at least one", vxs_level_set_combine_all, parts, 0, VXS_CSG_UNION, NULL);
    CHECK_REFUSED("operation", vxs_level_set_combine, ball, ball, 4, NULL);
    CHECK_REFUSED("blend", vxs_level_set_combine, ball, ball, VXS_CSG_UNION,
                  &SIZED(vxs_csg_options, .blend = VOXELS(-1)));
    CHECK_REFUSED("blend", vxs_level_set_combine, ball, ball, VXS_CSG_XOR,
                  &SIZED(vxs_csg_options, .blend = VOXELS(1)));
    CHECK_REFUSED("thickness", vxs_level_set_shell, ball, VOXELS(-1), NULL);
    CHECK_REFUSED("side", vxs_level_set_shell, ball, VOXELS(2),
                  &SIZED(vxs_shell_options, .side = 3));
    CHECK_REFUSED("radius", vxs_level_set_open, ball, VOXELS(-1), NULL);
    CHECK_REFUSED("radius", vxs_level_set_close, ball, VOXELS(-1), NULL);
    CHECK_REFUSED("method", vxs_level_set_smooth, ball, &SIZED(vxs_smooth_options, .method = 4));
    CHECK_REFUSED("struct_size", vxs_level_set_smooth, ball, &(vxs_smooth_options){0});
    CHECK_REFUSED("flow", vxs_level_set_advect, ball, &SIZED(vxs_flow, .kind = 3), 1, NULL);
    CHECK_REFUSED("scheme", vxs_level_set_advect, ball, &flow, 1,
                  &SIZED(vxs_evolve_options, .scheme = 3));
    /* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
    CHECK_REFUSED("unstable", vxs_level_set_advect, ball, &flow, 1,
                  &SIZED(vxs_evolve_options, .scheme = VXS_SCHEME_WENO5, .time_order = 1));
    CHECK_REFUSED("order", vxs_level_set_advect, ball, &flow, 1,
                  &SIZED(vxs_evolve_options, .time_order = 4));
    CHECK_REFUSED("cfl", vxs_level_set_morph, ball, ball, 1,
                  &SIZED(vxs_evolve_options, .cfl = 1.5));
    CHECK_REFUSED("cfl", vxs_level_set_morph, ball, ball, 1, &SIZED(vxs_evolve_options, .cfl = -1));
    CHECK_ERROR(vxs_level_set_measure(ball, NULL), VXS_ERROR_ARGUMENT, "NULL");
    CHECK_ERROR(vxs_level_set_to_fog(ball, NULL, NULL), VXS_ERROR_ARGUMENT, "NULL");
}

static void fields_need_the_right_channels(vxs_device_mesh *device_mesh)
{
    test_job job = test_small_job(device_mesh, 1, 3);
    const vxs_grid *vectors = job.velocity;
    CHECK_REFUSED("channel", vxs_level_set_advect, job.grid,
                  &SIZED(vxs_flow, .kind = VXS_FLOW_NORMAL, .field = vectors), 1, NULL);
    job.velocity = job.mask;
    job.mask = vectors;
    CHECK_REFUSED("channel", test_apply, TEST_CARRY, &job);
    CHECK_REFUSED("channel", test_apply, TEST_MASKED, &job);
    job.velocity = MAKE_GRID(vxs_grid_cast, vectors, VXS_TYPE_DOUBLE, NULL);
    CHECK_REFUSED("float", test_apply, TEST_CARRY, &job);
    job.velocity = NULL;
    CHECK_REFUSED("NULL", test_apply, TEST_CARRY, &job);
}

/* The voxel lies on the surface, in the last device's share. */
static void a_velocity_that_is_not_finite_is_refused(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(6));
    for (size_t i = 0; i < TEST_COUNT(not_finite); i++) {
        const float value[3] = {0, (float)not_finite[i], 0};
        vxs_grid *field = MAKE_GRID(
            vxs_grid_from_voxels, device_mesh, &SIZED(vxs_grid_desc, .channels = 3),
            &SIZED(vxs_voxels, .count = 1, .coords = &(vxs_coord){4, 3, 4}, .fill = value));
        CHECK_REFUSED("finite", vxs_level_set_advect, ball, &SIZED(vxs_flow, .field = field), 1,
                      NULL);
    }
}

static void an_offset_cannot_leave_the_coordinates(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_level_set(device_mesh, test_ball(INT32_MAX - 12, 0, 0, 4));
    vxs_grid *result = NULL;
    CHECK_ERROR(vxs_level_set_offset(ball, VOXELS(12), NULL, &result), VXS_ERROR_RANGE, "");
}

TEST_MAIN(TEST_LARGE(other_classes_and_backgrounds_are_refused),
          TEST_LARGE(only_one_float_channel_will_do),
          TEST_LARGE(unequal_sides_are_refused_where_cubes_are_needed),
          TEST_LARGE(sheared_and_frustum_voxels_are_refused),
          TEST_LARGE(operands_share_a_device_mesh), TEST_LARGE(numbers_must_be_finite),
          TEST_LARGE(options_out_of_range_are_named), TEST_LARGE(fields_need_the_right_channels),
          TEST(a_velocity_that_is_not_finite_is_refused),
          TEST_LARGE(an_offset_cannot_leave_the_coordinates))
