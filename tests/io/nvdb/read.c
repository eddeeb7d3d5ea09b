/* Real .nvdb files, and damaged ones. */
#include "memory_files.h"

#include <stdio.h>
#include <stdlib.h>

/* Places in the buffer of two_leaves. */
enum {
    ENTRIES = NVDB_ROOT + NVDB_ROOT_SIZE,
    UPPER = ENTRIES + 2 * NVDB_ENTRY_SIZE,
    UPPER_SLOTS = UPPER + 8256,
    LOWER = UPPER + NVDB_UPPER_SIZE,
    LOWER_SLOTS = LOWER + 1088,
    LEAF = LOWER + NVDB_LOWER_SIZE
};

static test_bytes two_leaves(vxs_device_mesh *device_mesh, const vxs_write_options *options)
{
    test_model *model = test_one_voxel_model("");
    test_model_set(model, (vxs_coord){0, 0, 8}, &(float){1}, true);
    test_model_add_tile(model, (vxs_tile){{4096, 0, 0}, 4096, true}, &(float){1});
    return nvdb_write(test_model_grid(model, device_mesh), options);
}

static vxs_status try_read(test_bytes bytes, size_t position, vxs_device_mesh *device_mesh,
                           bool ignore_checksum)
{
    vxs_file *file = NULL;
    vxs_grid *grid = NULL;
    vxs_status status = vxs_file_open_memory(".nvdb", bytes.size, bytes.data, &file);
    if (status == VXS_OK) {
        status =
            vxs_file_read_grid(file, position, device_mesh,
                               &SIZED(vxs_read_options, .ignore_checksum = ignore_checksum), &grid);
    }
    vxs_grid_release(grid);
    vxs_file_release(file);
    return status;
}

typedef struct fault {
    int64_t place; /* from the payload's start */
    size_t size;
    int64_t value;
    const char *words;
} fault;

static void check_faults(const vxs_write_options *options, const fault *faults, size_t count)
{
    vxs_device_mesh *cpu = test_cpu(2);
    test_bytes bytes = two_leaves(cpu, options);
    for (size_t i = 0; i < count; i++) {
        unsigned char *place = bytes.data + NVDB_PAYLOAD + faults[i].place;
        int64_t before = 0;
        memcpy(&before, place, faults[i].size);
        memcpy(place, &faults[i].value, faults[i].size);
        test_context("fault %zu", i);
        CHECK_ERROR(try_read(bytes, 0, cpu, true), VXS_ERROR_FORMAT, faults[i].words);
        memcpy(place, &before, faults[i].size);
    }
    CHECK_OK(try_read(bytes, 0, cpu, false));
}

static void offsets_that_stray_loop_or_overlap_are_refused(void)
{
    static const fault faults[] = {
        {LOWER_SLOTS + 8, 8, LEAF - LOWER, "grid 0 \"\": damaged at byte 272553: a node is shared"},
        {LOWER_SLOTS + 8, 8, LEAF - LOWER + 32, "overlaps"},
        {LOWER_SLOTS, 8, 0, "overlaps"},
        {UPPER_SLOTS, 8, 0, "overlaps"},
        {UPPER_SLOTS, 8, NVDB_ROOT - UPPER, "overlaps"},
        {ENTRIES + NVDB_ENTRY_SIZE + 8, 8, UPPER - NVDB_ROOT, "shared"},
        {LOWER_SLOTS, 8, LEAF - LOWER + 8, "misaligned"},
        {LOWER_SLOTS, 8, -LOWER, "outside"},
        {LOWER_SLOTS, 8, INT64_MIN, "outside"},
        {LOWER_SLOTS + 8, 8, LEAF - LOWER + NVDB_LEAF_SIZE + 32, "outside"},
        {NVDB_TREE + 24, 8, 0, "outside"},
        {NVDB_ROOT + 24, 4, UINT32_MAX, "outside"},
        {ENTRIES + NVDB_ENTRY_SIZE, 8, 0, "repeated"},
        {ENTRIES, 8, 1 << 20, "names no place"},
        {LEAF, 4, 8, "says that it is elsewhere"},
        {NVDB_TREE + 32, 4, 3, "as many nodes"},
        {648, 4, UINT32_MAX, "blind data"},
        {32, 8, INT64_MAX, "size"},
        {384, 8, 0, "voxel size is zero"},
        {0, 1, 0, "magic number"},
        {16 - NVDB_PAYLOAD, 8, 1 << 20, "cannot hold"},
        {14 - NVDB_PAYLOAD, 2, 3, "not a codec"},
        {152 - NVDB_PAYLOAD, 4, UINT32_MAX, "the limit is"},
    };
    check_faults(NVDB_OPTIONS(.codec = VXS_CODEC_NONE), faults, TEST_COUNT(faults));
    check_faults(
        NVDB_OPTIONS(.codec = VXS_CODEC_NONE, .quantize = VXS_QUANTIZE_AUTO, .max_error = 1),
        &(fault){LEAF + 15, 1, 5 << 5, "more than 16 bits"}, 1);
}

