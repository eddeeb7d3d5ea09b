/* Repairing fields, and changing the width of the band. */
#include "solids.h"

static const vxs_scheme schemes[] = {VXS_SCHEME_WENO5, VXS_SCHEME_UPWIND};

/* How far distances in a band of three voxels may be off, on a ball of radius 9. */
static const double band_tolerances[] = {[VXS_SCHEME_WENO5] = 0.1, [VXS_SCHEME_UPWIND] = 0.25};

static vxs_grid *redistanced(const vxs_grid *grid, double band, vxs_scheme scheme)
{
    test_context("scheme %d, band %g", (int)scheme, band);
    return MAKE_GRID(vxs_level_set_redistance, grid,
                     &SIZED(vxs_redistance_options, .band = band, .scheme = scheme));
}

/* Changes a voxel of the band, and returns whether it stays active. */
typedef bool damage(vxs_coord at, float *value);

static bool steepen(vxs_coord at, float *value)
{
    (void)at;
    *value *= 20;
    return true;
}

static bool flatten(vxs_coord at, float *value)
{
    (void)at;
    *value /= 50;
    return true;
}

static bool warp(vxs_coord at, float *value)
{
    *value *= expf((float)at.x / 16);
    return true;
}

static bool keep_the_sign(vxs_coord at, float *value)
{
    (void)at;
    *value = copysignf(1, *value);
    return true;
}

static bool open_one_side(vxs_coord at, float *value)
{
    *value = at.y > 0 ? copysignf(3, *value) : *value;
    return at.y <= 0;
}

static void check_repair(vxs_device_mesh *device_mesh, damage *spoil, double surface_tolerance)
{
    const test_solid *ball = test_central_ball(9);
    test_model *model = test_solid_model(ball, test_transform(1, 0, 0), 3);
    vxs_box box = test_model_box(model);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        if (test_model_at(model, at).active) {
            float value = test_float_at(model, at);
            bool active = spoil(at, &value);
            test_model_set(model, at, &value, active);
        }
    }
    vxs_grid *spoiled = test_model_grid(model, device_mesh);
    for (size_t i = 0; i < TEST_COUNT(schemes); i++) {
        vxs_grid *repaired = redistanced(spoiled, 0, schemes[i]);
        test_check_distance(repaired, ball, surface_tolerance,
                            surface_tolerance + band_tolerances[schemes[i]]);
        const test_model *after = test_model_read(repaired);
        for (size_t j = 0; j < test_box_volume(box); j++) {
            vxs_coord at = test_box_coord(box, j);
            CHECK_EQUAL(test_float_at(after, at) < 0, test_float_at(model, at) < 0);
        }
    }
}

static void a_steep_field_becomes_a_distance(vxs_device_mesh *device_mesh)
{
    check_repair(device_mesh, steepen, 0.03);
}

static void a_flat_field_becomes_a_distance(vxs_device_mesh *device_mesh)
{
    check_repair(device_mesh, flatten, 0.03);
}

static void an_uneven_field_becomes_a_distance(vxs_device_mesh *device_mesh)
{
    check_repair(device_mesh, warp, 0.05);
}

/* Signs alone place the surface within half a voxel. */
static void a_binary_field_becomes_a_distance(vxs_device_mesh *device_mesh)
{
    check_repair(device_mesh, keep_the_sign, 0.55);
}

/* Where a small value meets the background, the surface may be nearly a whole voxel out. */
static void an_open_band_is_closed(vxs_device_mesh *device_mesh)
{
    check_repair(device_mesh, open_one_side, 0.75);
}

/* The surface lies where the line from the tile's value to the background crosses zero. */
static void check_tile(vxs_device_mesh *device_mesh, vxs_tile tile, float value)
{
    test_model *model = test_level_set_model(NULL, 3);
    test_model_add_tile(model, tile, &value);
    vxs_grid *grid = redistanced(test_model_grid(model, device_mesh), 0, VXS_SCHEME_WENO5);
    double beyond = (double)(value / (value - 3));
    double half = (tile.side - 1) / 2.0;
    vxs_coord low = tile.origin;
    /* Interpolation chamfers the edges and corners. */
    test_solid surface = *test_block(low.x + half, low.y + half, low.z + half, 2 * half);
    surface.chamfer = beyond;
    test_check_distance(grid, &surface, 0.5, 0.6);
    int32_t middle = (int32_t)tile.side / 2;
    for (int32_t step = -2; step <= 1; step++) {
        CHECK_NEAR(test_value(grid, low.x + step, low.y + middle, low.z + middle), -step - beyond,
                   0.02);
    }
}

