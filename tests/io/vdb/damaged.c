/* Input that is missing, foreign, truncated or damaged. */
#include "../files.h"

#include <sys/stat.h>
#include <unistd.h>

/* Opens a file and reads all its grids, which must be sound if they are accepted. */
static vxs_status read_all(const char *path, vxs_device_mesh *device_mesh)
{
    vxs_file *file = NULL;
    vxs_status status = vxs_file_open(path, &file);
    bool sound = true;
    for (size_t i = 0; status == VXS_OK && i < vxs_file_grid_count(file); i++) {
        vxs_grid *grid = NULL;
        status = vxs_file_read_grid(file, i, device_mesh, NULL, &grid);
        sound &= status == VXS_OK ? vxs_grid_validate(grid) == VXS_OK : !grid;
        vxs_grid_release(grid);
    }
    vxs_file_release(file);
    CHECK(sound);
    CHECK(status == VXS_OK || strncmp(vxs_last_error(), path, strlen(path)) == 0);
    return status;
}

/* One upper node, one lower node, tiles at each level, and leaves that compress. */
static test_bytes small_file(vxs_device_mesh *device_mesh, vxs_codec codec, vxs_half half)
{
    test_model *model = test_one_voxel_model("smoke");
    for (size_t offset = 0; offset < VXS_LEAF_VOXELS; offset++) {
        float value = (float)(offset % 4);
        test_model_set(model, test_leaf_coord(vxs_coord_of(0, 0, 8), offset), &value, offset % 4);
    }
    test_model_add_tile(model, (vxs_tile){{8, 0, 0}, 8, 1}, &(float){3});
    test_model_add_tile(model, (vxs_tile){{128, 0, 0}, 128, 1}, &(float){4});
    test_model_add_tile(model, (vxs_tile){{4096, 0, 0}, 4096, 1}, &(float){6});
    return test_write_grid("a.vdb", test_model_grid(model, device_mesh), codec, half);
}

static void what_is_not_a_volume_is_named(void)
{
    static const struct {
        const char *name, *content, *words;
    } cases[] = {
        {"empty.vdb", "", "empty.vdb: the file is empty"},
        {"text.vdb", "hello", "text.vdb: not a .vdb file"},
        {"lfs.vdb", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
        {"nano.vdb", "NanoVDB0", "this is a .nvdb file"},
        {"a.vdb.gz", "\x1f\x8b\x08", "gzip"},
        {"a.txt", "hello", "unknown file extension; the known ones are: .vdb"},
        {"short.vdb", " BD", "truncated"},
    };
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(1);
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        test_save(cases[i].name, cases[i].content, strlen(cases[i].content));
        CHECK_ERROR(read_all(cases[i].name, device_mesh), VXS_ERROR_FORMAT, cases[i].words);
    }
    test_bytes bytes = small_file(device_mesh, VXS_CODEC_NONE, VXS_HALF_NO);
    test_save("a.bin", bytes.data, bytes.size);
    CHECK_ERROR(read_all("a.bin", device_mesh), VXS_ERROR_FORMAT, "this is a .vdb file; rename");
    CHECK(mkdir("folder.vdb", 0700) == 0 && mkfifo("pipe.vdb", 0600) == 0);
    CHECK_ERROR(read_all("none.vdb", device_mesh), VXS_ERROR_IO, "No such file");
    CHECK_ERROR(read_all("folder.vdb", device_mesh), VXS_ERROR_IO, "is a directory");
    CHECK_ERROR(read_all("pipe.vdb", device_mesh), VXS_ERROR_IO, "is a pipe");
}

/* Reads the file with some of its bytes replaced. */
static vxs_status read_patched(test_bytes bytes, size_t offset, const void *patch, size_t size)
{
    unsigned char *copy = test_alloc(bytes.size, 1);
    memcpy(copy, bytes.data, bytes.size);
    memcpy(copy + offset, patch, size);
    test_save("b.vdb", copy, bytes.size);
    return read_all("b.vdb", test_cpu(2));
}

