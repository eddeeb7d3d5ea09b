/* Resampling grids that are not level sets. */
#include "spaces.h"

enum { PROBES = 1500, FAR = 1000000000 };

typedef struct reading {
    double value;
    bool active;
} reading;

static double tent(int32_t distance, double half_width)
{
    return fmax(1 - fabs((double)distance) / fmax(half_width, 1), 0);
}

/* Only a frustum's filter changes voxels that stay inactive. */
static reading filtered(const test_model *model, uint32_t channel, vxs_coord at,
                        const double widths[3])
{
    reading mean = {0, false};
    double total = 0;
    vxs_coord radius = {(int32_t)(widths[0] - 1e-4), (int32_t)(widths[1] - 1e-4),
                        (int32_t)(widths[2] - 1e-4)};
    vxs_box taps = test_box_grown((vxs_box){{0}, {0}}, radius);
    for (size_t i = 0; i < test_box_volume(taps); i++) {
        vxs_coord tap = test_box_coord(taps, i);
        double weight = tent(tap.x, widths[0]) * tent(tap.y, widths[1]) * tent(tap.z, widths[2]);
        test_voxel voxel =
            test_model_at(model, (vxs_coord){at.x + tap.x, at.y + tap.y, at.z + tap.z});
        mean.value += weight * test_model_number(model, voxel.value, channel);
        mean.active |= voxel.active;
        total += weight;
    }
    bool changes = mean.active || model->desc.transform->kind == VXS_TRANSFORM_FRUSTUM;
    mean.value = changes ? mean.value / total
                         : test_model_number(model, test_model_at(model, at).value, channel);
    return mean;
}

/* Lagrange's weight for a voxel that many after the one below the sample. */
static double weight_of(int32_t step, double u, vxs_interpolation interpolation)
{
    if (interpolation == VXS_INTERPOLATION_TRIQUADRATIC) {
        return step == 0 ? 1 - u * u : u * (u + step) / 2;
    }
    u = interpolation == VXS_INTERPOLATION_NEAREST ? u >= 0.5 : u;
    return step < 0 ? 0 : step ? u : 1 - u;
}

static reading expected_at(const test_model *model, uint32_t channel, const double point[3],
                           double side, vxs_interpolation interpolation)
{
    const vxs_transform *own = model->desc.transform;
    double index[3];
    double u[3];
    double widths[3];
    int32_t below[3];
    vxs_transform_to_index(own, point, index);
    for (int axis = 0; axis < 3; axis++) {
        double next[3] = {index[0], index[1], index[2]};
        next[axis]++;
        vxs_transform_to_world(own, next, next);
        widths[axis] =
            interpolation == VXS_INTERPOLATION_NEAREST ? 1 : side / (next[axis] - point[axis]);
        below[axis] = (int32_t)floor(index[axis] + 1e-9);
        u[axis] = round((index[axis] - below[axis]) * 1e9) / 1e9;
    }
    reading sum = {0, false};
    for (size_t i = 0; i < 27; i++) {
        vxs_coord step = test_box_coord(test_cube(-1, 1), i);
        double weight = weight_of(step.x, u[0], interpolation) *
                        weight_of(step.y, u[1], interpolation) *
                        weight_of(step.z, u[2], interpolation);
        if (weight != 0) {
            vxs_coord at = {below[0] + step.x, below[1] + step.y, below[2] + step.z};
            reading one = filtered(model, channel, at, widths);
            sum.value += weight * one.value;
            sum.active |= one.active;
        }
    }
    return sum;
}

