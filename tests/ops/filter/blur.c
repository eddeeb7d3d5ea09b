#include "../../support/samples.h"

typedef struct gaussian {
    int32_t radius;
    double *weights; /* from -radius to radius */
} gaussian;

static gaussian gaussian_of(double sigma)
{
    gaussian kernel = {.radius = (int32_t)ceil(3 * sigma)};
    int32_t taps = 2 * kernel.radius + 1;
    kernel.weights = test_alloc((size_t)taps, sizeof(double));
    double sum = 0;
    for (int32_t i = 0; i < taps; i++) {
        sum += kernel.weights[i] = exp(-0.5 * pow((i - kernel.radius) / sigma, 2));
    }
    for (int32_t i = 0; i < taps; i++) {
        kernel.weights[i] /= sum;
    }
    return kernel;
}

/* One channel of a box, dense and in double precision. */
typedef struct volume {
    vxs_box box;
    double *values;
    bool *active;
} volume;

static volume volume_over(vxs_box box)
{
    size_t count = test_box_volume(box);
    return (volume){box, test_alloc(count, sizeof(double)), test_alloc(count, sizeof(bool))};
}

/* The result is shorter along the axis, by the radius at each end. */
static volume convolve(volume in, int axis, gaussian kernel)
{
    int32_t r = kernel.radius;
    volume out = volume_over(
        test_box_grown(in.box, (vxs_coord){-r * (axis == 0), -r * (axis == 1), -r * (axis == 2)}));
    size_t ny = (size_t)(in.box.max.y - in.box.min.y) + 1;
    size_t nz = (size_t)(in.box.max.z - in.box.min.z) + 1;
    size_t strides[] = {ny * nz, nz, 1};
    size_t row = (size_t)(out.box.max.z - out.box.min.z) + 1;
    for (size_t start = 0; start < test_box_volume(out.box); start += row) {
        vxs_coord at = test_box_coord(out.box, start);
        size_t from =
            (size_t)(at.x - out.box.min.x) * strides[0] + (size_t)(at.y - out.box.min.y) * nz;
        for (int32_t tap = 0; tap <= 2 * r; tap++, from += strides[axis]) {
            for (size_t z = 0; z < row; z++) {
                out.values[start + z] += kernel.weights[tap] * in.values[from + z];
                out.active[start + z] |= in.active[from + z];
            }
        }
    }
    return out;
}

