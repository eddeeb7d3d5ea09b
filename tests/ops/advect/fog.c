/* Fog along a velocity, against a dense reference in doubles and against exact motions. */
#include "../../support/samples.h"
#include "../../view/fields.h"

static vxs_grid *steady_wind(vxs_device_mesh *device_mesh, float x, float y, float z)
{
    const float wind[3] = {x, y, z};
    return test_model_grid(
        test_model_create(&SIZED(vxs_grid_desc, .channels = 3, .background = wind)), device_mesh);
}

static vxs_double3 to_index(const test_model *model, vxs_double3 world)
{
    double index[3];
    vxs_transform_to_index(model->desc.transform, (double[]){world.x, world.y, world.z}, index);
    return vxs_double3_of(index[0], index[1], index[2]);
}

static vxs_double3 to_face(const test_model *model, uint32_t c)
{
    double half = model->desc.grid_class == VXS_CLASS_STAGGERED ? 0.5 : 0;
    return vxs_double3_of(c == 0 ? half : 0, c == 1 ? half : 0, c == 2 ? half : 0);
}

static vxs_double3 velocity_at(const test_model *flow, vxs_double3 world)
{
    double parts[3];
    for (uint32_t c = 0; c < 3; c++) {
        parts[c] =
            test_model_sample(flow, c, test_moved(to_index(flow, world), 1, to_face(flow, c)),
                              VXS_INTERPOLATION_TRILINEAR, -1);
    }
    return vxs_double3_of(parts[0], parts[1], parts[2]);
}

static double longest_part(vxs_double3 a)
{
    return fmax(fabs(a.x), fmax(fabs(a.y), fabs(a.z)));
}

/* The velocity in the fog's voxels. */
static vxs_double3 slope_at(const test_model *fog, const test_model *flow, vxs_double3 index)
{
    vxs_double3 world = test_to_world(fog->desc.transform, index);
    return test_moved(to_index(fog, test_moved(world, 1, velocity_at(flow, world))), -1, index);
}

/* The midpoint rule, with steps of at most a voxel that are halved where the velocity changes. */
static vxs_double3 came_from(const test_model *fog, const test_model *flow, vxs_double3 at,
                             double time)
{
    for (double left = -time; left != 0;) {
        vxs_double3 first = slope_at(fog, flow, at);
        vxs_double3 middle;
        double step = 2 * left / fmax(ceil(longest_part(first) * fabs(left)), 1);
        do {
            step /= 2;
            middle = slope_at(fog, flow, test_moved(at, step / 2, first));
        } while (longest_part(test_moved(middle, -1, first)) * fabs(step) > 1.0 / 16);
        at = test_moved(at, step, middle);
        left -= step;
    }
    return at;
}

/* The greatest weight that a trilinear sample gives to an active voxel. */
static double active_weight(const test_model *fog, vxs_double3 at)
{
    double most = 0;
    for (int i = 0; i < 8; i++) {
        vxs_coord corner = {(int32_t)floor(at.x) + (i >> 2), (int32_t)floor(at.y) + (i >> 1 & 1),
                            (int32_t)floor(at.z) + (i & 1)};
        double weight =
            (1 - fabs(at.x - corner.x)) * (1 - fabs(at.y - corner.y)) * (1 - fabs(at.z - corner.z));
        most = test_model_at(fog, corner).active ? fmax(most, weight) : most;
    }
    return most;
}

