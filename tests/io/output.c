/* An output file appears whole or not at all. */
#include "files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static vxs_grid *enter_with_older_file(const test_model *model)
{
    test_enter_folder();
    test_save("a.vdb", "older", 5);
    return test_model_grid(model, test_cpu(2));
}

static void check_older_file(void)
{
    test_bytes bytes = test_load("a.vdb");
    CHECK_EQUAL(bytes.size, 5);
    CHECK_BYTES(bytes.data, "older", 5);
    CHECK_EQUAL(test_count_folder_entries(), 1);
}

static mode_t mode_of(const char *path)
{
    struct stat facts;
    CHECK(lstat(path, &facts) == 0);
    return facts.st_mode;
}

static void bad_requests_touch_nothing(void)
{
    vxs_grid *grid = enter_with_older_file(test_one_voxel_model("a"));
    CHECK_OK(vxs_file_check_output("a.VDB", NULL));
    CHECK_ERROR(vxs_file_check_output("a.vdb.bak", NULL), VXS_ERROR_ARGUMENT,
                "a.vdb.bak: unknown file extension");
    CHECK_ERROR(vxs_file_write_grids("vdb", 1, &grid, NULL), VXS_ERROR_ARGUMENT, "extension");
    CHECK_ERROR(vxs_file_write_grids("a.vdb", 1, NULL, NULL), VXS_ERROR_ARGUMENT, "NULL");
    CHECK_ERROR(
        vxs_file_write_grids("a.vdb", 1, &grid, &SIZED(vxs_write_options, .codec = (vxs_codec)4)),
        VXS_ERROR_ARGUMENT, "codec");
    CHECK_ERROR(vxs_file_write_grids("none/a.vdb", 1, &grid, NULL), VXS_ERROR_IO, "No such file");
    check_older_file();
}

static void running_out_of_room_keeps_the_older_file(void)
{
    vxs_grid *grid = enter_with_older_file(test_many_leaves());
    size_t size = test_write_grid("b.vdb", grid, VXS_CODEC_DEFAULT, VXS_HALF_KEEP).size;
    CHECK(unlink("b.vdb") == 0);
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    for (size_t eighths = 0; eighths <= 8; eighths++) {
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){(size - 1) * eighths / 8, usual.rlim_max}) ==
              0);
        vxs_status status = vxs_file_write_grids("a.vdb", 1, &grid, NULL);
        CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
        CHECK_ERROR(status, VXS_ERROR_IO, "cannot write: File too large");
        check_older_file();
    }
}

static void cancelling_at_any_point_keeps_the_older_file(void)
{
    vxs_grid *grid = enter_with_older_file(test_many_leaves());
    vxs_grid *grids[] = {grid, grid};
    test_watcher watcher = {0};
    vxs_write_options options = SIZED(vxs_write_options, .progress = {test_watch, &watcher});
    CHECK_OK(vxs_file_write_grids("b.vdb", 2, grids, &options));
    CHECK(watcher.saw_middle && !watcher.was_misled && watcher.latest == 1);
    CHECK(unlink("b.vdb") == 0);
    for (size_t call = watcher.calls; call > 0; call--) {
        watcher = (test_watcher){.cancel_at = call};
        CHECK_ERROR(vxs_file_write_grids("a.vdb", 2, grids, &options), VXS_ERROR_CANCELLED,
                    "cancelled");
        CHECK_EQUAL(watcher.calls, call);
        check_older_file();
    }
}

/* Permissions do not bind root, which therefore writes as another user here. */
static vxs_status write_with_modes(vxs_grid *grid, mode_t folder, mode_t file)
{
    enum { NOBODY = 65534 };
    CHECK(chmod("a.vdb", file) == 0 && chmod(".", folder) == 0);
    uid_t user = geteuid();
    if (user == 0 && seteuid(NOBODY) != 0) {
        test_skip("there is no user but root");
    }
    vxs_status status = vxs_file_write_grids("a.vdb", 1, &grid, NULL);
    CHECK(seteuid(user) == 0 && chmod(".", 0700) == 0);
    return status;
}

static void protected_files_and_folders_are_respected(void)
{
    vxs_grid *grid = enter_with_older_file(test_one_voxel_model("a"));
    CHECK_ERROR(write_with_modes(grid, 0555, 0666), VXS_ERROR_IO, "folder: Permission denied");
    CHECK_ERROR(write_with_modes(grid, 0777, 0444), VXS_ERROR_IO, "replace: Permission denied");
    check_older_file();
}

