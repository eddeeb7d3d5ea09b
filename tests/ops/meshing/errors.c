/* What meshing refuses, and what it warns of. */
#include "../../support/samples.h"
#include "manifold.h"

#include <stdio.h>

static void check_refused(const vxs_grid *grid, vxs_meshing_options options, vxs_status status,
                          const char *words)
{
    vxs_trimesh *trimesh = (vxs_trimesh *)&options;
    options.struct_size = sizeof options;
    CHECK_ERROR(vxs_grid_to_trimesh(grid, &options, &trimesh), status, words);
    CHECK(!trimesh);
}

static const vxs_meshing_options HALFWAY = {.struct_size = sizeof HALFWAY, .iso = 0.5};

static vxs_grid *small_ball(vxs_device_mesh *device_mesh)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, 2,
                     &SIZED(vxs_shape_options, .voxel_size = 0.5));
}

static void bad_arguments_are_named(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = small_ball(device_mesh);
    check_refused(NULL, HALFWAY, VXS_ERROR_ARGUMENT, "grid is NULL");
    CHECK_ERROR(vxs_grid_to_trimesh(ball, NULL, NULL), VXS_ERROR_ARGUMENT, "trimesh is NULL");
    check_refused(ball, (vxs_meshing_options){.iso = 1e30}, VXS_ERROR_RANGE, "32-bit");
    check_refused(ball, (vxs_meshing_options){.iso = (double)NAN}, VXS_ERROR_ARGUMENT, "finite");
    check_refused(ball, (vxs_meshing_options){.iso = 1e300}, VXS_ERROR_ARGUMENT, "finite");
    check_refused(ball, (vxs_meshing_options){.inside = VXS_INSIDE_BELOW | VXS_INSIDE_ABOVE},
                  VXS_ERROR_ARGUMENT, "inside");
    check_refused(MAKE_GRID(vxs_grid_cast, ball, VXS_TYPE_DOUBLE, NULL), HALFWAY,
                  VXS_ERROR_ARGUMENT, "cast");
    check_refused(
        test_model_grid(test_model_create(&SIZED(vxs_grid_desc, .channels = 3)), device_mesh),
        HALFWAY, VXS_ERROR_ARGUMENT, "one channel");
}

static vxs_grid *two_voxels(vxs_device_mesh *device_mesh, int32_t distance)
{
    vxs_coord coords[] = {{0, 0, 0}, {distance, 0, 0}};
    return MAKE_GRID(vxs_grid_from_voxels, device_mesh, NULL,
                     &SIZED(vxs_voxels, .count = 2, .coords = coords, .fill = &(float){1}));
}

static void a_surface_that_cannot_be_stored_is_refused(vxs_device_mesh *device_mesh)
{
    check_refused(two_voxels(device_mesh, 1 << 30), HALFWAY, VXS_ERROR_RANGE, "32-bit floats");
    check_refused(test_one_voxel(device_mesh, (vxs_coord){0, INT32_MIN, 0}, 1), HALFWAY,
                  VXS_ERROR_RANGE, "32-bit coordinates");
    test_model *model = test_float_model(0);
    test_model_add_tile(model, (vxs_tile){{INT32_MIN, 0, 0}, 8, true}, &(float){1});
    check_refused(test_model_grid(model, device_mesh), HALFWAY, VXS_ERROR_RANGE,
                  "32-bit coordinates");

    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){0, 0, -10}, 1);
    vxs_transform transform = vxs_transform_uniform(1e39);
    vxs_grid_desc desc = SIZED(vxs_grid_desc, .transform = &transform);
    check_refused(MAKE_GRID(vxs_grid_relabel, voxel, &desc), HALFWAY, VXS_ERROR_RANGE,
                  "32-bit floats");
    transform = (vxs_transform){VXS_TRANSFORM_FRUSTUM,
                                {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
                                {{0, 0, 0}, {10, 10, 10}, 0.5, 1}};
    check_refused(MAKE_GRID(vxs_grid_relabel, voxel, &desc), HALFWAY, VXS_ERROR_ARGUMENT, "apex");
}

static void voxels_at_the_ends_of_the_range_are_octahedra(vxs_device_mesh *device_mesh)
{
    static const vxs_coord places[] = {{INT32_MAX, INT32_MAX, INT32_MAX},
                                       {INT32_MIN + 1, INT32_MIN + 1, INT32_MAX}};
    for (size_t i = 0; i < TEST_COUNT(places); i++) {
        vxs_trimesh *trimesh = test_mesh_grid(test_one_voxel(device_mesh, places[i], 1), &HALFWAY);
        test_record_trimesh(trimesh);
        test_check_manifold(trimesh);
        CHECK_NEAR(test_trimesh_volume(trimesh), 1.0 / 6, 1e-12);
        CHECK_NEAR(test_surface_of(trimesh).origin[0], places[i].x, 1);
    }
}

static test_warnings *warnings;

static void check_warning(const vxs_grid *grid, vxs_meshing_options options, size_t vertices,
                          const char *words)
{
    char *warning = warnings->latest;
    warning[0] = 0;
    vxs_trimesh *trimesh = test_mesh_grid(grid, &options);
    CHECK_THAT(*words ? !!strstr(warning, words) : !warning[0], "the warning is '%s'", warning);
    CHECK_EQUAL(test_surface_of(trimesh).vertex_count, vertices);
    test_check_manifold(trimesh);
}

static void no_surface_and_lost_precision_are_warned_of(void)
{
    vxs_device_mesh *device_mesh = test_listening_device_mesh(&warnings);
    vxs_meshing_options sharp =
        SIZED(vxs_meshing_options, .iso = 0.5, .sharp = true, .normals = true);
    check_warning(test_model_grid(test_float_model(1), device_mesh), sharp, 0, "empty");
    check_warning(two_voxels(device_mesh, 1), SIZED(vxs_meshing_options, .iso = 1), 0, "empty");
    check_warning(two_voxels(device_mesh, 20000), sharp, 12, "");
    check_warning(two_voxels(device_mesh, 200000), sharp, 12, "sharp edges");
    check_warning(two_voxels(device_mesh, 4000000), HALFWAY, 12, "of a voxel");
}

typedef struct patience {
    int reports_left;
    double last;
} patience;

static bool report(void *user, double fraction)
{
    patience *state = user;
    CHECK(fraction > state->last && fraction <= 1);
    state->last = fraction;
    return state->reports_left-- > 0;
}

static void any_report_can_cancel(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = small_ball(device_mesh);
    patience state = {100, -1};
    vxs_meshing_options options = SIZED(vxs_meshing_options, .progress = {report, &state});
    test_mesh_grid(ball, &options);
    CHECK_EXACT(state.last, 1);
    int reports = 100 - state.reports_left;
    CHECK(reports > 2);
    for (int allowed = 0; allowed < reports; allowed++) {
        state = (patience){allowed, -1};
        check_refused(ball, options, VXS_ERROR_CANCELLED, "cancel");
    }
}

TEST_MAIN(TEST_LARGE(bad_arguments_are_named), TEST(a_surface_that_cannot_be_stored_is_refused),
          TEST(voxels_at_the_ends_of_the_range_are_octahedra),
          TEST_PLAIN(no_surface_and_lost_precision_are_warned_of), TEST(any_report_can_cancel))
