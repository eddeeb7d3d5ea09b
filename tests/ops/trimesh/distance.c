/* Level sets of closed surfaces and of sheets: distances, the band, and independence of units. */
#include "conversion.h"

static void check_clean(vxs_device_mesh *device_mesh, const soup *shape)
{
    check_band(convert(device_mesh, shape), shape);
    check_warnings(NO_WARNING);
}

static void a_ball_is_exact(vxs_device_mesh *device_mesh)
{
    check_clean(device_mesh, soup_tilted(soup_ball(7.3, 16), 0.4));
}

static void a_torus_is_exact(vxs_device_mesh *device_mesh)
{
    check_clean(device_mesh, soup_tilted(soup_torus(8, 2.5, 20), 0.9));
}

static void rotated_boxes_are_exact(vxs_device_mesh *device_mesh)
{
    static const double angles[] = {1e-6, 1e-3, 0.05, 0.3, M_PI / 4, 1.1, M_PI / 2, 2.5};
    for (size_t i = 0; i < TEST_COUNT(angles); i++) {
        test_context("angle %g", angles[i]);
        check_clean(device_mesh,
                    soup_tilted(soup_box(POINT(-7, -4, -2), POINT(6, 5, 3)), angles[i]));
    }
}

static void the_grid_is_a_named_level_set(vxs_device_mesh *device_mesh)
{
    vxs_grid_desc desc = test_grid_desc(CONVERT(device_mesh, soup_cube(1), .voxel_size = 0.25));
    CHECK_STRING(desc.name, "surface");
    CHECK_EQUAL(desc.type, VXS_TYPE_FLOAT);
    CHECK_EQUAL(desc.channels, 1);
    CHECK_EXACT(*(const float *)desc.background, 0.75);
    vxs_transform uniform = vxs_transform_uniform(0.25);
    CHECK_BYTES(desc.transform->matrix, uniform.matrix, sizeof uniform.matrix);
    CHECK_STRING(test_grid_desc(CONVERT(device_mesh, soup_cube(2), .name = "die")).name, "die");
}

static void resolution_counts_voxels_along_the_longest_side(vxs_device_mesh *device_mesh)
{
    soup *box = soup_box(POINT(1, -2, 0.5), POINT(3, 4, 2));
    vxs_grid *grid = CONVERT(device_mesh, box, .resolution = 20);
    CHECK_NEAR(test_grid_desc(grid).transform->matrix[0][0], 0.3, 1e-12);
    check_band(grid, box);
}

/* Lines of voxels run through their vertices, along their edges and within their faces. */
static void vertices_edges_and_faces_may_lie_on_voxels(vxs_device_mesh *device_mesh)
{
    const soup *shapes[] = {
        soup_cube(16),
        soup_subdivided(soup_subdivided(soup_box(POINT(0, 0, 0), POINT(8, 4, 12)))),
        soup_box(POINT(-1, -9, 7), POINT(7, -1, 15)),
        soup_ball(8, 4),
        soup_subdivided(soup_ball(8, 4)),
        soup_tetrahedron(POINT(-6, -6, -6), POINT(6, 6, -6), POINT(6, -6, 6), POINT(-6, 6, 6)),
        soup_torus(8, 4, 8)};
    for (size_t i = 0; i < TEST_COUNT(shapes); i++) {
        test_context("shape %zu", i);
        vxs_grid *grid = convert(device_mesh, shapes[i]);
        check_band(grid, shapes[i]);
        check_warnings(NO_WARNING);
        point on = shapes[i]->faces[0].corners[0];
        CHECK_NEAR(test_value(grid, (int32_t)on.x, (int32_t)on.y, (int32_t)on.z), 0, EXACT);
    }
}

static void random_tetrahedra_with_corners_on_voxels_are_exact(vxs_device_mesh *device_mesh)
{
    for (uint64_t seed = 0; seed < 24; seed++) {
        test_random random = {seed};
        point at[4];
        for (int i = 0; i < 4; i++) {
            vxs_coord voxel = test_random_coord(&random, test_cube(-2, 2));
            at[i] = times(POINT(voxel.x, voxel.y, voxel.z), 3);
        }
        soup *shape = soup_tetrahedron(at[0], at[1], at[2], at[3]);
        if (soup_volume(shape) > 0) {
            test_context("seed %d", (int)seed);
            check_band(convert(device_mesh, shape), shape);
        }
    }
}

static void bands_may_be_narrow_or_wide(vxs_device_mesh *device_mesh)
{
    static const double bands[] = {1.01, 1.5, 8, 17.5};
    soup *box = soup_tilted(soup_cube(19), 0.5);
    for (size_t i = 0; i < TEST_COUNT(bands); i++) {
        test_context("band %g", bands[i]);
        check_band(CONVERT(device_mesh, box, .band = bands[i]), box, .band = bands[i]);
    }
}