static void permissions_are_kept_or_follow_the_umask(void)
{
    vxs_grid *grid = enter_with_older_file(test_one_voxel_model("a"));
    CHECK(chmod("a.vdb", 0664) == 0);
    umask(027);
    CHECK_OK(vxs_file_write_grids("a.vdb", 1, &grid, NULL));
    CHECK_OK(vxs_file_write_grids("b.vdb", 1, &grid, NULL));
    CHECK_EQUAL(mode_of("a.vdb"), S_IFREG | 0664);
    CHECK_EQUAL(mode_of("b.vdb"), S_IFREG | 0640);
    CHECK_EQUAL(test_count_folder_entries(), 2);
}

static void links_are_written_through(void)
{
    vxs_grid *grid = enter_with_older_file(test_one_voxel_model("a"));
    CHECK(mkdir("sub", 0700) == 0 && symlink("../a.vdb", "sub/near.vdb") == 0);
    CHECK(symlink("sub/near.vdb", "far.vdb") == 0 && symlink("new.vdb", "sub/dangling.vdb") == 0);
    CHECK_OK(vxs_file_write_grids("far.vdb", 1, &grid, NULL));
    CHECK_OK(vxs_file_write_grids("sub/dangling.vdb", 1, &grid, NULL));
    CHECK(S_ISLNK(mode_of("far.vdb")) && S_ISLNK(mode_of("sub/near.vdb")));
    CHECK_EQUAL(vxs_file_grid_count(test_open("a.vdb")), 1);
    CHECK_EQUAL(vxs_file_grid_count(test_open("sub/new.vdb")), 1);
    CHECK(symlink("loop.vdb", "loop.vdb") == 0);
    CHECK_ERROR(vxs_file_write_grids("loop.vdb", 1, &grid, NULL), VXS_ERROR_IO, "symbolic links");
}

static void folders_and_pipes_are_never_replaced(void)
{
    vxs_grid *grid = enter_with_older_file(test_one_voxel_model("a"));
    CHECK(mkdir("folder.vdb", 0700) == 0 && mkfifo("pipe.vdb", 0600) == 0);
    CHECK_ERROR(vxs_file_write_grids("folder.vdb", 1, &grid, NULL), VXS_ERROR_IO,
                "it is a directory");
    CHECK_ERROR(vxs_file_write_grids("pipe.vdb", 1, &grid, NULL), VXS_ERROR_IO, "it is a pipe");
    CHECK(S_ISDIR(mode_of("folder.vdb")) && S_ISFIFO(mode_of("pipe.vdb")));
}

/* On a copy of /dev/full, so that a fault here cannot harm the real one. */
static void a_full_device_is_reported_and_kept(void)
{
    vxs_grid *grid = enter_with_older_file(test_one_voxel_model("a"));
    int device = mknod("full", S_IFCHR | 0600, makedev(1, 7)) == 0 ? open("full", O_WRONLY) : -1;
    if (device < 0) {
        test_skip("devices cannot be made here");
    }
    CHECK(close(device) == 0 && symlink("full", "full.vdb") == 0);
    CHECK_ERROR(vxs_file_write_grids("full.vdb", 1, &grid, NULL), VXS_ERROR_IO, "No space left");
    CHECK(S_ISLNK(mode_of("full.vdb")) && S_ISCHR(mode_of("full")));
}

static void an_open_file_may_be_replaced(void)
{
    test_model *first = test_model_random(&(test_recipe){.seed = 1});
    vxs_grid *grid = enter_with_older_file(first);
    vxs_device_mesh *device_mesh = vxs_grid_device_mesh(grid);
    CHECK_OK(vxs_file_write_grids("a.vdb", 1, &grid, NULL));
    vxs_file *file = test_open("a.vdb");
    test_model *second = test_one_voxel_model("a");
    test_write_grid("a.vdb", test_model_grid(second, device_mesh), VXS_CODEC_NONE, VXS_HALF_NO);
    test_check_grid(MAKE_GRID(vxs_file_read_grid, file, 0, device_mesh, NULL), first);
    test_check_grid(test_read_grid("a.vdb", 0, device_mesh), second);
}

TEST_MAIN(TEST_PLAIN(bad_requests_touch_nothing),
          TEST_PLAIN(running_out_of_room_keeps_the_older_file),
          TEST_PLAIN(cancelling_at_any_point_keeps_the_older_file),
          TEST_PLAIN(protected_files_and_folders_are_respected),
          TEST_PLAIN(permissions_are_kept_or_follow_the_umask),
          TEST_PLAIN(links_are_written_through), TEST_PLAIN(folders_and_pipes_are_never_replaced),
          TEST_PLAIN(a_full_device_is_reported_and_kept), TEST_PLAIN(an_open_file_may_be_replaced))
