/* Distances to sharp, thin and noisy surfaces, and the steps that must leave a surface alone. */
#include "../meshing/manifold.h"
#include "../meshing/parts.h"
#include "solids.h"

static const test_part PARTS[] = {
    {.distance = test_part_box, .half = {11.3, 8.1, 6.7}},
    {.distance = test_part_wedge, .half = {13, 5, 8.2}},
    {.distance = test_part_cylinder, .half = {7.3, 7.3, 9.1}, .radius = 7.3},
    {.distance = test_part_bracket, .half = {11, 11, 7.4}}};

static vxs_grid *offset(const vxs_grid *grid, double voxels)
{
    return MAKE_GRID(vxs_level_set_offset, grid, VOXELS(voxels), NULL);
}

static vxs_grid *redistanced(const vxs_grid *grid)
{
    return MAKE_GRID(vxs_level_set_redistance, grid, NULL);
}

static vxs_grid *combined(const vxs_grid *a, const vxs_grid *b, vxs_csg operation, double blend)
{
    return MAKE_GRID(vxs_level_set_combine, a, b, operation,
                     &SIZED(vxs_csg_options, .blend = VOXELS(blend)));
}

static vxs_coord voxel_of(const test_model *model, size_t i)
{
    return test_leaf_coord(model->origins[i / VXS_LEAF_VOXELS], i % VXS_LEAF_VOXELS);
}

static double part_at(const test_part *part, vxs_coord at)
{
    return test_part_distance(part, (double[]){at.x, at.y, at.z});
}

/* The largest error of a value within a voxel of the surface. */
static double error_near_surface(const vxs_grid *grid, const test_part *part, double distance)
{
    const test_model *model = test_model_read(grid);
    double worst = -1;
    for (size_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i++) {
        double value = (double)test_float_at(model, voxel_of(model, i));
        if (fabs(value) < 1) {
            worst = fmax(worst, fabs(value - (part_at(part, voxel_of(model, i)) - distance)));
        }
    }
    CHECK(worst >= 0);
    return worst;
}

static void check_offsets(vxs_device_mesh *device_mesh, uint64_t seeds, double least, double most)
{
    double worst = 0;
    for (uint64_t seed = 0; seed < seeds * TEST_COUNT(PARTS); seed++) {
        test_random random = {seed};
        test_part part = test_part_placed(PARTS[seed % TEST_COUNT(PARTS)], seed + 1);
        double distance = exp(test_random_real(&random, log(least), log(most)));
        test_context("seed %d, by %g", (int)seed, distance);
        vxs_grid *grown = offset(test_part_grid(device_mesh, &part), distance);
        test_record_level_set(grown);
        double error = test_is_first_machine() ? error_near_surface(grown, &part, distance) : 0;
        CHECK_NEAR(error, 0, 0.1);
        worst = fmax(worst, error);
    }
    test_note("from %g to %g: off by at most %.3f voxels", least, most, worst);
}

static void sharp_parts_grow_exactly(vxs_device_mesh *device_mesh)
{
    check_offsets(device_mesh, 1, 1, 8);
}

static void so_they_do_at_any_angle(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    check_offsets(device_mesh, 12, 0.2, 20);
}

static void and_by_a_hundred_voxels(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    check_offsets(device_mesh, 1, 100, 100);
}

/* A part's distances, cut off at a band and multiplied. They are a level set, or a plain array. */
static vxs_grid *stored(vxs_device_mesh *device_mesh, const test_part *part, double band,
                        double factor, vxs_grid_class grid_class)
{
    vxs_box box = test_cube(-22, 22);
    float *values = test_alloc(test_box_volume(box), sizeof *values);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        values[i] =
            (float)(factor * fmax(fmin(part_at(part, test_box_coord(box, i)), band), -band));
    }
    float background = (float)(factor * band);
    return MAKE_GRID(vxs_grid_from_dense, device_mesh,
                     &SIZED(vxs_grid_desc, .grid_class = grid_class, .background = &background),
                     &SIZED(vxs_dense, .box = box), values);
}

static void edges_are_found_in_a_narrow_band(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    for (uint64_t seed = 0; seed < 8; seed++) {
        test_context("seed %d", (int)seed);
        test_part part = test_part_placed(PARTS[0], seed / 2);
        vxs_grid *narrow = stored(device_mesh, &part, seed % 2 ? 1.5 : 2, 1, VXS_CLASS_LEVEL_SET);
        CHECK_NEAR(error_near_surface(offset(narrow, 8), &part, 8), 0, seed % 2 ? 0.25 : 0.125);
    }
}