#define CHECK_DAMAGE(offset, type, value, words)                                                   \
    CHECK_ERROR(read_patched(bytes, offset, &(type){value}, sizeof(type)), VXS_ERROR_FORMAT, words)

static void each_fault_is_named(void)
{
    test_enter_folder();
    test_bytes bytes = small_file(test_cpu(1), VXS_CODEC_ZIP, VXS_HALF_NO);
    CHECK_ERROR(read_patched(bytes, TEST_VDB_VERSION, &(uint32_t){219}, 4), VXS_ERROR_UNSUPPORTED,
                "version 219 is too old");
    CHECK_ERROR(read_patched(bytes, TEST_VDB_VERSION, &(uint32_t){226}, 4), VXS_ERROR_UNSUPPORTED,
                "version 226 is too new");
    for (uint32_t version = 222; version <= 225; version++) {
        CHECK_OK(read_patched(bytes, TEST_VDB_VERSION, &version, sizeof version));
    }
    test_vdb_grid grid = test_locate_grid(bytes, 0);
    size_t scale = test_offset_after(bytes, "UniformScaleMap");
    size_t tree = scale + 15 * sizeof(double);
    size_t mode = grid.buffers + sizeof(vxs_mask);
    CHECK_DAMAGE(TEST_VDB_METADATA_COUNT, uint32_t, UINT32_MAX, "metadata entries; the limit");
    CHECK_DAMAGE(TEST_VDB_GRID_COUNT, uint32_t, UINT32_MAX, "grids; the limit");
    CHECK_DAMAGE(TEST_VDB_GRID_COUNT, uint32_t, 2, "truncated");
    CHECK_DAMAGE(TEST_VDB_FIRST_GRID, uint32_t, UINT32_MAX, "a name of 4294967295 bytes");
    CHECK_DAMAGE(grid.offsets, uint64_t, 0, "offsets are impossible");
    CHECK_DAMAGE(grid.offsets + 16, uint64_t, UINT64_MAX, "truncated");
    CHECK_DAMAGE(grid.offsets + 16, uint64_t, grid.end - 1, "past the end of the grid");
    CHECK_DAMAGE(grid.flags, uint32_t, 8, "compression flags");
    CHECK_DAMAGE(test_offset_after(bytes, "vec3i"), uint32_t, 11, "has 11 bytes");
    CHECK_DAMAGE(scale - 1, char, '\033', "unknown map type \"UniformScaleMa\\x1b\"");
    CHECK_DAMAGE(scale, double, 0, "voxel size");
    CHECK_DAMAGE(scale, double, (double)NAN, "voxel size");
    CHECK_DAMAGE(tree, int32_t, 2, "2 buffers");
    CHECK_DAMAGE(tree + 8, uint32_t, UINT32_MAX, "truncated");
    CHECK_DAMAGE(tree + 16, int32_t, 8, "not a multiple of 4096");
    CHECK_DAMAGE(tree + 16, int32_t, 0, "overlap");
    CHECK_DAMAGE(grid.buffers, uint8_t, 1, "the two masks of the leaf at (0, 0, 0) differ");
    CHECK_DAMAGE(mode, uint8_t, 7, "grid 0 \"smoke\": damaged at byte");
    CHECK_DAMAGE(mode + 1, int64_t, INT64_MIN, "states its size");
    CHECK_DAMAGE(mode + 1, int64_t, INT64_MAX, "states its size");
    CHECK_DAMAGE(grid.end - 4, uint32_t, 0, "a zip chunk does not decompress");
}

static void unsorted_root_children_are_refused(void)
{
    test_enter_folder();
    test_model *model = test_one_voxel_model("a");
    test_model_set(model, vxs_coord_of(4096, 0, 0), &(float){1}, true);
    test_bytes bytes = test_write_grid("a.vdb", test_model_grid(model, test_cpu(1)), 0, 0);
    size_t first_child = test_offset_after(bytes, "UniformScaleMap") + 15 * sizeof(double) + 16;
    CHECK_DAMAGE(first_child, int32_t, 4096, "repeated or out of order");
    CHECK_DAMAGE(first_child, int32_t, 8192, "repeated or out of order");
}