/* Probes voxels all over a cube in the world, most of them near its middle. */
static void check_against_model(vxs_device_mesh *device_mesh, const test_model *model,
                                const vxs_transform *to, vxs_interpolation interpolation,
                                double reach)
{
    vxs_grid *grid = resampled(test_model_grid(model, device_mesh), to, interpolation);
    test_record_grid(grid);
    if (!test_is_first_machine()) {
        return;
    }
    test_model *result = test_model_read(grid);
    double sides[3];
    vxs_transform_voxel_size(to, sides);
    for (int probe = 1; probe <= PROBES; probe++) {
        double spread = 2 * (probe % 3 ? fmin(reach, 20) : reach) / sides[0];
        vxs_coord at = {(int32_t)(spread * (fmod(probe * 0.819173, 1) - 0.5)),
                        (int32_t)(spread * (fmod(probe * 0.671044, 1) - 0.5)),
                        (int32_t)(spread * (fmod(probe * 0.549700, 1) - 0.5))};
        double point[3];
        test_voxel_position(to, at, point);
        test_voxel voxel = test_model_at(result, at);
        test_context("interpolation %d, voxel %g at %d %d %d", (int)interpolation, sides[0], at.x,
                     at.y, at.z);
        for (uint32_t c = 0; c < model->desc.channels; c++) {
            reading expected = expected_at(model, c, point, sides[0], interpolation);
            CHECK_EQUAL(voxel.active, expected.active);
            CHECK_NEAR(test_model_number(result, voxel.value, c), expected.value, 1e-5);
        }
    }
}

static test_model *random_model(uint64_t seed, uint32_t channels, uint32_t tiles,
                                const vxs_transform *transform)
{
    return test_model_random(&(test_recipe){.seed = seed,
                                            .channels = channels,
                                            .active_tiles = tiles,
                                            .inactive_tiles = tiles,
                                            .transform = transform});
}

static void each_order_matches_a_dense_reference(vxs_device_mesh *device_mesh)
{
    for (vxs_interpolation order = VXS_INTERPOLATION_TRILINEAR;
         order <= VXS_INTERPOLATION_TRIQUADRATIC; order++) {
        test_model *model = random_model(order + 1, order ? 1 : 3, 8, test_transform(1, 0, 0));
        check_against_model(device_mesh, model, test_transform(order ? 1.5 : 0.8, 0.4, 0.3), order,
                            24);
    }
}

static void large_tiles_and_unequal_sides_match_it_too(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    check_against_model(device_mesh, random_model(4, 1, 128, test_transform(1, 0, 0)),
                        test_transform(1.75, 0.2, 1), VXS_INTERPOLATION_TRILINEAR, 140);
    check_against_model(device_mesh, random_model(5, 1, 8, test_unequal_sides()),
                        test_transform(0.75, 0, 0), VXS_INTERPOLATION_TRILINEAR, 18);
    check_against_model(device_mesh, random_model(10, 1, 8, test_transform(1, 0, 0)),
                        test_transform(3.3, 0.4, 0.3), VXS_INTERPOLATION_TRILINEAR, 24);
    check_against_model(device_mesh, random_model(6, 1, 128, test_transform(1, 0, 0)),
                        test_transform(20.3, 0.7, 0), VXS_INTERPOLATION_NEAREST, 140);
}

/* The near voxels are a third of the new ones in width, and the far ones are wider than those. */
static void a_frustum_is_filtered_by_depth(vxs_device_mesh *device_mesh)
{
    check_against_model(device_mesh, random_model(7, 1, 8, tapering(0.2)), test_transform(1, 0, 0),
                        VXS_INTERPOLATION_TRILINEAR, 14);
}

/* A CPU samples a frustum as a GPU does any grid, and other grids through a dense window. */
static void a_frustum_without_taper_gives_the_same_bits(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *plain = test_model_grid(random_model(9, 1, 8, NULL), device_mesh);
    vxs_grid_desc desc = test_grid_desc(plain);
    desc.transform = tapering(1);
    vxs_grid *frustum = MAKE_GRID(vxs_grid_relabel, plain, &desc);
    const vxs_transform to = {
        .matrix = {{0.75, 0.5, 0, 0.125}, {-0.5, 0.75, 0, 0}, {0, 0, 0.875, 0}}};
    for (vxs_interpolation order = VXS_INTERPOLATION_TRILINEAR;
         order <= VXS_INTERPOLATION_TRIQUADRATIC; order++) {
        test_check_grid(resampled(frustum, &to, order),
                        test_model_read(resampled(plain, &to, order)));
    }
}

