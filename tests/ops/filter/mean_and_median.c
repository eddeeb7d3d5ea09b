/* The mean, the median and masks, against dense references. */
#include "../../support/samples.h"

typedef vxs_status filter_function(const vxs_grid *grid, vxs_length size,
                                   const vxs_filter_options *options, vxs_grid **result);

static filter_function *const filters[] = {vxs_grid_mean, vxs_grid_median, vxs_grid_blur};

static vxs_length voxels(double count)
{
    return (vxs_length){count, true};
}

static float value_at(const test_model *model, vxs_coord at, uint32_t channel)
{
    return ((const float *)test_model_at(model, at).value)[channel];
}

static bool same_bits(float a, float b)
{
    return (isnan(a) && isnan(b)) || (a == b && !signbit(a) == !signbit(b));
}

static bool comes_before(float a, float b)
{
    return a < b || (isnan(b) && !isnan(a)) || (a == b && signbit(a) && !signbit(b));
}

static bool is_median(float found, const float *values, size_t count)
{
    size_t before = 0;
    size_t after = 0;
    for (size_t i = 0; i < count; i++) {
        before += comes_before(values[i], found);
        after += comes_before(found, values[i]);
    }
    return before <= count / 2 && after <= count / 2;
}

static bool is_mean(float found, const float *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (double)values[i];
    }
    return fabs((double)found - sum / (double)count) <= 2e-6;
}

static vxs_coord clamped(vxs_coord at, const vxs_box *box)
{
    return !box ? at
                : (vxs_coord){(int32_t)fmin(fmax(at.x, box->min.x), box->max.x),
                              (int32_t)fmin(fmax(at.y, box->min.y), box->max.y),
                              (int32_t)fmin(fmax(at.z, box->min.z), box->max.z)};
}

typedef struct trial {
    filter_function *filter;
    const test_model *model;
    vxs_length radius;
    vxs_coord radii;     /* what that comes to; 0: the same along each axis */
    const vxs_box *scan; /* for the nearest edge */
} trial;

static void check_channel(const trial *plan, const test_model *found, uint32_t channel)
{
    vxs_coord r = plan->radii;
    vxs_box box = test_box_grown(test_model_box(plan->model), r);
    vxs_box padded = test_box_grown(box, r);
    float *dense = test_alloc(test_box_volume(padded), sizeof(float));
    bool *states = test_alloc(test_box_volume(padded), sizeof(bool));
    for (size_t i = 0; i < test_box_volume(padded); i++) {
        vxs_coord at = test_box_coord(padded, i);
        dense[i] = value_at(plan->model, clamped(at, plan->scan), channel);
        states[i] = test_model_at(plan->model, at).active;
    }
    int32_t ny = padded.max.y - padded.min.y + 1;
    int32_t nz = padded.max.z - padded.min.z + 1;
    vxs_box window = test_box_grown(test_cube(0, 0), r);
    size_t count = test_box_volume(window);
    int32_t *offsets = test_alloc(count, sizeof(int32_t));
    float *values = test_alloc(count, sizeof(float));
    for (size_t k = 0; k < count; k++) {
        vxs_coord step = test_box_coord(window, k);
        offsets[k] = (step.x * ny + step.y) * nz + step.z;
    }
    uint64_t active_voxels = 0;
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        vxs_coord within = clamped(at, plan->scan);
        int32_t centre =
            ((at.x - padded.min.x) * ny + at.y - padded.min.y) * nz + at.z - padded.min.z;
        bool changes = false;
        for (size_t k = 0; k < count; k++) {
            values[k] = dense[centre + offsets[k]];
            changes |= states[centre + offsets[k]];
        }
        changes &= memcmp(&at, &within, sizeof at) == 0;
        float value = value_at(found, at, channel);
        bool is_right = !changes ? same_bits(value, value_at(plan->model, at, channel))
                        : plan->filter == vxs_grid_mean ? is_mean(value, values, count)
                                                        : is_median(value, values, count);
        CHECK_THAT(is_right && test_model_at(found, at).active == (changes || states[centre]),
                   "channel %u of voxel (%d, %d, %d) is wrong, at %.9g", channel, at.x, at.y, at.z,
                   (double)value);
        active_voxels += changes || states[centre];
    }
    CHECK_EQUAL(test_model_active_voxels(found), active_voxels);
}

static vxs_grid *as_scan(const vxs_grid *grid, const vxs_box *box)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    for (int end = 0; end < 2; end++) {
        vxs_metadata_entry corner = {end ? VXS_DENSE_MAX : VXS_DENSE_MIN, "vec3i",
                                     end ? &box->max : &box->min, sizeof(vxs_coord)};
        CHECK_OK(vxs_metadata_set(metadata, &corner));
    }
    return MAKE_GRID(vxs_grid_relabel, grid, &SIZED(vxs_grid_desc, .metadata = metadata));
}