static void a_negative_tile_gets_a_band(vxs_device_mesh *device_mesh)
{
    check_tile(device_mesh, (vxs_tile){{-8, 0, 120}, 8, false}, -3);
}

static void an_active_tile_gets_a_band(vxs_device_mesh *device_mesh)
{
    check_tile(device_mesh, (vxs_tile){{0, -8, 0}, 8, true}, -1);
}

static void a_large_tile_gets_a_band(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    check_tile(device_mesh, (vxs_tile){{-128, 0, 0}, 128, false}, -3);
}

static void active_tiles_away_from_the_surface_are_dropped(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_ball(3.5, 3.5, 3.5, 10);
    test_model *model = test_solid_model(ball, test_transform(1, 0, 0), 3);
    CHECK_EQUAL(model->tile_count, 1);
    model->tiles[0].active = true;
    test_model_add_tile(model, (vxs_tile){{128, 0, 0}, 128, true}, &(float){0.5F});
    test_model_add_tile(model, (vxs_tile){{4096, 0, 0}, 4096, true}, &(float){3});
    vxs_grid *grid = redistanced(test_model_grid(model, device_mesh), 0, VXS_SCHEME_WENO5);
    test_check_distance(grid, ball, 0.03, 0.1);
    CHECK_EXACT(test_value(grid, 200, 50, 50), 3);
}

static void the_band_widens_and_narrows(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *ball = test_central_ball(3.5);
    vxs_grid *grid = test_sampled(device_mesh, ball, test_transform(0.25, 0.5, 1), 3);
    const double bands[] = {1.5, 2, 4.5, 10};
    for (size_t i = 0; i < TEST_COUNT(bands) * TEST_COUNT(schemes); i++) {
        double band = bands[i / TEST_COUNT(schemes)];
        vxs_scheme scheme = schemes[i % TEST_COUNT(schemes)];
        vxs_grid *result = redistanced(grid, band, scheme);
        CHECK_EXACT(*(const float *)test_grid_desc(result).background, band / 4);
        test_check_distance(result, ball, 0.03, band_tolerances[scheme] * fmax(1, band / 3));
    }
}

static void the_band_counts_the_shortest_side(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(8);
    vxs_grid *grid = test_sampled(device_mesh, ball, test_unequal_sides(), 3);
    vxs_grid *result = redistanced(grid, 5, VXS_SCHEME_WENO5);
    CHECK_EXACT(*(const float *)test_grid_desc(result).background, 2.5);
    test_check_distance(result, ball, 0.05, 0.3);
}

static void repeating_does_not_wear_the_surface_away(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *solids[] = {test_central_ball(8), test_block(0.3, -0.2, 0.1, 11)};
    for (size_t i = 0; i < TEST_COUNT(solids); i++) {
        vxs_grid *grid = test_level_set(device_mesh, solids[i]);
        for (int round = 0; round < 10; round++) {
            grid = redistanced(grid, 0, VXS_SCHEME_WENO5);
        }
        test_check_surface(grid, solids[i], i ? 0.2 : 0.05);
    }
}

TEST_MAIN(TEST_LARGE(a_steep_field_becomes_a_distance), TEST_LARGE(a_flat_field_becomes_a_distance),
          TEST_LARGE(an_uneven_field_becomes_a_distance),
          TEST_LARGE(a_binary_field_becomes_a_distance), TEST_LARGE(an_open_band_is_closed),
          TEST(a_negative_tile_gets_a_band), TEST_LARGE(an_active_tile_gets_a_band),
          TEST_LARGE(a_large_tile_gets_a_band),
          TEST_LARGE(active_tiles_away_from_the_surface_are_dropped),
          TEST_LARGE(the_band_widens_and_narrows), TEST_LARGE(the_band_counts_the_shortest_side),
          TEST_HEAVY(repeating_does_not_wear_the_surface_away))
