/* Level sets from volumes, against exact solids. */
#include "dense.h"

#include <float.h>

#define OPTIONS(...) (&SIZED(vxs_iso_options, __VA_ARGS__))
#define FROM_VOLUME(volume, ...) MAKE_GRID(vxs_level_set_from_volume, volume, OPTIONS(__VA_ARGS__))
#define CHECK_REFUSED(words, volume, ...)                                                          \
    CHECK_ERROR(vxs_level_set_from_volume(volume, OPTIONS(__VA_ARGS__), &(vxs_grid *){NULL}),      \
                VXS_ERROR_ARGUMENT, words)

/* Values as a function of the distance to a solid. */
typedef struct profile {
    double level, slope; /* the value at the surface, and its rise outward */
    double reach;        /* if not 0, the values beyond this distance are the next two */
    float within, background;
    const vxs_transform *transform;
} profile;

static vxs_grid *volume_of(vxs_device_mesh *device_mesh, const test_solid *solid, profile shape)
{
    const vxs_transform *transform = shape.transform ? shape.transform : test_transform(1, 0, 0);
    vxs_box box = test_solid_box(solid, transform, 4);
    float *values = test_alloc(test_box_volume(box), sizeof *values);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        double point[3];
        test_voxel_position(transform, test_box_coord(box, i), point);
        double distance = test_distance(solid, point);
        float beyond = distance < 0 ? shape.within : shape.background;
        values[i] = shape.reach > 0 && fabs(distance) > shape.reach
                        ? beyond
                        : (float)(shape.level + shape.slope * distance);
    }
    return MAKE_GRID(vxs_grid_from_dense, device_mesh,
                     &SIZED(vxs_grid_desc, .background = &shape.background, .transform = transform),
                     &SIZED(vxs_dense, .box = box), values);
}

#define VOLUME(solid, ...) volume_of(device_mesh, solid, (profile){__VA_ARGS__})

static void fog_with_tiles_gives_its_ball_and_labels(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(20);
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_set(
        metadata,
        &(vxs_metadata_entry){.name = "maker", .type = "string", .value = "kiln", .size = 4}));
    const vxs_transform *transform = test_transform(1, 0.3, 2);
    vxs_grid *fog = MAKE_GRID(
        vxs_grid_relabel,
        MAKE_GRID(vxs_level_set_to_fog, test_sampled(device_mesh, ball, transform, 5), NULL),
        &SIZED(vxs_grid_desc, .name = "smoke", .grid_class = VXS_CLASS_FOG, .transform = transform,
               .metadata = metadata));
    CHECK(test_grid_statistics(fog).active_tiles > 0);
    vxs_grid *grid = FROM_VOLUME(fog, .iso = 0.5);
    test_check_distance(grid, test_grown(ball, -2.5), 0.03, 0.08);
    vxs_grid_desc desc = test_grid_desc(grid);
    CHECK_STRING(desc.name, "smoke");
    CHECK_BYTES(desc.transform->matrix, transform->matrix, sizeof transform->matrix);
    CHECK(vxs_metadata_find(desc.metadata, "maker"));
    /* At the background's own value the surface passes through the first empty voxels. */
    test_check_surface(FROM_VOLUME(fog, .iso = 0), test_grown(ball, 0.5), 0.51);
}

static void the_scale_of_the_values_does_not_matter(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_ball(16.3, 15.8, 16.1, 7);
    const double slopes[] = {1e-41, 1e-25, 1, 1e25, 1e37};
    for (size_t i = 0; i < TEST_COUNT(slopes); i++) {
        test_context("a slope of %g", slopes[i]);
        vxs_grid *volume = VOLUME(ball, .level = 20 * slopes[i], .slope = -slopes[i]);
        test_check_distance(FROM_VOLUME(volume, .iso = 20 * slopes[i]), ball, 0.02, 0.15);
    }
}

