/* Nothing can rename two files at once. So an interim header, which names the new data by a hidden
 * name, replaces the older one first. The data then takes its proper name, and the header follows.
 */
#include "io/pair.h"

#include "base/memory.h"
#include "io/message.h"
#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_still_named(const vxsi_pair_lock *lock)
{
    struct stat held, named;
    return fstat(lock->descriptor, &held) != 0 ||
           (stat(lock->path, &named) == 0 && named.st_ino == held.st_ino);
}

/* The lock is on a file of its own, since the others are replaced, and its holder removes it. */
vxs_status vxsi_pair_lock_take(vxsi_pair_lock *lock, const char *path)
{
    lock->path = vxsi_path_beside(path, ".voxspan-pair.lock");
    VXSI_TRY(lock->path ? VXS_OK : VXS_ERROR_MEMORY);
    while (lock->descriptor < 0) {
        lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, DEFFILEMODE);
        if (lock->descriptor < 0) {
            return VXSI_FAIL_SYSTEM("cannot lock .voxspan-pair.lock in its folder");
        }
        (void)fchmod(lock->descriptor, DEFFILEMODE); /* the next writer may be another user */
        /* Some file systems have no locks. */
        if (flock(lock->descriptor, LOCK_EX) == 0 ? !is_still_named(lock) : errno == EINTR) {
            close(lock->descriptor);
            lock->descriptor = -1;
        }
    }
    return VXS_OK;
}

void vxsi_pair_lock_release(vxsi_pair_lock *lock)
{
    if (lock->descriptor >= 0) {
        unlink(lock->path);
        close(lock->descriptor);
    }
    free(lock->path);
}

/* A second name for the data, which outlasts its renaming. */
typedef struct hidden_link {
    char *path;
    bool is_spare; /* it exists, and no header in place names it */
} hidden_link;

static void release_link(hidden_link *hidden)
{
    if (hidden->is_spare) {
        unlink(hidden->path);
    }
    free(hidden->path);
}

static vxs_status link_data(const vxsi_sink *data, hidden_link *hidden)
{
    size_t length = strlen(data->temporary);
    hidden->path = vxsi_duplicate(data->temporary, length);
    VXSI_TRY(hidden->path ? VXS_OK : VXS_ERROR_MEMORY);
    memcpy(strrchr(hidden->path, '.'), ".raw", sizeof ".tmp");
    hidden->is_spare = linkat(AT_FDCWD, data->temporary, AT_FDCWD, hidden->path, 0) == 0;
    return errno == ENOSPC && !hidden->is_spare ? VXSI_FAIL_SYSTEM("cannot write") : VXS_OK;
}

static vxs_status store_interim(const vxsi_sink *header, const char *data_path, vxsi_sink *interim)
{
    const char *slash = strrchr(data_path, '/'), *name = slash ? slash + 1 : data_path;
    size_t size = header->companion_name_offset;
    VXSI_FREED char *text = NULL;
    VXSI_TRY(VXSI_NEW(text, size + strlen(name) + 1));
    vxsi_source written = {.descriptor = header->descriptor, .size = header->size};
    VXSI_TRY(vxsi_source_read(&written, 0, text, size));
    *stpcpy(text + size, name) = '\n';
    VXSI_TRY(vxsi_sink_open(interim, header->target));
    VXSI_TRY(vxsi_sink_write(interim, 0, text, size + strlen(name) + 1));
    return vxsi_sink_store(interim);
}

vxs_status vxsi_pair_commit(vxsi_sink *header)
{
    vxsi_sink *data = header->companion;
    __attribute__((cleanup(release_link))) hidden_link hidden = {0};
    __attribute__((cleanup(vxsi_sink_close))) vxsi_sink interim = vxsi_sink_in_memory();
    VXSI_TRY(vxsi_sink_store(data));
    if (data->temporary) {
        VXSI_TRY(link_data(data, &hidden));
        /* Without hard links, the interim header names no file between the last two renamings. */
        VXSI_TRY(store_interim(header, hidden.is_spare ? hidden.path : data->temporary, &interim));
    }
    VXSI_TRY(vxsi_sink_store(header));
    VXSI_PAIR_LOCK(lock);
    VXSI_TRY(vxsi_pair_lock_take(&lock, header->target));
    VXSI_TRY(vxsi_sink_put_in_place(&interim));
    bool is_linked = hidden.is_spare;
    hidden.is_spare = false;
    VXSI_TRY(vxsi_sink_put_in_place(data));
    VXSI_TRY(vxsi_sink_put_in_place(header));
    hidden.is_spare = is_linked;
    return VXS_OK;
}
