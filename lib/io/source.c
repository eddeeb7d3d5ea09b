#include "io/source.h"

#include "io/message.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static vxs_status adopt(vxsi_source *source, int descriptor)
{
    source->descriptor = descriptor;
    struct stat facts;
    if (source->descriptor < 0 || fstat(source->descriptor, &facts) != 0) {
        return VXSI_FAIL_SYSTEM("cannot open");
    }
    if (!S_ISREG(facts.st_mode)) {
        return VXSI_FAIL(VXS_ERROR_IO, "is %s, not a regular file", vxsi_file_kind(facts.st_mode));
    }
    if (facts.st_size <= 0) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the file is empty");
    }
    source->size = (uint64_t)facts.st_size;
    return VXS_OK;
}

vxs_status vxsi_source_open(vxsi_source *source, const char *path)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    return adopt(source, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

vxs_status vxsi_source_share(vxsi_source *source, int descriptor)
{
    return adopt(source, fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
}

vxs_status vxsi_source_over(vxsi_source *source, const void *bytes, size_t size)
{
    *source = (vxsi_source){.descriptor = -1, .memory = bytes, .size = size};
    return size ? VXS_OK : VXSI_FAIL(VXS_ERROR_FORMAT, "the file is empty");
}

void vxsi_source_close(vxsi_source *source)
{
    if (source->descriptor >= 0) {
        close(source->descriptor);
    }
    source->descriptor = -1;
}

vxs_status vxsi_cursor_expect(const vxsi_cursor *cursor, uint64_t size)
{
    if (cursor->offset <= cursor->end && size <= cursor->end - cursor->offset) {
        return VXS_OK;
    }
    if (cursor->end < cursor->source->size) {
        return VXSI_FAIL_DAMAGED(cursor->offset, "%" PRIu64 " bytes run past the end of the grid",
                                 size);
    }
    return VXSI_FAIL(VXS_ERROR_FORMAT,
                     "truncated or damaged: %" PRIu64 " bytes are needed at byte %" PRIu64
                     ", but the file ends at %" PRIu64,
                     size, cursor->offset, cursor->end);
}

vxs_status vxsi_cursor_skip(vxsi_cursor *cursor, uint64_t size)
{
    VXSI_TRY(vxsi_cursor_expect(cursor, size));
    cursor->offset += size;
    return VXS_OK;
}

vxs_status vxsi_source_read(const vxsi_source *source, uint64_t offset, void *bytes, size_t size)
{
    vxsi_cursor whole = vxsi_cursor_at(source, offset, source->size, 0);
    VXSI_TRY(vxsi_cursor_expect(&whole, size));
    if (source->memory) {
        memcpy(bytes, source->memory + offset, size);
        return VXS_OK;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(source->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "the file was truncated while it was open");
        } else if (errno != EINTR) {
            return VXSI_FAIL_SYSTEM("cannot read");
        }
    }
    return VXS_OK;
}

static vxs_status fill_window(vxsi_cursor *cursor, uint64_t size)
{
    size = VXSI_MIN(VXSI_MAX(size, cursor->read_ahead), cursor->end - cursor->offset);
    cursor->window_offset = cursor->window_end = cursor->offset;
    VXSI_TRY(vxsi_reserve(&cursor->window, &cursor->window_capacity, size + 1, 1));
    VXSI_TRY(vxsi_source_read(cursor->source, cursor->offset, cursor->window, size));
    cursor->window_end += size;
    return VXS_OK;
}

vxs_status vxsi_cursor_take(vxsi_cursor *cursor, uint64_t size, const uint8_t **bytes)
{
    VXSI_TRY(vxsi_cursor_expect(cursor, size));
    if (cursor->source->memory) {
        *bytes = cursor->source->memory + cursor->offset;
        cursor->offset += size;
        return VXS_OK;
    }
    if (!cursor->window || cursor->offset < cursor->window_offset ||
        cursor->offset + size > cursor->window_end) {
        VXSI_TRY(fill_window(cursor, size));
    }
    *bytes = cursor->window + (cursor->offset - cursor->window_offset);
    cursor->offset += size;
    return VXS_OK;
}
