/* A kill or a full disk at each step of a write, in every format. */
#include "../../support/samples.h"
#include "specimens.h"
#include "wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct disk {
    size_t steps, failing; /* numbered from 1 */
    bool kills;            /* the failing step does, rather than finding the disk full */
    bool lacks_nameless_files, made_nameless_file;
    bool stammers; /* writes are short, and every other one is interrupted */
    size_t flush_step, rename_step;
} disk;

static bool fails(void)
{
    if (++disk.steps != disk.failing) {
        return false;
    }
    if (disk.kills) {
        raise(SIGKILL);
    }
    errno = ENOSPC;
    return true;
}

static vxs_status write_pair(const char *path, vxs_grid *grid)
{
    return vxs_file_write_grids(path, 1, &grid, &SIZED(vxs_write_options, .codec = VXS_CODEC_NONE));
}

/* If set, it is written just before the next data file is opened. */
static vxs_grid *overtaker;

WRAP(int, open, const char *path, int flags, ...)
{
    if (overtaker && strstr(path, "a.raw")) {
        vxs_grid *grid = overtaker;
        overtaker = NULL;
        CHECK_OK(write_pair("a.nhdr", grid));
    }
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = nameless || flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (nameless && disk.lacks_nameless_files) {
        errno = EOPNOTSUPP;
        return -1;
    }
    int descriptor = flags & O_CREAT && fails() ? -1 : real_open(path, flags, mode);
    disk.made_nameless_file |= nameless && descriptor >= 0;
    return descriptor;
}

/* The first half is written before the step can fail. */
WRAP(ssize_t, pwrite, int descriptor, const void *data, size_t size, off_t offset)
{
    size_t half = (size + 1) / 2;
    if (disk.stammers) {
        errno = EINTR;
        return ++disk.steps % 2 ? -1 : real_pwrite(descriptor, data, half, offset);
    }
    bool failed = real_pwrite(descriptor, data, half, offset) < 0 || fails();
    return failed ? -1 : real_pwrite(descriptor, data, size, offset);
}

/* Nothing here outlives the machine, so nothing is really flushed. */
WRAP(int, fsync, int descriptor)
{
    (void)descriptor;
    disk.flush_step = disk.steps + 1;
    return fails() ? -1 : 0;
}

WRAP(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return fails() ? -1 : real_linkat(from_folder, from, to_folder, to, flags);
}

/* A second writer, which starts between the first one's renamings. */
static struct rival {
    vxs_grid *grid;
    pthread_t thread;
    bool is_due;
    sem_t waits_or_ended;
    vxs_status status;
} rival;

static void *write_as_rival(void *unused)
{
    rival.status = vxs_file_write_grids("a.nhdr", 1, &rival.grid, NULL);
    sem_post(&rival.waits_or_ended);
    return unused;
}

WRAP(int, flock, int descriptor, int operation)
{
    if (real_flock(descriptor, operation | LOCK_NB) == 0) {
        return 0;
    }
    sem_post(&rival.waits_or_ended);
    return real_flock(descriptor, operation);
}

WRAP(int, rename, const char *from, const char *to)
{
    if (rival.is_due && strstr(to, ".raw")) {
        rival.is_due = false;
        CHECK(pthread_create(&rival.thread, NULL, write_as_rival, NULL) == 0);
        sem_wait(&rival.waits_or_ended);
    }
    disk.rename_step = disk.steps + 1;
    return fails() ? -1 : real_rename(from, to);
}

static void check_file(const char *path, const void *expected, size_t size)
{
    test_bytes bytes = test_load(path);
    CHECK_EQUAL(bytes.size, size);
    CHECK_BYTES(bytes.data, expected, size);
}

/* Writes it undisturbed in a new folder, then leaves an older file in its place. */
static struct disk rehearse(const specimen *written, struct disk kind)
{
    test_context("%s", written->name);
    test_enter_folder();
    disk = kind;
    CHECK_OK(write_specimen(written, written->name, NULL));
    check_file(written->name, written->bytes.data, written->bytes.size);
    CHECK(disk.flush_step && disk.flush_step < disk.rename_step);
    test_save(written->name, "older", 5);
    return disk;
}

