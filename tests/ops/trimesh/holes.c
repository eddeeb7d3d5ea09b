/* Level sets of open surfaces. Across a lone flat hole, |w| is a half on the flat lid itself. */
#include "conversion.h"

/* The lid of soup_bowl with the same arguments. */
static soup *bowl_lid(double radius, int segments, int rings)
{
    double angle = 2 * M_PI * rings / segments;
    double height = -radius * cos(angle);
    return soup_lathe((point[]){{radius * sin(angle), 0, height}, {0, 0, height}}, 2, segments);
}

static void check_capped(vxs_device_mesh *device_mesh, const soup *open, const soup *cap)
{
    vxs_grid *grid = convert(device_mesh, open);
    check_winding_signs(grid, open, voxels_around(grid, cap, 2));
    check_band(grid, open, cap);
    check_warnings(WARNS_CAPPED);
}

static void check_same_away_from(const vxs_grid *grid, const vxs_grid *whole, const soup *missing)
{
    const test_model *found = test_model_read(grid);
    const test_model *expected = test_model_read(whole);
    for (size_t i = 0; i < expected->leaf_count * VXS_LEAF_VOXELS; i++) {
        vxs_coord at = test_leaf_coord(expected->origins[i / VXS_LEAF_VOXELS], i % VXS_LEAF_VOXELS);
        if (fabsf(test_float_at(found, at) - test_float_at(expected, at)) > 1e-5F) {
            CHECK_THAT(soup_distance(missing, POINT(at.x, at.y, at.z)) < 3 + NEAR_A_CAP,
                       "(%d, %d, %d) has changed", at.x, at.y, at.z);
        }
    }
}

static void a_ball_with_a_small_hole_keeps_its_volume(vxs_device_mesh *device_mesh)
{
    enum { RADIUS = 40, SEGMENTS = 50, RINGS = SEGMENTS / 2 - 1 }; /* the hole is 10.03 wide */
    test_once_on_the_cpu(device_mesh);
    soup *whole = soup_tilted(soup_ball(RADIUS, SEGMENTS), 0.4);
    soup *open = soup_part(whole, 0, whole->count - SEGMENTS);
    soup *lid = soup_tilted(bowl_lid(RADIUS, SEGMENTS, RINGS), 0.4);
    vxs_grid *grid = convert(device_mesh, open);
    check_warnings(WARNS_CAPPED);
    CHECK_VOLUME(grid, test_ball_volume(RADIUS));
    test_note("ball with a hole: volume %.0f, of %.0f with its faces and %.0f if round",
              test_measures(grid).volume, soup_volume(whole), test_ball_volume(RADIUS));
    check_winding_signs(grid, open, voxels_around(grid, lid, 1));
    check_same_away_from(grid, convert(device_mesh, whole),
                         soup_joined(lid, soup_part(whole, open->count, SEGMENTS)));
    check_band(grid, open, lid);
}

static void a_missing_triangle_is_capped(vxs_device_mesh *device_mesh)
{
    soup *ball = soup_tilted(soup_ball(7, 8), 0.8);
    check_capped(device_mesh, soup_part(ball, 1, ball->count - 1), soup_part(ball, 0, 1));
}

static void a_hole_smaller_than_a_voxel_is_capped(vxs_device_mesh *device_mesh)
{
    const point profile[] = {{0, 0, -5}, {6, 0, -5}, {6, 0, 5.5}, {0.3, 0, 5.5}, {0, 0, 5.5}};
    check_capped(device_mesh, soup_lathe(profile, 4, 8), soup_lathe(profile + 3, 2, 8));
}

/* At first the lid lies on voxels. */
static void a_box_without_one_side_is_capped(vxs_device_mesh *device_mesh)
{
    for (size_t side = 0; side < 6; side++) {
        for (int tilt = 0; tilt < 2; tilt++) {
            test_context("side %zu, tilt %d", side, tilt);
            soup *box = soup_tilted(soup_cube(10), 0.5 * tilt);
            soup *open = soup_joined(soup_part(box, 0, 2 * side),
                                     soup_part(box, 2 * side + 2, 10 - 2 * side));
            check_capped(device_mesh, open, soup_part(box, 2 * side, 2));
        }
    }
}

static void a_cap_may_be_far_from_any_triangle(vxs_device_mesh *device_mesh)
{
    check_capped(device_mesh, soup_tilted(soup_bowl(26, 12, 3), 0.15),
                 soup_tilted(bowl_lid(26, 12, 3), 0.15));
}

static void a_bowl_is_capped_under_every_rule_and_inside_out(vxs_device_mesh *device_mesh)
{
    soup *bowl = soup_tilted(soup_bowl(8, 12, 4), 2);
    soup *lid = soup_tilted(bowl_lid(8, 12, 4), 2);
    for (vxs_fill fill = VXS_FILL_SOLID; fill <= VXS_FILL_WINDING; fill++) {
        test_context("fill %d", fill);
        check_band(CONVERT(device_mesh, soup_inside_out(bowl), .fill = fill), bowl, lid);
        check_warnings(WARNS_CAPPED);
    }
}

static void a_cap_has_the_band_that_is_asked_for(vxs_device_mesh *device_mesh)
{
    soup *bowl = soup_tilted(soup_bowl(10, 12, 4), 1);
    soup *lid = soup_tilted(bowl_lid(10, 12, 4), 1);
    check_band(CONVERT(device_mesh, bowl, .band = 1.5), bowl, lid, .band = 1.5);
    check_band(CONVERT(device_mesh, bowl, .band = 8), bowl, lid, .band = 8);
}