static void whole_voxel_moves_change_no_value(vxs_device_mesh *device_mesh)
{
    vxs_transform own = *test_transform(0.1, 0.3, 0.7);
    test_model *model = random_model(8, 1, 8, &own);
    const float odd[] = {NAN, INFINITY, -0.0F};
    for (int32_t i = 0; i < 3; i++) {
        test_model_set(model, (vxs_coord){40 + i, 0, 0}, &odd[i], true);
    }
    vxs_grid *grid = test_model_grid(model, device_mesh);
    uint64_t used = test_describe(device_mesh).used_bytes;
    vxs_grid *same = resampled(grid, &own, VXS_INTERPOLATION_TRIQUADRATIC);
    CHECK_EQUAL(test_describe(device_mesh).used_bytes, used);
    test_check_grid(same, model);

    vxs_transform shifted = own;
    double corner[3];
    test_voxel_position(&own, (vxs_coord){3, -FAR, 16}, corner);
    for (int axis = 0; axis < 3; axis++) {
        shifted.matrix[axis][3] = corner[axis];
    }
    vxs_grid *moved = resampled(grid, &shifted, VXS_INTERPOLATION_TRIQUADRATIC);
    CHECK_EXACT(test_value(moved, 38, FAR, -16), INFINITY);
    test_check_grid(resampled(moved, &own, VXS_INTERPOLATION_TRILINEAR), model);
}

static void what_is_not_finite_does_not_spread(vxs_device_mesh *device_mesh)
{
    const float odd[] = {NAN, INFINITY};
    for (size_t i = 0; i < TEST_COUNT(odd); i++) {
        vxs_grid *grid = resampled(test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, odd[i]),
                                   test_transform(0.25, 0, 0), VXS_INTERPOLATION_TRILINEAR);
        test_record_grid(grid);
        CHECK_EXACT(test_value(grid, 1, -1, 0), odd[i]);
        CHECK_EXACT(test_value(grid, 3, 0, 0), 0);
    }
}

/* Every so many planes along y hold 1. */
static vxs_grid *stripes(vxs_device_mesh *device_mesh, int32_t period)
{
    const vxs_box box = {{-12, -24, -12}, {12, 24, 12}};
    test_model *model = test_float_model(0);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_model_set(model, at, &(float){at.y % period ? 0.0F : 1.0F}, true);
    }
    return test_model_grid(model, device_mesh);
}

/* Sampled without a filter, stripes whose period divides the new voxels' side would give 1. */
static void shrinking_does_not_alias(vxs_device_mesh *device_mesh)
{
    const int32_t periods_and_sides[][2] = {{2, 2}, {3, 3}, {2, 4}, {5, 5}, {3, 12}, {12, 12}};
    for (size_t i = 0; i < TEST_COUNT(periods_and_sides); i++) {
        int32_t period = periods_and_sides[i][0];
        int32_t side = periods_and_sides[i][1];
        vxs_grid *grid = resampled(stripes(device_mesh, period), test_transform(side, 0, 0),
                                   VXS_INTERPOLATION_TRILINEAR);
        test_record_grid(grid);
        test_context("period %d, side %d", period, side);
        CHECK_NEAR(test_value(grid, 0, 0, 0), 1.0 / period, 1e-6);
        CHECK_NEAR(test_value(grid, 0, 1, 0), 1.0 / period, 1e-6);
    }
    vxs_grid *plain = stripes(device_mesh, 2);
    vxs_grid_desc desc = test_grid_desc(plain);
    desc.transform = tapering(0.5);
    vxs_grid *frustum = MAKE_GRID(vxs_grid_relabel, plain, &desc);
    const vxs_interpolation order = VXS_INTERPOLATION_TRILINEAR;
    /* A tent that is not a whole number of stripes wide leaves a trace of them. */
    CHECK_NEAR(test_value(resampled(frustum, test_transform(4, 0, 0), order), 0, 1, 1),
               expected_at(test_model_read(frustum), 0, (double[]){0, 4, 4}, 4, order).value, 1e-6);
}

static double total_of(const vxs_grid *grid)
{
    vxs_statistics statistics = test_grid_statistics(grid);
    return statistics.mean[0] * (double)statistics.active_voxels;
}

