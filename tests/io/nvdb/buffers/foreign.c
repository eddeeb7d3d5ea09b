/* Buffers that the library did not write as they are: damaged, rearranged, or with a channel. */
#include "buffers.h"

#include "../places.h"
#include "io/nvdb/layout.h"

/* Places in the buffer of three_leaves. */
enum {
    ENTRY = NVDB_ROOT + NVDB_ROOT_SIZE,
    UPPER = ENTRY + NVDB_ENTRY_SIZE,
    UPPER_SLOTS = UPPER + 8256,
    LOWER = UPPER + NVDB_UPPER_SIZE,
    LOWER_SLOTS = LOWER + 1088,
    LEAF = LOWER + NVDB_LOWER_SIZE,
    NARROW_LEAF_SIZE = 160 /* with codes of one bit */
};

static test_model *three_leaves(void)
{
    test_model *model = test_float_model(2);
    test_model_set(model, (vxs_coord){1, 2, 3}, &(float){5}, true);
    test_model_set(model, (vxs_coord){0, 0, 8}, &(float){1}, true);
    test_model_set(model, (vxs_coord){0, 0, 16}, &(float){7}, true);
    return model;
}

typedef struct fault {
    size_t place, size;
    int64_t value;
    const char *words;
} fault;

static void check_faults(vxs_device_mesh *device_mesh, const vxs_to_nanovdb_options *options,
                         const fault *faults, size_t count)
{
    nvdb_buffer buffer =
        nvdb_export(test_model_grid(three_leaves(), device_mesh), options, VXS_MEMORY_HOST, 0);
    for (size_t i = 0; i < count; i++) {
        int64_t before = 0;
        vxs_grid *none = NULL;
        memcpy(&before, buffer.data + faults[i].place, faults[i].size);
        memcpy(buffer.data + faults[i].place, &faults[i].value, faults[i].size);
        test_context("fault %zu", i);
        bool in_head = faults[i].place < UPPER && !strstr(faults[i].words, "checksum");
        CHECK_ERROR(nvdb_try_import(device_mesh, FROM_NANOVDB(.ignore_checksum = in_head), buffer,
                                    VXS_MEMORY_DEVICE, 0, &none),
                    VXS_ERROR_FORMAT, faults[i].words);
        CHECK(!none);
        memcpy(buffer.data + faults[i].place, &before, faults[i].size);
    }
}

static void damage_is_named_with_its_place(vxs_device_mesh *device_mesh)
{
    static const fault whole[] = {
        {LOWER_SLOTS + 8, 8, LEAF - LOWER, "grid 0 \"\": damaged at byte 272328: a node is shared"},
        {LOWER_SLOTS, 8, LEAF - LOWER + 8, "misaligned"},
        {LOWER_SLOTS, 8, INT64_MIN, "outside"},
        {UPPER_SLOTS, 8, -UPPER, "outside"},
        {UPPER + 32 + 4096, 8, -1, "byte 9096: a node lies outside"},
        {ENTRY + 8, 8, 1 << 30, "outside"},
        {LEAF + 2 * NVDB_LEAF_SIZE + 4, 4, 8,
         "309376: the leaf at (0, 0, 16) says that it is else"},
        {NVDB_TREE + 32, 4, 4, "as many nodes"},
        {NVDB_ROOT + 28, 1, 1, "checksum of the grid's header"},
        {12, 4, 0, "checksum of the grid's nodes"},
        {32, 8, 1 << 20, "size does not fit its buffer"},
        {16, 4, 0, "not a NanoVDB buffer"},
    };
    static const fault codes[] = {
        {LEAF + 15, 1, 5 << 5, "more than 16 bits"},
        {LEAF + NARROW_LEAF_SIZE + 15, 1, 1 << 5, "byte 272328: a node is shared, or overlaps"},
        {LEAF + 2 * NARROW_LEAF_SIZE + 15, 1, 1 << 5, "byte 272336: a node lies outside"},
    };
    check_faults(device_mesh, NULL, whole, TEST_COUNT(whole));
    check_faults(device_mesh, TO_NANOVDB(.quantize = VXS_QUANTIZE_AUTO, .max_error = 1), codes,
                 TEST_COUNT(codes));
}

