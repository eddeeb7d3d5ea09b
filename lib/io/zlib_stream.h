/* What the formats that drive zlib's streams share. */
#ifndef VXSI_IO_ZLIB_STREAM_H
#define VXSI_IO_ZLIB_STREAM_H

#include "io/bytes.h"

#define ZLIB_CONST
#include <zlib.h>

#define VXSI_FAIL_ZLIB_MEMORY VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory in zlib")

/* A z_stream that allocates as the library does. */
z_stream vxsi_zlib_stream(void);

/* Adds raw deflate blocks. Unless they are the last, they end on a byte, so that those of the next
 * piece can follow. */
vxs_status vxsi_deflate_piece(const void *plain, size_t size, bool is_last, vxsi_bytes *bytes);

#endif