/* Tents a whole number of voxels apart sum to 1 everywhere. */
static void shrinking_keeps_the_total(vxs_device_mesh *device_mesh)
{
    const double sides[] = {3, 7, 12, 40};
    for (size_t i = 0; i < TEST_COUNT(sides); i++) {
        for (int32_t place = 0; place < 4; place += 3) {
            vxs_grid *grid =
                resampled(test_one_voxel(device_mesh, (vxs_coord){place, -place, 2 * place}, 1),
                          test_transform(sides[i], 0, 0), VXS_INTERPOLATION_TRILINEAR);
            test_record_grid(grid);
            test_context("side %g, place %d", sides[i], place);
            CHECK_NEAR(total_of(grid) * pow(sides[i], 3), 1, 1e-5);
        }
    }
}

static void staggered_parts_are_read_at_their_faces(vxs_device_mesh *device_mesh)
{
    test_field field = {.channels = 3,
                        .rows = {{1, 2, 0, 1}, {0, -1, 3, 0}, {2, 0, 1, -4}},
                        .reach = 80,
                        .staggered = true};
    vxs_grid *source = test_field_grid(device_mesh, &field);
    const double sides[] = {3, 12};
    for (size_t i = 0; i < TEST_COUNT(sides); i++) {
        vxs_grid *grid =
            resampled(source, test_transform(sides[i], 0, 0), VXS_INTERPOLATION_TRILINEAR);
        test_record_grid(grid);
        double expected[3];
        for (int c = 0; c < 3; c++) {
            const double *row = field.rows[c];
            expected[c] = sides[i] * (row[0] - row[1] + 2 * row[2] - row[c] / 2) + row[3];
        }
        check_vector(grid, (vxs_coord){1, -1, 2}, expected, 1e-4);
    }
}

static void distant_voxels_cost_what_two_cost(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0);
    test_model_set(model, (vxs_coord){-FAR, -FAR, 64}, &(float){512}, true);
    test_model_set(model, (vxs_coord){FAR, FAR, -64}, &(float){512}, true);
    vxs_grid *pair = test_model_grid(model, device_mesh);
    vxs_device_mesh_reset_peak(device_mesh);
    vxs_grid *coarse = resampled(pair, test_transform(8, 0, 0), VXS_INTERPOLATION_TRILINEAR);
    CHECK_NEAR(test_value(coarse, FAR / 8, FAR / 8, -8), 1, 1e-5);
    CHECK(vxs_grid_leaf_count(coarse) <= 16);
    vxs_grid *fine = resampled(pair, test_transform(0.5, 0, 0), VXS_INTERPOLATION_TRILINEAR);
    CHECK_EQUAL(test_grid_statistics(fine).active_voxels, 2 * 27);
    CHECK_EXACT(test_value(fine, 2 * FAR + 1, 2 * FAR, -128), 256);
    CHECK_EQUAL(
        vxs_grid_leaf_count(resampled(pair, test_transform(1e7, 0, 0), VXS_INTERPOLATION_NEAREST)),
        0);
    vxs_device_mesh_info info = test_describe(device_mesh);
    CHECK(info.peak_bytes < (uint64_t)info.device_count << 24);
    vxs_grid *result = NULL;
    CHECK_ERROR(vxs_grid_resample(pair, test_transform(0.4, 0, 0), NULL, &result), VXS_ERROR_RANGE,
                "32-bit");
}

static void huge_tiles_stay_tiles_or_are_refused(void)
{
    vxs_device_mesh *device_mesh = test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .max_memory = 1 << 28));
    test_model *model = test_float_model(1);
    test_model_add_tile(model, (vxs_tile){{-4096, 0, 0}, 4096, true}, &(float){2});
    test_model_add_tile(model, (vxs_tile){{8192, 0, 0}, 4096, false}, &(float){3});
    vxs_grid *tiles = test_model_grid(model, device_mesh);
    vxs_transform halves = vxs_transform_uniform(0.5);
    halves.matrix[0][3] = halves.matrix[1][3] = halves.matrix[2][3] = -0.25;
    vxs_grid *grid = resampled(tiles, &halves, VXS_INTERPOLATION_NEAREST);
    CHECK_EQUAL(vxs_grid_leaf_count(grid), 0);
    CHECK_EQUAL(test_grid_statistics(grid).active_voxels, 1ULL << 39);
    CHECK_EXACT(test_value(grid, 16384, 8191, 0), 3);
    CHECK_ERROR(vxs_grid_resample(tiles, &halves, NULL, &grid), VXS_ERROR_MEMORY, "memory");
    CHECK_ERROR(vxs_grid_resample(tiles, test_transform(1e-4, 0, 0), NULL, &grid), VXS_ERROR_MEMORY,
                "memory");
}

