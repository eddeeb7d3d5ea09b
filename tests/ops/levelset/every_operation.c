/* What holds of every operation. */
#include "operations.h"

static void record_result(test_operation operation, const vxs_grid *result)
{
    if (operation == TEST_TO_FOG) {
        test_record_grid(result);
    } else {
        test_record_level_set(result);
    }
    CHECK(vxs_grid_leaf_count(result) > 0);
}

static void each_gives_the_same_bits_everywhere(vxs_device_mesh *device_mesh)
{
    test_job job = test_small_job(device_mesh, 0.3, 3);
    const test_model *before = test_model_read(job.grid);
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        record_result(operation, MAKE_GRID(test_apply, operation, &job));
    }
    test_check_grid(job.grid, before);
}

static void results_keep_the_first_operands_labels(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    test_job job = test_small_job(device_mesh, 1, 3);
    vxs_grid_desc labels = SIZED(vxs_grid_desc, .name = "first", .grid_class = VXS_CLASS_LEVEL_SET,
                                 .transform = test_transform(1, 0.7, 0.4), .half_storage = true);
    job.grid = MAKE_GRID(vxs_grid_relabel, job.grid, &labels);
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        vxs_grid_desc desc = test_grid_desc(MAKE_GRID(test_apply, operation, &job));
        CHECK_STRING(desc.name, "first");
        CHECK_BYTES(desc.transform->matrix, labels.transform->matrix,
                    sizeof desc.transform->matrix);
        CHECK_EXACT(*(const float *)desc.background, operation == TEST_TO_FOG ? 0 : 3);
        CHECK(!desc.half_storage);
    }
}

static void check_scaled(const vxs_grid *grid, const test_model *unscaled, double scale)
{
    const test_model *model = test_model_read(grid);
    CHECK_EQUAL(model->leaf_count, unscaled->leaf_count);
    CHECK_BYTES(model->origins, unscaled->origins, model->leaf_count * sizeof(vxs_coord));
    CHECK_BYTES(model->masks, unscaled->masks, model->leaf_count * sizeof(vxs_mask));
    for (uint32_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i++) {
        CHECK_NEAR(test_model_number(model, model->values, i) / scale,
                   test_model_number(unscaled, unscaled->values, i), 1e-5);
    }
}

static void the_scale_of_the_world_changes_no_shape(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    test_job plain = test_small_job(device_mesh, 1, 3);
    const test_job jobs[] = {test_small_job(device_mesh, 0x1p-20, 3),
                             test_small_job(device_mesh, 0x1p20, 3)};
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        const test_model *expected = test_model_read(MAKE_GRID(test_apply, operation, &plain));
        for (size_t i = 0; i < TEST_COUNT(jobs); i++) {
            vxs_grid *result = MAKE_GRID(test_apply, operation, &jobs[i]);
            record_result(operation, result);
            check_scaled(result, expected, operation == TEST_TO_FOG ? 1 : jobs[i].unit);
        }
    }
    vxs_level_set_measures measures = test_measures(plain.grid);
    for (size_t i = 0; i < TEST_COUNT(jobs); i++) {
        vxs_level_set_measures scaled = test_measures(jobs[i].grid);
        CHECK_NEAR(scaled.area / pow(jobs[i].unit, 2) / measures.area, 1, 1e-6);
        CHECK_NEAR(scaled.volume / pow(jobs[i].unit, 3) / measures.volume, 1, 1e-6);
    }
}

/* The results that the small job's radius of 6 has exactly, or NULL. */
static const test_solid *exact_result(test_operation operation)
{
    static const double radii[TEST_OPERATIONS] = {
        [TEST_REDISTANCE] = 6,    [TEST_GROW] = 7.25,       [TEST_SHRINK] = 4.75,
        [TEST_OPEN] = 6,          [TEST_CLOSE] = 6,         [TEST_INFLATE] = 6.75,
        [TEST_CURVATURE] = 5.944, [TEST_LAPLACIAN] = 5.944, [TEST_GAUSSIAN] = 5.831};
    return radii[operation] > 0 ? test_central_ball(radii[operation]) : NULL;
}

static void check_band_width(vxs_device_mesh *device_mesh, double band, double tolerance)
{
    test_once_on_the_cpu(device_mesh);
    test_job job = test_small_job(device_mesh, 1, band);
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        vxs_grid *result = MAKE_GRID(test_apply, operation, &job);
        record_result(operation, result);
        if (exact_result(operation)) {
            test_check_distance(result, exact_result(operation), tolerance, 0.5);
        }
    }
}

