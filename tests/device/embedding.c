/* Living inside an application: its threads, its floating-point mode and its cancel button. */
#include "../support/samples.h"

#include <fenv.h>
#include <pthread.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

static const vxs_length sigma = {0.7, true};

static const test_model *sample(void)
{
    return test_model_random(&(test_recipe){.seed = 3, .active_tiles = 8, .inactive_tiles = 128});
}

static void run_backwards(void *calls, size_t count, void (*task)(void *context, size_t i),
                          void *context)
{
    ++*(size_t *)calls;
    while (count > 0) {
        task(context, --count);
    }
}

static void check_same(const vxs_grid *grid, const vxs_grid *expected)
{
    test_check_grid(grid, test_model_read(expected));
    vxs_statistics found = test_grid_statistics(grid);
    vxs_statistics wanted = test_grid_statistics(expected);
    CHECK_EXACT(found.mean[0], wanted.mean[0]);
}

static vxs_grid *blurred_on(vxs_device_mesh *device_mesh, const test_model *model)
{
    return MAKE_GRID(vxs_grid_blur, test_model_grid(model, device_mesh), sigma, NULL);
}

static void the_application_may_supply_the_parallel_for(vxs_device_mesh *device_mesh)
{
    size_t *calls = test_alloc(1, sizeof *calls);
    vxs_device_mesh_options options = test_machine_options();
    options.parallel_for = run_backwards;
    options.user = calls;
    const test_model *model = sample();
    check_same(blurred_on(test_make_device_mesh(&options), model), blurred_on(device_mesh, model));
    CHECK(*calls > 0 || options.backend != VXS_BACKEND_CPU);
}

/* Returns the control bits that flush denormals, after setting them if asked to. */
static unsigned flush_to_zero(bool set)
{
#ifdef __SSE__
    enum { FLUSH_RESULTS_AND_OPERANDS = 0x8040 };
    _mm_setcsr(_mm_getcsr() | (set ? FLUSH_RESULTS_AND_OPERANDS : 0));
    return _mm_getcsr() & FLUSH_RESULTS_AND_OPERANDS;
#else
    (void)set;
    return 0;
#endif
}

static void restore_float_mode(void *unused)
{
    (void)unused;
    fesetenv(FE_DFL_ENV);
}

/* An application's workers have its mode too. */
static void run_in_a_strange_mode(void *user, size_t count, void (*task)(void *context, size_t i),
                                  void *context)
{
    fenv_t saved;
    fegetenv(&saved);
    fesetround(FE_UPWARD);
    flush_to_zero(true);
    run_backwards(user, count, task, context);
    fesetenv(&saved);
}

typedef struct results {
    vxs_grid *grids[7];
    vxs_statistics statistics[2];
    vxs_difference difference;
} results;

static results compute(vxs_device_mesh *device_mesh, const test_model *model)
{
    static const float denormals[] = {1e-40F, -3e-41F, 0, 7e-42F};
    results out = {.difference.struct_size = sizeof(vxs_difference)};
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_grid *tiny = MAKE_GRID(vxs_grid_from_dense, device_mesh, NULL,
                               &SIZED(vxs_dense, .box.max.z = 3), denormals);
    out.grids[0] = MAKE_GRID(vxs_grid_blur, grid, (vxs_length){0.21, false}, NULL);
    out.grids[1] = MAKE_GRID(vxs_grid_blur, tiny, sigma, NULL);
    out.grids[2] = MAKE_GRID(vxs_grid_laplacian, grid, NULL);
    out.grids[3] = MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_HALF, NULL);
    out.grids[4] = MAKE_GRID(vxs_grid_cast, tiny, VXS_TYPE_DOUBLE, NULL);
    out.grids[5] = MAKE_GRID(vxs_shape_sphere, device_mesh, 0.7,
                             &SIZED(vxs_shape_options, .voxel_size = 0.1, .center = {0.03}));
    out.grids[6] = MAKE_GRID(vxs_grid_blur, out.grids[5], sigma, NULL);
    out.statistics[0] = test_grid_statistics(grid);
    out.statistics[1] = test_grid_statistics(tiny);
    CHECK_OK(vxs_grid_compare(tiny, out.grids[1], &out.difference));
    return out;
}

static void check_same_results(const results *found, const results *expected)
{
    for (size_t i = 0; i < TEST_COUNT(found->grids); i++) {
        test_context("result %zu", i);
        check_same(found->grids[i], expected->grids[i]);
    }
    for (size_t i = 0; i < TEST_COUNT(found->statistics); i++) {
        CHECK_EXACT(found->statistics[i].min[0], expected->statistics[i].min[0]);
        CHECK_EXACT(found->statistics[i].mean[0], expected->statistics[i].mean[0]);
    }
    CHECK_EXACT(found->difference.max_difference, expected->difference.max_difference);
}

