#include "io/zlib_stream.h"

#include <stdlib.h>

enum { MEMORY_LEVEL = 8, FLUSH_BYTES = 16 };

static void *allocate_for_zlib(void *unused, uInt count, uInt size)
{
    (void)unused;
    return vxsi_allocate(count, size);
}

static void free_for_zlib(void *unused, void *memory)
{
    (void)unused;
    free(memory);
}

z_stream vxsi_zlib_stream(void)
{
    return (z_stream){.zalloc = allocate_for_zlib, .zfree = free_for_zlib};
}

vxs_status vxsi_deflate_piece(const void *plain, size_t size, bool is_last, vxsi_bytes *bytes)
{
    size_t room = compressBound(size) + FLUSH_BYTES;
    VXSI_TRY(vxsi_bytes_reserve(bytes, room));
    z_stream zlib = vxsi_zlib_stream();
    if (deflateInit2(&zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        return VXSI_FAIL_ZLIB_MEMORY;
    }
    zlib.next_in = plain;
    zlib.avail_in = (uInt)size;
    zlib.next_out = bytes->data + bytes->size;
    zlib.avail_out = (uInt)room;
    bool whole = is_last ? deflate(&zlib, Z_FINISH) == Z_STREAM_END
                         : deflate(&zlib, Z_SYNC_FLUSH) == Z_OK && zlib.avail_out;
    bytes->size += room - zlib.avail_out;
    deflateEnd(&zlib);
    return whole ? VXS_OK : VXSI_FAIL(VXS_ERROR_MEMORY, "zlib exceeded its own bound");
}