static void a_band_of_one_and_a_half_is_enough(vxs_device_mesh *device_mesh)
{
    check_band_width(device_mesh, 1.5, 0.15);
}

static void a_band_of_two_is_enough(vxs_device_mesh *device_mesh)
{
    check_band_width(device_mesh, 2, 0.1);
}

static void a_band_may_be_wider_than_a_leaf(vxs_device_mesh *device_mesh)
{
    check_band_width(device_mesh, 10, 0.05);
}

/* The cavity holds whole leaves' worth of background, which a careless fill would make inside. */
static void a_hollow_ball_keeps_its_cavity(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *cavity = test_ball(3.6, 3.4, 3.5, 12);
    const test_solid *hollow = test_wall(cavity, 0, 8);
    const vxs_grid *knob = test_level_set(device_mesh, test_ball(24, 3, 3, 5));
    const vxs_grid *thicker = test_level_set(device_mesh, test_wall(cavity, -1, 9));
    test_job job = test_small_job(device_mesh, 1, 3);
    job.grid = test_level_set(device_mesh, hollow);
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        job.other = operation == TEST_INTERSECTION || operation == TEST_MORPH ? thicker : knob;
        vxs_grid *result = MAKE_GRID(test_apply, operation, &job);
        record_result(operation, result);
        const test_model *model = test_model_read(result);
        bool is_fog = operation == TEST_TO_FOG;
        for (size_t i = 0; i < VXS_LEAF_VOXELS; i++) {
            vxs_coord at = test_leaf_coord((vxs_coord){0, 0, 0}, i);
            CHECK_EXACT(test_float_at(model, at), is_fog ? 0 : 3);
            CHECK(!test_model_at(model, at).active);
        }
        double in_the_wall = test_value(result, 3, 3, operation == TEST_SHELL ? 17 : 20);
        CHECK(is_fog ? in_the_wall == 1 : in_the_wall < -0.5);
    }
}

static void nothing_comes_of_an_empty_grid(vxs_device_mesh *device_mesh)
{
    test_job job = test_small_job(device_mesh, 1, 3);
    job.grid = job.other = test_empty_level_set(device_mesh);
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        vxs_grid *result = MAKE_GRID(test_apply, operation, &job);
        if (operation == TEST_TO_FOG) {
            test_check_grid(result, test_float_model(0));
        } else {
            test_check_empty(result);
        }
    }
}

static void each_is_cancelled_early_and_late(vxs_device_mesh *device_mesh)
{
    test_job job = test_small_job(device_mesh, 1, 3);
    test_watcher state;
    job.progress = (vxs_progress){test_watch, &state};
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        if (operation == TEST_TO_FOG || operation == TEST_NORMALIZE) {
            continue;
        }
        state = (test_watcher){0};
        vxs_grid *finished = MAKE_GRID(test_apply, operation, &job);
        CHECK(state.calls > 0);
        CHECK(!state.was_misled);
        const size_t moments[] = {1, state.calls};
        uint64_t used = test_describe(device_mesh).used_bytes;
        for (size_t i = 0; i < TEST_COUNT(moments); i++) {
            vxs_grid *result = finished;
            state = (test_watcher){.cancel_at = moments[i]};
            CHECK_ERROR(test_apply(operation, &job, &result), VXS_ERROR_CANCELLED, "cancel");
            CHECK(!result);
            CHECK_EQUAL(state.calls, moments[i]);
            CHECK_EQUAL(test_describe(device_mesh).used_bytes, used);
        }
    }
}

/* Only a GPU has time for a ball that dwarfs the slack of 64 MiB a device, so on the CPU the slack
 * shrinks with the ball's area. */
static double large_radius(vxs_device_mesh *device_mesh)
{
    return test_describe(device_mesh).backend == VXS_BACKEND_CPU ? 64 : 512;
}

/* Releases the result, which is all that was made since the peak was reset. */
static void check_peak(vxs_grid *result, uint64_t before, uint64_t inputs)
{
    vxs_device_mesh *device_mesh = vxs_grid_device_mesh(result);
    vxs_device_mesh_info after = test_describe(device_mesh);
    double slack = 0x1p26 * pow(large_radius(device_mesh) / 512, 2) * after.device_count;
    double larger = fmax((double)inputs, (double)(after.used_bytes - before));
    vxs_grid_release(result);
    CHECK_NEAR(after.peak_bytes - before, 0, 5 * larger + slack);
}