static void check_filter(vxs_device_mesh *device_mesh, trial plan)
{
    test_context("%s of radius %g", plan.filter == vxs_grid_mean ? "mean" : "median",
                 plan.radius.value);
    if (plan.radius.in_voxels) {
        int32_t radius = (int32_t)plan.radius.value;
        plan.radii = (vxs_coord){radius, radius, radius};
    }
    vxs_grid *grid = test_model_grid(plan.model, device_mesh);
    grid = MAKE_GRID(
        plan.filter, plan.scan ? as_scan(grid, plan.scan) : grid, plan.radius,
        &SIZED(vxs_filter_options, .edge = plan.scan ? VXS_EDGE_NEAREST : VXS_EDGE_BACKGROUND));
    test_record_grid(grid);
    CHECK_BYTES(test_grid_desc(grid).background, plan.model->desc.background,
                plan.model->value_size);
    for (uint32_t c = 0; c < plan.model->desc.channels && test_is_first_machine(); c++) {
        check_channel(&plan, test_model_read(grid), c);
    }
}

static test_model *small_model(uint64_t seed, uint32_t channels, const vxs_transform *transform)
{
    return test_model_random(&(test_recipe){.seed = seed,
                                            .channels = channels,
                                            .reach = 1,
                                            .active_tiles = 8,
                                            .inactive_tiles = 4096,
                                            .transform = transform});
}

static void small_radii_match_the_dense_reference(vxs_device_mesh *device_mesh)
{
    const test_model *model =
        test_model_random(&(test_recipe){.seed = 1, .active_tiles = 8, .inactive_tiles = 4096});
    for (size_t f = 0; f < 2; f++) {
        check_filter(device_mesh, (trial){filters[f], model, .radius = voxels(1)});
        check_filter(device_mesh,
                     (trial){filters[f], small_model(2, 1, NULL), .radius = voxels(2)});
        check_filter(device_mesh,
                     (trial){filters[f], small_model(3, 3, NULL), .radius = voxels(1)});
    }
}

static void large_radii_match_the_dense_reference(vxs_device_mesh *device_mesh)
{
    check_filter(device_mesh,
                 (trial){vxs_grid_median, small_model(4, 1, NULL), .radius = voxels(4)});
    vxs_transform thin = {.matrix = {{1, 0, 0, 0}, {0, 0.1, 0, 0}, {0, 0, 1, 0}}};
    check_filter(
        device_mesh,
        (trial){vxs_grid_mean, small_model(5, 1, &thin), {1.1, false}, .radii = {1, 11, 1}});
}

static void a_world_radius_is_rounded_along_each_axis(vxs_device_mesh *device_mesh)
{
    vxs_transform transform = {.matrix = {{0, 0.7, 0, 1}, {(double)0.1F, 0, 0, 2}, {0, 0, 0.2, 3}}};
    const test_model *model = small_model(6, 1, &transform);
    for (size_t f = 0; f < 2; f++) {
        check_filter(device_mesh, (trial){filters[f], model, {0.25, false}, .radii = {3, 0, 1}});
        check_filter(device_mesh, (trial){filters[f], model, {0.06, false}, .radii = {1, 0, 0}});
        test_check_grid(
            MAKE_GRID(filters[f], test_model_grid(model, device_mesh), voxels(0.4), NULL), model);
        CHECK(strstr(test_take_warnings(), "changes nothing"));
    }
}

static void the_nearest_edge_repeats_the_faces(vxs_device_mesh *device_mesh)
{
    static const vxs_box boxes[] = {{{-6, -8, -3}, {4, 7, 9}}, {{-5, 2, -1}, {3, 2, 0}}};
    for (size_t i = 0; i < 8; i++) {
        check_filter(device_mesh, (trial){filters[i % 2], small_model(i, 1, NULL),
                                          voxels(i & 2 ? 2 : 1), .scan = &boxes[i / 4]});
    }
}

static void the_median_orders_zeros_infinities_and_nans(vxs_device_mesh *device_mesh)
{
    static const float odd[] = {-HUGE_VALF, -3e38F,    -1e-45F, -0.0F, 0,
                                1e-45F,     HUGE_VALF, NAN,     -NAN};
    test_model *model = test_float_model(-0.0F);
    vxs_box box = {{-18, -2, -3}, {17, 2, 2}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        /* Each stretch of x mixes three neighbours in that list, so all of them win somewhere. */
        vxs_coord at = test_box_coord(box, i);
        size_t choice = (size_t)(at.x + 18) / 4 + (i * 2654435761U >> 7) % 3;
        test_model_set(model, at, &odd[choice < 1 ? 0 : choice > 9 ? 8 : choice - 1], true);
    }
    check_filter(device_mesh, (trial){vxs_grid_median, model, .radius = voxels(1)});
    check_filter(device_mesh, (trial){vxs_grid_median, model, .radius = voxels(2)});
}

