/* Signs where the winding number has many boundary edges or many parts to sum. */
#include "conversion.h"

/* Tall enough for edges to be near a leaf, high above it and far below it. */
static void loose_triangles_follow_the_winding_number(vxs_device_mesh *device_mesh)
{
    test_random random = {18};
    soup *loose = soup_empty();
    for (int i = 0; i < 60; i++) {
        point centre = random_point(&random, 6);
        centre.z *= 5;
        point corners[3];
        for (int corner = 0; corner < 3; corner++) {
            corners[corner] = plus(centre, random_point(&random, 7));
        }
        soup_add(loose, corners[0], corners[1], corners[2]);
    }
    vxs_grid *grid = CONVERT(device_mesh, loose, .fill = VXS_FILL_WINDING);
    CHECK(test_grid_statistics(grid).min[0] < -0.5);
    check_winding_signs(grid, loose, voxels_around(grid, loose, 0));
}

/* Every third face is cut in four, so that the two sides of a crack have different vertices. */
static void a_cracked_ball_follows_the_winding_number(vxs_device_mesh *device_mesh)
{
    soup *ball = soup_tilted(soup_ball(14, 10), 0.3);
    soup *cracked = soup_empty();
    for (size_t i = 0; i < ball->count; i++) {
        soup *face = soup_jittered(soup_part(ball, i, 1), 0.02, i);
        cracked = soup_joined(cracked, i % 3 ? face : soup_subdivided(face));
    }
    vxs_grid *grid = convert(device_mesh, cracked);
    check_cracked_signs(grid, cracked, voxels_around(grid, cracked, 1), 0.07);
    CHECK_NEAR(test_measures(grid).volume, soup_volume(ball), 0.02 * soup_volume(ball));
}

/* The gaps between the leaves are tiles of every size. Each bowl opens towards the next. */
static void parts_far_above_each_other_keep_their_signs(vxs_device_mesh *device_mesh)
{
    const double heights[] = {-9000, -300, -40, 0, 30, 4100};
    soup *bowl = soup_tilted(soup_bowl(6, 12, 4), 0.2);
    soup *parts = soup_empty();
    for (size_t i = 0; i < sizeof heights / sizeof *heights; i++) {
        parts = soup_joined(parts, soup_moved(bowl, POINT(0.3 * (double)i, 0, heights[i])));
    }
    vxs_grid *grid = convert(device_mesh, parts);
    for (size_t i = 0; i < parts->count; i += bowl->count) {
        check_winding_signs(grid, parts, voxels_around(grid, soup_part(parts, i, bowl->count), 1));
    }
}

/* A whole plane of voxels has a winding number of a half, and no error may put one inside. */
static void a_wide_sheet_on_the_voxels_adds_no_specks(vxs_device_mesh *device_mesh)
{
    soup *sheet = soup_empty();
    soup_add_quad(sheet, POINT(0, 0, 0), POINT(70, 0, 0), POINT(70, 50, 0), POINT(0, 50, 0));
    soup *cube = soup_moved(soup_cube(6), POINT(-40, 0, 0));
    const test_model *model = test_model_read(convert(device_mesh, soup_joined(sheet, cube)));
    for (int32_t i = 0; i < 71 * 51; i++) {
        CHECK(!(test_float_at(model, vxs_coord_of(i / 51, i % 51, 0)) < 0));
    }
}

TEST_MAIN(TEST_LARGE(a_wide_sheet_on_the_voxels_adds_no_specks),
          TEST_LARGE(loose_triangles_follow_the_winding_number),
          TEST_LARGE(a_cracked_ball_follows_the_winding_number),
          TEST_LARGE(parts_far_above_each_other_keep_their_signs))