/* The flow is noise or, for a longer way, a steady wind. */
static void check_against_reference(vxs_device_mesh *device_mesh, uint32_t channels, bool staggered,
                                    bool far)
{
    static const vxs_transform skewed = {
        .matrix = {{0, 1, 0.25, 3}, {1.5, 0, 0, -1}, {0, 0.5, 1, 0}}};
    static const vxs_transform coarse = {.matrix = {{3, 0, 0, 0.5}, {0, 2, 1, 0}, {0, -1, 2, 1}}};
    test_model *fog = test_model_random(&(test_recipe){.seed = channels,
                                                       .channels = channels,
                                                       .active_tiles = 8,
                                                       .inactive_tiles = 128,
                                                       .transform = &skewed});
    test_model *flow = test_model_random(&(test_recipe){
        .seed = 9, .channels = 3, .active_tiles = 128, .inactive_tiles = 8, .transform = &coarse});
    if (far) {
        flow = test_model_create(&SIZED(vxs_grid_desc, .channels = 3, .transform = &coarse,
                                        .background = (float[]){-3.3F, 14.2F, 1.7F}));
    }
    fog->desc.grid_class = staggered ? VXS_CLASS_STAGGERED : VXS_CLASS_FOG;
    flow->desc.grid_class = channels == 1 || staggered ? VXS_CLASS_STAGGERED : VXS_CLASS_UNKNOWN;
    const double time = channels == 1 ? 1.5 : -1;
    uint64_t steps = 0;
    vxs_grid *moved = MAKE_GRID(vxs_grid_advect, test_model_grid(fog, device_mesh),
                                test_model_grid(flow, device_mesh), time,
                                &SIZED(vxs_advect_options, .time_order = 2, .steps = &steps));
    test_record_grid(moved);
    CHECK(steps > 1);
    test_record_bytes(&steps, sizeof steps);
    const test_model *found = test_model_read(moved);
    test_random random = {1};
    for (int i = 0; i < 4000 && test_is_first_machine(); i++) {
        vxs_coord at = test_random_coord(&random, far ? test_cube(-32, 32) : test_cube(-21, 20));
        vxs_double3 centre = {at.x, at.y, at.z};
        test_voxel before = test_model_at(fog, at);
        test_voxel after = test_model_at(found, at);
        double weight = active_weight(fog, came_from(fog, flow, centre, time));
        test_context("voxel %d %d %d", at.x, at.y, at.z);
        CHECK(after.active == (weight > 0) || (weight > 0 && weight < 1e-5));
        for (uint32_t c = 0; c < channels; c++) {
            vxs_double3 from = came_from(fog, flow, test_moved(centre, -1, to_face(fog, c)), time);
            double expected =
                after.active ? test_model_sample(fog, c, test_moved(from, 1, to_face(fog, c)),
                                                 VXS_INTERPOLATION_TRILINEAR, -1)
                             : test_model_number(
                                   fog, before.active ? fog->desc.background : before.value, c);
            CHECK_NEAR(test_model_number(found, after.value, c), expected, after.active ? 1e-5 : 0);
        }
    }
}

static void fog_matches_the_reference(vxs_device_mesh *device_mesh)
{
    check_against_reference(device_mesh, 1, false, false);
}

static void vectors_match_the_reference(vxs_device_mesh *device_mesh)
{
    check_against_reference(device_mesh, 3, false, false);
}

static void staggered_vectors_match_the_reference(vxs_device_mesh *device_mesh)
{
    check_against_reference(device_mesh, 3, true, false);
}

static void a_long_way_matches_the_reference(vxs_device_mesh *device_mesh)
{
    check_against_reference(device_mesh, 1, false, true);
    check_against_reference(device_mesh, 3, true, true);
}

/* The move is of whole voxels, so nothing is blurred and nothing stays behind. */
static void a_wind_moves_a_tile_whole(vxs_device_mesh *device_mesh)
{
    test_model *fog = test_float_model(0.25F);
    test_model_add_tile(fog, (vxs_tile){{-128, 0, 0}, 128, true}, &(float){2});
    vxs_grid *moved = MAKE_GRID(vxs_grid_advect, test_model_grid(fog, device_mesh),
                                steady_wind(device_mesh, 8, -3, 0), 2, NULL);
    test_record_grid(moved);
    vxs_statistics found = test_grid_statistics(moved);
    const vxs_box expected = {{-112, -6, 0}, {15, 121, 127}};
    CHECK_BYTES(&found.bbox, &expected, sizeof expected);
    CHECK_EQUAL(found.active_voxels, 128 * 128 * 128);
    CHECK_EXACT(found.min[0], 2);
    CHECK_EXACT(found.max[0], 2);
    CHECK_EQUAL(found.leaves, 2 * 16 * 16);
}

/* Trilinear samples of a linear fog and velocity are exact, so only the steps in time are not. */
static void the_error_falls_with_the_order(void)
{
    vxs_device_mesh *device_mesh = test_cpu(1);
    test_model *fog = test_float_model(0);
    test_model *flow = test_model_create(&SIZED(vxs_grid_desc, .channels = 3));
    vxs_box box = {{-7, -7, 0}, {7, 7, 0}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_model_set(fog, at, &(float){(float)at.x}, true);
        test_model_set(flow, at, (float[]){(float)-at.y, (float)at.x, 0}, true);
    }
    const double angle = 8.0 / 7;
    for (uint32_t order = 0; order <= 3; order++) {
        double errors[2];
        for (int halved = 0; halved < 2; halved++) {
            const test_model *found = test_model_read(MAKE_GRID(
                vxs_grid_advect, test_model_grid(fog, device_mesh),
                test_model_grid(flow, device_mesh), angle,
                &SIZED(vxs_advect_options, .time_order = order, .cfl = halved ? 0.0625 : 0.125)));
            errors[halved] = hypot(test_float_at(found, vxs_coord_of(4, 0, 0)) - 4 * cos(angle),
                                   test_float_at(found, vxs_coord_of(0, 4, 0)) - 4 * sin(angle));
        }
        CHECK_NEAR(log2(errors[0] / errors[1]), order ? order : 2, 0.1);
    }
}