static void distances_may_be_in_any_unit(vxs_device_mesh *device_mesh)
{
    const double factors[] = {2, 0.97, 1.0 / 3, 1};
    const vxs_iso_options below = SIZED(vxs_iso_options, .inside = VXS_INSIDE_BELOW);
    for (size_t i = 0; i < TEST_COUNT(factors); i++) {
        test_context("times %g", factors[i]);
        test_part part = test_part_placed(PARTS[i], i + 1);
        vxs_grid *values = stored(device_mesh, &part, 3, factors[i],
                                  i < 2 ? VXS_CLASS_LEVEL_SET : VXS_CLASS_UNKNOWN);
        vxs_grid *grown =
            offset(i < 2 ? values : MAKE_GRID(vxs_level_set_from_volume, values, &below), 4);
        test_record_level_set(grown);
        CHECK_NEAR(error_near_surface(grown, &part, 4), 0, 0.1);
    }
}

/* No voxel is inside either of them near its end. */
static void a_blade_and_a_pin_reach_their_tips(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_part thin[] = {{.distance = test_part_wedge, .half = {16, 0.8, 8}},
                              {.distance = test_part_box, .half = {14, 0.15, 0.15}}};
    for (uint64_t seed = 0; seed < 8; seed++) {
        test_context("seed %d", (int)seed);
        test_part part = test_part_placed(thin[seed % 2], seed + 1);
        CHECK_NEAR(error_near_surface(offset(test_part_grid(device_mesh, &part), 4), &part, 4), 0,
                   0.25);
    }
}

/* The most that a crossing between two voxels has moved, along the normal. No sign may change. */
static double drift(const vxs_grid *before, const vxs_grid *after)
{
    const test_model *first = test_model_read(before);
    const test_model *last = test_model_read(after);
    double worst = 0;
    for (size_t i = 0; i < first->leaf_count * VXS_LEAF_VOXELS * 3; i++) {
        vxs_coord at = voxel_of(first, i / 3);
        vxs_coord to = {at.x + (i % 3 == 0), at.y + (i % 3 == 1), at.z + (i % 3 == 2)};
        double near = (double)test_float_at(last, at);
        double far = (double)test_float_at(last, to);
        CHECK_EQUAL(near < 0, test_float_at(first, at) < 0);
        if ((near < 0) != (far < 0)) {
            double share = near / (near - far);
            worst = fmax(worst, fabs((1 - share) * (double)test_float_at(first, at) +
                                     share * (double)test_float_at(first, to)));
        }
    }
    return worst;
}

/* Once one changes nothing, neither do the rest. */
static void check_300_redistancings(const vxs_grid *original)
{
    const vxs_grid *grid = original;
    bool settled = false;
    for (int i = 0; i < 300 && !settled; i++) {
        vxs_grid *next = redistanced(grid);
        settled = test_difference(grid, next).same_bits;
        grid = next;
    }
    test_record_level_set(grid);
    CHECK_NEAR(drift(original, grid), 0, 0.03);
}

static void redistancing_again_moves_nothing(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(10));
    check_300_redistancings(ball);
    for (size_t i = 0; i < TEST_COUNT(PARTS); i++) {
        test_context("part %zu", i);
        test_part part = test_part_placed(PARTS[i], 40 + i);
        vxs_grid *grid = test_part_grid(device_mesh, &part);
        check_300_redistancings(grid);
        check_300_redistancings(offset(grid, 4));
        check_300_redistancings(combined(grid, ball, VXS_CSG_DIFFERENCE, 0));
    }
}

static void a_thin_curved_sheet_keeps_its_volume(vxs_device_mesh *device_mesh)
{
    vxs_grid *sheet = test_level_set(device_mesh, test_wall(test_central_ball(12), -0.5, 0.5));
    CHECK_NEAR(test_measures(redistanced(sheet)).volume / test_measures(sheet).volume, 1, 0.01);
}