/* Each end sees the other's hole, so the caps are hollow. Their profile is found by bisection. */
static void an_open_tube_is_capped_at_both_ends(vxs_device_mesh *device_mesh)
{
    enum { RADIUS = 7, HALF_LENGTH = 8, SEGMENTS = 24, STEPS = 12 };
    soup *tube =
        soup_lathe((point[]){{RADIUS, 0, -HALF_LENGTH}, {RADIUS, 0, HALF_LENGTH}}, 2, SEGMENTS);
    point profile[STEPS + 1] = {{RADIUS, 0, HALF_LENGTH}};
    for (int i = 1; i <= STEPS; i++) {
        profile[i].x = RADIUS * (double)(STEPS - i) / STEPS;
        for (int halvings = 1; halvings < 24; halvings++) {
            point higher = plus(profile[i], POINT(0, 0, ldexp(HALF_LENGTH, -halvings)));
            profile[i] = soup_winding_number(tube, higher) > 0.5 ? higher : profile[i];
        }
    }
    soup *top = soup_lathe(profile, STEPS + 1, SEGMENTS);
    soup *caps = soup_joined(top, soup_inside_out(soup_scaled(top, -1)));
    check_capped(device_mesh, soup_tilted(tube, 0.5), soup_tilted(caps, 0.5));
}

static void a_hole_that_is_not_flat_follows_the_winding_number(vxs_device_mesh *device_mesh)
{
    soup *box = soup_tilted(soup_cube(12), 0.3);
    soup *open = soup_joined(soup_part(box, 2, 2), soup_part(box, 6, 6));
    vxs_grid *grid = convert(device_mesh, open);
    check_winding_signs(grid, open, voxels_around(grid, open, 4));
    check_some_warnings(WARNS_CAPPED, WARNS_THIN);
}

static void many_holes_follow_the_winding_number(vxs_device_mesh *device_mesh)
{
    soup *ball = soup_tilted(soup_ball(8, 14), 0.3);
    for (uint64_t seed = 0; seed < 3; seed++) {
        test_random random = {seed};
        soup *open = soup_empty();
        for (size_t i = 0; i < ball->count; i++) {
            const point *at = ball->faces[i].corners;
            if (test_random_int(&random, 0, 9) > (int32_t)seed) {
                soup_add(open, at[0], at[1], at[2]);
            }
        }
        test_context("seed %d", (int)seed);
        vxs_grid *grid = convert(device_mesh, open);
        check_winding_signs(grid, open, voxels_around(grid, open, 1));
        check_some_warnings(WARNS_CAPPED, WARNS_THIN);
    }
}

/* As a limb is pushed into a body. */
static void a_hole_buried_in_another_part_leaves_no_trace(vxs_device_mesh *device_mesh)
{
    const soup *parts[] = {soup_box(POINT(-3, -3, -12), POINT(3, 3, 0)), soup_cube(14)};
    soup *open = soup_tilted(soup_joined(soup_part(parts[0], 0, 10), parts[1]), 0.4);
    check_band(convert(device_mesh, open), soup_tilted(soup_exposed(parts, 2), 0.4));
}

static void a_part_may_stick_out_through_a_cap(vxs_device_mesh *device_mesh)
{
    soup *bowl = soup_bowl(9, 12, 3);
    soup *peg = soup_box(POINT(-2, -2, -4), POINT(2, 2, 6));
    soup *open = soup_tilted(soup_joined(bowl, peg), 0.4);
    soup *exposed = soup_exposed((const soup *[]){soup_joined(bowl, bowl_lid(9, 12, 3)), peg}, 2);
    vxs_grid *grid = convert(device_mesh, open);
    check_winding_signs(grid, open, voxels_around(grid, open, 1));
    check_band(grid, soup_part(exposed, 0, 0), soup_tilted(exposed, 0.4), .faces = open);
    check_warnings(WARNS_CAPPED);
}

static void a_flat_sheet_encloses_nothing_and_says_so(vxs_device_mesh *device_mesh)
{
    soup *sheet = soup_tilted(soup_part(soup_cube(12), 0, 2), 0.4);
    soup *bent = soup_tilted(soup_part(soup_ball(12, 16), 0, 48), 0.4);
    const soup *shapes[] = {sheet, soup_two_sided(sheet), soup_two_sided(bent)};
    for (size_t i = 0; i < TEST_COUNT(shapes); i++) {
        test_context("shape %zu", i);
        vxs_grid *grid = NULL;
        CHECK_ERROR(vxs_level_set_from_trimesh(soup_trimesh(device_mesh, shapes[i]),
                                               &SIZED(vxs_sdf_options, .voxel_size = 1), &grid),
                    VXS_ERROR_ARGUMENT, "thickness=");
    }
}

TEST_MAIN(TEST_HEAVY(a_ball_with_a_small_hole_keeps_its_volume), TEST(a_missing_triangle_is_capped),
          TEST_LARGE(a_hole_smaller_than_a_voxel_is_capped),
          TEST_LARGE(a_box_without_one_side_is_capped),
          TEST_LARGE(a_cap_may_be_far_from_any_triangle),
          TEST_LARGE(a_bowl_is_capped_under_every_rule_and_inside_out),
          TEST_LARGE(a_cap_has_the_band_that_is_asked_for),
          TEST(an_open_tube_is_capped_at_both_ends),
          TEST_LARGE(a_hole_that_is_not_flat_follows_the_winding_number),
          TEST_LARGE(many_holes_follow_the_winding_number),
          TEST_LARGE(a_hole_buried_in_another_part_leaves_no_trace),
          TEST(a_part_may_stick_out_through_a_cap),
          TEST_LARGE(a_flat_sheet_encloses_nothing_and_says_so))
