#include "streams.h"

#include "allocate.h"
#include "interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 256 << 10, WAIT_MILLISECONDS = 100 };

/* A stream that has been read to its end. */
typedef struct spooled {
    struct spooled *next;
    struct stat stream;
    int descriptor;
    int error; /* if there is no descriptor */
} spooled;

static spooled *kept;

static bool is_dash(const char *path)
{
    return strcmp(path, "-") == 0;
}

static const char *name_with_format(const char *name, const char *format, name_buffer *buffer)
{
    if (!format) {
        return name;
    }
    snprintf(buffer->text, sizeof buffer->text, "%.4000s as .%.40s", name,
             format + (*format == '.'));
    return buffer->text;
}

const char *input_name(const char *path, const char *format, name_buffer *buffer)
{
    return name_with_format(is_dash(path) ? "standard input" : path, format, buffer);
}

const char *output_name(const char *path, const char *format, name_buffer *buffer)
{
    return name_with_format(is_dash(path) ? "standard output" : path, format, buffer);
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Such as /dev/stdout. Any number of writers can share /dev/null, so that does not count. */
static bool names_descriptor(const char *path, int descriptor)
{
    struct stat named;
    struct stat opened;
    return is_dash(path) ||
           (stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
            is_same(&named, &opened) && (!S_ISCHR(opened.st_mode) || isatty(descriptor)));
}

bool is_input_stream(const char *path)
{
    struct stat status;
    return is_dash(path) ||
           (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
}

bool is_standard_output(const char *path)
{
    return names_descriptor(path, STDOUT_FILENO);
}

bool is_output_stream(const char *path)
{
    return is_standard_output(path) || is_input_stream(path);
}

const char *spool_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int spool_create(void)
{
    name_buffer name;
    snprintf(name.text, sizeof name.text, "%s/.voxspan-XXXXXX", spool_folder());
    int spool = mkostemp(name.text, O_CLOEXEC);
    if (spool >= 0) {
        unlink(name.text);
    }
    return spool;
}

/* One read or write. The other end may be slow, and may have made the stream non-blocking. */
static ssize_t transfer(int descriptor, short direction, char *bytes, size_t size)
{
    while (!is_interrupted()) {
        if (poll(&(struct pollfd){descriptor, direction, 0}, 1, WAIT_MILLISECONDS) > 0) {
            ssize_t count = direction == POLLIN ? read(descriptor, bytes, size)
                                                : write(descriptor, bytes, size);
            if (count >= 0 || (errno != EINTR && errno != EAGAIN)) {
                return count;
            }
        }
    }
    errno = ECANCELED;
    return -1;
}

static bool copy_to_end(int from, int to)
{
    char *piece = allocate(PIECE_BYTES, 1);
    ssize_t size = 0;
    ssize_t written = 0;
    while (written >= 0 && (size = transfer(from, POLLIN, piece, PIECE_BYTES)) > 0) {
        for (ssize_t done = 0; written >= 0 && done < size; done += written) {
            written = transfer(to, POLLOUT, piece + done, (size_t)(size - done));
        }
    }
    free(piece);
    return size == 0;
}

/* Keeps errno. */
static void close_quietly(int descriptor)
{
    int error = errno;
    if (descriptor >= 0) {
        close(descriptor);
    }
    errno = error;
}

static int spool_all(int stream)
{
    int spool = spool_create();
    if (spool >= 0 && !copy_to_end(stream, spool)) {
        close_quietly(spool);
        return -1;
    }
    return spool;
}

static int read_stream(const char *path, const struct stat *stream)
{
    if (names_descriptor(path, STDIN_FILENO)) {
        bool is_whole_file = S_ISREG(stream->st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
        return is_whole_file ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : spool_all(STDIN_FILENO);
    }
    int opened = open(path, O_RDONLY | O_CLOEXEC);
    int spool = opened < 0 ? -1 : spool_all(opened);
    close_quietly(opened);
    return spool;
}

int spool_input(const char *path, bool only_peeks)
{
    struct stat stream;
    if ((is_dash(path) ? fstat(STDIN_FILENO, &stream) : stat(path, &stream)) != 0) {
        return -1;
    }
    spooled **link = &kept;
    while (*link && !is_same(&(*link)->stream, &stream)) {
        link = &(*link)->next;
    }
    if (!*link) {
        int descriptor = read_stream(path, &stream);
        int error = errno;
        *link = allocate(1, sizeof **link);
        **link = (spooled){NULL, stream, descriptor, error};
    }
    spooled found = **link;
    bool stays = only_peeks || names_descriptor(path, STDIN_FILENO);
    if (!stays) {
        free(*link);
        *link = found.next;
    }
    errno = found.error;
    return stays && found.descriptor >= 0 ? fcntl(found.descriptor, F_DUPFD_CLOEXEC, 0)
                                          : found.descriptor;
}

bool spool_send(int spool, const char *path)
{
    /* A reader that has gone is then an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    if (is_standard_output(path)) {
        return copy_to_end(spool, STDOUT_FILENO);
    }
    int opened = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = opened >= 0 && copy_to_end(spool, opened);
    close_quietly(opened);
    return ok;
}
