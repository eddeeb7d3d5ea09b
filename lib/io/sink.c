/* Atomic output: the bytes go to a temporary file in the target's folder, which is flushed and
 * then renamed over the target. A failure or a kill leaves the older file as it was. */
#include "io/sink.h"

#include "base/memory.h"
#include "io/message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_ATTEMPTS = 1000, WRITE_BACK_BYTES = 4 << 20 };

char *vxsi_path_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    size_t size = (size_t)folder_length + strlen(name) + 1;
    char *joined = vxsi_allocate(size, 1);
    if (joined) {
        snprintf(joined, size, "%.*s%s", folder_length, path, name);
    }
    return joined;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static vxs_status follow_links(vxsi_sink *sink, const char *path)
{
    sink->target = vxsi_duplicate(path, strlen(path));
    for (int i = 0; sink->target && i < MOST_LINKS; i++) {
        char link[PATH_MAX + 1] = "";
        if (readlink(sink->target, link, PATH_MAX) < 0) {
            break;
        }
        char *next = vxsi_path_beside(sink->target, link);
        free(sink->target);
        sink->target = next;
    }
    return sink->target ? VXS_OK : VXS_ERROR_MEMORY;
}

typedef struct descriptor_path {
    char text[32];
} descriptor_path;

/* The only way for an ordinary user to give an open file a name. */
static descriptor_path path_of(int descriptor)
{
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* Gives the open file a name beside the target, or creates one there if none is open. Unlike
 * mkstemp, this lets the umask and the folder's default ACL apply. */
static vxs_status name_temporary(vxsi_sink *sink, mode_t mode)
{
    static atomic_uint serial;
    for (int attempt = 1;; attempt++) {
        char name[48];
        snprintf(name, sizeof name, ".voxspan-%d-%u.tmp", getpid(), atomic_fetch_add(&serial, 1));
        VXSI_FREED char *path = vxsi_path_beside(sink->target, name);
        if (!path) {
            return VXS_ERROR_MEMORY;
        }
        int result = 0;
        if (sink->descriptor >= 0) {
            result =
                linkat(AT_FDCWD, path_of(sink->descriptor).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
        } else {
            result = sink->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        }
        if (result >= 0) {
            VXSI_MOVE(sink->temporary, path);
            return VXS_OK;
        }
        if (errno != EEXIST || attempt == MOST_ATTEMPTS) {
            return VXSI_FAIL_SYSTEM("cannot create a file in its folder");
        }
    }
}

/* A file without a name vanishes with a process that is killed. NFS, for one, has no such files. */
static vxs_status create_temporary(vxsi_sink *sink, mode_t mode)
{
    VXSI_FREED char *folder = vxsi_path_beside(sink->target, ".");
    if (!folder) {
        return VXS_ERROR_MEMORY;
    }
    int nameless = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    if (nameless >= 0 && access(path_of(nameless).text, F_OK) == 0) {
        sink->descriptor = nameless;
        return VXS_OK;
    }
    if (nameless >= 0) {
        close(nameless);
    }
    return name_temporary(sink, mode);
}

static vxs_status create_replacement(vxsi_sink *sink, const struct stat *older)
{
    if (faccessat(AT_FDCWD, sink->target, W_OK, AT_EACCESS) != 0) {
        return VXSI_FAIL_SYSTEM("cannot replace");
    }
    VXSI_TRY(create_temporary(sink, S_IRUSR | S_IWUSR));
    /* Only root may give a file away, and some file systems have neither owners nor modes. */
    (void)!fchown(sink->descriptor, (uid_t)-1, older->st_gid);
    (void)fchmod(sink->descriptor, older->st_mode & ACCESSPERMS);
    (void)!fchown(sink->descriptor, older->st_uid, (gid_t)-1);
    return VXS_OK;
}

static uint64_t file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

vxs_status vxsi_sink_open(vxsi_sink *sink, const char *path)
{
    *sink = (vxsi_sink){.descriptor = -1, .size_limit = UINT64_MAX};
    struct stat older;
    bool exists = stat(path, &older) == 0;
    if (!exists && errno != ENOENT) {
        return VXSI_FAIL_SYSTEM("cannot write");
    }
    if (exists && S_ISCHR(older.st_mode)) {
        sink->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return sink->descriptor < 0 ? VXSI_FAIL_SYSTEM("cannot write") : VXS_OK;
    }
    if (exists && !S_ISREG(older.st_mode)) {
        return VXSI_FAIL(VXS_ERROR_IO, "cannot write: it is %s", vxsi_file_kind(older.st_mode));
    }
    sink->size_limit = file_size_limit();
    VXSI_TRY(follow_links(sink, path));
    return exists ? create_replacement(sink, &older) : create_temporary(sink, DEFFILEMODE);
}

vxs_status vxsi_sink_open_either(vxsi_sink *sink, const char *path, const int *descriptor)
{
    if (!descriptor) {
        return vxsi_sink_open(sink, path);
    }
    *sink = (vxsi_sink){.descriptor = fcntl(*descriptor, F_DUPFD_CLOEXEC, 0),
                        .is_callers = true,
                        .size_limit = file_size_limit()};
    struct stat facts;
    if (sink->descriptor < 0 || fstat(sink->descriptor, &facts) != 0) {
        return VXSI_FAIL_SYSTEM("cannot write");
    }
    /* Writers go back to fill in offsets. */
    VXSI_REQUIRE(S_ISREG(facts.st_mode) && facts.st_size == 0 &&
                     !(fcntl(sink->descriptor, F_GETFL) & O_APPEND),
                 "the descriptor must be of an empty regular file, and not append");
    return VXS_OK;
}

vxs_status vxsi_sink_write(vxsi_sink *sink, uint64_t offset, const void *data, size_t size)
{
    if (sink->discards) {
        sink->size = VXSI_MAX(sink->size, offset + size);
        return VXS_OK;
    }
    if (sink->in_memory) {
        VXSI_TRY(vxsi_reserve(&sink->memory, &sink->capacity, offset + size + 1, 1));
        memcpy(sink->memory + offset, size ? data : "", size);
        sink->size = VXSI_MAX(sink->size, offset + size);
        return VXS_OK;
    }
    /* Past this limit the system would end the process with SIGXFSZ. */
    if (offset + size > sink->size_limit) {
        errno = EFBIG;
        return VXSI_FAIL_SYSTEM("cannot write");
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(sink->descriptor, (const char *)data + done, size - done,
                               (off_t)(offset + done));
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            return VXSI_FAIL_SYSTEM("cannot write");
        }
    }
    sink->size = VXSI_MAX(sink->size, offset + size);
    /* A hint: storing starts while the rest is encoded, which shortens the final flush. */
    if (!sink->is_callers && sink->size - sink->written_back >= WRITE_BACK_BYTES) {
        uint64_t end = sink->size / WRITE_BACK_BYTES * WRITE_BACK_BYTES;
        (void)sync_file_range(sink->descriptor, (off_t)sink->written_back,
                              (off_t)(end - sink->written_back), SYNC_FILE_RANGE_WRITE);
        sink->written_back = end;
    }
    return VXS_OK;
}

vxs_status vxsi_sink_open_companion(vxsi_sink *sink, const char *path, size_t name_offset)
{
    sink->companion_name_offset = name_offset;
    VXSI_TRY(VXSI_NEW(sink->companion, 1));
    *sink->companion = (vxsi_sink){.descriptor = -1, .discards = true};
    return sink->discards ? VXS_OK : vxsi_sink_open(sink->companion, path);
}

vxs_status vxsi_sink_store(vxsi_sink *sink)
{
    /* EINVAL means that this file has no storage to flush to. */
    if (!sink->is_callers && fsync(sink->descriptor) != 0 && errno != EINVAL) {
        return VXSI_FAIL_SYSTEM("cannot write");
    }
    if (sink->target && !sink->temporary) {
        VXSI_TRY(name_temporary(sink, 0));
    }
    int closed = close(sink->descriptor);
    sink->descriptor = -1;
    return closed == 0 ? VXS_OK : VXSI_FAIL_SYSTEM("cannot write");
}

vxs_status vxsi_sink_put_in_place(vxsi_sink *sink)
{
    if (sink->temporary && rename(sink->temporary, sink->target) != 0) {
        return VXSI_FAIL_SYSTEM("cannot put the new file in place");
    }
    free(sink->temporary);
    sink->temporary = NULL;
    return VXS_OK;
}

vxs_status vxsi_sink_commit(vxsi_sink *sink)
{
    VXSI_TRY(vxsi_sink_store(sink));
    return vxsi_sink_put_in_place(sink);
}

static void discard(vxsi_sink *sink)
{
    if (sink->descriptor >= 0) {
        close(sink->descriptor);
    }
    if (sink->temporary) {
        unlink(sink->temporary);
    }
    free(sink->temporary);
    free(sink->target);
    free(sink->memory);
}

void vxsi_sink_close(vxsi_sink *sink)
{
    if (sink->companion) {
        discard(sink->companion);
        free(sink->companion);
    }
    discard(sink);
}
