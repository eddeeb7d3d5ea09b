/* A case's file in a temporary folder, and plain copies of as many bytes. */
#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "../common/interrupt.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 20 };

bool make_trial_folder(trial *self, const char *name)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char *path = NULL;
    if (asprintf(&path, "%s/voxspan-bench-XXXXXX/%s", parent, name) < 0) {
        exit_out_of_memory();
    }
    char *slash = strrchr(path, '/');
    *slash = '\0';
    if (!mkdtemp(path)) {
        print_message(MESSAGE_ERROR, "%s: cannot make a temporary folder: %s", parent,
                      strerror(errno));
        free(path);
        return false;
    }
    *slash = '/';
    self->path = path;
    set_writing_file(true);
    return true;
}

static void remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own */
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder) {
        closedir(folder);
    }
    rmdir(path);
}

void remove_trial_file(trial *self)
{
    if (self->path) {
        remove_folder(dirname(self->path));
        free(self->path);
        set_writing_file(false);
    }
}

/* As dd does it: in blocks through one buffer, and with a flush after writing. */
static bool move_bytes(const trial *self, bool writes, char *block)
{
    int descriptor =
        open(self->path, writes ? O_WRONLY | O_TRUNC | O_CLOEXEC : O_RDONLY | O_CLOEXEC);
    ssize_t count = descriptor < 0 ? -1 : 1;
    for (uint64_t left = self->file_bytes; left && count > 0; left -= (uint64_t)count) {
        size_t size = left < BLOCK_BYTES ? left : BLOCK_BYTES;
        count = writes ? write(descriptor, block, size) : read(descriptor, block, size);
    }
    bool ok = (count > 0 && (!writes || fsync(descriptor) == 0)) ||
              FAIL("%s: the plain copy failed: %s", self->path, strerror(errno));
    if (descriptor >= 0) {
        close(descriptor);
    }
    return ok;
}

bool time_plain_copy(trial *self, bool writes, double *ms)
{
    struct stat facts;
    if (stat(self->path, &facts) != 0) {
        return FAIL("%s: %s", self->path, strerror(errno));
    }
    self->file_bytes = (uint64_t)facts.st_size;
    char *block = allocate(BLOCK_BYTES, 1);
    /* Some storage is quicker with zeros. */
    for (size_t i = 0; i < BLOCK_BYTES; i++) {
        block[i] = (char)(i * i >> 7);
    }
    double start_ms = clock_ms();
    bool ok = not_interrupted() && move_bytes(self, writes, block);
    *ms = clock_ms() - start_ms;
    free(block);
    return ok;
}