static double trilinear(const test_model *model, const double at[3])
{
    double sum = 0;
    for (size_t i = 0; i < 8; i++) {
        vxs_coord step = test_box_coord(test_cube(0, 1), i);
        double corner[] = {floor(at[0]) + step.x, floor(at[1]) + step.y, floor(at[2]) + step.z};
        vxs_coord voxel = {(int32_t)corner[0], (int32_t)corner[1], (int32_t)corner[2]};
        sum += (1 - fabs(at[0] - corner[0])) * (1 - fabs(at[1] - corner[1])) *
               (1 - fabs(at[2] - corner[2])) * (double)test_float_at(model, voxel);
    }
    return sum;
}

static void check_blend(const test_model *model, const test_model *plain, const test_model *found,
                        const test_model *mask, bool is_turned)
{
    vxs_box box = test_model_box(plain);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        double weight = is_turned ? trilinear(mask, (double[]){at.y / 2.0, 0.3 - at.x, at.z / 0.75})
                                  : (double)test_float_at(mask, at);
        CHECK_EQUAL(test_model_at(found, at).active, test_model_at(plain, at).active);
        for (uint32_t c = 0; c < model->desc.channels; c++) {
            double before = (double)value_at(model, at, c);
            double change = (double)value_at(plain, at, c) - before;
            CHECK_NEAR(value_at(found, at, c), before + fmin(fmax(weight, 0), 1) * change,
                       weight < -1e-6 ? 0 : 2e-6);
        }
    }
}

static void a_mask_blends_with_the_original(vxs_device_mesh *device_mesh)
{
    static const vxs_transform turned = {
        .matrix = {{0, -1, 0, 0.3}, {2, 0, 0, 0}, {0, 0, 0.75, 0}}};
    for (size_t i = 0; i < 2 * TEST_COUNT(filters); i++) {
        test_context("case %zu", i);
        const test_model *model = small_model(i, i < 2 ? 3 : 1, NULL);
        test_model *mask = small_model(20 + i, 1, i % 2 ? &turned : NULL);
        for (size_t k = 0; k < mask->leaf_count * VXS_LEAF_VOXELS; k++) {
            ((float *)(void *)mask->values)[k] *= 1.5F;
        }
        vxs_grid *grid = test_model_grid(model, device_mesh);
        vxs_grid *masked =
            MAKE_GRID(filters[i / 2], grid, voxels(1),
                      &SIZED(vxs_filter_options, .mask = test_model_grid(mask, device_mesh)));
        test_record_grid(masked);
        if (test_is_first_machine()) {
            check_blend(model, test_model_read(MAKE_GRID(filters[i / 2], grid, voxels(1), NULL)),
                        test_model_read(masked), mask, i % 2);
        }
    }
}

static void a_mask_is_safe_beside_nan_and_infinity(vxs_device_mesh *device_mesh)
{
    static const float weights[] = {0, NAN, 0.5F, HUGE_VALF};
    test_model *model = test_float_model(2);
    test_model_set(model, (vxs_coord){0, 0, 0}, &(float){HUGE_VALF}, true);
    test_model_set(model, (vxs_coord){9, 0, 0}, &(float){NAN}, true);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    for (size_t i = 0; i < TEST_COUNT(weights); i++) {
        vxs_filter_options options = SIZED(
            vxs_filter_options, .mask = test_model_grid(test_float_model(weights[i]), device_mesh));
        vxs_grid *mean = MAKE_GRID(vxs_grid_mean, grid, voxels(1), &options);
        const test_model *found = test_model_read(mean);
        test_record_grid(mean);
        CHECK_EXACT(test_float_at(found, (vxs_coord){1, 1, 1}), i < 2 ? 2 : HUGE_VALF);
        CHECK_EXACT(test_float_at(found, (vxs_coord){8, 1, 1}), i < 2 ? 2 : NAN);
        found = test_model_read(MAKE_GRID(vxs_grid_median, grid, voxels(1), &options));
        CHECK_EXACT(test_float_at(found, (vxs_coord){0, 0, 0}), i < 3 ? HUGE_VALF : 2);
    }
}

TEST_MAIN(TEST(small_radii_match_the_dense_reference),
          TEST_LARGE(large_radii_match_the_dense_reference),
          TEST(a_world_radius_is_rounded_along_each_axis), TEST(the_nearest_edge_repeats_the_faces),
          TEST(the_median_orders_zeros_infinities_and_nans), TEST(a_mask_blends_with_the_original),
          TEST(a_mask_is_safe_beside_nan_and_infinity))
