/* Conversions that are refused or cancelled. */
#include "conversion.h"

static void check_refused(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                          vxs_status status, const char *words)
{
    vxs_grid *grid = (vxs_grid *)&grid;
    test_context("expecting \"%s\"", words);
    CHECK_ERROR(vxs_level_set_from_trimesh(trimesh, options, &grid), status, words);
    CHECK(!grid);
}

#define CHECK_BAD(words, ...)                                                                      \
    check_refused(cube, &SIZED(vxs_sdf_options, __VA_ARGS__), VXS_ERROR_ARGUMENT, words)

static void bad_options_are_named(vxs_device_mesh *device_mesh)
{
    static const double bad[] = {-1, NAN, HUGE_VAL};
    vxs_trimesh *cube = soup_trimesh(device_mesh, soup_cube(4));
    for (size_t i = 0; i < TEST_COUNT(bad); i++) {
        CHECK_BAD("voxel", .voxel_size = bad[i]);
        CHECK_BAD("resolution", .resolution = bad[i]);
        CHECK_BAD("band", .voxel_size = 1, .band = bad[i]);
        CHECK_BAD("thickness", .voxel_size = 1, .thickness = WORLD(bad[i]));
    }
    CHECK_BAD("resolution", .band = 3);
    CHECK_BAD("resolution", .voxel_size = 1, .resolution = 10);
    CHECK_BAD("band", .voxel_size = 1, .band = 1);
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
    CHECK_BAD("fill", .voxel_size = 1, .fill = 4);
    check_refused(cube, NULL, VXS_ERROR_ARGUMENT, "");
    check_refused(cube, &(vxs_sdf_options){.voxel_size = 1}, VXS_ERROR_ARGUMENT, "struct_size");
    vxs_sdf_options good = SIZED(vxs_sdf_options, .voxel_size = 1);
    check_refused(NULL, &good, VXS_ERROR_ARGUMENT, "NULL");
    CHECK_ERROR(vxs_level_set_from_trimesh(cube, &good, NULL), VXS_ERROR_ARGUMENT, "NULL");
}

static void a_point_encloses_nothing_and_has_no_resolution(vxs_device_mesh *device_mesh)
{
    soup *speck = soup_empty();
    soup_add(speck, POINT(1, 2, 3), POINT(1, 2, 3), POINT(1, 2, 3));
    check_refused(soup_trimesh(device_mesh, speck), &SIZED(vxs_sdf_options, .voxel_size = 1),
                  VXS_ERROR_ARGUMENT, "thickness=");
    check_refused(soup_trimesh(device_mesh, speck), &SIZED(vxs_sdf_options, .resolution = 10),
                  VXS_ERROR_ARGUMENT, "");
}

/* Next to no memory was taken, so the refusal came before the work. */
static void check_too_large(vxs_device_mesh *device_mesh, vxs_sdf_options options)
{
    vxs_trimesh *ball = soup_trimesh(device_mesh, soup_ball(10, 16));
    vxs_device_mesh_reset_peak(device_mesh);
    check_refused(ball, &options, VXS_ERROR_MEMORY, "iB");
    CHECK(test_describe(device_mesh).peak_bytes < 4 << 20);
}

static void a_voxel_size_that_cannot_fit_is_refused(vxs_device_mesh *device_mesh)
{
    check_too_large(device_mesh, SIZED(vxs_sdf_options, .voxel_size = 1e-4));
    check_too_large(device_mesh, SIZED(vxs_sdf_options, .resolution = 1e6));
    check_too_large(device_mesh, SIZED(vxs_sdf_options, .voxel_size = 0.002, .band = 1000));
    check_too_large(device_mesh,
                    SIZED(vxs_sdf_options, .voxel_size = 0.002, .thickness = WORLD(2)));
}

static void a_memory_limit_refuses_only_what_exceeds_it(void)
{
    vxs_device_mesh *limited = test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .max_memory = 32 << 20));
    check_too_large(limited, SIZED(vxs_sdf_options, .voxel_size = 0.02));
    CHECK_VOLUME(CONVERT(limited, soup_cube(10), .voxel_size = 0.25), 1000);
}

static void voxels_past_the_coordinates_are_refused(vxs_device_mesh *device_mesh)
{
    soup *both = soup_joined(soup_cube(4), soup_moved(soup_cube(4), POINT(1e10, 0, 0)));
    soup_add(both, POINT(1e10, 0, 0), POINT(1e10, 3, 0), POINT(1e10, 0, 3));
    check_refused(soup_trimesh(device_mesh, both), &SIZED(vxs_sdf_options, .voxel_size = 1),
                  VXS_ERROR_RANGE, "");
}

static void every_report_of_progress_can_cancel(vxs_device_mesh *device_mesh)
{
    soup *broken = soup_tilted(soup_joined(soup_bowl(4, 6, 2), soup_cube(4)), 0.4);
    test_watcher whole = {0};
    vxs_grid *watched = CONVERT(device_mesh, broken, .progress = {test_watch, &whole});
    CHECK(!whole.was_misled);
    CHECK(whole.calls > 1);
    vxs_trimesh *trimesh = soup_trimesh(device_mesh, broken);
    for (size_t stop_at = 1; stop_at <= whole.calls; stop_at++) {
        test_watcher state = {.cancel_at = stop_at};
        check_refused(trimesh,
                      &SIZED(vxs_sdf_options, .voxel_size = 1, .progress = {test_watch, &state}),
                      VXS_ERROR_CANCELLED, "");
        CHECK_EQUAL(state.calls, stop_at);
    }
    test_check_same(convert(device_mesh, broken), watched);
}

TEST_MAIN(TEST_LARGE(bad_options_are_named), TEST(a_point_encloses_nothing_and_has_no_resolution),
          TEST(a_voxel_size_that_cannot_fit_is_refused),
          TEST_PLAIN(a_memory_limit_refuses_only_what_exceeds_it),
          TEST_LARGE(voxels_past_the_coordinates_are_refused),
          TEST_LARGE(every_report_of_progress_can_cancel))