static void unequal_sides_and_other_bands_are_honoured(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(7);
    vxs_grid *scan = VOLUME(ball, .level = 300, .slope = 50, .background = 1000,
                            .transform = test_unequal_sides());
    const double bands[] = {1.5, 5};
    for (size_t i = 0; i < TEST_COUNT(bands); i++) {
        vxs_grid *grid =
            FROM_VOLUME(scan, .iso = 300, .inside = VXS_INSIDE_BELOW, .band = bands[i]);
        test_check_distance(grid, ball, 0.05, bands[i] < 2 ? 0.5 : 0.2);
        CHECK_EXACT(*(const float *)test_grid_desc(grid).background, bands[i] / 2);
    }
}

/* Whatever lies beyond the band, the same voxels place the surface. */
static void distance_fields_of_any_background_become_level_sets(vxs_device_mesh *device_mesh)
{
    const test_solid *hollow = test_wall(test_ball(24.3, 23.8, 24.1, 16), -9, 0);
    const float beyond[][2] = {
        {-3, 3}, {0, 0}, {-1, 0}, {-FLT_MAX, FLT_MAX}, {-INFINITY, INFINITY}, {-1, NAN}};
    for (size_t i = 0; i < TEST_COUNT(beyond); i++) {
        test_context("%g within and %g without", (double)beyond[i][0], (double)beyond[i][1]);
        vxs_grid *field = VOLUME(hollow, .slope = 1, .reach = 3, .within = beyond[i][0],
                                 .background = beyond[i][1]);
        test_check_distance(FROM_VOLUME(field, .inside = VXS_INSIDE_BELOW), hollow, 0.02, 0.15);
    }
}

static void masks_are_cut_halfway_between_voxels(vxs_device_mesh *device_mesh)
{
    const test_solid *block = test_block(0.5, 0.5, 0.5, 10);
    const float values[][2] = {{1, 0}, {INFINITY, 0}, {1, NAN}, {INFINITY, -INFINITY}};
    for (size_t i = 0; i < TEST_COUNT(values); i++) {
        test_context("%g within and %g without", (double)values[i][0], (double)values[i][1]);
        vxs_grid *grid = FROM_VOLUME(
            VOLUME(block, .reach = 0.1, .within = values[i][0], .background = values[i][1]),
            .iso = 0.5);
        test_record_level_set(grid);
        for (int32_t x = 0; x < 10; x++) {
            CHECK_NEAR(test_value(grid, x, 0, 1), fmin(fmax(x - 5.5, -3), 3), 1e-6);
        }
    }
}

static void a_value_equal_to_the_iso_value_is_outside(vxs_device_mesh *device_mesh)
{
    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){7, 0, -1}, 0.1F);
    test_check_empty(FROM_VOLUME(voxel, .iso = 0.1));
    vxs_grid *grid = FROM_VOLUME(voxel, .iso = 0);
    test_record_level_set(grid);
    CHECK(test_value(grid, 7, 0, -1) < 0);
    CHECK_EXACT(test_value(grid, 8, 0, -1), 0);
}

static void random_grids_keep_every_sign(vxs_device_mesh *device_mesh)
{
    test_model *model =
        test_model_random(&(test_recipe){.seed = 7, .active_tiles = 8, .inactive_tiles = 8});
    float background = *(const float *)model->desc.background;
    float iso = background / 2;
    vxs_grid *grid = FROM_VOLUME(test_model_grid(model, device_mesh), .iso = (double)iso,
                                 .inside = background < 0 ? VXS_INSIDE_ABOVE : VXS_INSIDE_BELOW);
    test_record_level_set(grid);
    vxs_box box = test_cube(-24, 23);
    const float *values = test_is_first_machine() ? test_dense_values(grid, box) : NULL;
    for (size_t i = 0; values && i < test_box_volume(box); i++) {
        float value = test_float_at(model, test_box_coord(box, i));
        CHECK_EQUAL(values[i] < 0, background < 0 ? value > iso : value < iso);
    }
}