static void a_scans_box_follows(vxs_device_mesh *device_mesh)
{
    vxs_box box = {{0, 0, -3}, {9, 0, 4}};
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(
        vxs_metadata_set(metadata, &(vxs_metadata_entry){VXS_DENSE_MIN, "vec3i", &box.min, 12}));
    CHECK_OK(
        vxs_metadata_set(metadata, &(vxs_metadata_entry){VXS_DENSE_MAX, "vec3i", &box.max, 12}));
    test_model *empty = test_model_create(&SIZED(vxs_grid_desc, .grid_class = VXS_CLASS_FOG,
                                                 .metadata = metadata, .half_storage = true));
    vxs_grid *grid = resampled(test_model_grid(empty, device_mesh), test_transform(0.5, 0, 0),
                               VXS_INTERPOLATION_TRILINEAR);
    vxs_grid_desc desc = test_grid_desc(grid);
    CHECK(vxs_grid_leaf_count(grid) == 0 && desc.grid_class == VXS_CLASS_FOG && !desc.half_storage);
    box = (vxs_box){{-1, -1, -7}, {18, 0, 8}};
    CHECK_BYTES(vxs_metadata_find(desc.metadata, VXS_DENSE_MIN)->value, &box.min, 12);
    CHECK_BYTES(vxs_metadata_find(desc.metadata, VXS_DENSE_MAX)->value, &box.max, 12);
}

static void failures_leave_nothing_behind(void)
{
    vxs_status status = VXS_ERROR_MEMORY;
    vxs_device_mesh *device_mesh = NULL;
    vxs_grid *grid = NULL;
    vxs_grid *result = NULL;
    int refusals = -1;
    for (uint64_t limit = 48 << 10; status == VXS_ERROR_MEMORY; limit += limit / 8, refusals++) {
        device_mesh = test_make_device_mesh(
            &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .max_memory = limit));
        grid = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
        uint64_t used = test_describe(device_mesh).used_bytes;
        status = vxs_grid_resample(grid, test_transform(3, 0.5, 0), NULL, &result);
        vxs_grid_release(result);
        CHECK_EQUAL(test_describe(device_mesh).used_bytes, used);
    }
    CHECK(status == VXS_OK && refusals > 3);
    const vxs_transform *to = test_transform(3, 0, 0);
    CHECK_ERROR(vxs_grid_resample(grid, to,
                                  &SIZED(vxs_resample_options, .progress = test_cancel_under_way()),
                                  &result),
                VXS_ERROR_CANCELLED, "cancel");
    CHECK_ERROR(vxs_grid_resample(grid, tapering(0.5), NULL, &result), VXS_ERROR_ARGUMENT,
                "frustum");
    CHECK_ERROR(
        vxs_grid_resample(MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_INT32, NULL), to, NULL, &result),
        VXS_ERROR_ARGUMENT, "cast");
}

TEST_MAIN(TEST(each_order_matches_a_dense_reference),
          TEST_LARGE(large_tiles_and_unequal_sides_match_it_too),
          TEST_LARGE(a_frustum_is_filtered_by_depth),
          TEST_LARGE(a_frustum_without_taper_gives_the_same_bits),
          TEST_LARGE(whole_voxel_moves_change_no_value), TEST(what_is_not_finite_does_not_spread),
          TEST_LARGE(shrinking_does_not_alias), TEST_LARGE(shrinking_keeps_the_total),
          TEST_LARGE(staggered_parts_are_read_at_their_faces),
          TEST_LARGE(distant_voxels_cost_what_two_cost),
          TEST_PLAIN(huge_tiles_stay_tiles_or_are_refused), TEST(a_scans_box_follows),
          TEST_PLAIN(failures_leave_nothing_behind))