static void check_channel(const test_model *model, const test_model *found, uint32_t channel,
                          const double sigma[3])
{
    gaussian kernels[] = {gaussian_of(sigma[0]), gaussian_of(sigma[1]), gaussian_of(sigma[2])};
    vxs_coord margin = {2 * kernels[0].radius + 1, 2 * kernels[1].radius + 1,
                        2 * kernels[2].radius + 1};
    volume dense = volume_over(test_box_grown(test_model_box(model), margin));
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (size_t i = 0, count = test_box_volume(dense.box); i < count; i++) {
        test_voxel voxel = test_model_at(model, test_box_coord(dense.box, i));
        double value = dense.values[i] = test_model_number(model, voxel.value, channel);
        dense.active[i] = voxel.active;
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    for (int axis = 0; axis < 3; axis++) {
        dense = convolve(dense, axis, kernels[axis]);
    }
    uint64_t active_voxels = 0;
    for (size_t i = 0, count = test_box_volume(dense.box); i < count; i++) {
        vxs_coord at = test_box_coord(dense.box, i);
        test_voxel voxel = test_model_at(found, at);
        bool active = dense.active[i];
        double value = test_model_number(found, voxel.value, channel);
        double expected = active
                              ? dense.values[i]
                              : test_model_number(model, test_model_at(model, at).value, channel);
        double tolerance = active ? 1e-5 * (high - low) : 0;
        CHECK_THAT(voxel.active == active &&
                       (isnan(expected) ? isnan(value) : fabs(value - expected) <= tolerance),
                   "channel %u of voxel (%d, %d, %d) is %.9g with state %d, not %.9g with state %d",
                   channel, at.x, at.y, at.z, value, voxel.active, expected, active);
        active_voxels += active;
    }
    CHECK_EQUAL(test_model_active_voxels(found), active_voxels);
}

static void check_inactive_tiles(const test_model *model, const test_model *found)
{
    CHECK_BYTES(found->desc.background, model->desc.background, model->value_size);
    for (size_t i = 0; i < model->tile_count; i++) {
        int32_t half = (int32_t)model->tiles[i].side / 2;
        vxs_coord at = model->tiles[i].origin;
        at = (vxs_coord){at.x + half, at.y + half, at.z + half};
        if (!test_model_at(found, at).active) {
            CHECK_BYTES(test_model_at(found, at).value, test_model_at(model, at).value,
                        model->value_size);
        }
    }
}

static vxs_grid *check_blur_by(vxs_device_mesh *device_mesh, const test_model *model,
                               vxs_length sigma, const double in_voxels[3])
{
    test_context("sigma %g", sigma.value);
    vxs_grid *grid = MAKE_GRID(vxs_grid_blur, test_model_grid(model, device_mesh), sigma, NULL);
    test_record_grid(grid);
    if (test_is_first_machine()) {
        const test_model *found = test_model_read(grid);
        for (uint32_t channel = 0; channel < model->desc.channels; channel++) {
            check_channel(model, found, channel, in_voxels);
        }
        check_inactive_tiles(model, found);
    }
    return grid;
}

static vxs_grid *check_blur(vxs_device_mesh *device_mesh, const test_model *model, double sigma)
{
    return check_blur_by(device_mesh, model, (vxs_length){sigma, true},
                         (double[]){sigma, sigma, sigma});
}

static const test_model *with_small_active_tiles(uint64_t seed, uint32_t channels)
{
    return test_model_random(&(test_recipe){
        .seed = seed, .channels = channels, .active_tiles = 8, .inactive_tiles = 4096});
}

static void every_radius_matches_the_dense_reference(vxs_device_mesh *device_mesh)
{
    /* Radii of 1, 3, 6, 8, 9 and 20. */
    static const double sigmas[] = {0.33, 1, 2, 2.6, 3, 6.5};
    for (size_t i = 0; i < TEST_COUNT(sigmas); i++) {
        check_blur(device_mesh, with_small_active_tiles(i, 1), sigmas[i]);
    }
}

static void leaves_alone_match_the_dense_reference(vxs_device_mesh *device_mesh)
{
    check_blur(device_mesh, test_model_random(&(test_recipe){.reach = 3, .zero_background = true}),
               2);
}

static void each_channel_of_a_vector_is_blurred(vxs_device_mesh *device_mesh)
{
    check_blur(device_mesh, with_small_active_tiles(7, 3), 1.2);
}

static void a_world_sigma_follows_each_voxel_side(vxs_device_mesh *device_mesh)
{
    /* The first side, as a file's float would have it, gives a radius of 9 only by snapping. */
    vxs_transform transform = {
        .matrix = {{0, 0.5, 0, 1}, {(double)0.7F / 7, 0, 0, 2}, {0, 0, 0.25, 3}}};
    check_blur_by(
        device_mesh,
        test_model_random(&(test_recipe){.seed = 8, .active_tiles = 8, .transform = &transform}),
        (vxs_length){0.3, false}, (double[]){3, 0.6, 1.2});
}

static void large_active_tiles_match_the_dense_reference(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_model_random(
        &(test_recipe){.seed = 9, .reach = 1, .active_tiles = 128, .inactive_tiles = 4096});
    CHECK(test_grid_statistics(check_blur(device_mesh, model, 3)).active_tiles > 0);
}

static void one_voxel_becomes_the_kernel(vxs_device_mesh *device_mesh)
{
    static const vxs_coord places[] = {
        {0, 0, 0}, {-4097, 127, -5}, {INT32_MAX - 40, INT32_MIN + 40, 3}};
    for (size_t i = 0; i < TEST_COUNT(places); i++) {
        test_model *model = test_float_model(0);
        test_model_set(model, places[i], &(float){1}, true);
        vxs_statistics statistics = test_grid_statistics(check_blur(device_mesh, model, 2));
        CHECK_EQUAL(statistics.active_voxels, 13 * 13 * 13);
        CHECK_NEAR(statistics.mean[0] * 13 * 13 * 13, 1, 1e-5);
    }
}

/* The inactive ones lie beyond the grown active set, and reach it only through the passes between.
 */
static void distant_inactive_values_take_part(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0);
    test_model_set(model, (vxs_coord){3, 3, 3}, &(float){1}, true);
    for (size_t i = 0; i < 27; i++) {
        vxs_coord d = test_box_coord(test_cube(-1, 1), i);
        if (d.x || d.y || d.z) {
            test_model_add_tile(model, (vxs_tile){{16 * d.x, 16 * d.y, 16 * d.z}, 8, 0},
                                &(float){(float)i});
        }
    }
    check_blur(device_mesh, model, 3);
}