static void far_voxels_cost_little(vxs_device_mesh *device_mesh)
{
    test_model *fog = test_float_model(0);
    test_model_set(fog, vxs_coord_of(-1000000000, 3, 3), &(float){1}, true);
    test_model_set(fog, vxs_coord_of(1000000000, 3, 3), &(float){1}, true);
    vxs_grid *moved = MAKE_GRID(vxs_grid_advect, test_model_grid(fog, device_mesh),
                                steady_wind(device_mesh, 1, 0, 0), 2.25, NULL);
    const test_model *found = test_model_read(moved);
    CHECK_EQUAL(found->leaf_count, 2);
    CHECK_EQUAL(test_model_active_voxels(found), 4);
    CHECK_NEAR(test_float_at(found, vxs_coord_of(1000000002, 3, 3)), 0.75, 1e-6);
    CHECK_NEAR(test_float_at(found, vxs_coord_of(-999999997, 3, 3)), 0.25, 1e-6);
    CHECK(test_describe(device_mesh).peak_bytes < 64 << 20);
}

static void bad_requests_are_refused(void)
{
    vxs_device_mesh *device_mesh = test_cpu(1);
    vxs_grid *fog = test_one_voxel(device_mesh, vxs_coord_of(INT32_MAX - 20, 0, 0), 1);
    vxs_grid *ball =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 4, &SIZED(vxs_shape_options, .voxel_size = 1));
    vxs_grid *wind = steady_wind(device_mesh, 1, 0, 0);
    vxs_grid *result = NULL;
    CHECK_ERROR(vxs_grid_advect(fog, wind, 21, NULL, &result), VXS_ERROR_RANGE, "32-bit");
    CHECK_ERROR(vxs_grid_advect(fog, wind, -1e300, NULL, &result), VXS_ERROR_RANGE, "steps");
    CHECK_ERROR(vxs_grid_advect(fog, wind, -2e5, NULL, &result), VXS_ERROR_RANGE, "100000 steps");
    CHECK_ERROR(vxs_grid_advect(fog, wind, NAN, NULL, &result), VXS_ERROR_ARGUMENT, "time");
    CHECK_ERROR(vxs_grid_advect(fog, fog, 1, NULL, &result), VXS_ERROR_ARGUMENT, "three channels");
    CHECK_ERROR(vxs_grid_advect(fog, NULL, 1, NULL, &result), VXS_ERROR_ARGUMENT, "NULL");
    CHECK_ERROR(vxs_grid_advect(ball, wind, 1, NULL, &result), VXS_ERROR_ARGUMENT, "level set");
    CHECK_ERROR(vxs_grid_advect(fog, steady_wind(device_mesh, 0, NAN, 0), 1, NULL, &result),
                VXS_ERROR_ARGUMENT, "NaN");
    CHECK_ERROR(vxs_grid_advect(fog, wind, -100,
                                &SIZED(vxs_advect_options, .progress = test_cancel_under_way()),
                                &result),
                VXS_ERROR_CANCELLED, "");
    test_check_grid(MAKE_GRID(vxs_grid_advect, fog, wind, 0, NULL), test_model_read(fog));
    test_model *empty = test_float_model(3);
    test_check_grid(
        MAKE_GRID(vxs_grid_advect, test_model_grid(empty, device_mesh), wind, 1e8, NULL), empty);
}

TEST_MAIN(TEST(fog_matches_the_reference), TEST(vectors_match_the_reference),
          TEST(staggered_vectors_match_the_reference), TEST_LARGE(a_long_way_matches_the_reference),
          TEST_HEAVY(a_wind_moves_a_tile_whole), TEST_PLAIN(the_error_falls_with_the_order),
          TEST(far_voxels_cost_little), TEST_PLAIN(bad_requests_are_refused))
