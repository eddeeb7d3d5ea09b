/* An input file, and the one checked way to read its bytes. */
#ifndef VXSI_IO_SOURCE_H
#define VXSI_IO_SOURCE_H

#include "base/memory.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers go to and from files unswapped");

/* What some editors put at the start of UTF-8 text. */
#define VXSI_BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct vxsi_source {
    int descriptor;
    const uint8_t *memory; /* if not NULL, the bytes are here, and the descriptor is -1 */
    uint64_t size;
} vxsi_source;

/* Opens a regular file that is not empty. Close it even after a failure. */
vxs_status vxsi_source_open(vxsi_source *source, const char *path);
vxs_status vxsi_source_share(vxsi_source *source, int descriptor);
vxs_status vxsi_source_over(vxsi_source *source, const void *bytes, size_t size);
void vxsi_source_close(vxsi_source *source);

/* Copies bytes straight from the source, on any thread. Fails if it ends before they do. */
vxs_status vxsi_source_read(const vxsi_source *source, uint64_t offset, void *bytes, size_t size);

/* A position in a source, with a window of the bytes there. Each thread uses its own. */
typedef struct vxsi_cursor {
    const vxsi_source *source;
    uint64_t offset;
    uint64_t end; /* nothing at or past this is handed out */
    uint64_t read_ahead;
    uint8_t *window;
    size_t window_capacity;
    uint64_t window_offset;
    uint64_t window_end;
} vxsi_cursor;

/* `VXSI_CURSOR cursor = vxsi_cursor_at(...);` is freed when its scope ends. */
#define VXSI_CURSOR __attribute__((cleanup(vxsi_cursor_free))) vxsi_cursor

static inline vxsi_cursor vxsi_cursor_at(const vxsi_source *source, uint64_t offset, uint64_t end,
                                         uint64_t read_ahead)
{
    return (vxsi_cursor){.source = source, .offset = offset, .end = end, .read_ahead = read_ahead};
}

static inline void vxsi_cursor_free(vxsi_cursor *cursor)
{
    free(cursor->window);
}

/* Fails unless size more bytes remain. Call it before allocating for a count from the file. */
vxs_status vxsi_cursor_expect(const vxsi_cursor *cursor, uint64_t size);

vxs_status vxsi_cursor_skip(vxsi_cursor *cursor, uint64_t size);

/* Points at the next size bytes, unaligned and valid until the cursor is used again. */
vxs_status vxsi_cursor_take(vxsi_cursor *cursor, uint64_t size, const uint8_t **bytes);

static inline vxs_status vxsi_cursor_read(vxsi_cursor *cursor, void *destination, size_t size)
{
    enum { LONG_READ_BYTES = 16 << 10 }; /* worth a system call, to save a copy */
    if (size >= LONG_READ_BYTES) {
        VXSI_TRY(vxsi_cursor_skip(cursor, size));
        return vxsi_source_read(cursor->source, cursor->offset - size, destination, size);
    }
    const uint8_t *bytes = NULL;
    VXSI_TRY(vxsi_cursor_take(cursor, size, &bytes));
    memcpy(destination, bytes, size);
    return VXS_OK;
}

#define VXSI_READ(cursor, variable) vxsi_cursor_read(cursor, &(variable), sizeof(variable))

#endif