/* A far speck makes the bounding box huge. */
static void peak_memory_follows_the_leaves(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    double radius = large_radius(device_mesh);
    test_job job = test_small_job(device_mesh, 1, 3);
    job.grid =
        MAKE_GRID(vxs_level_set_combine, test_level_set(device_mesh, test_ball(1e6, -1e6, 1e6, 4)),
                  test_level_set(device_mesh, test_central_ball(radius)), VXS_CSG_UNION, NULL);
    uint64_t unrelated = test_describe(device_mesh).used_bytes;
    job.other = test_level_set(device_mesh, test_ball(radius / 2, 0, 0, radius));
    uint64_t before = test_describe(device_mesh).used_bytes;
    uint64_t one_ball = before - unrelated;
    for (test_operation operation = 0; operation < TEST_OPERATIONS; operation++) {
        vxs_grid *result = NULL;
        vxs_device_mesh_reset_peak(device_mesh);
        CHECK_OK(test_apply(operation, &job, &result));
        check_peak(result, before,
                   (operation <= TEST_BLEND || operation == TEST_MORPH ? 2 : 1) * one_ball);
    }
}

static void check_peaks_in_flow(const vxs_grid *ball, uint64_t bytes, const vxs_flow *flow,
                                double time)
{
    vxs_device_mesh *device_mesh = vxs_grid_device_mesh(ball);
    uint64_t before = test_describe(device_mesh).used_bytes;
    for (uint32_t i = 0; i < 6; i++) {
        uint64_t steps = 0;
        vxs_evolve_options options =
            SIZED(vxs_evolve_options, .time_order = 3 - i % 3, .steps = &steps);
        options.scheme = i < 3 ? options.scheme : VXS_SCHEME_UPWIND;
        test_context("flow %d, scheme %d, order %u", flow->kind, options.scheme,
                     options.time_order);
        vxs_grid *result = NULL;
        vxs_device_mesh_reset_peak(device_mesh);
        CHECK_OK(vxs_level_set_advect(ball, flow, time, &options, &result));
        check_peak(result, before, bytes);
        CHECK(steps > 1);
    }
}

/* Each flow moves the whole ball, by a few voxels. The fields are too coarse to count as inputs. */
static void peak_memory_follows_the_leaves_in_every_flow(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    double voxel = 0.25 / large_radius(device_mesh);
    test_field field = {.channels = 3,
                        .rows = {{0, -1, 0, 1}, {1}, {0, 0, 0, 0.5}},
                        .transform = test_transform(0.25, 0, 0),
                        .reach = 1};
    const vxs_grid *whirl = test_field_grid(device_mesh, &field);
    field.channels = 1;
    const vxs_flow flows[] = {
        SIZED(vxs_flow, .field = whirl), SIZED(vxs_flow, .kind = VXS_FLOW_ENRIGHT),
        SIZED(vxs_flow, .kind = VXS_FLOW_NORMAL, .field = test_field_grid(device_mesh, &field))};
    uint64_t unrelated = test_describe(device_mesh).used_bytes;
    const vxs_grid *ball =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 0.25,
                  &SIZED(vxs_shape_options, .voxel_size = voxel, .center = {0.35, 0.35, 0.35}));
    uint64_t bytes = test_describe(device_mesh).used_bytes - unrelated;
    for (size_t i = 0; i < TEST_COUNT(flows); i++) {
        check_peaks_in_flow(ball, bytes, &flows[i], 2 * voxel);
    }
}

TEST_MAIN(TEST(each_gives_the_same_bits_everywhere),
          TEST_LARGE(results_keep_the_first_operands_labels),
          TEST_HEAVY(the_scale_of_the_world_changes_no_shape),
          TEST_LARGE(a_band_of_one_and_a_half_is_enough), TEST_LARGE(a_band_of_two_is_enough),
          TEST_LARGE(a_band_may_be_wider_than_a_leaf), TEST_LARGE(a_hollow_ball_keeps_its_cavity),
          TEST(nothing_comes_of_an_empty_grid), TEST_LARGE(each_is_cancelled_early_and_late),
          TEST_HEAVY(peak_memory_follows_the_leaves),
          TEST_HEAVY(peak_memory_follows_the_leaves_in_every_flow))