static void for_each_format(void (*try)(const specimen *written))
{
    disk = (struct disk){0};
    for (const specimen *each = all_specimens().first; each; each = each->next) {
        if (each->typical) {
            try(each);
        }
    }
}

static void fill_disk(const specimen *written)
{
    for (int lacks = 0; lacks < 2; lacks++) {
        size_t steps = rehearse(written, (struct disk){.lacks_nameless_files = lacks}).steps;
        for (size_t step = 1; step <= steps; step++) {
            test_context("%s, step %zu of %zu", written->name, step, steps);
            disk = (struct disk){.failing = step, .lacks_nameless_files = lacks};
            CHECK_ERROR(write_specimen(written, written->name, NULL), VXS_ERROR_IO,
                        "No space left");
            check_file(written->name, "older", 5);
            CHECK_EQUAL(test_count_folder_entries(), 1);
        }
    }
}

static void a_full_disk_keeps_the_older_file(void)
{
    for_each_format(fill_disk);
}

static void limit_size(const specimen *written)
{
    rehearse(written, (struct disk){0});
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    for (size_t quarters = 0; quarters <= 4; quarters++) {
        struct rlimit limit = {(written->bytes.size - 1) * quarters / 4, usual.rlim_max};
        CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
        vxs_status status = write_specimen(written, written->name, NULL);
        CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
        CHECK_ERROR(status, VXS_ERROR_IO, "File too large");
        check_file(written->name, "older", 5);
        CHECK_EQUAL(test_count_folder_entries(), 1);
    }
}

static void a_size_limit_keeps_the_older_file(void)
{
    for_each_format(limit_size);
}

static void kill_writer(const specimen *written)
{
    struct disk whole = rehearse(written, (struct disk){0});
    for (size_t step = 1; step <= whole.steps; step++) {
        test_context("%s, step %zu of %zu", written->name, step, whole.steps);
        disk = (struct disk){.failing = step, .kills = true};
        pid_t child = fork();
        if (child == 0) {
            _exit((int)write_specimen(written, written->name, NULL));
        }
        int status = 0;
        CHECK(child > 0 && waitpid(child, &status, 0) == child);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        check_file(written->name, "older", 5);
        /* The new file has a name of its own only from just before it is renamed. */
        if (whole.made_nameless_file) {
            CHECK_EQUAL(test_count_folder_entries(), step == whole.rename_step ? 2 : 1);
        }
    }
}

static void a_kill_keeps_the_older_file_and_leaves_no_other(void)
{
    for_each_format(kill_writer);
}

/* The two grids have as many voxels, so that one's header would open with the other's data. */
static void a_detached_header_always_names_its_own_data(void)
{
    vxs_device_mesh *cpu = test_cpu(1);
    vxs_grid *older = test_one_voxel(cpu, (vxs_coord){1, 2, 3}, 5);
    vxs_grid *newer = test_one_voxel(cpu, (vxs_coord){7, 8, 9}, 6);
    for (int variant = 0; variant < 4; variant++) {
        const char *path = variant & 1 ? "a.mhd" : "a.nhdr";
        size_t entries = 0;
        for (size_t step = 1, kept = 0, ended = 0; !ended; step++) {
            test_context("%s, variant %d, step %zu", path, variant, step);
            test_enter_folder();
            disk = (struct disk){0};
            CHECK_OK(write_pair(path, older));
            test_bytes header = test_load(path);
            disk = (struct disk){.failing = step, .kills = variant & 2};
            pid_t child = fork();
            if (child == 0) {
                _exit((int)write_pair(path, newer));
            }
            int status = 0;
            CHECK(child > 0 && waitpid(child, &status, 0) == child);
            ended = status == 0;
            disk = (struct disk){0};
            test_bytes now = test_load(path);
            bool is_older = now.size == header.size && memcmp(now.data, header.data, now.size) == 0;
            CHECK_EQUAL(test_grid_statistics(test_read_grid(path, 0, cpu)).max[0],
                        is_older ? 5 : 6);
            entries = test_count_folder_entries();
            CHECK(!is_older || variant & 2 || entries == 2);
            /* Only the last two renamings can fail once the older header is gone. */
            kept += is_older;
            CHECK(!ended || kept + 3 == step);
        }
        CHECK_EQUAL(entries, 2);
    }
}

