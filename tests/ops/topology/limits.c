/* Eroding, pruning, clipping and components at the extremes of size, range and memory. */
#include "../../sim/job.h"
#include "../levelset/solids.h"

enum { OPERATIONS = 4, TRIALS = 25 };

static const vxs_length everywhere[2][3] = {{{-3e9, true}, {-3e9, true}, {-3e9, true}},
                                            {{3e9, true}, {3e9, true}, {3e9, true}}};

static vxs_status apply(int operation, const vxs_grid *grid, vxs_grid **result)
{
    switch (operation) {
    case 0:
        return vxs_grid_erode(grid, 1, NULL, result);
    case 1:
        return vxs_grid_prune(grid, NULL, result);
    case 2:
        return vxs_grid_clip(grid, everywhere[0], everywhere[1], NULL, result);
    default:
        return vxs_grid_keep_components(grid, NULL, result);
    }
}

static void far_voxels_and_empty_grids_cost_little(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(1);
    vxs_grid *empty = test_model_grid(model, device_mesh);
    test_model_set(model, (vxs_coord){INT32_MAX, INT32_MAX, 0}, &(float){INFINITY}, true);
    test_model_set(model, (vxs_coord){INT32_MIN, 0, INT32_MIN}, &(float){NAN}, true);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    for (int operation = 0; operation < OPERATIONS; operation++) {
        CHECK_EQUAL(vxs_grid_leaf_count(MAKE_GRID(apply, operation, empty)), 0);
        test_check_no_solid(operation
                                ? MAKE_GRID(apply, operation, test_empty_level_set(device_mesh))
                                : test_empty_level_set(device_mesh));
        vxs_device_mesh_reset_peak(device_mesh);
        vxs_device_mesh_info before = test_describe(device_mesh);
        vxs_grid *result = MAKE_GRID(apply, operation, grid);
        CHECK_NEAR(test_describe(device_mesh).peak_bytes - before.used_bytes, 0,
                   0x1p23 * before.device_count);
        test_record_grid(result);
        vxs_statistics statistics = test_grid_statistics(result);
        CHECK_EQUAL(statistics.leaves, operation == 3 ? 1 : 2);
        CHECK_EQUAL(statistics.active_voxels, operation == 0 ? 0 : statistics.leaves);
        CHECK(operation == 0 || statistics.bbox.min.x == INT32_MIN);
    }
}

static void huge_tiles_stay_tiles(vxs_device_mesh *device_mesh)
{
    /* Each touches the one before: by a face, by an edge, and by a corner. */
    test_model *model = test_float_model(0);
    test_model_add_tile(model, (vxs_tile){{-4096, -4096, -4096}, 4096, 1}, &(float){1});
    test_model_add_tile(model, (vxs_tile){{-4096, -4096, 0}, 4096, 1}, &(float){2});
    test_model_add_tile(model, (vxs_tile){{0, 0, 3968}, 128, 1}, &(float){3});
    test_model_add_tile(model, (vxs_tile){{128, 128, 4096}, 8, 1}, &(float){4});
    vxs_grid *grid = test_model_grid(model, device_mesh);
    const uint64_t largest[] = {1ULL << 37, (1ULL << 37) + (1 << 21),
                                (1ULL << 37) + (1 << 21) + 512};
    const uint32_t neighbourhoods[] = {6, 18, 26};
    for (uint64_t kind = 0; kind < 3; kind++) {
        vxs_components_options options =
            SIZED(vxs_components_options, .neighbours = neighbourhoods[kind]);
        uint64_t size = 0;
        uint64_t count = 0;
        CHECK_OK(vxs_grid_components(grid, &options, 1, &size, &count));
        CHECK_EQUAL(count, 3 - kind);
        CHECK_EQUAL(size, largest[kind]);
        vxs_statistics kept =
            test_grid_statistics(MAKE_GRID(vxs_grid_keep_components, grid, &options));
        CHECK(kept.active_voxels == size && kept.active_tiles == 2 + kind && !kept.leaves);
    }
    const vxs_length max[3] = {VOXELS(127), VOXELS(9999), VOXELS(-129)};
    vxs_statistics clipped =
        test_grid_statistics(MAKE_GRID(vxs_grid_clip, grid, everywhere[0], max, NULL));
    CHECK(clipped.active_tiles == 32ULL * 32 * 31 && !clipped.leaves);
    test_check_same(MAKE_GRID(vxs_grid_prune, grid, NULL), grid);
    vxs_grid *gone = MAKE_GRID(vxs_grid_erode, grid, UINT32_MAX, NULL);
    CHECK(!test_grid_statistics(gone).active_voxels && !vxs_grid_leaf_count(gone));
    CHECK(test_difference(gone, grid).same_bits);
}