/* It holds minus the background, which is not inside at every iso-value. */
static void an_inside_tile_is_judged_by_its_value(vxs_device_mesh *device_mesh)
{
    test_model *model = test_level_set_model(NULL, 3);
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 8, false}, &(float){-3});
    vxs_grid *tile = test_model_grid(model, device_mesh);
    vxs_grid *grid = MAKE_GRID(vxs_level_set_from_volume, tile, NULL);
    test_record_level_set(grid);
    CHECK_EXACT(test_value(grid, 8, 4, 4), 0.5);
    test_check_empty(FROM_VOLUME(tile, .iso = -4));
}

static void guesses_and_empty_results_are_told(void)
{
    test_warnings *warnings = NULL;
    vxs_device_mesh *device_mesh = test_listening_device_mesh(&warnings);
    const test_solid *ball = test_ball(16, 16, 16, 7);
    vxs_grid *full = VOLUME(ball, .slope = 1);
    FROM_VOLUME(full, .inside = VXS_INSIDE_BELOW);
    CHECK_EQUAL(warnings->count, 0);
    FROM_VOLUME(full, .iso = 100);
    CHECK(warnings->count == 1 && strstr(warnings->latest, "no value is above"));
    FROM_VOLUME(VOLUME(ball, .slope = 1, .reach = 3), .inside = VXS_INSIDE_BELOW);
    CHECK(warnings->count == 2 && strstr(warnings->latest, "zeros"));
    /* A hollow in fog is real. */
    vxs_grid *hollow = FROM_VOLUME(VOLUME(ball, .level = 1, .reach = 2), .iso = 0);
    CHECK(test_value(hollow, 16, 16, 16) > 0 && warnings->count == 2);
}

static void what_has_no_solid_is_refused(vxs_device_mesh *device_mesh)
{
    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){0}, 1);
    const vxs_transform sheared = {.matrix = {{1, 0.6}, {0, 0.8}, {0, 0, 1}}};
    CHECK_REFUSED("NULL", NULL, .iso = 0);
    CHECK_REFUSED("inside=below", voxel, .iso = -1);
    CHECK_REFUSED("inside=above", test_model_grid(test_level_set_model(NULL, -3), device_mesh),
                  .iso = 0);
    CHECK_REFUSED("finite", voxel, .iso = (double)NAN);
    CHECK_REFUSED("finite", voxel, .iso = 1e300);
    CHECK_REFUSED("band", voxel, .band = 0.5);
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
    CHECK_REFUSED("inside", voxel, .inside = 3);
    CHECK_REFUSED("cast", MAKE_GRID(vxs_grid_cast, voxel, VXS_TYPE_DOUBLE, NULL), .iso = 0);
    CHECK_REFUSED("one channel", test_model_grid(test_mixed_model(1, 3), device_mesh), .iso = 0);
    CHECK_REFUSED("resample",
                  MAKE_GRID(vxs_grid_relabel, voxel, &SIZED(vxs_grid_desc, .transform = &sheared)),
                  .iso = 0);
    for (int reports = 0; reports < 4; reports++) {
        int left = reports;
        CHECK_ERROR(vxs_level_set_from_volume(voxel, OPTIONS(.progress = test_countdown(&left)),
                                              &(vxs_grid *){NULL}),
                    VXS_ERROR_CANCELLED, "");
    }
}

TEST_MAIN(TEST_LARGE(fog_with_tiles_gives_its_ball_and_labels),
          TEST_LARGE(the_scale_of_the_values_does_not_matter),
          TEST_LARGE(unequal_sides_and_other_bands_are_honoured),
          TEST_LARGE(distance_fields_of_any_background_become_level_sets),
          TEST_LARGE(masks_are_cut_halfway_between_voxels),
          TEST_LARGE(a_value_equal_to_the_iso_value_is_outside), TEST(random_grids_keep_every_sign),
          TEST_LARGE(an_inside_tile_is_judged_by_its_value),
          TEST_PLAIN(guesses_and_empty_results_are_told), TEST_LARGE(what_has_no_solid_is_refused))