static void damaged_compression_is_refused(void)
{
    static const fault zip[] = {
        {16 - NVDB_PAYLOAD, 8, (int64_t)1 << 32, "cannot hold"},
        {16 - NVDB_PAYLOAD, 8, LEAF + 2 * NVDB_LEAF_SIZE + 736, "decompress"},
        {0, 8, 5, "size"},
        {8, 1, 0, "decompress"}};
    check_faults(NVDB_OPTIONS(.codec = VXS_CODEC_ZIP), zip, TEST_COUNT(zip));
#ifdef HAVE_BLOSC
    static const fault blosc[] = {{8 + 4, 4, 4096, "sizes"},
                                  {8 + 8, 4, 0, "sizes"},
                                  {8 + 8, 4, 1 << 30, "the limit is"},
                                  {8 + 16, 4, 1 << 30, "outside its frame"},
                                  {8 + 20, 4, 1 << 30, "decompress"}};
    check_faults(NVDB_OPTIONS(.codec = VXS_CODEC_BLOSC), blosc, TEST_COUNT(blosc));
#endif
}

static void other_versions_are_refused_by_name(void)
{
    vxs_device_mesh *cpu = test_cpu(1);
    test_bytes bytes = two_leaves(cpu, NULL);
    memcpy(bytes.data + 8, &(uint32_t){29 << 21 | 3 << 10}, 4);
    CHECK_ERROR(try_read(bytes, 0, cpu, false), VXS_ERROR_UNSUPPORTED, "version 29.3.0");
}

static void one_grid_is_read_without_decoding_another(void)
{
    vxs_device_mesh *cpu = test_cpu(1);
    test_model *model = test_one_voxel_model("");
    vxs_grid *grid = test_model_grid(model, cpu);
    test_bytes bytes =
        nvdb_write_all((vxs_grid *[]){grid, grid}, 2, NVDB_OPTIONS(.codec = VXS_CODEC_ZIP));
    bytes.data[bytes.size / 2 - 1] ^= 1;
    test_check_grid(nvdb_read(bytes, 1, cpu), model);
    CHECK_ERROR(try_read(bytes, 0, cpu, false), VXS_ERROR_FORMAT, "does not decompress");
}

/* Warp leaves a compressed payload's own length out of the size in its record. */
static void sizes_as_warp_states_them_are_read(void)
{
    enum { PAYLOAD_SIZE = 24 };
    vxs_device_mesh *cpu = test_cpu(1);
    test_model *model = test_one_voxel_model("");
    vxs_grid *grid = test_model_grid(model, cpu);
    for (size_t i = 0; i < test_codec_count; i++) {
        test_bytes bytes =
            nvdb_write_all((vxs_grid *[]){grid, grid}, 2, NVDB_OPTIONS(.codec = test_codecs[i]));
        uint64_t size = bytes.size / 2 - NVDB_PAYLOAD - sizeof size;
        memcpy(bytes.data + PAYLOAD_SIZE, &size, sizeof size);
        memcpy(bytes.data + bytes.size / 2 + PAYLOAD_SIZE, &size, sizeof size);
        if (test_codecs[i] == VXS_CODEC_NONE) {
            CHECK_ERROR(try_read(bytes, 0, cpu, false), VXS_ERROR_FORMAT, "cannot hold");
        } else {
            test_check_grid(nvdb_read(bytes, 0, cpu), model);
            test_check_grid(nvdb_read(bytes, 1, cpu), model);
        }
    }
}