static void a_large_interior_is_inside(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    soup *box = soup_box(POINT(-4.5, -4.5, -4.5), POINT(131.5, 131.5, 131.5));
    vxs_grid *grid = CONVERT(device_mesh, box, .band = 1.5);
    for (size_t i = 0; i < test_box_volume(test_cube(0, 7)); i++) {
        vxs_coord step = test_box_coord(test_cube(0, 7), i);
        vxs_coord at = {42 * step.x - 84, 42 * step.y - 84, 42 * step.z - 84};
        double turns = soup_winding_number(box, POINT(at.x, at.y, at.z));
        CHECK_EXACT(test_value(grid, at.x, at.y, at.z), turns > 0.5 ? -1.5 : 1.5);
    }
    CHECK_NEAR(sampled_error(grid, box, 2000), 0, EXACT);
}

static void parts_may_be_far_apart(vxs_device_mesh *device_mesh)
{
    soup *both = soup_joined(soup_cube(9), soup_moved(soup_cube(9), POINT(-9000, 5000, 70000)));
    vxs_grid *grid = convert(device_mesh, both);
    check_warnings(NO_WARNING);
    CHECK_NEAR(sampled_error(grid, both, 2000), 0, EXACT);
    CHECK_EQUAL(test_grid_statistics(grid).active_voxels,
                2 * test_grid_statistics(convert(device_mesh, soup_cube(9))).active_voxels);
    CHECK_EXACT(test_value(grid, -9000, 5000, 70000), -3);
    CHECK_EXACT(test_value(grid, 0, 0, 70000), 3);
}

static void a_fan_of_slivers_is_exact(vxs_device_mesh *device_mesh)
{
    const point profile[] = {{0, 0, -12}, {3, 0, -12}, {3, 0, 12}, {0, 0, 12}};
    check_clean(device_mesh, soup_tilted(soup_lathe(profile, TEST_COUNT(profile), 300), 0.2));
}

/* Each face is split at a point next to one of its edges, or next to one of its corners. */
static void slivers_at_the_limit_of_precision_are_exact(vxs_device_mesh *device_mesh)
{
    const soup *box = soup_tilted(soup_cube(14), 0.7);
    for (int digits = 3; digits < 9; digits++) {
        soup *split = soup_empty();
        for (size_t i = 0; i < box->count; i++) {
            const point *at = box->faces[i].corners;
            point inner = between(between(at[0], at[1], i % 2 ? 0.4 : 0), at[2], pow(10, -digits));
            for (int k = 0; k < 3; k++) {
                soup_add(split, at[k], at[(k + 1) % 3], inner);
            }
        }
        test_context("a width of 1e-%d", digits);
        check_band(convert(device_mesh, split), box);
        check_warnings(NO_WARNING);
    }
}

static void huge_triangles_may_be_among_small_ones(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    soup *huge = soup_tetrahedron(POINT(-70, -60, -9), POINT(80, -50, -7), POINT(0, 90, -5),
                                  POINT(3, 2, -22));
    soup *cube = soup_tilted(soup_cube(5), 0.3);
    soup *fine = soup_subdivided(soup_subdivided(soup_subdivided(soup_subdivided(cube))));
    check_band(convert(device_mesh, soup_joined(fine, huge)), soup_joined(cube, huge));
    check_some_warnings(NO_WARNING, WARNS_THIN); /* its edges are knives */
}

/* Counted from the world's origin, these voxels would be past the 32-bit coordinates. */
static void an_origin_in_the_millions_keeps_its_precision(vxs_device_mesh *device_mesh)
{
    soup *ball = soup_scaled(soup_tilted(soup_ball(6, 12), 0.4), 0.001);
    ball->origin = POINT(512345.678901, -5412345.678901, 1234.5);
    check_band(CONVERT(device_mesh, ball, .voxel_size = 0.001), ball);
    check_warnings(NO_WARNING);
}

static void positions_far_from_their_origin_stay_exact(vxs_device_mesh *device_mesh)
{
    soup *far = soup_moved(soup_tilted(soup_cube(8), 0.6), POINT(50000, -90000, 4096 * 0.7));
    check_band(CONVERT(device_mesh, far, .voxel_size = 0.7),
               soup_read(soup_trimesh(device_mesh, far)));
}

static void any_unit_is_exact(vxs_device_mesh *device_mesh)
{
    static const double units[] = {1e-12, 0.0254, 3000, 1e12};
    for (size_t i = 0; i < TEST_COUNT(units); i++) {
        test_context("a unit of %g", units[i]);
        soup *box = soup_scaled(soup_tilted(soup_cube(9), 0.3), units[i]);
        check_band(CONVERT(device_mesh, box, .voxel_size = units[i]), box);
        check_warnings(NO_WARNING);
    }
}