/* To points on the triangles that are no more than a third of a side apart. */
static double distance_to_mesh(const test_surface *surface, vxs_coord at)
{
    double least = HUGE_VAL;
    for (size_t i = 0; i < surface->triangle_count * 10; i++) {
        static const int thirds[10][2] = {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {1, 0},
                                          {1, 1}, {1, 2}, {2, 0}, {2, 1}, {3, 0}};
        const uint32_t *corners = surface->triangles[i / 10];
        const int *weights = thirds[i % 10];
        double apart[3] = {at.x, at.y, at.z};
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] -=
                surface->origin[axis] +
                ((3 - weights[0] - weights[1]) * (double)surface->positions[corners[0]][axis] +
                 weights[0] * (double)surface->positions[corners[1]][axis] +
                 weights[1] * (double)surface->positions[corners[2]][axis]) /
                    3;
        }
        least = test_dot(apart, apart) < least ? test_dot(apart, apart) : least;
    }
    return sqrt(least);
}

static void a_wide_band_from_a_noisy_mask_is_exact(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    test_random random = {3};
    vxs_box box = test_cube(-12, 12);
    float *mask = test_alloc(test_box_volume(box), sizeof *mask);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        mask[i] = (hypot(hypot(at.x, at.y), at.z) + test_random_real(&random, -3, 3) < 7 ||
                   !test_random_int(&random, 0, 400))
                      ? 1.0F
                      : 0.0F;
    }
    vxs_grid *volume =
        MAKE_GRID(vxs_grid_from_dense, device_mesh, NULL, &SIZED(vxs_dense, .box = box), mask);
    vxs_grid *wide = MAKE_GRID(vxs_level_set_from_volume, volume,
                               &SIZED(vxs_iso_options, .iso = 0.5, .band = 40));
    test_record_level_set(wide);
    test_surface surface =
        test_surface_of(test_mesh_grid(volume, &SIZED(vxs_meshing_options, .iso = 0.5)));
    for (int i = 0; i < 300; i++) {
        vxs_coord at = test_random_coord(&random, i % 3 ? test_cube(-45, 45) : box);
        CHECK_NEAR(fabs(test_value(wide, at.x, at.y, at.z)),
                   fmin(distance_to_mesh(&surface, at), 40), 0.5);
    }
}

static void closest_points_lie_on_the_surface(vxs_device_mesh *device_mesh)
{
    const test_solid *block = &(test_solid){.center = {3, -2, 1}, .half = {4, 3, 2.5}};
    const vxs_transform *transform = test_transform(0.5, 0.4, 0.3);
    vxs_grid *grid = test_sampled(device_mesh, block, transform, 5);
    vxs_grid *points = MAKE_GRID(vxs_level_set_closest_points, grid, NULL);
    test_record_grid(points);
    const test_model *distances = test_model_read(grid);
    const test_model *model = test_model_read(points);
    CHECK_EQUAL(test_model_active_voxels(model), test_model_active_voxels(distances));
    for (size_t i = 0; i < distances->leaf_count * VXS_LEAF_VOXELS; i++) {
        vxs_coord at = voxel_of(distances, i);
        if (test_model_at(distances, at).active) {
            double closest[3];
            double apart[3];
            test_voxel_position(transform, at, apart);
            for (uint32_t c = 0; c < 3; c++) {
                closest[c] = test_model_number(model, test_model_at(model, at).value, c);
                apart[c] -= closest[c];
            }
            CHECK_NEAR(test_distance(block, closest) / 0.5, 0, 0.25);
            CHECK_NEAR(sqrt(test_dot(apart, apart)) / 0.5,
                       fabs((double)test_float_at(distances, at)) / 0.5, 0.25);
        }
    }
}

/* The mask is 1 + x / 10, so the ball's poles move by 0 and by 12, and its equator by 6. */
static void a_mask_scales_the_offset(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_level_set(device_mesh, test_ball(0, 0, 0, 10));
    const test_field slope = {
        .channels = 1, .rows = {{0.1, 0, 0, 1}}, .transform = test_transform(3, 0.3, 1)};
    vxs_grid *grown =
        MAKE_GRID(vxs_level_set_offset, ball, VOXELS(6),
                  &SIZED(vxs_offset_options, .mask = test_field_grid(device_mesh, &slope)));
    test_record_level_set(grown);
    CHECK_NEAR(test_value(grown, -10, 0, 0), 0, 0.05);
    CHECK_NEAR(test_value(grown, 22, 0, 0), 0, 0.05);
    CHECK_NEAR(test_value(grown, 0, 16, 0), 0, 0.05);
    CHECK_NEAR(test_value(grown, 24, 0, 0), 2, 0.05);
}