static void a_detached_header_replaces_only_its_own_data(void)
{
    test_enter_folder();
    disk = (struct disk){0};
    vxs_device_mesh *cpu = test_cpu(1);
    CHECK_OK(write_pair("a.mhd", test_one_voxel(cpu, (vxs_coord){0}, 5)));
    for (int value = 6; value < 8; value++) {
        CHECK_OK(write_pair("a.nhdr", test_one_voxel(cpu, (vxs_coord){0}, (float)value)));
        check_file("a.raw", &(float){5}, sizeof(float));
        check_file("a.nhdr.raw", &(float){(float)value}, sizeof(float));
        CHECK_EQUAL(test_grid_statistics(test_read_grid("a.nhdr", 0, cpu)).max[0], value);
    }
    CHECK_OK(write_pair("a.mhd", test_one_voxel(cpu, (vxs_coord){0}, 9)));
    check_file("a.raw", &(float){9}, sizeof(float));
    CHECK_EQUAL(test_count_folder_entries(), 4);
}

/* The header is opened, the pair is replaced, and then the data is opened. */
static void a_reader_never_mixes_two_pairs(void)
{
    test_enter_folder();
    disk = (struct disk){0};
    CHECK_OK(write_pair("a.nhdr", test_one_voxel(test_cpu(1), (vxs_coord){1, 2, 3}, 5)));
    overtaker = test_one_voxel(test_cpu(1), (vxs_coord){7, 8, 9}, 6);
    vxs_file *file = NULL;
    CHECK_ERROR(vxs_file_open("a.nhdr", &file), VXS_ERROR_IO, "replaced while");
}

static void two_writers_leave_one_header_with_its_data(void)
{
    test_enter_folder();
    vxs_grid *grid = test_one_voxel(test_cpu(1), (vxs_coord){1, 2, 3}, 5);
    vxs_grid *other = test_one_voxel(test_cpu(1), (vxs_coord){7, 8, 9}, 6);
    CHECK_OK(vxs_file_write_grids("a.nhdr", 1, &other, NULL));
    test_bytes header = test_load("a.nhdr"), data = test_load("a.raw.gz");
    disk = (struct disk){0};
    rival = (struct rival){.grid = other, .is_due = true};
    CHECK(sem_init(&rival.waits_or_ended, 0, 0) == 0);
    CHECK_OK(vxs_file_write_grids("a.nhdr", 1, &grid, NULL));
    CHECK(!rival.is_due && pthread_join(rival.thread, NULL) == 0);
    CHECK_OK(rival.status);
    check_file("a.nhdr", header.data, header.size);
    check_file("a.raw.gz", data.data, data.size);
    CHECK_EQUAL(test_count_folder_entries(), 2);
}

static void stammer(const specimen *written)
{
    rehearse(written, (struct disk){.stammers = true});
}

static void short_and_interrupted_writes_go_on(void)
{
    for_each_format(stammer);
}

/* The kills come first, while the process is small: under ASan, forking is slow later. */
TEST_MAIN(TEST_PLAIN(a_kill_keeps_the_older_file_and_leaves_no_other),
          TEST_PLAIN(a_detached_header_always_names_its_own_data),
          TEST_PLAIN(a_full_disk_keeps_the_older_file),
          TEST_PLAIN(a_size_limit_keeps_the_older_file),
          TEST_PLAIN(a_detached_header_replaces_only_its_own_data),
          TEST_PLAIN(a_reader_never_mixes_two_pairs),
          TEST_PLAIN(two_writers_leave_one_header_with_its_data),
          TEST_PLAIN(short_and_interrupted_writes_go_on))
