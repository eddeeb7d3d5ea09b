/* zlib and blosc, on any thread: whole chunks, and the pieces of a zlib stream. */
#ifndef VXSI_IO_CODEC_H
#define VXSI_IO_CODEC_H

#include "io/bytes.h"

#include <voxspan/io.h>

#define ZLIB_CONST
#include <zlib.h>

/* Replaces the default by a real codec, and fails if this build lacks it. */
vxs_status vxsi_codec_resolve(vxs_codec *codec);

/* Compresses into room for size bytes. Sets compressed_size to 0 if nothing would be saved. */
vxs_status vxsi_compress(vxs_codec codec, const void *plain, size_t size, void *compressed,
                         size_t *compressed_size);

/* Fails unless the chunk, which lies at offset in its file, gives exactly size bytes. */
vxs_status vxsi_decompress(vxs_codec codec, const void *compressed, size_t compressed_size,
                           uint64_t offset, void *plain, size_t size);

#define VXSI_FAIL_ZLIB_MEMORY VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory in zlib")

/* A z_stream that allocates as the library does. */
z_stream vxsi_zlib_stream(void);

/* A level beside zlib's, which looks for no matches but runs of one byte. */
enum { VXSI_DEFLATE_RUNS = -2 };

/* Adds raw deflate blocks. Unless they are the last, they end on a byte, so that those of the next
 * piece can follow. */
vxs_status vxsi_deflate_piece(const void *plain, size_t size, int level, bool is_last,
                              vxsi_bytes *bytes);

#endif