static void a_tile_is_split_only_along_its_rim(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0);
    test_model_add_tile(model, (vxs_tile){{INT32_MIN, -128, INT32_MAX - 127}, 128, 1}, &(float){1});
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_grid *eroded =
        MAKE_GRID(vxs_grid_erode, grid, 19, &SIZED(vxs_morphology_options, .neighbours = 26));
    test_record_grid(eroded);
    CHECK_EQUAL(test_grid_statistics(eroded).active_voxels, 90 * 90 * 90);
    CHECK_EQUAL(vxs_grid_leaf_count(eroded), 12 * 12 * 12 - 10 * 10 * 10);
    CHECK(test_difference(eroded, grid).same_bits);
}

static bool stop(void *context, double fraction)
{
    (void)context;
    return fraction < 0.5;
}

static void bad_requests_are_refused(void)
{
    vxs_device_mesh *device_mesh = test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .max_memory = 16 << 20));
    vxs_grid *grid = test_row_of_leaves(device_mesh, 2);
    vxs_grid *result = NULL;
    CHECK_ERROR(vxs_grid_erode(grid, 1, &SIZED(vxs_morphology_options, .neighbours = 7), &result),
                VXS_ERROR_ARGUMENT, "neighbours");
    CHECK_ERROR(vxs_grid_prune(grid, &SIZED(vxs_prune_options, .tolerance = -1), &result),
                VXS_ERROR_ARGUMENT, "tolerance");
    CHECK_ERROR(vxs_grid_prune(MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_INT32, NULL),
                               &SIZED(vxs_prune_options, .tolerance = 1), &result),
                VXS_ERROR_ARGUMENT, "cast");
    CHECK_ERROR(vxs_grid_clip(grid, everywhere[1], everywhere[0], NULL, &result),
                VXS_ERROR_ARGUMENT, "above");
    CHECK_ERROR(
        vxs_grid_clip(grid, (vxs_length[3]){WORLD((double)NAN)}, everywhere[1], NULL, &result),
        VXS_ERROR_ARGUMENT, "NaN");
    CHECK_ERROR(vxs_grid_keep_components(
                    grid, &SIZED(vxs_components_options, .progress = {stop, NULL}), &result),
                VXS_ERROR_CANCELLED, "");
    test_model *model = test_float_model(0);
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 4096, 1}, &(float){1});
    const vxs_length max[3] = {VOXELS(3), VOXELS(9999), VOXELS(9999)};
    CHECK_ERROR(
        vxs_grid_clip(test_model_grid(model, device_mesh), everywhere[0], max, NULL, &result),
        VXS_ERROR_MEMORY, "");
    CHECK(!result);
}

/* Fails calls from all over each operation, on two simulated GPUs without P2P. */
static void a_failed_call_leaves_nothing_behind(void)
{
    const test_solid *pair =
        test_combined(test_ball(0, 0, 0, 2.5), test_ball(0, 0, 6, 1.5), VXS_CSG_UNION);
    vxs_device_mesh *cpu = test_make_cpu();
    const vxs_grid *grids[] = {
        test_model_grid(test_model_random(&(test_recipe){.seed = 1, .reach = 1, .active_tiles = 8}),
                        cpu),
        test_sampled(cpu, pair, test_transform(1, 0, 0), 2)};
    for (int job = 0; job < OPERATIONS + 2; job++) {
        uint64_t calls = 0;
        for (uint64_t trial = 0; trial <= TRIALS; trial++) {
            const sim_control *sim = test_simulate("gpus=2,granularity=32,p2p=none,nccl=missing");
            vxs_device_mesh *gpus = MAKE_GPUS(.placement = VXS_PLACEMENT_PEER);
            vxs_grid *grid = NULL;
            CHECK_OK(vxs_grid_copy(grids[job >= OPERATIONS], gpus, NULL, &grid));
            uint64_t before = sim->counters().calls;
            if (trial) {
                sim->fail_call((trial - 1) * calls / TRIALS, false);
            }
            vxs_grid *result = NULL;
            vxs_status status = apply(job < OPERATIONS ? job : job - 2, grid, &result);
            calls = trial ? calls : sim->counters().calls - before;
            CHECK(status == VXS_OK ? result != NULL : !result && sim->counters().failed_call);
            vxs_grid_release(result);
            vxs_grid_release(grid);
            CHECK_EQUAL(test_describe(gpus).used_bytes, 0);
            test_end_simulation();
        }
    }
}

TEST_MAIN(TEST(far_voxels_and_empty_grids_cost_little), TEST(huge_tiles_stay_tiles),
          TEST_LARGE(a_tile_is_split_only_along_its_rim), TEST_PLAIN(bad_requests_are_refused),
          TEST_PLAIN(a_failed_call_leaves_nothing_behind))