static vxs_file *open_real(const char *name)
{
    const char *corpus = getenv("VOXSPAN_CORPUS");
    char path[4096];
    if (!corpus || !*corpus) {
        test_skip("VOXSPAN_CORPUS is not set");
    }
    snprintf(path, sizeof path, "%s/nvdb/%s.nvdb", corpus, name);
    return test_open(path);
}

/* The figures are those of nanovdb_print. */
static void check_real(vxs_file *file, bool ignore_checksum, uint64_t voxels, vxs_box box)
{
    vxs_device_mesh *cpu = test_cpu(2);
    vxs_grid *grid = MAKE_GRID(vxs_file_read_grid, file, 0, cpu,
                               &SIZED(vxs_read_options, .ignore_checksum = ignore_checksum));
    vxs_statistics statistics = test_grid_statistics(grid);
    CHECK_EQUAL(statistics.active_voxels, voxels);
    CHECK_BYTES(&statistics.bbox, &box, sizeof box);
}

static void real_zip_files_are_read(void)
{
    check_real(open_real("warp_float"), false, 9261, test_cube(-10, 10));
    vxs_file *torus = open_real("warp_torus");
    check_real(torus, false, 3001, (vxs_box){{-10, -5, -10}, {10, 5, 10}});
    /* It is turned about x. The record's world box has the corner (2.1, 3.1, 3.5). */
    vxs_file_grid_info entry = SIZED(vxs_file_grid_info, .name = NULL);
    double world[3];
    CHECK_OK(vxs_file_describe_grid(torus, 0, &entry));
    vxs_transform_to_world(entry.transform, (double[]){11, -5, 11}, world);
    CHECK_NEAR(world[1], 3.1, 1e-6);
    CHECK_NEAR(world[2], 3.5, 1e-6);
}

static void real_blosc_files_are_read(void)
{
#ifndef HAVE_BLOSC
    test_skip("this build has no blosc");
#endif
    check_real(open_real("fvdb_smoke_blosc"), false, 1049275,
               (vxs_box){{1, 2, 1}, {111, 223, 112}});
    /* Four grids share its one record. */
    vxs_file *batch = open_real("fvdb_batch");
    check_real(batch, true, 774, (vxs_box){{-6, -10, -6}, {6, 10, 6}});
    CHECK_EQUAL(vxs_file_grid_count(batch), 4);
    vxs_device_mesh *cpu = test_cpu(2);
    for (size_t i = 0; i < 4; i++) {
        vxs_grid *none = NULL;
        CHECK_ERROR(vxs_file_read_grid(batch, i, cpu, NULL, &none), VXS_ERROR_FORMAT,
                    "checksum=ignore");
        MAKE_GRID(vxs_file_read_grid, batch, i, cpu,
                  &SIZED(vxs_read_options, .ignore_checksum = true));
    }
}

TEST_MAIN(TEST_PLAIN(offsets_that_stray_loop_or_overlap_are_refused),
          TEST_PLAIN(damaged_compression_is_refused),
          TEST_PLAIN(other_versions_are_refused_by_name),
          TEST_PLAIN(one_grid_is_read_without_decoding_another),
          TEST_PLAIN(sizes_as_warp_states_them_are_read), TEST_PLAIN(real_zip_files_are_read),
          TEST_PLAIN(real_blosc_files_are_read))