static void a_power_of_two_in_scale_changes_no_bit(vxs_device_mesh *device_mesh)
{
    soup *broken = soup_tilted(soup_joined(soup_bowl(6, 12, 4), soup_cube(8)), 0.5);
    soup_turn_face(broken, 20);
    const test_model *expected = test_model_read(convert(device_mesh, broken));
    for (int power = -30; power <= 30; power += 60) {
        double unit = ldexp(1, power);
        test_context("a unit of %g", unit);
        const test_model *found =
            test_model_read(CONVERT(device_mesh, soup_scaled(broken, unit), .voxel_size = unit));
        CHECK_EQUAL(found->leaf_count, expected->leaf_count);
        CHECK_BYTES(found->masks, expected->masks, found->leaf_count * sizeof(vxs_mask));
        for (size_t i = 0; i < found->leaf_count * VXS_LEAF_VOXELS; i++) {
            CHECK_EXACT(test_model_number(found, found->values + i * sizeof(float), 0) / unit,
                        test_model_number(expected, expected->values + i * sizeof(float), 0));
        }
    }
}

static soup *sheet(void)
{
    soup *made = soup_empty();
    soup_add_quad(made, POINT(-6, -5, 0), POINT(7, -5, 0), POINT(7, 4, 0), POINT(-6, 4, 0));
    return made;
}

static void a_sheet_has_its_thickness(vxs_device_mesh *device_mesh)
{
    soup *tilted = soup_tilted(sheet(), 0.6);
    check_band(CONVERT(device_mesh, tilted, .thickness = VOXELS(2)), tilted, .thickness = 2);
    check_warnings(NO_WARNING);
    check_band(CONVERT(device_mesh, sheet(), .voxel_size = 2, .thickness = WORLD(5)), sheet(),
               .thickness = 2.5);
}

static void a_sheet_may_be_thicker_than_two_bands(vxs_device_mesh *device_mesh)
{
    soup *tilted = soup_tilted(sheet(), 0.2);
    check_band(CONVERT(device_mesh, tilted, .thickness = VOXELS(7)), tilted, .thickness = 7);
    check_band(CONVERT(device_mesh, tilted, .thickness = VOXELS(41)), tilted, .thickness = 41);
    check_warnings(NO_WARNING);
}

static void a_sheet_thinner_than_a_voxel_is_reported(vxs_device_mesh *device_mesh)
{
    soup *raised = soup_moved(sheet(), POINT(0, 0, 0.5));
    check_band(CONVERT(device_mesh, raised, .thickness = VOXELS(0.4)), raised, .thickness = 0.4);
    check_warnings(WARNS_THIN);
}

static void a_closed_sheet_is_hollow_whichever_way_it_faces(vxs_device_mesh *device_mesh)
{
    soup *ball = soup_tilted(soup_ball(14, 12), 0.3);
    soup_turn_face(ball, 17);
    check_band(CONVERT(device_mesh, ball, .thickness = VOXELS(3)), ball, .thickness = 3);
    check_warnings(NO_WARNING);
}

TEST_MAIN(TEST(a_ball_is_exact), TEST_LARGE(a_torus_is_exact), TEST_LARGE(rotated_boxes_are_exact),
          TEST_LARGE(the_grid_is_a_named_level_set),
          TEST_LARGE(resolution_counts_voxels_along_the_longest_side),
          TEST(vertices_edges_and_faces_may_lie_on_voxels),
          TEST_LARGE(random_tetrahedra_with_corners_on_voxels_are_exact),
          TEST_LARGE(bands_may_be_narrow_or_wide), TEST_LARGE(a_large_interior_is_inside),
          TEST(parts_may_be_far_apart), TEST_LARGE(a_fan_of_slivers_is_exact),
          TEST_LARGE(slivers_at_the_limit_of_precision_are_exact),
          TEST_LARGE(huge_triangles_may_be_among_small_ones),
          TEST(an_origin_in_the_millions_keeps_its_precision),
          TEST_LARGE(positions_far_from_their_origin_stay_exact), TEST_LARGE(any_unit_is_exact),
          TEST_LARGE(a_power_of_two_in_scale_changes_no_bit), TEST(a_sheet_has_its_thickness),
          TEST_LARGE(a_sheet_may_be_thicker_than_two_bands),
          TEST_LARGE(a_sheet_thinner_than_a_voxel_is_reported),
          TEST_LARGE(a_closed_sheet_is_hollow_whichever_way_it_faces))
