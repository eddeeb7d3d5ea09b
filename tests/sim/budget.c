/* Cards that are small, unlike or full. */
#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const vxs_placement placements[] = {VXS_PLACEMENT_PEER, VXS_PLACEMENT_MANAGED};

static void unlike_devices_get_shares_that_fit(void)
{
    for (size_t i = 0; i < TEST_COUNT(placements); i++) {
        test_simulate("gpus=3,memory=64:3:64,p2p=none");
        vxs_device_mesh *gpus = MAKE_GPUS(.placement = placements[i]);
        vxs_grid *grid = test_row_of_leaves(gpus, 3000);
        uint64_t small_share = test_segment(grid, 1).count;
        CHECK(small_share > 0 && small_share * LEAF_BYTES <= 3 * MIB / 4);
        CHECK(llabs((long long)(test_segment(grid, 0).count - test_segment(grid, 2).count)) <= 1);
        CHECK_OK(vxs_grid_validate(MAKE_GRID(vxs_grid_laplacian, grid, NULL)));
        CHECK_EQUAL(test_warned.count, 0);
    }
}

static void a_quarter_of_the_peak_gives_the_same_bytes(void)
{
    enum { ROW = 1500 };
    for (size_t i = 0; i < TEST_COUNT(placements); i++) {
        test_simulate("gpus=2,p2p=none");
        vxs_device_mesh *roomy = MAKE_GPUS(.placement = placements[i]);
        test_check_job(roomy, ROW);
        uint64_t budget = test_describe(roomy).peak_bytes / 4 / 2;
        CHECK_EQUAL(test_warned.count, 0);

        const sim_control *sim = test_simulate("gpus=2,p2p=none,seed=1");
        test_check_job(MAKE_GPUS(.placement = placements[i], .device_memory = budget), ROW);
        CHECK_EQUAL(test_warned.count, 1);
        CHECK(strstr(test_warned.latest, "host memory"));
        for (int gpu = 0; gpu < 2; gpu++) {
            uint64_t peak = sim->counters().peak_bytes[gpu];
            CHECK(peak > budget / 2 && peak <= budget);
        }
    }
}

static void overflow_ends_a_segment_and_is_reported(void)
{
    for (size_t i = 0; i < TEST_COUNT(placements); i++) {
        const sim_control *sim = test_simulate("gpus=1,memory=2");
        vxs_device_mesh *gpu = MAKE_GPUS(.placement = placements[i]);
        vxs_grid *grid = test_row_of_leaves(gpu, 2000);
        vxs_segment segment = test_segment(grid, 0);
        CHECK(segment.host_bytes >= 2000 * LEAF_BYTES - 2 * MIB);
        CHECK(segment.host_bytes < segment.bytes);
        const char *seam = (char *)segment.data + segment.bytes - segment.host_bytes;
        CHECK_EQUAL(sim->piece_at(seam - 1).gpu, 0);
        CHECK_EQUAL(sim->piece_at(seam).gpu, -1);
        CHECK_EQUAL(sim->piece_at(seam).bytes, segment.host_bytes);
        test_check_grid(grid, test_model_read(test_row_of_leaves(test_make_cpu(), 2000)));
        CHECK_EQUAL(test_warned.count, 1);
    }
}

static void overflow_goes_to_another_node_if_the_nearest_is_full(void)
{
    test_simulate("gpus=2,memory=2,lacks=near-memory");
    test_check_job(MAKE_GPUS(), 1500);
    CHECK(strstr(test_warned.latest, "host memory"));
}

static void a_step_that_cannot_fit_says_so_and_loses_nothing(void)
{
    static const char *const machines[] = {"gpus=2,memory=8,lacks=host-pages",
                                           "gpus=2,memory=8,lacks=permission",
                                           "gpus=2,memory=24,lacks=vmm"};
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        test_simulate(machines[i]);
        vxs_device_mesh *gpus = MAKE_GPUS();
        test_model *model = test_float_model(0);
        for (int32_t tile = 0; tile < 8; tile++) {
            test_model_add_tile(model, (vxs_tile){{128 * tile, 0, 0}, 128, 1}, &(float){1});
        }
        test_model_set(model, (vxs_coord){-1, -1, -1}, &(float){2}, true);
        vxs_grid *grid = test_model_grid(model, gpus);
        uint64_t used = test_describe(gpus).used_bytes;
        vxs_grid *result = NULL;
        CHECK_ERROR(vxs_grid_voxelize(grid, NULL, &result), VXS_ERROR_MEMORY, "bytes) needed");
        CHECK(strstr(vxs_last_error(), "bytes) free"));
        CHECK_EQUAL(test_describe(gpus).used_bytes, used);
        test_check_grid(grid, model);
        test_check_job(gpus, 10);
    }
}

/* Another device mesh stands for another program, which takes memory and then gives it back. */
static void free_memory_is_judged_when_it_is_needed(void)
{
    for (size_t i = 0; i < TEST_COUNT(placements); i++) {
        const sim_control *sim = test_simulate("gpus=1,memory=16");
        vxs_device_mesh *other = MAKE_GPUS(.placement = VXS_PLACEMENT_PEER);
        test_make_array(other, 4 * MIB, 1, NULL);
        vxs_device_mesh *ours = MAKE_GPUS(.placement = placements[i]);
        vxs_array *crowd = NULL;
        CHECK_OK(vxs_array_create(other, 10 * MIB, 1, NULL, &crowd));
        vxs_segment crowded = test_segment(test_row_of_leaves(ours, 2000), 0);
        vxs_array_release(crowd);
        CHECK(crowded.host_bytes >= 2000 * LEAF_BYTES - 2 * MIB);
        CHECK_OK(vxs_device_mesh_trim(other));
        vxs_segment spacious = test_segment(test_row_of_leaves(ours, 2000), 0);
        CHECK_EQUAL(spacious.host_bytes, 0);
        CHECK_EQUAL(sim->piece_at(spacious.data).managed, placements[i] == VXS_PLACEMENT_MANAGED);
    }
}