static void the_floating_point_mode_changes_nothing(vxs_device_mesh *device_mesh)
{
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_TOWARDZERO};
    vxs_transform transform = vxs_transform_uniform(0.3);
    const test_model *model = test_model_random(
        &(test_recipe){.seed = 4, .reach = 1, .active_tiles = 8, .transform = &transform});
    results expected = compute(device_mesh, model);
    CHECK_EQUAL(expected.statistics[1].active_voxels, 3);
    for (size_t i = 0; i < TEST_COUNT(expected.grids); i++) {
        test_record_grid(expected.grids[i]);
    }
    test_defer(restore_float_mode, NULL);
    for (size_t i = 0; i < TEST_COUNT(roundings); i++) {
        fesetround(roundings[i]);
        unsigned flushing = flush_to_zero(roundings[i] != FE_UPWARD);
        results found = compute(device_mesh, model);
        CHECK_EQUAL(fegetround(), roundings[i]);
        CHECK_EQUAL(flush_to_zero(false), flushing);
        restore_float_mode(NULL);
        check_same_results(&found, &expected);
    }
    vxs_device_mesh_options options = test_machine_options();
    options.parallel_for = run_in_a_strange_mode;
    options.user = test_alloc(1, sizeof(size_t));
    results found = compute(test_make_device_mesh(&options), model);
    check_same_results(&found, &expected);
}

typedef struct worker {
    pthread_t thread;
    vxs_grid *grid, *expected;
    int matches;
} worker;

enum { WORKERS = 4, ROUNDS = 2 };

static void *blur_repeatedly(void *argument)
{
    worker *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        vxs_grid *grid = vxs_grid_retain(self->grid);
        vxs_grid *blurred = NULL;
        vxs_difference difference = {.struct_size = sizeof difference};
        self->matches += vxs_grid_blur(grid, sigma, NULL, &blurred) == VXS_OK &&
                         vxs_grid_compare(blurred, self->expected, &difference) == VXS_OK &&
                         difference.same_bits && difference.states == 0;
        vxs_grid_release(grid);
        vxs_grid_release(blurred);
    }
    return NULL;
}

static void threads_share_a_grid(vxs_device_mesh *device_mesh)
{
    const test_model *model = sample();
    /* Untouched so far, so that the threads race for whatever it makes on first use. */
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_grid *expected = blurred_on(device_mesh, model);
    worker workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (worker){.grid = grid, .expected = expected};
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, blur_repeatedly, &workers[i]), 0);
    }
    int matches = 0;
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, NULL);
        matches += workers[i].matches;
    }
    CHECK_EQUAL(matches, WORKERS * ROUNDS);
}

static vxs_status long_call(int which, const vxs_grid *grid, vxs_progress progress,
                            vxs_grid **result)
{
    static const float values[] = {1, 2};
    static const vxs_coord coords[] = {{0, 0, 0}, {-9, 9, 200}};
    vxs_device_mesh *device_mesh = vxs_grid_device_mesh(grid);
    switch (which) {
    case 0:
        return vxs_grid_blur(grid, sigma, &SIZED(vxs_filter_options, .progress = progress), result);
    case 1:
        return vxs_grid_dilate(grid, 3, &SIZED(vxs_morphology_options, .progress = progress),
                               result);
    case 2:
        return vxs_grid_from_dense(device_mesh, NULL,
                                   &SIZED(vxs_dense, .box.max.x = 1, .progress = progress), values,
                                   result);
    default:
        return vxs_grid_from_voxels(
            device_mesh, NULL,
            &SIZED(vxs_voxels, .count = 2, .coords = coords, .progress = progress), result);
    }
}

static void long_calls_are_cancelled_at_any_report(vxs_device_mesh *device_mesh)
{
    const test_model *model = sample();
    vxs_grid *grid = test_model_grid(model, device_mesh);
    for (int which = 0; which < 4; which++) {
        test_watcher patient = {0};
        test_context("call %d", which);
        test_record_grid(MAKE_GRID(long_call, which, grid, (vxs_progress){test_watch, &patient}));
        CHECK(patient.calls > 0 && !patient.was_misled);
        for (size_t allowed = 0; allowed < patient.calls; allowed++) {
            test_watcher hasty = {.cancel_at = allowed + 1};
            vxs_grid *result = grid;
            CHECK_ERROR(long_call(which, grid, (vxs_progress){test_watch, &hasty}, &result),
                        VXS_ERROR_CANCELLED, "cancel");
            CHECK(!result);
            CHECK_EQUAL(hasty.calls, allowed + 1);
        }
    }
    test_check_grid(grid, model);
}

TEST_MAIN(TEST(the_application_may_supply_the_parallel_for),
          TEST(the_floating_point_mode_changes_nothing), TEST(threads_share_a_grid),
          TEST(long_calls_are_cancelled_at_any_report))
