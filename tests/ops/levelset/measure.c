/* Area and volume, and the interior as a fog. */
#include "solids.h"

static void check_measures(const vxs_grid *grid, double area, double volume, double tolerance)
{
    vxs_level_set_measures measures = test_measures(grid);
    test_note("the area is off by %.3f%%, and the volume by %.3f%%",
              100 * (measures.area / area - 1), 100 * (measures.volume / volume - 1));
    CHECK_NEAR(measures.area / area, 1, tolerance);
    CHECK_NEAR(measures.volume / volume, 1, tolerance);
}

static void check_ball(const vxs_grid *grid, double radius, double tolerance)
{
    check_measures(grid, 4 * M_PI * radius * radius, test_ball_volume(radius), tolerance);
}

static void a_ball_of_50_is_measured(vxs_device_mesh *device_mesh)
{
    check_ball(test_level_set(device_mesh, test_central_ball(50)), 50, 0.002);
}

/* Flat facets lose a share that falls with the square of the radius. */
static void a_small_ball_is_measured_anywhere(vxs_device_mesh *device_mesh)
{
    check_ball(test_level_set(device_mesh, test_central_ball(10)), 10, 0.01);
    check_ball(test_level_set(device_mesh, test_ball(2e9, -2e9, 1e9, 10)), 10, 0.01);
}

static void measures_are_in_world_units(vxs_device_mesh *device_mesh)
{
    vxs_transform mirrored = *test_unequal_sides();
    mirrored.matrix[2][2] *= -1;
    check_ball(test_sampled(device_mesh, test_central_ball(2), test_transform(0.1, 1, 50), 1.5), 2,
               0.003);
    check_ball(test_sampled(device_mesh, test_central_ball(15), &mirrored, 3), 15, 0.003);
}

static void a_cavity_adds_area_and_takes_volume(vxs_device_mesh *device_mesh)
{
    check_measures(test_level_set(device_mesh, test_wall(test_central_ball(16), 0, 8)),
                   4 * M_PI * (24 * 24 + 16 * 16), test_ball_volume(24) - test_ball_volume(16),
                   0.003);
}

static void a_torus_is_measured(vxs_device_mesh *device_mesh)
{
    check_measures(
        MAKE_GRID(vxs_shape_torus, device_mesh, 30, 12, &SIZED(vxs_shape_options, .voxel_size = 1)),
        4 * M_PI * M_PI * 30 * 12, 2 * M_PI * M_PI * 30 * 12 * 12, 0.003);
}

static void the_slope_of_the_field_does_not_matter(vxs_device_mesh *device_mesh)
{
    test_model *model = test_solid_model(test_central_ball(9), test_transform(1, 0, 0), 3);
    vxs_level_set_measures exact = test_measures(test_model_grid(model, device_mesh));
    float *values = (void *)model->values;
    for (size_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i++) {
        values[i] /= fabsf(values[i]) < 3 ? 16 : 1;
    }
    check_measures(test_model_grid(model, device_mesh), exact.area, exact.volume, 1e-6);
}

static void nothing_measures_zero(vxs_device_mesh *device_mesh)
{
    vxs_level_set_measures measures = test_measures(test_empty_level_set(device_mesh));
    CHECK_EXACT(measures.area, 0);
    CHECK_EXACT(measures.volume, 0);
}

static void a_large_tile_counts_and_becomes_active_fog(vxs_device_mesh *device_mesh)
{
    vxs_grid *block = test_level_set(device_mesh, test_block(63.5, 63.5, -64.5, 134));
    check_measures(block, 6 * pow(134, 2), pow(134, 3), 0.006);
    vxs_grid *fog = MAKE_GRID(vxs_level_set_to_fog, block, NULL);
    test_record_grid(fog);
    CHECK_EQUAL(test_grid_statistics(fog).active_voxels, 134 * 134 * 134);
    test_voxel middle = test_model_at(test_model_read(fog), (vxs_coord){60, 60, -60});
    CHECK(middle.active && middle.side == 128 && *(const float *)middle.value == 1);
}

static void fog_rises_from_the_surface_to_the_bands_edge(vxs_device_mesh *device_mesh)
{
    const test_model *model =
        test_solid_model(test_ball(2, 1.7, 1.8, 5.5), test_transform(0.5, 0, 0), 4);
    vxs_grid *fog = MAKE_GRID(vxs_level_set_to_fog, test_model_grid(model, device_mesh), NULL);
    test_record_grid(fog);
    const test_model *found = test_model_read(fog);
    CHECK_EQUAL(found->desc.grid_class, VXS_CLASS_FOG);
    CHECK_EQUAL(test_model_at(found, (vxs_coord){4, 4, 4}).side, 8);
    vxs_box box = test_model_box(model);
    for (size_t i = 0; test_is_first_machine() && i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        float distance = test_float_at(model, at);
        CHECK_EQUAL(test_model_at(found, at).active, distance < 0);
        CHECK_NEAR(test_float_at(found, at), fmaxf(0, -distance / 2), 1e-6);
    }
    for (size_t leaf = 0; leaf < found->leaf_count; leaf++) {
        CHECK(memcmp(&found->masks[leaf], &(vxs_mask){{0}}, sizeof(vxs_mask)) != 0);
    }
}

static void check_pieces(const vxs_grid *grid, uint64_t pieces, uint64_t cavities)
{
    uint64_t found[2];
    CHECK_OK(vxs_level_set_count_pieces(grid, &found[0], &found[1]));
    CHECK_EQUAL(found[0], pieces);
    CHECK_EQUAL(found[1], cavities);
}

static void pieces_and_cavities_are_counted(vxs_device_mesh *device_mesh)
{
    const test_solid *shell = test_wall(test_central_ball(14), -3, 0);
    const test_solid *rattle = test_combined(shell, test_central_ball(5), VXS_CSG_UNION);
    check_pieces(test_level_set(device_mesh, rattle), 2, 1);
    check_pieces(test_level_set(device_mesh,
                                test_combined(rattle, test_ball(13, 0, 0, 4), VXS_CSG_DIFFERENCE)),
                 2, 0);
    check_pieces(test_empty_level_set(device_mesh), 0, 0);
}

/* The crevice runs askew, so some voxels at its end touch the others only across an edge. */
static void a_narrow_crevice_is_no_cavity(vxs_device_mesh *device_mesh)
{
    const test_solid *pair =
        test_combined(test_ball(-11, 0, 0, 12), test_ball(11, 0, 0, 12), VXS_CSG_UNION);
    for (int trial = 1; trial < 5; trial++) {
        check_pieces(test_sampled(device_mesh, pair, test_transform(1, 0.3 * trial, 0.2), 3), 1, 0);
    }
}

TEST_MAIN(TEST(pieces_and_cavities_are_counted), TEST(a_narrow_crevice_is_no_cavity),
          TEST_LARGE(a_ball_of_50_is_measured), TEST(a_small_ball_is_measured_anywhere),
          TEST_LARGE(measures_are_in_world_units), TEST_LARGE(a_cavity_adds_area_and_takes_volume),
          TEST_LARGE(a_torus_is_measured), TEST_LARGE(the_slope_of_the_field_does_not_matter),
          TEST(nothing_measures_zero), TEST_LARGE(a_large_tile_counts_and_becomes_active_fog),
          TEST_LARGE(fog_rises_from_the_surface_to_the_bands_edge))
