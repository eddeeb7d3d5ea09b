/* .vdb and .nvdb files of several batches, whose nodes lie across the batches' ends. */
#include "../files.h"

#include <stdio.h>

/* 18 MiB of leaves, and 9 MiB of NanoVDB's lower nodes. */
enum { LEAVES = 9000, LOWER_LEAVES = 32, LOWERS = LEAVES / LOWER_LEAVES };

static const char *const paths[] = {"a.vdb", "a.nvdb"};

static vxs_coord lower_origin(int32_t lower)
{
    return vxs_coord_of(0, 128 * (lower / 32), 128 * (lower % 32));
}

/* Full leaves follow nearly empty ones, so a batch's bytes are far from the mean. */
static void fill_leaf(int32_t leaf, vxs_mask *mask, float *values)
{
    int32_t step = leaf / 3000 == 1 ? 1 : 1 + leaf % 97;
    for (int32_t i = 0; i < VXS_LEAF_VOXELS; i += step) {
        mask->words[i / 64] |= (uint64_t)1 << i % 64;
        values[i] = (float)(leaf + i % 8);
    }
}

static vxs_grid *large_grid(vxs_device_mesh *device_mesh)
{
    vxs_coord *origins = test_alloc(LEAVES, sizeof *origins);
    vxs_mask *masks = test_alloc(LEAVES, sizeof *masks);
    float *values = test_alloc(LEAVES, VXS_LEAF_VOXELS * sizeof *values);
    for (int32_t leaf = 0; leaf < LEAVES; leaf++) {
        origins[leaf] = lower_origin(leaf / LOWER_LEAVES);
        origins[leaf].y += 8 * (leaf % LOWER_LEAVES / 16);
        origins[leaf].z += 8 * (leaf % 16);
        fill_leaf(leaf, &masks[leaf], values + (size_t)leaf * VXS_LEAF_VOXELS);
    }
    vxs_tile tiles[LOWERS];
    float tile_values[LOWERS];
    for (int32_t lower = 0; lower < LOWERS; lower++) {
        tiles[lower] = (vxs_tile){lower_origin(lower), 8, lower % 2 == 1};
        tiles[lower].origin.x += 120;
        tile_values[lower] = (float)(lower + 1);
    }
    vxs_layout layout = SIZED(vxs_layout, .leaf_count = LEAVES, .origins = origins, .masks = masks,
                              .tile_count = LOWERS, .tiles = tiles, .tile_values = tile_values);
    vxs_draft *draft = NULL;
    CHECK_OK(vxs_draft_from_layout(device_mesh, NULL, &layout, &draft));
    CHECK_OK(vxs_draft_write_values(draft, 0, 0, LEAVES, values));
    return MAKE_GRID(vxs_draft_commit, draft);
}

/* The buffer holds every value, state and tile, and is written without any batch of a file. */
static test_bytes buffer_of(const vxs_grid *grid, vxs_quantize quantize)
{
    vxs_to_nanovdb_options options = SIZED(vxs_to_nanovdb_options, .quantize = quantize);
    test_bytes bytes = {0};
    CHECK_OK(vxs_grid_nanovdb_size(grid, &options, &bytes.size));
    bytes.data = test_alloc(bytes.size, 1);
    CHECK_OK(vxs_grid_to_nanovdb(grid, &options, bytes.size, bytes.data));
    return bytes;
}

static void check_codec(vxs_device_mesh *device_mesh, vxs_codec codec)
{
    test_enter_folder();
    vxs_grid *grid = large_grid(device_mesh);
    test_bytes expected = buffer_of(grid, VXS_QUANTIZE_NONE);
    for (size_t i = 0; i < TEST_COUNT(paths); i++) {
        test_context("%s", paths[i]);
        test_bytes file = test_write_grid(paths[i], grid, codec, VXS_HALF_KEEP);
        test_record_bytes(file.data, file.size);
        test_bytes found = buffer_of(test_read_grid(paths[i], 0, device_mesh), VXS_QUANTIZE_NONE);
        CHECK_EQUAL(found.size, expected.size);
        CHECK_BYTES(found.data, expected.data, found.size);
    }
}

static void plain_files_survive(vxs_device_mesh *device_mesh)
{
    check_codec(device_mesh, VXS_CODEC_NONE);
}

static void compressed_files_survive(vxs_device_mesh *device_mesh)
{
    for (size_t i = 0; i < test_codec_count; i++) {
        if (test_codecs[i] != VXS_CODEC_NONE) {
            check_codec(device_mesh, test_codecs[i]);
        }
    }
}

static void a_quantised_file_holds_the_buffer(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    vxs_grid *grid = large_grid(device_mesh);
    CHECK_OK(vxs_file_write_grids("a.nvdb", 1, &grid,
                                  &SIZED(vxs_write_options, .quantize = VXS_QUANTIZE_16)));
    test_bytes file = test_load("a.nvdb"), expected = buffer_of(grid, VXS_QUANTIZE_16);
    CHECK(file.size > expected.size);
    CHECK_BYTES(file.data + file.size - expected.size, expected.data, expected.size);
}

static void damage_far_into_a_file_is_located(void)
{
    test_enter_folder();
    vxs_device_mesh *cpu = test_cpu(3);
    test_bytes file = test_write_grid("a.vdb", large_grid(cpu), VXS_CODEC_NONE, VXS_HALF_KEEP);
    /* The last leaf has a mask, a mode and 7 values. */
    size_t last_leaf = file.size - sizeof(vxs_mask) - 1 - 7 * sizeof(float);
    file.data[last_leaf] ^= 2;
    test_save("a.vdb", file.data, file.size);
    char words[64];
    snprintf(words, sizeof words, "damaged at byte %zu: the two masks", last_leaf);
    vxs_grid *none = NULL;
    CHECK_ERROR(vxs_file_read_grid(test_open("a.vdb"), 0, cpu, NULL, &none), VXS_ERROR_FORMAT,
                words);
}

static void cancelling_part_way_leaves_nothing(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    vxs_grid *grid = large_grid(device_mesh);
    uint64_t used_bytes = test_describe(device_mesh).used_bytes;
    for (size_t i = 0; i < TEST_COUNT(paths); i++) {
        test_context("%s", paths[i]);
        test_watcher watcher = {0};
        vxs_write_options writing =
            SIZED(vxs_write_options, .codec = VXS_CODEC_NONE, .progress = {test_watch, &watcher});
        CHECK_OK(vxs_file_write_grids(paths[i], 1, &grid, &writing));
        CHECK(watcher.saw_middle && !watcher.was_misled);
        writing.progress = test_cancel_under_way();
        CHECK_ERROR(vxs_file_write_grids(paths[i], 1, &grid, &writing), VXS_ERROR_CANCELLED, "");
        vxs_grid *none = NULL;
        CHECK_ERROR(vxs_file_read_grid(test_open(paths[i]), 0, device_mesh,
                                       &SIZED(vxs_read_options, .progress = writing.progress),
                                       &none),
                    VXS_ERROR_CANCELLED, "");
        CHECK_EQUAL(test_describe(device_mesh).used_bytes, used_bytes);
    }
}

TEST_MAIN(TEST(plain_files_survive), TEST_HEAVY(compressed_files_survive),
          TEST_HEAVY(a_quantised_file_holds_the_buffer),
          TEST_PLAIN(damage_far_into_a_file_is_located),
          TEST_LARGE(cancelling_part_way_leaves_nothing))