static void nothing_to_do_changes_nothing(vxs_device_mesh *device_mesh)
{
    test_model *inactive = test_float_model(2);
    test_model_set(inactive, (vxs_coord){1, 2, 3}, &(float){4}, false);
    test_model_add_tile(inactive, (vxs_tile){{-4096, 0, 0}, 4096, 0}, &(float){5});
    const test_model *models[] = {test_mixed_model(1, 3), test_float_model(2), inactive};
    for (size_t i = 0; i < TEST_COUNT(models); i++) {
        vxs_grid *grid = test_model_grid(models[i], device_mesh);
        grid = MAKE_GRID(vxs_grid_blur, grid, (vxs_length){(double)i, true}, NULL);
        test_record_grid(grid);
        test_check_grid(grid, models[i]);
    }
}

static void a_constant_stays_exactly_constant(vxs_device_mesh *device_mesh)
{
    static const float constants[] = {0.1F, -12345.678F, 3e38F};
    for (size_t i = 0; i < TEST_COUNT(constants); i++) {
        const test_model *model = test_model_like(
            with_small_active_tiles(i, 1), &SIZED(vxs_grid_desc, .background = &constants[i]));
        vxs_statistics statistics =
            test_grid_statistics(MAKE_GRID(vxs_grid_blur, test_model_grid(model, device_mesh),
                                           (vxs_length){0.9 + (double)i, true}, NULL));
        CHECK_EXACT(statistics.min[0], constants[i]);
        CHECK_EXACT(statistics.max[0], constants[i]);
        CHECK_EXACT(statistics.mean[0], constants[i]);
    }
}

static void nan_spreads_no_further_than_the_radius(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_random(&(test_recipe){.seed = 10});
    test_model_set(model, (vxs_coord){-1, 0, 6}, &(float){-NAN}, true);
    test_model_add_tile(model, (vxs_tile){{-24, 0, 0}, 8, 1}, &(float){NAN});
    check_blur(device_mesh, model, 0.6);
    check_blur(device_mesh, model, 1.5);
}

static void infinity_spreads_as_infinity(vxs_device_mesh *device_mesh)
{
    static const float infinities[] = {HUGE_VALF, -HUGE_VALF};
    for (size_t i = 0; i < TEST_COUNT(infinities); i++) {
        test_model *model = test_float_model(1);
        test_model_set(model, (vxs_coord){-1, 0, 6}, &infinities[i], true);
        test_model_add_tile(model, (vxs_tile){{-24, 0, 0}, 8, 1}, &infinities[i]);
        vxs_grid *grid = MAKE_GRID(vxs_grid_blur, test_model_grid(model, device_mesh),
                                   (vxs_length){1, true}, NULL);
        vxs_statistics statistics = test_grid_statistics(grid);
        CHECK_EQUAL(statistics.active_voxels, 7 * 7 * 7 + 14 * 14 * 14);
        CHECK_EXACT(statistics.min[0], infinities[i]);
        CHECK_EXACT(statistics.max[0], infinities[i]);
        CHECK_EXACT(statistics.mean[0], infinities[i]);
    }
}

enum { HALF_CUBE = 256 };

/* The share of the kernel that lies inside the cube, along one axis. */
static double share_inside(gaussian kernel, int32_t at)
{
    double share = 0;
    for (int32_t d = -kernel.radius; d <= kernel.radius; d++) {
        share += at + d >= -HALF_CUBE && at + d < HALF_CUBE ? kernel.weights[d + kernel.radius] : 0;
    }
    return share;
}