static void a_surface_that_stays_keeps_its_bits(vxs_device_mesh *device_mesh)
{
    test_part part = test_part_placed(PARTS[0], 7);
    vxs_grid *grid = test_part_grid(device_mesh, &part);
    vxs_grid *knob = test_level_set(device_mesh, test_ball(11, 0, 0, 4));
    vxs_grid *shell = MAKE_GRID(vxs_level_set_shell, grid, VOXELS(4), NULL);
    const test_model *before = test_model_read(grid);
    const test_model *after = test_model_read(shell);
    for (size_t i = 0; i < before->leaf_count * VXS_LEAF_VOXELS; i++) {
        float value = test_float_at(before, voxel_of(before, i));
        CHECK(value < -1.5F || value == test_float_at(after, voxel_of(before, i)));
    }
    test_check_kept_before(combined(grid, knob, VXS_CSG_UNION, 0), grid, 2);
    test_check_kept_before(combined(grid, knob, VXS_CSG_UNION, 2), grid, -2);
    test_check_kept_before(combined(grid, knob, VXS_CSG_DIFFERENCE, 2), grid, -2);
}

static void a_blend_leaves_flush_faces(vxs_device_mesh *device_mesh)
{
    vxs_grid *left = test_level_set(device_mesh, test_block(-7.7, 0.2, 0.1, 16));
    vxs_grid *right = test_level_set(device_mesh, test_block(8.3, 0.2, 0.1, 16));
    const test_solid *both = &(test_solid){.center = {0.3, 0.2, 0.1}, .half = {16, 8, 8}};
    test_check_surface(combined(left, right, VXS_CSG_UNION, 4), both, 0.1);
}

static void faces_that_meet_leave_no_groove(vxs_device_mesh *device_mesh)
{
    const double overlaps[] = {0, 0, 0.25, 0.6};
    for (size_t i = 0; i < TEST_COUNT(overlaps); i++) {
        test_context("trial %zu", i);
        const vxs_transform *transform = test_transform(1, 0.3 * (double)i, 0.3);
        vxs_grid *left =
            test_sampled(device_mesh, test_block(-9 + overlaps[i] / 2, 0, 0, 18), transform, 3);
        vxs_grid *right =
            test_sampled(device_mesh, test_block(9 - overlaps[i] / 2, 0, 0, 18), transform, 3);
        const test_solid *core = &(test_solid){.half = {14 - overlaps[i] / 2, 5, 5}};
        test_check_surface(offset(combined(left, right, VXS_CSG_UNION, 0), -4), core, 0.25);
    }
}

static void a_solid_less_itself_is_empty(vxs_device_mesh *device_mesh)
{
    test_part part = test_part_placed(PARTS[3], 5);
    vxs_grid *grid = test_part_grid(device_mesh, &part);
    test_check_empty(combined(grid, grid, VXS_CSG_DIFFERENCE, 0));
    test_check_empty(combined(grid, grid, VXS_CSG_XOR, 0));
    test_check_empty(combined(grid, offset(grid, 1), VXS_CSG_DIFFERENCE, 0));
}

TEST_MAIN(TEST_LARGE(faces_that_meet_leave_no_groove), TEST(sharp_parts_grow_exactly),
          TEST_HEAVY(so_they_do_at_any_angle), TEST_HEAVY(and_by_a_hundred_voxels),
          TEST_LARGE(edges_are_found_in_a_narrow_band), TEST_LARGE(distances_may_be_in_any_unit),
          TEST_LARGE(a_blade_and_a_pin_reach_their_tips),
          TEST_HEAVY(redistancing_again_moves_nothing),
          TEST_LARGE(a_thin_curved_sheet_keeps_its_volume),
          TEST_HEAVY(a_wide_band_from_a_noisy_mask_is_exact),
          TEST(closest_points_lie_on_the_surface), TEST(a_mask_scales_the_offset),
          TEST_LARGE(a_surface_that_stays_keeps_its_bits), TEST_LARGE(a_blend_leaves_flush_faces),
          TEST_LARGE(a_solid_less_itself_is_empty))
