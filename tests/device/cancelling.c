/* A callback is asked between launches and in the middle of them, and can end a call there. */
#include "../support/samples.h"

enum { SECOND = 1000, MOMENTS = 6, SIDE = 24 };

typedef struct inputs {
    vxs_grid *ball;
    vxs_trimesh *surface;
} inputs;

static void release_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

static inputs make_inputs(vxs_device_mesh *device_mesh, double radius)
{
    inputs made = {MAKE_GRID(vxs_shape_sphere, device_mesh, radius,
                             &SIZED(vxs_shape_options, .voxel_size = 1)),
                   NULL};
    CHECK_OK(vxs_grid_to_trimesh(made.ball, NULL, &made.surface));
    test_defer(release_trimesh, made.surface);
    return made;
}

/* Each call boils its result down to a number. */
typedef vxs_status call(inputs given, vxs_progress progress, double *digest);

static vxs_status digest_grid(vxs_status status, vxs_grid **grid, double *digest)
{
    *digest = status == VXS_OK ? test_grid_statistics(*grid).mean[0] : 0;
    vxs_grid_release(*grid);
    return status;
}

static vxs_status mesh_sharply(inputs given, vxs_progress progress, double *digest)
{
    vxs_trimesh *trimesh = NULL;
    vxs_trimesh_measures measures = {.struct_size = sizeof measures};
    vxs_status status = vxs_grid_to_trimesh(
        given.ball, &SIZED(vxs_meshing_options, .progress = progress, .sharp = true), &trimesh);
    CHECK_OK(trimesh ? vxs_trimesh_measure(trimesh, &measures) : VXS_OK);
    *digest = measures.volume;
    vxs_trimesh_release(trimesh);
    return status;
}

static vxs_status convert(inputs given, vxs_progress progress, double *digest)
{
    vxs_grid *grid = NULL;
    vxs_sdf_options options = SIZED(vxs_sdf_options, .progress = progress, .voxel_size = 1.5);
    return digest_grid(vxs_level_set_from_trimesh(given.surface, &options, &grid), &grid, digest);
}

static vxs_status smooth(inputs given, vxs_progress progress, double *digest)
{
    vxs_grid *grid = NULL;
    vxs_smooth_options options = SIZED(vxs_smooth_options, .progress = progress);
    return digest_grid(vxs_level_set_smooth(given.ball, &options, &grid), &grid, digest);
}

static vxs_status render(inputs given, vxs_progress progress, double *digest)
{
    uint8_t pixels[SIDE * SIDE * 4] = {0};
    vxs_status status = vxs_grid_render(
        given.ball, &SIZED(vxs_render_options, .progress = progress, .width = SIDE, .height = SIDE),
        pixels);
    *digest = 0;
    for (size_t i = 0; i < sizeof pixels; i++) {
        *digest += (double)(pixels[i] * i);
    }
    return status;
}

static call *const calls[] = {mesh_sharply, convert, smooth, render};

static size_t count_reports(call *run, inputs given, uint64_t tick, double *digest)
{
    test_watcher patient = {0};
    test_set_clock_tick(tick);
    CHECK_OK(run(given, (vxs_progress){test_watch, &patient}, digest));
    CHECK(!patient.was_misled);
    CHECK_EXACT(patient.latest, 1);
    return patient.calls;
}

static void pauses_change_no_result_and_any_can_end_the_call(vxs_device_mesh *device_mesh)
{
    inputs given = make_inputs(device_mesh, 5);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        test_context("call %zu", i);
        double expected = 0;
        double digest = 0;
        size_t unpolled = count_reports(calls[i], given, 0, &expected);
        count_reports(calls[i], given, 7, &digest);
        CHECK_EXACT(digest, expected);
        size_t reports = count_reports(calls[i], given, SECOND, &digest);
        CHECK_EXACT(digest, expected);
        CHECK(reports > unpolled + MOMENTS);
        for (size_t moment = 1; moment < MOMENTS; moment++) {
            test_watcher hasty = {.cancel_at = reports * moment / MOMENTS};
            CHECK_ERROR(calls[i](given, (vxs_progress){test_watch, &hasty}, &digest),
                        VXS_ERROR_CANCELLED, "cancelled");
            CHECK_EQUAL(hasty.calls, hasty.cancel_at);
        }
    }
}

/* Meshing makes as many launches for any ball, so only pauses within them can add to its reports.
 */
static void the_cpu_pauses_within_a_launch(void)
{
    vxs_device_mesh *cpu =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    double digest = 0;
    inputs small = make_inputs(cpu, 5);
    inputs large = make_inputs(cpu, 40);
    uint64_t more_leaves = vxs_grid_leaf_count(large.ball) - vxs_grid_leaf_count(small.ball);
    CHECK(count_reports(mesh_sharply, large, SECOND, &digest) >
          count_reports(mesh_sharply, small, SECOND, &digest) + more_leaves / 2);
}

TEST_MAIN(TEST_LARGE(pauses_change_no_result_and_any_can_end_the_call),
          TEST_PLAIN(the_cpu_pauses_within_a_launch))