static void a_solid_cube_costs_its_surface(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0.25F);
    for (size_t i = 0; i < 64; i++) {
        vxs_coord at = test_box_coord(test_cube(-2, 1), i);
        test_model_add_tile(model, (vxs_tile){{128 * at.x, 128 * at.y, 128 * at.z}, 128, 1},
                            &(float){1.25F});
    }
    vxs_device_mesh_reset_peak(device_mesh);
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_blur, test_model_grid(model, device_mesh), (vxs_length){2, true}, NULL);
    CHECK(test_describe(device_mesh).peak_bytes < 512 * 512 * 512 * sizeof(float));
    CHECK(vxs_grid_leaf_count(grid) <= 66 * 66 * 66 - 62 * 62 * 62);
    CHECK_EQUAL(test_grid_statistics(grid).active_voxels, 524 * 524 * 524);
    test_record_grid(grid);
    if (!test_is_first_machine()) {
        return;
    }
    /* Every combination gives faces, edges and corners, from outside the band to the middle. */
    static const int32_t places[] = {-263, -262, -259, -257, -256, -251, -250, -248, -129,
                                     -1,   128,  247,  249,  250,  255,  256,  261,  262};
    const test_model *found = test_model_read(grid);
    gaussian kernel = gaussian_of(2);
    vxs_box choices = test_cube(0, TEST_COUNT(places) - 1);
    for (size_t i = 0; i < test_box_volume(choices); i++) {
        vxs_coord choice = test_box_coord(choices, i);
        vxs_coord at = {places[choice.x], places[choice.y], places[choice.z]};
        double share =
            share_inside(kernel, at.x) * share_inside(kernel, at.y) * share_inside(kernel, at.z);
        test_context("voxel (%d, %d, %d)", at.x, at.y, at.z);
        CHECK_NEAR(test_float_at(found, at), 0.25 + share,
                   share > 0 && share < 1 - 1e-9 ? 1e-5 : 1e-9);
        CHECK_EQUAL(test_model_at(found, at).active, share > 0);
    }
}

static void bad_blurs_are_refused(vxs_device_mesh *device_mesh)
{
    static const double bad[] = {-1, (double)NAN, HUGE_VAL, VXS_MAX_FILTER_RADIUS / 3.0 + 0.1};
    const vxs_length one = {1, true};
    vxs_grid *grid = test_one_voxel(device_mesh, (vxs_coord){0, 0, INT32_MIN + 2}, 1);
    vxs_grid *result = grid;
    for (size_t i = 0; i < TEST_COUNT(bad); i++) {
        CHECK_ERROR(vxs_grid_blur(grid, (vxs_length){bad[i], i % 2}, NULL, &result),
                    VXS_ERROR_ARGUMENT, "sigma");
    }
    CHECK_ERROR(
        vxs_grid_blur(MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_INT32, NULL), one, NULL, &result),
        VXS_ERROR_ARGUMENT, "float");
    CHECK_ERROR(vxs_grid_blur(grid, one, NULL, &result), VXS_ERROR_RANGE, "");
    CHECK(!result);
    result = MAKE_GRID(vxs_grid_blur, grid, (vxs_length){0.5, true}, NULL);
    CHECK_EQUAL(test_grid_statistics(result).bbox.min.z, INT32_MIN);
    test_record_grid(result);
}

static vxs_coord nearest_in(vxs_box box, vxs_coord at)
{
    return (vxs_coord){(int32_t)fmin(fmax(at.x, box.min.x), box.max.x),
                       (int32_t)fmin(fmax(at.y, box.min.y), box.max.y),
                       (int32_t)fmin(fmax(at.z, box.min.z), box.max.z)};
}

static void check_nearest_edge(const test_model *model, const test_model *found, vxs_box box,
                               double sigma)
{
    gaussian kernel = gaussian_of(sigma);
    vxs_coord radius = {kernel.radius, kernel.radius, kernel.radius};
    volume dense = volume_over(test_box_grown(box, radius));
    for (size_t i = 0, count = test_box_volume(dense.box); i < count; i++) {
        vxs_coord at = test_box_coord(dense.box, i);
        dense.values[i] =
            test_model_number(model, test_model_at(model, nearest_in(box, at)).value, 0);
        dense.active[i] = test_model_at(model, at).active;
    }
    for (int axis = 0; axis < 3; axis++) {
        dense = convolve(dense, axis, kernel);
    }
    vxs_box around = test_box_grown(box, (vxs_coord){9, 9, 9});
    for (size_t i = 0, next = 0, count = test_box_volume(around); i < count; i++) {
        vxs_coord at = test_box_coord(around, i);
        vxs_coord nearest = nearest_in(box, at);
        bool within = memcmp(&at, &nearest, sizeof at) == 0;
        bool changes = within && dense.active[next];
        test_voxel before = test_model_at(model, at);
        test_voxel after = test_model_at(found, at);
        double expected = changes ? dense.values[next] : test_model_number(model, before.value, 0);
        CHECK_THAT(after.active == (changes || before.active) &&
                       fabs(test_model_number(found, after.value, 0) - expected) <=
                           (changes ? 2e-5 : 0),
                   "voxel (%d, %d, %d) is wrong", at.x, at.y, at.z);
        next += within;
    }
}

