/* Files in memory are the same as files on disk. */
#include "specimens.h"

/* What the open file holds, written to memory again. */
static test_bytes rewrite(const specimen *source, vxs_file *file, vxs_device_mesh *device_mesh)
{
    specimen read = copy_of_file(source);
    read.bytes = (test_bytes){0};
    CHECK_OK(read_specimen(file, device_mesh, &read));
    vxs_file_release(file);
    fill_specimen(&read);
    release_specimen(&read);
    return read.bytes;
}

static void check_same(test_bytes bytes, test_bytes expected)
{
    CHECK_EQUAL(bytes.size, expected.size);
    CHECK_BYTES(bytes.data, expected.data, expected.size);
}

static void memory_is_read_as_a_path_is(void)
{
    test_enter_folder();
    specimens list = all_specimens();
    vxs_device_mesh *threaded = test_cpu(3);
    for (const specimen *each = list.first; each; each = each->next) {
        test_context("%s", each->name);
        /* At an odd address, and before any file has that name. */
        unsigned char *odd = (unsigned char *)test_alloc(each->bytes.size + 1, 1) + 1;
        memcpy(odd, each->bytes.data, each->bytes.size);
        vxs_file *file = NULL;
        CHECK_OK(vxs_file_open_memory(each->name, each->bytes.size, odd, &file));
        test_bytes from_memory = rewrite(each, file, threaded);
        CHECK_BYTES(odd, each->bytes.data, each->bytes.size);
        test_save(each->name, odd, each->bytes.size);
        CHECK_OK(vxs_file_open(each->name, &file));
        check_same(from_memory, rewrite(each, file, list.device_mesh));
    }
}

static void memory_is_written_as_a_path_is(void)
{
    test_enter_folder();
    const specimen *each = all_specimens().first;
    CHECK_EQUAL(test_count_folder_entries(), 0);
    for (; each; each = each->next) {
        if (each->grid_count || each->trimesh) {
            test_context("%s", each->name);
            CHECK_OK(write_specimen(each, each->name, NULL));
            check_same(each->bytes, test_load(each->name));
        }
    }
}

static void bad_requests_leave_nothing_to_release(void)
{
    vxs_file *file = (vxs_file *)&file;
    CHECK_ERROR(vxs_file_open_memory(".vdb", 0, NULL, &file), VXS_ERROR_FORMAT, "empty");
    CHECK(!file);
    CHECK_ERROR(vxs_file_open_memory(".vdb", 1, NULL, &file), VXS_ERROR_ARGUMENT, "NULL");
    CHECK_ERROR(vxs_file_open_memory(NULL, 1, "a", &file), VXS_ERROR_ARGUMENT, "name");
    CHECK_ERROR(vxs_file_open_memory("vdb", 1, "a", &file), VXS_ERROR_FORMAT, "extension");

    vxs_grid *grid = small_tree(test_cpu(1), (vxs_grid_desc){0}, true);
    vxs_bytes bytes = {&bytes, 1};
    CHECK_ERROR(vxs_file_write_grids_memory(".obj", 1, &grid, NULL, &bytes), VXS_ERROR_ARGUMENT,
                "not grids");
    CHECK(!bytes.data && !bytes.size);
    CHECK_ERROR(vxs_file_write_grids_memory(".vdb", 1, &grid, NULL, NULL), VXS_ERROR_ARGUMENT,
                "bytes");
    CHECK_ERROR(vxs_file_write_trimesh_memory(".obj", NULL, NULL, &bytes), VXS_ERROR_ARGUMENT,
                "trimesh");
    test_watcher watcher = {.cancel_at = 2};
    CHECK_ERROR(vxs_file_write_grids_memory(
                    ".vdb", 1, &grid, &SIZED(vxs_write_options, .progress = {test_watch, &watcher}),
                    &bytes),
                VXS_ERROR_CANCELLED, "cancelled");
    CHECK(!bytes.data && !bytes.size);
    CHECK_OK(vxs_file_write_grids_memory(".vdb", 1, &grid, NULL, &bytes));
    vxs_bytes_release(&bytes);
    CHECK(!bytes.data && !bytes.size);
    vxs_bytes_release(NULL);
}

static void input_is_checked_without_a_file(void)
{
    const struct {
        const char *path;
        vxs_read_options options;
        const char *words; /* NULL: it is accepted */
    } cases[] = {
        {"none/a.VDB", {0}, NULL},
        {"a.stl", {0}, NULL},
        {"a.nvdb", {.ignore_checksum = true}, NULL},
        {"a.npy", {.background = -1, .tolerance = 1, .axes = VXS_AXES_ZYX}, NULL},
        {"a.txt", {0}, "a.txt: unknown file extension"},
        {"a.vdb", {.ignore_checksum = true}, "a.vdb: .vdb has no checksum"},
        {"a.vdb", {.tolerance = 1}, "not a dense format"},
        {"a.ply", {.origin = (double[3]){0}}, "not a dense format"},
        {"a.npy", {.background = (double)NAN}, "background must be finite"},
        {"a.npy", {.tolerance = -1}, "tolerance"},
        {"a.npy", {.tolerance = (double)NAN}, "tolerance"},
        {"a.nrrd", {.voxel_size = (double[]){1, 0, 1}}, "voxel size must be positive"},
        {"a.vol", {.origin = (double[]){0, 0, HUGE_VAL}}, "origin must be finite"},
        {"a.npy", {.axes = (vxs_axes)2}, "not an order of axes"},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        test_context("case %zu", i);
        vxs_read_options options = cases[i].options;
        options.struct_size = sizeof options;
        vxs_status status = vxs_file_check_input(cases[i].path, &options);
        if (cases[i].words) {
            CHECK_ERROR(status, VXS_ERROR_ARGUMENT, cases[i].words);
        } else {
            CHECK_OK(status);
        }
    }
    CHECK_OK(vxs_file_check_input("a.vdb", NULL));
    CHECK_ERROR(vxs_file_check_input("a.dcm", NULL), VXS_ERROR_UNSUPPORTED, "dcm2niix");
    CHECK_ERROR(vxs_file_check_input(NULL, NULL), VXS_ERROR_ARGUMENT, "path");
}

TEST_MAIN(TEST_PLAIN(memory_is_read_as_a_path_is), TEST_PLAIN(memory_is_written_as_a_path_is),
          TEST_PLAIN(bad_requests_leave_nothing_to_release),
          TEST_PLAIN(input_is_checked_without_a_file))