enum {
    CUBE_SIDE = 20,
    LEAVES = CUBE_SIDE * CUBE_SIDE * CUBE_SIDE,
    GRID_BYTES = LEAVES * LEAF_BYTES
};

static vxs_device_mesh *start_eight_gpus(const sim_control **sim)
{
    *sim = test_simulate("gpus=8,p2p=pairs");
    return MAKE_GPUS(.placement = VXS_PLACEMENT_PEER);
}

static vxs_grid *cube_of_leaves(vxs_device_mesh *gpus)
{
    vxs_coord *coords = test_alloc(LEAVES, sizeof *coords);
    for (size_t i = 0; i < LEAVES; i++) {
        vxs_coord leaf = test_box_coord(test_cube(0, CUBE_SIDE - 1), i);
        coords[i] = (vxs_coord){8 * leaf.x, 8 * leaf.y, 8 * leaf.z};
    }
    return MAKE_GRID(vxs_grid_from_voxels, gpus, NULL,
                     &SIZED(vxs_voxels, .count = LEAVES, .coords = coords, .fill = &(float){1}));
}

static void check_spread(const sim_control *sim, const char *step)
{
    sim_counters counters = sim->counters();
    test_context("%s: the largest piece is %llu KiB, and the first GPU's peak %llu KiB", step,
                 (unsigned long long)counters.largest_piece / KIB,
                 (unsigned long long)counters.peak_bytes[0] / KIB);
    CHECK(counters.largest_piece <= GRID_BYTES / 2);
    for (int gpu = 0; gpu < SIM_MAX_GPUS; gpu++) {
        CHECK(counters.peak_bytes[gpu] > 0 && counters.peak_bytes[gpu] < GRID_BYTES);
    }
}

static void remove_file(void *path)
{
    unlink(path);
}

static void no_step_gathers_the_grid(void)
{
    static char path[] = "spread-XXXXXX.vdb";
    int descriptor = mkstemps(path, 4);
    CHECK(descriptor >= 0 && close(descriptor) == 0);
    test_defer(remove_file, path);
    const sim_control *sim = NULL;
    vxs_grid *grid = cube_of_leaves(start_eight_gpus(&sim));
    check_spread(sim, "building");
    grid = MAKE_GRID(vxs_grid_copy, grid,
                     MAKE_GPUS(.gpu_count = 7, .gpus = (int[]){7, 6, 5, 4, 3, 2, 1}), NULL);
    check_spread(sim, "moving");
    CHECK_OK(vxs_file_write_grids(path, 1, &grid, NULL));
    check_spread(sim, "saving");

    for (int blurs = 0; blurs < 2; blurs++) {
        vxs_device_mesh *gpus = start_eight_gpus(&sim);
        vxs_file *file = NULL;
        CHECK_OK(vxs_file_open(path, &file));
        vxs_status status = vxs_file_read_grid(file, 0, gpus, NULL, &grid);
        vxs_file_release(file);
        CHECK_OK(status);
        CHECK_EQUAL(vxs_grid_leaf_count(test_own_grid(grid)), LEAVES);
        check_spread(sim, "loading");
        grid = blurs ? MAKE_GRID(vxs_grid_blur, grid, (vxs_length){0.3, true}, NULL)
                     : MAKE_GRID(vxs_grid_dilate, grid, 1, NULL);
        CHECK(vxs_grid_leaf_count(grid) > LEAVES);
        check_spread(sim, blurs ? "blurring" : "dilating");
    }
}

static void a_dense_array_passes_through_in_slabs(void)
{
    enum { SIDE = 256, LENGTH = 320, BYTES = SIDE * SIDE * LENGTH * sizeof(float) };
    const sim_control *sim = test_simulate("gpus=2");
    float *values = test_alloc(BYTES, 1);
    values[BYTES / sizeof(float) - 1] = 3;
    sim->pin(values, BYTES);
    vxs_box box = {.max = {LENGTH - 1, SIDE - 1, SIDE - 1}};
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_from_dense, MAKE_GPUS(), NULL, &SIZED(vxs_dense, .box = box), values);
    CHECK_EQUAL(test_grid_statistics(grid).bbox.min.x, LENGTH - 1);
    CHECK(sim->counters().largest_piece <= BYTES / 2);
    CHECK(sim->counters().peak_bytes[0] < BYTES);
}

TEST_MAIN(TEST_PLAIN(unlike_devices_get_shares_that_fit),
          TEST_PLAIN(a_quarter_of_the_peak_gives_the_same_bytes),
          TEST_PLAIN(overflow_ends_a_segment_and_is_reported),
          TEST_PLAIN(overflow_goes_to_another_node_if_the_nearest_is_full),
          TEST_PLAIN(a_step_that_cannot_fit_says_so_and_loses_nothing),
          TEST_PLAIN(free_memory_is_judged_when_it_is_needed), TEST_PLAIN(no_step_gathers_the_grid),
          TEST_PLAIN(a_dense_array_passes_through_in_slabs))