static void a_build_without_blosc_says_so(void)
{
#ifdef HAVE_BLOSC
    test_skip("this build has blosc");
#else
    test_enter_folder();
    test_bytes bytes = small_file(test_cpu(1), VXS_CODEC_DEFAULT, VXS_HALF_NO);
    CHECK_ERROR(read_patched(bytes, test_locate_grid(bytes, 0).flags, &(uint32_t){6}, 4),
                VXS_ERROR_UNSUPPORTED, "without c-blosc");
    CHECK_ERROR(vxs_file_check_output("a.vdb", &SIZED(vxs_write_options, .codec = VXS_CODEC_BLOSC)),
                VXS_ERROR_UNSUPPORTED, "without c-blosc");
#endif
}

/* Without offsets, nothing says in advance that the file is short. */
static void a_cut_at_any_byte_is_an_error(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(1);
    test_bytes bytes = small_file(device_mesh, VXS_CODEC_DEFAULT, VXS_HALF_NO);
    for (unsigned char has_offsets = 0; has_offsets < 2; has_offsets++) {
        bytes.data[TEST_VDB_HAS_OFFSETS] = has_offsets;
        test_save("b.vdb", bytes.data, bytes.size);
        CHECK_OK(read_all("b.vdb", device_mesh));
        for (size_t size = bytes.size - 1; size > 0; size--) {
            test_context("offsets %d, %zu bytes", has_offsets, size);
            CHECK(truncate("b.vdb", (off_t)size) == 0);
            CHECK_ERROR(read_all("b.vdb", device_mesh), VXS_ERROR_FORMAT, "truncated");
        }
    }
}

static void a_file_may_shrink_while_it_is_open(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(2);
    test_bytes bytes = small_file(device_mesh, VXS_CODEC_DEFAULT, VXS_HALF_NO);
    vxs_file *file = test_open("a.vdb");
    CHECK(truncate("a.vdb", (off_t)bytes.size / 2) == 0);
    vxs_grid *grid = NULL;
    CHECK_ERROR(vxs_file_read_grid(file, 0, device_mesh, NULL, &grid), VXS_ERROR_FORMAT,
                "truncated while it was open");
}

static void the_first_fault_is_reported_on_any_threads(void)
{
    test_enter_folder();
    test_bytes bytes = test_write_grid("a.vdb", test_model_grid(test_many_leaves(), test_cpu(1)),
                                       VXS_CODEC_NONE, VXS_HALF_NO);
    /* Leaf n has a mask, a mode byte and 1 + n % 5 values. */
    size_t five_leaves = 5 * (sizeof(vxs_mask) + 1) + 15 * sizeof(float);
    bytes.data[test_locate_grid(bytes, 0).buffers + 2200 / 5 * five_leaves] ^= 2;
    bytes.data[test_locate_grid(bytes, 0).buffers + 2400 / 5 * five_leaves] ^= 2;
    test_save("a.vdb", bytes.data, bytes.size);
    for (uint32_t threads = 1; threads <= 5; threads += 4) {
        CHECK_ERROR(read_all("a.vdb", test_cpu(threads)), VXS_ERROR_FORMAT, "(1792, 0, 0)");
    }
}

TEST_MAIN(TEST_PLAIN(what_is_not_a_volume_is_named), TEST_PLAIN(each_fault_is_named),
          TEST_PLAIN(unsorted_root_children_are_refused), TEST_PLAIN(a_build_without_blosc_says_so),
          TEST_PLAIN(a_cut_at_any_byte_is_an_error), TEST_PLAIN(a_file_may_shrink_while_it_is_open),
          TEST_PLAIN(the_first_fault_is_reported_on_any_threads))