static void a_buffer_that_is_cut_short_is_refused(void)
{
    vxs_device_mesh *cpu = nvdb_cpu();
    nvdb_buffer buffer =
        nvdb_export(test_model_grid(three_leaves(), cpu), NULL, VXS_MEMORY_HOST, 0);
    const size_t sizes[] = {0, 7, 39, NVDB_ROOT - 1, UPPER, buffer.size - 1};
    for (size_t i = 0; i < TEST_COUNT(sizes); i++) {
        vxs_grid *none = NULL;
        CHECK_ERROR(nvdb_try_import(cpu, NULL, (nvdb_buffer){buffer.data, sizes[i]},
                                    VXS_MEMORY_HOST, 0, &none),
                    VXS_ERROR_FORMAT, "");
    }
}

static void swap_bytes(unsigned char *a, unsigned char *b, size_t size)
{
    void *kept = memcpy(test_alloc(size, 1), a, size);
    memcpy(a, b, size);
    memcpy(b, kept, size);
}

static void leaves_may_be_in_any_order(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_model_grid(three_leaves(), device_mesh);
    nvdb_buffer buffer = nvdb_export(grid, NULL, VXS_MEMORY_HOST, 0);
    swap_bytes(buffer.data + LEAF, buffer.data + LEAF + 2 * NVDB_LEAF_SIZE, NVDB_LEAF_SIZE);
    swap_bytes(buffer.data + LOWER_SLOTS, buffer.data + LOWER_SLOTS + 16, 8);
    nvdb_check_same(MAKE_GRID(nvdb_try_import, device_mesh, NULL, buffer, VXS_MEMORY_HOST, 0),
                    grid);
}

/* Makes an index grid of an int64 grid, whose branches are alike. Its leaf has the indices from 2
 * up, and its channel of floats, at an odd place, has half of each index. */
static nvdb_buffer index_buffer(vxs_device_mesh *device_mesh, uint64_t count)
{
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .type = VXS_TYPE_INT64));
    test_model_set(model, (vxs_coord){0, 0, 1}, &(int64_t){0}, true);
    test_model_add_tile(model, (vxs_tile){{8, 0, 0}, 8, true}, &(int64_t){1});
    nvdb_buffer buffer = nvdb_export(test_model_grid(model, device_mesh), NULL, VXS_MEMORY_HOST, 0);
    vxsi_nvdb_header header;
    memcpy(&header, buffer.data, sizeof header);
    size_t leaf = NVDB_TREE + header.tree.offsets[VXSI_NVDB_LEAVES];
    vxsi_nvdb_blind blind = {sizeof blind + 1, count, .type = VXSI_NVDB_FLOAT};
    header.type = VXSI_NVDB_INDEX;
    header.head_crc = VXSI_NVDB_NO_CRC;
    header.blind_offset = leaf + VXSI_NVDB_CODES;
    header.blind_count = 1;
    memcpy(buffer.data, &header, sizeof header);
    memcpy(buffer.data + leaf + sizeof(vxsi_nvdb_leaf), (uint64_t[]){0, 2}, 16);
    memcpy(buffer.data + header.blind_offset, &blind, sizeof blind);
    for (size_t i = 0; i < count; i++) {
        memcpy(buffer.data + header.blind_offset + blind.offset + 4 * i, &(float){(float)i / 2}, 4);
    }
    return buffer;
}

static void a_channel_is_looked_up(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = MAKE_GRID(nvdb_try_import, device_mesh, NULL, index_buffer(device_mesh, 514),
                               VXS_MEMORY_DEVICE, 0);
    const test_model *read = test_model_read(grid);
    CHECK_EXACT(test_float_at(read, (vxs_coord){7, 7, 7}), 256.5);
    CHECK_EXACT(test_float_at(read, (vxs_coord){8, 0, 0}), 0.5);
    CHECK_EQUAL(test_model_active_voxels(read), 513);
    test_record_grid(grid);
    const char *const words[] = {"index 0 is past the channel's 0",
                                 "index 1 is past the channel's 1",
                                 "index 2 is past the channel's 2"};
    for (size_t count = 0; count < TEST_COUNT(words); count++) {
        CHECK_ERROR(nvdb_try_import(device_mesh, NULL, index_buffer(device_mesh, count),
                                    VXS_MEMORY_DEVICE, 0, &grid),
                    VXS_ERROR_FORMAT, words[count]);
    }
}

TEST_MAIN(TEST_LARGE(damage_is_named_with_its_place),
          TEST_PLAIN(a_buffer_that_is_cut_short_is_refused), TEST(leaves_may_be_in_any_order),
          TEST(a_channel_is_looked_up))