static void the_nearest_edge_repeats_a_recorded_box(vxs_device_mesh *device_mesh)
{
    static const struct {
        vxs_box box;
        double sigma;
    } cases[] = {{{{-11, -8, -3}, {10, 7, 12}}, 1}, {{{-5, 2, -16}, {-3, 2, 20}}, 3.5}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        const test_model *model = with_small_active_tiles(i, 1);
        vxs_box box = cases[i].box;
        vxs_metadata *metadata = test_make_metadata(NULL);
        CHECK_OK(vxs_metadata_set(
            metadata, &(vxs_metadata_entry){VXS_DENSE_MIN, "vec3i", &box.min, sizeof box.min}));
        CHECK_OK(vxs_metadata_set(
            metadata, &(vxs_metadata_entry){VXS_DENSE_MAX, "vec3i", &box.max, sizeof box.max}));
        vxs_grid *scan = MAKE_GRID(vxs_grid_relabel, test_model_grid(model, device_mesh),
                                   &SIZED(vxs_grid_desc, .metadata = metadata));
        vxs_grid *grid = MAKE_GRID(vxs_grid_blur, scan, (vxs_length){cases[i].sigma, true},
                                   &SIZED(vxs_filter_options, .edge = VXS_EDGE_NEAREST));
        test_record_grid(grid);
        if (test_is_first_machine()) {
            check_nearest_edge(model, test_model_read(grid), box, cases[i].sigma);
        }
    }
}

static void the_nearest_edge_leaves_a_constant_box_as_it_is(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_create(NULL);
    vxs_box box = {{-3, 0, 5}, {9, 7, 16}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        test_model_set(model, test_box_coord(box, i), &(float){0.3F}, true);
    }
    vxs_filter_options options = SIZED(vxs_filter_options, .edge = VXS_EDGE_NEAREST);
    vxs_grid *scan = test_model_grid(model, device_mesh);
    vxs_grid *grid = MAKE_GRID(vxs_grid_blur, scan, (vxs_length){2, true}, &options);
    test_check_grid(grid, model);
    CHECK_EQUAL(vxs_grid_leaf_count(grid), model->leaf_count);
    test_check_grid(MAKE_GRID(vxs_grid_blur, test_model_grid(test_model_create(NULL), device_mesh),
                              (vxs_length){2, true}, &options),
                    test_model_create(NULL));
    options.edge = (vxs_edge)3;
    CHECK_ERROR(vxs_grid_blur(scan, (vxs_length){2, true}, &options, &grid), VXS_ERROR_ARGUMENT,
                "edge");
}

TEST_MAIN(TEST(the_nearest_edge_repeats_a_recorded_box),
          TEST(the_nearest_edge_leaves_a_constant_box_as_it_is),
          TEST(every_radius_matches_the_dense_reference),
          TEST(leaves_alone_match_the_dense_reference), TEST(each_channel_of_a_vector_is_blurred),
          TEST(a_world_sigma_follows_each_voxel_side),
          TEST_HEAVY(large_active_tiles_match_the_dense_reference),
          TEST(one_voxel_becomes_the_kernel), TEST(distant_inactive_values_take_part),
          TEST(nothing_to_do_changes_nothing), TEST(a_constant_stays_exactly_constant),
          TEST(nan_spreads_no_further_than_the_radius), TEST_HEAVY(a_solid_cube_costs_its_surface),
          TEST(infinity_spreads_as_infinity), TEST(bad_blurs_are_refused))
